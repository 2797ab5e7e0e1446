"""One side of a row as the model gets it: its tokens, its loss mask, and what is wrong with them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np

from inspector.analysis.id_lists import IGNORED_LABEL
from inspector.chat.conversations import Conversation, Message
from inspector.chat.prompt import Prompt
from inspector.chat.sandbox import TemplateProblem
from inspector.chat.setup import Setup
from inspector.checkpoint.whole import Checkpoint
from inspector.checks import row_messages, row_tokens
from inspector.checks.catalogue import finding
from inspector.checks.prompts import diagnose
from inspector.dataset.shapes import Completion, Side, Tokenized
from inspector.display import quoted
from inspector.engine.arrays import Indices, Mask, indices, offsets
from inspector.engine.encoding import Encoding
from inspector.engine.text import to_bytes, to_text
from inspector.errors import InspectorError
from inspector.findings import Finding, worst_first

# Whichever row shows one of these, it is the template or the tokenizer that needs mending.
_NEVER_A_ROWS_FAULT = frozenset(
    (
        *("no-end-token", "end-is-not-stop", "end-outside-mask", "no-generation-prompt", "turns-rewritten"),
        *("pad-is-eos", "double-bos", "marker-splits", "token-not-matched", "tools-missing"),
        *("templates-differ", "template-ignored", "mask-inferred", "unattributed", "stop-unknown"),
    )
)
_SOUND_EXCHANGE = (
    {"role": "user", "content": "What is the tide doing?"},
    {"role": "assistant", "content": "It is going out."},
)


@dataclass(frozen=True, eq=False)
class Sample:
    """What a model is trained on for one side of a row."""

    ids: Indices  # A tokenized row's can be outside the vocabulary.
    mask: Mask  # true where the loss applies
    findings: tuple[Finding, ...] = ()  # of the row
    general: tuple[Finding, ...] = ()  # of the template or the tokenizer
    text: str = ""  # A tokenized row gets its text and spans only from `Sampler.spelled`.
    spans: Indices | None = None
    prompt: Prompt | None = None  # if it went through the template
    tokenized: Tokenized | None = None  # if it came as IDs

    @property
    def labels(self) -> Indices:
        if self.tokenized and self.tokenized.labels is not None:
            return self.tokenized.labels
        return np.where(self.mask, self.ids, IGNORED_LABEL)


class Sampler:
    """A tokenizer and a template, set up to turn the sides of rows into samples."""

    def __init__(self, checkpoint: Checkpoint, setup: Setup) -> None:
        self.checkpoint = checkpoint
        self.pipeline = checkpoint.pipeline
        self.setup = replace(setup, now=setup.now or datetime.now())
        self.tokens = row_tokens.KnownTokens.of(checkpoint)
        self.notes: dict[str, None] = {}  # what was done to the rows that a trainer may not do

    def samples(self, sides: Sequence[Side]) -> list[Sample]:
        """The plain path, which defines the result for a row."""
        completions = [side for side in sides if isinstance(side, Completion)]
        if completions:
            return self.of_completions(completions, [*map(self.pipeline.encode, self.texts_of(completions))])
        return [
            self.of_tokenized(side) if isinstance(side, Tokenized) else self.of_prompt(self.prompt(side))
            for side in sides
            if not isinstance(side, Completion)
        ]

    # Conversations

    def _tried(self, messages: Sequence[Message]) -> Prompt | TemplateProblem:
        try:
            return self.setup.prompt(self.checkpoint, Conversation(messages))
        except TemplateProblem as problem:
            if problem.is_past_limit:
                raise
            return problem

    @cached_property
    def takes_parts(self) -> bool:
        """Whether the template writes the text of content that is a list of parts, and not the list."""
        prompt = self._tried([_as_parts(message) for message in _SOUND_EXCHANGE])
        if isinstance(prompt, TemplateProblem):
            return False
        is_written = all(message["content"] in prompt.text for message in _SOUND_EXCHANGE)
        return is_written and "'type'" not in prompt.text and '"type"' not in prompt.text

    @cached_property
    def general_codes(self) -> frozenset[str]:
        """The faults that no row can help: those that a sound conversation has too.

        It raises if there is no template, or one that can render nothing.
        """
        messages = _SOUND_EXCHANGE * 2
        prompt = self._tried(messages)
        if isinstance(prompt, TemplateProblem) and self.takes_parts:
            prompt = self._tried([_as_parts(message) for message in messages])
        if isinstance(prompt, TemplateProblem):
            if prompt.wants_other_input:
                return _NEVER_A_ROWS_FAULT
            raise prompt
        codes = {each.code for each in self._diagnosed(prompt)}
        if self.takes_parts:  # A template may want nothing else, and then it is text that is at fault.
            codes.discard("content-missing")
        return _NEVER_A_ROWS_FAULT | codes

    def fitted(self, conversation: Conversation) -> Conversation:
        """Join parts that are all text, for a template that cannot take a list."""
        if not any(isinstance(message.get("content"), list) for message in conversation.messages):
            return conversation
        if self.takes_parts:
            return conversation
        self.notes[
            "The template takes no content in parts, so parts that are all text were joined. "
            "Join them in the data too, unless your trainer does."
        ] = None
        return replace(conversation, messages=[_parts_joined(message) for message in conversation.messages])

    def prompt(self, conversation: Conversation) -> Prompt:
        return self.setup.prompt(self.checkpoint, self.fitted(conversation))

    def _diagnosed(self, prompt: Prompt) -> list[Finding]:
        found = [*diagnose(prompt), *row_tokens.beyond_embedding(prompt.encoding.ids, self.tokens)]
        if prompt.time_out:
            raise prompt.time_out
        return found

    def of_prompt(self, prompt: Prompt) -> Sample:
        found = [*self._diagnosed(prompt), *row_messages.diagnose(prompt)]
        return Sample(
            prompt.encoding.ids,
            prompt.mask,
            findings=tuple(worst_first(each for each in found if each.code not in self.general_codes)),
            general=tuple(each for each in found if each.code in self.general_codes),
            text=prompt.text,
            spans=prompt.encoding.spans,
            prompt=prompt,
        )

    # Plain text

    def texts_of(self, sides: Sequence[Completion]) -> list[str]:
        """Return what has to be encoded: the prompt that the sides share, and each whole text with its EOS."""
        eos = self.checkpoint.roles.get("eos", "")
        wholes = (side.prompt + side.completion.removesuffix(eos) + eos for side in sides)
        return [sides[0].prompt, *wholes]

    def of_completions(self, sides: Sequence[Completion], encodings: Sequence[Encoding]) -> list[Sample]:
        """As in TRL, the loss starts where a whole text's tokens first differ from the prompt's."""
        prompt, *wholes = encodings
        _, *texts = self.texts_of(sides)
        shared = min(_shared_length(prompt.ids, whole.ids) for whole in wholes)
        post_processor = self.pipeline.definition.post_processor
        before, _ = post_processor.sides
        general: tuple[Finding, ...] = ()
        if "eos" not in self.checkpoint.roles:
            effect = "Its files name no EOS token, so none was put after the texts."
            general = (finding("stop-unknown", "the tokenizer", effect=effect),)
        samples = []
        for side, text, whole in zip(sides, texts, wholes, strict=True):
            encoding = post_processor.apply(whole, len(text))
            mask = np.ones(len(encoding), bool)
            if side.prompt:
                mask[: len(before) + shared] = False
            found = [
                *row_tokens.beyond_embedding(encoding.ids, self.tokens),
                *row_tokens.double_bos(encoding.ids, self.tokens),
            ]
            if not side.completion.strip():
                found.append(finding("empty-reply", "the completion" if side.prompt else "the text"))
            if shared < len(prompt):
                found.append(_shifted_boundary(side.prompt, int(prompt.spans[shared, 0])))
            samples.append(Sample(encoding.ids, mask, tuple(found), general, text=text, spans=encoding.spans))
        return samples

    # IDs

    def of_tokenized(self, side: Tokenized) -> Sample:
        attended = side.attended
        if attended is None:
            attended = ~row_tokens.padding_in(side.ids, self.tokens)
        mask = attended if side.labels is None else side.labels != IGNORED_LABEL
        found = row_tokens.diagnose(
            side.ids,
            labels=side.labels,
            mask=mask,
            attended=attended,
            tokens=self.tokens,
            only_labels=side.only_labels,
        )
        return Sample(side.ids, mask, tuple(found), tokenized=side)

    def spelled(self, sample: Sample) -> Sample:
        """Give a tokenized row the text that its IDs spell. One that is no token is written as ⟨its number⟩."""
        if sample.spans is not None:
            return sample
        vocabulary = self.pipeline.vocabulary
        pieces = [
            vocabulary.bytes_of(token_id) if token_id in vocabulary else to_bytes(f"⟨{token_id}⟩")
            for token_id in sample.ids.tolist()
        ]
        text = to_text(b"".join(pieces))
        sizes = indices([len(piece) for piece in pieces])
        character_starts = offsets(indices([len(to_bytes(character)) for character in text]))
        starts = np.searchsorted(character_starts, offsets(sizes), side="right") - 1
        ends = np.searchsorted(character_starts, np.cumsum(sizes))
        return replace(sample, text=text, spans=np.stack([np.maximum(starts, 0), ends], axis=1))

    def decoded(self, sample: Sample) -> str:
        """Return the text as the tokenizer's decoder writes it, which may part words that `spelled` does not."""
        if sample.tokenized:
            with suppress(InspectorError):
                return to_text(self.pipeline.decode_bytes(sample.ids))
        return self.spelled(sample).text


def _as_parts(message: Message) -> Message:
    return message | {"content": [{"type": "text", "text": message["content"]}]}


def _parts_joined(message: Message) -> Message:
    parts = message.get("content")
    if not isinstance(parts, list):
        return message
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if not all(isinstance(text, str) for text in texts):
        return message
    return message | {"content": "".join(map(str, texts))}


def _shared_length(first: Indices, second: Indices) -> int:
    length = min(len(first), len(second))
    differences = np.flatnonzero(first[:length] != second[:length])
    return int(differences[0]) if differences.size else length


def _shifted_boundary(prompt: str, start: int) -> Finding:
    effect = (
        f"The prompt ends in {quoted(prompt[start:])}, which becomes other tokens once the completion follows. "
        "The model is prompted with tokens that it never trained on."
    )
    return finding("boundary-shifts", "the end of the prompt", effect=effect, span=(start, len(prompt)))
