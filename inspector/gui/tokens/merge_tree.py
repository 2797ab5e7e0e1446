"""A token's merges as a tree: the token on top, and under each part the two that made it."""

from collections import deque
from dataclasses import dataclass, field

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from inspector.analysis.merge_graph import MergeGraph
from inspector.display import shortened
from inspector.gui import theme
from inspector.gui.controls import exporting
from inspector.gui.controls.bidi import isolated
from inspector.gui.figures.figure import Figure, Part, diagram
from inspector.gui.session import Session
from inspector.gui.tokens import painting

_MAX_NODES = 300
_MAX_LABEL_CHARACTERS = 24
_GAP = 3
_PADDING = 6  # at each side of a node's text
_LABEL_PIXELS = 14
_CAPTION_PIXELS = 10
# The arrow keys move through the nodes level by level.
_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}


@dataclass
class Node:
    """A token in the tree, with the merge that made it and that merge's two parts. A leaf has neither."""

    token: int
    rule: int | None
    label: str
    depth: int
    parts: list["Node"] = field(default_factory=list)
    rect: QRectF = field(default_factory=QRectF)

    @property
    def caption(self) -> str:
        return "" if self.rule is None else f"#{self.rule + 1}"


def _tree_nodes(graph: MergeGraph, token: int, rule: int | None) -> list[Node]:
    """Return the nodes level by level, so that a huge tree loses only its lowest levels."""

    def node(token: int, rule: int | None, depth: int) -> Node:
        return Node(token, rule, shortened(graph.vocabulary.label(token), _MAX_LABEL_CHARACTERS), depth)

    nodes = [node(token, rule, depth=0)]
    waiting = deque(nodes)
    while waiting and len(nodes) < _MAX_NODES:
        parent = waiting.popleft()
        if parent.rule is not None:
            parent.parts = [
                node(part, graph.made_by(part), parent.depth + 1) for part in graph.parts(parent.rule)
            ]
            nodes += parent.parts
            waiting += parent.parts
    return nodes


class _Canvas(QWidget):
    """The drawing that a MergeTree scrolls. Each node is as wide as its two parts together."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.nodes: list[Node] = []
        self._focused = 0  # the index of the node that Enter opens
        self._label_font = QFont()
        self._caption_font = QFont()
        self._label_height = 0.0
        self.setAccessibleName("Merge tree")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseTracking(True)

    def show_nodes(self, nodes: list[Node]) -> None:
        self.nodes = nodes
        self._focused = 0
        self._label_font = theme.mono(self._session.zoomed(_LABEL_PIXELS))
        self._caption_font = theme.mono(self._session.zoomed(_CAPTION_PIXELS))
        self._measure_nodes()
        self._place_nodes()
        root, deepest = nodes[0], nodes[-1]
        self.setFixedSize(QSize(round(root.rect.right()) + 2, round(deepest.rect.bottom()) + 2))
        self.update()

    def _measure_nodes(self) -> None:
        """From the leaves up, make each node wide enough for its own text and for its parts."""
        label_metrics = QFontMetricsF(self._label_font)
        caption_metrics = QFontMetricsF(self._caption_font)
        self._label_height = label_metrics.height()
        height = label_metrics.height() + caption_metrics.height() + 3
        for node in reversed(self.nodes):
            label_width = label_metrics.horizontalAdvance(node.label)
            caption_width = caption_metrics.horizontalAdvance(node.caption)
            own_width = max(label_width, caption_width) + 2 * _PADDING
            parts_width = sum(part.rect.width() + _GAP for part in node.parts) - _GAP
            node.rect = QRectF(1, 1 + node.depth * (height + _GAP), max(own_width, parts_width), height)

    def _place_nodes(self) -> None:
        """From the root down, put each node's parts under it, and share its spare width between them."""
        for node in self.nodes:
            if node.parts:
                left, right = (part.rect for part in node.parts)
                spare = (node.rect.width() - left.width() - right.width() - _GAP) / 2
                left.setRect(node.rect.left(), left.top(), left.width() + spare, left.height())
                right.setRect(left.right() + _GAP, right.top(), right.width() + spare, right.height())

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for node in self.nodes:
                self._paint_node(painter, node)
            if self.hasFocus() and self.nodes:
                painting.outline(painter, self.nodes[self._focused].rect, strong=True)

    def figure(self) -> Figure | None:
        if not (nodes := self.nodes):
            return None

        def paint(painter: QPainter) -> None:
            for node in nodes:
                self._paint_node(painter, node)

        is_cut = any(node.rule is not None and not node.parts for node in nodes)
        caption = "The lowest levels are left out." if is_cut else ""
        drawing = Part(self.width(), self.height(), paint)
        return diagram("merge-tree", f"Merge tree of {nodes[0].label}", drawing, caption)

    def _paint_node(self, painter: QPainter, node: Node) -> None:
        colours = theme.current()
        rect = node.rect
        if node.rule is None:
            ground = colours.subtle
            label_rect = rect
        else:
            ground = colours.selected
            label_rect = QRectF(rect.left(), rect.top() + 1, rect.width(), self._label_height)
        painting.chip(painter, rect, theme.colour(ground))
        painter.setFont(self._label_font)
        painter.setPen(theme.colour(colours.text))
        painter.drawText(label_rect, painting.CENTRED, isolated(node.label))
        painter.setFont(self._caption_font)
        painter.setPen(theme.colour(colours.accent))
        painter.drawText(rect.adjusted(0, self._label_height, 0, -2), painting.CENTRED, node.caption)

    def _open(self, node: Node) -> None:
        """Go to the row of the node's merge, or for a leaf to that of its token."""
        if node.rule is None:
            self._session.token_requested.emit(node.token)
        else:
            self._session.merge_requested.emit(node.rule)

    def _node_at(self, event: QMouseEvent) -> Node | None:
        return next((node for node in self.nodes if node.rect.contains(event.position())), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        node = self._node_at(event)
        opened = self._session.opened
        self.setCursor(Qt.CursorShape.PointingHandCursor if node else Qt.CursorShape.ArrowCursor)
        self.setToolTip(
            painting.token_tooltip(opened.pipeline.vocabulary, node.token) if node and opened else ""
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if node := self._node_at(event):
            self._open(node)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _STEPS:
            self._focused = (self._focused + _STEPS[event.key()]) % len(self.nodes)
            self.update()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._open(self.nodes[self._focused])
        else:
            event.ignore()


class MergeTree(QScrollArea):
    """The tree of one token. It is as tall as the tree, and scrolls sideways."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.canvas = _Canvas(session)
        self.setWidget(self.canvas)
        self.canvas.setAutoFillBackground(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        exporting.add_context_menu(self, self.export)

    def export(self) -> None:
        exporting.request(self._session, self.canvas.figure())

    def show_tree(self, graph: MergeGraph, token: int, rule: int | None) -> None:
        self.canvas.show_nodes(_tree_nodes(graph, token, rule))
        self.setFixedHeight(self.canvas.height() + self.horizontalScrollBar().sizeHint().height())
