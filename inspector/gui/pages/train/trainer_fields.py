"""The options that only parity-aware BPE or SuperBPE has."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QLineEdit

from inspector import limits
from inspector.display import quoted
from inspector.errors import InspectorError
from inspector.gui.controls import forms
from inspector.gui.pages.train.paths_field import PathsField
from inspector.training.options import Options

_COUNTS = (0, limits.VOCABULARY_TOKENS)


class ParityFields:
    """Rows of a form, for what the languages are balanced by."""

    def __init__(self, form: forms.Form, changed: Callable[[], object]) -> None:
        self.parallel = PathsField("parallel text", changed)
        self.ratios = QLineEdit(placeholderText="Such as 1, 1.2, 2.6")
        self.ratios.textChanged.connect(lambda _text: changed())
        self.global_merges = forms.Number(0, _COUNTS, changed, lowest="None")
        self.window = forms.Number(0, _COUNTS, changed, suffix=" merges", lowest="None")
        self.rows = (self.parallel, self.ratios, self.global_merges, self.window)
        form.add(
            "Parallel text",
            self.parallel,
            "One text in every language, in files that are named as the sources are. "
            "The language that needs the most tokens for it chooses the next merge.",
        )
        form.add(
            "Or target ratios",
            self.ratios,
            "For each source in order, the bytes a token to aim for. Only their proportions matter: "
            "give Hindi about 2.6 to English's 1, as it takes that many more bytes to say the same.",
        )
        form.add(
            "Global merges",
            self.global_merges,
            "This many merges come first, and go by the counts of all languages together",
        )
        form.add(
            "Moving window",
            self.window,
            "A language that has had over twice its share of this many recent merges is passed over. 100 is usual.",
        )

    def added_to(self, options: Options) -> Options:
        text = self.ratios.text()
        try:
            ratios = tuple(map(float, text.replace(",", " ").split()))
        except ValueError:
            raise InspectorError(
                f"The target ratios {quoted(text)} are not all numbers. Write them as in 1, 1.2, 2.6."
            ) from None
        return replace(
            options,
            ratios=ratios,
            global_merges=self.global_merges.value(),
            parity_window=self.window.value(),
        )

    def show_options(self, options: Options) -> None:
        self.ratios.setText(", ".join(str(ratio).removesuffix(".0") for ratio in options.ratios))
        self.global_merges.setValue(options.global_merges)
        self.window.setValue(options.parity_window)


class SuperFields:
    """Rows of a form, for when and how far merges cross spaces."""

    def __init__(self, form: forms.Form, changed: Callable[[], object]) -> None:
        self.transition = forms.Number(0, _COUNTS, changed, suffix=" tokens", lowest="90% of the vocabulary")
        self.max_words = forms.Number(Options().max_words, (1, 1000), changed)
        self.rows = (self.transition, self.max_words)
        form.add(
            "Cross spaces after",
            self.transition,
            "Up to this size the merges are ordinary ones, within the split. Later ones may join words.",
        )
        form.add("Words in a token", self.max_words, "No token holds more words than this")

    def added_to(self, options: Options) -> Options:
        return replace(options, transition=self.transition.value() or None, max_words=self.max_words.value())

    def show_options(self, options: Options) -> None:
        self.transition.setValue(min(options.transition or 0, limits.VOCABULARY_TOKENS))
        self.max_words.setValue(min(options.max_words, self.max_words.maximum()))
