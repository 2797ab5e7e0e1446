"""Checking every row of a data set. A bad row is reported, and the check goes on."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from inspector.chat import built_in
from inspector.chat.conversations import Conversation, DataRow, rows_of
from inspector.chat.prompt import Prompt, encode_together, own_template
from inspector.checks.prompts import diagnose
from inspector.engine.definition import ChatTemplate, Definition
from inspector.engine.pipeline import Pipeline
from inspector.errors import InspectorError
from inspector.findings import Finding, problems_among
from inspector.progress import Progress, Work

# These concern the tokenizer or the template, and would be the same for every row.
_GENERAL = ("pad-is-eos", "double-bos", "templates-differ", "marker-splits")
# Rows are encoded in groups. The time keeps progress coming where a template is slow.
_GROUP_CHARACTERS, _GROUP_SECONDS = 300_000, 0.3


class RowReport(NamedTuple):
    row: int
    tokens: int | None  # None for a row that could not be rendered
    findings: tuple[Finding, ...]
    general: tuple[Finding, ...] = ()  # those that no earlier row had


@dataclass(frozen=True, kw_only=True)
class Checked(Progress):
    report: RowReport


@dataclass(frozen=True)
class Setup:
    """Everything but the conversation. With no template, the tokenizer's own is chosen for each row."""

    template: ChatTemplate | None
    variables: dict[str, object]
    plain_content: bool = False
    now: datetime | None = None

    def template_for(self, pipeline: Pipeline, *, tools: bool) -> ChatTemplate:
        if not (template := self.template or own_template(pipeline.definition, tools=tools)):
            raise InspectorError(
                f"{pipeline.definition.name} has no chat template. Give a .jinja file, "
                f"or one of {', '.join(built_in.NAMES)}."
            )
        return template

    def prompt(self, pipeline: Pipeline, conversation: Conversation) -> Prompt:
        template = self.template_for(pipeline, tools=bool(conversation.tools))
        conversation = replace(conversation, variables={**self.variables, **conversation.variables})
        return Prompt(pipeline, template, conversation, plain_content=self.plain_content, now=self.now)


def _in_groups(
    pipeline: Pipeline, setup: Setup, rows: Iterator[DataRow]
) -> Iterator[list[tuple[DataRow, Prompt | InspectorError]]]:
    group, size, due = list[tuple[DataRow, Prompt | InspectorError]](), 0, time.monotonic() + _GROUP_SECONDS
    for row in rows:
        try:
            group.append((row, prompt := setup.prompt(pipeline, row.conversation())))
            size += len(prompt.text)
        except InspectorError as error:
            group.append((row, error))
        if size >= _GROUP_CHARACTERS or time.monotonic() > due:
            yield group
            group, size, due = [], 0, time.monotonic() + _GROUP_SECONDS
    yield group


def _prompts(
    pipeline: Pipeline, setup: Setup, rows: Iterator[DataRow]
) -> Iterator[tuple[DataRow, Prompt | InspectorError]]:
    for group in _in_groups(pipeline, setup, rows):
        encode_together(pipeline, [prompt for _, prompt in group if isinstance(prompt, Prompt)])
        yield from group


def check_rows(pipeline: Pipeline, setup: Setup, rows: Iterator[DataRow]) -> Iterator[RowReport]:
    seen: set[Finding] = set()
    for index, (row, prompt) in enumerate(_prompts(pipeline, setup, rows)):
        try:
            if isinstance(prompt, InspectorError):
                raise prompt
            findings = problems_among(diagnose(prompt))
        except InspectorError as error:
            reason = str(error).removeprefix(row.where).lstrip(",: ")
            yield RowReport(index, None, (Finding("bad-row", "error", row.where, reason, ""),))
            continue
        general = {replace(finding, span=None) for finding in findings if finding.code in _GENERAL} - seen
        seen |= general
        own = tuple(finding for finding in findings if finding.code not in _GENERAL)
        yield RowReport(index, len(prompt.encoding), own, tuple(sorted(general, key=str)))


def count_rows(path: Path) -> Work[int]:
    count = 0
    for count, _ in enumerate(rows_of(path), 1):
        if count % 5000 == 0:
            yield Progress("Reading", count, 0, "rows")
    return count


def check_file(definition: Definition, setup: Setup, path: Path) -> Work[None]:
    total = yield from count_rows(path)
    for report in check_rows(Pipeline(definition), setup, rows_of(path)):
        yield Checked("Checking", report.row + 1, total, "rows", report=report)
