"""Starting Qt, and saying what to install when it cannot start."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from inspector.errors import InspectorError

PAGES = ("inspect", "merges", "vocabulary", "summary", "problems", "compare", "chat", "train", "batch")

LIBRARY_ADVICE = (
    "On Debian or Ubuntu, run:\n  sudo apt install libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 "
    "libxkbcommon0 libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 "
    "libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1"
)


@dataclass(frozen=True)
class Request:
    """What the command line asks the window to show. None leaves a thing as it was left."""

    tokenizer: str | None = None
    preset: str | None = None
    text_file: Path | None = None
    page: str | None = None
    theme: str | None = None
    screenshot: Path | None = None


def _has_display() -> bool:
    needs_one = sys.platform not in ("win32", "darwin")
    return not needs_one or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def start(request: Request) -> int:
    if not _has_display():
        if not request.screenshot:
            raise InspectorError(
                "There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. Run this on a desktop or over "
                '"ssh -X", install xvfb and use "xvfb-run", or work without the window (see --help).'
            )
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    try:
        from inspector.gui import app
    except ModuleNotFoundError as error:
        raise InspectorError(
            f'The window needs {error.name}. Run "pip install PySide6-Essentials".'
        ) from None
    except ImportError as error:
        raise InspectorError(f"Qt cannot start: {error}.\n{LIBRARY_ADVICE}") from None
    return app.run(request)
