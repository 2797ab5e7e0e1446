"""The base symbols of a training run, and the counted pieces written in them."""

import sys
from dataclasses import dataclass, replace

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

NO_SYMBOL = -1  # stands for text that the alphabet lacks; nothing is learned across it
_SYMBOL_OF_BYTE = np.argsort(byte_level.BYTE_ORDER).astype(np.uint8)
_UTF8_THRESHOLDS = [0x80, 0x800, 0x10000]  # From each of these code points on, UTF-8 takes one more byte.


@dataclass(frozen=True)
class Words:
    """Distinct pieces written in base symbols. A symbol is an index into the alphabet."""

    alphabet: list[str]
    symbols: Indices  # of all the words, end to end
    lengths: Indices  # of each word, in symbols
    token_counts: Indices  # of each word before any learning; byte fallback makes them exceed `lengths`


def as_words(pieces: Strings, characters: list[str], options: Options) -> Words:
    """Write the pieces in the model's base symbols. A model of characters knows only the given ones."""
    if options.base:
        return _in_tokens_of(options.base, pieces)
    if options.family.byte_level:
        data, lengths, _ = pieces.raw_bytes()
        return Words(list(byte_level.ALPHABET), _SYMBOL_OF_BYTE[data], lengths, token_counts=lengths)
    codes, lengths = pieces.characters()
    symbol_of_code = np.full(sys.maxunicode + 1, NO_SYMBOL, np.int32)
    symbol_of_code[indices([ord(character) for character in characters])] = np.arange(len(characters))
    words = Words(characters, symbol_of_code[codes], lengths, token_counts=lengths)
    if options.end_of_word == "attached":
        return _with_attached_end_of_word(words)
    if options.end_of_word == "separate":
        return _with_separate_end_of_word(words)
    if options.family.prefix:
        return _with_continuation_prefix(words, options)
    if options.family.byte_fallback:
        return _with_byte_fallback(words, codes)
    return words


def _in_tokens_of(base: Definition, pieces: Strings) -> Words:
    """New merges rank after all the old ones, so their base symbols are the old tokenizer's tokens."""
    pipeline = Pipeline(base)
    vocabulary = pipeline.vocabulary
    tokens = pipeline.model.encode_many(pieces)
    alphabet = [spelling or "" for spelling in vocabulary.spellings]
    # These are not spelled as the text that they stand for, so a merge of them could not be decoded.
    stand_ins = [
        token
        for token, spelling in enumerate(alphabet)
        if token == vocabulary.unknown_id or vocabulary.notation.is_fallback(spelling)
    ]
    symbols = np.where(np.isin(tokens.ids, stand_ins), NO_SYMBOL, tokens.ids)
    return Words(alphabet, symbols, lengths=tokens.counts, token_counts=tokens.counts)


def _with_attached_end_of_word(words: Words) -> Words:
    """Make character n symbol 2n, or 2n + 1 at the end of a word. The symbols are changed in place.

    Every character gets both forms, since any of them can end a word in a later text.
    """
    alphabet = [form for character in words.alphabet for form in (character, character + END_OF_WORD)]
    known = words.symbols != NO_SYMBOL
    lasts = np.cumsum(words.lengths) - 1
    words.symbols[known] *= 2
    words.symbols[lasts] += known[lasts]
    return replace(words, alphabet=alphabet)


def _with_separate_end_of_word(words: Words) -> Words:
    end_of_word = len(words.alphabet)
    symbols = np.insert(words.symbols, np.cumsum(words.lengths), end_of_word)
    lengths = words.lengths + 1
    return Words([*words.alphabet, END_OF_WORD], symbols, lengths, token_counts=lengths)


def _with_continuation_prefix(words: Words, options: Options) -> Words:
    """Give each character after a word's first its `##` form. The symbols are changed in place.

    Every character that could continue a word in a later text gets that form, whether it does here or not.
    """
    characters = words.alphabet
    continues = words.symbols != NO_SYMBOL
    continues[offsets(words.lengths)] = False
    prefixed = np.union1d(words.symbols[continues], _able_to_continue(characters, options))
    alphabet = characters + [options.family.prefix + characters[symbol] for symbol in prefixed.tolist()]
    words.symbols[continues] = len(characters) + np.searchsorted(prefixed, words.symbols[continues])
    return replace(words, alphabet=alphabet)


def _able_to_continue(characters: list[str], options: Options) -> Indices:
    """Return the characters that stay in one piece when they are written twice.

    Punctuation and Chinese characters are always pieces of their own, so `##` forms of them would be wasted.
    """
    doubled = options.splitter_stages.splitter.split_further(
        Pieces.of([2 * character for character in characters])
    )
    able = {piece[-1] for _, piece in doubled if len(piece) > 1}
    return indices([symbol for symbol, character in enumerate(characters) if character in able])


def _with_byte_fallback(words: Words, codes: Indices) -> Words:
    """Add the byte tokens. An unknown character stays one symbol, but costs a token for each of its bytes."""
    alphabet = words.alphabet + [byte_token(byte) for byte in range(256)]
    extra_tokens = np.searchsorted(_UTF8_THRESHOLDS, codes, side="right") * (words.symbols == NO_SYMBOL)
    token_counts = words.lengths + np.add.reduceat(extra_tokens, offsets(words.lengths))
    return replace(words, alphabet=alphabet, token_counts=token_counts)
