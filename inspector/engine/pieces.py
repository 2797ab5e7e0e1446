"""Text on its way through the pipeline: cut into pieces, and aligned with the original."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from inspector import limits
from inspector.engine.arrays import Indices, Mask, Spans, after, before, concatenated_ranges, indices, offsets
from inspector.engine.text import CodePoints, code_points, from_code_points
from inspector.engine.text.characters import CharacterMap
from inspector.errors import InspectorError

TextEdit = tuple[int, int, str]  # start, end, replacement


@dataclass(frozen=True)
class Matches:
    """Added tokens that were found. They lie between the pieces, out of the later stages' reach."""

    ids: Indices = field(default_factory=indices)
    positions: Indices = field(default_factory=indices)  # in the current text
    spans: Spans = field(default_factory=lambda: indices().reshape(0, 2))  # in the original

    def __getitem__(self, rows: slice) -> "Matches":
        return Matches(self.ids[rows], self.positions[rows], self.spans[rows])


@dataclass(frozen=True)
class Pieces:
    """A text as the stages have left it so far, and the ranges of it that go on to the model.

    The pieces are in order, never empty and never overlap. What lies between them was dropped, or
    is an added token. Every method that changes something returns a new object.
    """

    text: str
    starts: Indices
    ends: Indices
    # The original range of each character. None until an edit moves one.
    origins: Spans | None = None
    matches: Matches = field(default_factory=Matches)
    plain: Spans | None = None  # ranges of the original in which special tokens are ordinary text
    continued: bool = False  # The text goes on from a safe cut, so its start is not the start of anything.
    longest: int | None = None  # The stages may not make the text longer than this.

    @classmethod
    def whole(cls, text: str, *, continued: bool = False) -> "Pieces":
        """Return the text as one piece, or as none if it is empty."""
        uncut = cls(text, indices(), indices(), continued=continued)
        return uncut.cut(indices([0]), indices([len(text)]))

    @classmethod
    def of(cls, documents: Sequence[str]) -> "Pieces":
        """Return one piece for each document. A character between them keeps them from touching."""
        lengths = indices([len(document) for document in documents])
        starts = offsets(lengths + 1)
        uncut = cls("\n".join(documents), indices(), indices())
        return uncut.cut(starts, starts + lengths)

    def with_growth_limit(self) -> "Pieces":
        return replace(self, longest=limits.normalized_length(len(self.text)))

    def _refuse_length(self, length: int) -> None:
        """This comes before the text is made, since a few replacements in a row can ask for gigabytes."""
        if self.longest is not None and length > self.longest:
            raise InspectorError(
                f"The tokenizer's normalizers would make this text over {limits.NORMALIZED_GROWTH} times as long, "
                "which is the limit. Look for a Replace among them that repeats its own input."
            )

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        """Yield each piece with its start."""
        for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True):
            yield start, self.text[start:end]

    @property
    def openings(self) -> Indices:
        """The starts of the pieces, less one that only continues an earlier text."""
        return self.starts[self.starts > 0] if self.continued else self.starts

    def cut(self, starts: Indices, ends: Indices) -> "Pieces":
        """Return the same text with these pieces, less the empty ones."""
        kept = starts < ends
        if not kept.all():
            starts, ends = starts[kept], ends[kept]
        return replace(self, starts=starts, ends=ends)

    def group(self, rows: slice) -> "Pieces":
        """Return the same text with these pieces, and the matches up to the next piece."""
        first = self._matches_before(rows.start)
        last = self._matches_before(rows.stop)
        return replace(self, starts=self.starts[rows], ends=self.ends[rows], matches=self.matches[first:last])

    def _matches_before(self, row: int) -> int | None:
        """Count the matches before a piece. None at either end lets a slice take in the outermost ones."""
        if not 0 < row < len(self):
            return None
        return int(np.searchsorted(self.matches.positions, self.starts[row], side="right"))

    def outline(self) -> "Pieces":
        """Return only what it takes to place tokens in the original, in far less memory."""
        return replace(self, text="", starts=self.starts.astype(np.int32), ends=indices())

    def between(self, starts: Indices, ends: Indices) -> "Pieces":
        """Return what is left of the pieces when these ranges, which lie inside them, are taken out."""
        # A piece now also starts where a range ends, and ends where one starts.
        return self.cut(_merged(self.starts, ends), _merged(self.ends, starts))

    def cut_at(self, places: Indices) -> "Pieces":
        """Cut the pieces at these places, which are in order and lie in them or at their edges."""
        return self.between(places, places)

    def original_spans(self, starts: Indices, ends: Indices) -> Spans:
        """Return the ranges of the original text that these came from. An empty one belongs to the text before it."""
        if self.origins is not None:
            empty = starts == ends
            ends = self.origins[ends - 1, 1]
            starts = np.where(empty, ends, self.origins[:, 0].take(starts, mode="clip"))
        return np.stack((starts, ends), axis=1, dtype=np.int32)

    def edited(self, edits: Iterable[TextEdit]) -> "Pieces":
        """Apply edits, given in order and each within one piece.

        Every character of a replacement comes from the whole range that it replaces, so an
        inserted one comes from an empty range.
        """
        text_numbers: dict[str, int] = {}
        rows = []
        for start, end, text in edits:
            number = text_numbers.setdefault(text, len(text_numbers))
            rows.append((start, end, number))
        starts, ends, which = indices(rows).reshape(-1, 3).T
        return self.replaced(starts, ends, list(text_numbers), which)

    def replaced(
        self, starts: Indices, ends: Indices, texts: Sequence[str], which: Indices | None = None
    ) -> "Pieces":
        """Like `edited`, from arrays. `which` picks each range's text; without it they all get the first."""
        if not len(starts):
            return self
        if which is None:
            which = np.zeros_like(starts)
        text_lengths = indices([len(text) for text in texts])
        lengths = text_lengths[which]
        self._refuse_length(len(self.text) + int(lengths.sum() - (ends - starts).sum()))
        inserted = code_points("".join(texts))[concatenated_ranges(offsets(text_lengths)[which], lengths)]
        if (lengths == 1).all() and (ends - starts == 1).all():  # Nothing moves, so only the text changes.
            codes = code_points(self.text).copy()
            codes[starts] = inserted
            return replace(self, text=from_code_points(codes))
        return self._spliced(starts, ends, inserted, lengths)

    def _spliced(self, starts: Indices, ends: Indices, inserted: CodePoints, lengths: Indices) -> "Pieces":
        """Replace ranges by texts of these lengths, which lie end to end in `inserted`."""
        # A place moves by the growth of all the edits before it: `shifts[n]` is that of the first n.
        shifts = np.append(0, np.cumsum(lengths - (ends - starts)))
        new_starts = self.starts + shifts[np.searchsorted(starts, self.starts)]
        new_ends = self.ends + shifts[np.searchsorted(ends, self.ends, side="right")]
        # An insertion between two touching pieces leads the second; otherwise it ends the first.
        new_ends[:-1] = np.minimum(new_ends[:-1], new_starts[1:])
        positions = (
            self.matches.positions + shifts[np.searchsorted(ends, self.matches.positions, side="right")]
        )

        old_origins = self.all_origins()
        edit_origins = _origins_of_ranges(old_origins, starts, ends)
        sources = _sources(len(old_origins), starts, ends, lengths)
        text = from_code_points(np.concatenate((code_points(self.text), inserted))[sources])
        origins = np.concatenate((old_origins, np.repeat(edit_origins, lengths, axis=0))).take(
            sources, axis=0
        )
        matches = replace(self.matches, positions=positions)
        return replace(self, text=text, origins=origins, matches=matches).cut(new_starts, new_ends)

    def absorbing(self, mask: Mask) -> "Pieces":
        """Widen the origin of each character over the marked ones that follow it in its piece.

        A letter's span then still covers its accents once they have been removed.
        """
        starts, ends = self.runs(mask)
        follows_a_character = ~np.isin(starts, self.starts)
        if not follows_a_character.any():
            return self
        origins = self.all_origins().copy()
        origins[starts[follows_a_character] - 1, 1] = origins[ends[follows_a_character] - 1, 1]
        return replace(self, origins=origins)

    def mapped(self, mapping: CharacterMap) -> "Pieces":
        """Do what `edited` would do with an edit for each character that the map changes, but all at once."""
        codes = code_points(self.text)
        changed = np.flatnonzero(mapping.changes(codes))
        if not len(changed):
            return self
        distinct, which = np.unique(codes[changed], return_inverse=True)
        texts = [mapping.replacement(chr(code)) for code in distinct.tolist()]
        text_lengths = indices([len(text) for text in texts])
        text_codes = code_points("".join(texts))
        if (text_lengths == 1).all():  # Nothing moves, so only the text changes.
            codes = codes.copy()
            codes[changed] = text_codes[which]
            return replace(self, text=from_code_points(codes))

        # Repeating each character makes room for its replacement, which is then written over the copies.
        lengths = np.ones(len(codes), np.intp)
        lengths[changed] = text_lengths[which]
        new_places = np.append(0, np.cumsum(lengths))
        self._refuse_length(int(new_places[-1]))
        codes = np.repeat(codes, lengths)
        codes[concatenated_ranges(new_places[changed], text_lengths[which])] = text_codes[
            concatenated_ranges(offsets(text_lengths)[which], text_lengths[which])
        ]
        matches = replace(self.matches, positions=new_places[self.matches.positions])
        origins = np.repeat(self.all_origins(), lengths, axis=0)
        rewritten = replace(self, text=from_code_points(codes), origins=origins, matches=matches)
        return rewritten.cut(new_places[self.starts], new_places[self.ends])

    def runs(self, mask: Mask) -> tuple[Indices, Indices]:
        """Return the runs of marked characters that lie in the pieces, cut where the pieces are."""
        mask = mask & self.inside()
        starts_piece = np.zeros(len(mask) + 1, bool)
        starts_piece[self.starts] = True
        is_first = mask & (~before(mask) | starts_piece[:-1])
        is_last = mask & (~after(mask) | starts_piece[1:])
        return np.flatnonzero(is_first), np.flatnonzero(is_last) + 1

    def inside(self) -> Mask:
        """Return which characters are in a piece."""
        edges = np.concatenate(([0], np.stack((self.starts, self.ends), axis=1).ravel(), [len(self.text)]))
        is_piece = np.arange(len(edges) - 1) % 2 == 1  # Gaps, which may be empty, and pieces take turns.
        return np.repeat(is_piece, np.diff(edges))

    def all_origins(self) -> Spans:
        """Return the original range of each character, even if no edit has moved one."""
        if self.origins is not None:
            return self.origins
        places = np.arange(len(self.text), dtype=np.int32)
        return np.stack((places, places + 1), axis=1)


def _origins_of_ranges(origins: Spans, starts: Indices, ends: Indices) -> Spans:
    """Return the range of the original that each of these ranges, which may be empty, came from.

    An insertion among the characters that one original has become belongs to that one too.
    """
    original_end = origins[-1, 1]
    origin_starts = np.where(starts < len(origins), origins[:, 0].take(starts, mode="clip"), original_end)
    origin_ends = np.where(ends > 0, origins[ends - 1, 1], 0)
    return np.stack((origin_starts, np.maximum(origin_starts, origin_ends)), axis=1)


def _sources(old_length: int, starts: Indices, ends: Indices, lengths: Indices) -> Indices:
    """Return where each character of an edited text comes from, with the replacements laid after the old text."""
    # Kept ranges and replacements take turns. An empty replacement at the end makes their numbers equal.
    lengths = np.append(lengths, 0)
    kept_starts = np.append(0, ends)
    range_starts = np.stack((kept_starts, old_length + offsets(lengths)), axis=1)
    range_lengths = np.stack((np.append(starts, old_length) - kept_starts, lengths), axis=1)
    return concatenated_ranges(range_starts.ravel(), range_lengths.ravel())


def _merged(first: Indices, second: Indices) -> Indices:
    # The stable sort finds the two sorted runs and merges them in linear time.
    return np.sort(np.concatenate((first, second)), kind="stable")
