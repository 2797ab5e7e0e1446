"""A model's recorded working, laid out for people: merge by merge, or as the best few paths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from inspector.engine.models.base import Token
from inspector.engine.models.bpe.merge_table import MergeTable
from inspector.engine.models.bpe.model import Merging
from inspector.engine.models.unigram.model import Choosing


class MergeCandidate(NamedTuple):
    rule: int
    place: int  # of its left part's first symbol
    seam: int  # of its right part's


@dataclass(frozen=True)
class Frame:
    """A piece between two merges. Its cells' ranges count base symbols."""

    cells: list[Token]
    made: MergeCandidate | None  # the merge that led here
    lost: list[MergeCandidate]  # the others that could have been made in its place, best first


def candidates(table: MergeTable, cells: Sequence[Token]) -> list[MergeCandidate]:
    found = ((table.rule_for(left[0], right[0]), left[1], right[1]) for left, right in pairwise(cells))
    return sorted(MergeCandidate(*each) for each in found if each[0] < table.limit)


def frames(table: MergeTable, merging: Merging) -> Iterator[Frame]:
    cells = [(symbol, place, place + 1) for place, (symbol, _, _) in enumerate(merging.symbols)]
    yield Frame(cells, None, [])
    for rule, place in merging.steps:
        at = next(number for number, cell in enumerate(cells) if cell[1] == place)
        made = MergeCandidate(rule, place, cells[at][2])
        lost = [each for each in candidates(table, cells) if each != made]
        cells = [*cells[:at], (int(table.results[rule]), place, cells[at + 1][2]), *cells[at + 2 :]]
        yield Frame(cells, made, lost)


class Theft(NamedTuple):
    lost: int  # a rule that applied across a boundary
    taker: int  # the rule that took one of its parts first
    part: int  # that part


def thefts(table: MergeTable, merging: Merging) -> list[Theft | None]:
    """For each boundary that merging leaves, return the last rule that could have closed it, if any could."""
    ending = {
        place + 1: (symbol, place) for place, (symbol, _, _) in enumerate(merging.symbols)
    }  # ID and start
    starting = {place: (symbol, end) for end, (symbol, place) in ending.items()}  # ID and end
    found: dict[int, Theft] = {}
    for rule, place in merging.steps:
        left, seam = starting[place]
        right, end = starting.pop(seam)
        del ending[seam]
        for boundary, part in ((place, left), (end, right)):
            if boundary in ending and boundary in starting:
                lost = table.rule_for(ending[boundary][0], starting[boundary][0])
                if lost < table.limit:
                    found[boundary] = Theft(lost, rule, part)
        result = int(table.results[rule])
        starting[place], ending[end] = (result, end), (result, place)
    return [found.get(boundary) for boundary in sorted(starting)[1:]]


class ScoredPath(NamedTuple):
    total: float
    tokens: tuple[Token, ...]


def best_paths(
    scores: Sequence[float], choosing: Choosing, count: int, *, crossing: int = -1
) -> list[ScoredPath]:
    """Return the best few. With `crossing`, only paths that have no boundary at that place count."""
    reached = {choosing.path[0][1]: [ScoredPath(0, ())]}
    for edge in choosing.edges:
        if crossing not in edge[1:]:
            longer = [
                ScoredPath(total + scores[edge[0]], (*path, edge)) for total, path in reached.get(edge[1], [])
            ]
            reached[edge[2]] = sorted(reached.get(edge[2], []) + longer, key=lambda path: -path.total)[:count]
    return reached.get(choosing.path[-1][2], [])
