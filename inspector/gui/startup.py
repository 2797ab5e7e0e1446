"""What is settled before Qt is loaded: what the window is to show, and whether there is a display."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from inspector.errors import InspectorError
from inspector.gui.page_table import PAGE_ROWS

PAGES = tuple(PAGE_ROWS)

LIBRARY_ADVICE = (
    "On Debian or Ubuntu, run:\n  sudo apt install libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 "
    "libxkbcommon0 libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 "
    "libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1"
)


@dataclass(frozen=True)
class Request:
    """What the command line asks the window to show. Whatever is None stays as the last run left it."""

    tokenizer: str | None = None
    preset: str | None = None
    text_file: Path | None = None
    page: str | None = None
    theme: str | None = None
    screenshot: Path | None = None


def _has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return True
    return any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))


def prepare_display(request: Request) -> None:
    """Refuse to go on without a display, except for a screenshot, which is then drawn off screen."""
    if _has_display():
        return
    if not request.screenshot:
        raise InspectorError(
            "There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. Run this on a desktop or over "
            '"ssh -X", install xvfb and use "xvfb-run", or work without the window (see --help).'
        )
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
