"""The rows' lengths, with a limit that can be dragged, and what that limit costs."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from inspector.analysis.plots import Axis
from inspector.display import counted
from inspector.gui import theme
from inspector.gui.controls import basics, exporting, forms, shapes
from inspector.gui.figures import charts
from inspector.gui.figures.panels import PanelDrawing
from inspector.gui.pages.data.run import Summary
from inspector.gui.session import Session

_NO_LIMIT = 0
_MAX_LIMIT = 2**31 - 1
_MIN_HEIGHT = 72
_HANDLE_WIDTH = 9
_HANDLE_HEIGHT = 22
_SHADE_ALPHA = 34
_PAGE_STEPS = 20  # Page Up and Page Down cross the histogram in this many.


class Histogram(QWidget):
    """Bars under a line at the limit. Its axis does not follow the limit, so it holds still while that is dragged."""

    limit_chosen = Signal(int)  # 0 for none

    def __init__(self, session: Session, export: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self.summary: Summary | None = None
        self.limit = _NO_LIMIT
        self.setAccessibleName("Rows by length")
        tip = "Drag to set the limit. Left and Right move it by a token, and the Page keys by more. End lifts it."
        self.setToolTip(basics.tooltip(tip))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(_MIN_HEIGHT)
        exporting.add_context_menu(self, export)
        session.appearance_changed.connect(self.update)

    @property
    def _reach(self) -> int:
        return self.summary.reach if self.summary else 0

    def _drawing(self) -> PanelDrawing | None:
        if not (self.summary and self._reach):
            return None
        panel = replace(
            self.summary.histogram.panels[0], x=Axis(), y=Axis()
        )  # Titles would take the bars' room.
        scale = self._session.scale
        return PanelDrawing(panel, self.width() / scale, self.height() / scale)

    def x_of(self, limit: int) -> float:
        drawing = self._drawing()
        return drawing.x_of(limit) * self._session.scale if drawing else 0

    def paintEvent(self, _event: QPaintEvent) -> None:
        drawing = self._drawing()
        if drawing is None:
            basics.paint_message(self, "No row has tokens yet.")
            return
        colours = theme.current()
        area = drawing.area
        x = drawing.x_of(self.limit) if self.limit else area.right()
        ink = theme.colour(colours.accent if self.hasFocus() else colours.text)
        handle = QRectF(0, 0, _HANDLE_WIDTH, _HANDLE_HEIGHT)
        line = QLineF(x, area.top(), x, area.bottom())
        handle.moveCenter(line.center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            painter.scale(self._session.scale, self._session.scale)
            drawing.paint(painter)
            beyond = QRectF(line.p1(), area.bottomRight())
            painter.fillRect(beyond, theme.colour(colours.bad, _SHADE_ALPHA))
            painter.setPen(QPen(ink, 1.5, Qt.PenStyle.SolidLine if self.limit else Qt.PenStyle.DotLine))
            painter.drawLine(line)
            shapes.chip(painter, handle, ink, radius=4)
            shapes.chip(painter, handle.adjusted(3.7, 6, -3.7, -6), theme.colour(colours.panel), radius=1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (self._reach and event.buttons() & Qt.MouseButton.LeftButton):
            return
        left = self.x_of(0)
        limit = round((event.position().x() - left) / max(self.x_of(self._reach) - left, 1) * self._reach)
        is_off_the_end = event.position().x() >= self.x_of(_MAX_LIMIT)
        self.limit_chosen.emit(_NO_LIMIT if is_off_the_end else max(limit, 1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        limit = self.limit or self._reach
        page = max(self._reach // _PAGE_STEPS, 2)
        targets: dict[int, int] = {
            Qt.Key.Key_Left: limit - 1,
            Qt.Key.Key_Right: limit + 1,
            Qt.Key.Key_PageDown: limit - page,
            Qt.Key.Key_PageUp: limit + page,
            Qt.Key.Key_Home: 1,
        }
        if event.key() == Qt.Key.Key_End:
            self.limit_chosen.emit(_NO_LIMIT)
        elif event.key() in targets:
            self.limit_chosen.emit(min(max(targets[event.key()], 1), _MAX_LIMIT))
        else:
            super().keyPressEvent(event)


class _Figures(QWidget):
    """Numbers side by side, each over what it counts."""

    def __init__(self, tips: dict[str, str]) -> None:
        super().__init__()
        self.numbers: dict[str, QLabel] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        for place, (name, tip) in enumerate(tips.items()):
            self.numbers[name] = basics.label(role="title")
            for line, label in enumerate((self.numbers[name], basics.label(name, "muted"))):
                label.setToolTip(basics.tooltip(tip))
                grid.addWidget(label, line, place)

    def show_numbers(self, *numbers: int | None) -> None:
        for label, number in zip(self.numbers.values(), numbers, strict=True):
            label.setText("–" if number is None else f"{number:,}")


_COSTS = {
    "cut": "Rows that are longer than the limit",
    "lose the end": "Rows whose last end token is cut off, which teaches the model not to stop",
    "train nothing": "Rows that train on nothing: no token that they keep is in the loss mask",
}
_PERCENTILES = {50: "median", 90: "90%", 95: "95%", 99: "99%", 100: "longest"}


class Lengths(basics.Panel):
    """The histogram, the limit as a number, and the figures that follow from it."""

    limit_changed = Signal(object)  # a number of tokens, or None

    def __init__(self, session: Session) -> None:
        self.limit = forms.Number(_NO_LIMIT, (_NO_LIMIT, _MAX_LIMIT), self._announce, lowest="No limit")
        self.limit.setPrefix("Limit: ")
        self.limit.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.limit.setAccessibleName("Limit")
        self.limit.setToolTip("The length in tokens at which the trainer cuts a row. 0 is no limit.")
        super().__init__("Lengths", self.limit)
        self.heading.setStretch(1, 1)
        self.heading.setStretchFactor(self.limit, 8)
        self._session = session
        self.histogram = Histogram(session, self.export)
        self.histogram.limit_chosen.connect(self.limit.setValue)
        self.costs = _Figures(_COSTS)
        tips = {
            name: f"The least limit that leaves {share}% of the rows whole"
            for share, name in _PERCENTILES.items()
        }
        self.percentiles = _Figures(tips)
        self.tokens = basics.label(wrap=True)
        self.tokens.setToolTip("The tokens that the limit keeps, and those of them that are in the loss mask")
        basics.fill(self.body, self.histogram, self.costs, self.percentiles, self.tokens)
        self.body.setSpacing(6)
        self.show_summary(None)

    def _announce(self) -> None:
        self.histogram.limit = self.limit.value()
        self.histogram.update()
        self.limit_changed.emit(self.limit.value() or None)

    def show_summary(self, summary: Summary | None) -> None:
        self.histogram.summary = summary
        self.histogram.update()
        self.percentiles.show_numbers(*map((summary.percentiles if summary else {}).get, _PERCENTILES))
        if summary is None:
            self.costs.show_numbers(None, None, None)
            self.tokens.clear()
            return
        totals = summary.totals
        self.costs.show_numbers(totals.cut, totals.lose_end, totals.nothing_trained)
        text = f"{counted(totals.tokens, 'token')}, {totals.trained_tokens:,} trained on."
        if summary.reach < summary.percentiles.get(100, 0):
            text += f" Rows over {summary.reach:,} are off the chart."
        self.tokens.setText(text)

    def export(self) -> None:
        summary = self.histogram.summary
        figure = None
        if summary and summary.reach:
            paths = [file.path for file in summary.report.files if file.path]
            figure = replace(charts.chart_figure(summary.report.histogram(summary.limit)), inputs=paths.copy)
        exporting.request(self._session, figure)
