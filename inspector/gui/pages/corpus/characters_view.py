"""The characters that the tokenizer loses, spells in bytes or splits."""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from inspector.analysis.auditing.audit import CharacterCount, CorpusAudit
from inspector.analysis.auditing.places import character_finder
from inspector.display import text_label
from inspector.engine.text.scripts import script_of
from inspector.gui.controls import basics, forms
from inspector.gui.controls.table import Column, Table
from inspector.gui.pages.corpus.places_panel import PlacesPanel
from inspector.gui.pages.corpus.view import View, count_column, export_button
from inspector.gui.session import Session


class _Fate(NamedTuple):
    """One thing that can happen to a character."""

    title: str
    characters: Callable[[CorpusAudit], list[CharacterCount]]
    meaning: str
    if_none: str


_LOST = _Fate(
    title="Lost",
    characters=lambda audit: audit.lost,
    meaning="These became the unknown token or were dropped, so the model never sees them.",
    if_none="No character is lost.",
)
_FATES = (
    _LOST,
    _Fate(
        title="Byte fallback",
        characters=lambda audit: audit.fallback,
        meaning="The vocabulary lacks these, so each is spelled in byte tokens such as <0xE2>.",
        if_none="No character falls back to bytes.",
    ),
    _Fate(
        title="Split",
        characters=lambda audit: audit.split,
        meaning="The bytes of each of these are divided between tokens.",
        if_none="No character is split.",
    ),
)


class CharactersView(View):
    """A table in which a row's key is the character's place in the chosen list."""

    has_places = True

    def __init__(self, session: Session, places: PlacesPanel) -> None:
        super().__init__(session)
        self._places = places
        self._listed: list[CharacterCount] = []
        self.which = forms.Choice({}, self._list)
        self.which.setMinimumContentsLength(18)
        self.which.setAccessibleName("Which characters")
        self.which.setToolTip("What happens to the characters. The number is that of different ones.")
        self.note = basics.label(role="muted", wrap=True)

        def character(row: int) -> str:
            return self._listed[row].character

        columns = [
            Column("Character", lambda row: text_label(character(row)), 92, tip="The character", fixed=True),
            count_column("Count", lambda row: self._listed[row].occurrences, "How often this happens to it"),
            Column(
                "Script", lambda row: script_of(character(row)), 110, tip="Its writing system", muted=True
            ),
            Column(
                "Name",
                lambda row: f"U+{ord(character(row)):04X} {unicodedata.name(character(row), '').lower()}",
                240,
                tip="Its code point, and its name in Unicode",
                muted=True,
            ),
        ]
        self.table = Table(session, "Characters", columns)
        basics.column(self, basics.row(self.which, None, export_button(self.table)), self.table, self.note)
        self.table.chosen.connect(self.show_places)

    def refresh(self) -> None:
        if audit := self.audit:
            titles = {f"{fate.title} ({len(fate.characters(audit)):,})": fate for fate in _FATES}
            self.which.offer(titles, next((fate for fate in _FATES if fate.characters(audit)), _LOST))
        self._list()

    def _list(self) -> None:
        self.table.show_rows(range(0))
        if self.audit is None:
            return
        fate = self.which.value
        self._listed = fate.characters(self.audit)
        self.note.setText(fate.meaning if self._listed else "")
        self.table.show_rows(range(len(self._listed)), fate.if_none)
        if not self.table.choose(0):
            self.show_places()

    def show_places(self) -> None:
        if not self.isVisible():
            return
        row = self.table.current_key
        if self.audit is None or row is None:
            self._places.say("Choose a character to see where it occurs.")
            return
        character = self._listed[row].character
        lost_by = self.audit.checkpoint.pipeline if self.which.value is _LOST else None
        self._places.look_for(text_label(character), character_finder(character, lost_by))
