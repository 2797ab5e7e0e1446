"""Where the bundled resources, the user's own data and the hub's cache are."""

import os
from pathlib import Path

import platformdirs

StrPath = str | os.PathLike[str]


def resources() -> Path:
    """Return the resources folder: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "_resources"
    return installed if installed.is_dir() else package.parent / "resources"


def manual() -> Path:
    """Return the folder that has README.md, docs/ and samples/: in the package, or above it in a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "_manual"
    return installed if installed.is_dir() else package.parent


def user_data() -> Path:
    """Return the folder for settings and saved work. It may not exist yet."""
    chosen = os.environ.get("TOKEN_INSPECTOR_HOME")
    return Path(chosen) if chosen else platformdirs.user_data_path("token-inspector", appauthor=False)


def from_environment(*names: str) -> Path | None:
    """Return the path in the first of these variables that is set."""
    values = (os.environ.get(name) for name in names)
    return next((Path(value).expanduser() for value in values if value), None)


def hub_cache() -> Path:
    """Return where Hugging Face's libraries keep what they download."""
    if chosen := from_environment("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"):
        return chosen
    caches = from_environment("XDG_CACHE_HOME") or Path.home() / ".cache"
    return (from_environment("HF_HOME") or caches / "huggingface") / "hub"


def is_in_hub_cache(path: Path) -> bool:
    """Say whether a path leads into a hub cache: the usual one, or any that is laid out like it."""
    real = Path(os.path.realpath(path))
    is_laid_out_so = any(
        folder.name in ("snapshots", "blobs") and folder.parent.name.startswith("models--")
        for folder in (real, *real.parents)
    )
    return is_laid_out_so or real.is_relative_to(os.path.realpath(hub_cache()))
