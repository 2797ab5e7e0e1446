"""Checking every row of a data set. A bad row is reported, and the check goes on."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from inspector.chat.conversations import DataRow, rows_of
from inspector.chat.prompt import Prompt, encode_together
from inspector.chat.sandbox import stop_if_timed_out
from inspector.chat.setup import Setup
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.catalogue import finding
from inspector.checks.prompts import diagnose
from inspector.errors import InspectorError
from inspector.findings import Finding, problems_among
from inspector.progress import Progress, Work

# These concern the tokenizer or the template, and would be the same for every row.
_GENERAL = ("pad-is-eos", "double-bos", "templates-differ", "marker-splits", "no-generation-prompt")
# Rows are encoded in groups, which is far quicker. The time keeps progress coming where a template is slow.
_GROUP_CHARACTERS = 300_000
_GROUP_SECONDS = 0.3

Rendered = tuple[DataRow, Prompt | InspectorError]


class RowReport(NamedTuple):
    """What is wrong with one row, which is counted from 0."""

    row: int
    tokens: int | None  # None for a row that could not be rendered
    findings: tuple[Finding, ...]
    general: tuple[Finding, ...] = ()  # those that no earlier row had


def _in_groups(checkpoint: Checkpoint, setup: Setup, rows: Iterator[DataRow]) -> Iterator[list[Rendered]]:
    group: list[Rendered] = []
    characters = 0
    started = time.monotonic()
    for row in rows:
        try:
            prompt = setup.prompt(checkpoint, row.conversation())
        except InspectorError as error:
            stop_if_timed_out(error, row.where)
            group.append((row, error))
        else:
            group.append((row, prompt))
            characters += len(prompt.text)
        if characters >= _GROUP_CHARACTERS or time.monotonic() - started > _GROUP_SECONDS:
            yield group
            group = []
            characters = 0
            started = time.monotonic()
    yield group


def _rendered(checkpoint: Checkpoint, setup: Setup, rows: Iterator[DataRow]) -> Iterator[Rendered]:
    for group in _in_groups(checkpoint, setup, rows):
        encode_together(checkpoint.pipeline, [prompt for _, prompt in group if isinstance(prompt, Prompt)])
        yield from group


def check_rows(checkpoint: Checkpoint, setup: Setup, rows: Iterator[DataRow]) -> Iterator[RowReport]:
    seen: set[Finding] = set()
    for index, (row, prompt) in enumerate(_rendered(checkpoint, setup, rows)):
        try:
            if isinstance(prompt, InspectorError):
                raise prompt
            findings = problems_among(diagnose(prompt))
            if prompt.time_out:
                raise prompt.time_out
        except InspectorError as error:
            stop_if_timed_out(error, row.where)
            reason = str(error).removeprefix(row.where).lstrip(",: ")
            yield RowReport(index, None, (finding("bad-row", row.where, effect=reason),))
            continue
        general = {replace(each, span=None) for each in findings if each.code in _GENERAL} - seen
        seen |= general
        own = tuple(each for each in findings if each.code not in _GENERAL)
        yield RowReport(index, len(prompt.encoding), own, tuple(sorted(general, key=str)))


def count_rows(path: Path) -> Work[int]:
    count = 0
    for count, _ in enumerate(rows_of(path), 1):
        if count % 5000 == 0:
            yield Progress("Reading", count, 0, "rows")
    return count
