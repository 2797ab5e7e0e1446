"""The token IDs in a model's configs, found by the endings of their keys."""

from collections.abc import Callable
from typing import Any

from inspector.checkpoint.saving.patching import Json, text_sections

_ID_ENDINGS = (
    "_token_id",
    "_token_ids",
    "_token_index",
    "_tokens_ids",
    "suppress_tokens",
    "_words_ids",
    "_to_id",
)
# These hold pairs, of which only one half is IDs.
_HALF_WITH_IDS = {"forced_decoder_ids": 1, "sequence_bias": 0}
_NOT_OF_TOKENS = ("type_vocab_size",)


def _mapped(value: Any, new_id: Callable[[int], int]) -> Any:
    if isinstance(value, list):
        return [_mapped(each, new_id) for each in value]
    if isinstance(value, dict):
        return {key: _mapped(each, new_id) for key, each in value.items()}
    return new_id(value) if type(value) is int and value >= 0 else value


def _mapped_pair(pair: Any, half: int, new_id: Callable[[int], int]) -> Any:
    if not isinstance(pair, list):
        return pair
    return [_mapped(each, new_id) if place == half else each for place, each in enumerate(pair)]


def map_ids(config: Json, new_id: Callable[[int], int]) -> None:
    """Change every ID in a config, and in its sections that are about text."""
    for section in text_sections(config):
        for key, value in section.items():
            # A label's number is no token's, though its key ends alike.
            if key.endswith(_ID_ENDINGS) and not key.startswith("label"):
                section[key] = _mapped(value, new_id)
            elif key in _HALF_WITH_IDS and isinstance(value, list):
                section[key] = [_mapped_pair(pair, _HALF_WITH_IDS[key], new_id) for pair in value]


def ids_in(config: Json) -> set[int]:
    found = set()

    def note(token_id: int) -> int:
        found.add(token_id)
        return token_id

    map_ids(config, note)
    return found


def set_vocab_size(config: Json, old_rows: int, new_rows: int) -> None:
    """Change `vocab_size` even if it was wrong, and any key like it that had the table's height."""
    sections = list(text_sections(config))
    with_size = [section for section in sections if "vocab_size" in section]
    for section in sections:
        for key, value in section.items():
            if "vocab_size" in key and key not in _NOT_OF_TOKENS and value == old_rows:
                section[key] = new_rows
    # Of several, such as an encoder's and a decoder's, only those that agreed with the table are this one.
    if len(with_size) == 1:
        with_size[0]["vocab_size"] = new_rows
