"""Whether the IDs in a GGUF's header fit their roles. It names no token by its text, so each is judged by itself."""

import re
from collections.abc import Iterator

from inspector.display import quoted
from inspector.findings import Case, Example
from inspector.formats.fields import Fields
from inspector.formats.sentencepiece.scored_pieces import PieceType, ScoredPieces

_NO_TOKEN = 2**32 - 1  # how some converters write that a role has none
# The misspelling is the format's own.
_ROLES = ("bos", "eos", "eot", "eom", "unknown", "padding", "seperator", "cls", "mask")
_BRACKETED = re.compile(r"<(?!0x..>).*\w.*>|\[.*\w.*\]")  # but not a byte
# Tokens whose names say that they start a text, or end it.
_OPENERS = ("<s>", "<bos>", "<|begin_of_text|>", "<|startoftext|>", "<|im_start|>", "<start_of_turn>")
_CLOSERS = ("</s>", "<eos>", "<|end_of_text|>", "<|eot_id|>", "<|im_end|>", "<end_of_turn>")
_FILLERS = ("<unk>", "<pad>")


def wrong_ids(fields: Fields, pieces: ScoredPieces, file: str) -> Iterator[Case]:
    """`fields` are the header's keys, less their `tokenizer.ggml.`."""
    ids = {role: fields.get(f"{role}_token_id", int, _NO_TOKEN) for role in _ROLES}
    for role, token_id in ids.items():
        if not 0 <= token_id < _NO_TOKEN:
            continue
        key = f"tokenizer.ggml.{role}_token_id"
        if token_id >= len(pieces.texts):
            text = f"{role}_token_id is {token_id}, which is no token"
            yield Case("special-id-wrong", Example(text, file=file, key=(key,)))
        elif misfit := _misfit(role, ids, pieces):
            text = f"{role}_token_id is {token_id}, which is {quoted(pieces.texts[token_id])}, {misfit}"
            yield Case("special-id-wrong", Example(text, token_id, file=file, key=(key,)))
    is_asked = fields.get("add_bos_token", bool, False)
    # The other kinds of tokenizer have a usual ID for it.
    if is_asked and ids["bos"] == _NO_TOKEN and fields.get("model", str) == "gpt2":
        text = "add_bos_token is on, but there is no bos_token_id, so llama.cpp adds ID 11"
        yield Case("bos-missing", Example(text, file=file, key=("tokenizer.ggml.bos_token_id",)))


def _misfit(role: str, ids: dict[str, int], pieces: ScoredPieces) -> str:
    """Say why the token cannot have this role, if it cannot."""
    token_id = ids[role]
    text = pieces.texts[token_id]
    if pieces.types[token_id] in (PieceType.NORMAL, PieceType.BYTE) and not _BRACKETED.search(text):
        return "a piece of ordinary text"
    if role in ("eos", "eot", "eom"):
        # Some models have one token for both ends.
        if text in _OPENERS and (token_id != ids["bos"] or any(each in pieces.texts for each in _CLOSERS)):
            return "a token that starts a text"
        if text in _FILLERS:
            return "a token that ends no text"
    if role == "bos" and token_id != ids["eos"] and text in (*_CLOSERS, *_FILLERS):
        return "a token that starts no text"
    return ""
