"""The names that configs give to special tokens, such as eos_token and image_token, and which of them win."""

from collections.abc import Iterator, Mapping
from typing import Any

ROLES = ("bos", "eos", "unk", "pad", "sep", "cls", "mask")
# Each of these can be an object that gives tokens names of the model's own. The first two can also be lists.
GROUPS = ("additional_special_tokens", "extra_special_tokens", "model_specific_special_tokens")
_USUAL_NAMES = tuple(f"{role}_token" for role in ROLES)
_WORD_DELIMITER = "word_delimiter_token"  # It is how a speech model spells a space, and is read as that.

Config = Mapping[str, Any]


def role_of(name: str) -> str:
    """Return the role that a name gives its token, or nothing if it is only a variable for templates."""
    return name.removesuffix("_token") if name.endswith("_token") else ""


def names_in_force(config: Config, special_tokens_map: Config) -> dict[str, Any]:
    """Return each name's entry as `transformers` settles it. A null entry takes a role away.

    special_tokens_map.json is read only if tokenizer_config.json has no `added_tokens_decoder`. It then wins
    for the usual roles and with its `extra_special_tokens`, but loses a name that the config gives as a string.
    """
    older = {} if "added_tokens_decoder" in config else special_tokens_map
    both = {**config, **older}
    usual = {name: both[name] for name in _USUAL_NAMES if name in both}
    own = _own_names(config)
    as_objects = {name: entry for name, entry in own.items() if isinstance(entry, dict) and "__type" in entry}
    as_strings = {name: entry for name, entry in own.items() if isinstance(entry, str)}
    extra = _group(config, "extra_special_tokens")
    # The older name for that group counts unless there is a list under the newer.
    has_list = bool(config.get("extra_special_tokens")) and not extra
    additional = {} if has_list else _group(config, "additional_special_tokens")
    declared = (as_strings | (extra or additional)) or _group(config, "model_specific_special_tokens")
    in_order = (
        usual,
        additional,
        as_objects,
        _own_names(older),
        declared,
        _group(older, "extra_special_tokens"),
    )
    return {name: entry for names in in_order for name, entry in names.items()}  # The last one wins.


def named_entries(config: Config) -> Iterator[tuple[str, Any]]:
    """Yield all the entries of one config that name special tokens, each with its role or an empty one."""
    for role in ROLES:
        if entry := config.get(f"{role}_token"):
            yield role, entry
    yield from ((role_of(name), entry) for name, entry in _own_names(config).items())
    for key in GROUPS:
        if isinstance(listed := config.get(key), list):
            yield from (("", entry) for entry in _in_order_of_ids(listed) if entry)
        yield from ((role_of(name), entry) for name, entry in _group(config, key).items())


def _own_names(config: Config) -> dict[str, Any]:
    """Return the keys such as image_token. Switches such as add_bos_token end the same way."""
    return {
        name: entry
        for name, entry in config.items()
        if role_of(name) and name not in (*_USUAL_NAMES, _WORD_DELIMITER) and _is_token(entry)
    }


def _is_token(entry: Any) -> bool:
    text = entry.get("content") if isinstance(entry, dict) else entry
    return isinstance(text, str) and bool(text)


def _group(config: Config, key: str) -> dict[str, Any]:
    group = config.get(key)
    if not isinstance(group, dict):
        return {}
    return {name: entry for name, entry in group.items() if entry and name != _WORD_DELIMITER}


def _in_order_of_ids(listed: list[Any]) -> list[Any]:
    """T5 numbers its sentinels from the top down."""
    are_sentinels = listed == [f"<extra_id_{number}>" for number in range(len(listed))]
    return listed[::-1] if are_sentinels else listed
