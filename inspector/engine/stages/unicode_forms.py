"""Unicode's normal forms as edits, so that spans survive them."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from itertools import groupby
from typing import Literal

import numpy as np
import regex

from inspector.engine.arrays import Indices, after, before
from inspector.engine.pieces import Pieces, TextEdit
from inspector.engine.text import code_points
from inspector.engine.text.characters import CharacterTable, is_listed

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]

# What a normal form can do with a character.
_STABLE = 0  # nothing, unless one that joins comes after it
_CHANGES = 1  # change it, even on its own
_JOINS = 2  # compose it with the character before it, or move it among other marks
_FROZEN = 3  # nothing at all, because it is newer than the reference's tables

_MAY_COMPOSE = regex.compile(r"\p{NFC_Quick_Check=Maybe}")
_MAX_CACHED_LENGTH = 9  # Longer clusters are rare, and could fill the cache with any amount of text.


def _role(form: Form, character: str) -> int:
    if is_listed("not_normalized", character) or is_listed("unassigned", character):
        return _FROZEN
    decomposition: Form = "NFKD" if form in ("NFKC", "NFKD") else "NFD"
    first = unicodedata.normalize(decomposition, character)[0]
    composes = form in ("NFC", "NFKC")
    if unicodedata.combining(first) or (composes and _MAY_COMPOSE.match(first)):
        return _JOINS
    return _STABLE if unicodedata.normalize(form, character) == character else _CHANGES


@cache
def _roles(form: Form) -> CharacterTable:
    return CharacterTable(partial(_role, form))


@lru_cache(maxsize=50_000)
def _normalize_cached(form: Form, cluster: str) -> str:
    return unicodedata.normalize(form, cluster)


def _normalize_long(form: Form, cluster: str) -> str:
    """Python puts marks in order by insertion, which takes quadratic time unless they are in order already."""
    decomposition: Form = "NFKD" if form in ("NFKC", "NFKD") else "NFD"
    decomposed = "".join(_normalize_cached(decomposition, character) for character in cluster)
    runs = groupby(decomposed, key=lambda character: unicodedata.combining(character) > 0)
    in_order = "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
    return unicodedata.normalize(form, in_order)


def _clusters(form: Form, pieces: Pieces) -> tuple[Indices, Indices]:
    """Return the starts and ends of the clusters that could change. A stable character on its own cannot."""
    roles = _roles(form)(code_points(pieces.text))
    eligible = pieces.inside() & (roles != _FROZEN)
    joins = (roles == _JOINS) & eligible & before(eligible)
    joins[pieces.starts] = False
    unstable = eligible & (roles != _STABLE)
    starts = np.flatnonzero(~joins & (unstable | after(joins)))
    ends = np.flatnonzero(unstable & ~after(joins)) + 1
    return starts, ends


def edits(form: Form, pieces: Pieces) -> Iterator[TextEdit]:
    """Normalize cluster by cluster: a character, and the marks after it that could join it or move.

    That equals normalizing the whole, because nothing composes or moves across the start of a cluster.
    """
    text = pieces.text
    if text.isascii():
        return
    starts, ends = _clusters(form, pieces)
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        cluster = text[start:end]
        if end - start <= _MAX_CACHED_LENGTH:
            normalized = _normalize_cached(form, cluster)
        else:
            normalized = _normalize_long(form, cluster)
        if normalized != cluster:
            yield start, end, normalized
