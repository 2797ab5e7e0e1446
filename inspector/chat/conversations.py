"""Conversations as people keep them: OpenAI- or ShareGPT-style, in JSON or JSON Lines."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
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
_SHAPE = (
    'Give {"messages": [{"role": "user", "content": "Hi"}]}, or ShareGPT\'s {"conversations": [{"from": …}]}.'
)


@dataclass(frozen=True)
class Conversation:
    messages: Sequence[Message]
    tools: Any = None
    variables: Mapping[str, Any] = field(default_factory=dict)
    add_generation_prompt: bool = False

    def as_json(self) -> dict[str, Any]:
        optional = {"tools": self.tools, "chat_template_kwargs": self.variables}
        return {"messages": self.messages} | {key: value for key, value in optional.items() if value}


def _unpacked(value: Any) -> Any:
    """Data sets often keep a nested value as JSON text, since their columns need one type."""
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) else value
    return value


def _by_lower_key(fields: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _message(entry: Any, where: str) -> Message:
    if isinstance(entry, dict) and isinstance(entry.get("role"), str):
        return entry
    fields = _by_lower_key(entry) if isinstance(entry, dict) else {}
    if isinstance(fields.get("role"), str):
        return fields
    if not isinstance(fields.get("from"), str):
        raise InspectorError(f'{where} is {quoted(str(entry))}, which has no "role". {_SHAPE}')
    role, content = fields["from"].lower(), fields.get("value", fields.get("content"))
    if role == "function_call":
        calls = calls if isinstance(calls := _unpacked(content), list) else [calls]
        return {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"type": "function", "function": call} for call in calls],
        }
    return {"role": _SHAREGPT_ROLES.get(role, role), "content": content}


def checked(entries: Sequence[Any], where: str = "The conversation") -> list[Message]:
    return [_message(entry, f"{where}, message {number}") for number, entry in enumerate(entries, 1)]


def conversation_of(row: Any, where: str) -> Conversation:
    """A conversation that ends with anything but a reply is taken as a prompt."""
    fields = _by_lower_key(row) if isinstance(row, dict) else {"messages": row}
    entries = _unpacked(
        next((fields[key] for key in ("messages", "conversations", "conversation") if key in fields), None)
    )
    if isinstance(prompt := fields.get("prompt"), list) and entries is None:
        entries = prompt + next(
            (fields[key] for key in ("completion", "chosen") if isinstance(fields.get(key), list)), []
        )
    if not isinstance(entries, list) or not entries:
        raise InspectorError(f"{where} has no messages. {_SHAPE}")
    messages = checked(entries, where)
    if (system := fields.get("system")) and messages[0]["role"] != "system":
        messages.insert(0, {"role": "system", "content": system})
    variables = _unpacked(fields.get("chat_template_kwargs")) or {}
    if not isinstance(variables, dict):
        raise InspectorError(f'{where}: "chat_template_kwargs" must be an object, in braces.')
    return Conversation(
        messages, _unpacked(fields.get("tools")) or None, variables, messages[-1]["role"] != "assistant"
    )


class DataRow(NamedTuple):
    where: str
    content: Any  # parsed, or a line that is still to be parsed

    def conversation(self) -> Conversation:
        if not isinstance(self.content, str):
            return conversation_of(self.content, self.where)
        try:
            return conversation_of(json.loads(self.content, strict=False), self.where)
        except (ValueError, RecursionError) as error:
            reason = (
                f"{error.msg}, column {error.colno}"
                if isinstance(error, json.JSONDecodeError)
                else "too deep or too large"
            )
            raise InspectorError(
                f"{self.where}: this is not valid JSON ({reason}). Mend or remove the line."
            ) from None


def _is_whole(line: str) -> bool:
    return isinstance(_unpacked(line.strip().removeprefix("\ufeff")), dict | list)


def _is_row(line: str) -> bool:
    return line.startswith("{") and _is_whole(line) and not line.startswith(('{"role"', '{"from"'))


def rows_in(lines: Iterator[str], name: str) -> Iterator[DataRow]:
    """JSON Lines is streamed, and is known by a whole row on one of its first lines."""
    head: list[str] = []
    while sum(bool(line.strip()) for line in head) < 3 and (more := list(islice(lines, 1))):
        head += more
    filled = [line for line in head if line.strip()]
    if len(filled) > 1 and (
        _is_whole(filled[0]) or (not filled[0].lstrip().startswith("[") and any(map(_is_row, filled)))
    ):
        for number, line in enumerate(chain(head, lines), 1):
            if line := line.strip().removeprefix("\ufeff"):
                yield DataRow(f"{name}, line {number:,}", line)
        return
    text, size = [], 0
    for line in chain(head, lines):
        text.append(line)
        if (size := size + len(line)) > limits.TOKENIZER_FILE_BYTES:
            raise InspectorError(
                f"{name} is too large to read as one JSON value. Save it as JSON Lines, which has no limit."
            )
    if not filled:
        raise InspectorError(f"{name} is empty. {_SHAPE}")
    value = files.parse_json("".join(text), name, "Mend that place")
    first = (
        _by_lower_key(value[0]) if isinstance(value, list) and value and isinstance(value[0], dict) else {}
    )
    if isinstance(value, list) and value and not first.keys() & {"role", "from"}:
        yield from (DataRow(f"{name}, row {number:,}", row) for number, row in enumerate(value, 1))
    else:
        yield DataRow(name, value)


def rows_of(path: Path) -> Iterator[DataRow]:
    return rows_in(files.lines(files.text_blocks(path)), path.name)


def row_at(rows: Iterator[DataRow], index: int, name: str) -> DataRow:
    if index < 0 or not (row := next(islice(rows, index, None), None)):
        raise InspectorError(f"{name} has no row {index + 1:,}. Rows count from 1.")
    return row


def parse(text: str, name: str) -> Conversation:
    return row_at(rows_in(files.lines([text]), name), 0, name).conversation()
