"""Where LM Studio keeps its models."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from inspector.errors import InspectorError
from inspector.formats.source import Source

_MOST_FOLDERS = 5000  # The chosen folder may be a whole disk.
_DEEPEST = 5  # It is usually 2, for the publisher and the model. This also ends a circle of links.


def _homes() -> Iterator[Path]:
    with suppress(InspectorError):
        yield Path(Source(Path.home() / ".lmstudio-home-pointer").text.strip())
    yield Path.home() / ".lmstudio"
    yield Path.home() / ".cache" / "lm-studio"


def _roots() -> Iterator[Path]:
    for home in _homes():
        with suppress(InspectorError):
            chosen = Source(home / "settings.json").json.get("downloadsFolder")
            if chosen and isinstance(chosen, str):
                yield Path(chosen).expanduser()
        yield home / "models"


def _folders_under(root: Path) -> Iterator[Path]:
    for parent, subfolders, _ in os.walk(root, followlinks=True):
        folder = Path(parent)
        is_deepest = len(folder.relative_to(root).parts) == _DEEPEST
        subfolders[:] = [] if is_deepest else sorted(name for name in subfolders if not name.startswith("."))
        yield folder


def model_folders() -> Iterator[tuple[str, Path]]:
    """Yield each folder that may hold a model once, with its name."""
    seen = set()
    for root in filter(os.path.isdir, _roots()):
        for folder in islice(_folders_under(root), _MOST_FOLDERS):
            if folder.resolve() not in seen:
                seen.add(folder.resolve())
                yield folder.name if folder == root else folder.relative_to(root).as_posix(), folder
