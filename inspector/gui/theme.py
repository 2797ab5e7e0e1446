"""The light and dark palettes. They are explicit because bare X11 offers Qt no dark one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QWidget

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
    handle: str
    text: str
    muted: str
    accent: str
    button: str
    selected: str
    good: str
    warning: str
    bad: str
    bad_ground: str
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
    handle="#c3c9d5",
    text="#1b2130",
    muted="#5d677c",
    accent="#2458d8",
    button="#2b5fe0",
    selected="#e2ebff",
    good="#16733a",
    warning="#8f5400",
    bad="#b3261e",
    bad_ground="#fde7e5",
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
    handle="#4a5266",
    text="#eef1f7",
    muted="#a0a9bc",
    accent="#8ab0ff",
    button="#3566e0",
    selected="#26344f",
    good="#6fd394",
    warning="#f0b95c",
    bad="#ff9a91",
    bad_ground="#45221f",
    special="#e4e8f1",
    special_text="#1b2130",
    tokens=colours.DARK_TOKENS,
)

_MONOSPACED_FAMILIES = ("Noto Sans Mono", "Cascadia Mono", "Menlo", "Consolas", "DejaVu Sans Mono")
_SELECTION_ALPHA = 70  # Translucent, so that token colours show through selected text.
_current = LIGHT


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


@cache
def colour(name: str, alpha: int = 255) -> QColor:
    """Return a theme's colour as a QColor. Callers share the result, so they must not change it."""
    result = QColor(name)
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


def apply(window: QWidget, name: str) -> None:
    """Switch to "light", "dark" or "system"."""
    global _current
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _current = DARK if name == "dark" or (name == "system" and system_is_dark) else LIGHT
    QGuiApplication.setPalette(_palette(_current))
    sheet = Template((paths.resources() / "style.qss").read_text("utf-8"))
    window.setStyleSheet(sheet.substitute(asdict(_current), resources=paths.resources().as_posix()))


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
        palette.setColor(QPalette.ColorGroup.Disabled, each, colour(theme.muted))
    return palette
