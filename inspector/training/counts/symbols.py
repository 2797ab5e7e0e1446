"""The base symbols of a training run, and the counted pieces written in them."""

from dataclasses import dataclass

import numpy as np

from inspector.engine.arrays import Indices, indices, offsets
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.alphabets import END_OF_WORD
from inspector.engine.pieces import Pieces
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import byte_level
from inspector.engine.text.notation import byte_token
from inspector.engine.text.strings import Strings
from inspector.training.options import Options

NO_SYMBOL = -1
BYTE_IDS = np.argsort(byte_level.BYTE_ORDER).astype(np.uint8)


@dataclass(frozen=True)
class Words:
    alphabet: list[str]
    symbols: Indices  # of all the words, end to end
    lengths: Indices
    tokens: (
        Indices  # each word's length before anything is learned; byte fallback makes it more than `lengths`
    )


def _in_tokens_of(base: Definition, pieces: Strings) -> Words:
    """New merges come after all the old ones, so they start from what those make."""
    pipeline = Pipeline(base)
    tokens, vocabulary = pipeline.model.encode_many(pieces), pipeline.vocabulary
    alphabet = [spelling or "" for spelling in vocabulary.spellings]
    # These are not spelled as the text that they stand for, so a merge of them could not be decoded.
    stand_ins = [
        i
        for i, text in enumerate(alphabet)
        if i == vocabulary.unknown_id or vocabulary.notation.is_fallback(text)
    ]
    return Words(
        alphabet,
        np.where(np.isin(tokens.ids, stand_ins), NO_SYMBOL, tokens.ids),
        tokens.counts,
        tokens.counts,
    )


def _able_to_continue(characters: list[str], options: Options) -> Indices:
    """Punctuation and Chinese characters are always pieces of their own, so `##` forms of them would be wasted."""
    doubled = options.front.splitter.split_further(Pieces.of([2 * character for character in characters]))
    inner = {piece[-1] for _, piece in doubled if len(piece) > 1}
    return indices([number for number, character in enumerate(characters) if character in inner])


def as_words(pieces: Strings, characters: list[str], options: Options) -> Words:
    """Any other character than these is NO_SYMBOL."""
    family = options.family
    if options.base:
        return _in_tokens_of(options.base, pieces)
    if family.byte_level:
        data, lengths, _ = pieces.raw_bytes()
        return Words(list(byte_level.ALPHABET), BYTE_IDS[data], lengths, lengths)
    codes, lengths = pieces.characters()
    numbers = np.full(0x110000, NO_SYMBOL, np.int32)
    numbers[indices([ord(character) for character in characters])] = np.arange(len(characters))
    symbols, alphabet, tokens = numbers[codes], characters, lengths
    known = symbols != NO_SYMBOL
    # Any character can end a word, or go on with one, in a later text. So each has both forms.
    if options.end_of_word == "attached":
        alphabet = [form for character in characters for form in (character, character + END_OF_WORD)]
        symbols[known] *= 2
        symbols[np.cumsum(lengths) - 1] += known[np.cumsum(lengths) - 1]
    elif options.end_of_word == "separate":
        alphabet, symbols = (
            [*characters, END_OF_WORD],
            np.insert(symbols, np.cumsum(lengths), len(characters)),
        )
        lengths = tokens = lengths + 1
    elif family.prefix:
        known[offsets(lengths)] = False
        inner = np.union1d(symbols[known], _able_to_continue(characters, options))
        alphabet = characters + [family.prefix + characters[number] for number in inner.tolist()]
        symbols[known] = len(characters) + np.searchsorted(inner, symbols[known])
    elif family.byte_fallback:
        alphabet = characters + [byte_token(byte) for byte in range(256)]
        extra = np.searchsorted([0x80, 0x800, 0x10000], codes, side="right") * ~known
        tokens = lengths + np.add.reduceat(extra, offsets(lengths))
    return Words(alphabet, symbols, lengths, tokens)
