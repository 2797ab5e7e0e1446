"""Where a token, a word or a character occurs in a corpus. An audit keeps no places, so this reads it again."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import regex

from inspector.analysis.auditing.blocks import Block, blocks_of
from inspector.analysis.auditing.run import documents_by_row, row_paths
from inspector.analysis.auditing.text_counts import own_tokens
from inspector.corpus.documents import Documents
from inspector.corpus.reading import Corpus
from inspector.engine.arrays import Indices, Spans, indices
from inspector.engine.losses import lost_characters
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import code_points
from inspector.engine.text.scripts import IN_WORD, find_words, word_classes
from inspector.progress import Work

PLACES_PER_FILE = 200
# Past this many in all, each further file keeps only its first few.
_MANY_PLACES = 20_000
_FEW_PER_FILE = 3
_CHARACTERS_AROUND = 40
_LONGEST_SHOWN = 200  # One unknown token can be as long as the text.
_BLOCK_CHARACTERS = 1 << 20  # small enough for a quick answer to a cancel
_WORD_CHARACTER = r"[\p{L}\p{M}\p{N}]"

Finder = Callable[[Block], Spans]  # gives ranges of `block.text()`, in order


class Place(NamedTuple):
    """One occurrence, in its context."""

    file: str
    document: int  # in that file, from 1
    line: int  # in that document, from 1
    before: str
    text: str
    after: str


@dataclass
class FilePlaces:
    """How often something occurs in one file, and its first places there."""

    name: str
    count: int = 0
    places: list[Place] = field(default_factory=list)
    has_rows: bool = False  # whether it holds several documents


def _starting_in(block: Block, starts: Indices, length: int) -> Spans:
    own = starts[starts < block.length]
    return np.stack((own, own + length), axis=1)


def token_finder(pipeline: Pipeline, token_id: int) -> Finder:
    def find(block: Block) -> Spans:
        own = own_tokens(block.encode(pipeline), block.length)
        return own.spans.compress(own.ids == token_id, axis=0)

    return find


def word_finder(word: str) -> Finder:
    """Find a word as an audit counts it, so that `the` is not found in `the,`."""

    def find(block: Block) -> Spans:
        text = block.text()
        starts, ends = find_words(text, block.previous)
        starts = starts[ends - starts == len(word)]
        codes = code_points(text)
        for offset, character in enumerate(word):
            starts = starts[codes[starts + offset] == ord(character)]
        return _starting_in(block, starts, len(word))

    return find


def text_finder(wanted: str) -> Finder:
    """Find what a user typed, but not inside a longer word. Punctuation may touch it."""

    def continues_a_word(character: str) -> bool:
        return (
            bool(regex.match(_WORD_CHARACTER, character))
            and word_classes(code_points(character))[0] == IN_WORD
        )

    opening = f"(?<!{_WORD_CHARACTER})" if continues_a_word(wanted[0]) else ""
    closing = f"(?!{_WORD_CHARACTER})" if continues_a_word(wanted[-1]) else ""
    pattern = regex.compile(opening + regex.escape(wanted) + closing)

    def find(block: Block) -> Spans:
        shift = len(block.previous)
        matches = pattern.finditer(block.previous + block.text(), shift)
        return _starting_in(block, indices([match.start() - shift for match in matches]), len(wanted))

    return find


def character_finder(character: str, lost_by: Pipeline | None = None) -> Finder:
    """With `lost_by`, find it only where that tokenizer loses it, which can depend on the rest of its word."""

    def find(block: Block) -> Spans:
        text = block.text()
        is_here = code_points(text) == ord(character)
        if lost_by and is_here.any():
            is_here &= lost_characters(lost_by, text, block.encode(lost_by))
        return _starting_in(block, np.flatnonzero(is_here), 1)

    return find


def _in_context(name: str, block: Block, spans: Spans, earlier: str, earlier_lines: int) -> list[Place]:
    """`earlier` is the end of the document's last part, and `earlier_lines` are the line ends before this one."""
    starts = block.starts()
    places = []
    for start, end in spans.tolist():
        number = bisect_right(starts, start) - 1
        text = block.texts[number]
        start -= starts[number]
        end = min(end - starts[number], start + _LONGEST_SHOWN)
        rest = text[start : end + _CHARACTERS_AROUND] + block.following[:_CHARACTERS_AROUND]
        before = earlier + text[max(start - _CHARACTERS_AROUND, 0) : start]
        places.append(
            Place(
                file=name,
                document=block.number + number + 1,
                line=earlier_lines + text.count("\n", 0, start) + 1,
                before=before[-_CHARACTERS_AROUND:],
                text=rest[: end - start],
                after=rest[end - start :][:_CHARACTERS_AROUND],
            )
        )
    return places


def find_places(pipeline: Pipeline, corpus: Corpus, find: Finder) -> Work[list[FilePlaces]]:
    """Return the files in which anything is found, in order."""
    documents = yield from Documents.find(corpus)
    paths_by_row = row_paths(list(documents.listing.sizes), by_folder=False)
    files = []
    kept = 0
    for name, in_file in documents_by_row(documents, paths_by_row):
        found = FilePlaces(name)
        most = PLACES_PER_FILE if kept < _MANY_PLACES else _FEW_PER_FILE
        earlier = ""
        earlier_lines = 0
        for block in blocks_of(pipeline.splitter, in_file, _BLOCK_CHARACTERS):
            spans = find(block)
            found.count += len(spans)
            found.places += _in_context(
                name, block, spans[: most - len(found.places)], earlier, earlier_lines
            )
            found.has_rows = block.number + len(block.texts) > 1
            earlier = block.texts[0][-_CHARACTERS_AROUND:] if block.following else ""
            earlier_lines = earlier_lines + block.texts[0].count("\n") if block.following else 0
            yield documents.progress("Finding its places")
        if found.count:
            files.append(found)
            kept += len(found.places)
    return files
