"""The reasons that an explanation gives: for a boundary between tokens, and for an unusual token."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Boundary:
    """Why one token ends where the next begins.

    `kind` is one of these:

    - "special": one of the two is an added token.
    - "split": a stage before the model cut here.
    - "no-rule": BPE has no merge for the two.
    - "taken": BPE had a merge across here, but an earlier one took one of its parts.
    - "longest-match": no longer token fits.
    - "best-path": Unigram's best path has a boundary here.
    - "model": the model cut here, and does not record why.
    """

    kind: str
    reason: str
    rule: int | None = None  # for "taken": the merge that could have joined them, counted from 0
    taken_by: int | None = None  # and the earlier merge that took one of its parts


class Shortcut(NamedTuple):
    """A way in which a token comes to be, other than by the model's usual working."""

    name: str
    reason: str


SPECIAL_TOKEN = Shortcut(
    "special token", "It is a special token: the text is matched whole, and the model never sees it."
)
ADDED_TOKEN = Shortcut(
    "added token", "It is an added token: the text is matched whole, and the model never sees it."
)
UNKNOWN_TOKEN = Shortcut(
    "unknown", "The vocabulary cannot spell this text, so the unknown token stands in for it."
)
BYTE_FALLBACK = Shortcut(
    "byte fallback",
    "The vocabulary lacks this character, so it falls back to one token for each of its bytes.",
)
