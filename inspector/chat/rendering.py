"""What `apply_chat_template` does around a template: the variables that it gives, and continuing a message."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from inspector.chat import sandbox, tracked
from inspector.chat.conversations import Conversation, Message
from inspector.display import listed, quoted
from inspector.errors import InspectorError
from inspector.formats.templates import ChatTemplate

REASONING = ("reasoning_content", "thinking", "reasoning")  # the names under which a message can hold it
# It follows the text to continue, and the prompt is cut where it comes out. A template can see it, so it is
# spelled as in `transformers`. Its space shows whether the template trims the message.
_CUT_TAG = "CONTINUE_FINAL_MESSAGE_TAG "


def render(
    template: ChatTemplate, conversation: Conversation, now: datetime, defaults: Mapping[str, Any]
) -> str:
    """Render as `transformers` does. The conversation's own variables override the defaults."""
    _refuse_unless_objects(conversation.tools, "The tools", '[{"type": "function", "function": {…}}]')
    documents = conversation.variables.get("documents", conversation.documents)
    _refuse_unless_objects(documents, "The documents", '[{"title": …, "text": …}]')
    messages = list(map(_as_transformers_passes, conversation.messages))
    variables = {
        "documents": documents,
        **defaults,
        **conversation.variables,
        "messages": messages,
        "tools": None if conversation.tools is None else list(conversation.tools),
        "add_generation_prompt": conversation.add_generation_prompt,
    }
    field = conversation.continued_field
    if not field:
        return _rendered(template, variables, now)

    if conversation.add_generation_prompt:
        raise InspectorError(
            "A generation prompt starts a new message, so the final message cannot be continued too. "
            "Choose one of the two."
        )
    if not messages:
        raise InspectorError("There is no message to continue. Add one.")
    final, continued_text = _tagged(messages[-1], field, template)
    text = _rendered(template, variables | {"messages": [*messages[:-1], final]}, now)
    return _cut_at_tag(text, continued_text, template)


def _rendered(template: ChatTemplate, variables: Mapping[str, Any], now: datetime) -> str:
    """Jinja names the field that it missed, but not the message that lacks it."""
    try:
        return sandbox.render(template, variables, now)
    except sandbox.TemplateProblem as problem:
        numbers = [
            str(number) for number, each in enumerate(variables["messages"], 1) if "content" not in each
        ]
        if numbers and problem.wants_other_input and "'content'" in str(problem):
            problem.args = (f'{problem} The "content" is missing or null in message {listed(numbers)}.',)
        raise


def _refuse_unless_objects(value: Any, name: str, example: str) -> None:
    is_list = isinstance(value, list | tuple)
    if value is not None and not (is_list and all(isinstance(each, Mapping) for each in value)):
        raise InspectorError(f"{name} must be a list of JSON objects. Write them like {example}.")


def _as_transformers_passes(message: Message) -> Message:
    """It leaves out null fields, and gives a message's reasoning under both of the names that templates use."""
    if len(message) == 2 and message.get("content") is not None:  # the usual role and content
        return message
    message = {key: value for key, value in message.items() if value is not None}
    reasoning = next((message[key] for key in REASONING if key in message), None)
    if reasoning is None:
        return message
    return {"thinking": reasoning, **message, "reasoning_content": reasoning}


def _tagged(message: Message, field: str, template: ChatTemplate) -> tuple[Message, str]:
    """Return the message with the tag after the text to continue, and that text."""
    if field not in message:
        raise InspectorError(
            f"The final message has no {quoted(field)} to continue. Add that field, even if it is empty."
        )
    value = message[field]
    copies = [name for name in REASONING if message.get(name) == value] if field in REASONING else [field]
    if not any(name in template.text for name in copies):
        raise InspectorError(
            f"{template.source} never reads {quoted(field)}, so that cannot be continued. "
            "Choose another field or template."
        )
    if isinstance(value, str):
        return message | dict.fromkeys(copies, tracked.joined([value, _CUT_TAG])), value

    parts = list(value) if isinstance(value, list | tuple) else []
    with_text = [index for index, part in enumerate(parts) if isinstance(part, Mapping) and "text" in part]
    text = parts[with_text[-1]]["text"] if with_text else None
    if not isinstance(text, str):
        raise InspectorError(
            f"The final message's {quoted(field)} has no text to continue. "
            'Add a part like {"type": "text", "text": "…"}.'
        )
    last = with_text[-1]
    parts[last] = {**parts[last], "text": tracked.joined([text, _CUT_TAG])}
    return message | {field: parts}, text


def _cut_at_tag(text: str, continued_text: str, template: ChatTemplate) -> str:
    """The text is cut by slicing, which keeps its marks."""
    end = text.rfind(_CUT_TAG.strip())
    if end < 0 or continued_text.strip() not in text:
        raise InspectorError(
            f"{template.source} leaves out or rewrites part of the final message, so it cannot be continued. "
            "Render it without continuing, to see what is left of it."
        )
    if not text.startswith(_CUT_TAG, end):  # The template trims, but the tag kept it from doing so.
        end = len(text[:end].rstrip())
    return text[:end]
