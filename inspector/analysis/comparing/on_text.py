"""Tokenizers on one text: where they differ, and why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from inspector.analysis.comparing.alignment import Alignment
from inspector.analysis.comparing.causes import StageOutputs, cause_of
from inspector.checkpoint.whole import Checkpoint
from inspector.engine.encoding import Encoding, count_below, sliced
from inspector.errors import InspectorError
from inspector.progress import Progress, Work

MOST_TOKENIZERS = 6
_AROUND = 500  # characters of context in which a cause is looked for


@dataclass(frozen=True)
class Difference:
    """A range of the text where one tokenizer, counted from 0, differs from the first."""

    tokenizer: int
    start: int
    end: int
    boundaries: bool  # If not, only the IDs differ.
    stage: str  # the first that is responsible
    reason: str


def distinct_names(checkpoints: Sequence[Checkpoint]) -> list[str]:
    """Two files of one model are told apart by their formats, or else by numbers."""
    uses = Counter(each.name for each in checkpoints)
    names = [
        f"{each.name} ({each.format})"
        if (uses[each.name] > 1 and each.format) or each.format == "GGUF"
        else each.name
        for each in checkpoints
    ]
    return [f"{number}. {name}" if names.count(name) > 1 else name for number, name in enumerate(names, 1)]


def check_count(count: int) -> None:
    if not 2 <= count <= MOST_TOKENIZERS:
        raise InspectorError(f"Give 2 to {MOST_TOKENIZERS} tokenizers to compare, not {count}.")


class Comparison:
    """`names`, `encodings` and `counts` have an entry for each tokenizer. Each is held against the first."""

    def __init__(
        self, checkpoints: Sequence[Checkpoint], text: str, encodings: Sequence[Encoding], parse_special: bool
    ) -> None:
        self.names, self.text, self.encodings = distinct_names(checkpoints), text, encodings
        self.counts = [len(encoding) for encoding in encodings]
        self._checkpoints, self._parse_special = checkpoints, parse_special
        self._fronts: dict[int, tuple[range, StageOutputs]] = {}

    @property
    def same(self) -> bool:
        """Whether they all give the same IDs."""
        return all(each.ids.tobytes() == self.encodings[0].ids.tobytes() for each in self.encodings)

    @cached_property
    def differences(self) -> list[Difference]:
        return sorted(self.differences_in(0, len(self.text)), key=lambda each: each.start)

    def differences_in(self, start: int, end: int) -> Iterator[Difference]:
        """Yield those in a range that no token crosses, one tokenizer after another."""
        own = [self._part(lane, start, end) for lane in range(len(self.encodings))]
        for lane in range(1, len(own)):
            pair = Alignment([own[0], own[lane]], end - start)
            for stretch in pair.differing().tolist():
                low, high = (start + edge for edge in pair.span(stretch))
                mine, theirs = (
                    sliced(pair.encodings[side], (rows := pair.tokens(side, stretch)).start, rows.stop)
                    for side in (0, 1)
                )
                fronts = self._front(0, low, high), self._front(lane, low, high)
                cause = cause_of(
                    self.text,
                    low,
                    high,
                    fronts,
                    (mine, theirs),
                    (self.names[0], self.names[lane]),
                )
                yield Difference(lane, low, high, bool(pair.boundaries_differ[0, stretch]), *cause)

    def _part(self, lane: int, start: int, end: int) -> Encoding:
        starts = self.encodings[lane].spans[:, 0]
        part = sliced(
            self.encodings[lane],
            count_below(starts, start),
            count_below(starts, end + (end == len(self.text))),
        )
        return Encoding(part.ids, part.spans - start)

    def _front(self, lane: int, start: int, end: int) -> StageOutputs:
        """Differences are asked for in order, so one run of the stages serves the next few too."""
        if lane not in self._fronts or start not in self._fronts[lane][0] or end not in self._fronts[lane][0]:
            front = StageOutputs(
                self._checkpoints[lane].pipeline,
                self.text,
                max(start - _AROUND, 0),
                end + 2 * _AROUND,
                self._parse_special,
            )
            self._fronts[lane] = range(start, end + _AROUND), front
        return self._fronts[lane][1]


def compare_in_steps(
    checkpoints: Sequence[Checkpoint], text: str, *, parse_special: bool = True
) -> Work[Comparison]:
    check_count(len(checkpoints))
    encodings = []
    for checkpoint in checkpoints:
        encodings.append((yield from checkpoint.pipeline.encode_in_steps(text, parse_special=parse_special)))
        yield Progress("Comparing", len(encodings), len(checkpoints), "tokenizers")
    return Comparison(checkpoints, text, encodings, parse_special)
