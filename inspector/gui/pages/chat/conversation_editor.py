"""The conversation, edited as a list of messages or as JSON."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from inspector import files
from inspector.chat import conversations
from inspector.chat.conversations import ROLES, Conversation, Message
from inspector.chat.tracked import leaves
from inspector.display import harmless, text_label
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.controls import basics, forms
from inspector.gui.controls.table import Column, Table
from inspector.gui.editor.code_edit import JSON, CodeEdit
from inspector.gui.session import Session

_CALL = {"id": "call00001", "type": "function", "function": {"name": "tide", "arguments": {"port": "Århus"}}}
_TOOL = {
    "name": "tide",
    "description": "Get the tide.",
    "parameters": {"type": "object", "properties": {"port": {"type": "string", "description": "A port."}}},
}


def as_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) if value else ""


def _parsed(edit: CodeEdit, kind: type, example: str) -> Any:
    value = (
        files.parse_json(edit.text, edit.accessibleName(), "Mend that place") if edit.text.strip() else kind()
    )
    if not isinstance(value, kind):
        raise InspectorError(f"{edit.accessibleName()} must look like {example}.")
    return value


class ConversationEditor(QObject):
    """Its three tabs show one conversation. Whichever is edited, the others follow."""

    changed = Signal()
    failed = Signal(object)  # an InspectorError, while some JSON is half typed
    chosen = Signal(int)

    def __init__(self, page: QWidget, session: Session) -> None:
        super().__init__(page)
        self.conversation, self._json_is_stale = Conversation([]), True
        self._counts: Sequence[tuple[int, int]] = ()
        self._dropped: Sequence[int] = ()
        self.content, self.calls = (
            CodeEdit(page, session, "Content"),
            CodeEdit(page, session, "Tool calls", JSON),
        )
        self.json = CodeEdit(page, session, "The conversation", JSON)
        self.tools, self.variables = (
            CodeEdit(page, session, "Tools", JSON),
            CodeEdit(page, session, "Variables", JSON),
        )
        self.json.setPlaceholderText("Paste one training row here: OpenAI- or ShareGPT-style JSON.")
        self.variables.setPlaceholderText('{"enable_thinking": false}')
        self.tabs = {
            "Messages": self._make_list(page, session),
            "JSON": self.json,
            "Tools": self._make_extras(),
        }
        for edit in (self.content, self.calls, self.json, self.tools, self.variables):
            edit.edited.connect(partial(self._take, edit))

    def _make_list(self, page: QWidget, session: Session) -> QWidget:
        columns = [
            Column(
                "Role",
                self._role_text,
                170,
                chip=lambda index: theme.current().token_colours(-1 if index in self._dropped else index),
            ),
            Column("Message", self._excerpt, 150),
            Column("Content", partial(self._count, 0), 66, number=True),
            Column("Overhead", partial(self._count, 1), 76, number=True, muted=True),
        ]
        self.table = Table(session, "Messages", columns)
        self.table.chosen.connect(self._show_message)
        self.add_menu = QMenu("Add", page)
        for role in ROLES:
            basics.add_action(
                self.add_menu,
                f"{role.capitalize()} message",
                partial(self._add, {"role": role, "content": ""}),
            )
        basics.add_action(
            self.add_menu,
            "Tool call",
            partial(self._add, {"role": "assistant", "content": "", "tool_calls": [_CALL]}),
        )
        self.role = forms.Choice({}, lambda: self._change_message(role=self.role.value))
        self.role.setAccessibleName("Role")
        self.up, self.down = (
            basics.tool_button("Up", partial(self._move, -1)),
            basics.tool_button("Down", partial(self._move, 1)),
        )
        self.remove = basics.tool_button("Remove", self._remove)
        tools = basics.row(
            self.role, None, basics.menu_button(self.add_menu), self.up, self.down, self.remove
        )
        for edit in (self.content, self.calls):
            edit.setFixedHeight(96)
        return basics.stack(self.table, tools, self.content, self.calls, stretch=self.table)

    def _make_extras(self) -> QWidget:
        example = basics.tool_button("Add an example", self._add_tool, "link")
        heading = basics.row(basics.label("Tools, as a JSON list", "muted"), None, example)
        self.variables.setFixedHeight(96)
        return basics.stack(
            heading, self.tools, basics.label("Extra variables for the template", "muted"), self.variables
        )

    def _role_text(self, index: int) -> str:
        return f"{index + 1} {text_label(self.conversation.messages[index]['role'])}"

    def _excerpt(self, index: int) -> str:
        message = self.conversation.messages[index]
        text = next(filter(None, leaves([message.get("content"), message.get("tool_calls")])), "")
        return "(to drop) " * (index in self._dropped) + harmless(" ".join(text[:80].split()))

    def _count(self, part: int, index: int) -> str:
        return f"{self._counts[index][part]:,}" if index < len(self._counts) else ""

    def show_counts(self, counts: Sequence[tuple[int, int]], dropped: Sequence[int]) -> None:
        self._counts, self._dropped = counts, dropped
        self.table.viewport().update()

    def set(self, conversation: Conversation, typed: CodeEdit | None = None, row: int | None = None) -> None:
        """Every view follows but the one that is being typed in."""
        row = (self.table.current_key or 0) if row is None else row
        self.conversation = conversation
        texts = {self.tools: conversation.tools, self.variables: conversation.variables}
        for edit, value in texts.items():
            if edit is not typed:
                edit.load(as_text(value))
        self._json_is_stale = typed is not self.json
        self.refresh_json()
        if typed not in (self.content, self.calls):
            self.table.show_rows(
                range(len(conversation.messages)), "Add a message, or paste a row on the JSON tab."
            )
            if not self.table.choose(min(row, len(conversation.messages) - 1)):
                self._show_message(None)
        self.table.viewport().update()
        self.changed.emit()

    def refresh_json(self) -> None:
        """Colouring a long conversation is slow, so it waits until its tab is shown."""
        if self._json_is_stale and self.json.isVisible():
            self.json.load(as_text(self.conversation.as_json()))
            self._json_is_stale = False

    def _show_message(self, index: int | None) -> None:
        message = {} if index is None else self.conversation.messages[index]
        content, role = message.get("content") or "", message.get("role", "user")
        self.role.offer({harmless(each): each for each in (*ROLES, role)}, role)
        self.content.load(content if isinstance(content, str) else as_text(content))
        self.calls.load(as_text(message.get("tool_calls")))
        self.calls.setVisible(bool(message.get("tool_calls")))
        for widget in (self.role, self.content, self.up, self.down, self.remove):
            widget.setEnabled(index is not None)
        if index is not None and self.table.hasFocus():
            self.chosen.emit(index)

    def _take(self, edit: CodeEdit) -> None:
        try:
            if edit is self.json:
                self.set(conversations.parse(edit.text, "The conversation"), edit)
            elif edit is self.tools:
                self.set(
                    replace(
                        self.conversation, tools=_parsed(edit, list, '[{"type": "function", …}]') or None
                    ),
                    edit,
                )
            elif edit is self.variables:
                self.set(replace(self.conversation, variables=_parsed(edit, dict, '{"name": "value"}')), edit)
            elif edit is self.calls:
                self._change_message(edit, tool_calls=_parsed(edit, list, '[{"function": …}]'))
            else:
                has_parts = isinstance(
                    self.conversation.messages[self.table.current_key or 0].get("content"), list
                )
                self._change_message(
                    edit, content=_parsed(edit, list, '[{"type": "text", …}]') if has_parts else edit.text
                )
        except InspectorError as error:
            self.failed.emit(error)

    def _change_message(self, typed: CodeEdit | None = None, **fields: Any) -> None:
        if (index := self.table.current_key) is not None:
            messages = list(self.conversation.messages)
            messages[index] = messages[index] | fields
            self.set(replace(self.conversation, messages=messages), typed)

    def _rearrange(self, messages: list[Message], row: int) -> None:
        is_prompt = bool(messages) and messages[-1]["role"] != "assistant"
        self.set(replace(self.conversation, messages=messages, add_generation_prompt=is_prompt), row=row)

    def _add(self, message: Message) -> None:
        row = 0 if message["role"] == "system" else len(self.conversation.messages)
        self._rearrange([*self.conversation.messages[:row], message, *self.conversation.messages[row:]], row)
        self.content.setFocus()

    def _move(self, step: int) -> None:
        messages, row = list(self.conversation.messages), self.table.current_key or 0
        if 0 <= row + step < len(messages):
            messages.insert(row + step, messages.pop(row))
            self._rearrange(messages, row + step)

    def _remove(self) -> None:
        row = self.table.current_key or 0
        self._rearrange([each for index, each in enumerate(self.conversation.messages) if index != row], row)

    def _add_tool(self) -> None:
        tools = self.conversation.tools if isinstance(self.conversation.tools, list) else []
        self.set(replace(self.conversation, tools=[*tools, {"type": "function", "function": _TOOL}]))
