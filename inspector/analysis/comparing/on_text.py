"""Tokenizers on one text: where they differ, and why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from inspector.analysis.comparing.alignment import Alignment
from inspector.analysis.comparing.causes import Outcome, StageOutputs, cause_of
from inspector.checkpoint.whole import Checkpoint
from inspector.engine.encoding import Encoding, count_below, sliced
from inspector.engine.losses import lost_share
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
    """An edit is told from its source, two files of one model by their formats, and any others by numbers."""
    unedited = Counter(each.name for each in checkpoints if not each.is_edited)
    names = []
    for each in checkpoints:
        name = f"Edited {each.name}" if each.is_edited and unedited[each.name] else each.name
        if each.as_transformers:
            names.append(f"{name} (transformers)")
        elif (unedited[name] > 1 and each.format) or each.format == "GGUF":
            names.append(f"{name} ({each.format})")
        else:
            names.append(name)
    return [f"{number}. {name}" if names.count(name) > 1 else name for number, name in enumerate(names, 1)]


def check_count(count: int) -> None:
    if not 2 <= count <= MOST_TOKENIZERS:
        raise InspectorError(f"Give 2 to {MOST_TOKENIZERS} tokenizers to compare, not {count}.")


class Comparison:
    """Several tokenizers on one text, each held against the first.

    `names`, `encodings`, `counts` and `lost_shares`, of the characters, have an entry for each tokenizer.
    """

    def __init__(
        self, checkpoints: Sequence[Checkpoint], text: str, encodings: Sequence[Encoding], parse_special: bool
    ) -> None:
        self.names = distinct_names(checkpoints)
        self.text = text
        self.encodings = encodings
        self.counts = [len(encoding) for encoding in encodings]
        self.lost_shares = [
            lost_share(checkpoint.pipeline, text, encoding)
            for checkpoint, encoding in zip(checkpoints, encodings, strict=True)
        ]
        self._checkpoints = checkpoints
        self._parse_special = parse_special
        # For each tokenizer, the last run of its stages and the positions that it is good for.
        self._last_runs: dict[int, tuple[range, StageOutputs]] = {}

    @property
    def same(self) -> bool:
        """Whether they all give the same IDs."""
        return all(each.ids.tobytes() == self.encodings[0].ids.tobytes() for each in self.encodings)

    @cached_property
    def differences(self) -> list[Difference]:
        return sorted(self.differences_in(0, len(self.text)), key=lambda each: each.start)

    def differences_in(self, start: int, end: int) -> Iterator[Difference]:
        """Yield those in a range that no token crosses, one tokenizer after another."""
        parts = [self._tokens_in(lane, start, end) for lane in range(len(self.encodings))]
        for lane in range(1, len(parts)):
            pair = Alignment([parts[0], parts[lane]], end - start)
            for stretch in pair.differing().tolist():
                low, high = (start + edge for edge in pair.span(stretch))
                first = self._outcome(0, low, high, pair.encoding_of(0, stretch))
                other = self._outcome(lane, low, high, pair.encoding_of(1, stretch))
                cause = cause_of(self.text, low, high, first, other)
                yield Difference(
                    tokenizer=lane,
                    start=low,
                    end=high,
                    boundaries=bool(pair.boundaries_differ[0, stretch]),
                    stage=cause.stage,
                    reason=cause.reason,
                )

    def _tokens_in(self, lane: int, start: int, end: int) -> Encoding:
        """Return the tokens that start in a range, with their spans counted from its start."""
        if end == len(self.text):
            end += 1  # to take in a token with an empty span at the very end
        encoding = self.encodings[lane]
        starts = encoding.spans[:, 0]
        part = sliced(encoding, count_below(starts, start), count_below(starts, end))
        return Encoding(part.ids, part.spans - start)

    def _outcome(self, lane: int, start: int, end: int, tokens: Encoding) -> Outcome:
        return Outcome(self.names[lane], self._stage_outputs(lane, start, end), tokens)

    def _stage_outputs(self, lane: int, start: int, end: int) -> StageOutputs:
        """Differences are asked for in order, so one run of the stages serves the next few too."""
        if lane in self._last_runs:
            served, outputs = self._last_runs[lane]
            if start in served and end in served:
                return outputs
        outputs = StageOutputs(
            self._checkpoints[lane].pipeline,
            self.text,
            start=max(start - _AROUND, 0),
            end=end + 2 * _AROUND,
            parse_special=self._parse_special,
        )
        self._last_runs[lane] = range(start, end + _AROUND), outputs
        return outputs


def compare_in_steps(
    checkpoints: Sequence[Checkpoint], text: str, *, parse_special: bool = True
) -> Work[Comparison]:
    check_count(len(checkpoints))
    encodings = []
    for checkpoint in checkpoints:
        encoding = yield from checkpoint.pipeline.encode_in_steps(text, parse_special=parse_special)
        encodings.append(encoding)
        yield Progress("Comparing", len(encodings), len(checkpoints), "tokenizers")
    return Comparison(checkpoints, text, encodings, parse_special)
