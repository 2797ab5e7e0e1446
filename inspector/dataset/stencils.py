"""The fast path for conversations, which spares most rows the tracking and the checks of a `Prompt`.

A stencil is what the template writes around the messages of one order of roles. It is learned from a sound
conversation, by the plain path. Every row is still rendered and encoded. If its text is the stencil with its own
messages filled in, and its special tokens are where the stencil's are, then its turns lie where the stencil's do
and it has the stencil's findings. Any other row takes the plain path.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inspector.chat.conversations import Conversation
from inspector.chat.prompt import Prompt
from inspector.chat.rendering import render
from inspector.chat.tracked import marks_of
from inspector.dataset.samples import Sample, Sampler
from inspector.engine.arrays import Indices, indices, offsets
from inspector.engine.encoding import Encoding
from inspector.errors import InspectorError

_MAX_STENCILS = 1000  # Each costs as much as a row on the plain path, and some memory.
_PLAIN_KEYS = frozenset(("role", "content", "weight"))


@dataclass(frozen=True, eq=False, kw_only=True)
class Stencil:
    """A sound conversation's text with its messages taken out. Its places are those in that text."""

    sample: Sample
    prompt: Prompt
    fixed: list[str]  # before, between and after the messages
    contents: Indices  # the start and the end of each message
    trained: Indices  # the same for each trained range
    generated: Indices  # and for each generation block
    bodies: Indices  # where each reply starts
    controls: Indices  # the place of each special token among the tokens

    def moved(self, places: Indices, lengths: Indices) -> Indices:
        """Return where these places are in each row, given the length of each of its messages."""
        growth = np.cumsum(lengths - np.diff(self.contents).T, axis=1)
        growth = np.pad(growth, ((0, 0), (1, 0)))
        messages_before = np.searchsorted(self.contents[:, 1], places, side="right")
        return places + growth[:, messages_before]


class Filled(NamedTuple):
    """A row whose text fits a stencil."""

    stencil: Stencil
    text: str
    lengths: list[int]  # of its messages, as they are written
    generated: list[tuple[int, int]]


class Stencils:
    """The stencils of one tokenizer and template, made as they are needed."""

    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler
        self._known: dict[Hashable, Stencil | None] = {}
        self._token_variables = sampler.checkpoint.token_variables
        vocabulary = sampler.pipeline.vocabulary
        self._is_control = vocabulary.special.copy()
        self._is_control[[end for end in sampler.tokens.ends if end in vocabulary]] = True
        self._is_control[sampler.tokens.embedding_rows :] = True
        # Under each of these a row's tokens or turns depend on more than its text.
        setup = sampler.setup
        self._is_off = bool(setup.plain_content or setup.continue_final_message or sampler.checkpoint.ollama)

    def filled(self, conversation: Conversation) -> Filled | None:
        """Render a row, unless it is one for the plain path."""
        messages = conversation.messages
        if self._is_off or conversation.continue_final_message:
            return None
        contents = [message.get("content", "") for message in messages]
        for message, content in zip(messages, contents, strict=True):
            if type(content) is not str or not content or content.isspace():
                return None
            if len(message) > 2 and any(message[key] is not None for key in message.keys() - _PLAIN_KEYS):
                return None
        stencil = self._stencil_for(conversation)
        if stencil is None:
            return None
        model = stencil.prompt
        if model.conversation.variables or model.conversation.add_generation_prompt:
            conversation = replace(model.conversation, messages=messages)
        rendered = render(model.template, conversation, model.now, self._token_variables)
        written = _written(rendered, stencil.fixed, contents)
        generated = [(start, end) for start, end, _ in marks_of(rendered)]
        if not written or len(generated) != len(stencil.generated):
            return None
        return Filled(stencil, str.__str__(rendered), written, generated)

    def _stencil_for(self, conversation: Conversation) -> Stencil | None:
        roles = tuple([message["role"] for message in conversation.messages])
        extras = None
        if conversation.tools is not None or conversation.documents or conversation.variables:
            try:
                extras = repr((conversation.tools, conversation.documents, conversation.variables))
            except RecursionError:
                return None
        key = (roles, conversation.untrained, extras)
        if key not in self._known:
            if len(self._known) == _MAX_STENCILS:
                return None
            self._known[key] = self._learned(conversation)
        return self._known[key]

    def _learned(self, conversation: Conversation) -> Stencil | None:
        texts = [f"Message {number} is here." for number in range(len(conversation.messages))]
        messages = [
            {"role": message["role"], "content": text}
            for message, text in zip(conversation.messages, texts, strict=True)
        ]
        try:
            prompt = self._sampler.prompt(replace(conversation, messages=messages))
            sample = self._sampler.of_prompt(prompt)
        except InspectorError:
            return None  # The plain path meets it again, and says what it is.
        written = [(origin, prompt.text[start:end]) for start, end, origin in prompt.content]
        if written != list(enumerate(texts)) or sample.findings:
            return None
        contents = indices([(start, end) for start, end, _ in prompt.content])
        edges = [0, *contents.ravel().tolist(), len(prompt.text)]
        return Stencil(
            sample=sample,
            prompt=prompt,
            fixed=[prompt.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)],
            contents=contents,
            trained=indices(prompt.trained).reshape(-1, 2),
            generated=indices([(start, end) for start, end, _ in prompt.generated]).reshape(-1, 2),
            bodies=indices([turn.body for _, turn in prompt.replies()]),
            controls=np.flatnonzero(self._is_control[sample.ids]),
        )

    def samples(self, rows: Sequence[Filled], encodings: Sequence[Encoding]) -> list[Sample | None]:
        """Return the samples of rows that share a stencil, with None for each that needs the plain path after all."""
        stencil = rows[0].stencil
        lengths = indices([row.lengths for row in rows])
        # The rows are laid end to end, so that one search finds a place in all of them.
        counts = indices([len(encoding) for encoding in encodings])
        firsts = offsets(counts)
        shifts = offsets(indices([len(row.text) + 1 for row in rows]))
        ids = np.concatenate([encoding.ids for encoding in encodings])
        spans = np.concatenate([encoding.spans for encoding in encodings])
        token_shifts = np.repeat(shifts, counts)
        starts = spans[:, 0] + token_shifts
        ends = spans[:, 1] + token_shifts

        def places(in_stencil: Indices) -> Indices:
            return stencil.moved(in_stencil, lengths) + shifts[:, None]

        generated = indices([row.generated for row in rows]).reshape(len(rows), -1)
        fits = (generated == stencil.moved(stencil.generated.ravel(), lengths)).all(axis=1)

        # Each row must have the stencil's special tokens, each at its place, and no others.
        controls = np.flatnonzero(self._is_control[ids])
        first_controls = np.searchsorted(controls, firsts)
        fits &= np.diff(first_controls, append=len(controls)) == len(stencil.controls)
        if len(controls):
            own = controls.take(first_controls[:, None] + np.arange(len(stencil.controls)), mode="clip")
            fits &= (ids[own] == stencil.sample.ids[stencil.controls]).all(axis=1)
            fits &= (starts[own] == places(stencil.prompt.encoding.spans[stencil.controls, 0])).all(axis=1)

        # A reply's first token must not reach back into its header, unless every row's does.
        if len(ids) and "boundary-shifts" not in self._sampler.general_codes:
            bodies = places(stencil.bodies)
            opening = np.searchsorted(ends, bodies, side="right")
            fits &= (starts.take(opening, mode="clip") >= bodies).all(axis=1)

        mask = np.zeros(len(ids), bool)
        first_trained = np.searchsorted(ends, places(stencil.trained[:, 0]), side="right")
        last_trained = np.searchsorted(starts, places(stencil.trained[:, 1]))
        has_text = stencil.trained[:, 0] < stencil.trained[:, 1]
        for first, last in zip(
            first_trained[:, has_text].ravel().tolist(),
            last_trained[:, has_text].ravel().tolist(),
            strict=True,
        ):
            mask[first:last] = True

        general = stencil.sample.general
        return [
            Sample(encoding.ids, mask[first : first + count], general=general) if is_fit else None
            for encoding, first, count, is_fit in zip(
                encodings, firsts.tolist(), counts.tolist(), fits.tolist(), strict=True
            )
        ]


def _written(text: str, fixed: list[str], contents: list[str]) -> list[int] | None:
    """Return the length of each content, whole or trimmed, if the text is just these between the fixed parts."""
    if not text.startswith(fixed[0]):
        return None
    place = len(fixed[0])
    lengths = []
    for content, following in zip(contents, fixed[1:], strict=True):
        if not text.startswith(content + following, place):
            content = content.strip()
            if not text.startswith(content + following, place):
                return None
        lengths.append(len(content))
        place += len(content) + len(following)
    return lengths if place == len(text) else None
