"""How the options would split a sample, and what to know before starting."""

from PySide6.QtWidgets import QLineEdit

from inspector.display import harmless, text_label
from inspector.errors import InspectorError
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.tokens.chips import Chip, Chips
from inspector.training import preview
from inspector.training.options import Options
from inspector.training.preview import Survey

_SAMPLE = "It's 2,048 km to Zürich.\n    return x  # किताब 世界"
_SAMPLE_CHARACTERS = 110


def _look(sample: str, options: Options, found: Survey) -> tuple[list[Chip], list[str]]:
    pieces = enumerate(preview.pieces_of(sample, options))
    chips = [Chip(text_label(piece), number, special) for number, (piece, special) in pieces]
    return chips, list(preview.warnings(options, found.samples, found.text_size))


class PreviewPanel(basics.Panel):
    def __init__(self) -> None:
        self.sample = QLineEdit(
            placeholderText="Try a sample of your own", clearButtonEnabled=True, maxLength=200
        )
        super().__init__("How the text will be split", self.sample)
        self.sample.setAccessibleName("Sample to split")
        self.sample.setMinimumWidth(260)
        self._options, self._survey = Options(), Survey()
        self.pieces, self.warnings = Chips("Pieces of the sample"), basics.label(role="warning", wrap=True)
        basics.fill(self.body, self.pieces, self.warnings)
        self._jobs = Jobs(self)
        self._jobs.failed.connect(self.show_error)
        self.sample.textChanged.connect(lambda: self.show_options(self._options, self._survey))

    def show_options(self, options: Options, found: Survey) -> None:
        self._options, self._survey = options, found
        sample = self.sample.text() or next(filter(None, found.samples), _SAMPLE)[:_SAMPLE_CHARACTERS]
        self._jobs.start(
            in_one_step(lambda: _look(sample, options, found)), lambda seen: self._show(*seen, "warning")
        )

    def make_room(self, for_a_run: bool) -> None:
        """Until the next change, only the warnings stay."""
        self.pieces.setVisible(not for_a_run)
        self.sample.setVisible(not for_a_run)
        self.setVisible(not for_a_run or bool(self.warnings.text()))

    def show_error(self, error: InspectorError) -> None:
        self._jobs.cancel()
        self._show([], [str(error)], "bad")

    def _show(self, chips: list[Chip], messages: list[str], role: str) -> None:
        self.pieces.show_chips(chips)
        self.warnings.setText("\n".join(f"⚠ {harmless(message)}" for message in messages))
        self.warnings.setVisible(bool(messages))
        basics.restyle(self.warnings, "role", role)
