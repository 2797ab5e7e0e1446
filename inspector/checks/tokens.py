"""Checks on the vocabulary and its IDs."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np

from inspector.checks.codes import Case, token_case
from inspector.display import quoted
from inspector.engine.arrays import runs
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.added_tokens import MARKER
from inspector.engine.text import byte_level
from inspector.engine.text.notation import byte_token
from inspector.findings import Example

_NEVER_IN_UTF8 = {0xC0, 0xC1, *range(0xF5, 0x100)}


def _duplicates(pipeline: Pipeline) -> Iterator[Case]:
    definition, vocabulary = pipeline.definition, pipeline.vocabulary
    others = defaultdict(list)
    for text, token_id in chain(definition.tokens.items(), ((t.text, t.id) for t in definition.added_tokens)):
        if text != vocabulary.spellings[token_id] and vocabulary.notation.read(text) != vocabulary.bytes_of(
            token_id
        ):
            others[token_id].append(quoted(text))
    for token_id, texts in others.items():
        yield token_case(
            "duplicate-id", vocabulary, token_id, f", which shares its ID with {', '.join(texts[:5])}"
        )
    for token_id, text in definition.shadowed.items():
        yield token_case(
            "duplicate-token", vocabulary, token_id, f", which is also {definition.tokens.get(text)}"
        )


def _id_range(pipeline: Pipeline) -> Iterator[Case]:
    vocabulary, rows = pipeline.vocabulary, pipeline.definition.embedding_rows
    for token_id in vocabulary.ids[vocabulary.ids >= rows].tolist() if rows else ():
        yield token_case("id-beyond-embedding", vocabulary, token_id, f", with a vocab_size of {rows:,}")
    unused = np.ones(len(vocabulary.spellings), bool)
    unused[vocabulary.ids] = False
    for first, end in zip(*runs(unused), strict=True):
        yield Case("id-gaps", Example(f"ID {first}" if end == first + 1 else f"IDs {first} to {end - 1}"))


def _missing_bytes(pipeline: Pipeline) -> Iterator[Case]:
    tokens, notation = pipeline.definition.tokens, pipeline.vocabulary.notation
    for byte in range(256) if notation.byte_level or notation.byte_fallback else ():
        # With byte fallback, an ASCII character that is a token needs no byte.
        spellings = (
            [byte_level.spell(bytes([byte]))]
            if notation.byte_level
            else [byte_token(byte), *[chr(byte)] * (byte < 128)]
        )
        if not any(spelling in tokens for spelling in spellings):
            yield Case(
                "missing-invalid-bytes" if byte in _NEVER_IN_UTF8 else "missing-bytes",
                Example(f"byte {byte:02X}"),
            )


def _unknown_token(pipeline: Pipeline) -> Iterator[Case]:
    model, notation = pipeline.definition.model, pipeline.vocabulary.notation
    named = getattr(model.characters if isinstance(model, BpeSettings) else model, "unknown", None)
    if named and pipeline.model.unknown_id is None and not (notation.byte_fallback or notation.byte_level):
        yield Case("unknown-token-missing", Example(quoted(named)))


def _control_tokens(pipeline: Pipeline) -> Iterator[Case]:
    definition, vocabulary = pipeline.definition, pipeline.vocabulary
    for text, token_id in definition.tokens.items() if definition.format == "GGUF" else ():
        suspect = token_id not in vocabulary.added and text.startswith(("<", "[")) and MARKER.fullmatch(text)
        if suspect and token_id not in pipeline.encode(text).ids:
            yield token_case("control-token-as-normal", vocabulary, token_id)


CHECKS = (_duplicates, _id_range, _missing_bytes, _unknown_token, _control_tokens)
