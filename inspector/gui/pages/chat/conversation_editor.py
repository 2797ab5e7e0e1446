"""The conversation, edited as a list of messages or as JSON."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QMenu, QWidget

from inspector import files
from inspector.chat import conversations
from inspector.chat.conversations import ROLES, Conversation, Message
from inspector.chat.tracked import leaves
from inspector.display import harmless, text_label
from inspector.errors import InspectorError
from inspector.gui import theme
from inspector.gui.controls import basics, forms
from inspector.gui.controls.bidi import as_one_piece
from inspector.gui.controls.table import Column, Table
from inspector.gui.editor.code_edit import JSON, CodeEdit
from inspector.gui.session import Session

_EXAMPLE_CALL = {
    "id": "call00001",
    "type": "function",
    "function": {"name": "tide", "arguments": {"port": "Århus"}},
}
_EXAMPLE_TOOL = {
    "name": "tide",
    "description": "Get the tide.",
    "parameters": {"type": "object", "properties": {"port": {"type": "string", "description": "A port."}}},
}


def _json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) if value else ""


def _parse_json(edit: CodeEdit, expected: type, *, example: str) -> Any:
    """Return the list or the dict that an editor holds. A blank editor gives an empty one."""
    if not edit.text.strip():
        return expected()
    value = files.parse_json(edit.text, edit.accessibleName(), "Mend that place")
    if not isinstance(value, expected):
        raise InspectorError(f"{edit.accessibleName()} must look like {example}.")
    return value


class ConversationEditor(QObject):
    """The Messages, JSON and Tools tabs, which show one conversation. When one is edited, the others follow."""

    changed = Signal()
    failed = Signal(object)  # an InspectorError, while some JSON is half typed
    chosen = Signal(int)  # the index of a message that the user chose

    def __init__(self, page: QWidget, session: Session) -> None:
        super().__init__(page)
        self.conversation = Conversation([])
        self._json_is_stale = True
        self._counts: Sequence[tuple[int, int]] = ()  # each message's tokens of content and of overhead
        self._dropped: Sequence[int] = ()  # the messages that would have to go to fit the budget
        self.content = CodeEdit(page, session, "Content")
        self.calls = CodeEdit(page, session, "Tool calls", JSON)
        self.json = CodeEdit(page, session, "The conversation", JSON)
        self.tools = CodeEdit(page, session, "Tools", JSON)
        self.variables = CodeEdit(page, session, "Variables", JSON)
        self.json.setPlaceholderText("Paste one training row here: OpenAI- or ShareGPT-style JSON.")
        self.variables.setPlaceholderText('{"enable_thinking": false}')
        self.tabs = {
            "Messages": self._make_messages_tab(page, session),
            "JSON": self.json,
            "Tools": self._make_tools_tab(),
        }
        for edit in (self.content, self.calls, self.json, self.tools, self.variables):
            edit.edited.connect(partial(self._apply_edit, edit))

    def _make_messages_tab(self, page: QWidget, session: Session) -> QWidget:
        columns = [
            Column(
                "Role",
                self._role_text,
                width=170,
                tip="The message's number, and who speaks",
                chip=self._role_colours,
            ),
            Column(
                "Message",
                self._excerpt,
                width=150,
                tip="The start of the message's text",
                value=self._whole_text,
            ),
            Column(
                "Content",
                self._content_tokens,
                width=66,
                tip="The tokens of the message's own text",
                number=True,
            ),
            Column(
                "Overhead",
                self._overhead_tokens,
                width=76,
                tip="The tokens that the template adds around it, such as role markers",
                number=True,
                muted=True,
            ),
        ]
        self.table = Table(session, "Messages", columns)
        self.table.chosen.connect(self._show_message)
        self.add_menu = QMenu("Add", page)
        for role in ROLES:
            message = {"role": role, "content": ""}
            basics.add_action(
                self.add_menu, f"{role.capitalize()} message", partial(self._add_message, message)
            )
        tool_call = {"role": "assistant", "content": "", "tool_calls": [_EXAMPLE_CALL]}
        basics.add_action(self.add_menu, "Tool call", partial(self._add_message, tool_call))
        self.role = forms.Choice({}, lambda: self._change_message(role=self.role.value))
        self.role.setToolTip("Who says the chosen message.")
        self.role.setAccessibleName("Role")
        self.up = basics.tool_button("Up", partial(self._move_message, -1))
        self.up.setToolTip("Move the chosen message earlier.")
        self.down = basics.tool_button("Down", partial(self._move_message, 1))
        self.down.setToolTip("Move the chosen message later.")
        self.remove = basics.tool_button("Remove", self._remove_message)
        self.remove.setToolTip("Remove the chosen message.")
        buttons = basics.row(
            self.role, None, basics.menu_button(self.add_menu), self.up, self.down, self.remove
        )
        for edit in (self.content, self.calls):
            edit.show_lines(4)
        return basics.stack(self.table, buttons, self.content, self.calls, stretch=self.table)

    def _make_tools_tab(self) -> QWidget:
        example = basics.tool_button("Add an example", self._add_example_tool, role="link")
        example.setToolTip("Add a sample tool, to see how the template writes it.")
        heading = basics.row(basics.label("Tools, as a JSON list", "muted"), None, example)
        self.variables.show_lines(4)
        return basics.stack(
            heading, self.tools, basics.label("Extra variables for the template", "muted"), self.variables
        )

    def _role_text(self, index: int) -> str:
        return f"{index + 1} {text_label(self.conversation.messages[index]['role'])}"

    def _role_colours(self, index: int) -> tuple[QColor, QColor]:
        """A message has the colour of its tokens in the preview, or grey if it would be dropped."""
        colour = theme.role_colour(self.conversation.messages[index]["role"])
        return theme.current().token_colours(-1 if index in self._dropped else colour)

    def _whole_text(self, index: int) -> str:
        message = self.conversation.messages[index]
        return "\n".join(text for text in leaves([message.get("content"), message.get("tool_calls")]) if text)

    def _excerpt(self, index: int) -> str:
        message = self.conversation.messages[index]
        texts = leaves([message.get("content"), message.get("tool_calls")])
        first_text = next((text for text in texts if text), "")
        excerpt = as_one_piece(harmless(" ".join(first_text[:80].split())))
        return f"(to drop) {excerpt}" if index in self._dropped else excerpt

    def _content_tokens(self, index: int) -> str:
        if index >= len(self._counts):  # A new message has no counts until it is rendered.
            return ""
        content, _ = self._counts[index]
        return f"{content:,}"

    def _overhead_tokens(self, index: int) -> str:
        if index >= len(self._counts):
            return ""
        _, overhead = self._counts[index]
        return f"{overhead:,}"

    def show_counts(self, counts: Sequence[tuple[int, int]], dropped: Sequence[int]) -> None:
        self._counts = counts
        self._dropped = dropped
        self.table.cells_changed()

    def set(
        self, conversation: Conversation, *, typed_in: CodeEdit | None = None, row: int | None = None
    ) -> None:
        """Show a conversation, and choose the message at `row`, by default the one that is chosen now.

        The editor `typed_in` is left alone, since loading it again would disturb the typing.
        """
        if row is None:
            row = self._current_row
        self.conversation = conversation
        if typed_in is not self.tools:
            self.tools.load("[]" if conversation.tools == [] else _json_text(conversation.tools))
        if typed_in is not self.variables:
            self.variables.load(_json_text(conversation.variables))
        self._json_is_stale = typed_in is not self.json
        self.refresh_json()
        if typed_in not in (self.content, self.calls):
            count = len(conversation.messages)
            self.table.show_rows(range(count), "Add a message, or paste a row on the JSON tab.")
            if not self.table.choose(min(row, count - 1)):
                self._show_message(None)
        self.table.viewport().update()
        self.changed.emit()

    @property
    def _current_row(self) -> int:
        return self.table.current_key or 0

    def refresh_json(self) -> None:
        """Colouring a long conversation is slow, so it waits until its tab is shown."""
        if self._json_is_stale and self.json.isVisible():
            self.json.load(_json_text(self.conversation.as_json()))
            self._json_is_stale = False

    def _show_message(self, index: int | None) -> None:
        message = {} if index is None else self.conversation.messages[index]
        content = message.get("content") or ""
        role = message.get("role", "user")
        self.role.offer({harmless(each): each for each in (*ROLES, role)}, role)
        self.content.load(content if isinstance(content, str) else _json_text(content))
        self.calls.load(_json_text(message.get("tool_calls")))
        self.calls.setVisible(bool(message.get("tool_calls")))
        for widget in (self.role, self.content, self.up, self.down, self.remove):
            widget.setEnabled(index is not None)
        if index is not None and self.table.hasFocus():
            self.chosen.emit(index)

    def _apply_edit(self, edit: CodeEdit) -> None:
        """Carry what was typed in one of the editors over to the conversation."""
        try:
            if edit is self.json:
                self.set(conversations.parse(edit.text, "The conversation"), typed_in=edit)
            elif edit is self.tools:
                tools = _parse_json(edit, list, example='[{"type": "function", …}]')
                self.set(
                    replace(self.conversation, tools=tools if edit.text.strip() else None), typed_in=edit
                )
            elif edit is self.variables:
                variables = _parse_json(edit, dict, example='{"name": "value"}')
                self.set(replace(self.conversation, variables=variables), typed_in=edit)
            elif edit is self.calls:
                calls = _parse_json(edit, list, example='[{"function": …}]')
                self._change_message(typed_in=edit, tool_calls=calls)
            else:
                self._change_message(typed_in=edit, content=self._typed_content())
        except InspectorError as error:
            self.failed.emit(error)

    def _typed_content(self) -> Any:
        """Content that is a list of parts is edited as JSON, and any other as plain text."""
        message = self.conversation.messages[self._current_row]
        if isinstance(message.get("content"), list):
            return _parse_json(self.content, list, example='[{"type": "text", …}]')
        return self.content.text

    def _change_message(self, *, typed_in: CodeEdit | None = None, **fields: Any) -> None:
        index = self.table.current_key
        if index is None:
            return
        messages = list(self.conversation.messages)
        messages[index] = messages[index] | fields
        self.set(replace(self.conversation, messages=messages), typed_in=typed_in)

    def _set_messages(self, messages: list[Message], row: int) -> None:
        """The generation prompt follows the new last message: it is on unless that is a reply, or is continued."""
        is_continued = bool(self.conversation.continued_field)
        awaits_reply = bool(messages) and messages[-1]["role"] != "assistant" and not is_continued
        self.set(replace(self.conversation, messages=messages, add_generation_prompt=awaits_reply), row=row)

    def _add_message(self, message: Message) -> None:
        messages = list(self.conversation.messages)
        row = 0 if message["role"] == "system" else len(messages)
        messages.insert(row, message)
        self._set_messages(messages, row)
        self.content.setFocus()

    def _move_message(self, step: int) -> None:
        messages = list(self.conversation.messages)
        target = self._current_row + step
        if 0 <= target < len(messages):
            messages.insert(target, messages.pop(self._current_row))
            self._set_messages(messages, target)

    def _remove_message(self) -> None:
        row = self._current_row
        kept = [message for index, message in enumerate(self.conversation.messages) if index != row]
        self._set_messages(kept, row)

    def _add_example_tool(self) -> None:
        tools = self.conversation.tools if isinstance(self.conversation.tools, list) else []
        example = {"type": "function", "function": _EXAMPLE_TOOL}
        self.set(replace(self.conversation, tools=[*tools, example]))
