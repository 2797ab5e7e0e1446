"""Writing tiktoken's rank file, with the pattern and special tokens in a JSON file beside it."""

from base64 import b64encode
from pathlib import Path

import numpy as np

from inspector import files
from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.model import Bpe, BpeSettings
from inspector.engine.stages.patterns import Pattern
from inspector.engine.stages.pre_tokenizers import Behavior, Split
from inspector.engine.text import byte_level
from inspector.errors import InspectorError
from inspector.formats import regex_syntax

VERSION = 1


def sidecar_of(path: Path) -> Path:
    return path.with_name(path.name + ".json")


def _refuse(reason: str) -> InspectorError:
    return InspectorError(
        f"A tiktoken rank file cannot hold this tokenizer: {reason}. Save it as tokenizer-json."
    )


def _split(definition: Definition) -> Split:
    if definition.normalizers:
        raise _refuse("tiktoken has no normalization")
    stage, *others = definition.pre_tokenizers or [Split(Pattern(r"[\s\S]+"))]
    if others or not isinstance(stage, Split) or not stage.keeps_matches:
        raise _refuse("tiktoken splits by one pattern and does nothing else")
    return stage


def _ranks(definition: Definition) -> dict[bytes, int]:
    """tiktoken merges by ID rather than by a list, which is the same only for a list as trainers write it."""
    settings = definition.model
    if not isinstance(settings, BpeSettings) or settings.characters:
        raise _refuse(f"it is {settings.describe()}, and tiktoken is byte-level BPE")
    if missing := sum(symbol not in definition.tokens for symbol in byte_level.ALPHABET):
        raise _refuse(f"it lacks {missing} of the 256 bytes")
    if odd := [
        t.text for t in definition.added_tokens if not t.special or t.lstrip or t.rstrip or t.single_word
    ]:
        raise _refuse(f"tiktoken has only plain special tokens, and {quoted(odd[0])} is not one")
    model = Bpe(definition.tokens, settings)
    results = np.unique(model.table.results)
    if (np.diff(model.table.results) < 0).any():
        raise _refuse("its IDs are not in the order of its merges")
    spelling = {token_id: text for text, token_id in definition.tokens.items()}
    merged = {spelling[token_id] for token_id in results.tolist()}
    added = {token.text for token in definition.added_tokens}
    kept = [
        text
        for text in definition.tokens
        if len(text) == 1 or text in merged or (settings.whole_pieces and text not in added)
    ]
    ranks = {data: definition.tokens[text] for text in kept if (data := byte_level.unspell(text))}
    if not settings.whole_pieces and (lost := model.unreached(ranks)):
        raise _refuse(f"its merges never make {quoted(spelling[lost[0]])}, but tiktoken would use that token")
    return ranks


def write(definition: Definition, path: Path) -> dict[Path, bytes]:
    ranks, split = _ranks(definition), _split(definition)
    lines = (
        b"%s %d\n" % (b64encode(data), rank) for data, rank in sorted(ranks.items(), key=lambda item: item[1])
    )
    sidecar = {
        "version": VERSION,
        "pat_str": regex_syntax.to_tiktoken(split.pattern, keep_gaps=split.behavior == Behavior.ISOLATED),
        "special_tokens": {token.text: token.id for token in definition.added_tokens},
        "token_inspector_roles": dict(definition.roles),
        "token_inspector_template": definition.post_processor.template,
        "token_inspector_pattern": split.pattern.source,
        "token_inspector_keeps_gaps": split.behavior == Behavior.ISOLATED,
    }
    return {path: b"".join(lines), sidecar_of(path): files.json_bytes(sidecar)}
