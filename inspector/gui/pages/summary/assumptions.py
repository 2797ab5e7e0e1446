"""What the files leave open, what was assumed about it, and the menus that change that."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QBoxLayout, QMenu, QWidget

from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless
from inspector.engine.stages.patterns import NAMED
from inspector.formats.presets import Preset
from inspector.formats.table import RANK_FILE
from inspector.formats.tiktoken.known_files import RANK_PRESETS
from inspector.gui import dialogs
from inspector.gui.controls import basics
from inspector.gui.pages.summary.section import Section
from inspector.gui.session import Opened, Session

# The assumptions that a switch in the preset overrides. Each has its menu's items, with the switch that
# an item sets, or "" for none.
_SWITCHES = {
    "special tokens": {"Assume them": "", "Assume none": "no-special"},
    "case": {"Judge by the tokens": "", "Cased": "cased", "Uncased": "uncased"},
    "blank lines": {"Give each an ID": "", "Skip them": "skip-blank"},
}


def _split_names(checkpoint: Checkpoint) -> list[str]:
    """Return the named ways of splitting text that this tokenizer can be opened with."""
    if checkpoint.format == RANK_FILE.title:
        return list(RANK_PRESETS | NAMED)
    return list(NAMED)


class AssumptionsSection(Section):
    """One row for each assumption. It is hidden if the files say everything."""

    def __init__(self, session: Session) -> None:
        super().__init__(
            session, "Assumptions", "What the files do not say, and what was chosen in its place"
        )

    def describe(self, opened: Opened) -> QWidget:
        self.setHidden(not opened.checkpoint.assumptions)
        content = QWidget()
        rows = [self._assumption_row(content, opened, topic) for topic in opened.checkpoint.assumptions]
        basics.column(content, *rows, spacing=4)
        return content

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
            button = basics.menu_button(menu)
            basics.restyle(button, "role", "link")
            button.setToolTip("Open the same files again with another choice. They are not changed.")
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
