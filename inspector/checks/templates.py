"""Checks on a checkpoint's chat template, made by rendering it on a few sample conversations."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from inspector.chat.conversations import Conversation, Message
from inspector.chat.prompt import Prompt
from inspector.chat.sandbox import TemplateProblem
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.catalogue import SAME_FAULT, finding
from inspector.checks.prompts import diagnose
from inspector.errors import InspectorError
from inspector.findings import Example, Finding
from inspector.formats.templates import ChatTemplate
from inspector.progress import Progress, Work

_SYSTEM = {"role": "system", "content": "Answer in one word."}
_QUESTION = {"role": "user", "content": "Which bird lays the largest egg?"}
_REPLY = {"role": "assistant", "content": "Ostrich."}
_EXCHANGE = (_QUESTION, _REPLY)
_FOLLOW_UP = (
    {"role": "user", "content": "And the smallest?"},
    {"role": "assistant", "content": "Hummingbird."},
)
_TOOL = {
    "type": "function",
    "function": {
        "name": "look_up",
        "description": "Look a bird up.",
        "parameters": {
            "type": "object",
            "properties": {"name": {"type": "string", "description": "The bird's name."}},
            "required": ["name"],
        },
    },
}
_USES_TOOLS = re.compile(r"\{[{%][^}]*\btools\b")
# That a template takes no tools or no system message is its maker's choice, and no fault of the checkpoint.
_NOT_FAULTS_IN_VARIANTS = ("content-missing", "tools-missing", "unattributed")


def on_sample_conversations(checkpoint: Checkpoint, known: Sequence[Finding]) -> Work[list[Finding]]:
    """Return one finding for each code, less those whose fault a known finding already names."""
    found: dict[str, Finding] = {}
    for template, tools in _templates_to_try(checkpoint):
        yield Progress("Trying the chat template", 0, 0)
        for each in _findings(checkpoint, template, tools):
            if not _is_known(each, known):
                found.setdefault(each.code, _placed(each, template))
    return list(found.values())


def _templates_to_try(checkpoint: Checkpoint) -> Iterator[tuple[ChatTemplate, list[Any] | None]]:
    """Yield the templates that `transformers` would choose by itself, each with the tools to give it."""
    if usual := checkpoint.own_template(tools=False):
        needs_tools = usual is checkpoint.templates.get("tool_use")
        yield usual, [_TOOL] if needs_tools else None
    for_tools = checkpoint.own_template(tools=True)
    if for_tools and _USES_TOOLS.search(for_tools.text):
        yield for_tools, [_TOOL]


def _findings(checkpoint: Checkpoint, template: ChatTemplate, tools: list[Any] | None) -> Iterator[Finding]:
    is_usual = template is checkpoint.own_template(tools=False)
    try:
        first, as_parts = _first_prompt(checkpoint, template, tools)
        results = [(each, False) for each in diagnose(first)]
    except InspectorError as error:
        # A template may refuse our one tool, and still be sound.
        if not (tools and is_usual and checkpoint.templates.get("tool_use") is not template):
            yield finding("template-error", str(error).removesuffix("."))
        return
    variants = (
        _conversation([_SYSTEM, *_EXCHANGE, *_FOLLOW_UP], tools, as_parts),
        _conversation([*_EXCHANGE, *_FOLLOW_UP], tools, as_parts),
        replace(_conversation([_QUESTION], tools, as_parts), add_generation_prompt=True),
    )
    for conversation in variants:
        try:
            results += [(each, True) for each in diagnose(Prompt(checkpoint, template, conversation))]
        except TemplateProblem as problem:
            if problem.is_past_limit:  # Each further try would take as long.
                break
        except InspectorError:
            continue
    for each, is_variant in results:
        if not ((is_variant or tools) and each.code in _NOT_FAULTS_IN_VARIANTS) and _matters(each):
            yield each


def _first_prompt(
    checkpoint: Checkpoint, template: ChatTemplate, tools: list[Any] | None
) -> tuple[Prompt, bool]:
    """Render one exchange. Say whether it took content as a list of parts, as templates for images do."""
    try:
        as_text = Prompt(checkpoint, template, _conversation(_EXCHANGE, tools, as_parts=False))
    except TemplateProblem as problem:
        if problem.is_past_limit:
            raise
        try:
            return Prompt(checkpoint, template, _conversation(_EXCHANGE, tools, as_parts=True)), True
        except InspectorError:
            raise problem from None
    if _has_the_exchange(as_text):
        return as_text, False
    try:
        as_parts = Prompt(checkpoint, template, _conversation(_EXCHANGE, tools, as_parts=True))
    except InspectorError:
        return as_text, False
    return (as_parts, True) if _has_the_exchange(as_parts) else (as_text, False)


def _has_the_exchange(prompt: Prompt) -> bool:
    return all(message["content"] in prompt.text for message in _EXCHANGE)


def _conversation(messages: Sequence[Message], tools: list[Any] | None, as_parts: bool) -> Conversation:
    if as_parts:
        messages = [each | {"content": [{"type": "text", "text": each["content"]}]} for each in messages]
    return Conversation(list(messages), tools, add_generation_prompt=False)


def _matters(found: Finding) -> bool:
    """Padding with a stop token does harm only if replies end in that token, which gives the finding a span."""
    return found.code != "pad-is-eos" or found.span is not None


def _is_known(found: Finding, known: Sequence[Finding]) -> bool:
    """Say whether a finding from the files names this fault, under its own code or another."""
    for each in known:
        if each.code == found.code:
            return True
        if each.code in SAME_FAULT.get(found.code, ()) and _share_their_subject(found, each):
            return True
    return False


def _share_their_subject(found: Finding, known: Finding) -> bool:
    """The subject is a token, or else the marker or the file that the place names."""
    if found.token is not None:
        return any(example.token == found.token for example in known.examples)
    return any(found.where in example.text for example in known.examples)


def _placed(found: Finding, template: ChatTemplate) -> Finding:
    """A span means nothing away from its prompt, so the place is told in words."""
    where = found.where
    if found.code != "template-error":  # That one names the template and the line itself.
        where = f"{where}, on a sample conversation with the template in {template.source}"
    return replace(found, where=where, span=None, examples=(Example(where, found.token),))
