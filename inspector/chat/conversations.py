"""Conversations as people keep them: OpenAI- or ShareGPT-style, in JSON or JSON Lines."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from inspector import limits
from inspector.corpus import rows
from inspector.corpus.rows import Record
from inspector.display import quoted
from inspector.errors import InspectorError

Message = dict[str, Any]
ROLES = ("system", "user", "assistant", "tool")
_SHAREGPT_ROLES = {
    "human": "user",
    "gpt": "assistant",
    "bot": "assistant",
    "model": "assistant",
    "observation": "tool",
    "function": "tool",
}
_SHAPE_ADVICE = (
    'Give {"messages": [{"role": "user", "content": "Hi"}]}, or ShareGPT\'s {"conversations": [{"from": …}]}.'
)


@dataclass(frozen=True)
class Conversation:
    """The messages, and all else that a chat template is given with them."""

    messages: Sequence[Message]
    tools: Any = None  # An empty list is not the same as none: it chooses the template for tools.
    variables: Mapping[str, Any] = field(default_factory=dict)
    add_generation_prompt: bool = False
    continue_final_message: bool | str = (
        False  # A string names the field to continue, in place of the content.
    )
    documents: Any = None
    untrained: frozenset[int] = frozenset()  # the messages that are left out of the loss mask, from 0

    @property
    def continued_field(self) -> str:
        """The field of the final message that the model is to go on with, or nothing."""
        if isinstance(self.continue_final_message, str):
            return self.continue_final_message
        return "content" if self.continue_final_message else ""

    def as_json(self) -> dict[str, Any]:
        optional = {
            "tools": self.tools,
            "documents": self.documents,
            "chat_template_kwargs": self.variables or None,
            "continue_final_message": self.continue_final_message or None,
        }
        given = {key: value for key, value in optional.items() if value is not None}
        return {"messages": self.messages} | given


def unpacked(value: Any) -> Any:
    """Data sets often keep a nested value as JSON text, since their columns need one type."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def by_lower_key(fields: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _message(entry: Any, where: str) -> Message:
    """Return an entry as an OpenAI-style message."""
    if isinstance(entry, dict) and isinstance(entry.get("role"), str):
        return entry
    fields = by_lower_key(entry) if isinstance(entry, dict) else {}
    if isinstance(fields.get("role"), str):
        return fields
    if isinstance(fields.get("from"), str):
        return _from_sharegpt(fields)
    raise InspectorError(f'{where} is {quoted(str(entry))}, which has no "role". {_SHAPE_ADVICE}')


def _from_sharegpt(fields: dict[str, Any]) -> Message:
    role = fields["from"].lower()
    content = fields.get("value", fields.get("content"))
    if role != "function_call":
        return {"role": _SHAREGPT_ROLES.get(role, role), "content": content}
    calls = unpacked(content)
    if not isinstance(calls, list):
        calls = [calls]
    return {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"type": "function", "function": call} for call in calls],
    }


def checked(entries: Sequence[Any], where: str = "The conversation") -> list[Message]:
    """Return the entries as OpenAI-style messages, and refuse one that has no role."""
    return [_message(entry, f"{where}, message {number}") for number, entry in enumerate(entries, 1)]


def _entries(fields: dict[str, Any]) -> Any:
    """Return what a row has for messages: under a usual key, or else as a prompt and its reply."""
    keys = [key for key in ("messages", "conversations", "conversation") if key in fields]
    entries = unpacked(fields[keys[0]]) if keys else None
    prompt = fields.get("prompt")
    if entries is not None or not isinstance(prompt, list):
        return entries
    for key in ("completion", "chosen"):
        if isinstance(fields.get(key), list):
            return prompt + fields[key]
    return prompt


def conversation_of(row: Any, where: str) -> Conversation:
    """Read a parsed row. A conversation that ends with anything but a reply is taken as a prompt."""
    fields = by_lower_key(row) if isinstance(row, dict) else {"messages": row}
    entries = _entries(fields)
    if not isinstance(entries, list) or not entries:
        raise InspectorError(f"{where} has no messages. {_SHAPE_ADVICE}")
    messages = checked(entries, where)
    if fields.get("system") and messages[0]["role"] != "system":
        messages.insert(0, {"role": "system", "content": fields["system"]})
    variables = unpacked(fields.get("chat_template_kwargs")) or {}
    if not isinstance(variables, dict):
        raise InspectorError(f'{where}: "chat_template_kwargs" must be an object, in braces.')
    variables = dict(variables)
    continued = variables.pop("continue_final_message", fields.get("continue_final_message")) or False
    if not isinstance(continued, bool | str):
        raise InspectorError(f'{where}: "continue_final_message" must be true, false or the name of a field.')
    tools = unpacked(fields.get("tools"))
    return Conversation(
        messages,
        tools=tools if tools or tools == [] else None,
        documents=_documents(fields),
        variables=variables,
        add_generation_prompt=messages[-1]["role"] != "assistant" and not continued,
        continue_final_message=continued,
    )


def _documents(fields: dict[str, Any]) -> Any:
    """A column of this name that is no list of objects is the data set's own business."""
    documents = unpacked(fields.get("documents"))
    is_for_template = isinstance(documents, list) and all(isinstance(each, dict) for each in documents)
    return documents if is_for_template else None


def nesting(value: object) -> int:
    """Return how many lists and objects deep a value goes."""
    depth = 0
    level = [value]
    while containers := [each for each in level if isinstance(each, list | dict)]:
        depth += 1
        level = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
        if depth > limits.NESTING:  # It may hold itself.
            break
    return depth


class DataRow(NamedTuple):
    """One row of a file. It is parsed only when asked, so that a broken row does not stop the others."""

    record: Record
    folder: str = ""  # Messages leave it out.

    @property
    def where(self) -> str:
        return self.record.where.removeprefix(self.folder)

    def conversation(self) -> Conversation:
        try:
            value = self.record.value
        except InspectorError as error:
            raise InspectorError(str(error).removeprefix(self.folder)) from None
        return conversation_of(unpacked(value), self.where)


def _at_least_one(records: Iterable[Record], name: str, folder: str = "") -> Iterator[DataRow]:
    record = None
    for record in records:
        yield DataRow(record, folder)
    if record is None:
        raise InspectorError(f"{name} is empty. {_SHAPE_ADVICE}")


def rows_in(text: Iterable[str], name: str) -> Iterator[DataRow]:
    """Yield the rows of JSON or JSON Lines that comes in parts."""
    return _at_least_one(rows.rows_in_text(text, name), name)


def rows_of(path: Path) -> Iterator[DataRow]:
    return _at_least_one(rows.rows_in(path), path.name, folder=str(path).removesuffix(path.name))


def row_at(data_rows: Iterator[DataRow], index: int, name: str) -> DataRow:
    """Return a row by its index from 0. The message counts from 1, as users do."""
    row = next(islice(data_rows, index, None), None) if 0 <= index < sys.maxsize else None
    if row is None:
        raise InspectorError(f"{name} has no row {index + 1:,}. Rows count from 1.")
    return row


def parse(text: str, name: str) -> Conversation:
    """Return the first conversation in a text."""
    return row_at(rows_in([text], name), 0, name).conversation()
