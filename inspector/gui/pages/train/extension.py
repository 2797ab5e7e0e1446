"""Putting a run's new merges into the checkpoint that it extended, so that its weights get rows for them."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from inspector.display import harmless
from inspector.gui.controls import basics
from inspector.gui.pages.train.run import Run
from inspector.gui.session import Session


class ExtensionOffer(QWidget):
    """A run saves a tokenizer alone. This makes the same change as an edit of the whole checkpoint."""

    def __init__(self, session: Session, run: Run, size: Callable[[], int]) -> None:
        super().__init__()
        self.setObjectName("plain")
        self._session = session
        self._run = run
        self._size = size
        self.note = basics.label(role="muted", wrap=True)
        self.button = basics.button("Extend the model", self._extend, "primary")
        self.button.setToolTip(
            "Open the checkpoint again with these merges as an edit. No file changes until you save."
        )
        row = basics.row(self.note, self.button)
        row.setStretchFactor(self.note, 1)
        basics.column(self, row)
        run.changed.connect(self._show_state)
        self._show_state()

    def _show_state(self) -> None:
        run = self._run
        base = run.learned.options.extend
        self.setVisible(bool(base and run.base_source and run.finished and run.learned.gained))
        self.button.setEnabled(not run.working)
        if base:
            gains = "its weights get a row for each" if base.has_whole_weights else "its configs follow"
            self.note.setText(harmless(f"Add these tokens to {base.name} itself, so that {gains}."))

    def _extend(self) -> None:
        from inspector.editing.surgery import AddMerges  # The window starts sooner without it.

        session = self._session
        learned = self._run.learned
        base = learned.options.base
        assert base is not None
        edit = AddMerges.between(base, learned.definition(self._size()))
        if session.definition is base:  # It stayed open, for the sake of its unsaved edits.
            session.editing.apply([edit])
        else:
            session.open_tokenizer(
                self._run.base_source, self._run.base_preset, then=lambda: session.editing.apply([edit])
            )
