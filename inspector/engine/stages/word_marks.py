"""Stages for SentencePiece-style tokenizers, which have no split but write spaces as a mark."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inspector.display import counted
from inspector.engine.arrays import before
from inspector.engine.pieces import Pieces
from inspector.engine.stages.added_tokens import AddedToken, AddedTokenMatcher
from inspector.engine.stages.base import Cuts, Stage
from inspector.engine.text import code_points

MARK = "▁"


@dataclass(frozen=True)
class WordStarts(Stage):
    """Cuts before each mark, where no token could cross anyway. It changes no result, and saves most of the work."""

    mark: str
    joined: frozenset[str]  # the characters that some token has before a mark
    separates = True

    def apply(self, pieces: Pieces) -> Pieces:
        codes = code_points(pieces.text)
        joins = before(np.isin(codes, [ord(character) for character in self.joined]))
        return pieces.cut_at(np.flatnonzero((codes == ord(self.mark)) & ~joins & pieces.inside()))

    def describe(self) -> str:
        return "Split into words"

    @property
    def space_mark(self) -> str:
        return self.mark.strip(" ")

    @property
    def tolerates(self) -> Cuts:
        return Cuts.NOWHERE if any(map(str.isalnum, self.joined)) else Cuts.BETWEEN_WORDS


@dataclass(frozen=True)
class UserSymbols(Stage):
    """SentencePiece's user-defined pieces, which are matched in the normalized text and never merged."""

    symbols: tuple[AddedToken, ...]
    space_mark = MARK

    @cached_property
    def _matcher(self) -> AddedTokenMatcher:
        return AddedTokenMatcher({symbol.text: symbol for symbol in self.symbols})

    def apply(self, pieces: Pieces) -> Pieces:
        return self._matcher.take_from(pieces, parse_special=True)

    def describe(self) -> str:
        return f"Match {counted(len(self.symbols), 'user-defined piece')} whole"

    @property
    def tolerates(self) -> Cuts:
        crosses = any(MARK in symbol.text.lstrip(MARK) for symbol in self.symbols)
        return Cuts.NOWHERE if crosses else Cuts.BETWEEN_WORDS
