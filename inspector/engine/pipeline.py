"""A runnable tokenizer: added tokens → normalizers → pre-tokenizers → model → post-processor."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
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
from inspector.engine.pieces import Pieces
from inspector.engine.splitter import BLOCK_CHARACTERS, Splitter
from inspector.engine.stages import decoders
from inspector.engine.stages.base import Cuts, Stage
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
_MIN_VECTORISED_CHARACTERS = 2000
# The distinct pieces of this many blocks go to the model together: more save work, fewer save memory.
_BLOCKS_AT_ONCE = 32


@dataclass(frozen=True)
class _Block:
    """A stretch of a long text that has been split, and waits for the model."""

    start: int  # in the whole text
    outline: Pieces  # see `Pieces.outline`
    distinct: Strings  # each different piece once
    places: Indices  # of each piece among the distinct ones


class Pipeline:
    """A Definition that has been built, and so can encode and decode. It is immutable, so threads can share one."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.model = definition.model.build(definition.tokens)
        self.vocabulary = Vocabulary(definition, self.model.unknown_id)
        self.splitter = Splitter(
            added_tokens=definition.added_tokens,
            normalizers=definition.normalizers,
            pre_tokenizers=definition.pre_tokenizers,
            shortcuts=self._shortcuts(),
        )
        for token_id in definition.post_processor.ids:
            if token_id not in self.vocabulary:
                raise InspectorError(
                    f"The post-processor adds ID {token_id}, which is not in the vocabulary. Mend the file."
                )

    def _shortcuts(self) -> list[Stage]:
        """With no split of its own, a whole text is one piece. Return a split into words that changes no token."""
        if any(stage.separates for stage in self.definition.stages):
            return []
        mark = self.vocabulary.notation.space or " "
        joined_before = self.model.joined_before(mark)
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
        """Like `encode`, with progress and without the post-processor."""
        if len(text) > limits.TEXT_CHARACTERS:
            raise InspectorError(
                f"One text can have {limits.TEXT_CHARACTERS:,} characters. Encode it in parts."
            )
        if len(text) < _MIN_VECTORISED_CHARACTERS:
            return self.encode_plainly(text, parse_special=parse_special, continued=continued)
        return (yield from self.encode_vectorised(text, parse_special=parse_special, continued=continued))

    def encode_plainly(self, text: str, *, parse_special: bool = True, continued: bool = False) -> Encoding:
        """Encode piece by piece. This defines what the vectorised path must give."""
        return self.encode_pieces(self.splitter.split(text, parse_special=parse_special, continued=continued))

    def encode_pieces(
        self, pieces: Pieces, encode_piece: Callable[[str], Sequence[Token]] | None = None
    ) -> Encoding:
        """Encode text that has been split. `encode_piece` takes the place of the model's own."""
        encode_piece = encode_piece or self.model.encode_piece
        tokens = [
            (token_id, offset + start, offset + end)
            for offset, piece in pieces
            for token_id, start, end in encode_piece(piece)
        ]
        ids, starts, ends = indices(tokens).reshape(-1, 3).T
        encoding = _with_added_tokens(pieces, ids, starts, ends, shift=0)
        return joined([encoding])  # This makes the IDs 32-bit, as the vectorised path gives them.

    def encode_vectorised(
        self,
        text: str,
        *,
        parse_special: bool = True,
        continued: bool = False,
        block_size: int = BLOCK_CHARACTERS,
    ) -> Work[Encoding]:
        """Encode each distinct piece once, and copy its tokens to wherever it occurs.

        That is exact because blocks end at safe cuts, and a piece's tokens depend on nothing but its own text.
        """

        def split(stretch: tuple[int, str]) -> list[_Block]:
            start, stretch_text = stretch
            pieces = Pieces.whole(stretch_text, continued=continued or start > 0)
            pieces = self.splitter.split_further(pieces, parse_special=parse_special)
            return self._in_blocks(pieces, start=start, max_pieces=block_size)

        if self.splitter.cuts == Cuts.NOWHERE:
            pieces = Pieces.whole(text, continued=continued)
            return (yield from self._encode_uncut(pieces, parse_special=parse_special, max_pieces=block_size))
        parts: list[Encoding] = []
        stretches = self.splitter.blocks(text, block_size)
        while group := list(islice(stretches, _BLOCKS_AT_ONCE)):
            blocks = []
            for new_blocks in on_threads(split, group):
                blocks += new_blocks
                progress = Progress("Encoding", blocks[-1].start, len(text), "characters")
                yield progress
            for part in (yield from self._encode_blocks(blocks)):
                parts.append(part)
                yield progress  # again, as a chance to cancel
        return joined(parts)

    def _encode_uncut(self, pieces: Pieces, *, parse_special: bool, max_pieces: int) -> Work[Encoding]:
        """With no safe cuts each stage takes the whole text, so the chances to cancel lie between the stages."""
        progress = Progress("Encoding", 0, len(pieces.text), "characters")
        for _, result in self.splitter.steps(pieces, parse_special=parse_special):
            pieces = result
            yield progress
        parts = []
        for part in (yield from self._encode_blocks(self._in_blocks(pieces, start=0, max_pieces=max_pieces))):
            parts.append(part)
            yield progress
        return joined(parts)

    def encode_documents(self, documents: Sequence[str], *, parse_special: bool = True) -> list[Encoding]:
        """Encode each of many short texts, far sooner than one by one.

        They are laid end to end as the pieces of one text. That is exact unless a stage treats the
        very start of a text apart, for only the first document would be there. Even then it is exact for a
        document that opens with an added token, as a chat prompt does with BOS: no piece is at its start.
        """
        knows_the_start = any(stage.knows_the_start for stage in self.definition.stages)
        openings = tuple(token.text for token in self.definition.added_tokens) if knows_the_start else ""
        if not documents or not all(text.startswith(openings) for text in documents):
            return [self.encode(text, parse_special=parse_special) for text in documents]
        pieces = self.splitter.split_further(Pieces.of(documents), parse_special=parse_special)
        blocks = self._in_blocks(pieces, start=0, max_pieces=BLOCK_CHARACTERS)
        parts = finish(self._encode_blocks(blocks))
        encodings = _by_document(joined(list(parts)), documents)
        if not knows_the_start:
            return encodings
        return [
            encoding
            if self._opens_with_added(encoding, parse_special)
            else self.encode(text, parse_special=parse_special)
            for text, encoding in zip(documents, encodings, strict=True)
        ]

    def encode_each(self, texts: Sequence[Pieces]) -> Iterator[Encoding]:
        """Yield the encoding of each of several long texts. The model sees a piece once, however many have it."""
        split = [
            self._in_blocks(self.splitter.split_further(pieces), start=0, max_pieces=BLOCK_CHARACTERS)
            for pieces in texts
        ]
        parts = finish(self._encode_blocks([block for blocks in split for block in blocks]))
        for blocks in split:
            yield joined(list(islice(parts, len(blocks))))

    def _opens_with_added(self, encoding: Encoding, parse_special: bool) -> bool:
        """Say whether an added token is sure to have been matched at the very start, before any stage ran."""
        token = self.vocabulary.added.get(int(encoding.ids[0])) if len(encoding) else None
        if token is None or token.normalized or token.single_word or not parse_special:
            return False
        return encoding.spans[0].tolist() == [0, len(token.text)] and token.id != self.model.unknown_id

    def _in_blocks(self, pieces: Pieces, *, start: int, max_pieces: int) -> list[_Block]:
        """Take a text that has been split. One that had no safe cuts can have too many pieces for one block."""
        pieces = self.splitter.take_shortcuts(pieces)
        strings = Strings.cut_from(pieces.text, pieces.starts, pieces.ends)
        if len(pieces) <= max_pieces:
            distinct, places = strings.distinct()
            return [_Block(start, pieces.outline(), distinct, places)]

        def block_of(rows: slice) -> _Block:
            distinct, places = strings[rows].packed().distinct()
            return _Block(start, pieces.group(rows).outline(), distinct, places)

        groups = [slice(first, first + max_pieces) for first in range(0, len(pieces), max_pieces)]
        return list(on_threads(block_of, groups))

    def _encode_blocks(self, blocks: Sequence[_Block]) -> Work[Iterator[Encoding]]:
        """Give the model each piece once, however many of the blocks have it. Return each block's encoding."""
        distinct, places = Strings.joined([block.distinct for block in blocks]).distinct()
        tokens = yield from self.model.encode_many_in_steps(distinct)
        places_by_block = np.split(places, np.cumsum([len(block.distinct) for block in blocks]))

        def gather(number: int) -> Encoding:
            return _gather(blocks[number], tokens, places_by_block[number].astype(np.intp))

        return on_threads(gather, range(len(blocks)))

    def with_first_merges(self, count: int) -> "Pipeline":
        """Return the tokenizer as it was after this many merges. A model without merges stays as it is."""
        if count >= self.model.merge_count:
            return self
        pipeline = copy(self)
        pipeline.model = self.model.with_first_merges(count)
        return pipeline

    def sample(self, text: str, seed: int | None, strength: float, *, parse_special: bool = True) -> Encoding:
        """Encode in one of the other possible ways, at random: BPE dropout, or Unigram sampling."""
        pieces = self.splitter.split(text, parse_special=parse_special)
        chance = Random(seed)
        return self.encode_pieces(pieces, lambda piece: self.model.sample_piece(piece, chance, strength))

    def _is_id(self, value: object) -> bool:
        return isinstance(value, int | np.integer) and int(value) in self.vocabulary

    def checked_ids(self, ids: Iterable[int]) -> list[int]:
        """Return the IDs as a list, after making sure that the vocabulary has them all."""
        listed = ids.tolist() if isinstance(ids, np.ndarray) else list(ids)
        with suppress(TypeError):  # A row of a batch cannot go into a set. It is named below.
            if all(map(self._is_id, set(listed))):
                return listed
        place, wrong = next((place, value) for place, value in enumerate(listed, 1) if not self._is_id(value))
        raise InspectorError(
            f"ID {reprlib.repr(wrong)}, number {place:,} in the list, is not in the vocabulary, whose highest ID is "
            f"{len(self.vocabulary.spellings) - 1}. Are these IDs from another tokenizer?"
        )

    @cached_property
    def can_alter(self) -> bool:
        """Whether encoding can change or lose text. False only if the tokens are sure to spell it."""
        definition = self.definition
        only_cuts = all(
            isinstance(stage, Split) and stage.behavior != Behavior.REMOVED for stage in definition.stages
        )
        strips = any(token.lstrip or token.rstrip for token in definition.added_tokens)
        has_every_byte = definition.model.notation.byte_level and all(
            symbol in definition.tokens for symbol in byte_level.ALPHABET
        )
        return strips or not only_cuts or not has_every_byte

    @property
    def decodes_to_bytes(self) -> bool:
        """Whether decoding just lays the tokens' bytes end to end."""
        only_reads_bytes = self.definition.decoders == (decoders.ByteLevel(),)
        return only_reads_bytes and self.vocabulary.notation == Notation(byte_level=True)

    def _run_decoders(self, ids: Sequence[int], *, exact: bool) -> str:
        return decoders.decode(
            self.definition.decoders,
            ids,
            spelling_of=self.vocabulary.spelling,
            id_of=self.vocabulary.id_of,
            added_ids=self.vocabulary.added,
            exact=exact,
        )

    def decode_bytes(self, ids: Iterable[int]) -> bytes:
        """Decode with no loss: bytes that are not valid UTF-8 stay as they are."""
        listed = self.checked_ids(ids)
        if not self.decodes_to_bytes:
            return to_bytes(self._run_decoders(listed, exact=True))
        data = {token_id: self.vocabulary.bytes_of(token_id) for token_id in set(listed)}
        return b"".join(map(data.__getitem__, listed))

    def decode_own(self, ids: Indices) -> bytes:
        """Like `decode_bytes`, for IDs that came from this tokenizer and so need no check."""
        if not self.decodes_to_bytes:
            return self.decode_bytes(ids)
        data, starts = self.vocabulary.packed_bytes
        return data[concatenated_ranges(starts[ids], self.vocabulary.byte_lengths[ids])].tobytes()

    def decode(self, ids: Iterable[int]) -> str:
        """Decode as the reference libraries do: bytes that are not valid UTF-8 become U+FFFD."""
        if self.decodes_to_bytes:
            return self.decode_bytes(ids).decode("utf-8", "replace")
        return self._run_decoders(self.checked_ids(ids), exact=False)


def _by_document(encoding: Encoding, documents: Sequence[str]) -> list[Encoding]:
    """Take apart the encoding of `Pieces.of(documents)`, so that spans count from each document's own start."""
    starts = np.cumsum([0, *(len(text) + 1 for text in documents)], dtype=np.int32)
    first_tokens = np.searchsorted(encoding.spans[:, 0], starts)
    spans = encoding.spans - np.repeat(starts[:-1], np.diff(first_tokens))[:, None]
    shifted = Encoding(encoding.ids, spans)
    return [sliced(shifted, first, last) for first, last in pairwise(first_tokens.tolist())]


def _gather(block: _Block, tokens: PieceTokens, places_in_tokens: Indices) -> Encoding:
    """Copy the tokens of each of a block's pieces to where that piece lies.

    `places_in_tokens` says, for each of the block's distinct pieces, which of the pieces in `tokens` it is.
    """
    places = places_in_tokens.take(block.places)
    counts = tokens.counts.take(places)
    rows = concatenated_ranges(tokens.firsts.take(places), counts)
    piece_starts = np.repeat(block.outline.starts, counts)
    starts = piece_starts + tokens.starts.take(rows)
    ends = piece_starts + tokens.ends.take(rows)
    return _with_added_tokens(block.outline, tokens.ids.take(rows), starts, ends, shift=block.start)


def _with_added_tokens(
    pieces: Pieces, ids: Indices, starts: Indices, ends: Indices, *, shift: int
) -> Encoding:
    """Put the added tokens back among the model's, and point every span into the original text."""
    spans = pieces.original_spans(starts, ends)
    matches = pieces.matches
    if len(matches.ids):
        rows = np.searchsorted(ends, matches.positions, side="right")
        ids = np.insert(ids, rows, matches.ids)
        spans = np.insert(spans, rows, matches.spans, axis=0)
    spans += shift
    return Encoding(ids, spans)
