"""The options of a run: the usual ones, and the rest folded away."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

from inspector import limits
from inspector.engine.stages.patterns import NAMED
from inspector.gui.controls import basics, forms
from inspector.gui.session import Session
from inspector.training.families import FAMILIES
from inspector.training.options import Options, usual_split

_EXTEND = "extend"
_MODELS = {family.title: name for name, family in FAMILIES.items()} | {"Extend the open tokenizer": _EXTEND}
_SPLITS = {name: name for name in [*NAMED, "bert", "words", "none"]} | {"A pattern of my own": ""}
_SCORES = {"Likelihood": "likelihood", "Frequency, as Hugging Face": "frequency"}
MARKS = {"None": "none", "</w> as its own symbol": "separate", "</w> attached": "attached"}
_DIGITS = {"As the split has them": None, "One by one": 1, "In threes": 3}
_UNICODE_FORMS = {"None": "", "NFC": "nfc", "NFKC": "nfkc"}


class OptionsPanel(basics.Panel):
    """The form for a run's options. It shows only those that apply to the chosen model."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__("Options")
        self._session = session
        self._usual = self._usual_form()
        self._more = self._further_form()
        self.more_button = forms.fold("More options", self._more)
        content = QWidget()
        basics.column(content, self._usual, self.more_button, self._more, None).setContentsMargins(0, 0, 4, 0)
        self.body.addWidget(basics.scrolled(content), 1)
        self._show_what_applies()

    def _usual_form(self) -> forms.Form:
        form = forms.Form()
        changed = self._changed
        self.model = forms.Choice(_MODELS, self._model_changed)
        self.vocab_size = forms.Number(Options().vocab_size, (1, limits.VOCABULARY_TOKENS), changed)
        self.split = forms.Choice(_SPLITS, changed)
        self.pattern = QLineEdit(r"\S+|\s+")
        self.special = QLineEdit("<|endoftext|>")
        for field in (self.pattern, self.special):
            field.textChanged.connect(changed)
        form.add("Model", self.model, "Byte-level and SentencePiece-style models can encode any text.")
        self.score = forms.Choice(_SCORES, changed)
        self.new_merges = forms.Number(Options().new_merges, (1, limits.VOCABULARY_TOKENS), changed)
        form.add(
            "Merge by", self.score, "Likelihood is freq(xy) / (freq(x) · freq(y)), which favours rare pairs"
        )
        form.add(
            "New merges",
            self.new_merges,
            "They come after all the old ones, and every old ID keeps its meaning",
        )
        form.add("Vocabulary size", self.vocab_size, "Base symbols and special tokens included")
        form.add("Split", self.split, "How text is cut into pieces first. No token crosses a piece's edge.")
        form.add(
            "Pattern",
            self.pattern,
            "A regular expression. Each match is a piece, and so is the text between.",
        )
        form.add(
            "Special tokens", self.special, "With spaces between them. In the corpus they are boundaries."
        )
        return form

    def _further_form(self) -> forms.Form:
        form = forms.Form()
        changed = self._changed
        self.min_frequency = forms.Number(Options().min_frequency, (1, 10**9), changed)
        self.longest = forms.Number(0, (0, 10**6), changed, lowest="No limit")
        self.end_of_word = forms.Choice(MARKS, changed)
        self.digits = forms.Choice(_DIGITS, changed)
        self.unicode_form = forms.Choice(_UNICODE_FORMS, changed)
        self.indentation = basics.check_box("Tokens for indentation", False, lambda _: changed())
        self.lowercase = basics.check_box("Lower case", False, lambda _: changed())
        self.collapse = basics.check_box("Collapse whitespace", False, lambda _: changed())
        self.held_out = forms.Number(2, (0, 50), changed, suffix="%", lowest="None")
        self.memory = forms.Number(0, (0, 10**6), changed, suffix=" MB", lowest="No limit")
        form.add("Min. frequency", self.min_frequency, "A pair that occurs less often is never merged")
        form.add("Longest token", self.longest, "In bytes, or for character-level BPE in characters")
        form.add(
            "End of word", self.end_of_word, "subword-nmt 0.2 attaches the mark to a word's last character"
        )
        form.add("Digits", self.digits)
        form.add("Code", self.indentation, "Runs of up to 32 spaces or 8 tabs each become one token")
        form.add("Normalization", self.unicode_form)
        form.rows.addRow("", self.lowercase)
        form.rows.addRow("", self.collapse)
        self.coverage = QDoubleSpinBox(decimals=2, maximum=100, suffix="%")
        self.coverage.setSpecialValueText("As usual")
        self.coverage.valueChanged.connect(changed)
        self.characters = QLineEdit()
        self.scripts = QLineEdit(placeholderText="Devanagari, Han")
        self.delimiter = QLineEdit(placeholderText="/ or | or a space")
        for field in (self.characters, self.scripts, self.delimiter):
            field.textChanged.connect(changed)
        form.add(
            "Coverage",
            self.coverage,
            "The most frequent characters, up to this share of the text, are single tokens",
        )
        form.add("Characters", self.characters, "These are sure to be single tokens")
        form.add("Scripts", self.scripts, "The characters of these scripts are sure to be single tokens")
        form.add(
            "Delimiter",
            self.delimiter,
            "For text that a segmenter has cut. No merge crosses it, and it is not learned.",
        )
        form.add("Held out", self.held_out, "This share of the text is only measured, not learned from")
        form.add("Memory budget", self.memory, "Past it the rarest pieces are dropped, and the run says so")
        return form

    def _model_changed(self) -> None:
        self.split.choose(usual_split(self.model.value))
        self._changed()

    def _changed(self) -> None:
        self._show_what_applies()
        self.changed.emit()

    def _show_what_applies(self) -> None:
        model = self.model.value
        extending = model == _EXTEND
        self._usual.show_row(self.pattern, not extending and not self.split.value)
        self._usual.show_row(self.score, model == "wordpiece")
        self._usual.show_row(self.new_merges, extending)
        self._more.show_row(self.end_of_word, model == "char-bpe")
        # An extended tokenizer keeps its own stages and characters.
        for usual_field in (self.vocab_size, self.split, self.special):
            self._usual.show_row(usual_field, not extending)
        further_fields = (
            self.digits,
            self.indentation,
            self.unicode_form,
            self.lowercase,
            self.collapse,
            self.coverage,
            self.characters,
            self.scripts,
        )
        for field in further_fields:
            self._more.show_row(field, not extending)

    def _normalization(self) -> tuple[str, ...]:
        names = [self.unicode_form.value] if self.unicode_form.value else []
        if self.lowercase.isChecked():
            names.append("lowercase")
        if self.collapse.isChecked():
            names.append("whitespace")
        return tuple(names)

    def options(self, temperature: float) -> Options:
        common = Options(
            min_frequency=self.min_frequency.value(),
            max_token_length=self.longest.value() or None,
            held_out=self.held_out.value() / 100,
            memory_mb=self.memory.value() or None,
            temperature=temperature,
            delimiter=self.delimiter.text(),
        )
        if self.model.value == _EXTEND:
            return replace(common, extend=self._session.checkpoint, new_merges=self.new_merges.value())
        return replace(
            common,
            model=self.model.value,
            vocab_size=self.vocab_size.value(),
            special_tokens=tuple(self.special.text().split()),
            end_of_word=self.end_of_word.value if self.model.value == "char-bpe" else "none",
            split=self.split.value or self.pattern.text(),
            digits=self.digits.value,
            indentation=self.indentation.isChecked(),
            normalization=self._normalization(),
            wordpiece_score=self.score.value,
            coverage=self.coverage.value() / 100 or None,
            characters=self.characters.text(),
            scripts=tuple(filter(str.strip, self.scripts.text().split(","))),
        )
