"""Rows of equal length from documents, by chunking, padding or packing them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inspector.analysis.batching.chunks import Chunk, chunks
from inspector.analysis.streaming import encoded
from inspector.checkpoint.whole import Checkpoint
from inspector.corpus.documents import Document, Documents
from inspector.display import counted, quoted
from inspector.engine.arrays import Indices, Mask, indices
from inspector.errors import InspectorError
from inspector.progress import Work

MODES, SIDES = ("chunk", "pad", "pack"), ("right", "left")
LONGEST_ROW = 1 << 24


@dataclass(frozen=True)
class Plan:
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
    ids: Indices
    mask: Mask  # false for padding
    starts: Mask  # true where a document or a chunk starts
    cut: int = 0  # tokens lost to truncation
    chunk: tuple[Document, Chunk] | None = None


@dataclass
class Totals:
    rows: int = 0
    length: int = 0
    tokens: int = 0
    truncated: int = 0
    cut: int = 0

    def add(self, row: BatchRow) -> None:
        self.rows, self.length = self.rows + 1, len(row.ids)
        self.tokens += int(np.count_nonzero(row.mask))
        self.truncated, self.cut = self.truncated + (row.cut > 0), self.cut + row.cut

    @property
    def wasted(self) -> float:
        return 1 - self.tokens / (self.rows * self.length) if self.rows * self.length else 0

    def describe(self) -> str:
        text = f"{counted(self.rows, 'row')} of {counted(self.length, 'token')}: {self.tokens:,} in all, and "
        text += f"{self.wasted:.1%} wasted on padding."
        return (
            text
            + f" Truncation cut {counted(self.cut, 'token')} from {counted(self.truncated, 'document')}."
            * bool(self.cut)
        )


def _token(checkpoint: Checkpoint, given: str | None, *roles: str) -> int | None:
    """Find the token that was given, or else the first with one of these roles."""
    vocabulary = checkpoint.pipeline.vocabulary
    if given is None:
        named = [*map(checkpoint.roles.get, roles), "<|endoftext|>"]
        return next(
            (vocabulary.id_of[text] for text in named if text is not None and text in vocabulary.id_of), None
        )
    token_id = int(given) if given.isdecimal() and len(given) < 12 else vocabulary.id_of.get(given, -1)
    if token_id not in vocabulary:
        raise InspectorError(
            f"{checkpoint.name} has no token {quoted(given)}. Give one by its text or its ID."
        )
    return token_id


class Batcher:
    def __init__(self, checkpoint: Checkpoint, plan: Plan) -> None:
        pipeline = checkpoint.pipeline
        self.checkpoint = checkpoint
        self.pipeline = pipeline
        self.plan = plan
        named_end = _token(checkpoint, plan.end_token, "eos", "sep")
        self.end_id = pipeline.definition.post_processor.template[-1] if named_end is None else named_end
        # Any ID will do under the mask.
        self.pad_id = _token(checkpoint, plan.pad_token, "pad", "eos") or 0
        self._template = pipeline.definition.post_processor.template if plan.add_special else (None,)
        self._added = len(self._template) - 1 if plan.mode != "pack" else 0
        self.dtype = np.min_scalar_type(len(pipeline.vocabulary.spellings) - 1)
        self._check()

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
            raise InspectorError(
                f"Give the length of a {'chunk' if plan.mode == 'chunk' else 'row'}, in tokens."
            )
        if plan.length is not None and not self._added < plan.length <= LONGEST_ROW:
            raise InspectorError(f"The length must be from {self._added + 1} to {LONGEST_ROW:,} tokens.")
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
        return (self.plan.length or 0) - self._added

    def sized(self, documents: Documents) -> Work["Batcher"]:
        """Return a batcher whose plan has a length, which may take a pass over the documents."""
        if self.plan.length is not None:
            return self
        longest, size, documents = 0, 0, documents.again()
        for number, part in enumerate(
            encoded(self.pipeline, documents, parse_special=self.plan.parse_special)
        ):
            size = len(part.ids) + size * (not part.opens)
            longest = max(longest, size)
            if number % 1000 == 0 or not part.opens:
                yield documents.progress("Finding the longest document")
        return Batcher(self.checkpoint, replace(self.plan, length=max(longest, 1) + self._added))

    def rows(self, documents: Iterable[Document]) -> Iterator[BatchRow]:
        return {"chunk": self._chunked, "pad": self._padded, "pack": self._packed}[self.plan.mode](documents)

    def _wrapped(self, ids: Indices) -> Indices:
        return np.concatenate([ids if each is None else [each] for each in self._template])

    def _row(self, ids: Indices, starts: Mask | None = None) -> BatchRow:
        length = self.plan.length or 0
        row = BatchRow(
            np.full(length, self.pad_id, self.dtype), np.zeros(length, bool), np.zeros(length, bool)
        )
        filled = slice(length - len(ids), length) if self.plan.pad_side == "left" else slice(len(ids))
        row.ids[filled], row.mask[filled] = ids, True
        row.starts[filled] = np.arange(len(ids)) == 0 if starts is None else starts
        return row

    def _chunked(self, documents: Iterable[Document]) -> Iterator[BatchRow]:
        for document in documents:
            for chunk in chunks(
                self.pipeline,
                document.parts,
                self._room,
                self.plan.overlap,
                parse_special=self.plan.parse_special,
            ):
                yield self._row(self._wrapped(chunk.ids))._replace(chunk=(document._replace(parts=()), chunk))

    def _padded(self, documents: Iterable[Document]) -> Iterator[BatchRow]:
        kept, size = indices(), 0
        for part in encoded(self.pipeline, documents, parse_special=self.plan.parse_special):
            kept, size = (
                (part.ids, len(part.ids)) if part.opens else (np.append(kept, part.ids), size + len(part.ids))
            )
            kept = kept[-self._room :] if self.plan.truncate_side == "left" else kept[: self._room]
            if part.closes:
                yield self._row(self._wrapped(kept))._replace(cut=size - len(kept))

    def _packed(self, documents: Iterable[Document]) -> Iterator[BatchRow]:
        *opening, ending = self._around_documents()
        held, starts, size, length = [indices()], list[int](), 0, self._room
        for part in encoded(self.pipeline, documents, parse_special=self.plan.parse_special):
            starts += [size] * part.opens
            held.append(
                np.concatenate((indices(opening * part.opens), part.ids, indices([ending] * part.closes)))
            )
            if (size := size + len(held[-1])) >= length:
                ids, marks, whole = (
                    np.concatenate(held),
                    np.isin(np.arange(size), starts),
                    size - size % length,
                )
                yield from (
                    self._row(ids[at : at + length], marks[at : at + length])
                    for at in range(0, whole, length)
                )
                held, starts, size = [ids[whole:]], [at - whole for at in starts if at >= whole], size - whole
        if size:
            yield self._row(np.concatenate(held), np.isin(np.arange(size), starts))

    def _around_documents(self) -> list[int | None]:
        """What the tokenizer puts in front, and the one token that ends a packed document."""
        return [*self._template[: self._template.index(None)], self.end_id]
