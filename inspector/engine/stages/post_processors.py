"""What a tokenizer puts around every input, such as BOS, or [CLS] and [SEP]."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from inspector.engine.encoding import Encoding, joined


@dataclass(frozen=True)
class PostProcessor:
    template: tuple[int | None, ...] = (None,)  # IDs, and None for the text's own tokens
    # As tokenizer.json had it, with its rule for pairs of texts, so that saving loses nothing.
    original: Any = field(default=None, compare=False)

    @classmethod
    def around(cls, before: Sequence[int | None], after: Sequence[int | None]) -> "PostProcessor":
        """A None here is a token that the tokenizer turns out not to have."""
        return cls((*(i for i in before if i is not None), None, *(i for i in after if i is not None)))

    @property
    def ids(self) -> list[int]:
        return [token_id for token_id in self.template if token_id is not None]

    def then(self, outer: "PostProcessor") -> "PostProcessor":
        return PostProcessor(
            tuple(part for each in outer.template for part in (self.template if each is None else [each]))
        )

    def apply(self, encoding: Encoding, text_length: int) -> Encoding:
        parts, place = [], 0
        for token_id in self.template:
            if token_id is None:
                parts.append(encoding)
                place = text_length
            else:
                parts.append(Encoding(np.array([token_id]), np.array([[place, place]])))
        return encoding if self.template == (None,) else joined(parts)
