"""Where the bundled resources and the user's own data are."""

import os
from pathlib import Path

import platformdirs

StrPath = str | os.PathLike[str]


def resources() -> Path:
    """Return the resources folder: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "_resources"
    return installed if installed.is_dir() else package.parent / "resources"


def user_data() -> Path:
    """Return the folder for settings and saved work. It may not exist yet."""
    chosen = os.environ.get("TOKEN_INSPECTOR_HOME")
    return Path(chosen) if chosen else platformdirs.user_data_path("token-inspector", appauthor=False)
