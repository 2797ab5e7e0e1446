"""Adding and subtracting rows, as in `king - man + woman`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from inspector.display import quoted
from inspector.engine.pipeline import Pipeline
from inspector.errors import InspectorError
from inspector.progress import Work
from inspector.weights.embeddings import Embeddings, Neighbours, unit
from inspector.weights.number_types import Floats

# A term is in quotes, or else runs up to the next sign.
_TERM = re.compile(r'\s*([-+−]?)\s*(?:"([^"]+)"|([^-+−"\s][^-+−"]*?))\s*(?=[-+−]|\Z)')
_ID = re.compile(r"#(\d{1,9})")


@dataclass(frozen=True)
class Term:
    """One word of a sum, and the tokens that it was taken as. Several count as their mean."""

    sign: int
    text: str
    ids: tuple[int, ...]


def _ids_of(word: str, pipeline: Pipeline) -> list[int]:
    """A bare word means the word as it stands in a sentence, which for many tokenizers is after a space."""
    if number := _ID.fullmatch(word):
        return [int(number[1])]
    spellings: list[list[int]] = [pipeline.encode(text).ids.tolist() for text in (f" {word}", word)]
    return min(spellings, key=len)


def terms_of(expression: str, pipeline: Pipeline) -> Iterator[Term]:
    """A word in quotes is taken exactly as it is, and #123 is an ID."""
    place = 0
    while place < len(expression) or not place:
        match = _TERM.match(expression, place)
        if match is None:
            raise InspectorError(
                f"A word is missing at character {place + 1}. Write words with + and - between them, as in "
                'king - man + woman, and put a word that has a sign in "quotes".'
            )
        sign, exact, word = match.groups()
        ids = pipeline.encode(exact).ids.tolist() if exact else _ids_of(word, pipeline)
        if not ids:
            raise InspectorError(f"{quoted(exact or word)} gives no token. Choose another word.")
        yield Term(1 if sign in ("", "+") else -1, exact or word, tuple(ids))
        place = match.end()


def sum_of(embeddings: Embeddings, terms: list[Term]) -> Floats:
    """Each term counts as its centred row at a length of 1."""
    means = np.array([embeddings.directions(term.ids).mean(axis=0) for term in terms])
    signs = np.array([term.sign for term in terms], np.float32)
    return signs @ unit(means)


def nearest_to_sum(embeddings: Embeddings, terms: list[Term], count: int) -> Work[Neighbours]:
    """The terms' own tokens are left out, as is usual: one of them is nearly always the nearest."""
    own = [token_id for term in terms for token_id in term.ids]
    return (yield from embeddings.nearest(sum_of(embeddings, terms), count, leave_out=own))
