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


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel()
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
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def tooltip(text: str) -> str:
    return f'<div style="white-space:pre-wrap">{html.escape(text)}</div>' if text else ""


def caption(text: str) -> str:
    """Return the text for a button or a menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: clicked())
    return widget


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
    action = QAction(text, owner)
    action.setShortcuts(
        [QKeySequence(key) for key in shortcut.split()] if isinstance(shortcut, str) else shortcut
    )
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
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    return fill(layout, *items)


def column(owner: QWidget, *items: QWidget | QBoxLayout | None, spacing: int = 8) -> QBoxLayout:
    layout = QVBoxLayout(owner)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    return fill(layout, *items)


def splitter(name: str, orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    """Return parts side by side or one above another, each with its share. The name keeps its sizes."""
    widget = QSplitter(orientation)
    widget.setObjectName(name)
    widget.setHandleWidth(10)
    widget.setChildrenCollapsible(False)
    for part, _ in parts:
        widget.addWidget(part)
    widget.setSizes([share * 100 for _, share in parts])
    return widget


def scrolled(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    content.setObjectName("plain")
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return area


def delayed(parent: QWidget, milliseconds: int, action: Callable[[], object]) -> QTimer:
    timer = QTimer(parent, singleShot=True, interval=milliseconds)
    timer.timeout.connect(action)
    return timer


def paint_message(widget: QWidget, text: str, *, bad: bool = False) -> None:
    """Say in the middle of an empty view why it is empty."""
    with QPainter(widget) as painter:
        painter.setPen(theme.colour(theme.current().bad if bad else theme.current().muted))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(widget.rect().adjusted(24, 0, -24, 0), flags, text)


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
    """One line that gives way in a narrow window."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, shown)


def tab_bar(name: str) -> QTabBar:
    tabs = QTabBar(drawBase=False, expanding=False)
    tabs.setObjectName("tabs")
    tabs.setAccessibleName(name)
    return tabs


class TabPanel(Panel):
    """A card whose title is a row of tabs."""

    def __init__(self, name: str, pages: Mapping[str, QWidget], *tools: QWidget) -> None:
        super().__init__("", *tools)
        self._names = list(pages)
        self.tabs, self._stack = tab_bar(name), QStackedWidget()
        self.title.hide()
        self.heading.insertWidget(0, self.tabs)
        self.body.addWidget(self._stack, 1)
        for title, page in pages.items():
            self.tabs.addTab(title)
            self._stack.addWidget(page)
        self.tabs.currentChanged.connect(self._stack.setCurrentIndex)

    @property
    def current(self) -> str:
        return self._names[self.tabs.currentIndex()]

    def show_tab(self, title: str) -> None:
        self.tabs.setCurrentIndex(self._names.index(title))

    def annotate(self, title: str, note: object) -> None:
        self.tabs.setTabText(self._names.index(title), f"{title} ({note})" if note else title)


def stack(*items: QWidget | QBoxLayout | None, stretch: QWidget | None = None) -> QWidget:
    """Return a widget with these one above another. Spare height goes to `stretch`."""
    widget = QWidget()
    layout = column(widget, *items, spacing=6)
    if stretch:
        layout.setStretchFactor(stretch, 1)
    return widget
