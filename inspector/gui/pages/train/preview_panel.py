"""How the options would split a sample, and what to know before starting."""

from PySide6.QtWidgets import QLineEdit

from inspector.corpus.reading import Corpus
from inspector.display import harmless, text_label
from inspector.errors import InspectorError
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.tokens.chips import Chip, Chips
from inspector.training import advice, output, preview
from inspector.training.options import Options
from inspector.training.preview import Survey

_SAMPLE = "It's 2,048 km to Zürich.\n    return x  # किताब 世界"
_SAMPLE_CHARACTERS = 110


def _pieces_and_warnings(
    sample: str, corpus: Corpus, options: Options, found: Survey
) -> tuple[list[Chip], list[str]]:
    pieces = enumerate(preview.pieces_of(sample, options))
    chips = [Chip(text_label(piece), number, special) for number, (piece, special) in pieces]
    warnings = preview.warnings(options, found.samples, found.text_size)
    return chips, [*output.saving_warnings(options), *advice.about(corpus, options), *warnings]


class PreviewPanel(basics.Panel):
    """A sample cut into pieces as the options would cut it, and the warnings about those options."""

    def __init__(self) -> None:
        self.sample = QLineEdit(
            placeholderText="Try a sample of your own", clearButtonEnabled=True, maxLength=200
        )
        super().__init__("How the text will be split", self.sample)
        self.sample.setAccessibleName("Sample to split")
        self.sample.setToolTip("It is only shown here, and is not trained on")
        self.sample.setMinimumWidth(260)
        self._corpus = Corpus()
        self._options = Options()
        self._survey = Survey()
        self.pieces = Chips("Pieces of the sample")
        self.warnings = basics.label(role="warning", wrap=True)
        basics.fill(self.body, self.pieces, self.warnings)
        self._jobs = Jobs(self)
        self._jobs.failed.connect(self.show_error)
        self.sample.textChanged.connect(lambda: self.show_options(self._corpus, self._options, self._survey))

    def show_options(self, corpus: Corpus, options: Options, found: Survey) -> None:
        self._corpus = corpus
        self._options = options
        self._survey = found
        sample = self.sample.text() or next(filter(None, found.samples), _SAMPLE)[:_SAMPLE_CHARACTERS]
        self._jobs.start(
            in_one_step(lambda: _pieces_and_warnings(sample, corpus, options, found)),
            lambda seen: self._show(*seen, "warning"),
        )

    def show_sample(self, shown: bool) -> None:
        """Hiding the sample makes room for a run. The warnings stay."""
        self.pieces.setVisible(shown)
        self.sample.setVisible(shown)
        self.setVisible(shown or bool(self.warnings.text()))

    def show_error(self, error: InspectorError) -> None:
        self._jobs.cancel()
        self._show([], [str(error)], "bad")

    def _show(self, chips: list[Chip], messages: list[str], role: str) -> None:
        self.pieces.show_chips(chips)
        self.warnings.setText("\n".join(f"⚠ {harmless(message)}" for message in messages))
        self.warnings.setVisible(bool(messages))
        basics.restyle(self.warnings, "role", role)
