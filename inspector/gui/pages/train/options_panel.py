"""The options of a run: the usual ones, and the rest folded away."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QLineEdit, QWidget

from inspector import limits
from inspector.corpus.reading import Corpus
from inspector.engine.stages.patterns import NAMED
from inspector.gui.controls import basics, forms
from inspector.gui.pages.train.paths_field import PathsField
from inspector.gui.pages.train.trainer_fields import ParityFields, SuperFields
from inspector.gui.session import Session
from inspector.training.advice import LIKELIHOOD_COST
from inspector.training.families import FAMILIES
from inspector.training.options import Options, usual_split

_EXTEND = "extend"
_MODELS = {family.title: name for name, family in FAMILIES.items()} | {"Extend the open tokenizer": _EXTEND}
_SPLIT_TITLES = {
    "whitespace": "At whitespace",
    "bert": "Words and punctuation, as BERT",
    "words": "Words and runs of punctuation",
    "none": "No split",
    "": "A pattern of my own",
}
_SPLITS = {f"As {name}": name for name in NAMED if name not in _SPLIT_TITLES}
_SPLITS |= {title: name for name, title in _SPLIT_TITLES.items()}
_SCORES = {"Likelihood: compresses far worse": "likelihood", "Frequency, as Hugging Face": "frequency"}
MARKS = {"Not marked": "none", "</w> as its own symbol": "separate", "</w> on the last letter": "attached"}
MARKS_TIP = (
    "A mark lets a token at the end of a word differ from the same letters inside one. "
    "The first BPE paper has it as its own symbol, and subword-nmt 0.2 on the last letter."
)
_DIGITS = {"Left to the split": None, "One by one": 1, "In threes": 3}
_UNICODE_FORMS = {"Left as it is": "", "NFC: join accents": "nfc", "NFKC: also plain forms": "nfkc"}
_LARGEST_NUMBER = 10**9


class OptionsPanel(basics.Panel):
    """The form for a run's options. It shows only those that apply to the chosen model."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__("Options")
        self._session = session
        self._split_was_chosen = False  # Until the user chooses one, the split follows the model.
        self._usual = self._usual_form()
        self._more = self._further_form()
        self._more.rows.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)  # for a narrow window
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
        self.split = forms.Choice(_SPLITS, self._split_changed)
        self.split_note = basics.Elided("muted")
        self.pattern = QLineEdit(r"\S+|\s+")
        self.special = QLineEdit("<|endoftext|>")
        for field in (self.pattern, self.special):
            field.textChanged.connect(changed)
        form.add(
            "Model",
            self.model,
            "The kind of tokenizer to train. Byte-level and SentencePiece-style models can encode any text.",
        )
        self.score = forms.Choice(_SCORES, changed)
        self.new_merges = forms.Number(Options().new_merges, (1, limits.VOCABULARY_TOKENS), changed)
        form.add(
            "Merge by",
            self.score,
            "Which pair is merged next. Likelihood is freq(xy) / (freq(x) · freq(y)), which favours rare pairs: "
            f"it gives {LIKELIHOOD_COST}.",
        )
        form.add(
            "New merges",
            self.new_merges,
            "They come after all the old ones, and every old ID keeps its meaning",
        )
        form.add(
            "Vocabulary size",
            self.vocab_size,
            "How many tokens to end with, counting the single bytes or characters and the special tokens",
        )
        form.add("Split", self.split, "How text is cut into pieces first. No token crosses a piece's edge.")
        form.rows.addRow("", self.split_note)
        form.add(
            "Pattern",
            self.pattern,
            "A regular expression. Each match is a piece, and so is the text between.",
        )
        form.add(
            "Special tokens",
            self.special,
            "Tokens to reserve, with spaces between them. No merge crosses one in the corpus.",
        )
        self.parity = ParityFields(form, changed)
        self.superwords = SuperFields(form, changed)
        return form

    def _further_form(self) -> forms.Form:
        form = forms.Form()
        changed = self._changed
        self.min_frequency = forms.Number(Options().min_frequency, (1, _LARGEST_NUMBER), changed)
        self.longest = forms.Number(0, (0, 10**6), changed, lowest="No limit")
        self.end_of_word = forms.Choice(MARKS, changed)
        self.digits = forms.Choice(_DIGITS, changed)
        self.unicode_form = forms.Choice(_UNICODE_FORMS, changed)
        self.indentation = basics.check_box("Tokens for indentation", False, lambda _: changed())
        self.lowercase = basics.check_box(
            "Lower case", False, lambda _: changed(), "Make all text lower case first. Capitals are lost."
        )
        self.collapse = basics.check_box(
            "Collapse whitespace",
            False,
            lambda _: changed(),
            "Replace each run of spaces, tabs and line ends with one space first",
        )
        self.held_out = forms.Number(2, (0, 50), changed, suffix="%", lowest="None")
        self.held_out_files = PathsField("held-out text", changed)
        self.memory = forms.Number(0, (0, 10**6), changed, suffix=" MB", lowest="No limit")
        form.add("Min. frequency", self.min_frequency, "A pair that occurs less often is never merged")
        form.add(
            "Longest token",
            self.longest,
            "No token is longer: in bytes for byte-level BPE, and otherwise in characters",
        )
        form.add("End of word", self.end_of_word, MARKS_TIP)
        form.add(
            "Digits",
            self.digits,
            "How numbers are cut before training. No token is longer than such a group.",
        )
        form.add("Code", self.indentation, "Runs of up to 32 spaces or 8 tabs each become one token")
        form.add(
            "Unicode form",
            self.unicode_form,
            "NFC makes a letter and its accent one character. NFKC also turns ﬁ into fi, and ² into 2.",
        )
        form.rows.addRow("", self.lowercase)
        form.rows.addRow("", self.collapse)
        self.coverage = QDoubleSpinBox(decimals=2, maximum=100, suffix="%")
        self.coverage.setSpecialValueText("Model's default")
        self.coverage.valueChanged.connect(changed)
        self.characters = QLineEdit(placeholderText="€→ñ")
        self.scripts = QLineEdit(placeholderText="Devanagari, Han")
        self.delimiter = QLineEdit(placeholderText="/ or | or a space")
        for field in (self.characters, self.scripts, self.delimiter):
            field.textChanged.connect(changed)
        form.add(
            "Whole characters",
            self.coverage,
            "Character coverage: the most frequent characters, up to this share of the text, each get a token. "
            "The default is 100%, or 99.95% for SentencePiece-style models. "
            "Byte-level BPE by default has only those that its merges happen to make.",
        )
        form.add(
            "Also these",
            self.characters,
            "Each character that you type here gets a token, however rare it is",
        )
        form.add(
            "Also scripts",
            self.scripts,
            "Each character of these scripts gets a token. Put commas between the names.",
        )
        form.add(
            "Segment mark",
            self.delimiter,
            "For text that is cut into words already: what stands between them. "
            "No merge crosses it, and it is not learned.",
        )
        form.add(
            "Text for testing",
            self.held_out,
            "This share of every file is held out: it is not learned from, so its curve shows how new text will fare",
        )
        form.add(
            "Files for testing",
            self.held_out_files,
            "Hold out your own files in place of a share. Any that are also in the corpus are not learned from.",
        )
        form.add(
            "Memory budget",
            self.memory,
            "For counting the corpus. Past it the rarest pieces are dropped, and the run says so.",
        )
        return form

    def _model_changed(self) -> None:
        """Keep a split that the user chose, and otherwise take the model's usual one. Either way, say so."""
        usual = usual_split(self.model.value)
        if self.model.value == _EXTEND or self.split.value == usual:
            self.split_note.setText("")
        elif self._split_was_chosen:
            self.split_note.setText(f"Your split is kept; {usual} is usual here.")
        else:
            with QSignalBlocker(self.split):
                self.split.choose(usual)
            self.split_note.setText("Changed to this model's usual split.")
        self._changed()

    def _split_changed(self) -> None:
        self._split_was_chosen = True
        self.split_note.setText("")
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
        self._usual.show_row(self.split_note, bool(self.split_note.text()))
        self._more.show_row(self.end_of_word, model == "char-bpe")
        self._more.show_row(self.held_out, not self.held_out_files.paths)
        for row in self.parity.rows:
            self._usual.show_row(row, model == "parity-bpe")
        for row in self.superwords.rows:
            self._usual.show_row(row, model == "superbpe")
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

    def show_options(self, options: Options) -> None:
        """Fill the form with a saved run's options."""
        with QSignalBlocker(self):
            self.model.choose(_EXTEND if options.extend else options.model)
            is_listed = options.split in _SPLITS.values()
            self.split.choose(options.split if is_listed else "")
            if not is_listed:
                self.pattern.setText(options.split)
            self._split_was_chosen = options.split != options.family.split
            self.split_note.setText("")
            self.parity.show_options(options)
            self.superwords.show_options(options)
            for number, value in (
                (self.vocab_size, options.vocab_size),
                (self.new_merges, options.new_merges),
                (self.min_frequency, options.min_frequency),
                (self.longest, options.max_token_length or 0),
                (self.held_out, options.held_out * 100),
                (self.memory, options.memory_mb or 0),
            ):
                number.setValue(round(min(value, _LARGEST_NUMBER)))
            if not options.extend:  # An extension has the old tokenizer's, and the field is hidden.
                self.special.setText(" ".join(options.special_tokens))
            self.score.choose(options.wordpiece_score)
            self.end_of_word.choose(options.end_of_word)
            self.digits.choose(options.digits)
            self.indentation.setChecked(options.indentation)
            self.unicode_form.choose(
                next((form for form in ("nfkc", "nfc") if form in options.normalization), "")
            )
            self.lowercase.setChecked("lowercase" in options.normalization)
            self.collapse.setChecked("whitespace" in options.normalization)
            self.coverage.setValue((options.coverage or 0) * 100)
            self.characters.setText(options.characters)
            self.scripts.setText(",".join(options.scripts))
            self.delimiter.setText(options.delimiter)
        self._changed()

    def show_other_texts(self, corpus: Corpus) -> None:
        """Fill in a saved run's held-out files and parallel text."""
        with QSignalBlocker(self):
            self.held_out_files.choose(corpus.held_out)
            self.parity.parallel.choose(corpus.parallel)

    def with_other_texts(self, corpus: Corpus) -> Corpus:
        parallel = self.parity.parallel.paths if self.model.value == "parity-bpe" else ()
        return replace(corpus, held_out=self.held_out_files.paths, parallel=parallel)

    def options(self, temperature: float) -> Options:
        common = Options(
            min_frequency=self.min_frequency.value(),
            max_token_length=self.longest.value() or None,
            held_out=0 if self.held_out_files.paths else self.held_out.value() / 100,
            memory_mb=self.memory.value() or None,
            temperature=temperature,
            delimiter=self.delimiter.text(),
        )
        if self.model.value == _EXTEND:
            return replace(common, extend=self._session.checkpoint, new_merges=self.new_merges.value())
        options = replace(
            common,
            model=self.model.value,
            vocab_size=self.vocab_size.value(),
            special_tokens=tuple(self.special.text().split()),
            end_of_word=self.end_of_word.value if self.model.value == "char-bpe" else "none",
            split=self.split.value or self.pattern.text(),
            digits=self.digits.value,
            indentation=self.indentation.isChecked(),
            normalization=self._normalization(),
            wordpiece_score=self.score.value if self.model.value == "wordpiece" else common.wordpiece_score,
            coverage=self.coverage.value() / 100 or None,
            characters=self.characters.text(),
            scripts=tuple(filter(str.strip, self.scripts.text().split(","))),
        )
        if options.balances_languages:
            return self.parity.added_to(options)
        return self.superwords.added_to(options) if options.crosses_spaces else options
