"""Conversations as people keep them: OpenAI- or ShareGPT-style, in JSON or JSON Lines."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from inspector import files, limits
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
_LINES_SNIFFED = 3  # the filled lines by which JSON Lines is told from one JSON value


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


def _unpacked(value: Any) -> Any:
    """Data sets often keep a nested value as JSON text, since their columns need one type."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def _by_lower_key(fields: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _message(entry: Any, where: str) -> Message:
    """Return an entry as an OpenAI-style message."""
    if isinstance(entry, dict) and isinstance(entry.get("role"), str):
        return entry
    fields = _by_lower_key(entry) if isinstance(entry, dict) else {}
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
    calls = _unpacked(content)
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
    entries = _unpacked(fields[keys[0]]) if keys else None
    prompt = fields.get("prompt")
    if entries is not None or not isinstance(prompt, list):
        return entries
    for key in ("completion", "chosen"):
        if isinstance(fields.get(key), list):
            return prompt + fields[key]
    return prompt


def conversation_of(row: Any, where: str) -> Conversation:
    """Read a parsed row. A conversation that ends with anything but a reply is taken as a prompt."""
    fields = _by_lower_key(row) if isinstance(row, dict) else {"messages": row}
    entries = _entries(fields)
    if not isinstance(entries, list) or not entries:
        raise InspectorError(f"{where} has no messages. {_SHAPE_ADVICE}")
    messages = checked(entries, where)
    if fields.get("system") and messages[0]["role"] != "system":
        messages.insert(0, {"role": "system", "content": fields["system"]})
    variables = _unpacked(fields.get("chat_template_kwargs")) or {}
    if not isinstance(variables, dict):
        raise InspectorError(f'{where}: "chat_template_kwargs" must be an object, in braces.')
    variables = dict(variables)
    continued = variables.pop("continue_final_message", fields.get("continue_final_message")) or False
    if not isinstance(continued, bool | str):
        raise InspectorError(f'{where}: "continue_final_message" must be true, false or the name of a field.')
    tools = _unpacked(fields.get("tools"))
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
    documents = _unpacked(fields.get("documents"))
    is_for_template = isinstance(documents, list) and all(isinstance(each, dict) for each in documents)
    return documents if is_for_template else None


class DataRow(NamedTuple):
    """One row of a data set. It is read only when asked, so that a broken row does not stop the others."""

    where: str  # its file and its place there, for messages
    content: Any  # parsed, or a line that is still to be parsed

    def conversation(self) -> Conversation:
        if not isinstance(self.content, str):
            return conversation_of(self.content, self.where)
        try:
            return conversation_of(json.loads(self.content, strict=False), self.where)
        except json.JSONDecodeError as error:
            reason = f"{error.msg}, column {error.colno}"
        except (ValueError, RecursionError):
            reason = "too deep or too large"
        raise InspectorError(f"{self.where}: this is not valid JSON ({reason}). Mend or remove the line.")


def _stripped(line: str) -> str:
    """Files that were joined end to end can have a byte-order mark on any line."""
    return line.strip().removeprefix("\ufeff")


def _is_whole_value(line: str) -> bool:
    return isinstance(_unpacked(_stripped(line)), dict | list)


def _is_whole_row(line: str) -> bool:
    """A single message on a line of its own is no row: it is part of a value that spans lines."""
    return line.startswith("{") and _is_whole_value(line) and not line.startswith(('{"role"', '{"from"'))


def _is_json_lines(filled_lines: list[str]) -> bool:
    """Tell by the first few lines that are not blank."""
    if len(filled_lines) < 2:
        return False
    if _is_whole_value(filled_lines[0]):
        return True
    # The first row may only be broken. But if it opens an array, the whole rows after it are its items.
    opens_array = filled_lines[0].lstrip().startswith("[")
    return not opens_array and any(map(_is_whole_row, filled_lines))


def _is_list_of_rows(value: Any) -> bool:
    """An array is either many rows, or the messages of one."""
    if not isinstance(value, list) or not value:
        return False
    first = _by_lower_key(value[0]) if isinstance(value[0], dict) else {}
    return "role" not in first and "from" not in first


def _whole_text(lines: Iterable[str], name: str) -> str:
    kept = []
    size = 0
    for line in lines:
        kept.append(line)
        size += len(line)
        if size > limits.TOKENIZER_FILE_BYTES:
            raise InspectorError(
                f"{name} is too large to read as one JSON value. Save it as JSON Lines, which has no limit."
            )
    return "".join(kept)


def rows_in(lines: Iterator[str], name: str) -> Iterator[DataRow]:
    """Yield the rows of JSON Lines, which is streamed, or of one JSON value, which is read whole."""
    head = []
    filled_lines = []
    for line in lines:
        head.append(line)
        if line.strip():
            filled_lines.append(line)
        if len(filled_lines) == _LINES_SNIFFED:
            break
    if not filled_lines:
        raise InspectorError(f"{name} is empty. {_SHAPE_ADVICE}")
    lines = chain(head, lines)

    if _is_json_lines(filled_lines):
        for number, line in enumerate(map(_stripped, lines), 1):
            if line:
                yield DataRow(f"{name}, line {number:,}", line)
        return
    value = files.parse_json(_whole_text(lines, name), name, "Mend that place")
    if _is_list_of_rows(value):
        for number, row in enumerate(value, 1):
            yield DataRow(f"{name}, row {number:,}", row)
    else:
        yield DataRow(name, value)


def rows_of(path: Path) -> Iterator[DataRow]:
    return rows_in(files.lines(files.text_blocks(path)), path.name)


def row_at(rows: Iterator[DataRow], index: int, name: str) -> DataRow:
    """Return a row by its index from 0. The message counts from 1, as users do."""
    row = next(islice(rows, index, None), None) if index >= 0 else None
    if row is None:
        raise InspectorError(f"{name} has no row {index + 1:,}. Rows count from 1.")
    return row


def parse(text: str, name: str) -> Conversation:
    """Return the first conversation in a text."""
    rows = rows_in(files.lines([text]), name)
    return row_at(rows, 0, name).conversation()
