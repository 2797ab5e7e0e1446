"""The fast path: a corpus condensed to its different stretches, each of which is then measured only once.

A stretch runs from one piece's start to another's, where both touch whitespace, so it holds whole words and
numbers. Its counts depend on nothing but its own text, provided that it splits alone as it did in its place.
The named patterns do: they never look behind, and look ahead only from a piece of whitespace, which is a
stretch by itself. So the counts of a corpus are those of its different stretches, each times its occurrences.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from inspector.analysis.auditing.blocks import BLOCK_CHARACTERS, Block
from inspector.analysis.auditing.string_sums import add_up
from inspector.engine.arrays import Indices, indices, offsets
from inspector.engine.pieces import Pieces
from inspector.engine.pipeline import Pipeline
from inspector.engine.splitter import Splitter
from inspector.engine.stages.patterns import KNOWN
from inspector.engine.stages.pre_tokenizers import Split
from inspector.engine.text import code_points
from inspector.engine.text.scripts import SEPARATOR, word_classes
from inspector.engine.text.strings import Strings

_MIN_CHARACTERS = 50_000  # A shorter block repeats too little to be worth it.
_BYTES_PER_STRETCH = 24  # what a table takes for each, beside its text


def can_condense(pipeline: Pipeline) -> bool:
    """Say whether the tokenizer only splits by a named pattern, and gives every text back."""
    definition = pipeline.definition
    if pipeline.can_alter or not pipeline.decodes_to_bytes or len(definition.stages) != 1:
        return False
    split = definition.stages[0]
    is_named = isinstance(split, Split) and split.pattern.source in KNOWN and split.keeps_matches
    return is_named and not any(token.single_word for token in definition.added_tokens)


@dataclass(frozen=True, eq=False)
class Stretches:
    """Different stretches, the short ones first, with how often each occurs."""

    strings: Strings
    occurrences: Indices

    @classmethod
    def total(cls, parts: Sequence["Stretches"]) -> "Stretches":
        if len(parts) < 2:
            return parts[0] if parts else cls(Strings.of([]), indices())
        strings, (occurrences,) = add_up(
            [part.strings for part in parts], [part.occurrences for part in parts]
        )
        return cls(strings, occurrences)

    @property
    def size(self) -> int:
        """About how many bytes of memory it takes."""
        return len(self.strings.data) + _BYTES_PER_STRETCH * len(self.strings)

    def in_blocks(self) -> Iterator["Stretches"]:
        first = 0
        for strings in self.strings.batches(BLOCK_CHARACTERS) if len(self.strings) else ():
            yield Stretches(strings.packed(), self.occurrences[first : first + len(strings)])
            first += len(strings)

    def laid_out(self) -> tuple[Pieces, Indices]:
        """Return the stretches as one text with a newline after each, and how often each character occurs."""
        packed = self.strings.packed()
        data = np.insert(packed.data, packed.starts + packed.lengths, ord("\n"))
        lengths = packed.character_counts()
        starts = offsets(lengths + 1)
        weights = np.repeat(self.occurrences, lengths + 1)
        weights[starts + lengths] = 0
        return Pieces(data.tobytes().decode("utf-8", "surrogatepass"), starts, starts + lengths), weights


def _cuts(splitter: Splitter, block: Block) -> Indices:
    """Return the edges of the block's stretches. Those of a document count, and those of a part may not."""
    pieces = splitter.split_further(block.pieces())
    is_separator = word_classes(code_points(f"{block.previous or ' '}{pieces.text} ")) == SEPARATOR
    is_cut = np.zeros(len(pieces.text) + 1, bool)
    is_cut[pieces.starts] = True
    is_cut[[*block.starts(), len(pieces.text)]] = True
    is_cut &= is_separator[:-1] | is_separator[1:]
    return np.flatnonzero(is_cut[: block.length + 1])


def condense(splitter: Splitter, block: Block) -> tuple[Stretches, list[Block]]:
    """Return a block's stretches, and what is left: the ends of a part that was cut inside a word."""
    cuts = _cuts(splitter, block) if block.length >= _MIN_CHARACTERS else indices()
    if len(cuts) < 2:
        return Stretches.total([]), [block]
    text = block.text()
    starts = cuts[:-1]
    ends = cuts[1:].copy()
    ends[np.searchsorted(ends, block.starts()[1:])] -= 1  # The newline between two documents is in neither.
    has_text = starts < ends
    distinct, places = Strings.cut_from(text, starts[has_text], ends[has_text]).distinct()
    head = replace(block, texts=(text[: cuts[0]],), following="")
    tail = replace(block, texts=(text[cuts[-1] : block.length],), previous="")
    return Stretches(distinct, np.bincount(places)), [each for each in (head, tail) if each.length]
