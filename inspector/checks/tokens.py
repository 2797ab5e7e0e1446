"""Checks on the vocabulary and its IDs."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np

from inspector.checkpoint.whole import Checkpoint
from inspector.checks.catalogue import named_token, token_case
from inspector.display import quoted
from inspector.engine.arrays import runs
from inspector.engine.stages.added_tokens import MARKER, TAG
from inspector.engine.text import byte_level
from inspector.engine.text.notation import Notation, byte_token
from inspector.findings import Case, Example
from inspector.formats.table import GGUF

_NEVER_IN_UTF8 = {0xC0, 0xC1, *range(0xF5, 0x100)}


def _shared_ids(checkpoint: Checkpoint) -> Iterator[Case]:
    definition = checkpoint.definition
    vocabulary = checkpoint.pipeline.vocabulary
    added = ((token.text, token.id) for token in definition.added_tokens)
    others = defaultdict(list)
    for text, token_id in chain(definition.tokens.items(), added):
        if text == vocabulary.spellings[token_id]:
            continue
        # An added token may be the plain text of what the model has in its own notation.
        if vocabulary.notation.read(text) != vocabulary.bytes_of(token_id):
            others[token_id].append(quoted(text))
    for token_id, texts in others.items():
        yield token_case(
            "duplicate-id", vocabulary, token_id, f", which shares its ID with {', '.join(texts[:5])}"
        )


def _shared_spellings(checkpoint: Checkpoint) -> Iterator[Case]:
    definition = checkpoint.definition
    vocabulary = checkpoint.pipeline.vocabulary
    consequence = ". llama.cpp may refuse the whole file for it" if checkpoint.format == GGUF.title else ""
    for token_id, text in definition.shadowed.items():
        more = f", which is also {definition.tokens.get(text)}{consequence}"
        yield token_case("duplicate-token", vocabulary, token_id, more)


def _gaps(checkpoint: Checkpoint) -> Iterator[Case]:
    vocabulary = checkpoint.pipeline.vocabulary
    unused = np.ones(len(vocabulary.spellings), bool)
    unused[vocabulary.ids] = False
    for first, end in zip(*runs(unused), strict=True):
        yield Case.of("id-gaps", f"ID {first}" if end == first + 1 else f"IDs {first} to {end - 1}")


def _spellings_of(byte: int, notation: Notation) -> list[str]:
    if notation.byte_level:
        return [byte_level.spell(bytes([byte]))]
    # With byte fallback, an ASCII character that is a token needs no byte.
    return [byte_token(byte), chr(byte)] if byte < 128 else [byte_token(byte)]


def _missing_bytes(checkpoint: Checkpoint) -> Iterator[Case]:
    notation = checkpoint.pipeline.vocabulary.notation
    if not (notation.byte_level or notation.byte_fallback):
        return
    for byte in range(256):
        if not any(spelling in checkpoint.definition.tokens for spelling in _spellings_of(byte, notation)):
            code = "missing-invalid-bytes" if byte in _NEVER_IN_UTF8 else "missing-bytes"
            yield Case.of(code, f"byte {byte:02X}")


def _unknown_token(checkpoint: Checkpoint) -> Iterator[Case]:
    pipeline = checkpoint.pipeline
    notation = pipeline.vocabulary.notation
    named = checkpoint.definition.model.unknown_token
    if named and pipeline.model.unknown_id is None and not (notation.byte_fallback or notation.byte_level):
        yield Case.of("unknown-token-missing", quoted(named))


def _is_surely_a_marker(text: str, checkpoint: Checkpoint) -> bool:
    """Many vocabularies have <s> and </s> as the HTML tags, so those are markers only where they have a role."""
    if text in ("<s>", "</s>"):
        return text in checkpoint.roles.values()
    return bool(MARKER.fullmatch(text))


def _control_tokens(checkpoint: Checkpoint) -> Iterator[Case]:
    if checkpoint.format != GGUF.title:
        return
    pipeline = checkpoint.pipeline
    # A template gets the tokens that have a role as variables.
    written = [template.text for template in checkpoint.templates.values()]
    if written:
        written += [checkpoint.roles.get(role, "") for role in ("bos", "eos")]
    tags = {tag for text in written for tag in TAG.findall(text)}
    for text, token_id in checkpoint.definition.tokens.items():
        is_marker = text.startswith(("<", "[")) and (text in tags or _is_surely_a_marker(text, checkpoint))
        if (
            is_marker
            and token_id not in pipeline.vocabulary.added
            and token_id not in pipeline.encode(text).ids
        ):
            example = Example(
                named_token(pipeline.vocabulary, token_id),
                token_id,
                file=checkpoint.files[0].name,
                key=("tokenizer.ggml.token_type",),
            )
            yield Case("control-token-as-normal", example)


CHECKS = (
    _shared_ids,
    _shared_spellings,
    _gaps,
    _missing_bytes,
    _unknown_token,
    _control_tokens,
)
