"""What is likely to go wrong when a model is trained on a prompt, or given it."""

from collections.abc import Iterator
from os.path import commonprefix

import numpy as np

from inspector.chat.prompt import TEMPLATE, Prompt, Turn
from inspector.chat.tracked import leaves, marks_of, tracked
from inspector.display import quoted
from inspector.engine.stages.added_tokens import MARKER
from inspector.findings import Finding, worst_first

_CONTEXT = 60  # characters before a boundary that can decide its last token


def _name(prompt: Prompt, index: int) -> str:
    return f"message {index + 1} ({prompt.conversation.messages[index]['role']})"


def _token(prompt: Prompt, token_id: int) -> str:
    return f"{prompt.pipeline.vocabulary.label(token_id)} ({token_id})"


def _span(prompt: Prompt, tokens: range) -> tuple[int, int]:
    return int(prompt.encoding.spans[tokens[0], 0]), int(prompt.encoding.spans[tokens[-1], 1])


def _endings(prompt: Prompt) -> Iterator[Finding]:
    stops = " or ".join(_token(prompt, i) for i in sorted(prompt.stop_ids) if i in prompt.pipeline.vocabulary)
    for index, turn in prompt.replies():
        where, message = _name(prompt, index), prompt.conversation.messages[index]
        if turn.end == turn.start:
            continue
        if not turn.ending:
            effect = "No end token follows this reply, so a model trained on it never learns to stop."
            yield Finding(
                "no-end-token",
                "error",
                where,
                effect,
                "Make the template end each reply with EOS.",
                (max(turn.end - 1, 0), turn.end),
            )
            continue
        span, last = turn.ending, prompt.tokens_in(*turn.ending).stop - 1
        ending = quoted(prompt.text[slice(*span)].strip())
        if stops and not prompt.stops[last] and not message.get("tool_calls"):
            effect = (
                f"The reply ends with {ending}, but generation stops only at {stops}. The model will run on."
            )
            remedy = "Make it the EOS token, or list it under eos_token_id in generation_config.json."
            yield Finding(
                "end-is-not-stop", "error", where, effect, remedy, span, int(prompt.encoding.ids[last])
            )
        if not prompt.mask[last] and prompt.mask[prompt.tokens_in(turn.body, turn.end)].any():
            effect = f"The reply's end token {ending} is outside the loss mask, so the model is never taught to stop."
            yield Finding(
                "end-outside-mask", "error", where, effect, "Move it inside the generation block.", span
            )


def _roles(prompt: Prompt) -> Iterator[Finding]:
    definition, ids = prompt.pipeline.definition, prompt.encoding.ids
    pad = prompt.pipeline.vocabulary.id_of.get(definition.roles.get("pad", ""))
    if pad in prompt.stop_ids and pad is not None:
        effect = (
            f"Padding and EOS are both ID {pad}. A trainer that masks padding by its ID also masks the end of every "
            "reply, so stopping goes untrained."
        )
        places = np.flatnonzero((ids == pad) & prompt.mask).tolist()
        span = _span(prompt, range(places[0], places[0] + 1)) if places else None
        yield Finding(
            "pad-is-eos",
            "warning",
            "the tokenizer",
            effect,
            "Give padding a token of its own: see the Chat page's Tokens tab.",
            span,
            pad,
        )
    first = definition.post_processor.template[0] if definition.post_processor.template else None
    if first is not None and ids[:1].tolist() == [first]:
        effect = (
            f"The template writes {_token(prompt, first)}, and the tokenizer adds it too. "
            "Encoding this text again would give two."
        )
        yield Finding(
            "double-bos",
            "warning",
            "the start",
            effect,
            "Encode it with add_special_tokens=False, as here.",
            _span(prompt, range(1)),
            first,
        )


def _markers(prompt: Prompt) -> Iterator[Finding]:
    seen = set()
    for match in MARKER.finditer(prompt.text):
        if (
            match[0] not in seen
            and len(tokens := prompt.tokens_in(*match.span())) > 1
            and prompt.origins[tokens[len(tokens) // 2]] == TEMPLATE
        ):
            seen.add(match[0])
            effect = f"The vocabulary has no such token, so it splits into {len(tokens)} ordinary ones."
            remedy = "Use the model's own template, or add it as a special token and resize the embeddings."
            yield Finding("marker-splits", "warning", match[0], effect, remedy, match.span())


def _control_tokens(prompt: Prompt) -> Iterator[Finding]:
    vocabulary, ids = prompt.pipeline.vocabulary, prompt.encoding.ids
    for place in np.flatnonzero(vocabulary.special[ids] & (prompt.origins != TEMPLATE)).tolist():
        span, token_id = _span(prompt, range(place, place + 1)), int(ids[place])
        if token_id != vocabulary.unknown_id or prompt.text[slice(*span)] == vocabulary.spelling(token_id):
            effect = (
                f"Its text becomes the control token {_token(prompt, token_id)}, "
                "as if the template had written it."
            )
            remedy = "Encode content as plain text, or take it out of the data."
            if prompt.plain_content:
                remedy = "This model makes that token even from plain text, so take it out of the data."
            yield Finding(
                "control-in-content",
                "warning",
                _name(prompt, prompt.origins[place]),
                effect,
                remedy,
                span,
                token_id,
            )


def _boundary(prompt: Prompt, place: int, following: str, where: str) -> Iterator[Finding]:
    tokens = prompt.tokens_in(max(place - _CONTEXT, 0), place)
    start = int(prompt.encoding.spans[tokens[0], 0]) if tokens else place
    alone, together = (
        prompt.pipeline.encode(prompt.text[start:place] + more).ids.tolist() for more in ("", following)
    )
    if alone != together[: len(alone)]:
        same = len(commonprefix([alone, together]))
        effect = (
            f"The prompt ends in {_token(prompt, alone[-1])}, but before {quoted(following)} that becomes "
            f"{_token(prompt, together[min(same, len(together) - 1)])}. "
            "The model is prompted with tokens that it never trained on, and "
            "a search for the response marker's IDs fails."
        )
        yield Finding(
            "boundary-shifts",
            "warning",
            where,
            effect,
            "End the prompt at a token's edge: with no space, say.",
            (place - 1, place),
            alone[-1],
        )


def _boundaries(prompt: Prompt) -> Iterator[Finding]:
    spans = prompt.encoding.spans
    for index, turn in prompt.replies():
        tokens = prompt.tokens_in(turn.body, turn.end)
        if tokens and spans[tokens[0], 0] < turn.body:
            yield from _boundary(
                prompt, turn.body, prompt.text[turn.body : spans[tokens[0], 1]], _name(prompt, index)
            )
            return
    if prompt.conversation.add_generation_prompt and prompt.text[-1:].isspace():
        yield from _boundary(prompt, len(prompt.text), "yes", "the generation prompt")


def _rewriting(prompt: Prompt) -> Iterator[Finding]:
    """Trying every reply would take time with the square of the length, so the likeliest are tried."""
    messages = prompt.conversation.messages
    earlier = [index for index, _ in prompt.replies() if index < len(messages) - 1]
    thinking = [i for i in earlier if "think" in str(messages[i]) or "reasoning" in str(messages[i])]
    for index in dict.fromkeys([*thinking[:1], *earlier[:1]]):
        shorter = prompt.variant(messages=messages[: index + 1], add_generation_prompt=False)
        if shorter and not prompt.text.startswith(shorter):
            same = len(commonprefix([shorter, prompt.text]))
            effect = (
                f"The first {index + 1} messages are not a prefix of all {len(messages)}: on their own they have "
                f"{quoted(shorter[same:])} here. Caches miss, "
                "and earlier replies train on other text than they were given."
            )
            remedy = (
                "Train on one row for each reply, or use a template that keeps earlier turns as they are."
            )
            yield Finding(
                "turns-rewritten",
                "warning",
                _name(prompt, index),
                effect,
                remedy,
                (same, min(same + 1, len(prompt.text))),
            )
            return


def _reaches(prompt: Prompt, index: int, key: str) -> bool:
    """Change one thing, and see whether the text changes."""

    def changed(value: object) -> object:
        if isinstance(value, dict):
            return {name: item if name in ("type", "id") else changed(item) for name, item in value.items()}
        return (
            [*map(changed, value)]
            if isinstance(value, list)
            else f"{value}x"
            if isinstance(value, str)
            else value
        )

    messages = list(prompt.conversation.messages)
    messages[index] = messages[index] | {key: changed(messages[index][key])}
    return prompt.variant(messages=messages) != prompt.text


def _vanishing(prompt: Prompt) -> Iterator[Finding]:
    written: dict[int, list[str]] = {}
    for start, end, origin in prompt.content:
        written.setdefault(origin, []).append(prompt.text[start:end])
    for index, (message, turn) in enumerate(zip(prompt.conversation.messages, prompt.turns, strict=True)):
        for key in ("content", "tool_calls"):
            texts = [
                text for text in leaves(tracked(message.get(key), index)) if marks_of(text) and text.strip()
            ]
            if texts and not any(part in text for part in written.get(index, []) for text in texts):
                yield _lost(prompt, index, key, turn)
    if prompt.conversation.tools and prompt.variant(tools=None) == prompt.text:
        effect = "They never reached the prompt: this template does not use them."
        yield Finding(
            "tools-missing",
            "warning",
            "the tools",
            effect,
            "Use a template for tools, or describe them in the system message.",
        )


def _lost(prompt: Prompt, index: int, key: str, turn: Turn) -> Finding:
    what, span = key.replace("_", " "), (max(turn.body - 1, 0), max(turn.body, min(1, len(prompt.text))))
    if _reaches(prompt, index, key):
        effect = f"Its {what} could not be attributed: the template rewrites it, so its tokens count as the template's."
        return Finding("unattributed", "note", _name(prompt, index), effect, "", span)
    remedy = "Check what the template expects: a role, an order of turns, or content as a list of parts."
    return Finding(
        "content-missing",
        "error",
        _name(prompt, index),
        f"Its {what} never reached the prompt.",
        remedy,
        span,
    )


def _notes(prompt: Prompt) -> Iterator[Finding]:
    if prompt.mask_is_inferred and prompt.trained:
        effect = (
            "It has no generation block, so `transformers` would give an empty loss mask. "
            "The mask here is inferred."
        )
        remedy = "To train on replies only, wrap each one and its end token in {% generation %}."
        yield Finding("mask-inferred", "note", "the template", effect, remedy)
    if prompt.template.overrides:
        effect = (
            f"{prompt.template.overrides} has a different template. This file wins, "
            "but older programs read only the other."
        )
        yield Finding(
            "templates-differ", "warning", prompt.template.source, effect, "Make them equal, or remove one."
        )
    if prompt.trained and not prompt.stop_ids:
        effect = "Its files name no EOS token, so whether replies end in a stop token cannot be checked."
        yield Finding("stop-unknown", "note", "the tokenizer", effect, "Open the model's whole folder.")


def diagnose(prompt: Prompt) -> list[Finding]:
    checks = (_endings, _vanishing, _roles, _markers, _control_tokens, _boundaries, _rewriting, _notes)
    return worst_first(finding for check in checks for finding in check(prompt))
