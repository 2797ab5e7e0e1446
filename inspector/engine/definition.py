"""A tokenizer as it was read or trained: plain data that a Pipeline is built from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from inspector.engine.models.base import ModelSettings
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.base import Stage
from inspector.engine.stages.decoders import ByteLevel, Decoder
from inspector.engine.stages.post_processors import PostProcessor
from inspector.engine.stages.pre_tokenizers import SpellBytes
from inspector.engine.text.notation import Notation


class ChatTemplate(NamedTuple):
    text: str
    source: str  # where it was found
    overrides: str = ""  # a config beside it whose template differs


class Fault(NamedTuple):
    """Something that stops a tokenizer from opening. A lenient reader leaves the broken part out and goes on."""

    code: str
    message: str


@dataclass(frozen=True)
class Definition:
    name: str
    tokens: Mapping[str, int]  # the model's own tokens, as the file spells them
    model: ModelSettings
    added_tokens: tuple[AddedToken, ...] = ()
    normalizers: tuple[Stage, ...] = ()
    pre_tokenizers: tuple[Stage, ...] = ()
    decoders: tuple[Decoder, ...] = (ByteLevel(),)
    post_processor: PostProcessor = field(default_factory=PostProcessor)
    shadowed: Mapping[int, str] = field(default_factory=dict)  # IDs whose spelling a later ID has too
    roles: Mapping[str, str] = field(default_factory=dict)  # "eos": "<|endoftext|>"
    # What the files left open, by topic, and what was assumed about it.
    assumptions: Mapping[str, str] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    format: str = ""
    templates: Mapping[str, ChatTemplate] = field(default_factory=dict)  # by name; "default" is the usual one
    stop_ids: tuple[int, ...] = ()  # what ends generation, besides EOS
    context_length: int | None = None
    embedding_rows: int | None = None  # of the model that the tokenizer came with
    # Settings that the file stores and that counting ignores: truncation, padding and dropout.
    ignored: Mapping[str, str] = field(default_factory=dict)
    faults: tuple[Fault, ...] = ()
    oddities: tuple[Fault, ...] = ()  # what the reader put right, as the reference library does
    merge_counts: Sequence[int] = ()  # how often each merge occurred in training, if that is known
    notice: str = ""  # something that anyone who counts with this tokenizer should know

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(filter(None, [*self.notice.split("\n"), *self.assumptions.values()]))

    @property
    def stages(self) -> tuple[Stage, ...]:
        return (*self.normalizers, *self.pre_tokenizers)

    @property
    def notation(self) -> Notation:
        own, marks = self.model.notation, (stage.space_mark for stage in self.stages)
        return replace(
            own, byte_level=own.byte_level or SpellBytes() in self.stages, space=next(filter(None, marks), "")
        )

    def id_of(self, text: str | None) -> int | None:
        return next(
            (token.id for token in self.added_tokens if token.text == text), self.tokens.get(text or "")
        )

    def spelling_of(self, token_id: int) -> str:
        """This searches the whole vocabulary, so it is for a few tokens only."""
        entries = chain(((token.text, token.id) for token in self.added_tokens), self.tokens.items())
        return next((text for text, other in entries if other == token_id), "")

    def with_special_token(self, text: str) -> "Definition":
        """Return a copy in which this text is one special token, with the next free ID if it has none yet."""
        highest = max(chain(self.tokens.values(), self.shadowed, (token.id for token in self.added_tokens)))
        token_id = self.id_of(text)
        others = (token for token in self.added_tokens if token.text != text)
        added = (*others, AddedToken(text, highest + 1 if token_id is None else token_id))
        return replace(self, name=self.name.removesuffix(" (copy)") + " (copy)", added_tokens=added, files=())

    def assuming(self, topic: str, assumption: str) -> "Definition":
        return replace(self, assumptions={**self.assumptions, topic: assumption})
