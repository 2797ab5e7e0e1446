"""The map on screen: zooming, panning and pointing, by mouse or by keys."""

import math
from dataclasses import replace

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from inspector.gui import theme
from inspector.gui.pages.embeddings import map_art
from inspector.gui.pages.embeddings.map_art import Camera, Cloud, Frame, Marked
from inspector.gui.session import Session

ZOOM_STEP = 1.5
_ZOOM_RANGE = (0.5, 2000)
_CLOSE_ZOOM = 12  # at which a token that was searched for is shown
_WHEEL_NOTCH = 120
_KEY_PIXELS = 40
_FINE_KEY_PIXELS = 6
_FURTHEST = 1.5  # from the middle, in a Camera's units, so that the map cannot be lost
_DIRECTIONS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class MapCanvas(QWidget):
    """The points. Under the keyboard, a cross in the middle takes the pointer's place."""

    picked = Signal(int)
    pointed = Signal()  # `hover` has changed

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.cloud: Cloud | None = None
        self.camera = Camera()
        self.marked = Marked()
        self.hover: int | None = None
        self._frame: Frame | None = None
        self._names: dict[int, QRectF] = {}
        self._pressed_at: QPointF | None = None
        self._dragged_to: QPointF | None = None
        self._has_cross = False
        self.setAccessibleName("Map of the vocabulary")
        self.setAccessibleDescription("Arrows pan, + and - zoom, Home shows it all, and Enter picks a token.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumHeight(120)

    @property
    def view_size(self) -> QSizeF:
        return QSizeF(self.size()) / self._session.scale

    @property
    def _middle(self) -> QPointF:
        return QRectF(QPointF(), self.view_size).center()

    def frame(self) -> Frame | None:
        """Return what is in view. It is drawn again only when something moved."""
        old = self._frame
        if self.cloud is None:
            self._frame = None
        elif old is None or (old.cloud, old.camera, old.size) != (self.cloud, self.camera, self.view_size):
            ratio = self.devicePixelRatioF() * self._session.scale
            self._frame = Frame(self.cloud, self.camera, self.view_size, ratio)
        return self._frame

    def show_cloud(self, cloud: Cloud | None) -> None:
        self.cloud = cloud
        self._frame = None
        self._names = {}
        self._point_at(None)
        self.update()

    def mark(self, marked: Marked) -> None:
        self.marked = marked
        self.update()

    def look(self, camera: Camera) -> None:
        x, y = (min(max(each, -_FURTHEST), _FURTHEST) for each in (camera.x, camera.y))
        self.camera = replace(camera, x=x, y=y)
        self.update()

    def show_all(self) -> None:
        self.look(Camera())

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        """What is at the point `around` stays there."""
        offset = QPointF() if around is None else around - self._middle
        least, most = _ZOOM_RANGE
        camera = self.camera.moved(offset, self.view_size)
        camera = replace(camera, zoom=min(max(camera.zoom * factor, least), most))
        self.look(camera.moved(-offset, self.view_size))

    def bring_into_view(self, token_id: int, *, close: bool) -> None:
        frame = self.frame()
        if frame is None or not frame.cloud.atlas.has(token_id):
            return
        if close or not QRectF(QPointF(), self.view_size).contains(frame.point_of(token_id)):
            x, y = frame.cloud.places[token_id].tolist()
            self.look(Camera(x, y, max(self.camera.zoom, _CLOSE_ZOOM) if close else self.camera.zoom))

    def paintEvent(self, _event: QPaintEvent) -> None:
        frame = self.frame()
        if frame is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            painter.scale(self._session.scale, self._session.scale)
            self._names = frame.paint(painter, self.marked)
            if self._has_cross:
                painter.setPen(QPen(theme.colour(theme.current().text), 1))
                for arm in (QPointF(12, 0), QPointF(0, 12)):
                    painter.drawLine(QLineF(self._middle - arm, self._middle + arm))
            if self.hover is not None:
                map_art.paint_mark(painter, frame.point_of(self.hover), "neighbour")
                frame.paint_name(painter, self.hover, {}, theme.current().token_colours(0, special=True))

    def _point_at(self, token_id: int | None) -> None:
        if token_id != self.hover:
            self.hover = token_id
            self.setCursor(
                Qt.CursorShape.OpenHandCursor if token_id is None else Qt.CursorShape.PointingHandCursor
            )
            self.pointed.emit()
            self.update()

    def _token_at(self, point: QPointF) -> int | None:
        frame = self.frame()
        named = (token_id for token_id, rect in self._names.items() if rect.contains(point))
        return next(named, frame.token_near(point) if frame else None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at = event.position()
            self._has_cross = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        here = event.position()
        if self._pressed_at is None:
            self._point_at(self._token_at(here / self._session.scale))
        elif self._dragged_to is not None:
            self.look(self.camera.moved((self._dragged_to - here) / self._session.scale, self.view_size))
            self._dragged_to = here
        elif (here - self._pressed_at).manhattanLength() >= QApplication.startDragDistance():
            self._dragged_to = self._pressed_at
            self._point_at(None)
            self.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_click = self._pressed_at is not None and self._dragged_to is None
        self._pressed_at = None
        self._dragged_to = None
        if is_click and (token_id := self._token_at(event.position() / self._session.scale)) is not None:
            self.picked.emit(token_id)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom_by(ZOOM_STEP**2, event.position() / self._session.scale)

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = event.angleDelta().y() / _WHEEL_NOTCH
        self.zoom_by(ZOOM_STEP ** (notches / 2), event.position() / self._session.scale)

    def leaveEvent(self, _event: QEvent) -> None:
        self._point_at(None)

    def focusOutEvent(self, _event: QFocusEvent) -> None:
        self._has_cross = False
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in _DIRECTIONS:
            is_fine = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            step = QPointF(*_DIRECTIONS[key]) * (_FINE_KEY_PIXELS if is_fine else _KEY_PIXELS)
            self.look(self.camera.moved(step, self.view_size))
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal):
            self.zoom_by(ZOOM_STEP)
        elif key == Qt.Key.Key_Minus:
            self.zoom_by(1 / ZOOM_STEP)
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_0):
            self.show_all()
        elif key not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            event.ignore()
            return
        self._has_cross = True
        frame = self.frame()
        self._point_at(frame.token_near(self._middle, math.inf) if frame else None)
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.hover is not None:
            self.picked.emit(self.hover)
