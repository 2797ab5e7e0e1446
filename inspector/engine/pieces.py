"""Text on its way through the pipeline: cut into pieces, and aligned with the original."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from inspector.engine.arrays import Indices, Mask, Spans, after, before, concatenated_ranges, indices, offsets
from inspector.engine.text import code_points, from_code_points
from inspector.engine.text.characters import CharacterMap

Edit = tuple[int, int, str]  # start, end, replacement


@dataclass(frozen=True)
class Matches:
    """Added tokens that were found. They lie between the pieces, out of the later stages' reach."""

    ids: Indices = field(default_factory=indices)
    positions: Indices = field(default_factory=indices)  # in the current text
    spans: Spans = field(default_factory=lambda: indices().reshape(0, 2))  # in the original


@dataclass(frozen=True)
class Pieces:
    text: str
    starts: Indices
    ends: Indices
    # The original range of each character. None until an edit moves one.
    origins: Spans | None = None
    matches: Matches = field(default_factory=Matches)
    plain: Spans | None = None  # ranges of the original in which special tokens are ordinary text
    continued: bool = False  # The text goes on from a safe cut, so its start is not the start of anything.

    @classmethod
    def whole(cls, text: str, *, continued: bool = False) -> "Pieces":
        return cls(text, indices(), indices(), continued=continued).cut(indices([0]), indices([len(text)]))

    @classmethod
    def of(cls, documents: Sequence[str]) -> "Pieces":
        """Return one piece for each document. A character between them keeps them from touching."""
        lengths = indices([len(document) for document in documents])
        starts = offsets(lengths + 1)
        return cls("\n".join(documents), starts, starts).cut(starts, starts + lengths)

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
        first, last = (
            np.searchsorted(self.matches.positions, self.starts[row], side="right")
            if 0 < row < len(self)
            else None
            for row in (rows.start, rows.stop)
        )
        matches = Matches(*(column[first:last] for column in vars(self.matches).values()))
        return replace(self, starts=self.starts[rows], ends=self.ends[rows], matches=matches)

    def outline(self) -> "Pieces":
        """Return only what it takes to place tokens in the original, in far less memory."""
        return replace(self, text="", starts=self.starts.astype(np.int32), ends=indices())

    def between(self, starts: Indices, ends: Indices) -> "Pieces":
        """Return what is left of the pieces when these ranges, which lie inside them, are taken out."""
        return self.cut(_merged(self.starts, ends), _merged(self.ends, starts))

    def cut_at(self, places: Indices) -> "Pieces":
        return self.between(places, places)

    def original_spans(self, starts: Indices, ends: Indices) -> Spans:
        """Return the ranges of the original text that these came from. An empty one belongs to the text before it."""
        if self.origins is not None:
            empty, ends = starts == ends, self.origins[ends - 1, 1]
            starts = np.where(empty, ends, self.origins[:, 0].take(starts, mode="clip"))
        return np.stack((starts, ends), axis=1, dtype=np.int32)

    def edited(self, edits: Iterable[Edit]) -> "Pieces":
        """Apply edits, given in order and each within one piece.

        Every character of a replacement comes from the whole range that it replaces, so an
        inserted one comes from an empty range.
        """
        numbers: dict[str, int] = {}
        rows = [(start, end, numbers.setdefault(text, len(numbers))) for start, end, text in edits]
        starts, ends, which = indices(rows).reshape(-1, 3).T
        return self.replaced(starts, ends, list(numbers), which)

    def replaced(
        self, starts: Indices, ends: Indices, texts: Sequence[str], which: Indices | None = None
    ) -> "Pieces":
        """Like `edited`, from arrays. `which` picks each range's text; without it they all get the first."""
        if not len(starts):
            return self
        which = np.zeros_like(starts) if which is None else which
        sizes = indices([len(text) for text in texts])
        lengths = sizes[which]
        inserted = code_points("".join(texts))[concatenated_ranges(offsets(sizes)[which], lengths)]
        if (lengths == 1).all() and (ends - starts == 1).all():
            codes = code_points(self.text).copy()
            codes[starts] = inserted
            return replace(self, text=from_code_points(codes))
        shifts = np.append(0, np.cumsum(lengths - (ends - starts)))
        # An insertion between two touching pieces leads the second; otherwise it ends the first.
        new_starts = self.starts + shifts[np.searchsorted(starts, self.starts)]
        new_ends = self.ends + shifts[np.searchsorted(ends, self.ends, side="right")]
        new_ends[:-1] = np.minimum(new_ends[:-1], new_starts[1:])
        positions = self.matches.positions + shifts[np.searchsorted(ends, self.matches.positions, "right")]
        old = self.all_origins()
        firsts = np.where(starts < len(old), old[:, 0].take(starts, mode="clip"), old[-1, 1])
        # An insertion among the characters that one original has become belongs to that one too.
        covered = np.stack((firsts, np.maximum(firsts, old[ends - 1, 1] * (ends > 0))), axis=1)
        sources = _sources(len(old), starts, ends, lengths)
        return replace(
            self,
            text=from_code_points(np.concatenate((code_points(self.text), inserted))[sources]),
            origins=np.concatenate((old, np.repeat(covered, lengths, axis=0))).take(sources, axis=0),
            matches=replace(self.matches, positions=positions),
        ).cut(new_starts, new_ends)

    def absorbing(self, mask: Mask) -> "Pieces":
        """Return the same, but with each marked character's origin also given to the character before it."""
        starts, ends = self.runs(mask)
        following = ~np.isin(starts, self.starts)
        if not following.any():
            return self
        origins = self.all_origins().copy()
        origins[starts[following] - 1, 1] = origins[ends[following] - 1, 1]
        return replace(self, origins=origins)

    def mapped(self, mapping: CharacterMap) -> "Pieces":
        """Do what `edited` would do with an edit for each character that the map changes, but all at once."""
        codes = code_points(self.text)
        changed = np.flatnonzero(mapping.changes(codes))
        if not len(changed):
            return self
        kinds, kind_of = np.unique(codes[changed], return_inverse=True)
        replacements = [mapping.replacement(chr(code)) for code in kinds.tolist()]
        sizes, pool = indices([len(each) for each in replacements]), code_points("".join(replacements))
        if (sizes == 1).all():
            codes = codes.copy()
            codes[changed] = pool[kind_of]
            return replace(self, text=from_code_points(codes))
        lengths = np.ones(len(codes), np.intp)
        lengths[changed] = sizes[kind_of]
        moved, codes = np.append(0, np.cumsum(lengths)), np.repeat(codes, lengths)
        codes[concatenated_ranges(moved[changed], sizes[kind_of])] = pool[
            concatenated_ranges(offsets(sizes)[kind_of], sizes[kind_of])
        ]
        matches = replace(self.matches, positions=moved[self.matches.positions])
        origins = np.repeat(self.all_origins(), lengths, axis=0)
        return replace(self, text=from_code_points(codes), origins=origins, matches=matches).cut(
            moved[self.starts], moved[self.ends]
        )

    def runs(self, mask: Mask) -> tuple[Indices, Indices]:
        """Return the runs of marked characters that lie in the pieces, cut where the pieces are."""
        mask = mask & self.inside()
        is_edge = np.zeros(len(mask) + 1, bool)
        is_edge[self.starts] = True
        starts, ends = mask & (~before(mask) | is_edge[:-1]), mask & (~after(mask) | is_edge[1:])
        return np.flatnonzero(starts), np.flatnonzero(ends) + 1

    def inside(self) -> Mask:
        """Return which characters are in a piece."""
        edges = np.concatenate(([0], np.stack((self.starts, self.ends), axis=1).ravel(), [len(self.text)]))
        return np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))

    def all_origins(self) -> Spans:
        if self.origins is not None:
            return self.origins
        places = np.arange(len(self.text), dtype=np.int32)
        return np.stack((places, places + 1), axis=1)


def _sources(size: int, starts: Indices, ends: Indices, lengths: Indices) -> Indices:
    """Return where each character of an edited text comes from, with the replacements laid after the old text."""
    kept_starts = np.append(0, ends)
    firsts = np.stack((kept_starts, size + offsets(np.append(lengths, 0))), axis=1)
    counts = np.stack((np.append(starts, size) - kept_starts, np.append(lengths, 0)), axis=1)
    return concatenated_ranges(firsts.ravel(), counts.ravel())


def _merged(first: Indices, second: Indices) -> Indices:
    # The stable sort finds the two sorted runs and merges them in linear time.
    return np.sort(np.concatenate((first, second)), kind="stable")
