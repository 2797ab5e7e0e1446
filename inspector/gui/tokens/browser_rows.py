"""The rows of a Browser, and their filtering and sorting. All of it is plain data, for a worker thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.analysis.search import Mode
from inspector.engine.arrays import Indices, Mask
from inspector.engine.encoding import Encoding
from inspector.gui.controls.table.sorting import sorted_by
from inspector.gui.session import Opened

IN_CORPUS = "In corpus"  # a column's title


@dataclass(frozen=True)
class BrowserRows:
    """All the rows for one tokenizer and text. Each array is indexed by a row's key."""

    opened: Opened
    encoding: Encoding
    exists: Mask  # Keys can have gaps, as a vocabulary's IDs can.
    ids: Indices
    ranks: Indices
    uses: Indices  # how often each occurs in the text
    sort_keys: Callable[[str], NDArray[Any]]  # by a column's title; may be slow
    groups: Callable[[str], Mask] | None = None  # the rows of one kind, by its name
    parts: tuple[Indices, Indices] | None = None  # the left and the right token of each merge
    corpus_counts: Indices | None = None  # the session's, by ID, from which `corpus_uses` comes
    corpus_uses: Indices | None = None  # how often each occurs in the files of the Corpus page


@dataclass(frozen=True)
class Query:
    """The state of the search field, the filters and the sort order."""

    text: str
    mode: Mode
    only_used: bool
    group: str
    column: str
    descending: bool


@dataclass(frozen=True)
class Answer:
    """The rows that a query shows, in order."""

    listing: BrowserRows
    keys: Indices
    exact: int | None = None  # the key of a row that is exactly what was searched for


def answer_query(listing: BrowserRows, query: Query) -> Answer:
    """Filter and sort the rows. Called on a worker thread."""
    found = listing.opened.search.find(query.text, query.mode, listing.ids, listing.ranks, listing.parts)
    shown = found.matching & listing.exists
    if query.only_used:
        shown &= listing.uses > 0
    if query.group and listing.groups:
        shown &= listing.groups(query.group)
    keys: Indices = np.flatnonzero(shown)
    values = listing.corpus_uses if query.column == IN_CORPUS else listing.sort_keys(query.column)
    if values is not None:
        keys = sorted_by(values[keys], keys, descending=query.descending)
    exact = np.flatnonzero(found.exact & shown)
    return Answer(listing, keys, int(exact[0]) if len(exact) else None)
