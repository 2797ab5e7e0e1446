"""The button that names the open tokenizer and offers the others."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QPushButton

from inspector.display import counted, harmless
from inspector.gui import theme
from inspector.gui.session import Session
from inspector.gui.widgets import basics
from inspector.library import catalog


def short_path(source: str) -> str:
    parts = Path(source).parts
    return basics.caption(harmless(str(Path(*parts[-2:])) if len(parts) > 2 else source))


def list_recent(menu: QMenu, sources: list[str], chosen: Callable[[str], object]) -> None:
    for source in sources:
        basics.add_action(menu, short_path(source), partial(chosen, source)).setToolTip(
            basics.tooltip(source)
        )
    menu.setToolTipsVisible(True)


class Picker(QPushButton):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.name, self.summary = "Opening…", ""
        self.setFixedSize(330, 36)
        self.setAccessibleName("Tokenizer")
        self.choices = QMenu(self)
        self.choices.aboutToShow.connect(self._list_choices)
        self.setMenu(self.choices)
        session.tokenizer_changed.connect(self._describe)

    def _describe(self) -> None:
        if opened := self._session.opened:
            definition = opened.pipeline.definition
            self.name = harmless(definition.name)
            self.summary = (
                f"{definition.model.describe()} · {counted(len(opened.pipeline.vocabulary), 'token')}"
            )
            self.setToolTip(basics.tooltip("\n".join([self.name, self.summary, *map(str, definition.files)])))
            self.setAccessibleDescription(f"{self.name}, {self.summary}")
            self.update()

    def _list_choices(self) -> None:
        self.choices.clear()
        basics.add_action(
            self.choices, "Starter (built in)", lambda: self._session.open_tokenizer(catalog.STARTER)
        )
        from inspector.library import trained  # It brings the trainer along, which the start can do without.

        own = [str(folder) for folder in trained.folders()]
        for sources in (own, [each for each in self._session.settings.recent_tokenizers if each not in own]):
            self.choices.addSeparator()
            list_recent(self.choices, sources, self._session.open_tokenizer)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        room = self.rect().adjusted(12, 0, -28, 0)
        with QPainter(self) as painter:
            for text, ink, bold, share in (
                (self.name, theme.current().text, True, 0.6),
                (self.summary, theme.current().muted, False, 1),
            ):
                font = self.font()
                font.setBold(bold)
                painter.setFont(font)
                painter.setPen(theme.colour(ink))
                shown = painter.fontMetrics().elidedText(
                    text, Qt.TextElideMode.ElideRight, int(room.width() * share)
                )
                painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, shown)
                room = QRect(room).adjusted(painter.fontMetrics().horizontalAdvance(shown) + 10, 0, 0, 0)
