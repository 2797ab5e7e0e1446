"""Rows of equal length from documents, by chunking, padding or packing them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inspector.analysis.batching.chunks import Chunk, chunks
from inspector.analysis.streaming import Encoded, encoded
from inspector.checkpoint.whole import Checkpoint
from inspector.corpus.documents import Document, Documents
from inspector.display import counted, quoted
from inspector.engine.arrays import Indices, Mask, indices
from inspector.errors import InspectorError
from inspector.progress import Work

MODES = ("chunk", "pad", "pack")
SIDES = ("right", "left")
LONGEST_ROW = 1 << 24
_MAX_ID_DIGITS = 11  # A longer number is taken for a token's text.
_DOCUMENTS_BETWEEN_REPORTS = 1000


@dataclass(frozen=True)
class Plan:
    """The user's choices of how documents become rows."""

    mode: str
    length: int | None = None  # Padding can do without: it then goes to the longest document.
    overlap: int = 0
    pad_side: str = "right"
    truncate_side: str = "right"
    pad_token: str | None = None  # by its text or its ID
    end_token: str | None = None
    add_special: bool = False
    parse_special: bool = True


class BatchRow(NamedTuple):
    """One row of model input."""

    ids: Indices
    mask: Mask  # false for padding
    starts: Mask  # true where a document or a chunk starts
    cut: int = 0  # tokens lost to truncation
    chunk: tuple[Document, Chunk] | None = None


@dataclass
class Totals:
    """Running counts over the rows of a batch."""

    rows: int = 0
    length: int = 0  # of each row
    tokens: int = 0  # without padding
    truncated: int = 0  # documents
    cut: int = 0  # tokens lost to truncation

    def add(self, row: BatchRow) -> None:
        self.rows += 1
        self.length = len(row.ids)
        self.tokens += int(np.count_nonzero(row.mask))
        if row.cut:
            self.truncated += 1
            self.cut += row.cut

    @property
    def wasted(self) -> float:
        """The share of all cells that are padding."""
        cells = self.rows * self.length
        return 1 - self.tokens / cells if cells else 0

    def describe(self) -> str:
        text = (
            f"{counted(self.rows, 'row')} of {counted(self.length, 'token')}: {self.tokens:,} in all, "
            f"and {self.wasted:.1%} wasted on padding."
        )
        if self.cut:
            text += (
                f" Truncation cut {counted(self.cut, 'token')} from {counted(self.truncated, 'document')}."
            )
        return text


def _find_token(checkpoint: Checkpoint, given: str | None, *roles: str) -> int | None:
    """Find the token that was given, or else the first with one of these roles."""
    vocabulary = checkpoint.pipeline.vocabulary
    if given is None:
        for text in (*map(checkpoint.roles.get, roles), "<|endoftext|>"):
            if text is not None and text in vocabulary.id_of:
                return vocabulary.id_of[text]
        return None
    is_id = given.isdecimal() and len(given) <= _MAX_ID_DIGITS
    token_id = int(given) if is_id else vocabulary.id_of.get(given, -1)
    if token_id not in vocabulary:
        raise InspectorError(
            f"{checkpoint.name} has no token {quoted(given)}. Give one by its text or its ID."
        )
    return token_id


class Batcher:
    """A plan applied to a tokenizer. Making one checks the plan."""

    def __init__(self, checkpoint: Checkpoint, plan: Plan) -> None:
        pipeline = checkpoint.pipeline
        self.checkpoint = checkpoint
        self.pipeline = pipeline
        self.plan = plan
        named_end = _find_token(checkpoint, plan.end_token, "eos", "sep")
        template = pipeline.definition.post_processor.template  # IDs, with None in the text's place
        self.end_id = template[-1] if named_end is None else named_end
        # Any ID will do under the mask.
        self.pad_id = _find_token(checkpoint, plan.pad_token, "pad", "eos") or 0
        self._template = template if plan.add_special else (None,)
        self._special_count = len(self._template) - 1 if plan.mode != "pack" else 0
        self.dtype = np.min_scalar_type(len(pipeline.vocabulary.spellings) - 1)
        self._check()

    def __reduce__(self) -> tuple[type["Batcher"], tuple[Checkpoint, Plan]]:
        """A worker builds its own pipeline."""
        return Batcher, (self.checkpoint, self.plan)

    def _check(self) -> None:
        plan = self.plan
        for name, value, allowed in (
            ("mode", plan.mode, MODES),
            ("side", plan.pad_side, SIDES),
            ("side", plan.truncate_side, SIDES),
        ):
            if value not in allowed:
                raise InspectorError(
                    f"There is no {name} named {quoted(str(value))}. Choose {' or '.join(allowed)}."
                )
        if not all(isinstance(number, int | np.integer) for number in (plan.length or 0, plan.overlap)):
            raise InspectorError("The length and the overlap must be whole numbers of tokens.")
        if plan.length is None and plan.mode != "pad":
            unit = "chunk" if plan.mode == "chunk" else "row"
            raise InspectorError(f"Give the length of a {unit}, in tokens.")
        if plan.length is not None and not self._special_count < plan.length <= LONGEST_ROW:
            raise InspectorError(
                f"The length must be from {self._special_count + 1} to {LONGEST_ROW:,} tokens."
            )
        if plan.mode == "chunk" and not 0 <= plan.overlap < self._room:
            raise InspectorError(
                f"The overlap must be from 0 to {self._room - 1:,} tokens, to leave room for new text."
            )
        if plan.mode == "pack" and self.end_id is None:
            raise InspectorError(
                f"{self.checkpoint.name} names no end-of-text token. Choose one to put between the documents."
            )

    @property
    def _room(self) -> int:
        """How many tokens of text fit in a row, beside the special ones."""
        return (self.plan.length or 0) - self._special_count

    def sized(self, documents: Documents) -> Work["Batcher"]:
        """Return a batcher whose plan has a length, which may take a pass over the documents."""
        if self.plan.length is not None:
            return self
        documents = documents.again()
        longest = 0
        size = 0
        for number, part in enumerate(self._encoded(documents)):
            if part.opens:
                size = 0
            size += len(part.ids)
            longest = max(longest, size)
            if number % _DOCUMENTS_BETWEEN_REPORTS == 0 or not part.opens:
                yield documents.progress("Finding the longest document")
        return Batcher(self.checkpoint, replace(self.plan, length=max(longest, 1) + self._special_count))

    def rows(self, documents: Iterable[Document]) -> Iterator[BatchRow]:
        if self.plan.mode == "chunk":
            return self._chunked(documents)
        if self.plan.mode == "pad":
            return self._padded(documents)
        return self._packed(documents)

    def _encoded(self, documents: Iterable[Document]) -> Iterator[Encoded]:
        return encoded(self.pipeline, documents, parse_special=self.plan.parse_special)

    def _with_special_tokens(self, ids: Indices) -> Indices:
        return np.concatenate([ids if each is None else [each] for each in self._template])

    def row(self, ids: Indices, starts: Mask | None = None) -> BatchRow:
        """Pad these IDs to a row. Without `starts` they are one document."""
        length = self.plan.length or 0
        row = BatchRow(
            ids=np.full(length, self.pad_id, self.dtype),
            mask=np.zeros(length, bool),
            starts=np.zeros(length, bool),
        )
        filled = slice(length - len(ids), length) if self.plan.pad_side == "left" else slice(len(ids))
        row.ids[filled] = ids
        row.mask[filled] = True
        row.starts[filled] = (np.arange(len(ids)) == 0) if starts is None else starts
        return row

    def _chunked(self, documents: Iterable[Document]) -> Iterator[BatchRow]:
        plan = self.plan
        for document in documents:
            without_text = document._replace(parts=())
            for chunk in chunks(
                self.pipeline, document.parts, self._room, plan.overlap, parse_special=plan.parse_special
            ):
                row = self.row(self._with_special_tokens(chunk.ids))
                yield row._replace(chunk=(without_text, chunk))

    def _padded(self, documents: Iterable[Document]) -> Iterator[BatchRow]:
        """Truncate after every part, so that a long document's IDs are never all held."""
        kept = indices()
        size = 0
        for part in self._encoded(documents):
            if part.opens:
                kept = part.ids
                size = len(part.ids)
            else:
                kept = np.append(kept, part.ids)
                size += len(part.ids)
            kept = kept[-self._room :] if self.plan.truncate_side == "left" else kept[: self._room]
            if part.closes:
                row = self.row(self._with_special_tokens(kept))
                yield row._replace(cut=size - len(kept))

    def _packed(self, documents: Iterable[Document]) -> Iterator[BatchRow]:
        packer = Packer(self)
        for ids, opens in self.framed(documents):
            yield from packer.add(ids, [0] if opens else [])
        yield from packer.finish()

    def framed(self, documents: Iterable[Document]) -> Iterator[tuple[Indices, bool]]:
        """Yield the IDs to pack, and whether they open a document.

        A packed document has what the tokenizer puts in front, and exactly one token at its end.
        """
        for part in self._encoded(documents):
            before = self._template[: self._template.index(None)] if part.opens else ()
            after = (self.end_id,) if part.closes else ()
            yield np.concatenate((indices(before), part.ids, indices(after))), part.opens


class Packer:
    """Lays IDs end to end, and cuts that stream into rows. Only the last row has padding."""

    def __init__(self, batcher: Batcher) -> None:
        self._batcher = batcher
        self._length = batcher.plan.length or 0
        self._held: list[Indices] = []  # the IDs that are in no row yet
        self._size = 0  # how many those are
        self._starts: list[int] = []  # where documents start among them

    def add(self, ids: Indices, starts: Iterable[int]) -> Iterator[BatchRow]:
        """Yield the rows that these IDs complete. `starts` are where documents start among them."""
        self._starts += [self._size + start for start in starts]
        self._held.append(ids)
        self._size += len(ids)
        if self._size >= self._length:
            yield from self._rows_up_to(self._size - self._size % self._length)

    def finish(self) -> Iterator[BatchRow]:
        if self._size:
            yield from self._rows_up_to(self._size)

    def _rows_up_to(self, end: int) -> Iterator[BatchRow]:
        ids = np.concatenate(self._held)
        is_start = np.zeros(self._size, bool)
        is_start[[start for start in self._starts if start < self._size]] = True
        for at in range(0, end, self._length):
            yield self._batcher.row(ids[at : at + self._length], is_start[at : at + self._length])
        self._held = [ids[end:]]
        self._size -= end
        self._starts = [start - end for start in self._starts if start >= end]
