"""A runnable tokenizer: added tokens → normalizers → pre-tokenizers → model → post-processor."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from random import Random

import numpy as np

from inspector import limits
from inspector.engine.arrays import Indices, concatenated_ranges, indices
from inspector.engine.definition import Definition
from inspector.engine.encoding import Encoding, joined, sliced
from inspector.engine.models.base import PieceTokens, Token
from inspector.engine.models.bpe.model import Bpe
from inspector.engine.pieces import Pieces
from inspector.engine.splitter import BLOCK_CHARACTERS, Splitter
from inspector.engine.stages import decoders
from inspector.engine.stages.base import Stage
from inspector.engine.stages.pre_tokenizers import Behavior, Split
from inspector.engine.stages.word_marks import WordStarts
from inspector.engine.text import byte_level, to_bytes
from inspector.engine.text.notation import Notation
from inspector.engine.text.strings import Strings
from inspector.engine.vocabulary import Vocabulary
from inspector.errors import InspectorError
from inspector.parallel import on_threads
from inspector.progress import Progress, Work, finish

# Shorter texts are quicker without numpy's cost for each call.
_VECTORISED_FROM = 2000
# The distinct pieces of this many blocks go to the model together: more save work, fewer save memory.
_BLOCKS_AT_ONCE = 32


@dataclass(frozen=True)
class _Block:
    start: int
    pieces: Pieces  # in outline
    distinct: Strings
    places: Indices  # of each piece among the distinct ones


class Pipeline:
    """Immutable, so that threads can share one."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.model = definition.model.build(definition.tokens)
        self.vocabulary = Vocabulary(definition, self.model.unknown_id)
        self.splitter = Splitter(
            definition.added_tokens, definition.normalizers, definition.pre_tokenizers, self._shortcuts()
        )
        if missing := [i for i in definition.post_processor.ids if i not in self.vocabulary]:
            raise InspectorError(
                f"The post-processor adds ID {missing[0]}, which is not in the vocabulary. Mend the file."
            )

    def _shortcuts(self) -> list[Stage]:
        mark = self.vocabulary.notation.space or " "
        has_split = any(stage.separates for stage in self.definition.stages)
        joined_before = None if has_split else self.model.joined_before(mark)
        return [] if joined_before is None else [WordStarts(mark, joined_before)]

    def encode(
        self, text: str, *, parse_special: bool = True, add_special: bool = False, continued: bool = False
    ) -> Encoding:
        """With `continued`, the text goes on from one of the splitter's safe cuts."""
        encoding = finish(self.encode_in_steps(text, parse_special=parse_special, continued=continued))
        return self.definition.post_processor.apply(encoding, len(text)) if add_special else encoding

    def encode_in_steps(
        self, text: str, *, parse_special: bool = True, continued: bool = False
    ) -> Work[Encoding]:
        if len(text) > limits.TEXT_CHARACTERS:
            raise InspectorError(
                f"One text can have {limits.TEXT_CHARACTERS:,} characters. Encode it in parts."
            )
        if len(text) < _VECTORISED_FROM:
            return self.encode_plainly(text, parse_special=parse_special, continued=continued)
        return (yield from self.encode_vectorised(text, parse_special=parse_special, continued=continued))

    def encode_plainly(self, text: str, *, parse_special: bool = True, continued: bool = False) -> Encoding:
        """Encode piece by piece. This defines what the vectorised path must give."""
        return self.encode_pieces(self.splitter.split(text, parse_special=parse_special, continued=continued))

    def encode_pieces(
        self, pieces: Pieces, encode_piece: Callable[[str], Sequence[Token]] | None = None
    ) -> Encoding:
        encode_piece = encode_piece or self.model.encode_piece
        tokens = [
            (token_id, offset + start, offset + end)
            for offset, piece in pieces
            for token_id, start, end in encode_piece(piece)
        ]
        ids, starts, ends = indices(tokens).reshape(-1, 3).T
        return joined([_with_matches(pieces, ids, starts, ends, 0)])

    def encode_vectorised(
        self,
        text: str,
        *,
        parse_special: bool = True,
        continued: bool = False,
        block_size: int = BLOCK_CHARACTERS,
    ) -> Work[Encoding]:
        """Encode each distinct piece once, and copy its tokens to wherever it occurs."""
        parts: list[Encoding] = []

        def prepare(part: tuple[int, str]) -> list[_Block]:
            pieces = Pieces.whole(part[1], continued=continued or part[0] > 0)
            return self._blocks(part[0], pieces, parse_special, block_size)

        waiting = self.splitter.blocks(text, block_size)
        while group := list(islice(waiting, _BLOCKS_AT_ONCE)):
            blocks = []
            for prepared in on_threads(prepare, group):
                blocks += prepared
                yield (progress := Progress("Encoding", blocks[-1].start, len(text), "characters"))
            for part in self._encode_blocks(blocks):
                parts.append(part)
                yield progress
        return joined(parts)

    def encode_documents(self, documents: Sequence[str], *, parse_special: bool = True) -> list[Encoding]:
        """Encode each of many short texts, far sooner than one by one."""
        if not documents or any(stage.knows_the_start for stage in self.definition.stages):
            return [self.encode(text, parse_special=parse_special) for text in documents]
        pieces = Pieces.of(documents)
        encoding = joined(list(self._encode_blocks(self._blocks(0, pieces, parse_special, BLOCK_CHARACTERS))))
        starts = np.cumsum([0, *(len(text) + 1 for text in documents)], dtype=np.int32)
        bounds = np.searchsorted(encoding.spans[:, 0], starts)
        own = Encoding(encoding.ids, encoding.spans - np.repeat(starts[:-1], np.diff(bounds))[:, None])
        return [sliced(own, first, last) for first, last in pairwise(bounds.tolist())]

    def _blocks(self, start: int, pieces: Pieces, parse_special: bool, most: int) -> list[_Block]:
        """Split a text. One that had no safe cuts can have too many pieces for one block."""
        pieces = self.splitter.split_further(pieces, parse_special=parse_special)
        for stage in self.splitter.shortcuts:
            pieces = stage.apply(pieces)
        strings = Strings.cut_from(pieces.text, pieces.starts, pieces.ends)
        if len(pieces) <= most:
            return [_Block(start, pieces.outline(), *strings.distinct())]
        groups = [slice(first, first + most) for first in range(0, len(pieces), most)]
        return list(
            on_threads(
                lambda rows: _Block(start, pieces.group(rows).outline(), *strings[rows].packed().distinct()),
                groups,
            )
        )

    def _encode_blocks(self, blocks: Sequence[_Block]) -> Iterator[Encoding]:
        distinct, places = Strings.joined([block.distinct for block in blocks]).distinct()
        tokens = self.model.encode_many(distinct)
        own = np.split(places, np.cumsum([len(block.distinct) for block in blocks]))
        return on_threads(lambda n: _gather(blocks[n], tokens, own[n].astype(np.intp)), range(len(blocks)))

    def with_first_merges(self, count: int) -> "Pipeline":
        if not isinstance(self.model, Bpe) or count >= len(self.model.table):
            return self
        pipeline = copy(self)
        pipeline.model = self.model.with_first_merges(count)
        return pipeline

    def sample(self, text: str, seed: int | None, strength: float, *, parse_special: bool = True) -> Encoding:
        pieces, chance = self.splitter.split(text, parse_special=parse_special), Random(seed)
        return self.encode_pieces(pieces, lambda piece: self.model.sample_piece(piece, chance, strength))

    def checked_ids(self, ids: Iterable[int]) -> list[int]:
        """Return the IDs as a list, after making sure that the vocabulary has them all."""
        listed = ids.tolist() if isinstance(ids, np.ndarray) else list(ids)
        if all(isinstance(i, int | np.integer) and int(i) in self.vocabulary for i in set(listed)):
            return listed
        place, wrong = next(
            (place, i)
            for place, i in enumerate(listed, 1)
            if not isinstance(i, int | np.integer) or int(i) not in self.vocabulary
        )
        raise InspectorError(
            f"ID {wrong!r}, number {place:,} in the list, is not in the vocabulary, whose highest ID is "
            f"{len(self.vocabulary.spellings) - 1}. Are these IDs from another tokenizer?"
        )

    @cached_property
    def can_alter(self) -> bool:
        """False only if the tokens are sure to spell the text."""
        definition = self.definition
        only_cuts = all(
            isinstance(stage, Split) and stage.behavior != Behavior.REMOVED for stage in definition.stages
        )
        strips = any(token.lstrip or token.rstrip for token in definition.added_tokens)
        has_every_byte = definition.model.notation.byte_level and all(
            symbol in definition.tokens for symbol in byte_level.ALPHABET
        )
        return strips or not (only_cuts and has_every_byte)

    @property
    def decodes_to_bytes(self) -> bool:
        """Whether decoding just lays the tokens' bytes end to end."""
        return self.definition.decoders == (decoders.ByteLevel(),) and self.vocabulary.notation == Notation(
            byte_level=True
        )

    def decode_bytes(self, ids: Iterable[int]) -> bytes:
        listed = self.checked_ids(ids)
        if not self.decodes_to_bytes:
            return to_bytes(decoders.decode(self.definition.decoders, self.vocabulary, listed, exact=True))
        data = {token_id: self.vocabulary.bytes_of(token_id) for token_id in set(listed)}
        return b"".join(map(data.__getitem__, listed))

    def decode_own(self, ids: Indices) -> bytes:
        """Like `decode_bytes`, for IDs that came from this tokenizer and so need no check."""
        if not self.decodes_to_bytes:
            return self.decode_bytes(ids)
        data, starts = self.vocabulary.packed_bytes
        return data[concatenated_ranges(starts[ids], self.vocabulary.byte_lengths[ids])].tobytes()

    def decode(self, ids: Iterable[int]) -> str:
        if self.decodes_to_bytes:
            return self.decode_bytes(ids).decode("utf-8", "replace")
        return decoders.decode(self.definition.decoders, self.vocabulary, self.checked_ids(ids), exact=False)


def _gather(block: _Block, tokens: PieceTokens, own: Indices) -> Encoding:
    """`own` has the place among the tokens' pieces of each of the block's distinct ones."""
    places = own.take(block.places)
    counts = tokens.counts.take(places)
    rows = concatenated_ranges(tokens.firsts.take(places), counts)
    piece_starts = np.repeat(block.pieces.starts, counts)
    starts, ends = piece_starts + tokens.starts.take(rows), piece_starts + tokens.ends.take(rows)
    return _with_matches(block.pieces, tokens.ids.take(rows), starts, ends, block.start)


def _with_matches(pieces: Pieces, ids: Indices, starts: Indices, ends: Indices, shift: int) -> Encoding:
    """Put the added tokens back among the model's, and point every span into the original text."""
    spans = pieces.original_spans(starts, ends)
    if len(pieces.matches.ids):
        at = np.searchsorted(ends, pieces.matches.positions, side="right")
        ids, spans = (
            np.insert(ids, at, pieces.matches.ids),
            np.insert(spans, at, pieces.matches.spans, axis=0),
        )
    spans += shift
    return Encoding(ids, spans)
