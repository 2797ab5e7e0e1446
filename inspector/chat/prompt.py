"""A rendered conversation: its tokens, who wrote each, and which a model would be trained on."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np

from inspector import limits
from inspector.chat.conversations import Conversation, Message, nesting
from inspector.chat.rendering import REASONING, render
from inspector.chat.sandbox import TemplateProblem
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
SYSTEM_ROLES = ("system", "developer")
SPOKEN = ("content", "tool_calls", *REASONING)  # the fields of a message that count as its own text
_HEADER_PART_END = re.compile(r"[\n>\]]")
_MAX_TRAILING_NEWLINES = 8  # after a turn, that are counted as its own


class Turn(NamedTuple):
    """A message's stretch of the text. The message itself is written from `body` on, after a header."""

    start: int
    body: int
    end: int  # before the whitespace that parts it from the next
    ending: tuple[int, int] | None  # the marker that ends it


class Prompt:
    """A conversation as a template renders it and a tokenizer encodes it."""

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
        self.now = now or datetime.now()
        if nesting([list(conversation.messages), conversation.tools]) > limits.NESTING:
            raise InspectorError(f"The conversation nests more than {limits.NESTING} deep. Flatten it.")
        self.time_out: TemplateProblem | None = None  # if a variant has run out of time
        rendered = self._render(conversation)
        self.text = str.__str__(rendered)  # without its marks
        self.generated = [mark for mark in marks_of(rendered) if mark.origin == GENERATED]
        self.mask_is_inferred = not _GENERATION.search(template.text)
        self.content = self._find_content()

    def _render(self, conversation: Conversation) -> str:
        return render(self.template, conversation, self.now, self.checkpoint.token_variables)

    def variant(self, **changes: Any) -> str | None:
        """Return what a slightly different conversation gives, or None if the template refuses it."""
        try:
            return self._render(replace(self.conversation, **changes))
        except InspectorError as error:
            if isinstance(error, TemplateProblem) and error.timed_out:
                self.time_out = error
            return None

    def text_of(self, messages: Sequence[Message], *, add_generation_prompt: bool = False) -> str | None:
        """Return what other messages give, with none left open, or None if the template refuses them."""
        return self.variant(
            messages=messages, add_generation_prompt=add_generation_prompt, continue_final_message=False
        )

    def is_continued(self, index: int) -> bool:
        """Say whether the text stops inside this message, for the model to go on with it."""
        return bool(self.conversation.continued_field) and index == len(self.conversation.messages) - 1

    def _find_content(self) -> list[Mark]:
        """Render again with tracked strings. Should that give any other text, nothing is attributed."""
        spoken = (*SPOKEN, self.conversation.continued_field)
        messages = [
            message | {key: tracked(message[key], index) for key in spoken if key in message}
            for index, message in enumerate(self.conversation.messages)
        ]
        again = self.variant(messages=messages)
        if again != self.text:
            return []
        return sorted(mark for mark in marks_of(again) if mark.origin != GENERATED)

    @cached_property
    def encoding(self) -> Encoding:
        if not self.plain_content:
            return self.pipeline.encode(self.text)
        content_spans = indices([(start, end) for start, end, _ in self.content]).reshape(-1, 2)
        pieces = replace(Pieces.whole(self.text), plain=content_spans)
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
        """For each token, whether generation would stop at it."""
        stops = np.isin(self.encoding.ids, list(self.stop_ids))
        # Ollama looks for its stop strings in the text, so it stops at the token that completes one.
        for string in self.checkpoint.ollama.stop_strings if self.checkpoint.ollama else ():
            for match in re.finditer(re.escape(string), self.text):
                if tokens := self.tokens_in(*match.span()):
                    stops[tokens[-1]] = True
        return stops

    def stop_reason(self, index: int) -> str:
        """Say why generation stops at this token, unless it is only that a config lists it."""
        token_id = int(self.encoding.ids[index])
        if token_id in self.stop_ids:
            return self.checkpoint.stop_reasons.get(token_id, "")
        return "it completes one of Ollama's stop strings"

    @cached_property
    def reply_header(self) -> str:
        """What the generation prompt adds."""
        messages = self.conversation.messages
        before_reply = list(takewhile(lambda message: message["role"] != "assistant", messages))
        without = self.text_of(before_reply) or ""
        with_it = self.text_of(before_reply, add_generation_prompt=True) or ""
        return with_it[len(commonprefix([without, with_it])) :]

    def _body_of_reply(self, start: int, limit: int, *, content_at_limit: bool) -> int:
        """Return where a reply's header ends, between these two places.

        Some templates add more to a prompt than to a finished reply, such as <think>, so ever shorter
        beginnings of the header are tried.
        """
        header = self.reply_header
        part_ends = [match.end() for match in _HEADER_PART_END.finditer(header)]
        find = self.text.rfind if content_at_limit else self.text.find
        for length in (len(header), *reversed(part_ends)):
            beginning = header[:length]
            if not beginning.strip():
                continue
            at = find(beginning, max(start - length, 0), limit)
            if at >= 0:
                return at + length
        return limit if content_at_limit else start

    def _ending(self, start: int, limit: int) -> tuple[int, int] | None:
        """Find what ends a turn: a stop token, or else a special token, or else what looks like a marker."""
        tokens = self.tokens_in(start, limit)
        here = slice(tokens.start, tokens.stop)
        ids = self.encoding.ids[here]
        is_special = self.pipeline.vocabulary.special[ids] & (ids != self.pipeline.model.unknown_id)
        for candidates in (self.stops[here], is_special):
            found = np.flatnonzero(candidates & (self.origins[here] == TEMPLATE))
            if found.size:
                first, last = self.encoding.spans[tokens[found[0]]].tolist()
                return first, last
        marker = MARKER.search(self.text, start, limit)
        return marker.span() if marker else None

    def _extents(self) -> list[tuple[int, int] | None]:
        """Return for each message the range from its first content to its last, if it has any in the text."""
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
        """One for each message."""
        content_starts = [mark.start for mark in self.content] + [len(self.text)]
        turns = []
        start = 0
        for index, extent in enumerate(self._extents()):
            is_reply = self.conversation.messages[index]["role"] == "assistant"
            body, end = extent or (start, start)
            # A template may move a message, as when it puts the system message into a later turn.
            start = min(start, body)
            next_content = content_starts[bisect_left(content_starts, end)]
            if is_reply:
                limit = body if extent else next_content
                body = self._body_of_reply(start, limit, content_at_limit=bool(extent))
                end = max(end, body)
            if self.is_continued(index):
                # Nothing ends it. If it has no text yet, all that there is of it is its header.
                end = len(self.text)
                turns.append(Turn(start, body if extent else end, end, ending=None))
                break
            ending = self._ending(end, next_content) if extent or is_reply else None
            if ending:
                _, end = ending
            turns.append(Turn(start, body, end, ending))
            start = end
        return turns

    def replies(self) -> Iterator[tuple[int, Turn]]:
        """Yield the assistant's turns, each with the index of its message."""
        for index, turn in enumerate(self.turns):
            if self.conversation.messages[index]["role"] == "assistant":
                yield index, turn

    @cached_property
    def trained(self) -> Sequence[tuple[int, int]]:
        """The ranges of the text that the loss mask covers."""
        untrained = self.conversation.untrained
        if self.mask_is_inferred:
            return [(turn.body, turn.end) for index, turn in self.replies() if index not in untrained]
        left_out = [turn for index, turn in self.replies() if index in untrained] if untrained else []
        return [
            (start, end)
            for start, end, _ in self.generated
            if not any(start < turn.end and turn.body < end for turn in left_out)
        ]

    @cached_property
    def mask(self) -> Mask:
        """For each token, whether the loss covers it."""
        mask = np.zeros(len(self.encoding), bool)
        for start, end in self.trained:
            tokens = self.tokens_in(start, end)
            mask[tokens.start : tokens.stop] = True
        return mask

    @cached_property
    def counts(self) -> list[tuple[int, int]]:
        """For each message, its content tokens and the template's around it. A generation prompt is no one's."""
        size = len(self.turns)
        owners = np.full(len(self.encoding), size)  # one past the last message stands for no one
        # From the last turn back, each claims all the tokens up to its end, and so keeps only its own.
        for index, turn in sorted(enumerate(self.turns), key=lambda pair: -pair[1].end):
            if turn.end > turn.start:
                following = self.text[turn.end : turn.end + _MAX_TRAILING_NEWLINES]
                newlines = len(following) - len(following.lstrip("\n"))
                owners[: count_below(self.encoding.spans[:, 0], turn.end + newlines)] = index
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
        _, first_overhead = self.counts[0]
        for index, (_, overhead) in enumerate(self.counts[1:], 1):
            if messages[index]["role"] == messages[0]["role"] and not self.is_continued(index):
                return max(first_overhead - overhead, 0)
        # No later message has that role, so measure a conversation in which one does.
        again = [messages[0], {"role": "assistant", "content": "Yes"}, messages[0]]
        with suppress(InspectorError):
            longer = replace(self.conversation, messages=again, continue_final_message=False)
            return Prompt(self.checkpoint, self.template, longer, now=self.now).preamble
        return 0

    @cached_property
    def cost_of_tools(self) -> int:
        """How many tokens shorter the prompt would be without its tools."""
        without = self.variant(tools=None) if self.conversation.tools else None
        if without is None:
            return 0
        return max(len(self.encoding) - len(self.pipeline.encode(without)), 0)

    def describe(self) -> str:
        total = len(self.encoding)
        content = int((self.origins != TEMPLATE).sum())
        inferred = " (inferred)" if self.mask_is_inferred else ""
        continued = " The last message is left open." if self.conversation.continued_field else ""
        return (
            f"{counted(total, 'token')}: {content:,} of content and {total - content:,} from the template. "
            f"{int(self.mask.sum()):,} in the loss mask{inferred}.{continued}"
        )


def encode_together(pipeline: Pipeline, prompts: Sequence[Prompt]) -> None:
    """Give the prompts their encodings far sooner than each would get its own."""
    usual = [prompt for prompt in prompts if not prompt.plain_content]
    with suppress(InspectorError):  # The prompt at fault raises it again when it is encoded alone.
        encodings = pipeline.encode_documents([prompt.text for prompt in usual])
        for prompt, encoding in zip(usual, encodings, strict=True):
            prompt.encoding = encoding
