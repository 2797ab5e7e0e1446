"""Checks on a checkpoint's chat template, made by rendering it on a few sample conversations."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

from inspector.chat.conversations import Conversation, Message
from inspector.chat.prompt import Prompt
from inspector.chat.sandbox import TemplateProblem
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.catalogue import SAME_FAULT, finding
from inspector.checks.prompts import diagnose
from inspector.display import quoted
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
_CALL: Message = {
    "role": "assistant",
    "content": "",
    "tool_calls": [
        {"id": "call00001", "type": "function", "function": {"name": "look_up", "arguments": {"name": "emu"}}}
    ],
}
_RESULT = {"role": "tool", "tool_call_id": "call00001", "name": "look_up", "content": "0.6 kg"}
_DOCUMENT = {"title": "Eggs", "text": "An egg can weigh 1.4 kg."}
_MOST_INPUTS_TRIED = 5
_UNDEFINED = re.compile(r"'(\w+)' is undefined")  # in Jinja's words
_USUAL_VARIABLES = (
    "messages",
    "message",
    "content",
    "role",
    "add_generation_prompt",
    "bos_token",
    "eos_token",
)
_USES_TOOLS = re.compile(r"\{[{%][^}]*\btools\b")
# That a template takes no tools or no system message is its maker's choice, and no fault of the checkpoint.
_NOT_FAULTS_IN_VARIANTS = ("content-missing", "tools-missing", "unattributed")


def on_sample_conversations(checkpoint: Checkpoint, known: Sequence[Finding]) -> Work[list[Finding]]:
    """Return one finding for each code, less those whose fault a known finding already names."""
    by_code: dict[str, dict[str, Finding]] = defaultdict(dict)  # and then by the template's name
    for name, template in checkpoint.templates.items():
        yield Progress("Trying the chat template", 0, 0)
        for each in _findings(checkpoint, name):
            if not _is_known(each, known):
                by_code[each.code].setdefault(name, _placed(each, name, template))
    return [_summed_up(list(by_name.values())) for by_name in by_code.values()]


def sample_prompts(checkpoint: Checkpoint) -> list[str]:
    """Return what the templates write for an exchange, and for a question that follows a system message."""
    texts = []
    for tools in (None, [_TOOL]):
        if (template := checkpoint.own_template(tools=bool(tools))) is None:
            continue
        with suppress(InspectorError):
            first, as_parts = _first_prompt(checkpoint, template, Conversation(_EXCHANGE, tools))
            question = _in_parts([_SYSTEM, _QUESTION]) if as_parts else [_SYSTEM, _QUESTION]
            texts += [first.text, first.variant(messages=question, add_generation_prompt=True)]
    return [text for text in texts if text]


def varied_prompts(checkpoint: Checkpoint, template: ChatTemplate) -> list[Prompt]:
    """Return the prompts for conversations of many shapes, less those that the template refuses.

    The first is one exchange. If the template cannot render even that, there are none.
    """
    try:
        exchange = _simplest_input(checkpoint, template)
        first, as_parts = _first_prompt(checkpoint, template, exchange)
    except InspectorError:
        return []
    tools = exchange.tools
    thoughtful = _REPLY | {"reasoning_content": "It is a large bird."}
    conversations = [
        Conversation([_SYSTEM, *_EXCHANGE, *_FOLLOW_UP], tools),
        Conversation([*_EXCHANGE, *_FOLLOW_UP], tools),
        Conversation([_QUESTION], tools, add_generation_prompt=True),
        Conversation([*_EXCHANGE, _FOLLOW_UP[0]], tools, add_generation_prompt=True),
        Conversation([_QUESTION, _REPLY | {"content": "Two lines:\n\n1. été 你好\n"}], tools),
        Conversation([_QUESTION, thoughtful, _FOLLOW_UP[0], thoughtful], tools),
        Conversation(_EXCHANGE, [_TOOL]),
        Conversation([_QUESTION, _CALL, _RESULT, _REPLY], [_TOOL]),
    ]
    prompts = [first]
    for each in conversations:
        with suppress(InspectorError):
            messages = _in_parts(each.messages) if as_parts else each.messages
            prompts.append(
                Prompt(checkpoint, template, replace(each, messages=messages, variables=exchange.variables))
            )
    return prompts


def _findings(checkpoint: Checkpoint, name: str) -> Iterator[Finding]:
    """The templates that `transformers` chooses by itself get every check, and the others only a few."""
    template = checkpoint.templates[name]
    with_tools = Conversation(_EXCHANGE, [_TOOL])
    try:
        if name == "tool_use":
            yield from _on_samples(checkpoint, template, with_tools)
        elif name == "default":
            yield from _on_samples(checkpoint, template, _simplest_input(checkpoint, template))
            if "tool_use" not in checkpoint.templates and _USES_TOOLS.search(template.text):
                with suppress(InspectorError):  # A template may refuse our one tool, and still be sound.
                    yield from _on_samples(checkpoint, template, with_tools)
        else:
            yield from _of_special_purpose(checkpoint, template)
    except InspectorError as error:
        yield finding("template-error", str(error).removesuffix("."))


def _simplest_input(checkpoint: Checkpoint, template: ChatTemplate) -> Conversation:
    """Return one exchange, with a tool or with variables of its own if the template cannot do without them."""
    exchange = Conversation(_EXCHANGE)
    problems = []
    for _ in range(_MOST_INPUTS_TRIED):
        try:
            _first_prompt(checkpoint, template, exchange)
            return exchange
        except TemplateProblem as problem:
            problems.append(problem)
            richer = _with_what_it_lacks(exchange, template, problem)
        if problems[-1].is_past_limit or richer == exchange:
            break
        exchange = richer
    raise problems[0]


def _with_what_it_lacks(
    exchange: Conversation, template: ChatTemplate, problem: TemplateProblem
) -> Conversation:
    """A missing token, or a slip in a usual name, is a fault and no input."""
    for name in _UNDEFINED.findall(str(problem)):
        if not name.endswith("_token") and not get_close_matches(name, _USUAL_VARIABLES):
            return replace(exchange, variables={**exchange.variables, name: "[]"})
    return replace(exchange, tools=[_TOOL]) if _USES_TOOLS.search(template.text) else exchange


def _of_special_purpose(checkpoint: Checkpoint, template: ChatTemplate) -> Iterator[Finding]:
    """We cannot know what such a template is for, so it is no fault if it wants more than the samples have."""
    sample = Conversation(_EXCHANGE, [_TOOL], documents=[_DOCUMENT])
    is_shown_unasked = template is checkpoint.own_template(tools=False)
    try:
        for each in _on_samples(checkpoint, template, sample):
            if is_shown_unasked or each.code == "no-generation-prompt":
                yield each
    except TemplateProblem as problem:
        if not problem.wants_other_input:
            raise


def _on_samples(checkpoint: Checkpoint, template: ChatTemplate, exchange: Conversation) -> Iterator[Finding]:
    """Raise if the template cannot render one exchange, or one question with a generation prompt."""
    first, as_parts = _first_prompt(checkpoint, template, exchange)

    def in_variant(messages: Sequence[Message], *, add_generation_prompt: bool = False) -> list[Finding]:
        conversation = replace(
            exchange,
            messages=_in_parts(messages) if as_parts else messages,
            add_generation_prompt=add_generation_prompt,
        )
        found = diagnose(Prompt(checkpoint, template, conversation))
        return [each for each in found if each.code not in _NOT_FAULTS_IN_VARIANTS]

    found = diagnose(first)
    if exchange.tools:
        found = [each for each in found if each.code not in _NOT_FAULTS_IN_VARIANTS]
    yield from filter(_matters, found)
    for messages in ([_SYSTEM, *_EXCHANGE, *_FOLLOW_UP], [*_EXCHANGE, *_FOLLOW_UP]):
        try:
            yield from filter(_matters, in_variant(messages))
        except TemplateProblem as problem:
            if problem.is_past_limit:  # Each further try would take as long.
                return
        except InspectorError:
            continue
    yield from filter(_matters, in_variant([_QUESTION], add_generation_prompt=True))


def _first_prompt(
    checkpoint: Checkpoint, template: ChatTemplate, exchange: Conversation
) -> tuple[Prompt, bool]:
    """Render one exchange. Say whether it took content as a list of parts, as templates for images do."""
    in_parts = replace(exchange, messages=_in_parts(exchange.messages))
    try:
        as_text = Prompt(checkpoint, template, exchange)
    except TemplateProblem as problem:
        if problem.is_past_limit:
            raise
        try:
            return Prompt(checkpoint, template, in_parts), True
        except InspectorError:
            raise problem from None
    if _has_the_exchange(as_text):
        return as_text, False
    try:
        as_parts = Prompt(checkpoint, template, in_parts)
    except InspectorError:
        return as_text, False
    return (as_parts, True) if _has_the_exchange(as_parts) else (as_text, False)


def _has_the_exchange(prompt: Prompt) -> bool:
    return all(message["content"] in prompt.text for message in _EXCHANGE)


def _in_parts(messages: Sequence[Message]) -> list[Message]:
    return [each | {"content": [{"type": "text", "text": each["content"]}]} for each in messages]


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


def _placed(found: Finding, name: str, template: ChatTemplate) -> Finding:
    """A span means nothing away from its prompt, so the place is told in words."""
    which = "the template" if name == "default" else f"the template {quoted(name)}"
    where = found.where
    if found.code == "template-error":  # That one names the file and the line itself.
        where = where if name == "default" else f"{which} in {where}"
    elif found.code != "template-ignored":
        where = f"{where}, on a sample conversation with {which} in {template.source}"
    return replace(found, where=where, span=None, examples=(Example(where, found.token),))


def _summed_up(same_code: list[Finding]) -> Finding:
    """The first template's finding stands for all, and each template is one of its cases."""
    examples = dict.fromkeys(example for each in same_code for example in each.examples)
    return replace(same_code[0], examples=tuple(examples))
