"""From what a user types or picks to a Definition."""

from dataclasses import replace
from pathlib import Path

from inspector import paths
from inspector.engine.definition import Definition
from inspector.formats import detect

STARTER = "starter"
_STARTER_NOTICE = "The Starter is a demonstration. Its counts are not those of any real model."


def read(source: paths.StrPath, preset: str | None = None) -> Definition:
    """Read a file, a folder or a name. Only a `str` can be a name."""
    if isinstance(source, str) and source.lower() == STARTER:
        definition = detect.read(paths.resources() / STARTER, preset)
        return replace(definition, name="Starter", notice=_STARTER_NOTICE)
    return detect.read(Path(source).expanduser(), preset)
