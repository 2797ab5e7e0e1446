"""The explanation of WordPiece: each stretch that was looked up, longest first."""

from collections.abc import Iterator, Sequence
from typing import Any

from inspector.analysis.explaining.diagram import MAX_ROWS, Box, BoxRow, Diagram, Picture
from inspector.analysis.explaining.plain import Explainer
from inspector.analysis.explaining.reasons import Boundary
from inspector.display import text_label
from inspector.engine.models.wordpiece import Attempt, WordPiece, WordPieceWorking
from inspector.engine.trace import Word

_MAX_ATTEMPTS_SHOWN = 3 * MAX_ROWS


class WordPieceExplainer(Explainer[WordPiece, WordPieceWorking]):
    """Explains a word by the stretches of it that were looked up in the vocabulary."""

    working_type = WordPieceWorking

    def boundary(self, word: Word, position: int, next_id: int) -> Boundary:
        return self.longest_match(word, position)

    def as_json(self, word: Word) -> dict[str, Any]:
        attempts = self.working_of(word).attempts
        return {
            "tries": [
                {"text": word.part.text[start:end], "id": token_id} for start, end, token_id in attempts
            ]
        }

    def text_lines(self, entry: dict[str, Any]) -> Iterator[str]:
        for attempt in entry["tries"]:
            found = "no" if attempt["id"] is None else "yes"
            yield f"try {text_label(attempt['text'])}: {found}"

    def greedy(self, word: Word) -> list[int]:
        """WordPiece is longest match, so these are its own tokens."""
        return [token_id for token_id, _, _ in word.working.tokens]

    def diagram(self, word: Word) -> Diagram:
        attempts = _abridged(self.working_of(word).attempts)
        picture = Picture([_row(word.part.text, attempt) for attempt in attempts])
        intro = "WordPiece tries the longest stretch first, and shortens it until it is a token."
        return Diagram(intro, lambda _step: picture)


def _abridged(attempts: Sequence[Attempt]) -> Sequence[Attempt]:
    """Where there are many attempts, keep of each run of misses only the first and the last two."""
    if len(attempts) <= MAX_ROWS:
        return attempts
    kept = {0, len(attempts) - 1}
    for index, attempt in enumerate(attempts):
        if attempt.token_id is not None:
            kept.update(range(index - 2, index + 2))
    return [attempt for index, attempt in enumerate(attempts) if index in kept][:_MAX_ATTEMPTS_SHOWN]


def _row(piece: str, attempt: Attempt) -> BoxRow:
    start, end, token_id = attempt
    box = Box(text_label(piece[start:end]), start, end, highlighted=token_id is not None)
    return BoxRow([box], "no" if token_id is None else str(token_id), token_id=token_id)
