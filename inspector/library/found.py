"""Tokenizers that other programs keep on this machine. Their folders are only ever read."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.formats.source import Source
from inspector.formats.tiktoken import ranks
from inspector.library.remotes import ENCODINGS
from inspector.progress import Progress, Work

_TOKENIZER_FILES = ("tokenizer.json", "merges.txt", "vocab.txt", "tekken.json", "*.model", "*.gguf")
_MOST_EACH = 500


class FoundTokenizer(NamedTuple):
    program: str
    name: str
    path: Path


def _setting(*names: str) -> Path | None:
    return next((Path(value).expanduser() for name in names if (value := os.environ.get(name))), None)


def _hub_cache() -> Path:
    home = _setting("HF_HOME") or (_setting("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface"
    return _setting("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE") or home / "hub"


def _tokenizer_in(folder: Path) -> Path | None:
    found = (path for pattern in _TOKENIZER_FILES for path in sorted(folder.glob(pattern)))
    return next((path for path in found if path.is_file() and "mmproj" not in path.name), None)


def in_hub_cache(repository: str) -> Path | None:
    """Prefer the main branch, and then the newest."""
    folder, main = _hub_cache() / f"models--{repository.replace('/', '--')}", ""
    with suppress(OSError, ValueError):
        main = (folder / "refs" / "main").read_text("ascii").strip()
    with suppress(OSError):
        snapshots = sorted(
            folder.glob("snapshots/*"), key=lambda path: (path.name != main, -path.stat().st_mtime)
        )
        return next(filter(None, map(_tokenizer_in, snapshots)), None)
    return None


def _hugging_face() -> Iterator[tuple[str, Path]]:
    for folder in sorted(_hub_cache().glob("models--*")):
        if path := in_hub_cache(repository := folder.name.removeprefix("models--").replace("--", "/")):
            yield repository, path


def _tiktoken_cache() -> Path:
    return _setting("TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR") or Path(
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


def _ollama() -> Iterator[tuple[str, Path]]:
    root = _setting("OLLAMA_MODELS") or Path.home() / ".ollama" / "models"
    for manifest in sorted(root.glob("manifests/*/*/*/*")):
        with suppress(InspectorError, KeyError, TypeError, AttributeError):
            for layer in Source(manifest).json["layers"]:
                blob = root / "blobs" / Path(layer["digest"].replace(":", "-")).name
                if layer["mediaType"] == "application/vnd.ollama.image.model" and blob.is_file():
                    owner, model, tag = manifest.parts[-3:]
                    yield f"{owner}/{model}:{tag}".removeprefix("library/"), blob


def _lm_studio() -> Iterator[tuple[str, Path]]:
    for root in (Path.home() / ".lmstudio" / "models", Path.home() / ".cache" / "lm-studio" / "models"):
        for folder in sorted(root.glob("*/*")):
            if path := _tokenizer_in(folder):
                yield f"{folder.parent.name}/{folder.name}", path


_PROGRAMS: dict[str, Callable[[], Iterator[tuple[str, Path]]]] = {
    "Hugging Face": _hugging_face,
    "tiktoken": _tiktoken,
    "Ollama": _ollama,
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
