"""Rows that each show one token whole, and say something about it."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QGridLayout, QWidget

from inspector.display import harmless
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.chips import Chip, Chips

_CHIP_PIXELS = 12
_CHIP_PADDING = 20
_MAX_CHIP_CHARACTERS = 32  # A longer token is written out as text, which can wrap.


class TokenRows(QWidget):
    """A grid of a title, a token and a remark. A click on a token shows it in the vocabulary."""

    def __init__(self, session: Session, opened: Opened) -> None:
        super().__init__()
        self._session = session
        self._vocabulary = opened.pipeline.vocabulary
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setHorizontalSpacing(10)
        self.grid.setVerticalSpacing(4)
        self.grid.setColumnStretch(2, 1)

    def add(
        self,
        token_id: int | None,
        remark: str,
        *,
        title: str = "",
        missing: str = "",
        tools: Sequence[QWidget] = (),
    ) -> None:
        """`missing` stands in for a token that the vocabulary lacks."""
        row = self.grid.rowCount()
        if title:
            self.grid.addWidget(basics.label(harmless(title)), row, 0)
        if token_id is not None and token_id in self._vocabulary:
            self.grid.addWidget(self._token(token_id), row, 1, Qt.AlignmentFlag.AlignVCenter)
            remark = " · ".join(filter(None, [f"ID {token_id}", remark]))
        else:
            self.grid.addWidget(basics.label(f"{missing} is not in the vocabulary", "bad", wrap=True), row, 1)
        self.grid.addWidget(basics.label(harmless(remark), "muted", wrap=True), row, 2)
        for column, tool in enumerate(tools, 3):
            self.grid.addWidget(tool, row, column)

    def _token(self, token_id: int) -> QWidget:
        label = self._vocabulary.label(token_id)
        if len(label) > _MAX_CHIP_CHARACTERS:
            return basics.label("\u200b".join(label), wrap=True)  # The zero-width spaces let it wrap.
        chip = Chip(
            label,
            special=bool(self._vocabulary.special[token_id]),
            tip="Show it in the vocabulary",
            clicked=partial(self._session.token_requested.emit, token_id),
        )
        pixels = self._session.zoomed(_CHIP_PIXELS)
        chips = Chips(label, _CHIP_PIXELS)
        chips.show_chips([chip])
        chips.setFixedWidth(QFontMetrics(theme.mono(pixels)).horizontalAdvance(label) + _CHIP_PADDING)
        self.grid.setColumnMinimumWidth(1, max(self.grid.columnMinimumWidth(1), chips.width()))
        return chips
