"""The text on the Inspect page as the model first has it. Only the tokens in view are read."""

from functools import partial

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QAbstractScrollArea, QWidget

from inspector.display import counted, quoted, shortened
from inspector.errors import InspectorError
from inspector.gui.controls import basics, exporting
from inspector.gui.figures.figure import Part, diagram
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.pages.embeddings import matrix_art
from inspector.gui.pages.embeddings.matrix_art import Excerpt, MatrixArt
from inspector.gui.session import Session

_FIGURE_WIDTH = 900
_EXPLANATION = "At the right, the cosine of each pair of rows, after the mean row is taken from both."


class Matrix(QAbstractScrollArea):
    """It scrolls by tokens, and shares its selection with the Inspect page."""

    picked = Signal(int)  # a token's ID
    described = Signal(str)  # what is in view, or under the pointer

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._document = session.document
        self._jobs = Jobs(self)
        self._problem = ""
        self._pointer: QPointF | None = None
        self.excerpt: Excerpt | None = None
        self.setAccessibleName("The text's rows")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setMouseTracking(True)
        exporting.add_context_menu(self, self.export)
        self._jobs.failed.connect(self._fail)
        self._document.encoding_changed.connect(self.refresh)
        session.appearance_changed.connect(self.refresh)

    @property
    def _rows_in_view(self) -> int:
        size = self.viewport().size() / self._session.scale
        by_height = (
            size.height() - matrix_art.HEADER_HEIGHT - matrix_art.FOOTER_HEIGHT
        ) // matrix_art.ROW_HEIGHT
        by_width = int(size.width() * matrix_art.SIMILARITY_SHARE / matrix_art.MIN_COLUMN_WIDTH)
        return max(min(by_height, by_width), 1)

    def refresh(self) -> None:
        embeddings = self._session.weights.embeddings
        ids = self._document.encoding.ids
        bar = self.verticalScrollBar()
        bar.setPageStep(self._rows_in_view)
        bar.setRange(0, max(len(ids) - self._rows_in_view, 0))
        if embeddings and len(ids) and self.isVisible():
            shown = ids[bar.value() : bar.value() + self._rows_in_view].tolist()
            read = partial(matrix_art.read_excerpt, embeddings, shown, bar.value())
            self._jobs.start(in_one_step(read), self._show)
        else:
            self._jobs.cancel()
            self._show(None)

    def _show(self, excerpt: Excerpt | None) -> None:
        self.excerpt = excerpt
        self._problem = ""
        self._describe()

    def _fail(self, error: InspectorError) -> None:
        self._show(None)
        self._problem = str(error)

    def _art(self) -> MatrixArt | None:
        return (
            MatrixArt(self.excerpt, self.viewport().width() / self._session.scale) if self.excerpt else None
        )

    def _span(self, excerpt: Excerpt) -> str:
        total = len(self._document.encoding)
        if len(excerpt.ids) == total:
            return f"The text's {counted(total, 'token')}."
        return f"Tokens {excerpt.first + 1:,} to {excerpt.first + len(excerpt.ids):,} of {total:,}."

    def _pointed(self, art: MatrixArt) -> tuple[int | None, int | None]:
        """Return the row under the pointer, and the column of the similarities."""
        row = art.row_at(self._pointer) if self._pointer else None
        return row, art.column_at(self._pointer) if self._pointer and row is not None else None

    def _describe(self) -> None:
        words = ""
        if art := self._art():
            excerpt = art.excerpt
            row, column = self._pointed(art)
            words = f"{self._span(excerpt)} At the right, the cosine of each pair."
            if row is not None and column is not None:
                one, other = (quoted(shortened(excerpt.labels[each], 30)) for each in (row, column))
                words = f"{one} and {other} have a cosine of {excerpt.similarities[row, column]:.3f}."
        self.described.emit(words)
        self.viewport().update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        art = self._art()
        if art is None:
            message = "Type some text on the Inspect page, and its tokens' rows appear here."
            if self._document.text:
                message = "Reading the rows…" if self._jobs.busy else self._document.empty_message
            basics.paint_message(self.viewport(), self._problem or message, bad=bool(self._problem))
            return
        current = self._document.selection.current
        row, column = self._pointed(art)
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            painter.scale(self._session.scale, self._session.scale)
            art.paint(painter)
            if row is not None:
                art.ring_row(painter, row, strong=False)
            if column is not None:
                art.ring_column(painter, column)
            if current is not None and 0 <= current - art.excerpt.first < len(art.excerpt.ids):
                art.ring_row(painter, current - art.excerpt.first, strong=True)

    def _choose(self, place: int) -> None:
        self._document.select_tokens(place, place, self)
        self._scroll_to_current()
        if (current := self._document.selection.current) is not None:
            self.picked.emit(int(self._document.encoding.ids[current]))
        self.viewport().update()

    def _scroll_to_current(self) -> None:
        bar = self.verticalScrollBar()
        if (current := self._document.selection.current) is not None:
            bar.setValue(min(max(bar.value(), current - self._rows_in_view + 1), current))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        count = len(self._document.encoding)
        steps: dict[int, int] = {
            Qt.Key.Key_Up: -1,
            Qt.Key.Key_Down: 1,
            Qt.Key.Key_PageUp: -self._rows_in_view,
            Qt.Key.Key_PageDown: self._rows_in_view,
            Qt.Key.Key_Home: -count,
            Qt.Key.Key_End: count,
        }
        if event.key() in steps:
            self._choose((self._document.selection.current or 0) + steps[event.key()])
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        art = self._art()
        if art and (row := art.row_at(event.position() / self._session.scale)) is not None:
            self._choose(art.excerpt.first + row)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position() / self._session.scale
        self._describe()

    def leaveEvent(self, _event: QEvent) -> None:
        self._pointer = None
        self._describe()

    def scrollContentsBy(self, _dx: int, _dy: int) -> None:
        self.refresh()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self.refresh()

    def showEvent(self, _event: QShowEvent) -> None:
        self.refresh()
        self._scroll_to_current()

    def export(self) -> None:
        figure = None
        if self.excerpt:
            art = MatrixArt(self.excerpt, _FIGURE_WIDTH)
            title = f"{self._session.tokenizer_name}: the text's rows"
            caption = f"{self._span(self.excerpt)} {_EXPLANATION}"
            figure = diagram("rows", title, Part(art.width, art.height, art.paint), caption)
        exporting.request(self._session, figure)


class TextView(QWidget):
    """The matrix, under a line that says what is in view."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.matrix = Matrix(session)
        self.caption = basics.Elided("muted")
        heading = basics.row(self.caption, exporting.button(self.matrix.export))
        heading.setStretch(0, 1)
        basics.column(self, heading, self.matrix, spacing=2)
        self.matrix.described.connect(self.caption.setText)
        self.caption.setToolTip(_EXPLANATION)
        self.setFocusProxy(self.matrix)
