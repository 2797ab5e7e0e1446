"""What is likely to go wrong when a model is trained on a prompt, or given it."""

from collections.abc import Iterator
from dataclasses import replace
from os.path import commonprefix

import numpy as np

from inspector.chat.prompt import TEMPLATE, Prompt, Turn
from inspector.chat.tracked import leaves, marks_of, tracked
from inspector.checkpoint.file_names import TEMPLATE_JSON
from inspector.checks.catalogue import finding
from inspector.checks.generation_prompt import missing_generation_prompt
from inspector.display import listed, quoted
from inspector.engine.stages.added_tokens import MARKER
from inspector.findings import Finding, worst_first
from inspector.formats.table import GGUF

_CONTEXT = 60  # characters before a boundary that can decide its last token


def diagnose(prompt: Prompt) -> list[Finding]:
    return worst_first(each for check in _CHECKS for each in check(prompt))


def _name(prompt: Prompt, index: int) -> str:
    return f"message {index + 1} ({prompt.conversation.messages[index]['role']})"


def _token(prompt: Prompt, token_id: int) -> str:
    return f"{prompt.pipeline.vocabulary.label(token_id)} ({token_id})"


def _span_of(prompt: Prompt, place: int) -> tuple[int, int]:
    start, end = prompt.encoding.spans[place].tolist()
    return start, end


def _endings(prompt: Prompt) -> Iterator[Finding]:
    stops = " or ".join(_token(prompt, i) for i in sorted(prompt.stop_ids) if i in prompt.pipeline.vocabulary)
    for index, turn in prompt.replies():
        where = _name(prompt, index)
        if turn.end == turn.start or prompt.is_continued(index):
            continue
        if not turn.ending:
            yield finding("no-end-token", where, span=(max(turn.end - 1, 0), turn.end))
            continue
        span = turn.ending
        last = prompt.tokens_in(*span).stop - 1
        ending = quoted(prompt.text[slice(*span)].strip())
        # After a tool call, some models rightly go on with another token.
        calls_tools = prompt.conversation.messages[index].get("tool_calls")
        if stops and not prompt.stops[last] and not calls_tools:
            effect = (
                f"The reply ends with {ending}, but generation stops only at {stops}. The model will run on."
            )
            yield finding(
                "end-is-not-stop", where, effect=effect, span=span, token=int(prompt.encoding.ids[last])
            )
        if not prompt.mask[last] and prompt.mask[prompt.tokens_in(turn.body, turn.end)].any():
            effect = f"The reply's end token {ending} is outside the loss mask, so the model is never taught to stop."
            yield finding("end-outside-mask", where, effect=effect, span=span)


def _padding(prompt: Prompt) -> Iterator[Finding]:
    pad = prompt.checkpoint.role_id("pad")
    if pad is None or pad not in prompt.stop_ids:
        return
    trained_places = np.flatnonzero((prompt.encoding.ids == pad) & prompt.mask).tolist()
    is_eos = pad == prompt.checkpoint.role_id("eos")
    if pad in prompt.checkpoint.stop_reasons and not (is_eos or trained_places):
        return  # llama.cpp stops at many a padding token that ends no reply.
    yield finding(
        "pad-is-eos",
        "the tokenizer",
        effect=(
            f"Padding and EOS are both ID {pad}. A trainer that masks padding by its ID also masks the end of every "
            "reply, so stopping goes untrained."
        ),
        remedy="Give padding a token of its own, or mask by position.",
        span=_span_of(prompt, trained_places[0]) if trained_places else None,
        token=pad,
    )


def _start(prompt: Prompt) -> Iterator[Finding]:
    template = prompt.checkpoint.definition.post_processor.template
    first = template[0] if template else None
    if first is not None and prompt.encoding.ids[:1].tolist() == [first]:
        effect = (
            f"The template writes {_token(prompt, first)}, and the tokenizer adds it too. "
            "Encoding this text again would give two."
        )
        found = finding("double-bos", "the start", effect=effect, span=_span_of(prompt, 0), token=first)
        if prompt.checkpoint.format == GGUF.title:
            found = replace(
                found,
                severity="note",
                effect=f"The template writes {_token(prompt, first)}, and the tokenizer adds it too. "
                "llama.cpp's chat drops the template's, but this text sent as a plain prompt would get two.",
                remedy="If you send the rendered text yourself, leave its first token out.",
            )
        yield found


def _markers(prompt: Prompt) -> Iterator[Finding]:
    seen = set()
    for match in MARKER.finditer(prompt.text):
        marker = match[0]
        if marker in seen:
            continue
        tokens = prompt.tokens_in(*match.span())
        if len(tokens) > 1 and prompt.origins[tokens[len(tokens) // 2]] == TEMPLATE:
            seen.add(marker)
            token_id = prompt.pipeline.vocabulary.id_of.get(marker)
            if token_id in prompt.pipeline.vocabulary.added:
                yield finding("token-not-matched", marker, span=match.span(), token=token_id)
                continue
            effect = f"The vocabulary has no such token, so it splits into {len(tokens)} ordinary ones."
            yield finding("marker-splits", marker, effect=effect, span=match.span())


def _control_tokens(prompt: Prompt) -> Iterator[Finding]:
    vocabulary = prompt.pipeline.vocabulary
    ids = prompt.encoding.ids
    remedy = ""
    if prompt.plain_content:
        remedy = "This model makes that token even from plain text, so take it out of the data."
    for place in np.flatnonzero(vocabulary.special[ids] & (prompt.origins != TEMPLATE)).tolist():
        span = _span_of(prompt, place)
        token_id = int(ids[place])
        # The unknown token also stands for any character that the vocabulary lacks, which is another matter.
        if token_id == vocabulary.unknown_id and prompt.text[slice(*span)] != vocabulary.spelling(token_id):
            continue
        effect = f"Its text becomes the control token {_token(prompt, token_id)}, as if the template had written it."
        where = _name(prompt, prompt.origins[place])
        yield finding("control-in-content", where, effect=effect, remedy=remedy, span=span, token=token_id)


def _boundary(prompt: Prompt, place: int, following: str, where: str) -> Iterator[Finding]:
    """Encode the end of the prompt with and without what follows it, and see whether its tokens change."""
    tokens = prompt.tokens_in(max(place - _CONTEXT, 0), place)
    start = _span_of(prompt, tokens[0])[0] if tokens else place
    alone = prompt.pipeline.encode(prompt.text[start:place]).ids.tolist()
    together = prompt.pipeline.encode(prompt.text[start:place] + following).ids.tolist()
    if alone == together[: len(alone)]:
        return
    first_difference = min(len(commonprefix([alone, together])), len(together) - 1)
    effect = (
        f"The prompt ends in {_token(prompt, alone[-1])}, but before {quoted(following)} that becomes "
        f"{_token(prompt, together[first_difference])}. The model is prompted with tokens that it never trained on, "
        "and a search for the response marker's IDs fails."
    )
    yield finding("boundary-shifts", where, effect=effect, span=(place - 1, place), token=alone[-1])


def _boundaries(prompt: Prompt) -> Iterator[Finding]:
    for index, turn in prompt.replies():
        tokens = prompt.tokens_in(turn.body, turn.end)
        if not tokens:
            continue
        start, end = _span_of(prompt, tokens[0])
        if start < turn.body:  # The reply's first token reaches back into its header.
            yield from _boundary(prompt, turn.body, prompt.text[turn.body : end], _name(prompt, index))
            return
    if not prompt.text[-1:].isspace():
        return
    if prompt.conversation.add_generation_prompt:
        yield from _boundary(prompt, len(prompt.text), "yes", "the generation prompt")
    elif prompt.conversation.continued_field:
        yield from _boundary(prompt, len(prompt.text), "yes", "the end of the continued message")


def _rewriting(prompt: Prompt) -> Iterator[Finding]:
    """Trying every reply would take time with the square of the length, so the likeliest are tried."""
    messages = prompt.conversation.messages
    earlier = [index for index, _ in prompt.replies() if index < len(messages) - 1]
    thinking = [i for i in earlier if "think" in str(messages[i]) or "reasoning" in str(messages[i])]
    for index in dict.fromkeys([*thinking[:1], *earlier[:1]]):
        shorter = prompt.text_of(messages[: index + 1])
        if shorter and not prompt.text.startswith(shorter):
            same = len(commonprefix([shorter, prompt.text]))
            effect = (
                f"The first {index + 1} messages are not a prefix of all {len(messages)}: on their own they have "
                f"{quoted(shorter[same:])} here. Caches miss, "
                "and earlier replies train on other text than they were given."
            )
            span = (same, min(same + 1, len(prompt.text)))
            yield finding("turns-rewritten", _name(prompt, index), effect=effect, span=span)
            return


def _altered(value: object) -> object:
    """Return a value with each of its texts changed, but for those that only say what a part is."""
    if isinstance(value, dict):
        return {name: item if name in ("type", "id") else _altered(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_altered(item) for item in value]
    return f"{value}x" if isinstance(value, str) else value


def _reaches_the_prompt(prompt: Prompt, index: int, key: str) -> bool:
    """Change one thing, and see whether the text changes."""
    messages = list(prompt.conversation.messages)
    messages[index] = messages[index] | {key: _altered(messages[index][key])}
    return prompt.variant(messages=messages) != prompt.text


def _missing_content(prompt: Prompt) -> Iterator[Finding]:
    written: dict[int, list[str]] = {}  # by message
    for start, end, origin in prompt.content:
        written.setdefault(origin, []).append(prompt.text[start:end])
    for index, (message, turn) in enumerate(zip(prompt.conversation.messages, prompt.turns, strict=True)):
        for key in ("content", "tool_calls"):
            texts = [
                text for text in leaves(tracked(message.get(key), index)) if marks_of(text) and text.strip()
            ]
            if texts and not any(part in text for part in written.get(index, []) for text in texts):
                yield _not_found(prompt, index, key, turn)


def _not_found(prompt: Prompt, index: int, key: str, turn: Turn) -> Finding:
    what = key.replace("_", " ")
    where = _name(prompt, index)
    # It points at the last character of the header, after which the content should have come.
    span = (max(turn.body - 1, 0), max(turn.body, min(1, len(prompt.text))))
    if _reaches_the_prompt(prompt, index, key):
        effect = f"Its {what} could not be attributed: the template rewrites it, so its tokens count as the template's."
        return finding("unattributed", where, effect=effect, span=span)
    if prompt.is_continued(index) and key != prompt.conversation.continued_field:
        effect = f"The prompt stops at the text that is continued, so its {what} never reached the prompt."
        remedy = "Take that out of the message, or do not continue it."
        return finding("content-missing", where, effect=effect, remedy=remedy, span=span)
    return finding("content-missing", where, effect=f"Its {what} never reached the prompt.", span=span)


def _missing_tools(prompt: Prompt) -> Iterator[Finding]:
    if prompt.conversation.tools and prompt.variant(tools=None) == prompt.text:
        yield finding("tools-missing", "the tools")


def _template_and_stops(prompt: Prompt) -> Iterator[Finding]:
    template = prompt.template
    if prompt.mask_is_inferred and prompt.trained:
        yield finding("mask-inferred", "the template")
    if template.overrides:
        readers = (
            "`AutoProcessor` reads" if template.overrides == TEMPLATE_JSON else "older programs read only"
        )
        effect = f"{template.overrides} has another template. This file wins, but {readers} that one."
        yield finding("templates-differ", template.source, effect=effect)
    if prompt.trained and not prompt.stop_ids:
        yield finding("stop-unknown", "the tokenizer")


def _ignored_template(prompt: Prompt) -> Iterator[Finding]:
    template = prompt.template
    templates = prompt.checkpoint.templates
    if template not in templates.values():
        return
    if template.source == TEMPLATE_JSON:
        yield finding("template-ignored", TEMPLATE_JSON)
        return
    is_for_tools = prompt.conversation.tools is not None and "tool_use" in templates
    if "default" not in templates and not is_for_tools:
        effect = (
            'No template is named "default", so `apply_chat_template` fails unless it is given a name: '
            f"{listed(list(templates))}."
        )
        remedy = 'Pass the name as chat_template, or name one of them "default".'
        yield finding("template-ignored", template.source, effect=effect, remedy=remedy)


_CHECKS = (
    _endings,
    missing_generation_prompt,
    _ignored_template,
    _missing_content,
    _missing_tools,
    _padding,
    _start,
    _markers,
    _control_tokens,
    _boundaries,
    _rewriting,
    _template_and_stops,
)
