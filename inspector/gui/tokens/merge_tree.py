"""A token's merges as a tree: the token on top, and under each part the two that made it."""

from collections import deque
from dataclasses import dataclass, field

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from inspector.analysis.merge_graph import MergeGraph
from inspector.display import shortened
from inspector.gui import theme
from inspector.gui.session import Session
from inspector.gui.tokens import painting

_MOST_NODES = 300
_GAP = 3


@dataclass
class Node:
    token: int
    rule: int | None
    label: str
    depth: int
    parts: list["Node"] = field(default_factory=list)
    rect: QRectF = field(default_factory=QRectF)

    @property
    def caption(self) -> str:
        return "" if self.rule is None else f"#{self.rule + 1}"


def _grow(graph: MergeGraph, token: int, rule: int | None) -> list[Node]:
    """Return the nodes level by level, so that a huge tree loses only its lowest levels."""

    def node(token: int, rule: int | None, depth: int) -> Node:
        return Node(token, rule, shortened(graph.vocabulary.label(token), 24), depth)

    nodes = [node(token, rule, 0)]
    waiting = deque(nodes)
    while waiting and len(nodes) < _MOST_NODES:
        parent = waiting.popleft()
        if parent.rule is not None:
            parent.parts = [
                node(part, graph.made_by(part), parent.depth + 1) for part in graph.parts(parent.rule)
            ]
            nodes += parent.parts
            waiting += parent.parts
    return nodes


class _Canvas(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.nodes: list[Node] = []
        self._focused = 0
        self.setAccessibleName("Merge tree")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseTracking(True)

    def show_nodes(self, nodes: list[Node]) -> None:
        self.nodes, self._focused = nodes, 0
        self._fonts = theme.mono(self._session.zoomed(14)), theme.mono(self._session.zoomed(10))
        large, small = map(QFontMetricsF, self._fonts)
        self._split, height = large.height(), large.height() + small.height() + 3
        for node in reversed(nodes):
            own = max(large.horizontalAdvance(node.label), small.horizontalAdvance(node.caption)) + 12
            below = sum(part.rect.width() + _GAP for part in node.parts) - _GAP
            node.rect = QRectF(1, 1 + node.depth * (height + _GAP), max(own, below), height)
        for node in nodes:
            if node.parts:
                left, right = (part.rect for part in node.parts)
                spare = (node.rect.width() - left.width() - right.width() - _GAP) / 2
                left.setRect(node.rect.left(), left.top(), left.width() + spare, height)
                right.setRect(left.right() + _GAP, right.top(), right.width() + spare, height)
        self.setFixedSize(QSize(round(nodes[0].rect.right()) + 2, round(nodes[-1].rect.bottom()) + 2))
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for node in self.nodes:
                rect = node.rect
                painting.chip(
                    painter, rect, theme.colour(colours.subtle if node.rule is None else colours.selected)
                )
                top = QRectF(rect.left(), rect.top() + 1, rect.width(), self._split) if node.caption else rect
                lines = (
                    (node.label, colours.text, top),
                    (node.caption, colours.accent, rect.adjusted(0, self._split, 0, -2)),
                )
                for font, (text, ink, place) in zip(self._fonts, lines, strict=True):
                    painter.setFont(font)
                    painter.setPen(theme.colour(ink))
                    painter.drawText(place, painting.CENTRED, text)
            if self.hasFocus() and self.nodes:
                painting.outline(painter, self.nodes[self._focused].rect, strong=True)

    def _open(self, node: Node) -> None:
        if node.rule is None:
            self._session.token_requested.emit(node.token)
        else:
            self._session.merge_requested.emit(node.rule)

    def _node_at(self, event: QMouseEvent) -> Node | None:
        return next((node for node in self.nodes if node.rect.contains(event.position())), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        node, opened = self._node_at(event), self._session.opened
        self.setCursor(Qt.CursorShape.PointingHandCursor if node else Qt.CursorShape.ArrowCursor)
        self.setToolTip(
            painting.token_tooltip(opened.pipeline.vocabulary, node.token) if node and opened else ""
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if node := self._node_at(event):
            self._open(node)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {
            Qt.Key.Key_Left: -1,
            Qt.Key.Key_Up: -1,
            Qt.Key.Key_Right: 1,
            Qt.Key.Key_Down: 1,
        }
        if event.key() in steps:
            self._focused = (self._focused + steps[event.key()]) % len(self.nodes)
            self.update()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._open(self.nodes[self._focused])
        else:
            event.ignore()


class MergeTree(QScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.canvas = _Canvas(session)
        self.setWidget(self.canvas)
        self.canvas.setAutoFillBackground(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_tree(self, graph: MergeGraph, token: int, rule: int | None) -> None:
        self.canvas.show_nodes(_grow(graph, token, rule))
        self.setFixedHeight(self.canvas.height() + self.horizontalScrollBar().sizeHint().height())
