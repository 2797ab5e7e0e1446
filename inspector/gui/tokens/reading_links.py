"""The way from one reading of a folder to the other: as its files say, or as `transformers` does."""

from PySide6.QtWidgets import QWidget

from inspector.checkpoint.reading import has_two_readings
from inspector.formats.presets import TRANSFORMERS, TRANSFORMERS_PREFIX
from inspector.gui.controls import basics
from inspector.gui.session import Session


class ReadingLinks(QWidget):
    """A link that opens the other reading, and one that sets the two side by side on the Compare page."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("plain")
        self._session = session
        self.switch = basics.tool_button("", self._switch, "link")
        self.compare = basics.tool_button("Compare both", self._compare, "link")
        self.compare.setToolTip("Set the two readings side by side on the Compare page.")
        basics.column(self, basics.row(self.switch, self.compare, None))
        session.tokenizer_changed.connect(self._describe)
        self._describe()

    @property
    def applies(self) -> bool:
        opened = self._session.opened
        return bool(opened and opened.source and has_two_readings(opened.checkpoint))

    @property
    def _is_as_transformers(self) -> bool:
        checkpoint = self._session.checkpoint
        return bool(checkpoint and checkpoint.as_transformers)

    def _describe(self) -> None:
        if self._is_as_transformers:
            self.switch.setText("Read as the files say")
            self.switch.setToolTip("Show the IDs that tokenizers and most servers give.")
        else:
            self.switch.setText("Read as transformers does")
            self.switch.setToolTip("Show the IDs that AutoTokenizer gives for this folder.")

    def _switch(self) -> None:
        if opened := self._session.opened:
            self._session.open_tokenizer(opened.source, "" if self._is_as_transformers else TRANSFORMERS)

    def _compare(self) -> None:
        if opened := self._session.opened:
            prefix = "" if self._is_as_transformers else TRANSFORMERS_PREFIX
            self._session.comparison_requested.emit(prefix + opened.source)
