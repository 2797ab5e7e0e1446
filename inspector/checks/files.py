"""Checks that a folder's tokenizer files agree with one another."""

from collections.abc import Iterator
from itertools import zip_longest

from inspector.checkpoint import reading
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.engine.models.bpe.model import BpeSettings
from inspector.errors import InspectorError
from inspector.findings import Case, Example
from inspector.formats.presets import NeedsPreset
from inspector.formats.table import SENTENCEPIECE, USUAL_NAME_SETS
from inspector.progress import Progress, Work


def against_other_files(checkpoint: Checkpoint) -> Work[list[Case]]:
    """Hold the file that was read against each other format of the tokenizer that lay beside it."""
    if checkpoint.origin is None:
        return []
    folder = checkpoint.origin.as_read()
    already_read = {path.name.lower() for path in checkpoint.files}
    # Of a pair it is the merges that are opened, since they can do without their vocabulary.
    others = [folder.get(names[-1]) for names in USUAL_NAME_SETS if names[-1] not in already_read]
    cases = []
    for source in filter(None, others):
        yield Progress(f"Reading {source.name}", 0, 0)
        try:
            other = reading.read_in(folder, source, lenient=True)
        except NeedsPreset:
            continue
        except InspectorError as error:
            cases.append(_disagreement(str(error)))
            continue
        fatal = [case for case in other.cases if case.code in reading.FATAL_CODES]
        cases += [_disagreement(case.example.text) for case in fatal[:1]]
        cases += _token_differences(checkpoint, other)
        cases += _merge_differences(checkpoint, other)
    return cases


def _disagreement(text: str, token: int | None = None) -> Case:
    return Case("files-disagree", Example(text, token))


def _token_differences(ours: Checkpoint, theirs: Checkpoint) -> Iterator[Case]:
    our_ids = ours.definition.tokens
    their_ids = theirs.definition.tokens
    added = {token.text for each in (ours, theirs) for token in each.definition.added_tokens}
    shared = [text for text in our_ids if text in their_ids and text not in added]
    # Converters move all of a SentencePiece model's IDs along to make room, and add or rename some at the ends.
    is_converted = SENTENCEPIECE.title in (ours.format, theirs.format)
    shift = their_ids[shared[-1]] - our_ids[shared[-1]] if is_converted and shared else 0
    for text in shared:
        if their_ids[text] != our_ids[text] + shift:
            difference = f"{quoted(text)} is {our_ids[text]}, and {their_ids[text]} in {theirs.files[0].name}"
            yield _disagreement(difference, our_ids[text])
    for one, other in ((ours, theirs), (theirs, ours)):
        tokens = one.definition.tokens
        lacking = [text for text in tokens if text not in other.definition.tokens and text not in added]
        if is_converted and len(lacking) <= len(tokens) / 20:
            continue
        for text in lacking:
            difference = f"{quoted(text)} is in {one.files[0].name}, and not in {other.files[0].name}"
            yield _disagreement(difference, our_ids.get(text))


def _merge_differences(ours: Checkpoint, theirs: Checkpoint) -> Iterator[Case]:
    models = (ours.definition.model, theirs.definition.model)
    lists = [model.merges for model in models if isinstance(model, BpeSettings) and not model.derived_from]
    if len(lists) < 2:
        return
    for rule, (our_merge, their_merge) in enumerate(zip_longest(*lists)):
        if our_merge != their_merge:
            mine, other = (
                quoted(" ".join(merge)) if merge else "missing" for merge in (our_merge, their_merge)
            )
            text = f"merge #{rule + 1} is {mine} in {ours.format}, and {other} in {theirs.format}"
            yield Case("files-disagree", Example(text, merge=rule if our_merge else None))
            return  # After one slip, every later rank differs too.
