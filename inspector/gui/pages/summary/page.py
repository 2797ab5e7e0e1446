"""The Summary page: what the open tokenizer is made of, and what was assumed about it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QMenu, QWidget

from inspector.analysis import summary
from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted, harmless, shortened
from inspector.engine.stages.patterns import NAMED
from inspector.formats.presets import Preset
from inspector.formats.table import RANK_FILE
from inspector.formats.tiktoken.known_files import RANK_PRESETS
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.controls.table import Column
from inspector.gui.page import Page
from inspector.gui.saving import SaveMenu
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.reading_links import ReadingLinks
from inspector.gui.tokens.special_tokens import SpecialTokens

# The assumptions that a switch in the preset overrides. Each has its menu's items, with the switch that
# an item sets, or "" for none.
_SWITCHES = {
    "special tokens": {"Assume them": "", "Assume none": "no-special"},
    "case": {"Judge by the tokens": "", "Cased": "cased", "Uncased": "uncased"},
    "blank lines": {"Give each an ID": "", "Skip them": "skip-blank"},
}
_MATCHING_TIP = """How the token is found in a text.
special: only while special tokens are parsed
added: always
lstrip, rstrip: it takes the spaces to its left, or its right
single_word: never inside a word
normalized: after the text has been normalized"""


def _facts_form(rows: Iterable[tuple[str, list[str]]]) -> forms.Form:
    form = forms.Form()
    for title, lines in rows:
        text = "\n".join(harmless(shortened(line, 400)) for line in lines)
        if text:
            form.add(title, basics.label(text, wrap=True))
        else:
            form.add(title, basics.label("none", "muted", wrap=True))
    return form


def _overview(opened: Opened) -> Iterable[tuple[str, list[str]]]:
    """Yield the title and the lines of each fact about a tokenizer as a whole."""
    checkpoint = opened.checkpoint
    yield "Name", [checkpoint.name]
    yield "Format", [checkpoint.format or "made here"]
    if checkpoint.tokenizer_class:
        yield "Class", [checkpoint.tokenizer_class]
    yield "Vocabulary", [counted(len(opened.pipeline.vocabulary), "token")]
    if checkpoint.context_length:
        yield "Context", [counted(checkpoint.context_length, "token")]
    templates = [f"{name}, from {template.source}" for name, template in checkpoint.templates.items()]
    yield "Chat template", templates
    if checkpoint.files:
        # A zero-width space lets a long path wrap.
        yield "Folder", [str(checkpoint.files[0].absolute().parent).replace("/", "/\u200b")]
        yield "Files", [", ".join(path.name for path in checkpoint.files)]
    for name, value in checkpoint.stored_settings.items():
        yield name.capitalize(), [f"{value}: stored in the file, and not applied to anything counted here"]


def _split_names(checkpoint: Checkpoint) -> list[str]:
    """Return the named ways of splitting text that this tokenizer can be opened with."""
    if checkpoint.format == RANK_FILE.title:
        return list(RANK_PRESETS | NAMED)
    return list(NAMED)


class SummaryPage(Page):
    """The tokenizer's facts, assumptions and stages at the left, and its special tokens at the right."""

    name = "summary"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.changers: dict[str, QMenu] = {}  # the menu that changes an assumption, by its topic
        self._area = basics.scrolled(basics.label("Opening a tokenizer…", "muted"))
        save_menu = SaveMenu("Save as", self, session, lambda: session.checkpoint)
        self.about = basics.Panel("Tokenizer", basics.menu_button(save_menu))
        self.readings = ReadingLinks(session)
        self.about.body.addWidget(self._area, stretch=1)
        self.about.body.addWidget(self.readings)
        self.tokens = SpecialTokens(
            session, Column("Matching", self._flags, width=150, tip=_MATCHING_TIP, muted=True)
        )
        special = basics.Panel("Special and added tokens")
        special.body.addWidget(self.tokens, stretch=1)
        splitter = basics.splitter(self.name, Qt.Orientation.Horizontal, (self.about, 50), (special, 50))
        basics.column(self, splitter)
        session.tokenizer_changed.connect(self._describe)
        self._describe()

    def _flags(self, token_id: int) -> str:
        opened = self.session.opened
        return summary.flags_of(opened.pipeline.vocabulary.added.get(token_id)) if opened else ""

    def _describe(self) -> None:
        self.readings.setVisible(self.readings.applies)
        opened = self.session.opened
        if opened is None:
            return
        self.changers = {}
        content = QWidget()
        content.setObjectName("plain")
        layout = basics.column(content, _facts_form(_overview(opened)), spacing=10)
        layout.addWidget(basics.label("Assumptions", "title"))
        for topic in opened.checkpoint.assumptions:
            layout.addLayout(self._assumption_row(content, opened, topic))
        if not opened.checkpoint.assumptions:
            layout.addWidget(basics.label("None: the files say everything.", "muted"))
        stages = _facts_form(summary.stages(opened.pipeline))
        basics.fill(layout, basics.label("Pipeline", "title"), stages, None)
        self._replace_content(content)

    def _replace_content(self, content: QWidget) -> None:
        # The scroll area would delete the old content at once, while one of its menus may still be running.
        if old := self._area.takeWidget():
            old.deleteLater()
            old.setParent(self)
            old.hide()
        self._area.setWidget(content)

    def _assumption_row(self, parent: QWidget, opened: Opened, topic: str) -> QBoxLayout:
        """Return an assumption, with a menu if opening the files with another preset can change it."""
        label = basics.label(harmless(opened.checkpoint.assumptions[topic]), "warning", wrap=True)
        row = basics.row(label)
        row.setStretchFactor(label, 1)
        if opened.source and (topic == "split" or topic in _SWITCHES):
            menu = QMenu("Change", parent)
            if topic == "split":
                self._offer_splits(menu, opened)
            else:
                self._offer_switches(menu, opened, _SWITCHES[topic])
            self.changers[topic] = menu
            button = basics.menu_button(menu)
            basics.restyle(button, "role", "link")
            row.addWidget(button)
        return row

    def _offer_splits(self, menu: QMenu, opened: Opened) -> None:
        def split_by(split: str) -> None:
            self._reopen(opened, replace(Preset.of(opened.preset), split=split))

        def ask_for_pattern() -> None:
            dialogs.ask_for_line(self, "Split", "Type a regular expression.", split_by)

        basics.add_action(menu, "As the files suggest", partial(split_by, ""))
        for name in _split_names(opened.checkpoint):
            basics.add_action(menu, name, partial(split_by, name))
        basics.add_action(menu, "A Pattern…", ask_for_pattern)

    def _offer_switches(self, menu: QMenu, opened: Opened, choices: dict[str, str]) -> None:
        preset = Preset.of(opened.preset)
        unrelated = preset.switches - set(choices.values())
        for title, switch in choices.items():
            switches = unrelated | {switch} if switch else unrelated
            basics.add_action(menu, title, partial(self._reopen, opened, replace(preset, switches=switches)))

    def _reopen(self, opened: Opened, preset: Preset) -> None:
        self.session.open_tokenizer(opened.source, str(preset))

    def focus_main(self) -> None:
        self.tokens.setFocus()
