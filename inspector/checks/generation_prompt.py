"""Whether a prompt that asks for a reply ends where a reply begins."""

import re
from collections.abc import Iterator
from os.path import commonprefix

from inspector.chat.prompt import Prompt
from inspector.chat.tracked import marks_of, tracked
from inspector.checks.catalogue import finding
from inspector.display import quoted
from inspector.findings import Finding

# What stands between two messages is compared by tags, words and signs, since spacing varies with the content.
_UNIT = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|\w+|\S")
_REASONING_TAG = re.compile(r"(?i)[<\[].*(think|thought|reason).*")


def missing_header(prompt: Prompt) -> str:
    """Return what a prompt that asks for a reply lacks at its end, if anything.

    A template needs no header if the user's turn leads straight into the reply, as Mistral's [/INST] does.
    """
    conversation = prompt.conversation
    if not (conversation.add_generation_prompt and prompt.content):
        return ""
    _, end, origin = prompt.content[-1]
    if origin != len(conversation.messages) - 1 or conversation.messages[origin]["role"] != "user":
        return ""
    without = prompt.variant(add_generation_prompt=False)
    if without is None or not without.startswith(prompt.text.rstrip()):
        return ""

    before_reply = _text_before_reply(prompt)
    needed = list(_UNIT.finditer(before_reply))
    written = _UNIT.findall(prompt.text, end)
    shared = len(commonprefix([written, [unit[0] for unit in needed]]))
    # One unit ends the user's turn. More are a header that the template writes without being asked.
    if shared > 1:
        return ""
    # A model opens its reasoning by itself.
    if all(_REASONING_TAG.fullmatch(unit[0]) for unit in needed[shared:]):
        return ""
    already_there = prompt.text[end:]
    if before_reply.startswith(already_there):
        return before_reply.removeprefix(already_there)
    return before_reply[needed[shared].start() :]


def missing_generation_prompt(prompt: Prompt) -> Iterator[Finding]:
    if not (header := missing_header(prompt)):
        return
    effect = (
        f"Replies begin with {quoted(header.lstrip())}, but the template does not write "
        "that when it is asked for a generation prompt. The model may go on as the user, or write the header itself."
    )
    span = (len(prompt.text) - 1, len(prompt.text))
    yield finding("no-generation-prompt", "the end of the prompt", effect=effect, span=span)


def _text_before_reply(prompt: Prompt) -> str:
    """Return what the template writes between the last message and a reply to it, or nothing if that is unknown."""
    *earlier, question = prompt.conversation.messages
    takes_parts = isinstance(question.get("content"), list)
    reply = {"role": "assistant", "content": [{"type": "text", "text": "Yes."}] if takes_parts else "Yes."}
    messages = [*earlier, tracked(question, origin=0), tracked(reply, origin=1)]
    answered = prompt.text_of(messages) or ""
    question_ends = [mark.end for mark in marks_of(answered) if mark.origin == 0]
    reply_starts = [mark.start for mark in marks_of(answered) if mark.origin == 1]
    return answered[max(question_ends) : min(reply_starts)] if question_ends and reply_starts else ""
