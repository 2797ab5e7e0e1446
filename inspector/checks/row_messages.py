"""What can be wrong with the messages of a data set's row, whatever the template."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from inspector.chat.conversations import Message
from inspector.chat.prompt import SPOKEN, SYSTEM_ROLES, Prompt
from inspector.chat.tracked import leaves
from inspector.checks.catalogue import finding
from inspector.display import listed, quoted
from inspector.findings import Finding

_TOOL_ROLES = ("tool", "function", "ipython")
_KNOWN_ROLES = (*SYSTEM_ROLES, "user", "assistant", *_TOOL_ROLES)
# In these, null is a value that a schema can mean.
_MAY_BE_NULL = ("default", "const", "example", "examples", "enum", "strict")


def diagnose(prompt: Prompt) -> list[Finding]:
    conversation = prompt.conversation
    return [
        *role_order([message["role"] for message in conversation.messages]),
        *_empty_replies(prompt),
        *_escaped_arguments(prompt),
        *_damaged_schemas(conversation.tools),
    ]


def _may_follow(role: str, previous: str | None) -> bool:
    is_opening = previous is None or previous in SYSTEM_ROLES
    if role in SYSTEM_ROLES:
        return is_opening
    if role == "user":
        return previous != "user"
    if role == "assistant":
        return not is_opening and previous != "assistant"
    return previous in ("assistant", *_TOOL_ROLES)  # Only a tool's role is left.


def role_order(roles: Sequence[str]) -> Iterator[Finding]:
    """Name the first message that is out of turn, or whose role has no turn at all."""
    previous = None
    for number, role in enumerate(roles, 1):
        if role not in _KNOWN_ROLES:
            yield finding(
                "role-order",
                f"message {number}, {quoted(role)}",
                effect="This is none of the usual roles. Most templates refuse it, skip it or write it as it is.",
                remedy="Use system, user, assistant or tool, in lower case and with no spaces.",
            )
            return
        if not _may_follow(role, previous):
            place = f"after {quoted(previous)}" if previous else "at the start"
            yield finding("role-order", f"message {number}, {quoted(role)} {place}")
            return
        previous = role


def _is_empty(message: Message) -> bool:
    content = message.get("content")
    if isinstance(content, list):
        content = [part.get("text", "not text") if isinstance(part, dict) else part for part in content]
    others = [message.get(key) for key in (*SPOKEN, "function_call") if key != "content"]
    return not any(others) and not any(text.strip() for text in leaves(content))


def _empty_replies(prompt: Prompt) -> Iterator[Finding]:
    conversation = prompt.conversation
    for index, turn in prompt.replies():
        if index not in conversation.untrained and _is_empty(conversation.messages[index]):
            yield finding("empty-reply", f"message {index + 1} (assistant)", span=(turn.start, turn.end))


def _escaped_arguments(prompt: Prompt) -> Iterator[Finding]:
    """Arguments as text are sound where the template writes them as they are, so the prompt is searched."""
    for number, message in enumerate(prompt.conversation.messages, 1):
        calls = message.get("tool_calls")
        for call in calls if isinstance(calls, list) else ():
            function = call.get("function", call) if isinstance(call, dict) else None
            arguments = function.get("arguments") if isinstance(function, dict) else None
            if not isinstance(arguments, str) or not arguments.lstrip().startswith("{"):
                continue
            escaped = json.dumps(arguments, ensure_ascii=False)
            if (start := prompt.text.find(escaped)) >= 0:
                where = f"message {number} ({message['role']})"
                yield finding("escaped-arguments", where, span=(start, start + len(escaped)))


def _null_keys(schema: Any) -> list[str]:
    keys = []
    waiting = [schema]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            entries = {key: item for key, item in value.items() if key not in _MAY_BE_NULL}
            keys += [str(key) for key, item in entries.items() if item is None]
            waiting += entries.values()
    return keys


def _damaged_schemas(tools: Any) -> Iterator[Finding]:
    for number, tool in enumerate(tools or (), 1):
        if keys := _null_keys(tool):
            yield finding("tool-schema-damaged", f"tool {number}, with null for {listed(keys, most=3)}")
