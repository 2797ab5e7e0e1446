"""What the real encoder does to a stretch of text, stage by stage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from inspector.engine.encoding import Encoding
from inspector.engine.models.base import Token, Working
from inspector.engine.pieces import Pieces
from inspector.engine.pipeline import Pipeline

ADDED_TOKENS = "Match added tokens"


class Part(NamedTuple):
    """A piece as some stage left it, with its range in the original text."""

    text: str
    start: int
    end: int
    added: int | None = None  # its ID, if it is an added token


class Step(NamedTuple):
    """A stage's description, and the text as that stage left it."""

    stage: str
    parts: list[Part]


@dataclass(frozen=True)
class Word:
    """Tokens that were worked out together: a piece's, or those of one word of a long piece."""

    part: Part  # the whole piece
    working: Working
    tokens: range  # in the encoding

    @property
    def text(self) -> str:
        tokens = self.working.tokens
        if not tokens:
            return self.part.text
        _, start, _ = tokens[0]
        _, _, end = tokens[-1]
        return self.part.text[start:end]


@dataclass(frozen=True)
class Record:
    """The trace of one text: each stage's result, the model's work on each word, and the tokens."""

    steps: list[Step]
    words: list[Word]
    encoding: Encoding


def _parts(pipeline: Pipeline, pieces: Pieces, shift: int) -> list[Part]:
    """Return the pieces and the added tokens between them, in the order of the text."""
    placed: list[tuple[int, Part]] = []
    matches = pieces.matches
    match_spans = (matches.spans + shift).tolist()
    for position, token_id, (start, end) in zip(
        matches.positions.tolist(), matches.ids.tolist(), match_spans, strict=True
    ):
        spelling = pipeline.vocabulary.spelling(token_id)
        placed.append((position, Part(spelling, start, end, added=token_id)))
    piece_spans = (pieces.original_spans(pieces.starts, pieces.ends) + shift).tolist()
    for (position, text), (start, end) in zip(pieces, piece_spans, strict=True):
        placed.append((position, Part(text, start, end)))
    placed.sort(key=itemgetter(0))
    return [part for _, part in placed]


def _as_one_token(token_id: int, text: str) -> Working:
    return Working([(token_id, 0, len(text))])


def _words(parts: Sequence[Part], workings_by_piece: Iterator[Sequence[Working]]) -> Iterator[Word]:
    """Pair each part with the model's work on it. An added token, which the model never saw, is one word."""
    first = 0
    for part in parts:
        workings = next(workings_by_piece) if part.added is None else [_as_one_token(part.added, part.text)]
        for working in workings:
            last = first + len(working.tokens)
            yield Word(part, working, range(first, last))
            first = last


def _split(pipeline: Pipeline, text: str, shift: int, *, parse_special: bool) -> tuple[list[Step], Pieces]:
    """Return the steps that come before the model, and the pieces that it is given."""
    steps = [Step("Original", [Part(text, shift, shift + len(text))])]
    whole = Pieces.whole(text, continued=shift > 0)
    pieces = whole
    for stage, pieces in pipeline.splitter.steps(whole, parse_special=parse_special):
        parts = _parts(pipeline, pieces, shift)
        if stage:
            steps.append(Step(stage.describe(), parts))
        elif text and parts != steps[-1].parts:  # Added tokens are a step only if some were found.
            steps.append(Step(ADDED_TOKENS, parts))
    return steps, pipeline.splitter.take_shortcuts(pieces)


def record(pipeline: Pipeline, text: str, shift: int = 0, *, parse_special: bool = True) -> Record:
    """Encode a text and record how. `shift` is where it starts in a longer one, which it then continues."""
    steps, pieces = _split(pipeline, text, shift, parse_special=parse_special)
    workings_by_piece: list[Sequence[Working]] = []

    def encode_and_record(piece: str) -> list[Token]:
        workings = pipeline.model.trace_piece(piece)
        workings_by_piece.append(workings)
        return [token for working in workings for token in working.tokens]

    encoding = pipeline.encode_pieces(pieces, encode_and_record)
    words = list(_words(_parts(pipeline, pieces, shift), iter(workings_by_piece)))
    return Record(steps, words, Encoding(encoding.ids, encoding.spans + shift))
