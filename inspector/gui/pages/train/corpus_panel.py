"""What to train on, and what was found there."""

from collections.abc import Iterable

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QDoubleSpinBox, QLineEdit, QListWidget

from inspector.corpus.csv_layout import AmbiguousTable
from inspector.corpus.opening import Undecodable
from inspector.corpus.reading import Corpus
from inspector.display import counted, file_size, harmless
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.cluster_field import ClusterField
from inspector.gui.controls import basics, forms
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.row_preview import RowPreview
from inspector.gui.session import Session
from inspector.gui.sources import ENCODINGS, list_skipped
from inspector.training.counts import sources
from inspector.training.preview import Survey, survey

_TYPING_REST_MS = 400


class CorpusPanel(basics.Panel):
    """The list of sources to train on, with their weights and the choices for reading them."""

    edited = Signal()  # by the user
    changed = Signal()  # once the files have been looked at
    weighed = Signal()  # a weight or the temperature has changed

    def __init__(self, session: Session) -> None:
        self.add_files = basics.tool_button("Add files…", self._choose_files, "link")
        add_folder = basics.tool_button("Add folder…", self._choose_folder, "link")
        self.remove = basics.tool_button("Remove", self._remove)
        super().__init__("Corpus", self.add_files, add_folder, self.remove)
        self._document = session.document
        self._sources: list[str] = []
        self.survey = Survey()
        self._weights: dict[str, float] = {}
        self._jobs = Jobs(self)
        self._opening = Jobs(self)
        self._opening.failed.connect(self._show_error)
        self._timer = basics.delayed(self, 0, self._start_survey)
        self.preview = RowPreview(session)
        self._lay_out()
        self.preview.header_changed.connect(self._header_changed)
        self.preview.field_clicked.connect(self.field.choose)
        self._jobs.failed.connect(self._show_error)
        self._document.text_changed.connect(self._text_changed)
        self._show_survey(Survey())

    def _lay_out(self) -> None:
        self.list = QListWidget()
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.list.setAccessibleName("Corpus files and folders")
        self.list.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        delete = basics.add_action(self.list, "Remove", self._remove, QKeySequence.StandardKey.Delete)
        delete.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.path = QLineEdit(placeholderText="Type a path or a glob, like ~/notes/**/*.md")
        self.path.setAccessibleName("Path or glob to add")
        self.path.setToolTip("Press Enter to add it. * stands for any name, and ** for any folders.")
        self.path.editingFinished.connect(self._add_typed)
        self.use_pane = basics.check_box(
            "Include the text on the Inspect page",
            False,
            lambda _: self._changed(),
            "Train on that text too, as it is when you press Start training",
        )
        self.each_as_source = basics.tool_button(
            "Make each file or subfolder a source", self._open_folders, "link"
        )
        self.each_as_source.setToolTip(
            "List what is in the folders, so that each entry has its own weight and its own figures"
        )
        self.cluster = ClusterField()
        self.summary = basics.label(role="muted", wrap=True)
        self.problem = basics.Notice()
        self.skipped = basics.tool_button("", lambda: list_skipped(self, self.survey.skipped), "warning")
        self.field = forms.Choice({}, self._changed)
        self.encoding = forms.Choice(ENCODINGS, self._changed)
        self._form = forms.Form()
        self._form.add("Text field", self.field, "The field or column that holds the text in files of rows")
        self._form.add(
            "If not UTF-8", self.encoding, "For files that have no byte-order mark and are not UTF-8"
        )
        self._form.show_row(self.encoding, False)
        self.weight = QDoubleSpinBox(decimals=2, maximum=1000, value=1)
        self.temperature = QDoubleSpinBox(decimals=1, minimum=1, maximum=100)
        self.weight.setAccessibleName("Weight of the chosen source")
        self.weight.setToolTip("The chosen source counts this many times")
        self.temperature.setAccessibleName("Temperature")
        self.temperature.setToolTip(
            "Above 1, small sources count for more. 3 to 5 is usual for many languages."
        )
        self._balance = basics.stack(
            basics.row(
                basics.label("Weight", "muted"),
                self.weight,
                basics.label("Temperature", "muted"),
                self.temperature,
            )
        )
        self.weight.valueChanged.connect(self._weigh)
        self.temperature.valueChanged.connect(self._show_shares)
        for field in (self.weight, self.temperature):
            field.valueChanged.connect(self.weighed)
        self.list.currentRowChanged.connect(self._show_weight)
        summary = basics.row(self.summary, self.skipped)
        summary.setStretch(0, 1)
        basics.fill(
            self.body,
            self.list,
            basics.row(self.each_as_source, None),
            self._balance,
            self.path,
            self.use_pane,
            self.cluster,
            summary,
            self.problem,
            self._form,
            self.preview,
        )

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(self._sources)

    def corpus(self) -> Corpus:
        """Return the corpus, with any path that is typed but not entered yet."""
        self._add_typed()
        return self.listed()

    def listed(self) -> Corpus:
        return Corpus(
            sources=tuple(self._sources),
            texts=(self._document.text,) if self.use_pane.isChecked() else (),
            field=self.field.value,
            encoding=self.encoding.value,
            header=self.preview.header.isChecked(),
            weights=tuple(self._source_weights()),
            scheduler=self.cluster.address,
        )

    def show_corpus(self, corpus: Corpus) -> None:
        """Put a saved run's corpus in place of the one that is chosen."""
        self._sources = list(corpus.sources)
        self._weights = dict(zip(corpus.names, corpus.weights, strict=False))
        # The field is offered by itself until the files have been looked at.
        self.field.offer({harmless(corpus.field): corpus.field} if corpus.field else {})
        self.preview.set_header(corpus.header)
        self.encoding.choose(corpus.encoding)
        self._form.show_row(self.encoding, corpus.encoding is not None)
        self.use_pane.setChecked(bool(corpus.texts))
        self._changed()

    def _names(self) -> list[str]:
        texts = ("",) if self.use_pane.isChecked() else ()  # A text's name does not depend on what it says.
        return Corpus(sources=tuple(self._sources), texts=texts).names

    def _source_weights(self) -> list[float]:
        return [self._weights.get(name, 1) for name in self._names()]

    def _show_weight(self, row: int) -> None:
        if row >= 0:
            with QSignalBlocker(self.weight):
                self.weight.setValue(self._source_weights()[row])

    def _weigh(self, weight: float) -> None:
        self._weights[self._names()[max(self.list.currentRow(), 0)]] = weight
        self._show_shares()

    def _show_shares(self) -> None:
        names = self._names()
        sizes = self.survey.source_sizes
        known = len(names) == len(sizes) > 1
        shares = sources.shares(sizes, self._source_weights(), self.temperature.value())
        for row, name in enumerate(names):
            self.list.item(row).setText(harmless(name) + (f"   {shares[row]:.1%}" if known else ""))

    def add(self, sources: Iterable[str]) -> None:
        self._sources = list(dict.fromkeys([*self._sources, *sources]))
        self._changed()

    def _open_folders(self) -> None:
        corpus = self.corpus()

        def show(opened: Corpus) -> None:
            if self.sources == corpus.sources:  # The list may have been edited meanwhile.
                self._sources = list(dict.fromkeys(opened.sources))
                self._weights = dict(zip(opened.names, opened.weights, strict=True))
                self._changed()

        self._opening.start(in_one_step(lambda: sources.each_as_source(corpus)), show)

    def _choose_files(self) -> None:
        self.add(map(str, dialogs.choose_files(self, "Add files to train on")))

    def _choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Add a folder to train on"):
            self.add([str(folder)])

    def _add_typed(self) -> None:
        # Windows puts quotes around a copied path.
        if source := self.path.text().strip().strip('"'):
            self.path.clear()
            self.add([source])

    def _remove(self) -> None:
        rows = {index.row() for index in self.list.selectedIndexes()} or {len(self._sources) - 1}
        self._sources = [source for row, source in enumerate(self._sources) if row not in rows]
        self.field.offer({})
        self._changed()

    def _header_changed(self) -> None:
        self.field.offer({})  # The columns have other names now.
        self._changed()

    def _changed(self) -> None:
        self._list_sources()
        self.edited.emit()
        self._timer.start(0)

    def _text_changed(self) -> None:
        if self.use_pane.isChecked():
            self._timer.start(_TYPING_REST_MS)

    def _list_sources(self) -> None:
        names = self._names()
        row = self.list.currentRow()
        self.list.clear()
        self.list.addItems(names)
        self.list.setCurrentRow(min(max(row, 0), len(names) - 1))
        self.list.setFixedHeight(min(len(names), 4) * max(self.list.sizeHintForRow(0), 0) + 4)
        self.list.setVisible(bool(names))
        self.remove.setVisible(bool(self._sources))
        self.each_as_source.setVisible(self.survey.files > len(self._sources) > 0)
        # A setting that is left over from more sources stays in sight, since it is warned of.
        is_set = self.temperature.value() != 1 or any(weight != 1 for weight in self._source_weights())
        self._balance.setVisible(len(names) > 1 or (bool(names) and is_set))
        self._show_shares()

    def _start_survey(self) -> None:
        self.summary.setText("Looking at the files…")
        self._jobs.start(survey(self.corpus()), self._show_survey)
        self.preview.look_at(self.corpus())

    def _show_survey(self, found: Survey) -> None:
        self.survey = found
        chosen = self.field.value
        self._list_sources()
        self.problem.say("")
        self.summary.setText(self._describe(found))
        self.skipped.setText(f"{len(found.skipped):,} skipped…")
        self.skipped.setVisible(bool(found.skipped))
        suggested = {f"Suggested ({harmless(found.fields[0])})": None} if found.fields else {}
        self.field.offer(suggested | {harmless(name): name for name in found.fields}, chosen)
        self._form.show_row(self.field, bool(found.fields))
        if any("UTF-16" in reason for _, reason in found.skipped):
            self._form.show_row(self.encoding, True)
        self.changed.emit()

    def _describe(self, found: Survey) -> str:
        if found.size and found.files:
            return f"{counted(found.files, 'file')}, {file_size(found.size)}"
        if found.size:
            return file_size(found.size)
        if self._sources:
            return "No file with text was found."
        return "Drop files or a folder anywhere on this page."

    def _show_error(self, error: InspectorError) -> None:
        self.summary.clear()
        self.offer_remedy(error)
        self.problem.say(harmless(str(error)), error=True)

    def offer_remedy(self, error: InspectorError) -> None:
        if isinstance(error, AmbiguousTable):
            self.field.offer({"Choose one": None} | {harmless(name): name for name in error.fields})
            self._form.show_row(self.field, True)
        if isinstance(error, Undecodable):
            self._form.show_row(self.encoding, True)
            self.encoding.setFocus()
