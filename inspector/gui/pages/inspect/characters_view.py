"""The selected characters, down to their bits."""

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from inspector.analysis.characters import Byte, Character, characters
from inspector.display import text_label
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.document import Document
from inspector.gui.session import Session
from inspector.gui.tokens.links import link, linked_label

_MAX_CHARACTERS = 24
_MAX_GLYPH_LENGTH = 2  # A longer label is an escape, which would not fit the glyph's column.


def _marker(role: str, bits: str) -> str:
    """Style the leading bits of a UTF-8 byte, which say what role it has."""
    colours = theme.current()
    if role == "continuation":
        style = f"color:{colours.warning};text-decoration:underline"
    else:
        style = f"color:{colours.accent};font-weight:bold"
    return f'<span style="{style}">{bits}</span>'


def _token_cell(document: Document, index: int | None) -> str:
    """Return the table cell with the ID of the token at this index."""
    if index is None:
        return "<td></td>"
    token_id = int(document.encoding.ids[index])
    ground, ink = document.colours_of(index)
    number = link(f"token:{token_id}", str(token_id), ink.name())
    return f'<td bgcolor="{ground.name()}">&nbsp;{number}&nbsp;</td>'


def _byte_row(document: Document, byte: Byte) -> str:
    font = theme.mono(13).family()
    bits = f"{_marker(byte.role, byte.marker)}{byte.payload}"
    value_cell = f'<td><font face="{font}">{byte.value:02X} {bits}</font>&nbsp;</td>'
    role_cell = f'<td style="color:{theme.current().muted}">{byte.role}&nbsp;</td>'
    return f"<tr><td></td>{value_cell}{role_cell}{_token_cell(document, byte.token)}</tr>"


def _character_rows(document: Document, character: Character) -> str:
    """Return a row that names the character, and one for each of its bytes."""
    label = text_label(character.character)
    glyph = html.escape(label) if len(label) <= _MAX_GLYPH_LENGTH else "□"
    name = f"U+{ord(character.character):04X} {html.escape(character.name)}"
    heading = f'<tr><td><big>{glyph}</big></td><td colspan="3" valign="middle">{name}</td></tr>'
    return heading + "".join(_byte_row(document, byte) for byte in character.bytes)


def _legend() -> str:
    text = (
        f"The {_marker('lead', 'first bits')} of a character say how many bytes it has, "
        f"{_marker('continuation', '10')} marks a continuation, and the rest spell the code point. "
        "Each byte is followed by the ID of the token that holds it."
    )
    return f'<p style="color:{theme.current().muted}">{text}</p>'


class CharactersView(QWidget):
    """The Characters tab: each selected character's name and bytes, and the tokens that hold them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._document = session.document
        self.text = linked_label(session)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        basics.column(self, self.text, None)

    def show_selection(self) -> None:
        document = self._document
        selection = document.selection
        start, end = selection.start, selection.end
        if start == end and selection.current is not None:
            start, end = document.encoding.spans[selection.current].tolist()
        if start == end or document.pipeline is None:
            self.text.setText("Select a token or some text to see its characters.")
            return
        shown_end = min(end, start + _MAX_CHARACTERS)
        shown = characters(document.pipeline.vocabulary, document.text, document.encoding, start, shown_end)
        rows = "".join(_character_rows(document, character) for character in shown)
        more = f"<p>And {end - shown_end:,} more.</p>" if end > shown_end else ""
        self.text.setText(f'{_legend()}<table cellspacing="3">{rows}</table>{more}')
