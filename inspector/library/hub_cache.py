"""What Hugging Face's libraries have downloaded. Their cache is only ever read."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from inspector import paths
from inspector.formats.table import FORMATS, USUAL_NAME_SETS

_TOKENIZER_FILES = (
    *(names[-1] for names in USUAL_NAME_SETS),
    *(f"*{ending}" for format in FORMATS for ending in format.endings if ending != ".json"),
)


def _tokenizer_in(folder: Path) -> Path | None:
    """Go by names alone, which is quick."""
    found = (path for pattern in _TOKENIZER_FILES for path in sorted(folder.glob(pattern)))
    return next((path for path in found if path.is_file() and "mmproj" not in path.name), None)


def in_hub_cache(repository: str) -> Path | None:
    """Prefer the main branch, and then the newest."""
    folder = paths.hub_cache() / f"models--{repository.replace('/', '--')}"
    main = ""
    with suppress(OSError, ValueError):
        main = (folder / "refs" / "main").read_text("ascii").strip()
    with suppress(OSError):
        snapshots = sorted(
            folder.glob("snapshots/*"), key=lambda path: (path.name != main, -path.stat().st_mtime)
        )
        return next(filter(None, map(_tokenizer_in, snapshots)), None)
    return None


def tokenizers() -> Iterator[tuple[str, Path]]:
    for folder in sorted(paths.hub_cache().glob("models--*")):
        repository = folder.name.removeprefix("models--").replace("--", "/")
        if path := in_hub_cache(repository):
            yield repository, path
