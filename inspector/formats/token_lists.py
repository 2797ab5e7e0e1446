"""The IDs and vocabularies that readers take from files, checked against the limits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from inspector import limits
from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.stages.added_tokens import AddedToken
from inspector.errors import InspectorError

_FLAGS = ("lstrip", "rstrip", "single_word", "normalized")


def checked_id(value: object, token: str, where: str) -> int:
    if type(value) is not int or value < 0:
        advice = ", with no quotes around it" if isinstance(value, str) else ""
        raise InspectorError(
            f"{where}: the ID of {quoted(token)} is {quoted(str(value))}. It must be a whole number from 0 up{advice}."
        )
    if value > limits.TOKEN_ID:
        raise InspectorError(
            f"{where}: the ID of {quoted(token)} is past the limit of {limits.TOKEN_ID:,}. Number the tokens from 0."
        )
    return value


def check_size(tokens: int, where: str) -> None:
    if tokens > limits.VOCABULARY_TOKENS:
        raise InspectorError(
            f"{where} has {tokens:,} tokens, past the limit of {limits.VOCABULARY_TOKENS:,}. Use a smaller vocabulary."
        )


def checked_vocabulary(tokens: Mapping[str, Any], where: str) -> Mapping[str, int]:
    if not tokens:
        raise InspectorError(f"{where} is empty: it lists no tokens. Is it the right file?")
    check_size(len(tokens), where)
    for token, value in tokens.items():
        # Testing here first spares a call for each of the many IDs that are sound.
        if type(value) is not int or not 0 <= value <= limits.TOKEN_ID:
            checked_id(value, token, where)
    return tokens


def numbered(spellings: Sequence[str], where: str) -> tuple[Mapping[str, int], dict[int, str]]:
    """Number tokens in their order. Of equal ones the last is matched, and the others are returned apart."""
    check_size(len(spellings), where)
    tokens = checked_vocabulary({text: token_id for token_id, text in enumerate(spellings)}, where)
    if len(tokens) == len(spellings):
        return tokens, {}
    return tokens, {token_id: text for token_id, text in enumerate(spellings) if tokens[text] != token_id}


def read_added_token(entry: Any, token_id: int, where: str, *, special: bool) -> AddedToken:
    """Read a token that is given as plain text, or as an object with its flags."""
    fields = entry if isinstance(entry, dict) else {"content": entry}
    if not isinstance(fields.get("content"), str):
        raise InspectorError(f'{where}: the added token {quoted(str(entry))} needs text as its "content".')
    special = bool(fields.get("special", special))
    defaults = {"normalized": not special}
    flags = {flag: bool(fields.get(flag, defaults.get(flag, False))) for flag in _FLAGS}
    return AddedToken(fields["content"], token_id, special, **flags)


def written_added_token(token: AddedToken) -> dict[str, Any]:
    flags = {flag: getattr(token, flag) for flag in _FLAGS}
    return {"content": token.text, **flags, "special": token.special}


def with_added(tokens: Sequence[AddedToken], definition: Definition) -> tuple[AddedToken, ...]:
    """Add tokens as `tokenizers` does: a known one keeps its ID and takes the new flags, and a new one comes last."""
    added = {token.text: token for token in definition.added_tokens}
    model_size = len(definition.tokens) + len(definition.shadowed)
    next_id = max([model_size, *(token.id + 1 for token in definition.added_tokens)])
    for token in tokens:
        if not token.text:
            continue
        token_id = added[token.text].id if token.text in added else definition.tokens.get(token.text)
        if token_id is None:
            token_id = next_id
            next_id += 1
        added[token.text] = replace(token, id=token_id)
    return tuple(added.values())
