"""Writing tiktoken's rank file, with the pattern and special tokens in a JSON file beside it."""

from base64 import b64encode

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
from inspector.formats.base import Roles, Written

VERSION = 1


def sidecar_of(name: str) -> str:
    """Return the name of the JSON file that goes with a rank file."""
    return f"{name}.json"


def _refusal(reason: str) -> InspectorError:
    return InspectorError(
        f"A tiktoken rank file cannot hold this tokenizer: {reason}. Save it as tokenizer-json."
    )


def _split(definition: Definition) -> Split:
    if definition.normalizers:
        raise _refusal("tiktoken has no normalization")
    stage, *others = definition.pre_tokenizers or [Split(Pattern(r"[\s\S]+"))]
    if others or not isinstance(stage, Split) or not stage.keeps_matches:
        raise _refusal("tiktoken splits by one pattern and does nothing else")
    return stage


def _ranks(definition: Definition) -> dict[bytes, int]:
    """tiktoken merges by ID rather than by a list, which is the same only for a list as trainers write it."""
    settings = definition.model
    if not isinstance(settings, BpeSettings) or settings.characters:
        raise _refusal(f"it is {settings.describe()}, and tiktoken is byte-level BPE")
    if missing := sum(symbol not in definition.tokens for symbol in byte_level.ALPHABET):
        raise _refusal(f"it lacks {missing} of the 256 bytes")
    for token in definition.added_tokens:
        if not token.special or token.lstrip or token.rstrip or token.single_word:
            raise _refusal(f"tiktoken has only plain special tokens, and {quoted(token.text)} is not one")
    model = Bpe(definition.tokens, settings)
    results = np.unique(model.table.results)
    if (np.diff(model.table.results) < 0).any():
        raise _refusal("its IDs are not in the order of its merges")
    spelling = {token_id: text for text, token_id in definition.tokens.items()}
    merged = {spelling[token_id] for token_id in results.tolist()}
    added = {token.text for token in definition.added_tokens}
    # tiktoken would use any token that it has, so one that no merge makes has to be left out.
    kept = [
        text
        for text in definition.tokens
        if len(text) == 1 or text in merged or (settings.whole_pieces and text not in added)
    ]
    ranks = {data: definition.tokens[text] for text in kept if (data := byte_level.unspell(text))}
    if not settings.whole_pieces and (lost := model.unreached(ranks)):
        raise _refusal(
            f"its merges never make {quoted(spelling[lost[0]])}, but tiktoken would use that token"
        )
    return ranks


def write(definition: Definition, roles: Roles, name: str) -> Written:
    ranks = _ranks(definition)
    split = _split(definition)
    keeps_gaps = split.behavior == Behavior.ISOLATED
    lines = (b"%s %d\n" % (b64encode(data), ranks[data]) for data in sorted(ranks, key=ranks.__getitem__))
    sidecar = {
        "version": VERSION,
        "pat_str": regex_syntax.to_tiktoken(split.pattern, keep_gaps=keeps_gaps),
        "special_tokens": {token.text: token.id for token in definition.added_tokens},
        "token_inspector_roles": dict(roles),
        "token_inspector_template": definition.post_processor.template,
        "token_inspector_pattern": split.pattern.source,
        "token_inspector_keeps_gaps": keeps_gaps,
    }
    return Written({name: b"".join(lines), sidecar_of(name): files.json_bytes(sidecar)})
