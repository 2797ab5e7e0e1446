"""One file or folder, reduced from its counts to the few numbers that its figures are worked out from."""

import math
from dataclasses import dataclass

import numpy as np

from inspector.analysis.auditing.counts import AuditCounts
from inspector.analysis.auditing.digits import mean_score
from inspector.engine.arrays import Indices, Mask
from inspector.engine.losses import LOSSY_SHARE
from inspector.engine.text.scripts import UNSPACED, word_classes
from inspector.engine.vocabulary import Kind, Vocabulary

RENYI_ORDER = 2.5
_FIRST_OF_EACH_UTF8_LENGTH = (0, 0x80, 0x800, 0x10000)


@dataclass(frozen=True, kw_only=True)
class CorpusRow:
    """What one tokenizer made of one file or folder."""

    name: str
    bytes: int
    characters: int
    multibyte_characters: int
    unspaced_characters: int  # of scripts without spaces
    words: int
    tokens: int
    unknown_tokens: int
    fallback_tokens: int  # like <0xE2>
    partial_tokens: int  # any that holds part of a character
    lost_characters: int
    split_characters: int
    single_token_words: int
    failures: int  # documents that decoding does not give back
    vocabulary_used: float
    renyi_efficiency: float
    digit_alignment: float

    @property
    def unit(self) -> str:
        """What fertility is counted per: the character, if most of the text has no spaces."""
        return "character" if 2 * self.unspaced_characters > self.words else "word"

    @property
    def lost_share(self) -> float:
        return self.lost_characters / self.characters

    @property
    def is_lossy(self) -> bool:
        return self.lost_share >= LOSSY_SHARE


def renyi_efficiency(counts: Indices, order: float = RENYI_ORDER) -> float:
    """Return the Rényi entropy of the tokens that occur, as a share of the most that so many could have."""
    if len(counts) < 2:
        return math.nan
    entropy = math.log2(float(np.sum((counts / counts.sum()) ** order))) / (1 - order)
    return entropy / math.log2(len(counts))


def _utf8_lengths(codes: Indices) -> Indices:
    is_invalid_byte = (codes >= 0xDC80) & (codes <= 0xDCFF)
    return np.where(is_invalid_byte, 1, np.searchsorted(_FIRST_OF_EACH_UTF8_LENGTH, codes, side="right"))


class RowMaker:
    """Makes the rows of one tokenizer."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        size = len(vocabulary.spellings)
        self._vocabulary = vocabulary
        self._is_classified: Mask = np.zeros(size, bool)
        self._is_fallback: Mask = np.zeros(size, bool)
        self._is_partial: Mask = np.zeros(size, bool)

    def _classify(self, ids: Indices) -> None:
        """Look at each token only when it first occurs, since most of a large vocabulary never does."""
        vocabulary = self._vocabulary
        notation = vocabulary.notation
        all_bytes = vocabulary.all_bytes
        for token_id in ids[~self._is_classified[ids]].tolist():
            if notation.byte_fallback:
                self._is_fallback[token_id] = notation.is_fallback(vocabulary.spelling(token_id))
            if not all_bytes[token_id].isascii():
                self._is_partial[token_id] = vocabulary.kind(token_id) in (Kind.PARTIAL, Kind.BYTE)
        self._is_classified[ids] = True

    def row(self, name: str, counts: AuditCounts) -> CorpusRow:
        tokens = counts.tokens
        characters = counts.characters
        self._classify(tokens.keys)
        lengths = _utf8_lengths(characters.keys)
        return CorpusRow(
            name=name,
            bytes=int(lengths @ characters.counts),
            characters=characters.sum(),
            multibyte_characters=characters.sum(lengths > 1),
            unspaced_characters=characters.sum(word_classes(characters.keys.astype(np.uint32)) == UNSPACED),
            words=counts.words,
            tokens=tokens.sum(),
            unknown_tokens=tokens.sum(tokens.keys == self._vocabulary.unknown_id),
            fallback_tokens=tokens.sum(self._is_fallback[tokens.keys]),
            partial_tokens=tokens.sum(self._is_partial[tokens.keys]),
            lost_characters=counts.lost.sum(),
            split_characters=counts.split.sum(),
            single_token_words=counts.single_token_words,
            failures=counts.failed_documents + len(counts.failed_long_documents),
            vocabulary_used=len(tokens.keys) / len(self._vocabulary),
            renyi_efficiency=renyi_efficiency(tokens.counts),
            digit_alignment=mean_score(counts.digit_scores),
        )
