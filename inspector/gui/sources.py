"""Choosing files to work on, and how to read them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from inspector.corpus.csv_layout import AmbiguousTable
from inspector.corpus.documents import Reading
from inspector.corpus.fields import MissingField
from inspector.corpus.finding import Skipped
from inspector.corpus.opening import RAW_BYTES, SKIP, Undecodable
from inspector.corpus.reading import Corpus
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.cluster_field import ClusterField
from inspector.gui.controls import basics, forms
from inspector.gui.row_preview import RowPreview
from inspector.gui.session import Session

_MAX_NAMES_SHOWN = 20
_MAX_FIELDS_SHOWN = 5

# What to do with files that are not UTF-8.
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
    "Japanese (ISO-2022-JP)": "iso2022-jp",
    "Chinese (GB 18030)": "gb18030",
    "Chinese (Big5)": "big5",
    "Korean (EUC-KR)": "cp949",
    "UTF-16": "utf-16",
}


def list_skipped(parent: QWidget, skipped: Iterable[Skipped]) -> None:
    """Open a dialog that says which files were left out, and why."""
    dialogs.show_list(parent, "Skipped", "These were left out.", (f"{path}: {why}" for path, why in skipped))


class Sources(QWidget):
    """A row for choosing a corpus. The options for reading it appear only once they are needed."""

    changed = Signal()

    def __init__(self, session: Session, without: str) -> None:
        """`without` is shown while no file is chosen."""
        super().__init__()
        self.paths: tuple[str, ...] = ()
        self._without = without
        self._skipped: list[Skipped] = []
        self._names = basics.Elided("muted")
        self.files = basics.tool_button("Files…", self._ask_for_files, "link")
        folder = basics.tool_button("Folder…", self._ask_for_folder, "link")
        self.clear = basics.tool_button("Clear", lambda: self._set_paths(()), "link")
        self.skipped = basics.tool_button("", lambda: list_skipped(self, self._skipped), "warning")
        self.field = forms.Line()
        self.encoding = forms.Choice(ENCODINGS, self.changed.emit)
        self.field.entered.connect(self.changed)
        self.preview = RowPreview(session)
        self.preview.header_changed.connect(self._header_changed)
        self.preview.field_clicked.connect(self._use_field)
        self.preview.looked.connect(self._offer_field)
        self.changed.connect(lambda: self.preview.look_at(self.corpus()))
        self._takes_field = False
        self._form = forms.Form()
        self._form.add("Text field", self.field, "The field or column that holds the text in files of rows")
        self._form.add(
            "If not UTF-8", self.encoding, "For files that have no byte-order mark and are not UTF-8"
        )
        self.cluster = ClusterField()
        self.cluster.changed.connect(self.changed)
        row = basics.row(self._names, self.skipped, self.files, folder, self.clear, self.cluster)
        row.setStretch(0, 1)
        basics.column(self, row, self._form, self.preview, spacing=2)
        self._set_paths(())

    def _ask_for_files(self) -> None:
        self.choose(dialogs.choose_files(self, "Choose files"))

    def _ask_for_folder(self) -> None:
        self.choose([dialogs.choose_folder(self, "Choose a folder")])

    def _use_field(self, name: str) -> None:
        self.field.setText(name)
        self.changed.emit()

    def _header_changed(self) -> None:
        self._use_field("")  # The columns have other names now.

    def _offer_field(self) -> None:
        has_rows = self.preview.found is not None
        self._form.show_row(self.field, self._takes_field or has_rows or bool(self.field.text()))

    def choose(self, paths: Sequence[Path | None]) -> None:
        """Use these paths. A cancelled dialog gives none, or None, and changes nothing."""
        if any(paths):
            self._set_paths(tuple(map(str, paths)))

    def _set_paths(self, paths: tuple[str, ...]) -> None:
        """Show other paths, and forget the options that were chosen for the last ones."""
        self.paths = paths
        names = ", ".join(Path(path).name for path in paths[:_MAX_NAMES_SHOWN])
        self._names.setText(harmless(names) or self._without)
        self.clear.setVisible(bool(paths))
        self.cluster.setVisible(bool(paths))
        self.encoding.blockSignals(True)
        self.encoding.setCurrentIndex(0)
        self.encoding.blockSignals(False)
        self.field.clear()
        self.preview.set_header(True)
        self._form.show_row(self.encoding, False)
        self.show_reading(Reading(skipped=[], fields=[], takes_field=False))
        self.changed.emit()

    def corpus(self) -> Corpus:
        return Corpus(
            self.paths,
            field=self.field.text().strip() or None,
            encoding=self.encoding.value,
            header=self.preview.header.isChecked(),
            scheduler=self.cluster.address,
        )

    def show_reading(self, reading: Reading) -> None:
        """Show what reading the files found: those that were skipped, and the fields to choose from."""
        self._skipped = reading.skipped
        self.skipped.setText(f"{len(reading.skipped):,} skipped…")
        self.skipped.setVisible(bool(reading.skipped))
        self.field.setPlaceholderText(harmless(", ".join(reading.fields[:_MAX_FIELDS_SHOWN])))
        self._takes_field = reading.takes_field
        self._offer_field()
        if any("UTF-16" in reason for _, reason in reading.skipped):
            self._form.show_row(self.encoding, True)

    def offer_remedy(self, error: InspectorError) -> None:
        """Show the choice of a field or an encoding, if another one could mend this error."""
        if isinstance(error, AmbiguousTable | MissingField):
            self._takes_field = True
            self._offer_field()
        if isinstance(error, Undecodable) or "UTF-16" in str(error):
            self._form.show_row(self.encoding, True)
