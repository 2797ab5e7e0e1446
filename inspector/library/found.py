"""Tokenizers that other programs keep on this machine. Their folders are only ever read."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from inspector import paths
from inspector.errors import InspectorError
from inspector.formats.source import Source
from inspector.formats.table import FORMATS, USUAL_NAME_SETS
from inspector.formats.tiktoken import ranks
from inspector.library import hub_cache, lm_studio, ollama
from inspector.library.remotes import ENCODINGS
from inspector.progress import Progress, Work

_TOKENIZER_FILES = (
    *(names[-1] for names in USUAL_NAME_SETS),
    *(f"*{ending}" for format in FORMATS for ending in format.endings if ending != ".json"),
)
_MOST_EACH = 500


class FoundTokenizer(NamedTuple):
    """A tokenizer in another program's folders."""

    program: str
    name: str
    path: Path


def _tokenizer_in(folder: Path) -> Path | None:
    """Go by names alone, which is quick."""
    found = (path for pattern in _TOKENIZER_FILES for path in sorted(folder.glob(pattern)))
    return next((path for path in found if path.is_file() and "mmproj" not in path.name), None)


def _tiktoken_cache() -> Path:
    return paths.from_environment("TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR") or Path(
        tempfile.gettempdir(), "data-gym-cache"
    )


def in_tiktoken_cache(url: str) -> Path:
    return _tiktoken_cache() / hashlib.sha1(url.encode()).hexdigest()


def _tiktoken() -> Iterator[tuple[str, Path]]:
    names = {in_tiktoken_cache(remote.url): remote.name for remote in reversed(ENCODINGS)}
    for path in sorted(_tiktoken_cache().glob("*")):
        with suppress(InspectorError):
            if path.is_file() and ranks.looks_like(Source(path)):
                yield names.get(path, path.name[:12]), path


def _lm_studio() -> Iterator[tuple[str, Path]]:
    for name, folder in lm_studio.model_folders():
        with suppress(OSError):
            if path := _tokenizer_in(folder):
                yield name, path


_PROGRAMS: dict[str, Callable[[], Iterator[tuple[str, Path]]]] = {
    "Hugging Face": hub_cache.tokenizers,
    "tiktoken": _tiktoken,
    "Ollama": ollama.models,
    "LM Studio": _lm_studio,
}


def scan() -> Work[list[FoundTokenizer]]:
    found = []
    for program, look in _PROGRAMS.items():
        with suppress(OSError, RuntimeError):  # The latter is for a user with no home folder.
            for name, path in islice(look(), _MOST_EACH):
                found.append(FoundTokenizer(program, name, path))
                yield Progress("Looking for tokenizers", len(found), 0, "found")
    return found
