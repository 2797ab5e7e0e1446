"""Checking a tokenizer together with the other files in its folder, even if it is too broken to open."""

import os
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from inspector import checks
from inspector.checks.codes import Case
from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.patterns import Pattern
from inspector.errors import InspectorError
from inspector.findings import Example, Finding
from inspector.formats import detect
from inspector.formats.presets import NeedsPreset, Preset
from inspector.formats.source import files_in
from inspector.formats.tiktoken.known_files import RANK_PRESETS
from inspector.library import catalog
from inspector.paths import StrPath
from inspector.progress import Progress, Work

_MAIN_FILES = (
    "tokenizer.json",
    "merges.txt",
    "vocab.txt",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
)


def _disagreement(text: str, token: int | None = None) -> Case:
    return Case("files-disagree", Example(text, token))


def _token_differences(ours: Definition, theirs: Definition) -> Iterator[Case]:
    added = {token.text for each in (ours, theirs) for token in each.added_tokens}
    shared = [text for text in ours.tokens if text in theirs.tokens and text not in added]
    # Converters move all of a SentencePiece model's IDs along to make room, and add or rename some at the ends.
    loose = "SentencePiece" in (ours.format, theirs.format)
    shift = theirs.tokens[shared[-1]] - ours.tokens[shared[-1]] if loose and shared else 0
    for text in shared:
        if theirs.tokens[text] != ours.tokens[text] + shift:
            yield _disagreement(
                f"{quoted(text)} is {ours.tokens[text]}, and {theirs.tokens[text]} in {theirs.files[0].name}",
                ours.tokens[text],
            )
    for one, other in ((ours, theirs), (theirs, ours)):
        lacking = [text for text in one.tokens if text not in other.tokens and text not in added]
        for text in lacking if not loose or len(lacking) > len(one.tokens) / 20 else ():
            yield _disagreement(
                f"{quoted(text)} is in {one.files[0].name}, and not in {other.files[0].name}",
                ours.tokens.get(text),
            )


def _merge_differences(ours: Definition, theirs: Definition) -> Iterator[Case]:
    lists = [
        each.model.merges
        for each in (ours, theirs)
        if isinstance(each.model, BpeSettings) and not each.model.derived_from
    ]
    for rule, pair in enumerate(zip_longest(*lists) if len(lists) == 2 else ()):
        if pair[0] != pair[1]:
            mine, other = (quoted(" ".join(merge)) if merge else "missing" for merge in pair)
            text = f"merge #{rule + 1} is {mine} in {ours.format}, and {other} in {theirs.format}"
            yield Case("files-disagree", Example(text, merge=rule if pair[0] else None))
            return  # After one slip, every later rank differs too.


def _cases_beside(definition: Definition) -> Work[list[Case]]:
    cases: list[Case] = []
    is_main = definition.format != "GGUF" and any(
        path.name.lower() in _MAIN_FILES for path in definition.files
    )
    beside = files_in(definition.files[0].parent) if is_main and definition.files[0].exists() else {}
    for path in (
        beside[name] for name in _MAIN_FILES if name in beside and beside[name] not in definition.files
    ):
        yield Progress(f"Reading {path.name}", 0, 0)
        try:
            other = detect.read(path, lenient=True)
        except NeedsPreset:
            continue
        except InspectorError as error:
            cases.append(_disagreement(str(error)))
            continue
        cases += [_disagreement(fault.message) for fault in other.faults[:1]]
        cases += [*_token_differences(definition, other), *_merge_differences(definition, other)]
    return cases


def check_pipeline(pipeline: Pipeline) -> Work[list[Finding]]:
    cases = yield from checks.cases_in(pipeline)
    return checks.as_findings(cases + (yield from _cases_beside(pipeline.definition)))


def check_source(source: StrPath, preset: str | None = None) -> Work[list[Finding]]:
    """A source that is not there at all is an error of the caller's, not a finding."""
    cases: list[Case] = []
    if (
        (split := Preset.of(preset).split)
        and split.lower().removesuffix("_base") not in RANK_PRESETS
        and re.fullmatch(r"[\w-]+", split)
    ):
        Pattern.named_or_written(split)  # A mistyped name is no fault of the tokenizer's.
    try:
        definition = catalog.read(source, preset, lenient=True)
        cases = checks.cases_in_files(definition)
        pipeline = Pipeline(definition)
    except InspectorError as error:
        if isinstance(error, NeedsPreset) or not os.path.lexists(Path(source).expanduser()):
            raise
        return checks.as_findings([*cases, Case("unreadable", Example(str(error)))])
    return (yield from check_pipeline(pipeline))
