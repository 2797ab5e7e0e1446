"""The tokens at which generation stops, and why."""

from PySide6.QtWidgets import QWidget

from inspector.analysis import summary
from inspector.display import quoted
from inspector.gui.controls import basics
from inspector.gui.pages.summary.section import Section, note
from inspector.gui.pages.summary.token_rows import TokenRows
from inspector.gui.session import Opened, Session

_MAX_ROWS = 30


class StopsSection(Section):
    """One row for each stop token."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Stop tokens", "A reply ends when the model writes one of these")

    def describe(self, opened: Opened) -> QWidget:
        stops = summary.stops(opened.checkpoint)
        rows = TokenRows(self.session, opened)
        for stop in stops[:_MAX_ROWS]:
            rows.add(stop.id, stop.reason, missing=f"ID {stop.id}")
        parts = [rows if stops else note("The files name no token that ends a reply.")]
        if len(stops) > _MAX_ROWS:
            parts.append(note(f"and {len(stops) - _MAX_ROWS:,} more, under Special and added tokens"))
        ollama = opened.checkpoint.ollama
        if ollama and ollama.stop_strings:
            parts.append(note(f"Ollama also stops at {', '.join(map(quoted, ollama.stop_strings))}."))
        return basics.stack(*parts)
