"""A rendered conversation: its tokens, who wrote each, and which a model would be trained on."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np

from inspector.chat import sandbox
from inspector.chat.conversations import Conversation, Message
from inspector.chat.tracked import GENERATED, Mark, marks_of, tracked
from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted
from inspector.engine.arrays import Indices, Mask, indices
from inspector.engine.encoding import Encoding, count_below, tokens_in
from inspector.engine.pieces import Pieces
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.added_tokens import MARKER
from inspector.errors import InspectorError
from inspector.formats.templates import ChatTemplate

TEMPLATE = -1  # the origin of a token that no message wrote
_GENERATION = re.compile(r"\{%[-+]?\s*generation\s*[-+]?%\}")
_REASONING = ("reasoning_content", "thinking", "reasoning")
SYSTEM_ROLES = ("system", "developer")
SPOKEN = ("content", "tool_calls", *_REASONING)


def _as_transformers_passes(message: Message) -> Message:
    """It leaves out null fields, and gives a message's reasoning under both of the names that templates use."""
    message = {key: value for key, value in message.items() if value is not None}
    reasoning = next((message[key] for key in _REASONING if key in message), None)
    return (
        message if reasoning is None else {"thinking": reasoning, **message, "reasoning_content": reasoning}
    )


def render(
    template: ChatTemplate, conversation: Conversation, now: datetime, defaults: dict[str, Any]
) -> str:
    fixed = {
        "messages": list(map(_as_transformers_passes, conversation.messages)),
        "tools": conversation.tools,
        "add_generation_prompt": conversation.add_generation_prompt,
    }
    return sandbox.render(template, {"documents": None, **defaults, **conversation.variables, **fixed}, now)


class Turn(NamedTuple):
    """A message's stretch of the text. The message itself is written from `body` on, after a header."""

    start: int
    body: int
    end: int  # before the whitespace that parts it from the next
    ending: tuple[int, int] | None  # the marker that ends it


class Prompt:
    def __init__(
        self,
        checkpoint: Checkpoint,
        template: ChatTemplate,
        conversation: Conversation,
        *,
        plain_content: bool = False,
        now: datetime | None = None,
    ) -> None:
        self.checkpoint = checkpoint
        self.pipeline = checkpoint.pipeline
        self.template = template
        self.conversation = conversation
        self.plain_content = plain_content
        self._now = now or datetime.now()
        rendered = self._render(conversation)
        self.text = str.__str__(rendered)  # without its marks
        self.generated = [mark for mark in marks_of(rendered) if mark.origin == GENERATED]
        self.mask_is_inferred = not _GENERATION.search(template.text)
        self.content = self._find_content()

    def _render(self, conversation: Conversation) -> str:
        special = {f"{role}_token": text for role, text in self.checkpoint.roles.items()}
        return render(self.template, conversation, self._now, special)

    def variant(self, **changes: Any) -> str | None:
        """Return what a slightly different conversation gives, or None if the template refuses it."""
        with suppress(InspectorError):
            return self._render(replace(self.conversation, **changes))
        return None

    def _find_content(self) -> list[Mark]:
        """Render again with tracked strings. Should that give any other text, nothing is attributed."""
        messages = [
            message | {key: tracked(message[key], index) for key in SPOKEN if key in message}
            for index, message in enumerate(self.conversation.messages)
        ]
        again = self.variant(messages=messages)
        return (
            sorted(mark for mark in marks_of(again) if mark.origin != GENERATED) if again == self.text else []
        )

    @cached_property
    def encoding(self) -> Encoding:
        if not self.plain_content:
            return self.pipeline.encode(self.text)
        pieces = replace(
            Pieces.whole(self.text), plain=indices([mark[:2] for mark in self.content]).reshape(-1, 2)
        )
        return self.pipeline.encode_pieces(self.pipeline.splitter.split_further(pieces))

    def tokens_in(self, start: int, end: int) -> range:
        return tokens_in(self.encoding, start, end) if start < end else range(0)

    @cached_property
    def origins(self) -> Indices:
        """For each token the message whose text it holds, or TEMPLATE."""
        origins = np.full(len(self.encoding), TEMPLATE)
        for start, end, origin in self.content:
            tokens = self.tokens_in(start, end)
            origins[tokens.start : tokens.stop] = origin
        return origins

    @cached_property
    def stop_ids(self) -> set[int]:
        return self.checkpoint.ending_ids

    @cached_property
    def stops(self) -> Mask:
        return np.isin(self.encoding.ids, list(self.stop_ids))

    @cached_property
    def reply_header(self) -> str:
        """What the generation prompt adds."""
        messages = self.conversation.messages
        first = next(
            (index for index, message in enumerate(messages) if message["role"] == "assistant"), len(messages)
        )
        without, with_it = (
            self.variant(messages=messages[:first], add_generation_prompt=flag) or ""
            for flag in (False, True)
        )
        return with_it[len(commonprefix([without, with_it])) :]

    def _body_of_reply(self, start: int, limit: int, *, known: bool) -> int:
        """Find the header. Some templates add more to a prompt than to a finished reply, such as <think>."""
        header = self.reply_header
        for length in [len(header), *(match.end() for match in reversed([*re.finditer(r"[\n>\]]", header)]))]:
            if header[:length].strip():
                at = (self.text.rfind if known else self.text.find)(
                    header[:length], max(start - length, 0), limit
                )
                if at >= 0:
                    return at + length
        return limit if known else start

    def _ending(self, start: int, limit: int) -> tuple[int, int] | None:
        """Prefer a stop token, then a special token, then anything that looks like a marker."""
        tokens = self.tokens_in(start, limit)
        here = slice(tokens.start, tokens.stop)
        unknown, ids = self.pipeline.model.unknown_id, self.encoding.ids[here]
        for mask in (self.stops[here], self.pipeline.vocabulary.special[ids] & (ids != unknown)):
            if (found := np.flatnonzero(mask & (self.origins[here] == TEMPLATE))).size:
                first, last = self.encoding.spans[tokens[found[0]]].tolist()
                return first, last
        marker = MARKER.search(self.text, start, limit)
        return marker.span() if marker else None

    def _extents(self) -> list[tuple[int, int] | None]:
        extents: list[tuple[int, int] | None] = [None] * len(self.conversation.messages)
        for start, end, origin in self.content:
            first, last = extents[origin] or (start, start)
            between = self.tokens_in(last, start)
            # A later turn may quote a message, as a tool's answer does the name of the call.
            if not self.stops[between.start : between.stop].any():
                extents[origin] = first, end
        return extents

    @cached_property
    def turns(self) -> list[Turn]:
        extents, starts = self._extents(), [mark.start for mark in self.content] + [len(self.text)]
        turns, place = [], 0
        for message, extent in zip(self.conversation.messages, extents, strict=True):
            # A template may move a message, as when it puts the system message into a later turn.
            place = min(place, extent[0]) if extent else place
            body, end = extent or (place, place)
            limit = starts[bisect_left(starts, end)]
            if message["role"] == "assistant":
                body = self._body_of_reply(place, body if extent else limit, known=bool(extent))
                end = max(end, body)
            ending = self._ending(end, limit) if extent or message["role"] == "assistant" else None
            turns.append(Turn(place, body, ending[1] if ending else end, ending))
            place = turns[-1].end
        return turns

    def replies(self) -> Iterator[tuple[int, Turn]]:
        return (
            (n, turn)
            for n, turn in enumerate(self.turns)
            if self.conversation.messages[n]["role"] == "assistant"
        )

    @cached_property
    def trained(self) -> Sequence[tuple[int, int]]:
        """The ranges of the text that the loss mask covers."""
        if self.mask_is_inferred:
            return [(turn.body, turn.end) for _, turn in self.replies()]
        return [mark[:2] for mark in self.generated]

    @cached_property
    def mask(self) -> Mask:
        mask = np.zeros(len(self.encoding), bool)
        for start, end in self.trained:
            tokens = self.tokens_in(start, end)
            mask[tokens.start : tokens.stop] = True
        return mask

    @cached_property
    def counts(self) -> list[tuple[int, int]]:
        """For each message, its content tokens and the template's around it. A generation prompt is no one's."""
        size, owners = len(self.turns), np.full(len(self.encoding), len(self.turns))
        for index, turn in sorted(enumerate(self.turns), key=lambda pair: -pair[1].end):
            if turn.end > turn.start:
                trailing = len(self.text[turn.end : turn.end + 8]) - len(
                    self.text[turn.end : turn.end + 8].lstrip("\n")
                )
                owners[: count_below(self.encoding.spans[:, 0], turn.end + trailing)] = index
        content = np.bincount(self.origins[self.origins != TEMPLATE], minlength=size)
        overhead = np.bincount(owners[self.origins == TEMPLATE], minlength=size + 1)
        return list(zip(content.tolist(), overhead[:size].tolist(), strict=True))

    @cached_property
    def preamble(self) -> int:
        """What the first message has over a later one of its role: BOS, tools, a default system text.

        A system message counts all that as its own.
        """
        messages = self.conversation.messages
        if not messages or messages[0]["role"] in SYSTEM_ROLES:
            return 0
        for message, (_, overhead) in zip(messages[1:], self.counts[1:], strict=True):
            if message["role"] == messages[0]["role"]:
                return max(self.counts[0][1] - overhead, 0)
        again = [messages[0], {"role": "assistant", "content": "Yes"}, messages[0]]
        with suppress(InspectorError):
            longer = replace(self.conversation, messages=again)
            return Prompt(self.checkpoint, self.template, longer, now=self._now).preamble
        return 0

    @cached_property
    def cost_of_tools(self) -> int:
        without = self.variant(tools=None) if self.conversation.tools else None
        return 0 if without is None else max(len(self.encoding) - len(self.pipeline.encode(without)), 0)

    def describe(self) -> str:
        content, inferred = int((self.origins != TEMPLATE).sum()), " (inferred)" * self.mask_is_inferred
        return (
            f"{counted(len(self.encoding), 'token')}: "
            f"{content:,} of content and {len(self.encoding) - content:,} from the "
            f"template. {int(self.mask.sum()):,} in the loss mask{inferred}."
        )


def encode_together(pipeline: Pipeline, prompts: Sequence[Prompt]) -> None:
    """Give the prompts their encodings far sooner than each would get its own."""
    usual = [prompt for prompt in prompts if not prompt.plain_content]
    with suppress(InspectorError):  # The prompt at fault raises it again when it is encoded alone.
        encodings = pipeline.encode_documents([prompt.text for prompt in usual])
        for prompt, encoding in zip(usual, encodings, strict=True):
            prompt.encoding = encoding
