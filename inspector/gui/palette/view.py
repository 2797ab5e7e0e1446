"""The palette itself: a field and its answers, over the dimmed window."""

from functools import partial

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QFrame,
    QLineEdit,
    QListWidget,
    QMainWindow,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from inspector.gui import theme
from inspector.gui.controls import basics, shapes
from inspector.gui.controls.bidi import isolated
from inspector.gui.header import PALETTE_INVITATION
from inspector.gui.jobs import in_one_step
from inspector.gui.palette import entries
from inspector.gui.palette.entries import Entry, KnownTokenizer, Match
from inspector.gui.session import Opened, Session
from inspector.gui.theme import zoomed

_WIDTH = 720
_HEIGHT = 440
_ROW_HEIGHT = 30
_KIND_WIDTH = 84
_GAP = 10
_DIMMING_ALPHA = 90
_HINT = "↑ ↓ choose   ·   Enter opens   ·   Esc closes   ·   A number finds a token by its ID"
_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class _RowPainter(QStyledItemDelegate):
    """It draws an entry's kind, title and detail from the left, and its shortcut at the right."""

    def __init__(self, palette: "Palette") -> None:
        super().__init__(palette)
        self._palette = palette

    def sizeHint(self, _option: QStyleOptionViewItem, _index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, zoomed(_ROW_HEIGHT))

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        entry = self._palette.shown[index.row()]
        colours = theme.current()
        gap = zoomed(_GAP)
        room = option.rect.adjusted(gap, 0, -gap, 0)

        def draw(text: str, ink: str, side: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft) -> int:
            """Draw a text in the room that is left, and return the width that it took."""
            shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room.width())
            painter.setPen(theme.colour(ink))
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter | side, isolated(shown))
            return painter.fontMetrics().horizontalAdvance(shown) + gap

        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        if option.state & QStyle.StateFlag.State_Selected:
            shapes.chip(painter, option.rect.toRectF(), theme.colour(colours.selected))
        painter.setFont(option.font)
        draw(entry.kind, colours.muted)
        room.setLeft(room.left() + zoomed(_KIND_WIDTH))
        room.setRight(room.right() - draw(entry.shortcut, colours.muted, Qt.AlignmentFlag.AlignRight))
        painter.setFont(theme.mono(zoomed(14)) if entry.kind == "Token" else option.font)
        room.setLeft(room.left() + draw(entry.title, colours.text))
        painter.setFont(option.font)
        draw(entry.detail, colours.muted)
        painter.restore()


class Palette(QWidget):
    """A search of everything. Tokenizers and tokens are looked for on threads, and join the list when found."""

    def __init__(self, window: QMainWindow, session: Session) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self.shown: list[Entry] = []
        self._pages_and_commands: list[Entry] = []
        self._tokenizers: list[Entry] = []
        self._tokens: list[tuple[Match, Entry]] = []
        self._came_from: QWidget | None = None
        self._enter_waits = False  # whether Enter was pressed before all the answers were in
        self._listing = session.new_jobs()
        self._searching = session.new_jobs()
        self._lay_out()
        self.hide()
        self.field.textChanged.connect(self._search)
        self.list.itemClicked.connect(self._run_current)
        self.field.installEventFilter(self)
        window.installEventFilter(self)
        session.tokenizer_changed.connect(self._search)
        session.appearance_changed.connect(self._place)
        for jobs in (self._listing, self._searching):
            jobs.busy_changed.connect(self._follow_work)

    def _lay_out(self) -> None:
        self.field = QLineEdit(placeholderText=PALETTE_INVITATION)
        self.field.setAccessibleName(PALETTE_INVITATION)
        self.list = QListWidget()
        self.list.setAccessibleName("Answers")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setItemDelegate(_RowPainter(self))
        self.hint = basics.Elided("muted")
        self._card = QFrame(self)
        self._card.setObjectName("panel")
        self._card.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        basics.column(self._card, self.field, self.list, self.hint).setContentsMargins(12, 12, 12, 10)

    def start(self) -> None:
        if not self.isVisible():
            self._came_from = self._window.focusWidget()
        self._pages_and_commands = entries.pages(self._session) + entries.commands(self._window.menuBar())
        recent = list(self._session.settings.recent_tokenizers)
        self._listing.start(entries.list_tokenizers(recent), self._take_tokenizers)
        self.field.clear()
        self._place()
        self.show()
        self.raise_()
        self.field.setFocus()
        self._search()

    def dismiss(self) -> None:
        self._enter_waits = False
        self._listing.cancel()
        self._searching.cancel()
        came_from = self._came_from
        self._came_from = None
        # The widget may have been deleted meanwhile.
        if self.field.hasFocus() and came_from in self._window.findChildren(QWidget):
            came_from.setFocus()
        self.hide()

    def _place(self) -> None:
        self.setGeometry(self._window.rect())
        top = self.height() // 10
        width = min(zoomed(_WIDTH), self.width() - 4 * _GAP)
        height = min(zoomed(_HEIGHT), self.height() - 2 * top)
        self._card.setGeometry((self.width() - width) // 2, top, width, height)

    def _search(self) -> None:
        self._enter_waits = False
        self._tokens = []
        self._searching.cancel()
        query = self.field.text()
        opened = self._session.opened
        if query and opened and self.isVisible():
            work = in_one_step(partial(entries.find_tokens, opened, query))
            self._searching.start(work, partial(self._take_tokens, opened))
        self.list.setCurrentRow(0)
        self._show_answers()

    def _take_tokenizers(self, known: list[KnownTokenizer]) -> None:
        self._tokenizers = [entries.tokenizer(self._session, each) for each in known]
        self._show_answers()

    def _take_tokens(self, opened: Opened, found: list[tuple[Match, int]]) -> None:
        self._tokens = [(match, entries.token(self._session, opened, token_id)) for match, token_id in found]
        self._show_answers()

    def _show_answers(self) -> None:
        """List the answers, the best first. One that the user has moved to stays chosen."""
        row = self.list.currentRow()
        chosen = self.shown[row] if row > 0 else None
        query = self.field.text()
        answers = list(self._tokens)
        for entry in self._pages_and_commands + self._tokenizers:
            if (match := entry.match(query)) is not None:
                answers.append((match, entry))
        self.list.clear()
        self.shown = [entry for _match, entry in sorted(answers, key=lambda answer: answer[0])]
        self.list.addItems([f"{entry.kind}: {entry.title}, {entry.detail}" for entry in self.shown])
        self.list.setCurrentRow(self.shown.index(chosen) if chosen in self.shown else 0)
        self._show_hint()

    @property
    def _working(self) -> bool:
        return self._listing.busy or self._searching.busy

    def _show_hint(self) -> None:
        if self.shown:
            self.hint.setText(_HINT)
        else:
            self.hint.setText(
                "Looking…" if self._working else "No page, command, tokenizer or token matches."
            )

    def _follow_work(self) -> None:
        self._show_hint()
        if self._enter_waits and not self._working:
            self._enter_waits = False
            self._run_current()

    def _enter(self) -> None:
        """Run the chosen entry. If a better answer may still arrive, wait for it."""
        is_settled = self.list.currentRow() > 0 or (
            bool(self.shown) and self.shown[0].match(self.field.text()) == Match.START_OF_TITLE
        )
        if self._working and (not is_settled or self.field.text().isdigit()):
            self._enter_waits = True
        else:
            self._run_current()

    def _run_current(self) -> None:
        if self.shown:
            entry = self.shown[self.list.currentRow()]
            self.dismiss()
            entry.run()

    def _take_key(self, event: QKeyEvent) -> bool:
        if event.key() in _LIST_KEYS:
            self.list.keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._enter()
        elif event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        else:
            return False
        return True

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._window:
            if event.type() == QEvent.Type.Resize:
                self._place()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._take_key(event)
        elif (
            isinstance(event, QFocusEvent) and event.lostFocus() and self._window.focusWidget() is not watched
        ):
            self.dismiss()
        return False

    def mousePressEvent(self, _event: QMouseEvent) -> None:
        self.dismiss()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("black", _DIMMING_ALPHA))
