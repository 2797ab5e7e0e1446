"""Drawing the map. Its points go into one picture through numpy: drawing each with Qt would be too slow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from inspector.display import shortened
from inspector.engine.arrays import Indices, indices
from inspector.gui import theme
from inspector.gui.controls.bidi import isolated
from inspector.gui.figures.figure import exact
from inspector.gui.pages.embeddings.atlas import Atlas, Colouring
from inspector.gui.tokens import painting
from inspector.weights.number_types import Floats

LABEL_ZOOM = 2.0  # From here on, tokens are named.
_FILL = 0.96  # of the view, by the whole map
_ASPECT = 1.3  # The whole map fits a box that is this many times as wide as high.
_MAINLAND_PERCENT = 90  # of the points, which keep their distance from the middle
_OUTSKIRTS = 0.25  # of that mainland's radius. Beyond it, distances grow as their logarithm.
_MAX_RADIUS = 3.2
_MAX_PIXEL_WRITES = 1_200_000  # for one frame. Points are drawn smaller to stay within it.
_LABEL_CELL = (110, 44)  # One token is named in each cell of a grid.
_LABEL_CHARACTERS = 18
_LABEL_HEIGHT = 17
_MAX_RINGS = 400
_REACH = 12  # of the pointer


@dataclass(frozen=True)
class Camera:
    """Which part of the map is in view. The whole map is two units high, around the origin."""

    x: float = 0
    y: float = 0
    zoom: float = 1

    def unit(self, size: QSizeF) -> float:
        """Return the pixels in a unit."""
        return max(min(size.width() / _ASPECT, size.height()), 1) / 2 * _FILL * self.zoom

    def moved(self, pixels: QPointF, size: QSizeF) -> "Camera":
        unit = self.unit(size)
        return replace(self, x=self.x + pixels.x() / unit, y=self.y + pixels.y() / unit)


@dataclass(frozen=True, kw_only=True)
class Marked:
    """The tokens that stand out."""

    chosen: int | None = None
    neighbours: Sequence[int] = ()
    text: Indices = field(default_factory=lambda: indices([]))
    matches: Indices = field(default_factory=lambda: indices([]))


def _fitted(places: Floats) -> Floats:
    """Draw far islands closer, since one alone would leave the rest a speck, and lay the long side across."""
    places = (places - np.median(places, axis=0)).astype(np.float32)
    radii = np.hypot(places[:, 0], places[:, 1])
    mainland = float(np.percentile(radii, _MAINLAND_PERCENT)) or 1
    outskirts = _OUTSKIRTS * mainland
    is_far = radii > mainland
    closer = mainland + outskirts * np.log1p((radii[is_far] - mainland) / outskirts)
    places[is_far] *= (closer / radii[is_far])[:, None]
    turned = places @ np.linalg.eigh(places.T @ places).eigenvectors[:, ::-1]
    low = turned.min(axis=0)
    high = turned.max(axis=0)
    half_height = float(((high - low) / (_ASPECT, 1)).max()) / 2 or 1
    return np.asarray((turned - (low + high) / 2) / half_height, np.float32)


class Cloud:
    """The coloured points of an atlas, in the units of a Camera."""

    def __init__(self, atlas: Atlas, colouring: Colouring) -> None:
        self.atlas = atlas
        self.colouring = colouring
        self.places = atlas.places.copy()
        if len(atlas.ids):
            self.places[atlas.ids] = _fitted(atlas.places[atlas.ids])
        self.xs = self.places[colouring.ids, 0]
        self.ys = self.places[colouring.ids, 1]


def _disc(radius: float) -> list[tuple[int, int, float]]:
    """Return the pixels of a point, each with how much of it is covered, the faintest first."""
    reach = range(-math.ceil(radius), math.ceil(radius) + 1)
    covered = [(x, y, min(radius + 0.5 - math.hypot(x, y), 1)) for x in reach for y in reach]
    return sorted((each for each in covered if each[2] > 0.15), key=lambda each: each[2])


class Frame:
    """A cloud as one camera sees it."""

    def __init__(self, cloud: Cloud, camera: Camera, size: QSizeF, pixel_ratio: float) -> None:
        self.cloud = cloud
        self.camera = camera
        self.size = size
        self._unit = camera.unit(size)
        self._origin = QPointF(size.width() / 2, size.height() / 2) - QPointF(camera.x, camera.y) * self._unit
        xs = cloud.xs * np.float32(self._unit) + np.float32(self._origin.x())
        ys = cloud.ys * np.float32(self._unit) + np.float32(self._origin.y())
        in_view = np.flatnonzero((xs >= 0) & (xs < size.width()) & (ys >= 0) & (ys < size.height()))
        self._xs = xs[in_view]
        self._ys = ys[in_view]
        self.ids = cloud.colouring.ids[in_view]
        self._image = self._rasterised(in_view, pixel_ratio)
        self.named = self._spread_out() if camera.zoom >= LABEL_ZOOM or len(self.ids) < _MAX_RINGS else []

    def _rasterised(self, in_view: Indices, ratio: float) -> QImage:
        spacing = self._unit / math.sqrt(max(len(self.cloud.xs), 1))  # between points, if they lay evenly
        affordable = math.sqrt(_MAX_PIXEL_WRITES / max(len(in_view), 1) / math.pi) - 0.35
        radius = max(min(min(0.75 * spacing**0.6, _MAX_RADIUS) * ratio, affordable), 0.5)
        margin = math.ceil(radius) + 1  # so that a point at the edge needs no clipping
        width = math.ceil(self.size.width() * ratio) + 2 * margin
        height = math.ceil(self.size.height() * ratio) + 2 * margin
        centres = (
            ((self._ys * ratio).astype(np.intp) + margin) * width
            + (self._xs * ratio).astype(np.intp)
            + margin
        )
        inks = self.cloud.colouring.pixels[in_view] & 0xFFFFFF
        image = QImage(width, height, QImage.Format.Format_ARGB32)
        image.fill(0)
        pixels = np.frombuffer(image.bits(), np.uint32)
        for x, y, covered in _disc(radius):
            pixels[centres + (y * width + x)] = inks | np.uint32(round(covered * 225) << 24)
        self._image_part = QRectF(margin, margin, self.size.width() * ratio, self.size.height() * ratio)
        return image

    def _spread_out(self) -> list[int]:
        """Return the lowest ID, which is usually the commonest token, in each cell. The cells move with the map."""
        width, height = _LABEL_CELL
        columns = ((self._xs + (-self._origin.x() % width)) / width).astype(np.intp)
        rows = ((self._ys + (-self._origin.y() % height)) / height).astype(np.intp)
        cells = rows * (columns.max(initial=0) + 1) + columns
        none = len(self.cloud.places)
        lowest = np.full(cells.max(initial=0) + 1, none)
        np.minimum.at(lowest, cells, self.ids)
        return sorted(lowest[lowest < none].tolist())

    def point_of(self, token_id: int) -> QPointF:
        x, y = self.cloud.places[token_id].tolist()
        return self._origin + QPointF(x, y) * self._unit

    def token_near(self, point: QPointF, reach: float = _REACH) -> int | None:
        if not len(self.ids):
            return None
        squared = (self._xs - point.x()) ** 2 + (self._ys - point.y()) ** 2
        nearest = squared.argmin()
        return int(self.ids[nearest]) if squared[nearest] <= reach**2 else None

    def paint(self, painter: QPainter, marked: Marked) -> dict[int, QRectF]:
        """Return where each token's name went."""
        colours = theme.current()
        whole = QRectF(QPointF(), self.size)
        painter.setClipRect(whole)
        painter.drawImage(whole, self._image, self._image_part)
        has = self.cloud.atlas.has
        chosen = [marked.chosen] if marked.chosen is not None and has(marked.chosen) else []
        neighbours = list(filter(has, marked.neighbours))
        painter.setPen(QPen(theme.colour(colours.text, 110), 1))
        for token_id in chosen:
            for line in (QLineF(self.point_of(token_id), self.point_of(each)) for each in neighbours):
                painter.drawLine(line)
        for kind, ids in (
            ("text", marked.text),
            ("match", marked.matches),
            ("neighbour", indices(neighbours)),
        ):
            for token_id in self._in_view(ids)[:_MAX_RINGS].tolist():
                paint_mark(painter, self.point_of(token_id), kind)
        names: dict[int, QRectF] = {}
        for token_id in chosen:
            paint_mark(painter, self.point_of(token_id), "chosen")
            self.paint_name(painter, token_id, names, theme.current().token_colours(1))
        for token_id in neighbours:
            self.paint_name(painter, token_id, names, theme.current().token_colours(0))
        plain = theme.colour(colours.panel, 205), theme.colour(colours.text)
        for token_id in self.named:
            self.paint_name(painter, token_id, names, plain)
        return names

    def _in_view(self, ids: Indices) -> Indices:
        ids = ids[ids < len(self.cloud.places)]
        points = self.cloud.places[ids] * self._unit + (self._origin.x(), self._origin.y())
        return ids[((points >= 0) & (points < (self.size.width(), self.size.height()))).all(axis=1)]

    def paint_name(
        self, painter: QPainter, token_id: int, names: dict[int, QRectF], colours: tuple[QColor, QColor]
    ) -> None:
        """Name a token on a side of its point where none of `names` is, if there is one, and add it to them."""
        whole = QRectF(QPointF(), self.size)
        point = self.point_of(token_id)
        if token_id in names or not whole.contains(point):
            return
        text = isolated(shortened(self.cloud.atlas.vocabulary.label(token_id), _LABEL_CHARACTERS))
        painter.setFont(exact(theme.mono(12)))
        width = painter.fontMetrics().horizontalAdvance(text) + 8
        right = QRectF(point.x() + 7, point.y() - _LABEL_HEIGHT / 2, width, _LABEL_HEIGHT)
        shifts = ((0, 0), (-width - 14, 0), (-width / 2 - 7, -16), (-width / 2 - 7, 16))
        for rect in (right.translated(*shift) for shift in shifts):
            if whole.contains(rect) and not any(map(rect.intersects, names.values())):
                ground, ink = colours
                painting.token_ground(painter, rect, ground, 4)
                painter.setPen(ink)
                painter.drawText(rect, painting.CENTRED, text)
                names[token_id] = rect
                return


def paint_mark(painter: QPainter, point: QPointF, kind: str) -> None:
    """The kinds differ in shape, since the points have taken all the colours."""
    ink = theme.colour(theme.current().text)
    panel = theme.colour(theme.current().panel)
    if kind == "text":
        painter.setPen(QPen(ink, 1.2))
        painter.setBrush(panel)
        painter.drawRect(QRectF(point.x() - 2.5, point.y() - 2.5, 5, 5))
    elif kind == "match":
        painter.setPen(QPen(ink, 1.3))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(point, 4.5, 4.5)
    else:
        painter.setPen(QPen(panel, 1.5))
        painter.setBrush(ink)
        radius = 6 if kind == "chosen" else 3.8
        painter.drawEllipse(point, radius, radius)
        if kind == "chosen":
            painter.drawEllipse(point, 2, 2)
