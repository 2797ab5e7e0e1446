"""Everything about one token, with links to its rows in the other pages."""

import json

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QStackedLayout, QVBoxLayout, QWidget

from inspector.analysis.explaining.what_if import look_alikes
from inspector.display import counted, harmless, hex_bytes, shortened
from inspector.engine.text.scripts import token_script
from inspector.engine.vocabulary import Kind, Vocabulary
from inspector.gui import theme
from inspector.gui.controls import basics, exporting
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.links import link, linked_label
from inspector.gui.tokens.merge_tree import MergeTree

_MONOSPACED_FACTS = ("Bytes", "In the file", "Made by", "Look-alikes")
_UNMERGED = {
    Kind.BYTE: "no merge: it is a base symbol",
    Kind.SPECIAL: "no merge: it is matched whole",
    Kind.ADDED: "no merge: it is matched whole",
}


def _spelling_in_file(vocabulary: Vocabulary, token_id: int) -> str:
    """Return a token as a JSON file spells it, with zero-width spaces at which a long one can wrap."""
    spelling = shortened(vocabulary.spelling(token_id), 200)
    quoted = harmless(json.dumps(spelling, ensure_ascii=False))
    return "\u200b".join(quoted[start : start + 24] for start in range(0, len(quoted), 24))


def _describe_kind(vocabulary: Vocabulary, token_id: int) -> str:
    data = vocabulary.bytes_of(token_id)
    parts = (vocabulary.kind(token_id), counted(len(data), "byte"), token_script(data))
    return " · ".join(part for part in parts if part)


def _made_by(opened: Opened, token_id: int, rule: int | None) -> str:
    """Return links to a merge and its two parts, or else why the token has no merge."""
    vocabulary = opened.pipeline.vocabulary
    if rule is None:
        return _UNMERGED.get(vocabulary.kind(token_id), "no merge")
    parts = [
        link(f"token:{part}", shortened(vocabulary.label(part), 20)) for part in opened.graph.parts(rule)
    ]
    return link(f"merge:{rule}", f"merge #{rule + 1}") + " &nbsp;" + " + ".join(parts)


def _link_with_id(vocabulary: Vocabulary, token_id: int) -> str:
    label = shortened(vocabulary.label(token_id), 20)
    return link(f"token:{token_id}", f"{label}\u00a0{token_id}")


class TokenDetails(QWidget):
    """A panel with one token's chip, ID, facts and merge tree. A page can add widgets around the tree."""

    def __init__(
        self, session: Session, filler: QWidget | None = None, *, above_tree: QWidget | None = None
    ) -> None:
        """`filler` goes below the tree, and takes the height that is left."""
        super().__init__()
        self.chip = basics.label()
        self.chip.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.token_id = linked_label(session)
        self.facts = {
            "Bytes": basics.label(wrap=True),
            "In the file": basics.label(wrap=True),
            "Kind": basics.label(wrap=True),
            "Made by": linked_label(session),
            "Look-alikes": linked_label(session),
            "Embedding": linked_label(session),
            "In the text": basics.label(wrap=True),
        }
        self._form = self._make_form()
        self.tree = MergeTree(session)
        self.tree_title = basics.stack(
            basics.row(basics.label("Merge tree", "title"), None, exporting.button(self.tree.export))
        )
        self.empty_message = basics.label(role="muted", wrap=True)
        self.empty_message.setAlignment(Qt.AlignmentFlag.AlignCenter)

        id_column = basics.fill(QVBoxLayout(), basics.label("ID", "muted"), self.token_id)
        id_column.setSpacing(0)
        heading = basics.row(self.chip, id_column, None)
        heading.setSpacing(14)
        content = QWidget()
        layout = basics.column(content, heading, spacing=10)
        layout.addLayout(self._form)
        if above_tree is not None:
            layout.addWidget(above_tree)
        basics.fill(layout, self.tree_title, self.tree)
        if filler is None:
            layout.addStretch(1)
        else:
            layout.addWidget(filler, 1)
        self._details = basics.scrolled(content)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.empty_message)
        self._stack.addWidget(self._details)

    def _make_form(self) -> QFormLayout:
        form = QFormLayout(horizontalSpacing=14, verticalSpacing=4)
        for name, value in self.facts.items():
            title = basics.label(name, "muted")
            title.setAlignment(Qt.AlignmentFlag.AlignTop)
            form.addRow(title, value)
        return form

    def show_nothing(self, empty_message: str) -> None:
        self.empty_message.setText(empty_message)
        self._stack.setCurrentWidget(self.empty_message)

    def show_token(
        self, opened: Opened, token_id: int, place: str, *, colour: int = 1, rule: int | None = None
    ) -> None:
        """Show a token. `place` says where it is in the text, and `rule` picks one of its merges."""
        vocabulary = opened.pipeline.vocabulary
        if rule is None and token_id not in vocabulary.added:
            rule = opened.graph.made_by(token_id)
        self._show_heading(vocabulary, token_id, colour)
        self._show_facts(opened, token_id, place=place, rule=rule)
        self.tree_title.setVisible(rule is not None)
        self.tree.setVisible(rule is not None)
        self.tree.show_tree(opened.graph, token_id, rule)
        self._stack.setCurrentWidget(self._details)

    def _show_facts(self, opened: Opened, token_id: int, *, place: str, rule: int | None) -> None:
        vocabulary = opened.pipeline.vocabulary
        alike = look_alikes(vocabulary, token_id)
        texts = {
            "Bytes": shortened(hex_bytes(vocabulary.bytes_of(token_id)), 192),
            "In the file": _spelling_in_file(vocabulary, token_id),
            "Kind": _describe_kind(vocabulary, token_id),
            "Made by": _made_by(opened, token_id, rule),
            "Look-alikes": " &nbsp; ".join(_link_with_id(vocabulary, other) for other in alike),
            "Embedding": link(f"row:{token_id}", "its row and neighbours"),
            "In the text": place,
        }
        for name, text in texts.items():
            self.facts[name].setText(text)
        for name in _MONOSPACED_FACTS:
            self.facts[name].setFont(theme.mono(theme.zoomed(13)))
        self._form.setRowVisible(self.facts["Made by"], len(opened.graph.table) > 0)
        self._form.setRowVisible(self.facts["Look-alikes"], bool(alike))

    def _show_heading(self, vocabulary: Vocabulary, token_id: int, colour: int) -> None:
        label = shortened(vocabulary.label(token_id), 16)
        ground, ink = theme.current().token_colours(colour, special=bool(vocabulary.special[token_id]))
        self.chip.setFont(theme.mono(theme.zoomed(22 if len(label) < 12 else 17)))
        self.chip.setStyleSheet(
            f"background:{ground.name()};color:{ink.name()};border-radius:8px;padding:6px 16px"
        )
        self.chip.setText(label)
        self.token_id.setFont(theme.mono(theme.zoomed(18), bold=True))
        self.token_id.setText(link(f"token:{token_id}", str(token_id)))
