"""One side of a row: its tokens as text, or as a table of IDs and labels."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QColor, QHelpEvent
from PySide6.QtWidgets import QStackedWidget, QToolTip, QWidget

from inspector.checkpoint.whole import Checkpoint
from inspector.dataset.samples import Sample
from inspector.display import counted, shortened
from inspector.engine.arrays import Indices, Mask, indices
from inspector.engine.encoding import EMPTY, Encoding
from inspector.engine.pipeline import Pipeline
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.controls.table import Column, Table
from inspector.gui.document import Document, Looks
from inspector.gui.session import Session
from inspector.gui.tokens.masks import FACT_SEPARATOR, GREEN, GREY, MASK_MEANINGS, RED, ModelText, underlines

_FONT_PIXELS = 14
_MAX_LABEL_CHARACTERS = 30


@dataclass(frozen=True, kw_only=True)
class Side:
    """A sample, with all that painting it needs."""

    sample: Sample
    pipeline: Pipeline
    labels: Indices
    stops: Mask
    is_token: Mask  # A tokenized row can hold numbers that are no token's ID.
    # An ordinary token stands in for each of those here, since a view can paint only tokens.
    encoding: Encoding

    @classmethod
    def of(cls, sample: Sample, checkpoint: Checkpoint) -> "Side":
        assert sample.spans is not None
        pipeline = checkpoint.pipeline
        if not len(pipeline.vocabulary.ids):
            raise InspectorError(
                f"{checkpoint.name} has no tokens to show a row with. Open another tokenizer."
            )
        is_token = np.isin(sample.ids, pipeline.vocabulary.ids)
        stand_in = next(iter(pipeline.encode("a").ids), pipeline.vocabulary.ids[0])
        painted_ids = np.where(is_token, sample.ids, stand_in).astype(np.int32)
        return cls(
            sample=sample,
            pipeline=pipeline,
            labels=sample.labels,
            stops=sample.prompt.stops if sample.prompt else np.isin(sample.ids, list(checkpoint.ending_ids)),
            is_token=is_token,
            encoding=Encoding(painted_ids, sample.spans.astype(np.int32)),
        )

    def label(self, index: int) -> str:
        return (
            self.pipeline.vocabulary.label(int(self.sample.ids[index]))
            if self.is_token[index]
            else "no token"
        )


class _Text(ModelText):
    """It keeps a stand-in's tooltip from being shown for a number that is no token."""

    side: Side | None = None

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.side:
            hover = self.source.hover
            if hover is not None and not self.side.is_token[hover]:
                QToolTip.showText(
                    event.globalPos(), f"No token has the ID {self.side.sample.ids[hover]}.", self
                )
                return True
        return super().viewportEvent(event)


class SideView(QWidget):
    """A side's counts over its tokens. It is hidden while it has no side."""

    opened = Signal(object)  # the Sample, to be shown on another page

    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self.side: Side | None = None
        self.colours = indices()
        self._name = name
        self.document = Document(self)
        self.text = _Text(session, self.document, "The row's tokens", _FONT_PIXELS)
        self.table = Table(session, "IDs and labels", self._columns())
        self.title = basics.label(name.capitalize(), "title")
        self.counts = basics.Elided("muted")
        self.open = basics.tool_button("", lambda: self.opened.emit(self._side.sample), "link")
        self._views = QStackedWidget()
        self._views.addWidget(self.text)
        self._views.addWidget(self.table)
        heading = basics.row(self.title, self.counts, self.open)
        heading.setStretchFactor(self.counts, 1)
        layout = basics.column(self, heading, self._views, spacing=2)
        layout.setStretchFactor(self._views, 1)

    def _columns(self) -> list[Column]:
        return [
            Column(
                "#", lambda key: f"{key + 1:,}", width=58, tip="Its place, from 1", number=True, muted=True
            ),
            Column(
                "Token",
                lambda key: self._side.label(key),
                width=120,
                tip="Green is trained on, grey is not, and red is cut off by the limit.",
                chip=self._chip,
            ),
            Column(
                "ID", lambda key: str(self._side.sample.ids[key]), width=66, tip="In input_ids", number=True
            ),
            Column(
                "Label",
                lambda key: str(self._side.labels[key]),
                width=66,
                tip="In labels. -100 leaves the token out of the loss.",
                number=True,
            ),
        ]

    @property
    def _side(self) -> Side:
        assert self.side is not None
        return self.side

    def _chip(self, key: int) -> tuple[QColor, QColor]:
        return theme.current().token_colours(int(self.colours[key]))

    def show_table(self, shown: bool) -> None:
        self._views.setCurrentWidget(self.table if shown else self.text)

    def show_side(self, side: Side | None, limit: int | None, *, is_pair: bool) -> None:
        self.table.show_rows(range(0))  # The old rows must go before the side that they index.
        self.side = side
        self.text.side = side
        self.setVisible(side is not None)
        if side is None:
            if pipeline := self.document.pipeline:
                self.document.present(pipeline, "", EMPTY, Looks(colours=None, stops=np.zeros(0, bool)))
            return
        sample = side.sample
        self.title.setVisible(is_pair)
        self.text.setAccessibleName(f"The {self._name} side's tokens" if is_pair else "The row's tokens")
        self.table.show_column("#", not is_pair)
        tokens = counted(len(sample.ids), "token")
        self.counts.setText(tokens if is_pair else f"{tokens}, {np.count_nonzero(sample.mask):,} trained on")
        self.counts.setToolTip(self.counts.text())
        page = "Chat" if sample.prompt else "Inspect"
        self.open.setText(f"{page} ›" if is_pair else f"Open in {page}")
        self.open.setToolTip(f"Open it in {page}, to try changes. The data set stays as it is.")
        self.open.setVisible(sample.tokenized is None)  # Another page would encode its text again.
        self.cut_at(limit)
        self.table.show_rows(range(len(sample.ids)))
        # The sides of a pair begin alike, so each is shown from where its training starts.
        start = int(side.encoding.spans[sample.mask.argmax(), 0]) if is_pair and sample.mask.any() else 0
        self.document.select_range(start, start)
        self.text.centerCursor()

    def cut_at(self, limit: int | None) -> None:
        side = self.side
        if side is None:
            return
        self.colours = np.where(side.sample.mask, GREEN, GREY)
        meanings = MASK_MEANINGS
        if limit and limit < len(self.colours):
            self.colours[limit:] = RED
            meanings = meanings | {"cut off": RED}
        looks = Looks(colours=self.colours, stops=side.stops, meanings=meanings)
        self.document.present(side.pipeline, side.sample.text, side.encoding, looks)
        self.table.viewport().update()

    def underline_findings(self) -> None:
        if self.side:
            self.document.set_marks(underlines(self.side.sample.findings))

    def describe_token(self) -> str:
        side = self.side
        index = self.text.token_to_describe
        if side is None or index is None or self.document.encoding is not side.encoding:
            return ""
        fate = {GREEN: "trained on", GREY: "not trained on", RED: "cut off"}[int(self.colours[index])]
        facts = [
            shortened(side.label(index), _MAX_LABEL_CHARACTERS),
            f"ID {side.sample.ids[index]}",
            f"label {side.labels[index]}",
            fate,
            f"token {index + 1:,}",
        ]
        return FACT_SEPARATOR.join(facts)
