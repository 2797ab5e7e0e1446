"""Which characters are sure to be tokens of their own."""

import sys

import numpy as np
from numpy.typing import NDArray

from inspector.engine.arrays import Indices
from inspector.engine.text import SURROGATE
from inspector.engine.text.scripts import characters_of
from inspector.engine.text.strings import Strings
from inspector.training.families import Family
from inspector.training.options import Options

# Of a script with more characters, such as Han, only those in the corpus are taken.
_LARGEST_WHOLE_SCRIPT = 2000
_COVERAGE_WITH_BYTE_FALLBACK = 0.9995  # SentencePiece's default
_SURROGATES = slice(0xD800, 0xE000)


def guaranteed(pieces: Strings, counts: Indices, options: Options) -> list[str]:
    """Return the characters in order of their code points. For models of characters, they are the whole alphabet."""
    if options.family.byte_level and not options.guarantees_characters:
        return []
    codes, lengths = pieces.characters()
    frequencies = np.bincount(codes, np.repeat(counts, lengths), minlength=sys.maxunicode + 1)
    frequencies[_SURROGATES] = 0  # Invalid bytes are no characters, and no file could spell them.
    chosen = _most_frequent(frequencies, options) | _asked_for(options)
    for script in map(characters_of, options.scripts):
        if len(script) <= _LARGEST_WHOLE_SCRIPT:
            chosen.update(script)
        else:
            chosen.update(character for character in script if frequencies[ord(character)])
    return sorted(chosen)


def _default_coverage(family: Family) -> float:
    """The better a model can spell a character that is no token, the fewer need to be tokens."""
    if family.byte_level:
        return 0
    if family.byte_fallback:
        return _COVERAGE_WITH_BYTE_FALLBACK
    return 1


def _most_frequent(frequencies: NDArray[np.number], options: Options) -> set[str]:
    """Return the fewest characters that cover the wanted share of the text."""
    seen = np.flatnonzero(frequencies)
    ranked = seen[np.argsort(-frequencies[seen], kind="stable")]
    covered_before = np.cumsum(frequencies[ranked]) - frequencies[ranked]
    coverage = options.coverage or _default_coverage(options.family)
    needed = ranked[covered_before < coverage * frequencies.sum()]
    if options.model == "character" and not options.guarantees_characters:
        needed = needed[: options.vocab_size - len(options.reserved)]
    return set(map(chr, needed.tolist()))


def _asked_for(options: Options) -> set[str]:
    """Return the characters that the options need, whether the corpus has them or not."""
    characters = {character for character in options.characters if not SURROGATE.match(character)}
    if options.indentation and not options.family.byte_level:
        characters.update(" \t")
    if options.family.marks_spaces:
        characters.discard(" ")
        characters.add("▁")
    return characters
