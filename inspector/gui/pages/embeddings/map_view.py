"""The Map tab: the whole vocabulary, drawn once it is asked for."""

from functools import partial

from PySide6.QtCore import QSizeF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStackedLayout, QWidget

from inspector.display import counted, quoted
from inspector.errors import InspectorError
from inspector.gui.controls import basics, exporting, forms
from inspector.gui.controls.prompt import Prompt
from inspector.gui.figures.figure import CAPTION, TITLE, Figure, Labels, Part, stacked
from inspector.gui.jobs import Jobs
from inspector.gui.pages.embeddings import atlas as colourings
from inspector.gui.pages.embeddings import map_legend
from inspector.gui.pages.embeddings.atlas import Atlas, Colouring, make_atlas
from inspector.gui.pages.embeddings.map_art import Cloud, Frame, Marked
from inspector.gui.pages.embeddings.map_canvas import ZOOM_STEP, MapCanvas
from inspector.gui.session import Session
from inspector.weights.scan import Scan
from inspector.weights.tables import Tables

_ROUGH = "Distances are rough: islands mean something, and the gaps between them little."
_PURPOSE = (
    "Every token becomes a point, near the tokens whose rows are like its own. "
    "Laying them out takes a few seconds for 50,000 tokens, and about half a minute for 250,000."
)
_COLOURINGS = ("Form", "Script", "ID", "Score")
_FIGURE_PIXEL_RATIO = 3


def _colouring(atlas: Atlas, name: str, scan: Scan | None) -> Colouring:
    if name == "Score" and scan:
        return colourings.by_score(atlas, scan)
    if name == "ID":
        return colourings.by_id(atlas)
    return colourings.by_group(atlas, atlas.scripts if name == "Script" else atlas.forms)


class MapView(QWidget):
    """The map between its tools and its legend, or else the prompt that leads to it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._weights = session.weights
        self.jobs = Jobs(self)
        self.atlas: Atlas | None = None
        self._tables: Tables | None = None  # that the atlas is of
        self._problem: InspectorError | None = None
        self._coloured_by_scan: Scan | None = None
        self.prompt = Prompt(self.jobs, icon="embeddings")
        self.canvas = MapCanvas(session)
        self.legend = map_legend.MapLegend(session)
        self.colour_by = forms.Choice({name: name for name in _COLOURINGS}, self._choose_colours)
        self.note = basics.Elided("muted")
        self._map = basics.stack(self._make_tools(), self.canvas, self.legend, self.note, stretch=self.canvas)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.prompt)
        self._stack.addWidget(self._map)
        exporting.add_context_menu(self.canvas, self.export)
        self.jobs.failed.connect(self._fail)
        self.jobs.busy_changed.connect(self._refresh)
        self.canvas.pointed.connect(self._show_note)
        self._weights.changed.connect(self._follow_scan)
        session.appearance_changed.connect(self._recolour)
        self._refresh()

    def _make_tools(self) -> QWidget:
        self.colour_by.setAccessibleName("Colour by")
        tip = (
            "Form: how a token begins.\nScript: its writing system.\nID: its number.\n"
            "Score: how well trained its row looks, which takes a scan."
        )
        self.colour_by.setToolTip(basics.tooltip(tip))
        buttons = []
        for text, name, action in (
            ("−", "Zoom out (-, or the wheel)", partial(self.canvas.zoom_by, 1 / ZOOM_STEP)),
            ("+", "Zoom in (+, or the wheel)", partial(self.canvas.zoom_by, ZOOM_STEP)),
            ("Show all", "Show the whole map (Home)", self.canvas.show_all),
        ):
            buttons.append(basics.tool_button(text, action))
            buttons[-1].setToolTip(name)
            buttons[-1].setAccessibleName(name)
        title = basics.label("Colour by", "muted")
        return basics.stack(basics.row(title, self.colour_by, None, *buttons, exporting.button(self.export)))

    def follow_table(self) -> None:
        """Drop the map of another table. After an edit of the vocabulary, the points keep their places."""
        embeddings = self._weights.embeddings
        self._problem = None
        self.jobs.cancel()
        self.canvas.show_cloud(None)
        if embeddings and self.atlas and embeddings.tables is self._tables:
            self.jobs.start(make_atlas(embeddings, self.atlas.places), self._take)
        elif embeddings or not self._weights.has_table:
            self.atlas = None
            self._tables = None
            self.canvas.show_all()
        self._refresh()

    def draw(self) -> None:
        if embeddings := self._weights.embeddings:
            self._problem = None
            self._tables = embeddings.tables
            self.jobs.start(make_atlas(embeddings), self._take)

    def _take(self, atlas: Atlas) -> None:
        self.atlas = atlas
        self._choose_colours()

    def _fail(self, error: InspectorError) -> None:
        self._problem = error

    def _refresh(self) -> None:
        had_focus = self.prompt.button.hasFocus()
        if self.jobs.busy:
            self.prompt.show_work("Drawing the map", _PURPOSE, self.jobs.cancel)
        else:
            self.prompt.offer(
                "A map of the whole vocabulary", _PURPOSE, "Draw the map", self.draw, self._problem
            )
        self._stack.setCurrentWidget(self._map if self.canvas.cloud else self.prompt)
        if had_focus and self.canvas.cloud:
            self.canvas.setFocus()

    def _choose_colours(self) -> None:
        if self.colour_by.value == "Score":
            self._weights.ask_for_scan()
        self._recolour()

    def _follow_scan(self) -> None:
        if self.colour_by.value != "Score" or self.canvas.cloud is None:
            return
        if not (self._weights.scan or self._weights.busy):  # It failed, or was cancelled.
            self.colour_by.choose(_COLOURINGS[0])
            if self._weights.problem:
                self._session.problem.emit(self._weights.problem)
        elif self._weights.scan is not self._coloured_by_scan:
            self._recolour()

    def _recolour(self) -> None:
        embeddings = self._weights.embeddings
        if self.atlas and embeddings and self.atlas.vocabulary is embeddings.vocabulary:
            self._coloured_by_scan = self._weights.scan
            colouring = _colouring(self.atlas, self.colour_by.value, self._weights.scan)
            self.canvas.show_cloud(Cloud(self.atlas, colouring))
            self.mark(self.canvas.marked)
            self._show_note()

    def mark(self, marked: Marked) -> None:
        self.canvas.mark(marked)
        self.legend.show_key(self.canvas.cloud.colouring if self.canvas.cloud else None, marked)

    def _show_note(self) -> None:
        cloud = self.canvas.cloud
        hover = self.canvas.hover
        note = _ROUGH
        if cloud and hover is not None:
            vocabulary = cloud.atlas.vocabulary
            note = f"{quoted(vocabulary.label(hover))} · ID {hover} · {vocabulary.kind(hover)}"
        elif self.colour_by.value == "Score" and self._weights.scan is None:
            note = "Scanning the weights for the scores…"
        elif cloud and (missing := len(cloud.atlas.vocabulary) - len(cloud.atlas.ids)):
            note += f" Left out for want of a usable row: {counted(missing, 'token')}."
        self.note.setText(note)
        self.note.setToolTip(basics.tooltip(note))

    def export(self) -> None:
        exporting.request(self._session, self._figure(self.canvas.cloud.atlas) if self.canvas.cloud else None)

    def _figure(self, atlas: Atlas) -> Figure:
        camera = self.canvas.camera
        marked = self.canvas.marked
        colours = partial(_colouring, atlas, self.colour_by.value, self._weights.scan)

        def lay_out(_labels: Labels, width: float, height: float) -> Part:
            colouring = colours()  # in the figure's own theme
            key = map_legend.lay_out(colouring, marked, width)
            size = QSizeF(width, max(height - key.height - 8, 1))
            ratio = min(_FIGURE_PIXEL_RATIO, 4000 / max(size.width(), size.height()))
            frame = Frame(Cloud(atlas, colouring), camera, size, ratio)

            def paint(painter: QPainter) -> None:
                frame.paint(painter, marked)

            return stacked([Part(width, size.height(), paint), key], 8)

        labels = {TITLE: f"{self._session.tokenizer_name}: a map of the vocabulary", CAPTION: _ROUGH}
        return Figure(name="map", labels=labels, lay_out=lay_out, width=800, height=760)
