"""Unicode's normal forms as edits, so that spans survive them."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Literal

import numpy as np
import regex

from inspector.engine.arrays import after, before
from inspector.engine.pieces import Edit, Pieces
from inspector.engine.text import code_points
from inspector.engine.text.characters import CharacterTable, is_listed

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]

_CHANGES, _JOINS, _FROZEN = 1, 2, 4
_MAY_COMPOSE = regex.compile(r"\p{NFC_Quick_Check=Maybe}")


@cache
def _roles(form: Form) -> CharacterTable:
    def role(character: str) -> int:
        if is_listed("not_normalized", character) or is_listed("unassigned", character):
            return _FROZEN  # It is newer than the reference's tables.
        first = unicodedata.normalize("NFKD" if "K" in form else "NFD", character)[0]
        joins = unicodedata.combining(first) or (form.endswith("C") and _MAY_COMPOSE.match(first))
        return _JOINS if joins else _CHANGES * (unicodedata.normalize(form, character) != character)

    return CharacterTable(role)


@lru_cache(maxsize=50_000)
def _normalized(form: Form, cluster: str) -> str:
    return unicodedata.normalize(form, cluster)


def edits(form: Form, pieces: Pieces) -> Iterator[Edit]:
    """Normalize cluster by cluster: a character, and the marks after it that could join it or move."""
    text = pieces.text
    if text.isascii():
        return
    roles = _roles(form)(code_points(text))
    inside = pieces.inside() & (roles != _FROZEN)
    joins = (roles == _JOINS) & inside & before(inside)
    joins[pieces.starts] = False
    active = inside & (roles != 0)
    starts = np.flatnonzero(~joins & (active | after(joins)))
    ends = np.flatnonzero(active & ~after(joins)) + 1
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        cluster = text[start:end]
        normalized = _normalized(form, cluster) if end - start < 10 else unicodedata.normalize(form, cluster)
        if normalized != cluster:
            yield start, end, normalized
