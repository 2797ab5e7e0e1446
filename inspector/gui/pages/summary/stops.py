"""The tokens at which generation stops, and why."""

from functools import partial

from PySide6.QtWidgets import QWidget

from inspector.analysis import summary
from inspector.display import quoted
from inspector.editing.edits import AddStop, RemoveStop
from inspector.gui.controls import basics
from inspector.gui.editing.token_edits import choose_and_edit, edit_token
from inspector.gui.pages.summary.section import Section, link, note
from inspector.gui.pages.summary.token_rows import TokenRows
from inspector.gui.session import Opened, Session

_MAX_ROWS = 30


class StopsSection(Section):
    """One row for each stop token."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Stop tokens", "A reply ends when the model writes one of these")
        choose = partial(choose_and_edit, self, session, "Choose a token to stop at", AddStop)
        self.heading.addWidget(link("Add…", "Add a stop token", choose))

    def describe(self, opened: Opened) -> QWidget:
        stops = summary.stops(opened.checkpoint)
        rows = TokenRows(self.session, opened)
        for stop in stops[:_MAX_ROWS]:
            remove = partial(edit_token, self.session, stop.id, RemoveStop)
            # EOS is listed even where the model's own files do not stop at it.
            is_removable = stop.id in opened.checkpoint.stop_ids
            tools = [link("Remove", f"No longer stop at ID {stop.id}", remove)] if is_removable else []
            rows.add(stop.id, stop.reason, missing=f"ID {stop.id}", tools=tools)
        parts = [rows if stops else note("The files name no token that ends a reply.")]
        if len(stops) > _MAX_ROWS:
            parts.append(note(f"and {len(stops) - _MAX_ROWS:,} more, under Special and added tokens"))
        ollama = opened.checkpoint.ollama
        if ollama and ollama.stop_strings:
            parts.append(note(f"Ollama also stops at {', '.join(map(quoted, ollama.stop_strings))}."))
        return basics.stack(*parts)
