"""A corpus cut into blocks, each of which can be counted with no knowledge of the others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

from inspector.analysis.auditing.words import LONGEST_WORD_BYTES
from inspector.analysis.streaming import regrouped
from inspector.corpus.documents import Document
from inspector.engine.encoding import Encoding, joined
from inspector.engine.pieces import Pieces
from inspector.engine.pipeline import Pipeline
from inspector.engine.splitter import Splitter

BLOCK_CHARACTERS = 1 << 19  # A block's arrays stay in the processor's cache.
BATCH_CHARACTERS = 1 << 22  # Longer batches share more of their distinct pieces, and take more memory.
# These are in characters too, so that a long run of short ones does not make a slow batch.
_COST_OF_DOCUMENT = 100
_COST_OF_BLOCK = 20_000


@dataclass(frozen=True, kw_only=True)
class Block:
    """Whole documents of one file, or one part of a long document that lies between safe cuts.

    A safe cut may fall inside a word. Such a word belongs to the block in which it starts.
    """

    source: str  # the file
    number: int  # of the first document in that file, from 0
    texts: tuple[str, ...]
    previous: str = ""  # for a part: the character before it, unless it opens its document
    following: str = ""  # for a part: the text after it, up to a safe cut beyond any word that is listed

    @property
    def is_part(self) -> bool:
        return bool(self.previous or self.following)

    @cached_property
    def length(self) -> int:
        """How much of `text()` is the block's own."""
        return sum(map(len, self.texts)) + len(self.texts) - 1

    @property
    def cost(self) -> int:
        """How long it takes to count, in characters."""
        return self.length + _COST_OF_DOCUMENT * len(self.texts) + _COST_OF_BLOCK

    def text(self) -> str:
        """Return the documents with a newline between each two, so that no word runs on, and what follows."""
        return "\n".join(self.texts) + self.following

    def starts(self) -> list[int]:
        """Return where each document starts in `text()`."""
        starts = [0]
        for text in self.texts[:-1]:
            starts.append(starts[-1] + len(text) + 1)
        return starts

    def pieces(self) -> Pieces:
        """Return `text()` with a piece for each document, for the splitter to go on from."""
        if len(self.texts) == 1:
            return Pieces.whole(self.text(), continued=bool(self.previous))
        return Pieces.of(self.texts)

    def encode(self, pipeline: Pipeline) -> Encoding:
        """Encode each document by itself. The spans point into `text()`."""
        if len(self.texts) == 1:
            return pipeline.encode(self.text(), continued=bool(self.previous))
        return joined(pipeline.encode_documents(self.texts), self.starts())


def encode_blocks(pipeline: Pipeline, blocks: Sequence[Block]) -> Iterator[Encoding]:
    """Yield what `Block.encode` gives for each, but sooner: a piece that several have is encoded once."""
    is_of_several = any(len(block.texts) > 1 for block in blocks)
    if is_of_several and any(stage.knows_the_start for stage in pipeline.definition.stages):
        return (block.encode(pipeline) for block in blocks)  # Each document must be at the start of a text.
    return pipeline.encode_each([block.pieces() for block in blocks])


def _long_enough(parts: Iterable[str]) -> Iterator[str]:
    """Join parts until each but the last is longer than any word that is listed."""
    held = ""
    for part in parts:
        held += part
        if len(held) > LONGEST_WORD_BYTES:
            yield held
            held = ""
    if held:
        yield held


def _in_parts(splitter: Splitter, document: Document, parts: Iterable[str]) -> Iterator[Block]:
    safe_parts = _long_enough(splitter.recut(parts, name=document.source))
    previous = document.previous
    for text, next_text in pairwise(chain(safe_parts, [""])):
        if len(next_text) <= LONGEST_WORD_BYTES:  # Only the last part can be so short.
            next_text += document.following
        yield Block(
            source=document.source,
            number=document.number,
            texts=(text,),
            previous=previous,
            following=next_text[: splitter.cut_after(next_text, LONGEST_WORD_BYTES)],
        )
        previous = text[-1]


def _together(documents: list[tuple[Document, str]]) -> Iterator[Block]:
    if documents:
        first, _ = documents[0]
        yield Block(source=first.source, number=first.number, texts=tuple(text for _, text in documents))


def blocks_of(
    splitter: Splitter, documents: Iterable[Document], size: int = BLOCK_CHARACTERS
) -> Iterator[Block]:
    """Yield blocks of about `size` characters, in the order of the text."""
    group: list[tuple[Document, str]] = []
    group_size = 0
    for document in documents:
        parts = regrouped(document.parts, size)
        first = next(parts, "")
        # If not, this part is the whole document.
        is_long = len(first) == size or bool(document.previous or document.following)
        is_in_another_file = bool(group) and group[0][0].source != document.source
        if is_long or is_in_another_file or group_size + len(first) > size:
            yield from _together(group)
            group = []
            group_size = 0
        if is_long:
            yield from _in_parts(splitter, document, chain([first], parts))
        else:
            group.append((document, first))
            group_size += len(first) + _COST_OF_DOCUMENT
    yield from _together(group)


def batches_of(blocks: Iterable[Block], size: int = BATCH_CHARACTERS) -> Iterator[list[Block]]:
    """Group blocks into what one worker takes at a time, about `size` characters."""
    batch: list[Block] = []
    batch_size = 0
    for block in blocks:
        batch.append(block)
        batch_size += block.cost
        if batch_size >= size:
            yield batch
            batch = []
            batch_size = 0
    if batch:
        yield batch
