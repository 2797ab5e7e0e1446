"""What if: fewer merges, other segmentations, only the IDs, and a prompt that ends mid-token."""

from collections.abc import Iterable
from functools import partial
from random import Random

from PySide6.QtCore import QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from inspector.analysis.explaining import what_if
from inspector.analysis.explaining.what_if import Healing
from inspector.display import counted, shortened, text_label
from inspector.engine.models.bpe.model import Bpe
from inspector.engine.models.unigram.model import Unigram
from inspector.gui import theme
from inspector.gui.controls import basics, forms
from inspector.gui.jobs import in_one_step
from inspector.gui.pages.inspect.focus import Focus
from inspector.gui.session import Session
from inspector.gui.tokens import painting
from inspector.gui.tokens.chips import Chip, Chips

_NOTCHES, _SAMPLES, _LONGEST = 200, 3, 600


class _EmbeddingTable(QWidget):
    """A sketch of the V × d table, with one row picked out."""

    size_and_row = 1, 0

    def paintEvent(self, _event: QPaintEvent) -> None:
        (size, row), colours = self.size_and_row, theme.current()
        table = QRectF(0, 0, 120, self.height())
        y = (table.height() - 8) * row / max(size - 1, 1)
        with QPainter(self) as painter:
            painting.chip(painter, table, theme.colour(colours.grey), 3)
            for column in range(10):
                painter.fillRect(QRectF(1 + 12 * column, y + 1, 10, 6), theme.colour(colours.accent))
            painter.setPen(theme.colour(colours.muted))
            text = f"The model sees row {row:,} of a table of V = {size:,} rows, each d learned numbers wide."
            painter.drawText(self.rect().adjusted(130, 0, 0, 0), Qt.TextFlag.TextWordWrap, text)


class WhatIfView(QWidget):
    def __init__(self, session: Session, ids_only: QCheckBox) -> None:
        super().__init__()
        self._session, self._document, self._jobs = session, session.document, session.new_jobs()
        self._focus: Focus | None = None
        self._healing: Healing | None = None
        self.merges, self.segmentations = self._make_merges(), self._make_segmentations()
        self._table = _EmbeddingTable()
        self._table.setFixedHeight(58)
        self.healing_text, self.longer = basics.label(role="muted", wrap=True), Chips("Longer tokens")
        self.heal = basics.tool_button("Use that prompt", self._heal, "link")
        sees = basics.stack(basics.label("What the model sees", "title"), ids_only, self._table)
        healing = basics.stack(
            basics.row(basics.label("Token healing", "title"), None, self.heal),
            self.healing_text,
            self.longer,
        )
        basics.column(self, self.merges, self.segmentations, sees, healing, None, spacing=14)
        session.tokenizer_changed.connect(self.follow_pipeline)
        self._document.encoding_changed.connect(self._follow_text)
        self.follow_pipeline()

    def _make_merges(self) -> QWidget:
        self.slider = forms.slider(
            "Merges in use", lambda: self.count.setValue(self._count_at(self.slider.value()))
        )
        self.slider.setRange(0, _NOTCHES)
        self.count = forms.Number(0, (0, 0), self._limit)
        self.count.setAccessibleName("Merges in use")
        self.tokens = basics.label(role="muted")
        return basics.stack(
            basics.label("Only the first merges", "title"), basics.row(self.slider, self.count), self.tokens
        )

    def _make_segmentations(self) -> QWidget:
        self.strength = forms.Number(30, (0, 100), self._segment, suffix="%")
        self.seed = forms.Number(0, (0, 9999), self._segment)
        self.strength_title, self._actual_title = basics.label(role="muted"), basics.label(role="muted")
        self.strength.setAccessibleName("Strength of sampling")
        self.seed.setAccessibleName("Seed")
        self.actual, self.greedy = Chips("The real tokens"), Chips("Greedy tokens")
        self.samples = [Chips(f"Sample {number + 1}") for number in range(_SAMPLES)]
        for box in (self.strength, self.seed):
            box.setMinimumWidth(72)
        self._sampling = basics.stack(
            basics.row(self.strength_title, self.strength, basics.label("Seed", "muted"), self.seed, None),
            *self.samples,
        )
        greedy = basics.label("By longest match", "muted")
        return basics.stack(
            basics.label("Other ways to split it", "title"),
            self._actual_title,
            self.actual,
            greedy,
            self.greedy,
            self._sampling,
        )

    def _count_at(self, notch: int) -> int:
        """The first merges matter most, so the slider is logarithmic."""
        return round(float((self.count.maximum() + 1) ** (notch / _NOTCHES))) - 1

    def follow_pipeline(self) -> None:
        model = self._document.pipeline.model if self._document.pipeline else None
        total, used = (len(model.table), model.table.limit) if isinstance(model, Bpe) else (0, 0)
        with QSignalBlocker(self.count), QSignalBlocker(self.slider):
            self.count.setMaximum(total)
            self.count.setValue(used)
            if self._count_at(self.slider.value()) != used or not total:
                self.slider.setValue(
                    next((n for n in range(_NOTCHES) if self._count_at(n) >= used), _NOTCHES)
                )
        self.merges.setVisible(total > 0)
        self._sampling.setVisible(isinstance(model, Bpe | Unigram))
        self._actual_title.setText("By merge rank" if isinstance(model, Bpe) else "As the model does")
        self.strength_title.setText("Dropout" if isinstance(model, Bpe) else "Alpha")

    def _limit(self) -> None:
        if opened := self._session.opened:
            self._document.switch(opened.pipeline.with_first_merges(self.count.value()))

    def showEvent(self, _event: QShowEvent) -> None:
        self._follow_text()

    def _follow_text(self) -> None:
        document = self._document
        if not self.isVisible():
            return
        self.follow_pipeline()
        self._jobs.cancel()
        self.heal.setEnabled(False)
        if document.pipeline and document.settled:
            self.tokens.setText(f"The whole text is {counted(len(document.encoding), 'token')}.")
            self._jobs.start(
                in_one_step(partial(what_if.healing, document.pipeline.vocabulary, document.bare)),
                self._show_healing,
            )

    def _chips(self, ids: Iterable[int], *, coloured: bool = True) -> list[Chip]:
        if not (pipeline := self._document.pipeline):
            return []
        link = self._session.token_requested.emit
        return [
            Chip(pipeline.vocabulary.label(i), n if coloured else -1, tip=f"ID {i}", clicked=partial(link, i))
            for n, i in enumerate(ids)
        ]

    def _show_healing(self, healing: Healing | None) -> None:
        self._healing, text = healing, self._document.text
        self.heal.setEnabled(healing is not None)
        self.longer.show_chips(self._chips(healing.longer[:24] if healing else [], coloured=False))
        if healing is None:
            self.healing_text.setText(
                "No longer token extends the text's last one, so it is a safe place to end a prompt."
            )
            return
        prompt = "…" * (healing.prompt_end > 30) + text_label(
            text[max(healing.prompt_end - 30, 0) : healing.prompt_end]
        )
        last = shortened(text_label(text[healing.prompt_end :]), 20)
        self.healing_text.setText(
            f"The text ends in “{last}”, which {counted(len(healing.longer), 'longer token')} extend. "
            "A model takes it that none of them "
            f"was meant. Prompt with “{prompt}” instead, and let it choose among these:"
        )

    def _heal(self) -> None:
        if self._healing:
            self._document.replace(self._healing.prompt_end, len(self._document.text), "")

    def show_focus(self, focus: Focus | None) -> None:
        self._focus = focus if focus and sum(len(word.text) for word in focus.words) <= _LONGEST else None
        self.segmentations.setVisible(self._focus is not None)
        if focus:
            self._table.size_and_row = (
                len(focus.pipeline.vocabulary.spellings),
                int(focus.explanation.ids[focus.current]),
            )
        self._table.setVisible(focus is not None)
        self._table.update()
        self._segment()

    def _segment(self) -> None:
        if not (focus := self._focus):
            return
        words, chance = focus.words, Random(self.seed.value())
        self.actual.show_chips(self._chips(token[0] for word in words for token in word.working.tokens))
        self.greedy.show_chips(
            self._chips(token_id for word in words for token_id in what_if.greedy(focus.pipeline, word))
        )
        for view in self.samples if isinstance(focus.pipeline.model, Bpe | Unigram) else ():
            view.show_chips(
                self._chips(what_if.sampled(focus.pipeline, words, chance, self.strength.value() / 100))
            )
