"""Choosing files to work on, and how to read them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from inspector.corpus.documents import Reading
from inspector.corpus.finding import Skipped
from inspector.corpus.opening import RAW_BYTES, SKIP, Undecodable
from inspector.corpus.reading import Corpus
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms

ENCODINGS = {
    "Stop and ask": None,
    "Skip them": SKIP,
    "Read them as raw bytes": RAW_BYTES,
    "Western (Windows-1252)": "cp1252",
    "Western (Mac Roman)": "mac-roman",
    "Central European (Windows-1250)": "cp1250",
    "Cyrillic (Windows-1251)": "cp1251",
    "Cyrillic (KOI8-R)": "koi8-r",
    "Greek (Windows-1253)": "cp1253",
    "Turkish (Windows-1254)": "cp1254",
    "Hebrew (Windows-1255)": "cp1255",
    "Arabic (Windows-1256)": "cp1256",
    "Thai (Windows-874)": "cp874",
    "Japanese (Shift JIS)": "cp932",
    "Japanese (EUC-JP)": "euc-jp",
    "Chinese (GB 18030)": "gb18030",
    "Chinese (Big5)": "big5",
    "Korean (EUC-KR)": "cp949",
    "UTF-16": "utf-16",
}


def list_skipped(parent: QWidget, skipped: Iterable[Skipped]) -> None:
    dialogs.show_list(parent, "Skipped", "These were left out.", (f"{path}: {why}" for path, why in skipped))


class Sources(QWidget):
    changed = Signal()

    def __init__(self, without: str) -> None:
        """`without` is shown while no file is chosen."""
        super().__init__()
        self.paths: tuple[str, ...] = ()
        self._without, self._skipped = without, list[Skipped]()
        self._names = basics.Elided("muted")
        self.files = basics.tool_button(
            "Files…", lambda: self.choose(dialogs.choose_files(self, "Choose files")), "link"
        )
        folder = basics.tool_button(
            "Folder…", lambda: self.choose([dialogs.choose_folder(self, "Choose a folder")]), "link"
        )
        self.clear = basics.tool_button("Clear", lambda: self._set(()), "link")
        self.skipped = basics.tool_button("", lambda: list_skipped(self, self._skipped), "warning")
        self.field, self.encoding = (
            QLineEdit(),
            forms.Choice(ENCODINGS, self.changed.emit),
        )
        self.field.editingFinished.connect(self._field_typed)
        self._form = forms.Form()
        self._form.add(
            "Text field", self.field, "The field or column that holds the text in JSON Lines, CSV and Parquet"
        )
        self._form.add(
            "If not UTF-8", self.encoding, "For files that have no byte-order mark and are not UTF-8"
        )
        row = basics.row(self._names, self.skipped, self.files, folder, self.clear)
        row.setStretch(0, 1)
        basics.column(self, row, self._form, spacing=2)
        self._set(())

    def _field_typed(self) -> None:
        if self.field.isModified():
            self.field.setModified(False)
            self.changed.emit()

    def choose(self, paths: Sequence[Path | None]) -> None:
        if any(paths):
            self._set(tuple(map(str, paths)))

    def _set(self, paths: tuple[str, ...]) -> None:
        self.paths = paths
        self._names.setText(harmless(", ".join(Path(path).name for path in paths[:20])) or self._without)
        self.clear.setVisible(bool(paths))
        self.encoding.blockSignals(True)
        self.encoding.setCurrentIndex(0)
        self.encoding.blockSignals(False)
        self.field.clear()
        self._form.show_row(self.encoding, False)
        self.show_reading(Reading([], [], False))
        self.changed.emit()

    def corpus(self) -> Corpus:
        return Corpus(self.paths, (), self.field.text().strip() or None, self.encoding.value)

    def show_reading(self, reading: Reading) -> None:
        self._skipped = reading.skipped
        self.skipped.setText(f"{len(reading.skipped):,} skipped…")
        self.skipped.setVisible(bool(reading.skipped))
        self.field.setPlaceholderText(harmless(", ".join(reading.fields[:5])))
        self._form.show_row(self.field, reading.takes_field)

    def offer_remedy(self, error: InspectorError) -> None:
        if isinstance(error, Undecodable) or "UTF-16" in str(error):
            self._form.show_row(self.encoding, True)
