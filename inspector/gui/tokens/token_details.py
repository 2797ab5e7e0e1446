"""Everything about one token, with links to its rows in the other pages."""

import json

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QStackedLayout, QVBoxLayout, QWidget

from inspector.analysis.explaining.what_if import look_alikes
from inspector.display import counted, harmless, hex_bytes, shortened
from inspector.engine.text.scripts import token_script
from inspector.engine.vocabulary import Kind
from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.editor.line_geometry import RIGHT_TO_LEFT
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.links import link, linked_label
from inspector.gui.tokens.merge_tree import MergeTree

_FACTS = ("Bytes", "In the file", "Kind", "Made by", "Look-alikes", "In the text")
_UNMERGED = {
    Kind.BYTE: "no merge: it is a base symbol",
    Kind.SPECIAL: "no merge: it is matched whole",
    Kind.ADDED: "no merge: it is matched whole",
}


class TokenDetails(QWidget):
    def __init__(self, session: Session, *below: QWidget, above_tree: QWidget | None = None) -> None:
        super().__init__()
        self._session = session
        self.chip, self.token_id = basics.label(), linked_label(session)
        self.chip.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.facts = {name: basics.label(wrap=True) for name in _FACTS} | {
            name: linked_label(session) for name in ("Made by", "Look-alikes")
        }
        self.tree_title, self.tree = basics.label("Merge tree", "title"), MergeTree(session)
        self.empty_message = basics.label(role="muted", wrap=True)
        self.empty_message.setAlignment(Qt.AlignmentFlag.AlignCenter)

        number = basics.fill(QVBoxLayout(), basics.label("ID", "muted"), self.token_id)
        number.setSpacing(0)
        heading = basics.row(self.chip, number, None)
        heading.setSpacing(14)
        content = QWidget()
        layout = basics.column(content, heading, spacing=10)
        layout.addLayout(self._form())
        basics.fill(layout, *[above_tree] * bool(above_tree), self.tree_title, self.tree, *below, None)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.empty_message)
        self._stack.addWidget(basics.scrolled(content))

    def _form(self) -> QFormLayout:
        form = self._rows = QFormLayout(horizontalSpacing=14, verticalSpacing=4)
        for name, value in self.facts.items():
            title = basics.label(name, "muted")
            title.setAlignment(Qt.AlignmentFlag.AlignTop)
            form.addRow(title, value)
        return form

    def show_nothing(self, empty_message: str) -> None:
        self.empty_message.setText(empty_message)
        self._stack.setCurrentIndex(0)

    def show_token(
        self, opened: Opened, token_id: int, place: str, *, colour: int = 1, rule: int | None = None
    ) -> None:
        """Show a token. `place` says where it is in the text, and `rule` picks one of its merges."""
        vocabulary = opened.pipeline.vocabulary
        data, kind = vocabulary.bytes_of(token_id), vocabulary.kind(token_id)
        if rule is None and token_id not in vocabulary.added:
            rule = opened.graph.made_by(token_id)
        self._show_heading(
            shortened(vocabulary.label(token_id), 16), token_id, colour, bool(vocabulary.special[token_id])
        )
        spelling = harmless(json.dumps(shortened(vocabulary.spelling(token_id), 200), ensure_ascii=False))
        alike = look_alikes(vocabulary, token_id)
        texts = (
            shortened(hex_bytes(data), 192),
            # A zero-width space lets a long spelling wrap.
            "\u200b".join(spelling[at : at + 24] for at in range(0, len(spelling), 24)),
            " · ".join(filter(None, (kind, counted(len(data), "byte"), token_script(data)))),
            _UNMERGED.get(kind, "no merge") if rule is None else self._merge_links(opened, rule),
            " &nbsp; ".join(
                link(f"token:{other}", f"{shortened(vocabulary.label(other), 20)}\u00a0{other}")
                for other in alike
            ),
            place,
        )
        for name, text in zip(_FACTS, texts, strict=True):
            self.facts[name].setText(text)
        for name in ("Bytes", "In the file", "Made by", "Look-alikes"):
            self.facts[name].setFont(theme.mono(13))
        self._rows.setRowVisible(self.facts["Made by"], len(opened.graph.table) > 0)
        self._rows.setRowVisible(self.facts["Look-alikes"], bool(alike))
        self.tree_title.setVisible(rule is not None)
        self.tree.setVisible(rule is not None)
        self.tree.show_tree(opened.graph, token_id, rule)
        self._stack.setCurrentIndex(1)

    def _show_heading(self, label: str, token_id: int, colour: int, special: bool) -> None:
        ground, ink = theme.current().token_colours(colour, special)
        self.chip.setFont(theme.mono(22 if len(label) < 12 else 17))
        self.chip.setStyleSheet(
            f"background:{ground.name()};color:{ink.name()};border-radius:8px;padding:6px 16px"
        )
        self.chip.setText("\u200e" + label if RIGHT_TO_LEFT.search(label) else label)
        self.token_id.setFont(theme.mono(18, bold=True))
        self.token_id.setText(link(f"token:{token_id}", str(token_id)))

    def _merge_links(self, opened: Opened, rule: int) -> str:
        label = opened.pipeline.vocabulary.label
        parts = (link(f"token:{part}", shortened(label(part), 20)) for part in opened.graph.parts(rule))
        return link(f"merge:{rule}", f"merge #{rule + 1}") + " &nbsp;" + "&lrm; + ".join(parts)
