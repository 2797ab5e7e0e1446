"""Our own templates for the common prompt formats."""

import os
from pathlib import Path

from inspector import paths
from inspector.display import quoted
from inspector.errors import InspectorError
from inspector.formats.templates import ChatTemplate, read_template

NAMES = ("ChatML", "Llama 3", "Mistral", "Gemma")


def _file_stem(name: str) -> str:
    return name.lower().replace(" ", "")


def named(name: str) -> str | None:
    """Return the one of NAMES that is meant, whatever the case, spaces and hyphens."""
    wanted = _file_stem(name).replace("-", "")
    return next((each for each in NAMES if _file_stem(each) == wanted), None)


def read(name: str) -> ChatTemplate:
    path = paths.resources() / "templates" / f"{_file_stem(name)}.jinja"
    return ChatTemplate(path.read_text("utf-8"), f"built-in {name}")


def file_or_named(source: paths.StrPath) -> ChatTemplate:
    """Read a file, or else the built-in template of that name."""
    given = os.fspath(source)
    path = Path(given).expanduser()
    if given and os.path.lexists(path):
        return read_template(path)
    if known := named(given):
        return read(known)
    raise InspectorError(
        f"{quoted(given)} is no file, and no template's name. Give a .jinja file, or one of {', '.join(NAMES)}."
    )
