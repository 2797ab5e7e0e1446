"""Text in which tokens and merges are links to their rows."""

import html
import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from inspector.gui import theme
from inspector.gui.controls import basics
from inspector.gui.session import Session


def link(target: str, text: str, ink: str = "") -> str:
    style = f"text-decoration:none;color:{ink or theme.current().accent}"
    return f'<a href="{target}" style="{style}">{html.escape(text)}</a>&lrm;'


def with_merge_links(text: str, *rules: int | None) -> str:
    """Escape a text, and make the numbers of these merges in it links."""
    ranks = {f"#{rule + 1}": rule for rule in rules if rule is not None}
    parts = re.split(r"(#\d+)(?= \()", text)
    return "".join(
        link(f"merge:{ranks[part]}", part) if part in ranks else html.escape(part) for part in parts
    )


def linked_label(session: Session, role: str = "") -> QLabel:
    def follow(target: str) -> None:
        kind, _, number = target.partition(":")
        (session.merge_requested if kind == "merge" else session.token_requested).emit(int(number))

    label = basics.label(role=role, wrap=True)
    label.setTextFormat(Qt.TextFormat.RichText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
    label.linkActivated.connect(follow)
    return label
