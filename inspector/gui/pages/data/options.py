"""How the rows are read: the use of each column, the template, and what a file does not say of itself."""

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from inspector.chat import built_in
from inspector.chat.setup import Setup
from inspector.checkpoint.whole import Checkpoint
from inspector.corpus.arrow_records import ARROW_SUFFIXES
from inspector.corpus.rows import TABLE_SUFFIXES
from inspector.dataset.report import Report
from inspector.dataset.shapes import FIELDS
from inspector.dataset.source import DataSet
from inspector.dataset.token_files import ENDINGS, RAW_TYPES, is_token_file
from inspector.display import harmless, shortened
from inspector.errors import InspectorError
from inspector.formats.templates import ChatTemplate, read_template
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.session import Session
from inspector.gui.sources import ENCODINGS

_MAX_COLUMNS = 60
_MAX_NAME_CHARACTERS = 24
_MAX_NOTES = 50
_USES = {"By its name": None} | {f"As {use}": use for use in FIELDS}
_ADVICE = (
    "A column with a usual name, such as messages, is found by it. Say what any other holds. Two columns of text go "
    "through the template as instruction and output, and are joined without it as prompt and completion."
)


def _arrays_in(paths: Sequence[Path]) -> list[str]:
    """Return the names in the first .npz file, which stand for its columns. The check says why one does not open."""
    for path in paths:
        if path.suffix.lower() == ".npz":
            with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
                return [name.removesuffix(".npy") for name in archive.namelist()]
    return []


class Options(QWidget):
    """The options, over the notes on what was assumed. One that fits none of the files is not shown."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.uses: dict[str, forms.Choice] = {}  # by column
        self._session = session
        self._variables: dict[str, object] = {}
        self._own_texts: list[str] = []
        self._paths: list[Path] = []
        self._has_arrays = False  # Token files have no columns, though a .npz has names to choose from.
        self.template = forms.Choice({}, self.changed.emit)
        self.plain_content = basics.check_box(
            "Content as plain text",
            checked=False,
            toggled=lambda _: self.changed.emit(),
            tip="Text in a message does not become a special token.",
        )
        self.dtype = forms.Choice(
            {"By their values": None} | {each: each for each in RAW_TYPES}, self.changed.emit
        )
        self.encoding = forms.Choice(ENCODINGS, self.changed.emit)
        self.header = basics.check_box("The first row names the columns", True, self._header_changed)
        self.notes = basics.label(role="muted", wrap=True)
        self._lay_out()
        self._offer_templates(None)
        session.tokenizer_changed.connect(self._follow_tokenizer)

    def _lay_out(self) -> None:
        open_template = basics.tool_button("Open…", self._ask_for_template, "link")
        open_template.setToolTip("Use a template from a .jinja file.")
        self.template.setAccessibleName("Template")
        self.template.setToolTip("The chat template that turns messages into one text")
        template = basics.row(self.template, open_template)
        template.setStretch(0, 1)
        self._form = forms.Form()
        self._form.add("Template", template)
        self._form.rows.addRow("", self.plain_content)
        self._form.add("Type of IDs", self.dtype, "A raw .bin file does not say how wide its IDs are.")
        self._form.add(
            "If not UTF-8", self.encoding, "For files that have no byte-order mark and are not UTF-8"
        )
        self._form.add("Header", self.header, 'Without one, the columns are "column 1" and so on.')
        self._columns = forms.Form()
        self._mapping = basics.stack(
            basics.label("Columns", "title"), basics.label(_ADVICE, "muted", wrap=True), self._columns
        )
        basics.column(self, self._form, self._mapping, self.notes, None, spacing=12)

    def _offer_templates(self, chosen: ChatTemplate | None) -> None:
        checkpoint = self._session.checkpoint
        own = checkpoint.templates if checkpoint else {}
        self._own_texts = [each.text for each in own.values()]
        choices: dict[str, ChatTemplate | None] = {"The tokenizer's" if own else "None": None}
        if len(own) > 1:
            choices |= {harmless(f"{name} ({each.source})"): each for name, each in own.items()}
        choices |= {f"Built in: {name}": built_in.read(name) for name in built_in.NAMES}
        if chosen not in choices.values() and chosen:
            choices[harmless(chosen.source)] = chosen
        self.template.offer(choices, chosen)

    def _follow_tokenizer(self) -> None:
        """The chosen template stays through an edit, unless that changed the checkpoint's own."""
        checkpoint = self._session.checkpoint
        own_texts = [each.text for each in checkpoint.templates.values()] if checkpoint else []
        stays = self._session.keeps_place and own_texts == self._own_texts
        self._offer_templates(self.template.value if stays else None)

    def _ask_for_template(self) -> None:
        if path := dialogs.choose_file(self, "Open a .jinja template"):
            self.open_template(path)

    def open_template(self, path: Path) -> None:
        try:
            self._offer_templates(read_template(path))
        except InspectorError as error:
            self._session.problem.emit(error)
        else:
            self.changed.emit()

    def start_over(self, paths: Sequence[str], setup: Setup | None) -> None:
        """Forget what was chosen for the last files. The template stays, unless a setup brings another."""
        with QSignalBlocker(self):
            self.dtype.choose(None)
            self.encoding.choose(None)
            self.header.setChecked(True)
        self._variables = {}
        if setup:
            self.use_setup(setup)
        self._offer_columns([])
        self._offer_for_files([Path(path) for path in paths])
        self.notes.clear()

    def use_setup(self, setup: Setup) -> None:
        self._variables = dict(setup.variables)
        self._offer_templates(setup.template)
        with QSignalBlocker(self):
            self.plain_content.setChecked(setup.plain_content)

    def data_set(self, checkpoint: Checkpoint, paths: tuple[str, ...], pasted: str) -> DataSet:
        setup = Setup(
            self.template.value,
            variables=self._variables,
            plain_content=self.plain_content.isChecked(),
            now=datetime.now(),  # A template that writes the time must give a row the same tokens when it is shown.
        )
        return DataSet(
            checkpoint=checkpoint,
            setup=setup,
            paths=paths,
            pasted=pasted,
            fields={choice.value: column for column, choice in self.uses.items() if choice.value},
            encoding=self.encoding.value,
            header=self.header.isChecked(),
            dtype=self.dtype.value,
        )

    def show_report(self, report: Report) -> None:
        paths = [file.path for file in report.files if file.path]
        if paths != self._paths:
            self._offer_for_files(paths)
        if not self._has_arrays and report.columns[:_MAX_COLUMNS] != list(self.uses):
            self._offer_columns(report.columns)
        notes = report.notes[:_MAX_NOTES]
        if len(report.notes) > _MAX_NOTES:
            notes.append(f"There are {len(report.notes) - _MAX_NOTES:,} more notes.")
        if self._variables:
            notes.append(f"The template gets the variables from Chat: {', '.join(self._variables)}.")
        self.notes.setText(harmless("\n\n".join(notes)))

    def _offer_for_files(self, paths: list[Path]) -> None:
        self._paths = paths
        endings = {ending.lower() for path in paths for ending in path.suffixes}
        is_unknown = any(not path.suffix for path in paths)  # a folder that could not be read yet
        self._form.show_row(self.dtype, is_unknown or ".bin" in endings)
        self._form.show_row(self.header, is_unknown or not endings.isdisjoint(TABLE_SUFFIXES))
        self._form.show_row(self.encoding, is_unknown or not endings <= {*ENDINGS, *ARROW_SUFFIXES})
        arrays = _arrays_in(paths)
        self._has_arrays = bool(paths) and all(map(is_token_file, paths))
        if self._has_arrays and arrays != list(self.uses):
            self._offer_columns(arrays)

    def _offer_columns(self, columns: Sequence[str]) -> None:
        while self._columns.rows.rowCount():
            self._columns.rows.removeRow(0)
        self.uses = {}
        for column in columns[:_MAX_COLUMNS]:
            choice = forms.Choice(_USES, partial(self._use, column))
            self.uses[column] = choice
            name = harmless(shortened(column, _MAX_NAME_CHARACTERS)) or "(no name)"
            self._columns.add(name, choice, harmless(f'What the column "{column}" holds'))
        self._mapping.setVisible(bool(columns))

    def _header_changed(self, _has_header: bool) -> None:
        self._offer_columns([])  # They have other names now.
        self.changed.emit()

    def _use(self, column: str) -> None:
        """A use has one column, so any other that had it gives it up."""
        use = self.uses[column].value
        with QSignalBlocker(self):
            for other, choice in self.uses.items():
                if use and other != column and choice.value == use:
                    choice.choose(None)
        self.changed.emit()
