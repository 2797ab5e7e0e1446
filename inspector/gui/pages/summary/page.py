"""The Summary page: what the open tokenizer is made of, and what was assumed about it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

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
from inspector.gui.tokens.special_tokens import SpecialTokens

# For each kind of assumption that switches settle: the choices, and the switch that each sets.
_SWITCHES = {
    "special tokens": {"Assume them": "", "Assume none": "no-special"},
    "case": {"Judge by the tokens": "", "Cased": "cased", "Uncased": "uncased"},
    "blank lines": {"Give each an ID": "", "Skip them": "skip-blank"},
}


def _facts(rows: Iterable[tuple[str, list[str]]]) -> forms.Form:
    form = forms.Form()
    for title, lines in rows:
        text = "\n".join(harmless(shortened(line, 400)) for line in lines)
        form.add(title, basics.label(text or "none", "" if text else "muted", wrap=True))
    return form


def _overview(opened: Opened) -> Iterable[tuple[str, list[str]]]:
    checkpoint = opened.checkpoint
    yield "Name", [checkpoint.name]
    yield "Format", [checkpoint.format or "made here"]
    yield "Vocabulary", [counted(len(opened.pipeline.vocabulary), "token")]
    if checkpoint.context_length:
        yield "Context", [counted(checkpoint.context_length, "token")]
    yield (
        "Chat template",
        [f"{name}, from {template.source}" for name, template in checkpoint.templates.items()],
    )
    if checkpoint.files:
        # A zero-width space lets a long path wrap.
        yield "Folder", [str(checkpoint.files[0].absolute().parent).replace("/", "/\u200b")]
        yield "Files", [", ".join(path.name for path in checkpoint.files)]
    for name, value in checkpoint.stored_settings.items():
        yield name.capitalize(), [f"{value}: stored in the file, and not applied to anything counted here"]


class SummaryPage(Page):
    name = "summary"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.changers: dict[str, QMenu] = {}
        self._area = basics.scrolled(basics.label("Opening a tokenizer…", "muted"))
        self.about = basics.Panel(
            "Tokenizer", basics.menu_button(SaveMenu("Save as", self, session, lambda: session.checkpoint))
        )
        self.about.body.addWidget(self._area, 1)
        self.tokens = SpecialTokens(session, Column("Matching", self._flags, 150, muted=True))
        special = basics.Panel("Special and added tokens")
        special.body.addWidget(self.tokens, 1)
        basics.column(
            self, basics.splitter(self.name, Qt.Orientation.Horizontal, (self.about, 50), (special, 50))
        )
        session.tokenizer_changed.connect(self._describe)
        self._describe()

    def _flags(self, token_id: int) -> str:
        opened = self.session.opened
        return summary.flags_of(opened.pipeline.vocabulary.added.get(token_id)) if opened else ""

    def _describe(self) -> None:
        if not (opened := self.session.opened):
            return
        content, checkpoint, self.changers = QWidget(), opened.checkpoint, {}
        layout = basics.column(
            content, _facts(_overview(opened)), basics.label("Assumptions", "title"), spacing=10
        )
        for topic, assumption in checkpoint.assumptions.items():
            row = basics.row(basics.label(harmless(assumption), "warning", wrap=True))
            row.setStretch(0, 1)
            if opened.source and (topic == "split" or topic in _SWITCHES):
                self.changers[topic] = self._changer(content, opened, topic)
                basics.restyle(button := basics.menu_button(self.changers[topic]), "role", "link")
                row.addWidget(button)
            layout.addLayout(row)
        if not checkpoint.assumptions:
            layout.addWidget(basics.label("None: the files say everything.", "muted"))
        basics.fill(layout, basics.label("Pipeline", "title"), _facts(summary.stages(opened.pipeline)), None)
        content.setObjectName("plain")
        if old := self._area.takeWidget():
            old.deleteLater()  # not at once: one of its menus may be what led here
            old.setParent(self)
            old.hide()
        self._area.setWidget(content)

    def _changer(self, parent: QWidget, opened: Opened, topic: str) -> QMenu:
        menu, preset = QMenu("Change", parent), Preset.of(opened.preset)

        def reopen(changed: Preset) -> None:
            self.session.open_tokenizer(opened.source, str(changed))

        def split_by(split: str) -> None:
            reopen(replace(preset, split=split))

        if topic == "split":
            basics.add_action(menu, "As the files suggest", partial(split_by, ""))
            for name in _splits(opened.checkpoint):
                basics.add_action(menu, name, partial(split_by, name))
            basics.add_action(
                menu,
                "A Pattern…",
                lambda: dialogs.ask_for_line(self, "Split", "Type a regular expression.", split_by),
            )
        for text, switch in (choices := _SWITCHES.get(topic, {})).items():
            switches = preset.switches - set(choices.values()) | {switch} - {""}
            basics.add_action(menu, text, partial(reopen, replace(preset, switches=switches)))
        return menu

    def focus_main(self) -> None:
        self.tokens.setFocus()


def _splits(checkpoint: Checkpoint) -> list[str]:
    return [*(RANK_PRESETS | NAMED if checkpoint.format == RANK_FILE.title else NAMED)]
