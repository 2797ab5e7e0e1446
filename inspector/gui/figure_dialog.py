"""The dialog that exports a figure: its labels and size, beside a preview of what will be saved."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap, QResizeEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QLabel, QLineEdit, QWidget

from inspector.analysis.plots import FIGURE_ENDINGS, figure_ending
from inspector.errors import InspectorError
from inspector.gui import dialogs, theme
from inspector.gui.controls import basics, forms
from inspector.gui.figures.figure import PIXELS_PER_INCH, Figure
from inspector.gui.figures.rendering import Paper
from inspector.gui.session import Session

_SIZE_RANGE = (160, 50_000)
_MILLIMETRES_PER_INCH = 25.4
_PREVIEW_DELAY_MS = 60
_PREVIEW_MARGIN = 24  # for the scroll bar
_FORM_WIDTH = 340


class FigureDialog(QDialog):
    """It stays open until a file is chosen, so that a refused name loses none of the edits."""

    def __init__(self, parent: QWidget, session: Session, figure: Figure) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session = session
        self._figure = figure
        self._redraw = basics.delayed(self, _PREVIEW_DELAY_MS, self._show_preview)
        self.fields = {name: QLineEdit(text) for name, text in figure.labels.items()}
        self.width_box = forms.Number(figure.width, _SIZE_RANGE, self._redraw.start, suffix=" px")
        self.height_box = forms.Number(figure.height, _SIZE_RANGE, self._redraw.start, suffix=" px")
        self.colours = forms.Choice({"White paper": theme.LIGHT, "Dark": theme.DARK}, self._redraw.start)
        self.format = forms.Choice({each[1:].upper(): each for each in FIGURE_ENDINGS}, self._redraw.start)
        self.in_grey = basics.check_box(
            "Preview in grey", False, lambda _: self._redraw.start(), "As it would print without colour."
        )
        self.preview = QLabel()
        self.problem = basics.Notice()
        self._printed_size = basics.label(role="muted")
        self._lay_out()

    def _make_form(self) -> forms.Form:
        form = forms.Form()
        for name, field in self.fields.items():
            field.setCursorPosition(0)
            field.textChanged.connect(lambda _text: self._redraw.start())
            form.add(name, field, "Leave it empty to have none.")
        size_tip = f"{PIXELS_PER_INCH} px are an inch. A smaller figure has larger text for its size."
        form.add("Width", self.width_box, size_tip)
        form.add("Height", self.height_box, size_tip)
        form.show_row(self.height_box, bool(self._figure.height))
        form.add("Colours", self.colours, "The figure's own, whatever the window's theme.")
        form.add(
            "Format", self.format, "For a name without an ending. One with an ending decides for itself."
        )
        return form

    def _lay_out(self) -> None:
        options = basics.stack(self._make_form(), self.in_grey, self._printed_size, None)
        options.setContentsMargins(10, 10, 10, 10)
        settings = basics.scrolled(options)
        settings.setFixedWidth(self._session.zoomed(_FORM_WIDTH))
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setAccessibleName("Preview")
        self._preview_area = basics.scrolled(self.preview)
        self._preview_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        save = buttons.addButton("Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        save.setProperty("role", "primary")
        save.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = basics.column(self, basics.row(settings, self._preview_area), self.problem, buttons)
        layout.setContentsMargins(16, 16, 16, 16)
        layout.setStretch(0, 1)
        self.resize(1000, 580)

    def _paper(self) -> Paper:
        edited = replace(
            self._figure,
            labels={name: field.text() for name, field in self.fields.items()},
            width=self.width_box.value(),
            height=self.height_box.value() if self._figure.height else 0,
        )
        return Paper(edited, self.colours.value)

    def _show_preview(self) -> None:
        paper = self._paper()
        room = max(self._preview_area.width() - _PREVIEW_MARGIN, 100)
        shown_width = min(paper.size.width(), room)
        image = paper.image(shown_width / paper.size.width() * self.devicePixelRatioF())
        if self.in_grey.isChecked():
            image.convertTo(image.Format.Format_Grayscale8)
        image.setDevicePixelRatio(image.width() / shown_width)
        self.preview.setPixmap(QPixmap.fromImage(image))
        printed = paper.size * (_MILLIMETRES_PER_INCH / PIXELS_PER_INCH)
        self._printed_size.setText(f"{printed.width():,} × {printed.height():,} mm on paper")

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._redraw.start()

    def _choose_path(self) -> Path | None:
        patterns = " ".join(f"*{ending}" for ending in FIGURE_ENDINGS)
        suggested = self._figure.name + self.format.value
        name, _ = QFileDialog.getSaveFileName(self, "Export figure", suggested, f"Figures ({patterns})")
        if not name:
            return None
        path = Path(name)
        if path.suffix:
            return path
        # Qt's dialog asked about the name as it was typed, and not about the name with its ending.
        path = path.with_suffix(self.format.value)
        return path if dialogs.may_replace(self, [path]) else None

    def accept(self) -> None:
        if not (path := self._choose_path()):
            return
        try:
            ending = figure_ending(path)
        except InspectorError as error:
            self.problem.say(str(error), error=True)
            return
        content = self._paper().content(ending)
        self._session.write({path: content}, f"Exported the figure to {path}.", self._figure.inputs())
        super().accept()
