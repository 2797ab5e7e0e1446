"""Text in which tokens and merges are links to their rows."""

import html
import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.session import Session

# A merge's number, where a bracket follows it, as in "#12 (t + h)".
_MERGE_NUMBER = re.compile(r"(#\d+)(?= \()")


def link(target: str, text: str, ink: str = "") -> str:
    """Return the HTML of a link. A `linked_label` follows "merge:RULE", "token:ID" and "row:ID"."""
    style = f"text-decoration:none;color:{ink or theme.current().accent}"
    return f'<a href="{target}" style="{style}">{html.escape(text)}</a>'


def with_merge_links(text: str, *rules: int | None) -> str:
    """Escape a text, and make the numbers of these merges in it links."""
    rule_by_number = {f"#{rule + 1}": rule for rule in rules if rule is not None}
    parts = _MERGE_NUMBER.split(text)
    return "".join(
        link(f"merge:{rule_by_number[part]}", part) if part in rule_by_number else html.escape(part)
        for part in parts
    )


def linked_label(session: Session, role: str = "") -> QLabel:
    """Return a label for HTML with `link`s in it. A click on one opens its row."""

    def follow(target: str) -> None:
        kind, _, number = target.partition(":")
        if kind == "merge":
            session.merge_requested.emit(int(number))
        elif kind == "row":
            session.embedding_requested.emit(int(number))
        else:
            session.token_requested.emit(int(number))

    label = basics.label(role=role, wrap=True)
    label.setTextFormat(Qt.TextFormat.RichText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
    label.linkActivated.connect(follow)
    return label
