"""Panels, labels and buttons in the house style. A user's text in them is never read as markup."""

import html
from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from inspector.gui import theme
from inspector.gui.controls.bidi import isolated
from inspector.gui.controls.label import Label


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Return a label of plain text. `role` picks its look in the style sheet, such as "muted" or "title"."""
    widget = Label()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    if wrap:
        widget.setMinimumWidth(40)  # A long path must not widen the window.
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet reads."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        # Qt matches the style sheet against properties only when it polishes a widget.
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def tooltip(text: str) -> str:
    """Escape a text for a tooltip, which would read a token such as `<s>` as HTML."""
    return f'<div style="white-space:pre-wrap">{html.escape(isolated(text))}</div>' if text else ""


def caption(text: str) -> str:
    """Return the text for a button or a menu, where & would mark a shortcut."""
    return isolated(text).replace("&", "&&")


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: clicked())  # The lambda keeps Qt from passing its `checked` argument.
    return widget


def open_menu(button: QPushButton | QToolButton) -> None:
    """Drop a button's menu down. Qt's own `showMenu` would not return until the menu closed."""
    button.menu().popup(button.mapToGlobal(button.rect().bottomLeft()))


def tool_button(text: str, clicked: Callable[[], object] | None = None, role: str = "") -> QToolButton:
    widget = QToolButton()
    widget.setText(text)
    widget.setProperty("role", role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def menu_button(menu: QMenu) -> QToolButton:
    widget = tool_button(menu.title().replace("&", ""))
    widget.setMenu(menu)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget


def check_box(text: str, checked: bool, toggled: Callable[[bool], object], tip: str = "") -> QCheckBox:
    widget = QCheckBox(text)
    widget.setChecked(checked)
    widget.setToolTip(tooltip(tip))
    widget.toggled.connect(toggled)
    return widget


def add_action(
    owner: QWidget, text: str, triggered: Callable[[], object], shortcut: str | QKeySequence.StandardKey = ""
) -> QAction:
    """Add an action to a menu or a widget. Several shortcuts are given with spaces between them."""
    action = QAction(text, owner)
    if isinstance(shortcut, str):
        action.setShortcuts([QKeySequence(key) for key in shortcut.split()])
    else:
        action.setShortcuts(shortcut)
    action.triggered.connect(lambda: triggered())
    owner.addAction(action)
    return action


def fill(layout: QBoxLayout, *items: QWidget | QBoxLayout | None) -> QBoxLayout:
    """Add widgets and layouts in order. None stands for stretchy space."""
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


def row(*items: QWidget | QBoxLayout | None) -> QBoxLayout:
    """Return a layout with these side by side."""
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    return fill(layout, *items)


def column(owner: QWidget, *items: QWidget | QBoxLayout | None, spacing: int = 8) -> QBoxLayout:
    """Lay these out one above another in `owner`, and return the layout."""
    layout = QVBoxLayout(owner)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    return fill(layout, *items)


def splitter(name: str, orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    """Return parts side by side or one above another, each with its share of the room.

    The sizes that the user drags it to are saved under its name.
    """
    widget = QSplitter(orientation)
    widget.setObjectName(name)
    widget.setHandleWidth(10)
    widget.setChildrenCollapsible(False)
    for part, _ in parts:
        widget.addWidget(part)
    widget.setSizes([share * 100 for _, share in parts])
    return widget


def scrolled(content: QWidget) -> QScrollArea:
    """Return the content in a scroll area."""
    area = QScrollArea()
    content.setObjectName("plain")
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return area


def delayed(parent: QWidget, milliseconds: int, action: Callable[[], object]) -> QTimer:
    """Return a timer that runs the action once, this long after it was last started."""
    timer = QTimer(parent, singleShot=True, interval=milliseconds)
    timer.timeout.connect(action)
    return timer


def paint_message(widget: QWidget, text: str, *, bad: bool = False) -> None:
    """Say in the middle of an empty view why it is empty."""
    colours = theme.current()
    with QPainter(widget) as painter:
        painter.setPen(theme.colour(colours.bad if bad else colours.muted))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(widget.rect().adjusted(24, 0, -24, 0), flags, isolated(text))


class Panel(QFrame):
    """A titled card. Tools go at the right of the title."""

    def __init__(self, title: str, *tools: QWidget) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.title = label(title, "title")
        self.title.setMinimumHeight(26)
        self.heading = row(self.title, None, *tools)
        self.body = column(self, self.heading, spacing=6)
        self.body.setContentsMargins(14, 8, 10, 10)


class Notice(QFrame):
    """A strip with a message. It takes no room while it has none."""

    def __init__(self, *tools: QWidget) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.message = label(wrap=True)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 4, 6, 4)
        layout.addWidget(self.message, 1)
        fill(layout, *tools)
        self.hide()

    def say(self, text: str, *, error: bool = False) -> None:
        restyle(self, "error", error)
        self.message.setText(text)
        self.setVisible(bool(text))


class Elided(QLabel):
    """A label of one line that ends in an ellipsis when it lacks room, so that it never widens the window."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(
                self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, isolated(shown)
            )


def tab_bar(name: str) -> QTabBar:
    tabs = QTabBar(drawBase=False, expanding=False)
    tabs.setObjectName("tabs")
    tabs.setAccessibleName(name)
    return tabs


class TabPanel(Panel):
    """A card whose title is a row of tabs."""

    def __init__(self, name: str, pages: Mapping[str, QWidget], *tools: QWidget) -> None:
        super().__init__("", *tools)
        self._titles = list(pages)
        self.tabs = tab_bar(name)
        self._stack = QStackedWidget()
        self.title.hide()
        self.heading.insertWidget(0, self.tabs)
        self.body.addWidget(self._stack, 1)
        for title, page in pages.items():
            self.tabs.addTab(title)
            self._stack.addWidget(page)
        self.tabs.currentChanged.connect(self._stack.setCurrentIndex)

    @property
    def current(self) -> str:
        """The title of the tab that is shown, without its note."""
        return self._titles[self.tabs.currentIndex()]

    def show_tab(self, title: str) -> None:
        self.tabs.setCurrentIndex(self._titles.index(title))

    def annotate(self, title: str, note: object) -> None:
        """Show a note, such as a count, after a tab's title. An empty note or 0 removes it."""
        self.tabs.setTabText(self._titles.index(title), f"{title} ({note})" if note else title)


def stack(*items: QWidget | QBoxLayout | None, stretch: QWidget | None = None) -> QWidget:
    """Return a widget with these one above another. Spare height goes to `stretch`."""
    widget = QWidget()
    layout = column(widget, *items, spacing=6)
    if stretch:
        layout.setStretchFactor(stretch, 1)
    return widget
