"""What a tokenizer puts around every input, such as BOS, or [CLS] and [SEP]."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from inspector.engine.encoding import Encoding, joined


@dataclass(frozen=True)
class PostProcessor:
    """A template of the tokens that go around the text's own."""

    template: tuple[int | None, ...] = (None,)  # IDs, and None for the text's own tokens
    # As tokenizer.json had it, with its rule for pairs of texts, so that saving loses nothing.
    original: Any = field(default=None, compare=False)

    @classmethod
    def around(cls, before: Sequence[int | None], after: Sequence[int | None]) -> "PostProcessor":
        """Put these IDs around the text. A None is a token that the tokenizer turns out not to have."""
        leading = [token_id for token_id in before if token_id is not None]
        trailing = [token_id for token_id in after if token_id is not None]
        return cls((*leading, None, *trailing))

    @property
    def ids(self) -> list[int]:
        """The IDs that it adds."""
        return [token_id for token_id in self.template if token_id is not None]

    @property
    def sides(self) -> tuple[list[int], list[int]]:
        """The IDs that it adds before the text, and those after it."""
        place = self.template.index(None) if None in self.template else len(self.template)
        return self.ids[:place], self.ids[place:]

    def then(self, outer: "PostProcessor") -> "PostProcessor":
        """Return one post-processor that does what this one and then the other would do."""
        template: list[int | None] = []
        for token_id in outer.template:
            if token_id is None:
                template += self.template
            else:
                template.append(token_id)
        return PostProcessor(tuple(template))

    def apply(self, encoding: Encoding, text_length: int) -> Encoding:
        """Each new token has an empty span, at the start or the end of the text."""
        if self.template == (None,):
            return encoding
        return joined(list(self.apply_to_blocks([(encoding, text_length)])))

    def apply_to_blocks(self, blocks: Iterable[tuple[Encoding, int]]) -> Iterator[Encoding]:
        """Like `apply`, for a text in blocks: each one's tokens, and where it ends in the text."""
        if self.template.count(None) > 1:
            blocks = list(blocks)  # The template repeats the text, and a stream can be read only once.
        place = 0
        for token_id in self.template:
            if token_id is None:
                for encoding, end in blocks:
                    yield encoding
                    place = end
            else:
                yield Encoding(np.array([token_id]), np.array([[place, place]]))
