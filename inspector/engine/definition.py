"""A tokenizer as it was read or trained: plain data that a Pipeline is built from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from inspector.engine.added_tokens import AddedToken
from inspector.engine.decoders import ByteLevel, Decoder
from inspector.engine.models.base import ModelSettings
from inspector.engine.stages import Stage


@dataclass(frozen=True)
class Definition:
    name: str
    tokens: Mapping[str, int]  # the model's own tokens, as the file spells them
    model: ModelSettings
    added_tokens: tuple[AddedToken, ...] = ()
    normalizers: tuple[Stage, ...] = ()
    pre_tokenizers: tuple[Stage, ...] = ()
    decoders: tuple[Decoder, ...] = (ByteLevel(),)
    roles: Mapping[str, str] = field(default_factory=dict)  # "eos": "<|endoftext|>"
    # What the files left open, by topic, and what was assumed about it.
    assumptions: Mapping[str, str] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    format: str = ""
    merge_counts: Sequence[int] = ()  # how often each merge occurred in training, if that is known
    notice: str = ""  # something that anyone who counts with this tokenizer should know

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(filter(None, [*self.notice.split("\n"), *self.assumptions.values()]))

    def assuming(self, topic: str, assumption: str) -> "Definition":
        return replace(self, assumptions={**self.assumptions, topic: assumption})
