"""What the pages share: the open tokenizer, the text, the settings, and ways to reach one another."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from inspector import files, outputs
from inspector.checkpoint.whole import Checkpoint
from inspector.engine.arrays import Indices
from inspector.engine.definition import Definition
from inspector.errors import InspectorError
from inspector.formats.presets import NeedsPreset
from inspector.gui.checker import BrokenFile, Checker
from inspector.gui.document import Document
from inspector.gui.edit_runner import Edited, EditRunner
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.model_weights import ModelWeights
from inspector.gui.opened import Opened as Opened
from inspector.gui.settings import Settings, with_recent
from inspector.library import catalog
from inspector.progress import Progress, Work

ZOOM_RANGE = range(-4, 13)
_ZOOM_STEP = 0.1  # as a share of the actual size


def _within_zoom_range(zoom: int) -> int:
    return min(max(zoom, ZOOM_RANGE[0]), ZOOM_RANGE[-1])


def open_in_steps(source: str, preset: str = "", name: str = "", text: str = "") -> Work[Opened]:
    """Download a tokenizer if need be, read it and index it.

    `name` replaces the name that its files give it, and `text` is what a baseline is made from.
    """
    partial_notice = ""
    if remote := catalog.to_download(source):
        from inspector.processes import in_process  # seldom needed

        # A stalled connection cannot be interrupted, but a process can be ended.
        partial_notice = yield from in_process(catalog.download, remote)
    yield Progress(f"Opening {Path(source).name}", 0, 0)
    checkpoint = catalog.read(source, preset or None, text=text, partial_notice=partial_notice)
    yield Progress(f"Opening {Path(source).name}", 0, 0)
    opened = Opened.of(replace(checkpoint, name=name or checkpoint.name), source, preset)
    return replace(opened, given_name=name)


def _reload_in_steps(source: str, preset: str, name: str, text: str) -> Work[Opened]:
    try:
        return (yield from open_in_steps(source, preset, name=name, text=text))
    except InspectorError as error:
        raise InspectorError(f"Not reloaded, so the tokenizer is as it was. {error}") from None


class Session(QObject):
    """The state of one window. Pages never call each other: they make requests through these signals."""

    tokenizer_changed = Signal()
    appearance_changed = Signal()
    problem = Signal(object)  # an InspectorError
    told = Signal(str)  # a message for the user; an empty one takes the last away
    draft_changed = Signal()
    price_changed = Signal()
    lesson_requested = Signal()
    preset_needed = Signal(str)  # a source
    target_needed = Signal(
        str, str, object
    )  # a title, a suggested name, and what to call with the chosen path
    page_requested = Signal(str)
    comparison_requested = Signal(str)  # with a source
    merge_requested = Signal(int)
    token_requested = Signal(int)
    embedding_requested = Signal(int)  # of the token with this ID
    data_requested = Signal(object, object)  # the paths of a data set, which may be none, and a Setup
    conversation_requested = Signal(object, object)  # a Conversation, and the Setup to render it with
    corpus_places_requested = Signal(int)  # of the token with this ID
    corpus_counts_changed = Signal()
    figure_requested = Signal(object)  # a Figure to export
    activity_changed = Signal(str, str)  # a page, and what it is doing in the background

    def __init__(self, parent: QObject, settings: Settings) -> None:
        super().__init__(parent)
        self.settings = settings
        self.opened: Opened | None = None
        # Whether the last change of tokenizer was an edit, after which a page keeps its place and its choices.
        self.keeps_place = False
        self.corpus_counts: Indices | None = None  # of each token in the files of the Corpus page, by ID
        self.presenting = False
        self.presentation_scale = 1.0  # what a presentation enlarges by, on top of the user's own zoom
        self.document = Document(self)
        self.document.refused.connect(self.problem)
        self.opening = self.new_jobs()  # of a tokenizer
        self.reading = self.new_jobs()  # of a text file
        self.checker = Checker(self)
        self.editing = EditRunner(self, self.opening)
        self.editing.edited.connect(self._show_edited)
        self.editing.told.connect(self.told)
        self.editing.jobs.failed.connect(self.problem)
        self.weights = ModelWeights(self)
        self._fetched_tables: dict[str, Path] = {}  # by hub name
        self._requested_source = ""
        self._requested_preset = ""
        self._fell_back = False  # whether the Starter was opened because the first tokenizer failed
        self._text_file: Path | None = None  # where the text was last read from
        self.opening.failed.connect(self._not_opened)

    def new_jobs(self) -> Jobs:
        """Return a runner of work whose errors are shown to the user."""
        jobs = Jobs(self)
        jobs.failed.connect(self.problem)
        return jobs

    def one_job(self) -> Jobs:
        """Return a runner for work that no later request may replace, such as a write."""
        jobs = self.new_jobs()

        def delete_when_done() -> None:
            if not jobs.busy:
                jobs.deleteLater()

        jobs.busy_changed.connect(delete_when_done)
        return jobs

    @property
    def checkpoint(self) -> Checkpoint | None:
        return self.opened.checkpoint if self.opened else None

    @property
    def tokenizer_name(self) -> str:
        return self.opened.checkpoint.name if self.opened else ""

    @property
    def definition(self) -> Definition | None:
        return self.opened.pipeline.definition if self.opened else None

    def keep_draft(self, name: str, text: str) -> None:
        self.settings.drafts[name] = text
        self.draft_changed.emit()

    def set_corpus_counts(self, counts: Indices | None) -> None:
        if counts is not self.corpus_counts:
            self.corpus_counts = counts
            self.corpus_counts_changed.emit()

    def set_price(self, price: float) -> None:
        self.settings.price = price
        self.price_changed.emit()

    @property
    def scale(self) -> float:
        """How many times its actual size everything is drawn."""
        scale = 1 + _ZOOM_STEP * _within_zoom_range(self.settings.zoom)
        return scale * self.presentation_scale if self.presenting else scale

    def zoomed(self, pixels: int) -> int:
        return round(pixels * self.scale)

    def zoom_by(self, steps: int) -> None:
        self.settings.zoom = _within_zoom_range(self.settings.zoom + steps)
        self.appearance_changed.emit()

    def open_tokenizer(
        self, source: str, preset: str = "", name: str = "", *, then: Callable[[], object] = lambda: None
    ) -> None:
        """`then` is called once it is open."""
        if not self.editing.may_leave(partial(self.open_tokenizer, source, preset, name, then=then)):
            return

        def use_and_go_on(opened: Opened) -> None:
            self.use(opened)
            then()

        self._requested_source = source
        self._requested_preset = preset
        if self.opened:
            self.told.emit("")
        work = open_in_steps(source, preset, name=name, text=self.document.text)
        self.opening.start(work, use_and_go_on)

    def reload(self) -> None:
        """Read the open tokenizer's files again. If they no longer open, it stays as it is."""
        opened = self.opened
        if opened is None:
            return
        if not opened.source:
            self.told.emit(f"{opened.checkpoint.name} was made here, so it has no files to reload.")
        elif self.editing.may_leave(self.reload):
            self.read_again(f"Reloaded {opened.checkpoint.name}.")

    def read_again(self, message: str) -> None:
        """Reload without asking about edits, and then show the message."""
        opened = self.opened
        assert opened is not None

        def use_and_tell(reloaded: Opened) -> None:
            self.use(reloaded)
            self.told.emit(message)

        # The remembered path is absolute, so a folder that is gone cannot be taken for a hub ID.
        source = self.settings.tokenizer
        self._requested_source = source
        self._requested_preset = opened.preset
        self.told.emit("")
        work = _reload_in_steps(source, opened.preset, opened.given_name, self.document.text)
        self.opening.start(work, use_and_tell)

    def _not_opened(self, error: InspectorError) -> None:
        if isinstance(error, NeedsPreset):
            self.preset_needed.emit(self._requested_source)
        elif os.path.lexists(self._requested_source):
            self.checker.check_broken(BrokenFile(self._requested_source, self._requested_preset))
        self.fall_back()

    def fall_back(self) -> None:
        """Open the Starter if the first tokenizer did not open, so that the window is never without one."""
        if self.opened is None and not self._fell_back:
            self._fell_back = True
            self.open_tokenizer(catalog.STARTER)

    def use(self, opened: Opened, *, keep_place: bool = False) -> None:
        """Make this the open tokenizer, with no edits."""
        self.editing.start_over(opened)
        self._show(opened, keep_place=keep_place)

    def _show_edited(self, edited: Edited) -> None:
        # While a file is too broken to run, the other pages show the tokenizer that was open before it.
        opened = edited.opened or self.editing.unedited
        if opened and opened is not self.opened:
            is_same_source = self.opened is not None and self.opened.source == opened.source
            self._show(opened, keep_place=is_same_source)
        if edited.broken and not edited.opened:
            self.checker.check_edited(edited.broken, edited.history.checkpoint)

    def _show(self, opened: Opened, *, keep_place: bool) -> None:
        opened = self._with_fetched_tables(opened)
        self.keeps_place = keep_place
        is_fallback = self.opened is None and self._fell_back
        self.checker.check_open(opened.checkpoint, in_front=not is_fallback)
        if self.opened and opened.pipeline is not self.opened.pipeline:
            self.set_corpus_counts(None)
        self.opened = opened
        if opened.source:
            self._remember(opened.source, opened.preset)
        self.weights.follow(opened.checkpoint)
        if not (keep_place and opened.pipeline is self.document.pipeline):
            self._encode_afresh()
        self.tokenizer_changed.emit()

    def use_fetched_tables(self, path: Path) -> None:
        """Give the open checkpoint the tables that were fetched for it, and check it again with them."""
        if self.opened:
            self._fetched_tables[self.opened.checkpoint.hub_name] = path
            self._show(self.opened, keep_place=True)

    def _with_fetched_tables(self, opened: Opened) -> Opened:
        """The steps of a history that began before the download do not know of it."""
        checkpoint = opened.checkpoint
        path = self._fetched_tables.get(checkpoint.hub_name)
        if path is None or checkpoint.fetched_tables or not path.is_file():
            return opened
        return replace(opened, checkpoint=replace(checkpoint, fetched_tables=path).running_as(checkpoint))

    def _remember(self, source: str, preset: str) -> None:
        if source != catalog.STARTER:
            if Path(source).exists():
                source = str(Path(source).absolute())
            self.settings.recent_tokenizers = with_recent(self.settings.recent_tokenizers, source)
        self.settings.tokenizer = source
        self.settings.preset = preset

    def adopt(self, make: Callable[[], Checkpoint], source: str = "") -> None:
        """Switch to a tokenizer that is made here. `source` is where the next run can read it, if anywhere."""
        if not self.editing.may_leave(partial(self.adopt, make, source)):
            return
        self._requested_source = ""
        self._requested_preset = ""
        self.opening.start(in_one_step(lambda: Opened.of(make(), source)), self.use)

    def set_parse_special(self, parse_special: bool) -> None:
        self.settings.parse_special = parse_special
        self._encode_afresh()

    def set_add_special(self, add_special: bool) -> None:
        self.settings.add_special = add_special
        self._encode_afresh()

    def _encode_afresh(self) -> None:
        pipeline = self.opened.pipeline if self.opened else None
        self.document.use(
            pipeline, parse_special=self.settings.parse_special, add_special=self.settings.add_special
        )

    def open_text(self, path: Path) -> None:
        def show(text: str) -> None:
            self.document.set_text(text)
            self._text_file = path
            self.settings.recent_texts = with_recent(self.settings.recent_texts, str(path.absolute()))

        if self.opened:
            self.told.emit("")
        self.reading.start(in_one_step(lambda: files.read_pane_text(path)), show)

    @property
    def inputs(self) -> list[Path]:
        """The files that the open tokenizer and the text came from, which no export may replace."""
        tokenizer_files = self.checkpoint.files if self.checkpoint else ()
        return [*tokenizer_files, self._text_file] if self._text_file else [*tokenizer_files]

    def write(
        self, contents: dict[Path, bytes | Iterable[bytes]], message: str, inputs: Iterable[Path] = ()
    ) -> None:
        """Write an export. `inputs` are any further files that it was made from."""
        all_inputs = chain(self.inputs, inputs)

        def write_unless_input() -> None:
            outputs.refuse_inputs(contents, all_inputs)
            outputs.write_files(contents)

        self.one_job().start(in_one_step(write_unless_input), lambda _: self.told.emit(message))
