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

_MOST_CHARACTERS = 24


def _marker(role: str, text: str) -> str:
    colours = theme.current()
    style = (
        f"color:{colours.warning};text-decoration:underline"
        if role == "continuation"
        else f"color:{colours.accent};font-weight:bold"
    )
    return f'<span style="{style}">{text}</span>'


def _byte_row(document: Document, byte: Byte) -> str:
    holder = "<td></td>"
    if byte.token is not None:
        token_id, (ground, ink) = int(document.encoding.ids[byte.token]), document.colours_of(byte.token)
        number = link(f"token:{token_id}", str(token_id), ink.name())
        holder = f'<td bgcolor="{ground.name()}">&nbsp;{number}&nbsp;</td>'
    font, muted = theme.mono(13).family(), theme.current().muted
    bits = (
        f'<font face="{font}">{byte.value:02X} {_marker(byte.role, byte.marker)}{byte.payload}</font>&nbsp;'
    )
    return f'<tr><td></td><td>{bits}</td><td style="color:{muted}">{byte.role}&nbsp;</td>{holder}</tr>'


def _rows(document: Document, each: Character) -> str:
    heading = f"U+{ord(each.character):04X} {html.escape(each.name)}"
    glyph = html.escape(text_label(each.character)) if len(text_label(each.character)) < 3 else "□"
    return f'<tr><td><big>{glyph}</big></td><td colspan="3" valign="middle">{heading}</td></tr>' + "".join(
        _byte_row(document, byte) for byte in each.bytes
    )


class CharactersView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._document, self.text = session.document, linked_label(session)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        basics.column(self, self.text, None)

    def show_selection(self) -> None:
        document, selection = self._document, self._document.selection
        start, end = selection.start, selection.end
        if start == end and selection.current is not None:
            start, end = document.encoding.spans[selection.current].tolist()
        if start == end or document.pipeline is None:
            self.text.setText("Select a token or some text to see its characters.")
            return
        shown = characters(
            document.pipeline.vocabulary,
            document.text,
            document.encoding,
            start,
            min(end, start + _MOST_CHARACTERS),
        )
        key = (
            f"The {_marker('lead', 'first bits')} of a character say how many bytes it has, "
            f"{_marker('continuation', '10')} marks "
            "a continuation, and the rest spell the code point. "
            "Each byte is followed by the ID of the token that holds it."
        )
        more = f"<p>And {end - start - _MOST_CHARACTERS:,} more.</p>" * (end - start > _MOST_CHARACTERS)
        table = "".join(_rows(document, each) for each in shown)
        self.text.setText(
            f'<p style="color:{theme.current().muted}">{key}</p><table cellspacing="3">{table}</table>{more}'
        )
