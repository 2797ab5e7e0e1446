"""The versions and the keys of tokenizer.json that we know. Any other that could change IDs is refused."""

import re
from collections.abc import Collection, Iterator

from inspector.display import quoted
from inspector.errors import InspectorError
from inspector.findings import Case, Example
from inspector.formats.fields import Fields
from inspector.formats.tokenizer_json.components import flattened
from inspector.formats.tokenizer_json.models import MODELS

_VERSIONS = ("1.0", "2.0")
_TOP_LEVEL = "version truncation padding added_tokens normalizer pre_tokenizer post_processor decoder model"
_TOP_LEVEL_IN_2 = f"{_TOP_LEVEL} piece_normalizer role_to_token"

# The keys of all the components of one kind, with those that older releases and converters wrote.
_MODEL = """type vocab merges dropout unk_token unk_id continuing_subword_prefix end_of_word_suffix fuse_unk
    byte_fallback ignore_merges max_input_chars_per_word cache_capacity vocab_size min_score bos_id eos_id"""
_ADDED_TOKEN = "id content single_word lstrip rstrip normalized special control"
_NORMALIZER = """type normalizers pattern content prepend strip_left strip_right precompiled_charsmap clean_text
    handle_chinese_chars strip_accents lowercase add_prefix_space trim_offsets use_regex"""
_PIECE_NORMALIZER = "type replacement prepend whitespace_match"
_PRE_TOKENIZER = """type pretokenizers pattern behavior invert replacement str_rep prepend_scheme split
    add_prefix_space trim_offsets use_regex delimiter individual_digits length"""
_POST_PROCESSOR = "type processors single pair special_tokens cls sep add_prefix_space trim_offsets use_regex"
# By the key in the file: the key of a Sequence's members, and the keys that a component can have.
# A decoder is not here, since it changes no ID.
_STAGES = {
    "normalizer": ("normalizers", _NORMALIZER),
    "piece_normalizer": ("normalizers", _PIECE_NORMALIZER),
    "pre_tokenizer": ("pretokenizers", _PRE_TOKENIZER),
    "post_processor": ("processors", _POST_PROCESSOR),
}

_NAME_OF_A_NOTE = re.compile(
    r"(?i)^(?:[_$#/]|x[-_])|(?:^|[-_])(?:comment|note|description|meta|metadata|info|name|author|source|url"
    r"|licen[cs]e|created|date|version)s?(?:$|[-_])"
)
_NAME_OF_A_STAGE = re.compile(r"(?i)(?:normalizer|pre_?tokenizer|processor|added_token|merge)s?$")


def is_version_2(root: Fields) -> bool:
    """Refuse a version that we do not know. A file that names none is at 1.0."""
    version = root.values.get("version")
    if version is not None and version not in _VERSIONS:
        raise InspectorError(
            f'{root.where}: "version" is {quoted(str(version))}, and Token Inspector knows only the texts "1.0" '
            'and "2.0", so it cannot give exact IDs. Look for a newer release.'
        )
    return version == "2.0"


def _unknown(fields: Fields, known: Collection[str]) -> list[str]:
    return [key for key in fields.values if key not in known]


def _is_note(key: str, value: object) -> bool:
    """Say whether a key is empty, or is plainly there for people to read."""
    is_sentence = isinstance(value, str) and len(value.split()) > 1
    return value in (None, "", [], {}) or is_sentence or bool(_NAME_OF_A_NOTE.search(key))


def _is_stage(key: str, value: object) -> bool:
    members = value if isinstance(value, list) else [value]
    has_type = any(isinstance(member, dict) and "type" in member for member in members)
    return has_type or bool(_NAME_OF_A_STAGE.search(key))


def _refusal(fields: Fields, key: str) -> InspectorError:
    return InspectorError(
        f"{fields.where}: the key {quoted(key)} is not one that Token Inspector knows in this version of the "
        "format, and it could change the IDs. Remove it if it has no effect, or look for a newer release."
    )


def _parts(root: Fields) -> Iterator[tuple[Fields, list[str]]]:
    """Yield each object that has a say in the IDs, with the keys that it can have."""
    if model := root.child("model"):
        yield model, _model_keys(root, model)
    for entry in root.children("added_tokens"):
        yield entry, _ADDED_TOKEN.split()
    for name, (members, known) in _STAGES.items():
        for component in flattened(root.child(name), members):
            yield component, known.split()
            yield from _inner_parts(component)


def _model_keys(root: Fields, model: Fields) -> list[str]:
    keys = _MODEL.split()
    if row := MODELS.get(model.get("type", str, "")):
        keys += row.keys
    # In a 1.0 file, `tokenizers` 1.0 obeys this key and 0.23 ignores it. They agree only if it is false.
    if is_version_2(root) or model.values.get("byte_level") is False:
        keys.append("byte_level")
    return keys


def _inner_parts(component: Fields) -> Iterator[tuple[Fields, list[str]]]:
    """Yield a component's pattern, or the slots of its template for one text."""
    kind = component.get("type", str)
    if kind in ("Split", "Replace") and (pattern := component.child("pattern")):
        yield pattern, ["String", "Regex"]
        if isinstance(regex := pattern.values.get("Regex"), dict):
            yield Fields(regex, f"{pattern.where}, Regex"), ["pattern", "syntax"]
    elif kind == "TemplateProcessing":
        for slot in component.children("single"):
            yield slot, ["Sequence", "SpecialToken", "seq", "ids", "type_id"]


def checked(root: Fields) -> list[Case]:
    """Refuse an unknown key that could change IDs. Return the harmless ones that `tokenizers` stops at."""
    known = _TOP_LEVEL_IN_2 if is_version_2(root) else _TOP_LEVEL
    at_top_level = _unknown(root, known.split())
    for key in at_top_level:
        value = root.values[key]
        if _is_stage(key, value) and not _is_note(key, value):
            raise _refusal(root, key)
    for part, known_keys in _parts(root):
        for key in _unknown(part, known_keys):
            if not _is_note(key, part.values[key]):
                raise _refusal(part, key)
    return [
        Case("unknown-key", Example(f"{quoted(key)} in {root.where}", file=root.where, key=(key,)))
        for key in at_top_level
    ]
