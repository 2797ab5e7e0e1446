"""Which characters are sure to be tokens of their own."""

import numpy as np

from inspector.engine.arrays import Indices
from inspector.engine.text import SURROGATE
from inspector.engine.text.scripts import characters_of
from inspector.engine.text.strings import Strings
from inspector.training.options import Options

# Of a larger script, such as Han, only the characters in the corpus are taken.
_WHOLE_SCRIPT = 2000
_USUAL_WITH_FALLBACK = 0.9995
_SURROGATES = slice(0xD800, 0xE000)


def guaranteed(pieces: Strings, counts: Indices, options: Options) -> list[str]:
    """Return the characters in order of their code points. For models of characters, they are the whole alphabet."""
    family = options.family
    if family.byte_level and not options.guarantees_characters:
        return []
    codes, lengths = pieces.characters()
    totals = np.bincount(codes, np.repeat(counts, lengths), minlength=0x110000)
    totals[_SURROGATES] = 0  # Invalid bytes are no characters, and no file could spell them.
    usual = 0 if family.byte_level else _USUAL_WITH_FALLBACK if family.byte_fallback else 1
    seen = np.flatnonzero(totals)
    ranked = seen[np.argsort(-totals[seen], kind="stable")]
    earlier = np.cumsum(totals[ranked]) - totals[ranked]
    chosen = set(map(chr, ranked[earlier < (options.coverage or usual) * totals.sum()].tolist()))
    if options.model == "character" and not options.guarantees_characters:
        chosen &= set(map(chr, ranked[: options.vocab_size - len(options.reserved)].tolist()))
    for script in map(characters_of, options.scripts):
        chosen.update(
            character for character in script if len(script) <= _WHOLE_SCRIPT or totals[ord(character)]
        )
    given = (
        options.characters
        + " \t" * (options.indentation and not family.byte_level)
        + " " * family.marks_spaces
    )
    return sorted(
        chosen | {"▁" if c == " " and family.marks_spaces else c for c in given if not SURROGATE.match(c)}
    )
