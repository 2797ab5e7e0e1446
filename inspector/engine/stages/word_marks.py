"""Stages for SentencePiece-style tokenizers, which have no split but write spaces as a mark."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inspector.display import counted
from inspector.engine.arrays import Mask, before
from inspector.engine.pieces import Pieces
from inspector.engine.stages.added_tokens import AddedToken, AddedTokenMatcher
from inspector.engine.stages.base import Cuts, Stage
from inspector.engine.stages.normalizers import Strip, swapping
from inspector.engine.stages.pre_tokenizers import Metaspace
from inspector.engine.text import code_points
from inspector.engine.text.characters import is_whitespace

MARK = "▁"


@dataclass(frozen=True)
class WordStarts(Stage):
    """A shortcut that cuts before each mark, wherever no token could cross anyway.

    A token that crossed would hold the mark with the character before it, so cutting after any
    other character changes no result. It saves most of the work, because words repeat.
    """

    mark: str
    joined: frozenset[str]  # the characters that some token has before a mark
    separates = True

    def apply(self, pieces: Pieces) -> Pieces:
        codes = code_points(pieces.text)
        could_join = before(np.isin(codes, [ord(character) for character in self.joined]))
        is_cut = (codes == ord(self.mark)) & ~could_join & pieces.inside()
        return pieces.cut_at(np.flatnonzero(is_cut))

    def describe(self) -> str:
        return "Split into words"

    @property
    def space_mark(self) -> str:
        return "" if self.mark == " " else self.mark

    @property
    def tolerates(self) -> Cuts:
        crosses_words = any(character.isalnum() for character in self.joined)
        return Cuts.NOWHERE if crosses_words else Cuts.BETWEEN_WORDS


@dataclass(frozen=True)
class MarksAsSpaces(Stage):
    """The stage that lets a split see a mark in the text as the space that it will be taken for."""

    tolerates = Cuts.BETWEEN_WORDS

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.mapped(swapping(MARK, " ")) if MARK in pieces.text else pieces

    def describe(self) -> str:
        return f"Read {MARK} as a space"


@dataclass(frozen=True)
class PieceMetaspace(Metaspace):
    """Metaspace as `tokenizers` 1.0 has it: the first piece starts the text even if a normalizer cut its start off."""

    def _starts_the_text(self, pieces: Pieces) -> Mask:
        follows_no_token = np.searchsorted(pieces.matches.positions, pieces.starts, side="right") == 0
        starts_the_text: Mask = follows_no_token & (np.arange(len(pieces)) == 0)
        return starts_the_text


@dataclass(frozen=True)
class CollapsingMetaspace(PieceMetaspace):
    """Metaspace for any whitespace: a run between words becomes one mark, and a run at either end is dropped."""

    tolerates = Cuts.NOWHERE

    def apply(self, pieces: Pieces) -> Pieces:
        pieces = Strip().apply(pieces)
        if not len(pieces):
            return pieces
        starts, ends = pieces.runs(is_whitespace(pieces.text))
        # A word that starts with a mark gets no second one, so that mark is replaced along with the run.
        ends = ends + (code_points(pieces.text)[ends] == ord(self.replacement))
        return super().apply(pieces.replaced(starts, ends, [self.replacement]))

    def describe(self) -> str:
        return f"Collapse whitespace. {super().describe()}"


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
        crosses_words = any(MARK in symbol.text.lstrip(MARK) for symbol in self.symbols)
        return Cuts.NOWHERE if crosses_words else Cuts.BETWEEN_WORDS
