"""The Inspect page: the text, its tokens, and the details of one."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QButtonGroup, QMenu, QStackedWidget

from inspector.display import shortened
from inspector.gui import samples
from inspector.gui.controls import basics
from inspector.gui.editor.find_bar import FindBar
from inspector.gui.page import Page
from inspector.gui.pages.inspect.details_panel import DetailsPanel
from inspector.gui.pages.inspect.pin import Pin
from inspector.gui.pages.inspect.shorten_panel import ShortenPanel
from inspector.gui.samples import Sample
from inspector.gui.session import Session
from inspector.gui.tokens.suspect_toggle import SuspectToggle
from inspector.gui.tokens.text_marks import Legend
from inspector.gui.tokens.token_cards import TokenCards
from inspector.gui.tokens.token_table import TokenTable
from inspector.gui.tokens.token_text import TokenText
from inspector.gui.transfer import Transfer

_VIEW_TIPS = {
    "Cards": "Each token with its ID and its bytes.",
    "Table": "One row for each token, to sort and export.",
    "IDs": "Only the numbers that the model gets.",
}


class InspectPage(Page):
    """The text above its tokens, with the details of the selected one beside them."""

    name = "inspect"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        document = self.document = session.document
        self.text = TokenText(session, document)
        self.text.setPlaceholderText("Type or paste text here, drop a file, or choose a sample.")
        self.views = {
            "Cards": TokenCards(session, document),
            "Table": TokenTable(session, document),
            "IDs": TokenCards(session, document, ids_only=True),
        }
        self.transfer = Transfer(self, session, self.text)
        self.ids_only = basics.check_box(
            "Replace the text by its IDs",
            False,
            self._show_ids_only,
            "See the text as the model does: as numbers, with no letters.",
        )
        self.details = DetailsPanel(session, self.ids_only)
        self.shorten = ShortenPanel(session, partial(self.show_rewrites, False))
        self._side = QStackedWidget()
        self._side.addWidget(self.details)
        self._side.addWidget(self.shorten)
        self.pin = Pin(session)
        self._text_panel = self._make_text_panel()
        self._tokens_panel = self._make_tokens_panel()
        left = basics.splitter(
            "inspect-left", Qt.Orientation.Vertical, (self._text_panel, 56), (self._tokens_panel, 44)
        )
        basics.column(
            self, basics.splitter("inspect", Qt.Orientation.Horizontal, (left, 66), (self._side, 34))
        )
        basics.add_action(self, "Next Place", lambda: self.marks.step(1), "F3")
        basics.add_action(self, "Previous Place", lambda: self.marks.step(-1), "Shift+F3")
        session.tokenizer_changed.connect(self._describe_tokenizer)
        document.text_changed.connect(lambda: self.caption.say(""))
        document.encoding_changed.connect(self._describe_experiment)

    def _make_check_boxes(self) -> None:
        settings = self.session.settings
        self.whitespace = basics.check_box(
            "Show whitespace",
            settings.show_whitespace,
            self._show_whitespace,
            "Mark spaces as ·, tabs as → and line ends as ↵.",
        )
        self.parse_special = basics.check_box(
            "Parse special tokens",
            settings.parse_special,
            self.session.set_parse_special,
            "On: text such as <|endoftext|> becomes that special token.\nOff: it is encoded like any other text.",
        )
        self.add_special = basics.check_box(
            "",  # Its text names the tokens, so it is set with each tokenizer.
            settings.add_special,
            self.session.set_add_special,
            "Put around the text what the tokenizer adds to every input.",
        )

    def _make_samples_menu(self) -> QMenu:
        menu = QMenu("&Samples", self)
        menu.setToolTipsVisible(True)
        for group in (samples.TEXTS, samples.LESSONS):
            for sample in group:
                action = basics.add_action(menu, sample.title, partial(self._show_sample, sample))
                action.setToolTip(sample.caption)
            menu.addSeparator()
        basics.add_action(menu, "Training, step by step", self.session.lesson_requested.emit)
        return menu

    def _make_text_panel(self) -> basics.Panel:
        self._make_check_boxes()
        self._legend = Legend()
        self.samples = self._make_samples_menu()
        self.caption = basics.Notice(basics.tool_button("Close", lambda: self.caption.say(""), "link"))
        self.experiment = basics.Notice(basics.tool_button("Back to normal", self._end_experiment, "link"))
        self._as_ids = TokenCards(self.session, self.document, ids_only=True)
        self._as_ids.hide()
        self.marks = FindBar(self.document)
        self.text.find_bar = self.marks
        self.shorten_button = basics.tool_button(
            "Shorten", lambda: self.show_rewrites(self.shorten_button.isChecked())
        )
        self.shorten_button.setCheckable(True)
        self.shorten_button.setToolTip(
            "See how the text could take fewer tokens, such as with its JSON minified."
        )
        self.parse_special.toggled.connect(lambda _checked: self.shorten.outdate())
        samples_button = basics.menu_button(self.samples)
        samples_button.setToolTip("Texts to try, and lessons on the usual surprises.")
        panel = basics.Panel(
            "Text", self.whitespace, self.parse_special, self.pin.button, self.shorten_button, samples_button
        )
        self.suspects = SuspectToggle(self.session, self.document)
        footer = basics.row(self._legend, self.suspects, self.add_special)
        basics.fill(
            panel.body, self.caption, self.experiment, self.pin, self.marks, self.text, self._as_ids, footer
        )
        footer.setStretch(0, 1)
        footer.setAlignment(self.suspects, Qt.AlignmentFlag.AlignRight)
        footer.setAlignment(self.add_special, Qt.AlignmentFlag.AlignRight)
        self._describe_tokenizer()
        return panel

    def _make_tokens_panel(self) -> basics.Panel:
        self._stack = QStackedWidget()
        group = QButtonGroup(self)
        self.view_buttons = {}
        for name, view in self.views.items():
            self._stack.addWidget(view)
            button = basics.tool_button(name, partial(self.show_view, name))
            button.setCheckable(True)
            button.setToolTip(_VIEW_TIPS[name])
            group.addButton(button)
            self.view_buttons[name] = button
        saved_view = self.session.settings.view
        self.show_view(saved_view if saved_view in self.views else "Cards")
        decode = basics.tool_button("Decode IDs…", self.transfer.ask_for_ids)
        decode.setToolTip("Paste a list of token IDs, and see their text.")
        panel = basics.Panel(
            "Tokens",
            decode,
            basics.menu_button(self.transfer.copy_menu),
            basics.menu_button(self.transfer.export_menu),
        )
        panel.heading.insertSpacing(1, 12)
        panel.heading.insertLayout(2, basics.row(*self.view_buttons.values()))
        panel.body.addWidget(self._stack)
        return panel

    def show_view(self, name: str) -> None:
        self.session.settings.view = name
        self.view_buttons[name].setChecked(True)
        self._stack.setCurrentWidget(self.views[name])

    def show_rewrites(self, shown: bool) -> None:
        """Put the ways to a shorter prompt in the place of the details, or bring the details back."""
        self.shorten_button.setChecked(shown)
        self._side.setCurrentWidget(self.shorten if shown else self.details)
        if shown:
            self.session.page_requested.emit(self.name)
            self.shorten.table.setFocus()
        else:
            self.focus_main()

    def _describe_tokenizer(self) -> None:
        pipeline = self.document.pipeline
        added = []
        if pipeline:
            added = [
                pipeline.vocabulary.label(token_id) for token_id in pipeline.definition.post_processor.ids
            ]
        self.add_special.setText(basics.caption(shortened(f"Add {' '.join(added)}", 36)))
        self.add_special.setVisible(bool(added))
        self._legend.setVisible(pipeline is not None and pipeline.can_alter)

    def _show_sample(self, sample: Sample) -> None:
        self.document.set_text(sample.read())
        self.document.select_range(sample.place, sample.place)
        self.caption.say(sample.caption)
        self.details.show_tab(sample.tab)
        if sample in samples.LESSONS:  # Its caption speaks of the details.
            self.show_rewrites(False)
        self.session.page_requested.emit(self.name)

    def _show_whitespace(self, shown: bool) -> None:
        self.session.settings.show_whitespace = shown
        self.text.viewport().update()

    def _show_ids_only(self, shown: bool) -> None:
        self._as_ids.setVisible(shown)
        self.text.setVisible(not shown)
        self._describe_experiment()

    def _describe_experiment(self) -> None:
        """An experiment that is left on must never pass for the real thing."""
        notes = []
        model = self.document.pipeline.model if self.document.pipeline else None
        if model and model.merges_in_use < model.merge_count:
            notes.append(
                f"Only the first {model.merges_in_use:,} of {model.merge_count:,} merges are in use."
            )
        if self.ids_only.isChecked():
            notes.append("This is all that the model gets. Try counting letters in it.")
        self.experiment.say(" ".join(notes))

    def _end_experiment(self) -> None:
        self.ids_only.setChecked(False)
        if self.session.opened:
            self.document.switch(self.session.opened.pipeline)

    def start_search(self) -> bool:
        self.marks.start()
        return True

    def focus_main(self) -> None:
        self.text.setFocus()

    @property
    def busy(self) -> bool:
        return self.text.feeding or self.details.timer.isActive() or self.shorten.timer.isActive()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Take the keys that the token views leave. Escape is the way out of the text, where Tab types."""
        view = self.views[self.session.settings.view]
        if event.key() == Qt.Key.Key_Escape:
            other = view if self.text.hasFocus() else self.text
            other.setFocus()
        elif view.hasFocus() and event.matches(QKeySequence.StandardKey.Copy):
            self.transfer.copy_ids()
        elif view.hasFocus() and event.matches(QKeySequence.StandardKey.Paste):
            self.transfer.paste_ids()
        else:
            event.ignore()
