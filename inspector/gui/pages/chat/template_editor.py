"""Choosing and editing the template, and the special tokens that it can use."""

import re
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from inspector.chat import built_in
from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.formats.templates import ChatTemplate, read_template
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.controls.table import Column
from inspector.gui.editor.code_edit import JINJA, CodeEdit
from inspector.gui.saving import SaveMenu
from inspector.gui.session import Session
from inspector.gui.tokens.special_tokens import SpecialTokens

_OWN, _MINE, _DRAFT = "own", "mine", "chat template"


class TemplateEditor(QObject):
    changed = Signal()

    def __init__(self, page: QWidget, session: Session) -> None:
        super().__init__(page)
        self._page, self._session, self._tools = page, session, False
        draft = session.settings.drafts.get(_DRAFT)
        self._mine = ChatTemplate(draft, "your template") if draft else None
        self.template = built_in.read("ChatML")
        self.choice = forms.Choice({}, self._choose)
        self.choice.setAccessibleName("Template")
        self.edit = CodeEdit(page, session, "Template", JINJA)
        self.edit.edited.connect(lambda: self._use_mine(ChatTemplate(self.edit.text, "your template")))
        self.tokens = SpecialTokens(session, Column("Template", self._usage, 150))
        files = (
            basics.tool_button("Open…", self._open, "link"),
            basics.tool_button("Save as…", self._save, "link"),
        )
        self.add_token = basics.tool_button("Add a token…", self._ask_for_token, "link")
        self.as_padding = basics.tool_button("Pad with it", self._pad_with_chosen, "link")
        self.as_padding.setToolTip("Make the chosen token the padding token, in a copy of the tokenizer")
        self.save_copy = SaveMenu("Save a copy", page, session, self._copy)
        self.tabs = {
            "Template": basics.stack(
                basics.row(basics.label("Edits show in the preview at once.", "muted"), None, *files),
                self.edit,
            ),
            "Tokens": basics.stack(
                basics.row(self.add_token, self.as_padding, None, basics.menu_button(self.save_copy)),
                self.tokens,
            ),
        }
        session.tokenizer_changed.connect(self._follow_tokenizer)
        self._offer(_OWN)

    def _follow_tokenizer(self) -> None:
        """A copy made here keeps the template in use. Any other tokenizer brings its own."""
        is_copy = self._session.opened is not None and not self._session.opened.source
        self._offer(self.choice.value if is_copy else _OWN)

    def _offer(self, chosen: object) -> None:
        checkpoint, choices = self._session.checkpoint, dict[str, object]()
        if checkpoint and (own := checkpoint.own_template(tools=self._tools)):
            choices[harmless(f"The tokenizer's ({own.source})")] = _OWN
            if len(checkpoint.templates) > 1:
                choices |= {
                    harmless(f"{name} ({each.source})"): each for name, each in checkpoint.templates.items()
                }
        choices |= {f"Built in: {name}": built_in.read(name) for name in built_in.NAMES}
        if self._mine:
            choices[harmless(self._mine.source)] = _MINE
        self.choice.offer(choices, chosen)
        self._choose()

    @property
    def for_every_row(self) -> ChatTemplate | None:
        """None while the tokenizer's own is in use, since that can depend on a row's tools."""
        return None if self.choice.value == _OWN else self.template

    def follow_tools(self, tools: bool) -> None:
        if tools != self._tools:
            self._tools = tools
            self._offer(self.choice.value)

    def _choose(self) -> None:
        value, checkpoint = self.choice.value, self._session.checkpoint
        own = checkpoint.own_template(tools=self._tools) if checkpoint else None
        self.template = (own if value == _OWN else self._mine if value == _MINE else value) or self.template
        self.refresh_text()
        self.tokens.viewport().update()
        self.changed.emit()

    def refresh_text(self) -> None:
        if self.edit.isVisible():
            self.edit.load(self.template.text)

    def _use_mine(self, template: ChatTemplate) -> None:
        self._mine = template
        self._session.keep_draft(_DRAFT, template.text)
        self._offer(_MINE)

    def open_file(self, path: Path) -> None:
        try:
            self._use_mine(read_template(path))
        except InspectorError as error:
            self._session.problem.emit(error)

    def _open(self) -> None:
        if path := dialogs.choose_file(self._page, "Open a .jinja template"):
            self.open_file(path)

    def _save(self) -> None:
        if path := dialogs.choose_target(self._page, "Save the template", "chat_template.jinja"):
            self._session.write({path: self.template.text.encode("utf-8", "replace")}, f"Saved {path}.")

    def _usage(self, token_id: int) -> str:
        if not (opened := self._session.opened):
            return ""
        text = opened.pipeline.vocabulary.spelling(token_id)
        names = (f"{role}_token" for role, token in opened.checkpoint.roles.items() if token == text)
        return (
            "used"
            if text in self.template.text
            or any(re.search(rf"\b{re.escape(name)}\b", self.template.text) for name in names)
            else ""
        )

    def _ask_for_token(self) -> None:
        question = (
            "Type the new token, such as <|tool|>. It is added to a copy; "
            "the tokenizer's own files do not change."
        )
        dialogs.ask_for_line(self._page, "Add a special token", question, self._add_token)

    def _add_token(self, text: str) -> None:
        if checkpoint := self._session.checkpoint:
            self._session.adopt(lambda: _as_copy(checkpoint.with_special_token(text)))

    def _pad_with_chosen(self) -> None:
        checkpoint = self._session.checkpoint
        token_id = self.tokens.current_key
        if checkpoint is None or token_id is None:
            self._session.told.emit("Choose a token in the list first.")
            return
        text = checkpoint.pipeline.vocabulary.spelling(token_id)
        self._session.adopt(lambda: _as_copy(checkpoint.with_role("pad", text)))

    def _copy(self) -> Checkpoint | None:
        checkpoint = self._session.checkpoint
        if checkpoint is None or self.for_every_row is None:
            return checkpoint
        return checkpoint.with_template(self.template)


def _as_copy(checkpoint: Checkpoint) -> Checkpoint:
    return replace(checkpoint, name=checkpoint.name.removesuffix(" (copy)") + " (copy)")
