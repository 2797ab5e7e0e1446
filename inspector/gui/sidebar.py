"""The list of pages at the left of the window."""

from itertools import groupby

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QButtonGroup, QScrollArea, QWidget

from inspector.display import counted
from inspector.findings import problems_among, worst_first
from inspector.gui import theme
from inspector.gui.controls import basics, icons
from inspector.gui.page_table import PAGE_ROWS, PageRow
from inspector.gui.session import Session
from inspector.gui.theme import zoomed

_WIDTH = 176
_FOLDED_WIDTH = 49
_MARGIN = 6
_BUTTON_SIZE = 36
_ICON_SIZE = 18
_MAX_COUNT_SHOWN = 99


def _small_font(widget: QWidget) -> QFont:
    font = widget.font()
    font.setPixelSize(zoomed(11))
    font.setWeight(QFont.Weight.DemiBold)
    return font


class _Heading(QWidget):
    """The name of a group of pages. In a folded sidebar it is a line between the groups."""

    def __init__(self, sidebar: "Sidebar", title: str, *, is_first: bool) -> None:
        super().__init__()
        self._sidebar = sidebar
        self._title = title
        self._is_first = is_first

    def sizeHint(self) -> QSize:
        folded_height = 0 if self._is_first else 11
        return QSize(0, zoomed(folded_height if self._sidebar.folded else 30))

    def paintEvent(self, _event: QPaintEvent) -> None:
        colours = theme.current()
        room = self.rect().adjusted(zoomed(9), 0, -zoomed(9), 0)
        with QPainter(self) as painter:
            if self._sidebar.folded:
                painter.setPen(theme.colour(colours.border))
                painter.drawLine(room.left(), room.center().y(), room.right(), room.center().y())
            else:
                painter.setFont(_small_font(self))
                painter.setPen(theme.colour(colours.muted))
                painter.drawText(
                    room.adjusted(0, 0, 0, -zoomed(3)), Qt.AlignmentFlag.AlignBottom, self._title
                )


class PageButton(QAbstractButton):
    """A page's icon and title, and a badge for what it has to tell."""

    def __init__(self, sidebar: "Sidebar", row: PageRow) -> None:
        super().__init__()
        self._sidebar = sidebar
        self._row = row
        self.badge = ""
        self._badge_colour = ""
        self.setText(row.title)
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.show_badge("")

    def show_badge(self, badge: str, meaning: str = "", colour: str = "accent") -> None:
        """Show a short text beside the title. `meaning` spells it out, and `colour` is a field of the theme."""
        self.badge = badge
        self._badge_colour = colour
        row = self._row
        title = f"{row.title} ({row.shortcut})" if row.shortcut else row.title
        self.setToolTip(basics.tooltip(f"{title}\n{row.description}\n{meaning}".strip()))
        self.setAccessibleDescription(meaning or row.description)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(zoomed(_BUTTON_SIZE), zoomed(_BUTTON_SIZE - 2))

    def paintEvent(self, _event: QPaintEvent) -> None:
        colours = theme.current()
        icon = QRect(0, 0, zoomed(_ICON_SIZE), zoomed(_ICON_SIZE))
        icon.moveCenter(QRect(0, 0, zoomed(_BUTTON_SIZE), self.height()).center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_ground(painter)
            icons.draw(painter, self._row.icon, icon, colours.accent if self.isChecked() else colours.muted)
            if not self._sidebar.folded:
                font = self.font()
                font.setWeight(QFont.Weight.DemiBold if self.isChecked() else QFont.Weight.Normal)
                painter.setFont(font)
                painter.setPen(theme.colour(colours.accent if self.isChecked() else colours.text))
                room = self.rect().adjusted(zoomed(_BUTTON_SIZE), 0, 0, 0)
                painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, self.text())
            if self.badge:
                self._paint_badge(painter)

    def _paint_ground(self, painter: QPainter) -> None:
        colours = theme.current()
        if self.isChecked() or self.underMouse():
            painter.setBrush(theme.colour(colours.selected if self.isChecked() else colours.subtle))
        painter.setPen(theme.colour(colours.accent) if self.hasFocus() else Qt.PenStyle.NoPen)
        painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), zoomed(7), zoomed(7))

    def _paint_badge(self, painter: QPainter) -> None:
        colours = theme.current()
        painter.setFont(_small_font(self))
        height = zoomed(15 if self._sidebar.folded else 18)
        width = painter.fontMetrics().horizontalAdvance(self.badge) + height // 2
        pill = QRect(0, 0, max(width, height), height)
        text = self.badge
        if self._sidebar.folded:
            if width > self.width():  # A word has no room on an icon, so a dot stands for it.
                pill.setSize(QSize(zoomed(9), zoomed(9)))
                text = ""
            pill.moveTopRight(self.rect().topRight())
        else:
            pill.moveCenter(self.rect().center())
            pill.moveRight(self.width() - zoomed(8))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(getattr(colours, self._badge_colour)))
        painter.drawRoundedRect(pill, pill.height() / 2, pill.height() / 2)
        painter.setPen(theme.colour(colours.panel))
        painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)


class Sidebar(QScrollArea):
    """A button for each page, in groups. Tab reaches it as one control, and the arrows move within it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.folded = False
        self.buttons: dict[str, PageButton] = {}
        self._group = QButtonGroup(self)
        self._content = QWidget()
        self._content.setObjectName("plain")
        self._layout = basics.column(self._content, spacing=2)
        for title, rows in groupby(PAGE_ROWS.values(), lambda row: row.group):
            self._layout.addWidget(_Heading(self, title, is_first=not self.buttons))
            for row in rows:
                self._add_button(row)
        self._layout.addStretch(1)
        self.setObjectName("sidebar")
        self.setAccessibleName("Pages")
        self.setWidget(self._content)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        session.checker.changed.connect(self._show_problems)
        session.activity_changed.connect(self._show_activity)

    def _add_button(self, row: PageRow) -> None:
        button = PageButton(self, row)
        button.clicked.connect(lambda: self._choose(row.name))
        self.buttons[row.name] = button
        self._group.addButton(button)
        self._layout.addWidget(button)

    def _choose(self, name: str) -> None:
        button = self.buttons[name]
        by_keyboard = button.hasFocus()
        self._session.page_requested.emit(name)
        if by_keyboard:  # The page has taken the focus, but the next arrow key is meant for this list.
            button.setFocus()

    def mark(self, name: str) -> None:
        """Show which page is the current one."""
        self.buttons[name].setChecked(True)
        self.ensureWidgetVisible(self.buttons[name], 0, 0)

    def fit(self, *, folded: bool) -> None:
        """Take the size that the zoom asks for: with titles, or folded to icons."""
        self.folded = folded
        self.setFixedWidth(zoomed(_FOLDED_WIDTH if folded else _WIDTH))
        margin = zoomed(_MARGIN)
        self._layout.setContentsMargins(margin, margin if folded else 0, margin, margin)
        for part in self._content.findChildren(QWidget):
            part.setFixedHeight(part.sizeHint().height())
        self._content.update()

    def _show_problems(self) -> None:
        report = self._session.checker.report
        problems = worst_first(problems_among(report.findings)) if report else []
        if not problems:
            self.buttons["problems"].show_badge("")
            return
        count = str(len(problems)) if len(problems) <= _MAX_COUNT_SHOWN else f"{_MAX_COUNT_SHOWN}+"
        colour = "bad" if problems[0].severity == "error" else "warning"
        self.buttons["problems"].show_badge(count, counted(len(problems), "problem"), colour)

    def _show_activity(self, page: str, activity: str) -> None:
        self.buttons[page].show_badge(activity, activity)
