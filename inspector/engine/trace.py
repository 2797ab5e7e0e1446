"""What the real encoder does to a stretch of text, stage by stage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
        return self.part.text[tokens[0][1] : tokens[-1][2]] if tokens else self.part.text


@dataclass(frozen=True)
class Record:
    steps: list[Step]
    words: list[Word]
    encoding: Encoding


def _parts(pipeline: Pipeline, pieces: Pieces, shift: int) -> list[Part]:
    spans, matches = (pieces.original_spans(pieces.starts, pieces.ends) + shift).tolist(), pieces.matches
    added = zip(
        matches.positions.tolist(), matches.ids.tolist(), (matches.spans + shift).tolist(), strict=True
    )
    placed = [
        (at, Part(pipeline.vocabulary.spelling(token_id), start, end, token_id))
        for at, token_id, (start, end) in added
    ]
    placed += [(at, Part(text, start, end)) for (at, text), (start, end) in zip(pieces, spans, strict=True)]
    return [part for _, part in sorted(placed, key=lambda pair: pair[0])]


def _words(parts: Sequence[Part], workings: Iterator[Sequence[Working]]) -> Iterator[Word]:
    first = 0
    for part in parts:
        for working in next(workings) if part.added is None else [Working([(part.added, 0, len(part.text))])]:
            yield Word(part, working, range(first, first := first + len(working.tokens)))


def record(pipeline: Pipeline, text: str, shift: int = 0, *, parse_special: bool = True) -> Record:
    """`shift` is where the text starts in a longer one, which it then continues."""
    steps, pieces = (
        [Step("Original", [Part(text, shift, shift + len(text))])],
        Pieces.whole(text, continued=shift > 0),
    )
    for stage, pieces in pipeline.splitter.steps(pieces, parse_special=parse_special):  # noqa: B020
        parts = _parts(pipeline, pieces, shift)
        if stage or (text and parts != steps[-1].parts):
            steps.append(Step(stage.describe() if stage else ADDED_TOKENS, parts))
    for shortcut in pipeline.splitter.shortcuts:
        pieces = shortcut.apply(pieces)
    workings: list[Sequence[Working]] = []

    def encode_piece(piece: str) -> list[Token]:
        workings.append(pipeline.model.trace_piece(piece))
        return [token for working in workings[-1] for token in working.tokens]

    encoding = pipeline.encode_pieces(pieces, encode_piece)
    words = list(_words(_parts(pipeline, pieces, shift), iter(workings)))
    return Record(steps, words, Encoding(encoding.ids, encoding.spans + shift))
