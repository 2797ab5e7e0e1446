"""The explanation of Unigram: the lattice of tokens that fit, and the best few paths through it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from inspector.analysis.explaining.diagram import MAX_ROWS, Box, BoxRow, Diagram, Picture, RankedSplit
from inspector.analysis.explaining.plain import Explainer
from inspector.analysis.explaining.reasons import Boundary
from inspector.display import text_label
from inspector.engine.models.base import Token
from inspector.engine.models.unigram.lattice import UNKNOWN
from inspector.engine.models.unigram.model import Unigram, UnigramWorking
from inspector.engine.trace import Word

_PATHS_SHOWN = 4


class ScoredPath(NamedTuple):
    """One way to spell a word, with the sum of its tokens' scores."""

    total: float
    tokens: tuple[Token, ...]


def best_paths(
    scores: Sequence[float], working: UnigramWorking, count: int, *, crossing: int | None = None
) -> list[ScoredPath]:
    """Return the best few paths, by n-best Viterbi. With `crossing`, none has a boundary at that place."""
    paths_to = {working.start: [ScoredPath(0, ())]}
    # The edges are sorted by their start, so all paths to a place are known before any edge leaves it.
    for edge in working.edges:
        token_id, start, end = edge
        if crossing in (start, end):
            continue
        extended = [
            ScoredPath(total + scores[token_id], (*tokens, edge)) for total, tokens in paths_to.get(start, [])
        ]
        ranked = sorted(paths_to.get(end, []) + extended, key=lambda path: -path.total)
        paths_to[end] = ranked[:count]
    return paths_to.get(working.end, [])


class UnigramExplainer(Explainer[Unigram, UnigramWorking]):
    """Explains a word by comparing the path that was chosen with the next best."""

    working_type = UnigramWorking
    strength_title = "Alpha"

    def _chosen_path(self, working: UnigramWorking) -> ScoredPath:
        total = sum(self.model.scores[token_id] for token_id, _, _ in working.path)
        return ScoredPath(total, tuple(working.path))

    def boundary(self, word: Word, position: int, next_id: int) -> Boundary:
        working = self.working_of(word)
        _, _, place = working.tokens[position]
        if not any(start < place < end for _, start, end in working.edges):
            return Boundary("best-path", "No token of the vocabulary crosses this place.")
        (rival,) = best_paths(self.model.scores, working, 1, crossing=place)
        crossing_id = next(token_id for token_id, start, end in rival.tokens if start < place < end)
        reason = (
            f"The best path that crosses here, with {self.label(crossing_id)}, "
            f"scores {rival.total:.2f} against {self._chosen_path(working).total:.2f}."
        )
        return Boundary("best-path", reason)

    def as_json(self, word: Word) -> dict[str, Any]:
        working = self.working_of(word)
        scores = self.model.scores
        lattice = [
            {
                "id": None if token_id == UNKNOWN else token_id,
                "start": start,
                "end": end,
                "score": scores[token_id],
            }
            for token_id, start, end in working.edges
        ]
        paths = [
            {"score": path.total, "tokens": _texts(word, path)}
            for path in best_paths(scores, working, _PATHS_SHOWN)
        ]
        return {"lattice": lattice, "paths": paths}

    def text_lines(self, entry: dict[str, Any]) -> Iterator[str]:
        for path in entry["paths"]:
            yield f"path {' '.join(map(text_label, path['tokens']))}: {path['score']:.2f}"

    def greedy(self, word: Word) -> list[int]:
        working = self.working_of(word)
        # Edges with the same start come shortest first, so the longest is the one that stays.
        longest_from = {start: (token_id, end) for token_id, start, end in working.edges}
        path = []
        start = working.start
        while start in longest_from:
            token_id, end = longest_from[start]
            path.append((token_id, start, end))
            start = end
        return [token_id for token_id, _, _ in self.model.with_unknowns(word.part.text, path)]

    def diagram(self, word: Word) -> Diagram:
        rows = [
            BoxRow([self._box(word, edge) for edge in edges])
            for edges in _in_rows(self.working_of(word).edges)[:MAX_ROWS]
        ]
        picture = Picture(rows, ranking=self._ranking(word))
        intro = "Every token that fits, with its score. The path whose scores add up highest wins."
        return Diagram(intro, lambda _step: picture)

    def _box(self, word: Word, edge: Token) -> Box:
        working = self.working_of(word)
        token_id, start, end = edge
        return Box(
            label=text_label(word.part.text[start:end]),
            start=start - working.start,
            end=end - working.start,
            highlighted=edge in working.path,
            caption=f"{self.model.scores[token_id]:.1f}",
        )

    def _ranking(self, word: Word) -> list[RankedSplit]:
        """The encoder's own path goes first: in a near tie, its rounding can choose another than ours."""
        working = self.working_of(word)
        chosen = self._chosen_path(working)
        best = best_paths(self.model.scores, working, _PATHS_SHOWN)
        others = [path for path in best if path.tokens != chosen.tokens]
        return [
            RankedSplit(path.total, [text_label(text) for text in _texts(word, path)])
            for path in [chosen, *others][:_PATHS_SHOWN]
        ]


def _texts(word: Word, path: ScoredPath) -> list[str]:
    return [word.part.text[start:end] for _, start, end in path.tokens]


def _in_rows(edges: Sequence[Token]) -> list[list[Token]]:
    """Put each edge, shortest first, into the first row in which it overlaps no other."""

    def length_and_start(edge: Token) -> tuple[int, int]:
        _, start, end = edge
        return end - start, start

    rows: list[list[Token]] = []
    for edge in sorted(edges, key=length_and_start):
        _, start, end = edge
        for row in rows:
            if all(other_end <= start or other_start >= end for _, other_start, other_end in row):
                row.append(edge)
                break
        else:
            rows.append([edge])
    return rows
