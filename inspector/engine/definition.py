"""How text becomes IDs, as plain data that a Pipeline is built from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain

from inspector.engine.models.base import ModelSettings
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.base import Stage
from inspector.engine.stages.decoders import ByteLevel, Decoder
from inspector.engine.stages.post_processors import PostProcessor
from inspector.engine.stages.pre_tokenizers import SpellBytes
from inspector.engine.text.notation import Notation


@dataclass(frozen=True)
class Definition:
    """The tokens, the model and the stages of a tokenizer. It may be invalid, so that it can be checked."""

    tokens: Mapping[str, int]  # the model's own tokens, as the file spells them
    model: ModelSettings
    added_tokens: tuple[AddedToken, ...] = ()
    normalizers: tuple[Stage, ...] = ()
    pre_tokenizers: tuple[Stage, ...] = ()
    decoders: tuple[Decoder, ...] = (ByteLevel(),)
    post_processor: PostProcessor = field(default_factory=PostProcessor)
    shadowed: Mapping[int, str] = field(default_factory=dict)  # IDs whose spelling a later ID has too

    @property
    def stages(self) -> tuple[Stage, ...]:
        return (*self.normalizers, *self.pre_tokenizers)

    @property
    def notation(self) -> Notation:
        """How the spellings stand for bytes. The model knows part of that, and the stages the rest."""
        own = self.model.notation
        space_marks = [stage.space_mark for stage in self.stages if stage.space_mark]
        return replace(
            own,
            byte_level=own.byte_level or SpellBytes() in self.stages,
            space=space_marks[0] if space_marks else "",
        )

    def id_of(self, text: str | None) -> int | None:
        """Return the ID of an added token, or else of one of the model's."""
        if text is None:
            return None
        for token in self.added_tokens:
            if token.text == text:
                return token.id
        return self.tokens.get(text)

    def spelling_of(self, token_id: int) -> str:
        """This searches the whole vocabulary, so it is for a few tokens only."""
        entries = chain(((token.text, token.id) for token in self.added_tokens), self.tokens.items())
        return next((text for text, other in entries if other == token_id), "")

    @property
    def next_id(self) -> int:
        """The ID after the highest one in use, which is also how many rows an embedding needs."""
        added_ids = (token.id for token in self.added_tokens)
        return max(chain(self.tokens.values(), self.shadowed, added_ids), default=-1) + 1

    def with_special_token(self, text: str) -> "Definition":
        """Return a copy in which this text is one special token, with the next free ID if it has none yet."""
        if any(token.text == text and token.special for token in self.added_tokens):
            return self
        known_id = self.id_of(text)
        token = AddedToken(text, self.next_id if known_id is None else known_id)
        others = (other for other in self.added_tokens if other.text != text)
        return replace(self, added_tokens=(*others, token))
