"""A text, its tokens and the one selection that links every view of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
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
# About this much of a long text is encoded first, so that the top of the pane has colours at once.
_PREVIEW_CHARACTERS = 8000
_MAX_PREVIEW_CHARACTERS = 10 * _PREVIEW_CHARACTERS
# An insertion up to this long is not checked against the size limit, which costs a pass over the whole text.
_UNCHECKED_CHARACTERS = 100
_MAX_BYTES_PER_CHARACTER = 4


@dataclass(frozen=True)
class Selection:
    """A range of the text. With only a caret, `tokens` still holds the token at it."""

    start: int = 0
    end: int = 0
    tokens: range = range(0)
    current: int | None = None  # the token whose details are shown


@dataclass(frozen=True)
class Marks:
    """Places in the text that are underlined, such as a search's matches."""

    caption: str
    spans: Spans
    notes: Sequence[str] = ()  # one for each span, if they are findings


@dataclass(frozen=True)
class Looks:
    """How to paint each token, for a view where colours have a meaning and do not simply take turns."""

    colours: Indices | None  # a token colour's number, or -1 for grey
    stops: Mask  # the tokens that end generation
    meanings: Mapping[str, int] = field(default_factory=dict)  # the colours' names, for a figure's legend


@dataclass(frozen=True, kw_only=True)
class _Preview(Progress):
    """A report of progress that brings the tokens of the start of the text."""

    encoding: Encoding


def _encode_all(pipeline: Pipeline, text: str, parse_special: bool) -> Work[Encoding]:
    """Encode a whole text, with a preview first if that is much less work than the whole."""
    end = pipeline.splitter.cut_after(text, _PREVIEW_CHARACTERS)
    if end < min(len(text) // 2, _MAX_PREVIEW_CHARACTERS):
        preview = pipeline.encode(text[:end], parse_special=parse_special)
        yield _Preview(phase="Encoding", done=0, total=len(text), encoding=preview)
    return (yield from pipeline.encode_in_steps(text, parse_special=parse_special))


def _encode_again(
    pipeline: Pipeline, old: Encoding, text: str, change: Change, parse_special: bool
) -> Work[Encoding]:
    """Encode only the stretch of the text that a change can affect."""
    stretch = incremental.affected(pipeline, text, change)
    return (yield from incremental.reencode(pipeline, old, text, stretch, parse_special=parse_special))


def _over_the_limit(text: str) -> bool:
    if len(text) * _MAX_BYTES_PER_CHARACTER <= limits.PANE_BYTES:
        return False
    size = len(text) if text.isascii() else len(to_bytes(text))
    return size > limits.PANE_BYTES


def _change_between(old: str, new: str) -> Change:
    """Return the one change that covers all between the texts' common start and their common end."""
    head = len(commonprefix([old, new]))
    tail = len(commonprefix([old[head:][::-1], new[head:][::-1]]))
    return Change(head, len(old) - tail, len(new) - tail)


class Document(QObject):
    """A text that is kept encoded while it is edited, with the selection, hover and marks that its views share.

    Until `settled`, `encoding` leaves out the tokens that are not known yet. It is never of another text.
    """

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
        self.parse_special = True
        self.add_special = False
        self.bare = EMPTY  # the encoding without what the post-processor adds
        self.encoding = EMPTY
        self.settled = False
        self.problem = ""  # why the text could not be encoded
        self.revision = 0  # counts the encodings shown
        self.selection = Selection()
        self.hover: int | None = None  # the token under the pointer
        self.marks: Marks | None = None
        self.looks: Looks | None = None
        self.history = History()
        self._missed: Change | None = None  # edits since the running job took its copy of the text
        self.jobs = Jobs(self)
        self.jobs.progressed.connect(self._show_preview)
        self.jobs.failed.connect(lambda error: self._give_up(str(error)))

    def use(self, pipeline: Pipeline | None, *, parse_special: bool, add_special: bool = False) -> None:
        """Encode the text afresh with this pipeline and these options."""
        self.pipeline = pipeline
        self.parse_special = parse_special
        self.add_special = add_special
        self._start_over()

    def switch(self, pipeline: Pipeline) -> None:
        """Like `use`, for one with the same vocabulary: the old tokens stay on show until the new are ready."""
        self.pipeline = pipeline
        self.settled = False
        self._encode_in_background(pipeline.encode_in_steps(self.text, parse_special=self.parse_special))

    def replace(self, start: int, end: int, inserted: str) -> bool:
        """Edit the text, and say whether that was allowed."""
        step = TextEdit(start, self.text[start:end], inserted)
        is_long = len(inserted) > _UNCHECKED_CHARACTERS
        if is_long and _over_the_limit(self.text[:start] + inserted + self.text[end:]):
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
        """Show a text that was encoded elsewhere.

        Only the part that differs is reported as changed, so that a view keeps its scroll position.
        """
        old_text = self.text
        self.pipeline = pipeline
        self.text = text
        self.encoding = EMPTY
        self.looks = None
        if text != old_text:
            change = _change_between(old_text, text)
            self.selection = Selection(change.start, change.start)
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
        """Change the text, tell the views, and bring the encoding up to date."""
        change = Change(step.start, step.start + len(step.removed), step.start + len(step.inserted))
        replaces_all = len(step.removed) == len(self.text)
        old = self.bare
        was_settled = self.settled

        self.text = "".join((self.text[: change.start], step.inserted, self.text[change.old_end :]))
        # A long new text is shown from its start, where the preview's colours will be.
        from_start = replaces_all and len(step.inserted) > _PREVIEW_CHARACTERS
        caret = change.start if from_start else change.new_end
        self.selection = Selection(caret, caret)
        self.hover = None
        self.bare = EMPTY
        self.encoding = EMPTY
        self.settled = False
        self.text_changed.emit(change)

        if replaces_all or not (was_settled or self.jobs.busy):
            self._start_over()
        elif was_settled:
            self._follow_change(old, change)
        else:
            # Letting the job end and then catching up means that steady typing cannot starve it.
            self._missed = self._missed.then(change) if self._missed else change
            self._show(incremental.without_changed(old, change), settled=False)

    def _start_over(self) -> None:
        """Encode the whole text: at once if it is short, or else in the background."""
        self.jobs.cancel()
        if self.pipeline and self.pipeline.splitter.cuts and len(self.text) <= _NEARBY:
            self._encode_now(_encode_all(self.pipeline, self.text, self.parse_special))
            return
        if self.pipeline:
            self._encode_in_background(_encode_all(self.pipeline, self.text, self.parse_special))
        self._show(EMPTY, settled=False)

    def _follow_change(self, old: Encoding, change: Change) -> None:
        """Update the encoding of the text as it was before this change."""
        if self.pipeline is None:
            return
        # Work on the UI thread must be short. A pipeline with known safe cuts has no regex that could run away.
        small = self.pipeline.splitter.cuts and change.new_end - change.start < _NEARBY
        stretch = incremental.affected_nearby(self.pipeline, self.text, change, _NEARBY) if small else None
        if stretch:
            self._encode_now(
                incremental.reencode(self.pipeline, old, self.text, stretch, parse_special=self.parse_special)
            )
        else:
            self._encode_in_background(
                _encode_again(self.pipeline, old, self.text, change, self.parse_special)
            )
            self._show(incremental.without_changed(old, change), settled=False)

    def _encode_now(self, work: Work[Encoding]) -> None:
        try:
            self._show(finish(work), settled=True)
        except InspectorError as error:
            self._give_up(str(error))

    def _encode_in_background(self, work: Work[Encoding]) -> None:
        self._missed = None
        self.jobs.start(work, self._catch_up)

    def _catch_up(self, encoding: Encoding) -> None:
        """Take a job's result, and go on to any edits that were made while it ran."""
        if self._missed:
            self._follow_change(encoding, self._missed)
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
        self.bare = encoding
        self.encoding = encoding
        self.settled = settled
        self.problem = problem
        self.hover = None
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
            at = self._character_at_caret(start)
            tokens = tokens_in(self.encoding, at, at + 1)[:1]
        return Selection(start, end, tokens, tokens[0] if tokens else None)

    def _character_at_caret(self, caret: int) -> int:
        """Return the place of the character after the caret, or at the end of a line of the one just typed."""
        at_line_end = self.text[caret : caret + 1] in ("", "\n")
        at_line_start = self.text[caret - 1 : caret] in ("", "\n")
        return caret - 1 if at_line_end and not at_line_start else caret

    def select_range(self, start: int, end: int, source: object = None) -> None:
        """Select a range of the text. `source` is the view that did so, which need not follow the change."""
        self.selection = self._selection_of(start, end)
        self.selection_changed.emit(source)

    def select_tokens(self, anchor: int, current: int, source: object = None) -> None:
        """Select the tokens from one to another, both included."""
        last = len(self.encoding) - 1
        if last < 0:
            return
        anchor = min(max(anchor, 0), last)
        current = min(max(current, 0), last)
        tokens = range(min(anchor, current), max(anchor, current) + 1)
        start = int(self.encoding.spans[tokens[0], 0])
        end = int(self.encoding.spans[tokens[-1], 1])
        self.selection = Selection(start, end, tokens, current)
        self.selection_changed.emit(source)

    def point_at(self, token: int, source: object) -> None:
        """Make this the current token, and leave the caret where it is."""
        selection = Selection(self.selection.start, self.selection.end, range(token, token + 1), token)
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit(source)

    def move_to_token(self, index: int, *, extend: bool, source: object = None) -> None:
        """Select this token. With `extend`, the selection's other end stays where it is, as with Shift."""
        tokens = self.selection.tokens
        if not (extend and tokens):
            anchor = index
        elif self.selection.current == tokens[0]:
            anchor = tokens[-1]
        else:
            anchor = tokens[0]
        self.select_tokens(anchor, index, source)

    def step(self, distance: int, *, extend: bool = False) -> None:
        """Move this many tokens on from the current one, or back if the distance is negative."""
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
        if self.problem:
            return self.problem
        if self.pipeline is None:
            return "Opening a tokenizer…"
        if not self.text:
            return "Type or paste some text, and its tokens appear here."
        return "This tokenizer makes no tokens of this text." if self.settled else "Encoding…"

    def on_any_change(self, slot: Callable[[], None]) -> None:
        """Call this whenever a view of the tokens would look different."""
        for signal in (self.encoding_changed, self.hover_changed, self.marks_changed):
            signal.connect(slot)
        self.selection_changed.connect(lambda _source: slot())
