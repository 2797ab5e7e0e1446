"""The light and dark palettes. They are explicit because bare X11 offers Qt no dark one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from inspector import colours, paths


@dataclass(frozen=True)
class Theme:
    """The colours of one palette. The style sheet uses them by these names.

    A "ground" is a background colour, and an "ink" is the colour of what is drawn on it.
    """

    window: str
    panel: str
    subtle: str  # a ground that barely differs from the panel's
    grey: str  # the ground of a token that has no colour of its own
    border: str
    outline: str  # of a field or a button, which must stand out more than a panel's border
    handle: str
    text: str
    muted: str
    disabled: str
    accent: str
    button: str
    selected: str
    good: str
    warning: str
    bad: str
    bad_ground: str
    match: str  # the translucent ground of what a search found
    special: str  # the ground of a special token
    special_text: str
    tokens: tuple[str, ...]  # the grounds that tokens take in turn

    def token_colours(self, index: int, special: bool = False) -> tuple[QColor, QColor]:
        """Return the ground and the ink for the token at this place in a text. Below 0 it is grey."""
        if special:
            return colour(self.special), colour(self.special_text)
        ground = self.tokens[index % len(self.tokens)] if index >= 0 else self.grey
        return colour(ground), colour(self.text)


LIGHT = Theme(
    window="#f3f4f7",
    panel="#ffffff",
    subtle="#eff1f5",
    grey="#e4e7ed",
    border="#dadee6",
    outline="#b9c0ce",
    handle="#c3c9d5",
    text="#1b2130",
    muted="#5d677c",
    disabled="#a3abbb",
    accent="#2458d8",
    button="#2b5fe0",
    selected="#e2ebff",
    good="#16733a",
    warning="#8f5400",
    bad="#b3261e",
    bad_ground="#fde7e5",
    match="#80ffd426",
    special="#2b3245",
    special_text="#ffffff",
    tokens=colours.LIGHT_TOKENS,
)
DARK = Theme(
    window="#13161d",
    panel="#1c202a",
    subtle="#282d3a",
    grey="#323846",
    border="#353b4a",
    outline="#535c72",
    handle="#4a5266",
    text="#eef1f7",
    muted="#a0a9bc",
    disabled="#636c81",
    accent="#8ab0ff",
    button="#3566e0",
    selected="#26344f",
    good="#6fd394",
    warning="#f0b95c",
    bad="#ff9a91",
    bad_ground="#45221f",
    match="#66e8d500",
    special="#596279",
    special_text="#ffffff",
    tokens=colours.DARK_TOKENS,
)

# The token colour of each role in a conversation. The assistant's is also that of what is trained on.
_ROLE_COLOURS = {"user": 0, "tool": 1, "ipython": 1, "system": 2, "developer": 2, "assistant": 3, "model": 3}
_OTHER_ROLE_COLOUR = 5
_MONOSPACED_FAMILIES = ("Noto Sans Mono", "Cascadia Mono", "Menlo", "Consolas", "DejaVu Sans Mono")
_SELECTION_ALPHA = 70  # Translucent, so that token colours show through selected text.
_PIXELS = re.compile(r"(\d+)px")
_current = LIGHT
_scale = 1.0


def current() -> Theme:
    return _current


@contextmanager
def using(theme: Theme) -> Iterator[None]:
    """Paint in another theme's colours for a moment, as a figure for paper is."""
    global _current
    previous = _current
    _current = theme
    try:
        yield
    finally:
        _current = previous


def role_colour(role: str) -> int:
    """Return the number of the token colour that stands for a speaker, wherever it is shown."""
    return _ROLE_COLOURS.get(role, _OTHER_ROLE_COLOUR)


def zoomed(pixels: int) -> int:
    """Return a size at the window's zoom. A control with no session calls this when its font changes."""
    return round(pixels * _scale)


@cache
def colour(name: str, alpha: int | None = None) -> QColor:
    """Return a theme's colour as a QColor. Callers share the result, so they must not change it."""
    result = QColor(name)
    if alpha is not None:
        result.setAlpha(alpha)
    return result


def _monospaced_family() -> str:
    for family in _MONOSPACED_FAMILIES:
        if QFontDatabase.hasFamily(family):
            return family
    return QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()


@cache
def mono(pixels: int, *, bold: bool = False) -> QFont:
    """Return the monospaced font at this size."""
    font = QFont(_monospaced_family())
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPixelSize(pixels)
    font.setBold(bold)
    return font


@cache
def _actual_font() -> QFont:
    """Return the application's font as it was before any zoom."""
    return QApplication.font()


def apply(window: QWidget, name: str, scale: float) -> None:
    """Switch to "light", "dark" or "system", with the font and the style sheet's sizes enlarged by `scale`."""
    global _current, _scale
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _current = DARK if name == "dark" or (name == "system" and system_is_dark) else LIGHT
    _scale = scale
    template = Template((paths.resources() / "style.qss").read_text("utf-8"))
    template.template = _PIXELS.sub(lambda size: f"{zoomed(int(size[1]))}px", template.template)
    sheet = template.substitute(asdict(_current), resources=paths.resources().as_posix())
    font = QFont(_actual_font())
    font.setPointSizeF(font.pointSizeF() * scale)
    QApplication.setFont(font)
    QGuiApplication.setPalette(_palette(_current))
    window.setStyleSheet(sheet)


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(colour(theme.panel), colour(theme.window))
    for name, roles in (
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)),
        (theme.panel, (role.Base, role.ToolTipBase)),
        (theme.subtle, (role.AlternateBase,)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.accent, (role.Link, role.Accent)),
    ):
        for each in roles:
            palette.setColor(each, colour(name))
    palette.setColor(role.Highlight, colour(theme.accent, _SELECTION_ALPHA))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, colour(theme.disabled))
    return palette
