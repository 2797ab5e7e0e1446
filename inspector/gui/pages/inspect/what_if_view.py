"""What if: fewer merges, other segmentations, only the IDs, and a prompt that ends mid-token."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import partial
from random import Random

from PySide6.QtCore import QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from inspector.analysis.explaining import what_if
from inspector.analysis.explaining.what_if import Healing
from inspector.display import counted, shortened, text_label
from inspector.engine.pipeline import Pipeline
from inspector.gui import theme
from inspector.gui.controls import basics, forms
from inspector.gui.jobs import in_one_step
from inspector.gui.pages.inspect.focus import Focus
from inspector.gui.session import Session
from inspector.gui.tokens import painting
from inspector.gui.tokens.chips import Chip, Chips

_SLIDER_NOTCHES = 200
_SAMPLE_COUNT = 3
_MAX_RESPLIT_CHARACTERS = 600  # Other splits are worked out on the UI thread, so a longer selection has none.
_MAX_LONGER_TOKENS = 24
_PROMPT_TAIL = 30  # characters of the healed prompt that are quoted
_GREY = -1  # as a chip's colour


class _EmbeddingTable(QWidget):
    """A sketch of the V × d table, with one row picked out."""

    _COLUMNS = 10
    _COLUMN_WIDTH = 12
    _ROW_HEIGHT = 8
    _HEIGHT = 58

    def __init__(self) -> None:
        super().__init__()
        self._row = 0
        self._row_count = 1
        self.setFixedHeight(theme.zoomed(self._HEIGHT))

    def show_row(self, row: int, row_count: int) -> None:
        self._row = row
        self._row_count = row_count
        self.setFixedHeight(theme.zoomed(self._HEIGHT))
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        colours = theme.current()
        width = self._COLUMNS * self._COLUMN_WIDTH
        top = (self.height() - self._ROW_HEIGHT) * self._row / max(self._row_count - 1, 1)
        text = (
            f"The model sees row {self._row:,} of a table of V = {self._row_count:,} rows, "
            "each d learned numbers wide."
        )
        with QPainter(self) as painter:
            painting.chip(painter, QRectF(0, 0, width, self.height()), theme.colour(colours.grey), 3)
            for left in range(0, width, self._COLUMN_WIDTH):
                cell = QRectF(left, top, self._COLUMN_WIDTH, self._ROW_HEIGHT)
                painter.fillRect(cell.adjusted(1, 1, -1, -1), theme.colour(colours.accent))
            painter.setPen(theme.colour(colours.muted))
            painter.drawText(self.rect().adjusted(width + 10, 0, 0, 0), Qt.TextFlag.TextWordWrap, text)


class WhatIfView(QWidget):
    """The What if tab: four experiments on the text, one below the other."""

    def __init__(self, session: Session, ids_only: QCheckBox) -> None:
        super().__init__()
        self._session = session
        self._document = session.document
        self._jobs = session.new_jobs()
        self._focus: Focus | None = None
        self._healing: Healing | None = None
        self.merges = self._make_merges()
        self.segmentations = self._make_segmentations()
        self._table = _EmbeddingTable()
        model_input = basics.stack(basics.label("What the model sees", "title"), ids_only, self._table)
        healing = self._make_healing()
        basics.column(self, self.merges, self.segmentations, model_input, healing, None, spacing=14)
        session.tokenizer_changed.connect(self._follow_pipeline)
        self._document.encoding_changed.connect(self._follow_text)
        self._follow_pipeline()

    def _make_merges(self) -> QWidget:
        self.slider = forms.slider("Merges in use", self._follow_slider)
        self.slider.setToolTip("Encode as if training had stopped after this many merges.")
        self.slider.setRange(0, _SLIDER_NOTCHES)
        self.count = forms.Number(0, (0, 0), self._limit_merges)
        self.count.setToolTip("Encode as if training had stopped after this many merges.")
        self.count.setAccessibleName("Merges in use")
        self.tokens = basics.label(role="muted")
        return basics.stack(
            basics.label("Only the first merges", "title"), basics.row(self.slider, self.count), self.tokens
        )

    def _make_segmentations(self) -> QWidget:
        self._actual_title = basics.label(role="muted")
        self.actual = Chips("The real tokens")
        self._greedy_title = basics.label("By longest match", "muted")
        self.greedy = Chips("Greedy tokens")
        self._sampling = self._make_sampling()
        return basics.stack(
            basics.label("Other ways to split it", "title"),
            self._actual_title,
            self.actual,
            self._greedy_title,
            self.greedy,
            self._sampling,
        )

    def _make_sampling(self) -> QWidget:
        self.strength_title = basics.label(role="muted")
        self.strength = forms.Number(30, (0, 100), self._show_segmentations, suffix="%")
        self.strength.setToolTip("How the random splits below are drawn.")
        self.strength.setAccessibleName("Strength of sampling")
        self.seed = forms.Number(0, (0, 9999), self._show_segmentations)
        self.seed.setToolTip("The same seed gives the same random splits.")
        self.seed.setAccessibleName("Seed")
        for box in (self.strength, self.seed):
            box.setMinimumWidth(72)
        self.samples = [Chips(f"Sample {number + 1}") for number in range(_SAMPLE_COUNT)]
        return basics.stack(
            basics.row(self.strength_title, self.strength, basics.label("Seed", "muted"), self.seed, None),
            *self.samples,
        )

    def _make_healing(self) -> QWidget:
        self.healing_text = basics.label(role="muted", wrap=True)
        self.longer = Chips("Longer tokens")
        self.heal = basics.tool_button("Use that prompt", self._heal, "link")
        self.heal.setToolTip("Cut the last token off the text, for the model to choose it anew.")
        return basics.stack(
            basics.row(basics.label("Token healing", "title"), None, self.heal),
            self.healing_text,
            self.longer,
        )

    def _count_at(self, notch: int) -> int:
        """Return the merges in use at a notch. The first merges matter most, so the scale is logarithmic."""
        return round(float((self.count.maximum() + 1) ** (notch / _SLIDER_NOTCHES))) - 1

    def _follow_slider(self) -> None:
        self.count.setValue(self._count_at(self.slider.value()))

    def _follow_pipeline(self) -> None:
        pipeline = self._document.pipeline
        total = pipeline.model.merge_count if pipeline else 0
        in_use = pipeline.model.merges_in_use if pipeline else 0
        with QSignalBlocker(self.count), QSignalBlocker(self.slider):
            self.count.setMaximum(total)
            self.count.setValue(in_use)
            # Several notches can mean one count. A slider that is at any of them must not jump.
            if self._count_at(self.slider.value()) != in_use or not total:
                self.slider.setValue(bisect_left(range(_SLIDER_NOTCHES), in_use, key=self._count_at))
        self.merges.setVisible(total > 0)

    def _limit_merges(self) -> None:
        if opened := self._session.opened:
            self._document.switch(opened.pipeline.with_first_merges(self.count.value()))

    def showEvent(self, _event: QShowEvent) -> None:
        self._follow_text()

    def _follow_text(self) -> None:
        if not self.isVisible():
            return
        self._follow_pipeline()
        self._jobs.cancel()
        self.heal.setEnabled(False)
        document = self._document
        if document.pipeline and document.settled:
            self.tokens.setText(f"The whole text is {counted(len(document.encoding), 'token')}.")
            find_healing = partial(what_if.healing, document.pipeline.vocabulary, document.bare)
            self._jobs.start(in_one_step(find_healing), partial(self._show_healing, document.pipeline))

    def _chips(self, pipeline: Pipeline, ids: Iterable[int], *, coloured: bool = True) -> list[Chip]:
        """`pipeline` is the one that gave the IDs. Another may have been opened since."""
        return [
            Chip(
                pipeline.vocabulary.label(token_id),
                colour=position if coloured else _GREY,
                tip=f"ID {token_id}",
                clicked=partial(self._session.token_requested.emit, token_id),
            )
            for position, token_id in enumerate(ids)
        ]

    def _show_healing(self, pipeline: Pipeline, healing: Healing | None) -> None:
        self._healing = healing
        self.heal.setEnabled(healing is not None)
        longer = healing.longer[:_MAX_LONGER_TOKENS] if healing else []
        self.longer.show_chips(self._chips(pipeline, longer, coloured=False))
        self.healing_text.setText(_describe_healing(healing, self._document.text))

    def _heal(self) -> None:
        if self._healing:
            self._document.replace(self._healing.prompt_end, len(self._document.text), "")

    def show_focus(self, focus: Focus | None) -> None:
        is_short = (
            focus is not None and sum(len(word.text) for word in focus.words) <= _MAX_RESPLIT_CHARACTERS
        )
        self._focus = focus if is_short else None
        self.segmentations.setVisible(is_short)
        if focus:
            token_id = int(focus.explanation.ids[focus.current])
            self._table.show_row(token_id, len(focus.pipeline.vocabulary.spellings))
        self._table.setVisible(focus is not None)
        self._show_segmentations()

    def _show_segmentations(self) -> None:
        focus = self._focus
        if not focus:
            return
        words = focus.words
        explainer = focus.explanation.explainer
        actual = [token_id for word in words for token_id, _, _ in word.working.tokens]
        self._actual_title.setText(explainer.split_title)
        self.actual.show_chips(self._chips(focus.pipeline, actual))

        greedy = what_if.greedy(focus.explanation, words)
        self.greedy.show_chips(self._chips(focus.pipeline, greedy or []))
        self.greedy.setVisible(greedy is not None)
        self._greedy_title.setVisible(greedy is not None)

        self._sampling.setVisible(explainer.strength_title is not None)
        if explainer.strength_title is not None:
            self.strength_title.setText(explainer.strength_title)
            chance = Random(self.seed.value())
            strength = self.strength.value() / 100
            for view in self.samples:
                sampled = what_if.sampled(focus.pipeline, words, chance, strength)
                view.show_chips(self._chips(focus.pipeline, sampled))


def _describe_healing(healing: Healing | None, text: str) -> str:
    if healing is None:
        return "No longer token extends the text's last one, so it is a safe place to end a prompt."
    tail_start = max(healing.prompt_end - _PROMPT_TAIL, 0)
    prompt = text_label(text[tail_start : healing.prompt_end])
    if tail_start > 0:
        prompt = f"…{prompt}"
    last = shortened(text_label(text[healing.prompt_end :]), 20)
    extending = counted(len(healing.longer), "longer token extends", "longer tokens extend")
    return (
        f"The text ends in “{last}”, which {extending}. "
        "A model takes it that none of them was meant. "
        f"Prompt with “{prompt}” instead, and let it choose among these:"
    )
