"""Which of a repository's files make up its tokenizer. Names are paths from the tokenizer's folder."""

import re
from collections.abc import Collection
from contextlib import suppress

from inspector.checkpoint.auto_tokenizer import exact
from inspector.checkpoint.configs import Configs
from inspector.checkpoint.file_names import MODEL_CONFIGS, TOKENIZER_CONFIGS, is_weights
from inspector.errors import InspectorError
from inspector.formats.source import MORE_TEMPLATES, Folder
from inspector.formats.table import FORMATS, USUAL_NAME_SETS, USUAL_NAMES
from inspector.formats.tiktoken.writer import sidecar_of

CONFIGS = (*TOKENIZER_CONFIGS, *MODEL_CONFIGS)
# A vocabulary of single characters needs no merges.
NAME_SETS = (*USUAL_NAME_SETS, ("vocab.json",))
ENDINGS = tuple(ending for format in FORMATS for ending in format.endings if ending != ".json")

_NAMED_TEMPLATE = re.compile(rf"{MORE_TEMPLATES}/[\w-]+\.jinja")


def is_tokenizer(name: str) -> bool:
    """Go by the name alone, which is all that an address tells."""
    is_own_json = name.endswith(".json") and "tokenizer" in name and "config" not in name
    return name in USUAL_NAMES or name.endswith(ENDINGS) or is_own_json


def inside(subfolder: str, paths: Collection[str]) -> list[str]:
    """Return the names of a subfolder's files, given the paths of the whole repository's."""
    prefix = f"{subfolder}/" if subfolder else ""
    return [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]


def configs(present: Collection[str]) -> list[str]:
    return [name for name in present if name in CONFIGS or _NAMED_TEMPLATE.fullmatch(name)]


def main_files(present: Collection[str], named: str = "") -> list[str]:
    """Return the named file with its partners, or else the files of the first format that is there in full."""
    lone = [name for name in present if name.endswith(ENDINGS) and "/" not in name and not is_weights(name)]
    choices: list[tuple[str, ...]] = [*NAME_SETS, tuple(lone)] if len(lone) == 1 else [*NAME_SETS]
    if named:
        choices = [*(names for names in choices if named in names), (named,)]
    names = next((names for names in choices if set(names) <= set(present)), ())
    return [*names, *(sidecar_of(name) for name in names if sidecar_of(name) in present)]


def class_files(present: Collection[str], folder: Folder) -> list[str]:
    """Return the files that the preset `transformers` would read. The folder need only hold the configs."""
    absent = {name: b"" for name in USUAL_NAMES if name in present and not folder.get(name)}
    # Damaged configs and unknown classes are reported when the tokenizer is opened.
    with suppress(InspectorError):
        return main_files(present, exact.main_file(folder.changed(absent), Configs(folder)).name)
    return []
