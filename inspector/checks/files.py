"""Checks that a folder's tokenizer files agree with one another, and that none lists a token twice."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from inspector.checkpoint import file_names as names
from inspector.checkpoint import reading
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.engine.models.bpe.model import BpeSettings
from inspector.errors import InspectorError
from inspector.findings import Case, Example
from inspector.formats import json_files
from inspector.formats.presets import NeedsPreset
from inspector.formats.source import Folder, Source
from inspector.formats.table import SENTENCEPIECE, TOKENIZER_JSON, USUAL_NAME_SETS, VOCAB_MERGES
from inspector.formats.token_lists import checked_vocabulary
from inspector.formats.vocab_merges import pair, partner
from inspector.progress import Progress, Work

_MOST_RENAMED_SHARE = 1 / 20  # of a SentencePiece model's pieces, that a converter may add, drop or rename


class _Listing(NamedTuple):
    """The tokens and the merges that one format's files list."""

    name: str
    tokens: Mapping[str, int]
    added: Mapping[str, int]
    merges: Sequence[tuple[str, str]] | None = None
    merges_name: str = ""
    is_sentencepiece: bool = False


def config_of(checkpoint: Checkpoint, name: str) -> dict[str, Any]:
    """Return a config as it was read. It is empty if it had no say."""
    if checkpoint.origin is None or all(path.name.lower() != name for path in checkpoint.files):
        return {}
    source = checkpoint.origin.as_read().get(name)
    return source.json if source else {}


def against_other_files(checkpoint: Checkpoint) -> Work[list[Case]]:
    """Hold the file that was read against each other format of the tokenizer that lay beside it."""
    if checkpoint.own_origin is None:
        return []
    folder = checkpoint.own_origin.as_read()
    ours = _listing_of(checkpoint)
    cases = []
    for source in _other_files(checkpoint, folder):
        yield Progress(f"Reading {source.name}", 0, 0)
        try:
            theirs = _read(source, folder)
        except NeedsPreset:
            continue
        except InspectorError as error:
            cases.append(_disagreement(str(error), source.name))
            continue
        cases += _token_differences(ours, theirs)
        cases += _merge_differences(ours, theirs)
    return cases


def _other_files(checkpoint: Checkpoint, folder: Folder) -> Iterator[Source]:
    already_read = {path.name.lower() for path in checkpoint.files}
    for usual_names in USUAL_NAME_SETS:
        sources = [source for source in map(folder.get, usual_names) if source]
        # Beside a SentencePiece model, a vocab.json with no merges gives the model's own IDs, as Marian's does.
        if len(sources) == len(usual_names) or checkpoint.format == TOKENIZER_JSON.title:
            yield from (source for source in sources if source.name.lower() not in already_read)


def _read(source: Source, folder: Folder) -> _Listing:
    """Each half of a pair is read by itself, since either may be stale or missing."""
    for vocabulary_name, merges_name in VOCAB_MERGES.usual_names:
        if source.name.lower() == vocabulary_name:
            return _Listing(source.name, checked_vocabulary(source.json, source.name), {})
        if source.name.lower() == merges_name:
            merges, _ = pair.read_merges(source)
            return _Listing(source.name, {}, {}, merges, merges_name=source.name)
    other = reading.read_in(folder, source, lenient=True)
    for case in other.cases:
        if case.code in reading.FATAL_CODES:
            raise InspectorError(case.example.text)
    return _listing_of(other)


def _listing_of(checkpoint: Checkpoint) -> _Listing:
    definition = checkpoint.definition
    model = definition.model
    return _Listing(
        name=checkpoint.files[0].name,
        tokens=definition.tokens,
        added={token.text: token.id for token in definition.added_tokens},
        merges=model.merges if isinstance(model, BpeSettings) and not model.derived_from else None,
        merges_name=checkpoint.format,
        is_sentencepiece=checkpoint.format == SENTENCEPIECE.title,
    )


def _disagreement(text: str, file: str, token: int | None = None) -> Case:
    return Case("files-disagree", Example(text, token, file=file))


def _token_differences(ours: _Listing, theirs: _Listing) -> Iterator[Case]:
    if not theirs.tokens:
        return
    our_ids = {**ours.tokens, **ours.added}
    # The configs add their tokens to whichever file is read, so the other file's own word comes first.
    their_ids = {**theirs.added, **theirs.tokens}
    shared = [
        text for text in our_ids if text in theirs.tokens or (text in ours.tokens and text in their_ids)
    ]
    # Converters move all of a SentencePiece model's IDs along to make room, and add or rename some at the ends.
    is_converted = ours.is_sentencepiece or theirs.is_sentencepiece
    if is_converted:
        shared = [text for text in shared if text not in ours.added and text not in theirs.added]
    shift = their_ids[shared[-1]] - our_ids[shared[-1]] if is_converted and shared else 0
    for text in shared:
        if their_ids[text] != our_ids[text] + shift:
            difference = f"{quoted(text)} is {our_ids[text]}, and {their_ids[text]} in {theirs.name}"
            yield _disagreement(difference, theirs.name, our_ids[text])
    for one, other in ((ours, theirs), (theirs, ours)):
        lacking = _lacking(one, other)
        if is_converted and len(lacking) <= len(one.tokens) * _MOST_RENAMED_SHARE:
            continue
        for text in lacking:
            difference = f"{quoted(text)} is in {one.name}, and not in {other.name}"
            yield _disagreement(difference, theirs.name, our_ids.get(text))


def _lacking(one: _Listing, other: _Listing) -> list[str]:
    """Older formats leave added tokens to the configs, so those are never missed."""
    known = {*other.tokens, *other.added, *one.added}
    return [text for text in one.tokens if text not in known]


def _merge_differences(ours: _Listing, theirs: _Listing) -> Iterator[Case]:
    if ours.merges is None or theirs.merges is None:
        return
    for rule, (our_merge, their_merge) in enumerate(zip_longest(ours.merges, theirs.merges)):
        if our_merge != their_merge:
            mine, other = (
                quoted(" ".join(merge)) if merge else "missing" for merge in (our_merge, their_merge)
            )
            text = f"merge #{rule + 1} is {mine} in {ours.merges_name}, and {other} in {theirs.merges_name}"
            yield Case("files-disagree", Example(text, merge=rule if our_merge else None, file=theirs.name))
            return  # After one slip, every later rank differs too.


def repeated_tokens(checkpoint: Checkpoint) -> Work[list[Case]]:
    """Find the tokens that a JSON file gives two IDs. Reading keeps the last in silence, as every parser does."""
    if checkpoint.origin is None:
        return []
    cases = []
    for source in checkpoint.origin.as_read().top_level:
        is_main = source.name == checkpoint.origin.main.name
        if not (source.is_json and (is_main or _lists_tokens(source))):
            continue
        yield Progress(f"Reading {source.name}", 0, 0)
        for key, ids in json_files.repeated_keys(source):
            is_token = len(key) == 1 or key[:-1] == ("model", "vocab")
            if is_token and all(type(each) is int for each in ids) and len(set(ids)) > 1:
                lost = ", ".join(str(each) for each in ids[:-1][:5])
                text = f"{quoted(key[-1])} is {lost} in {source.name}, and then {ids[-1]}"
                token_id = checkpoint.pipeline.vocabulary.id_of.get(key[-1])
                cases.append(Case("duplicate-token", Example(text, token_id, file=source.name, key=key)))
    return cases


def _lists_tokens(source: Source) -> bool:
    return source.name.lower() in (TOKENIZER_JSON.main_name, names.ADDED_TOKENS) or partner.is_vocabulary(
        source
    )
