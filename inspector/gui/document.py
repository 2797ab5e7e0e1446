"""A text, its tokens and the one selection that links every view of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import commonprefix

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor

from inspector import limits
from inspector.display import file_size
from inspector.engine import incremental
from inspector.engine.arrays import Indices, Mask, Spans
from inspector.engine.encoding import EMPTY, Encoding, tokens_in
from inspector.engine.incremental import Change
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import to_bytes
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.history import History, TextEdit
from inspector.gui.jobs import Jobs
from inspector.progress import Progress, Work, finish

# An edit whose effects end within this many characters is encoded at once, before the next paint.
_NEARBY = 600
_PREVIEW_CHARACTERS = 8000


@dataclass(frozen=True)
class Selection:
    """A range of the text. With only a caret, `tokens` still holds the token at it."""

    start: int = 0
    end: int = 0
    tokens: range = range(0)
    current: int | None = None  # the token whose details are shown


@dataclass(frozen=True)
class Marks:
    caption: str
    spans: Spans
    notes: Sequence[str] = ()  # one for each span, if they are findings


@dataclass(frozen=True)
class Looks:
    """How to paint each token, where its place in the text is not to decide."""

    colours: Indices | None  # a token colour's number, or -1 for grey
    stops: Mask


@dataclass(frozen=True, kw_only=True)
class _Preview(Progress):
    encoding: Encoding


def _encode_all(pipeline: Pipeline, text: str, parse_special: bool) -> Work[Encoding]:
    end = pipeline.splitter.cut_after(text, _PREVIEW_CHARACTERS)
    if end < min(len(text) // 2, 10 * _PREVIEW_CHARACTERS):
        yield _Preview(
            "Encoding", 0, len(text), "", encoding=pipeline.encode(text[:end], parse_special=parse_special)
        )
    return (yield from pipeline.encode_in_steps(text, parse_special=parse_special))


def _encode_again(
    pipeline: Pipeline, old: Encoding, text: str, change: Change, parse_special: bool
) -> Work[Encoding]:
    stretch = incremental.affected(pipeline, text, change)
    return (yield from incremental.reencode(pipeline, old, text, stretch, parse_special=parse_special))


def _over_the_limit(text: str) -> bool:
    return (
        len(text) * 4 > limits.PANE_BYTES
        and (len(text) if text.isascii() else len(to_bytes(text))) > limits.PANE_BYTES
    )


class Document(QObject):
    """Until `settled`, `encoding` leaves out the tokens that are not known yet. It is never of another text."""

    text_changed = Signal(object)  # a Change
    encoding_changed = Signal()
    selection_changed = Signal(object)  # the view that changed it, or None
    hover_changed = Signal()
    marks_changed = Signal()
    refused = Signal(object)  # an InspectorError

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.text = ""
        self.pipeline: Pipeline | None = None
        self.parse_special, self.add_special = True, False
        self.bare = EMPTY  # the encoding without what the post-processor adds
        self.encoding, self.settled, self.problem = EMPTY, False, ""
        self.revision = 0  # counts the encodings shown
        self.selection = Selection()
        self.hover: int | None = None
        self.marks: Marks | None = None
        self.looks: Looks | None = None
        self.history = History()
        self._missed: Change | None = None  # edits since the running job took its copy of the text
        self.jobs = Jobs(self)
        self.jobs.progressed.connect(self._show_preview)
        self.jobs.failed.connect(lambda error: self._give_up(str(error)))

    def use(self, pipeline: Pipeline | None, *, parse_special: bool, add_special: bool = False) -> None:
        self.pipeline, self.parse_special, self.add_special = pipeline, parse_special, add_special
        self._start_over()

    def switch(self, pipeline: Pipeline) -> None:
        """Like `use`, for one with the same vocabulary: the old tokens stay on show until the new are ready."""
        self.pipeline, self.settled = pipeline, False
        self._later(pipeline.encode_in_steps(self.text, parse_special=self.parse_special))

    def replace(self, start: int, end: int, inserted: str) -> bool:
        """Edit the text, and say whether that was allowed."""
        step = TextEdit(start, self.text[start:end], inserted)
        if len(inserted) > 100 and _over_the_limit(self.text[:start] + inserted + self.text[end:]):
            limit = file_size(limits.PANE_BYTES)
            advice = 'Use a part of it, or "token-inspector encode -f FILE", which has no limit.'
            self.refused.emit(InspectorError(f"That text is over the window's limit of {limit}. {advice}"))
            return False
        if step.removed != step.inserted:
            self.history.record(step)
            self._apply(step)
        return True

    def set_text(self, text: str) -> None:
        if self.replace(0, len(self.text), text):
            self.select_range(0, 0)

    def present(self, pipeline: Pipeline, text: str, encoding: Encoding, looks: Looks) -> None:
        """Show a text that was encoded elsewhere. The view keeps its place, unless that has changed."""
        same = len(commonprefix([self.text, text]))
        tail = len(commonprefix([self.text[same:][::-1], text[same:][::-1]]))
        change, old = Change(same, len(self.text) - tail, len(text) - tail), self.text
        self.pipeline, self.text, self.encoding, self.looks = pipeline, text, EMPTY, None
        if text != old:
            self.selection = Selection(same, same)
            self.text_changed.emit(change)
        self.looks = looks
        self._show(encoding, settled=True)

    def colours_of(self, index: int) -> tuple[QColor, QColor]:
        """Return a token's ground and ink."""
        if self.looks and self.looks.colours is not None:
            return theme.current().token_colours(int(self.looks.colours[index]))
        special = self.pipeline is not None and self.pipeline.vocabulary.special[self.encoding.ids[index]]
        return theme.current().token_colours(index, special)

    def undo(self) -> None:
        self._replay(self.history.undo())

    def redo(self) -> None:
        self._replay(self.history.redo())

    def _replay(self, step: TextEdit | None) -> None:
        if step:
            self._apply(step)
            self.select_range(self.selection.start, self.selection.end)

    def _apply(self, step: TextEdit) -> None:
        change = Change(step.start, step.start + len(step.removed), step.start + len(step.inserted))
        everything = len(step.removed) == len(self.text)
        self.text = "".join((self.text[: change.start], step.inserted, self.text[change.old_end :]))
        caret = change.start if everything and len(step.inserted) > _PREVIEW_CHARACTERS else change.new_end
        self.selection, self.hover = Selection(caret, caret), None
        old, self.bare, self.encoding = self.bare, EMPTY, EMPTY
        was_settled, self.settled = self.settled, False
        self.text_changed.emit(change)
        if everything or not (was_settled or self.jobs.busy):
            self._start_over()
        elif was_settled:
            self._follow(old, change)
        else:
            # Letting the job end and then catching up means that steady typing cannot starve it.
            self._missed = self._missed.then(change) if self._missed else change
            self._show(incremental.without_changed(old, change), settled=False)

    def _start_over(self) -> None:
        self.jobs.cancel()
        if self.pipeline and self.pipeline.splitter.cuts and len(self.text) <= _NEARBY:
            self._now(_encode_all(self.pipeline, self.text, self.parse_special))
            return
        if self.pipeline:
            self._later(_encode_all(self.pipeline, self.text, self.parse_special))
        self._show(EMPTY, settled=False)

    def _follow(self, old: Encoding, change: Change) -> None:
        if self.pipeline is None:
            return
        # A pipeline with known cuts has no pattern that could run away.
        small = self.pipeline.splitter.cuts and change.new_end - change.start < _NEARBY
        if small and (stretch := incremental.affected_nearby(self.pipeline, self.text, change, _NEARBY)):
            self._now(
                incremental.reencode(self.pipeline, old, self.text, stretch, parse_special=self.parse_special)
            )
        else:
            self._later(_encode_again(self.pipeline, old, self.text, change, self.parse_special))
            self._show(incremental.without_changed(old, change), settled=False)

    def _now(self, work: Work[Encoding]) -> None:
        try:
            self._show(finish(work), settled=True)
        except InspectorError as error:
            self._give_up(str(error))

    def _later(self, work: Work[Encoding]) -> None:
        self._missed = None
        self.jobs.start(work, self._catch_up)

    def _catch_up(self, encoding: Encoding) -> None:
        if self._missed:
            self._follow(encoding, self._missed)
        else:
            self._show(encoding, settled=True)

    def _show_preview(self, progress: Progress) -> None:
        if isinstance(progress, _Preview) and not self._missed:
            self._show(progress.encoding, settled=False)

    def stop(self) -> None:
        if self.jobs.busy:
            self.jobs.cancel()
            self._give_up("Encoding was cancelled. Edit the text to start it again.")

    def _give_up(self, problem: str) -> None:
        self._show(EMPTY, settled=False, problem=problem)

    def _show(self, encoding: Encoding, *, settled: bool, problem: str = "") -> None:
        self.bare, self.encoding, self.settled, self.problem, self.hover = (
            encoding,
            encoding,
            settled,
            problem,
            None,
        )
        if self.add_special and self.pipeline and not problem:
            self.encoding = self.pipeline.definition.post_processor.apply(encoding, len(self.text))
        self.revision += 1
        self.selection = self._selection_of(self.selection.start, self.selection.end)
        self.set_marks(None)
        self.encoding_changed.emit()

    def _selection_of(self, start: int, end: int) -> Selection:
        if start < end:
            tokens = tokens_in(self.encoding, start, end)
        else:
            # The caret belongs to the token that it is in, or at the end of a line to the one just typed.
            at = (
                start - 1
                if self.text[start : start + 1] in "\n" and self.text[start - 1 : start] not in "\n"
                else start
            )
            tokens = tokens_in(self.encoding, at, at + 1)[:1]
        return Selection(start, end, tokens, tokens[0] if tokens else None)

    def select_range(self, start: int, end: int, source: object = None) -> None:
        self.selection = self._selection_of(start, end)
        self.selection_changed.emit(source)

    def select_tokens(self, anchor: int, current: int, source: object = None) -> None:
        """Select the tokens from one to another, both included."""
        if last := len(self.encoding):
            anchor, current = (min(max(index, 0), last - 1) for index in (anchor, current))
            tokens = range(min(anchor, current), max(anchor, current) + 1)
            start, end = int(self.encoding.spans[tokens[0], 0]), int(self.encoding.spans[tokens[-1], 1])
            self.selection = Selection(start, end, tokens, current)
            self.selection_changed.emit(source)

    def point_at(self, token: int, source: object) -> None:
        """Make this the current token, and leave the caret where it is."""
        selection = Selection(self.selection.start, self.selection.end, range(token, token + 1), token)
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit(source)

    def move_to_token(self, index: int, *, extend: bool, source: object = None) -> None:
        tokens, current = self.selection.tokens, self.selection.current
        anchor = (tokens[-1] if current == tokens[0] else tokens[0]) if extend and tokens else index
        self.select_tokens(anchor, index, source)

    def step(self, distance: int, *, extend: bool = False) -> None:
        current = self.selection.current
        self.move_to_token(0 if current is None else current + distance, extend=extend)

    def set_hover(self, index: int | None) -> None:
        if index != self.hover:
            self.hover = index
            self.hover_changed.emit()

    def set_marks(self, marks: Marks | None) -> None:
        if marks is not self.marks:
            self.marks = marks
            self.marks_changed.emit()

    @property
    def empty_message(self) -> str:
        """Why there are no tokens to show."""
        if self.problem or self.pipeline is None:
            return self.problem or "Opening a tokenizer…"
        if not self.text:
            return "Type or paste some text, and its tokens appear here."
        return "This tokenizer makes no tokens of this text." if self.settled else "Encoding…"

    def on_any_change(self, slot: Callable[[], None]) -> None:
        """Call this whenever a view of the tokens would look different."""
        for signal in (self.encoding_changed, self.hover_changed, self.marks_changed):
            signal.connect(slot)
        self.selection_changed.connect(lambda _source: slot())
