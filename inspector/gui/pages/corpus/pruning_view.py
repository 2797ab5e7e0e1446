"""Pruning the vocabulary to the corpus: a slider sets the parameters saved against the tokens added."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted, harmless
from inspector.editing.pruning import PruningOrder, pruning_order
from inspector.editing.pruning_costs import TableShape, pruning_plot, table_shape
from inspector.engine.arrays import Indices
from inspector.gui.controls import basics, forms
from inspector.gui.controls.chart import Chart
from inspector.gui.jobs import Jobs
from inspector.gui.pages.corpus.view import View
from inspector.gui.session import Session
from inspector.progress import Work

_MAX_WIDTH = 1_000_000


def _prepare(checkpoint: Checkpoint, counts: Indices) -> Work[tuple[PruningOrder, TableShape]]:
    order = yield from pruning_order(checkpoint, counts)
    return order, table_shape(checkpoint)


class PruningView(View):
    """It orders the tokens only once it is shown, since that takes a while for a large vocabulary."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.order: PruningOrder | None = None
        self.jobs = Jobs(self)
        self.message = basics.label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.chart = Chart(session, "")
        self._controls = self._make_controls()
        layout = basics.column(self, self.message, self._controls)
        layout.setStretchFactor(self._controls, 1)
        self.jobs.failed.connect(lambda error: self._say(harmless(str(error)), "bad"))
        session.editing.changed.connect(self._enable)

    def _make_controls(self) -> QWidget:
        self.slider = forms.slider("Tokens to keep", lambda: self.size_box.setValue(self.slider.value()))
        self.slider.setToolTip(
            "The rarest tokens go first. Special tokens and the base alphabet always stay."
        )
        self.size_box = forms.Number(0, (0, 0), self._show_size, suffix=" tokens")
        self.size_box.setAccessibleName("Vocabulary size")
        self.size_box.setToolTip("How many tokens to keep")
        self.size_box.setKeyboardTracking(False)
        self.to_used = basics.tool_button("What the corpus uses", self._choose_used, "link")
        self.to_used.setToolTip("The smallest size at which the corpus takes no more tokens")
        self.width_box = forms.Number(1, (1, _MAX_WIDTH), self._show_size)
        self.width_box.setAccessibleName("Width")
        self.width_box.setToolTip("How many parameters a row of the model's embedding table has")
        self.untied = basics.check_box(
            "Untied",
            checked=False,
            toggled=lambda _: self._show_size(),
            tip="The model has an output table of its own, so each token has two rows",
        )
        self.shape_source = basics.Elided("muted")
        self.saved = basics.label(role="title")
        self.added = basics.label(role="title")
        self.prune = basics.button("Prune", self._prune, "primary")
        self.prune.setToolTip(
            "Take the other tokens out. It can be undone, and no file changes until you save."
        )
        self.note = basics.label(role="muted", wrap=True)

        sizes = basics.row(basics.label("Keep", "muted"), self.size_box, self.slider, self.to_used)
        sizes.setStretchFactor(self.slider, 1)
        shape = basics.row(basics.label("Width", "muted"), self.width_box, self.untied, self.shape_source)
        shape.setStretchFactor(self.shape_source, 1)
        outcome = basics.row(self.saved, basics.label("·", "muted"), self.added, None, self.prune)
        return basics.stack(sizes, shape, outcome, self.note, self.chart, stretch=self.chart)

    def _say(self, message: str, role: str = "muted") -> None:
        self.message.setText(message)
        basics.restyle(self.message, "role", role)
        self.message.setVisible(bool(message))
        self._controls.setVisible(not message)

    def refresh(self) -> None:
        self.jobs.cancel()
        self.order = None
        self._say("Ordering the tokens…")
        checkpoint = self.session.checkpoint
        if self.audit and checkpoint and self.isVisible():
            self.jobs.start(_prepare(checkpoint, self.audit.counts), self._show_order)

    def showEvent(self, _event: QShowEvent) -> None:
        if self.order is None:
            self.refresh()

    def _show_order(self, prepared: tuple[PruningOrder, TableShape]) -> None:
        order, shape = prepared
        if not len(order.removed):
            self._say("Nothing can be pruned: every token is special, or of the base alphabet.")
            return
        for control in (self.slider, self.size_box):
            with QSignalBlocker(control):
                control.setRange(order.smallest_size, len(order.ids))
        self.slider.setPageStep(max(len(order.removed) // 20, 1))
        self.slider.setSingleStep(max(len(order.removed) // 200, 1))
        self.width_box.setValue(shape.width)
        self.untied.setChecked(not shape.is_tied)
        self.shape_source.setText(
            f"Read from {shape.source}" if shape.source else "A guess: no file gives it"
        )
        self.note.setText(self._consequences())
        self.order = order
        self._say("")
        self._choose_used()

    def _consequences(self) -> str:
        checkpoint = self.session.checkpoint
        assert checkpoint
        if checkpoint.has_whole_weights:
            sentences = ["The IDs change, and saving writes the model with its rows to match."]
        else:
            sentences = ["The IDs change. There are no weights here, so only the tokenizer is pruned."]
        if not checkpoint.definition.model.has_merges:
            sentences.append(
                "The tokens added are an estimate, of one more for each use of a token that goes."
            )
        return " ".join(sentences)

    def _choose_used(self) -> None:
        if self.order:
            self.size_box.setValue(self.order.used_size)
            self._show_size()

    def _show_size(self) -> None:
        if not (self.order and self.audit):
            return
        size = self.size_box.value()
        self.slider.setValue(size)
        shape = TableShape(width=self.width_box.value(), is_tied=not self.untied.isChecked())
        rows = len(self.order.ids) - size
        product = f"{rows:,} × {shape.width:,}" + ("" if shape.is_tied else " × 2")
        self.saved.setText(f"{counted(shape.parameters(rows), 'parameter')} saved ({product})")
        added = self.order.tokens_added(size)
        self.added.setText(
            f"{counted(added, 'token')} added ({added / max(self.audit.whole.tokens, 1):+.1%})"
        )
        self.chart.show_plot(pruning_plot(self.order, shape, self.audit.whole.tokens, size))
        self._enable()

    def _enable(self) -> None:
        """An edit that is under way may change the IDs that the order is of."""
        removes_any = self.order is not None and self.size_box.value() < len(self.order.ids)
        self.prune.setEnabled(removes_any and not self.session.editing.busy)

    def _prune(self) -> None:
        self.size_box.interpretText()
        if self.order:
            self.session.editing.apply([self.order.edit(self.size_box.value())])
