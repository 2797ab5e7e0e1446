"""Why a text splits as it does: the encoder's trace, with a reason for every boundary."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from inspector.analysis.explaining import workings
from inspector.engine import trace
from inspector.engine.arrays import Indices
from inspector.engine.encoding import Encoding, count_below
from inspector.engine.models.bpe.model import Bpe, Merging
from inspector.engine.models.unigram.model import Choosing, Unigram
from inspector.engine.pipeline import Pipeline
from inspector.engine.trace import Part, Record, Word

_NEAR, _FAR = 300, 20_000  # characters around a token that are traced at first, and at most


@dataclass(frozen=True)
class Boundary:
    """`kind` is "special", "split", "no-rule", "taken", "longest-match" or "best-path"."""

    kind: str
    reason: str
    rule: int | None = None  # for "taken": the merge that could have joined them, counted from 0
    taken_by: int | None = None  # and the earlier merge that took one of its parts


class Explanation:
    def __init__(self, pipeline: Pipeline, record: Record) -> None:
        self.pipeline, self.record, self._label = pipeline, record, pipeline.vocabulary.label
        self.words = [word for word in record.words if word.tokens]
        self._known_thefts: dict[int, list[workings.Theft | None]] = {}

    @property
    def ids(self) -> Indices:
        return self.record.encoding.ids

    @cached_property
    def boundaries(self) -> list[Boundary]:
        """One for each two neighbouring tokens."""
        return [self.boundary(index) for index in range(len(self.ids) - 1)]

    def word_of(self, index: int) -> Word:
        return self.words[bisect_right(self.words, index, key=lambda word: word.tokens.start) - 1]

    def _cutter(self, left: Part, right: Part) -> str | None:
        """Name the first stage after which no piece holds both."""
        for stage, parts in self.record.steps:
            holder = parts[max(bisect_right(parts, left.start, key=lambda part: part.start) - 1, 0)]
            if holder.end < right.end or (holder == left and left != right):
                return stage
        return None

    def rule_text(self, rule: int) -> str:
        table = self.pipeline.model.table if isinstance(self.pipeline.model, Bpe) else None
        parts = (table.lefts[rule], table.rights[rule]) if table else ()
        return f"#{rule + 1} ({' + '.join(self._label(int(part)) for part in parts)})"

    def boundary(self, index: int) -> Boundary:
        left, right = self.word_of(index), self.word_of(index + 1)
        names = [self._label(int(token_id)) for token_id in self.ids[index : index + 2]]
        if left.part.added is not None or right.part.added is not None:
            return Boundary(
                "special",
                f"{names[left.part.added is None]} is an added token: it is matched whole, before the model.",
            )
        if left.part is not right.part and (stage := self._cutter(left.part, right.part)):
            return Boundary("split", f"The step “{stage}” cut here, and no token crosses a cut.")
        model, working = self.pipeline.model, left.working
        if isinstance(model, Bpe):
            no_rule = (
                f"There is no rule for {names[0]} + {names[1]}"
                + f" among the first {model.table.limit:,}" * (model.table.limit < len(model.table))
            )
            if (
                left is right
                and isinstance(working, Merging)
                and (theft := self._thefts(left)[index - left.tokens.start])
            ):
                taken = (
                    f"Merge {self.rule_text(theft.lost)} could have joined across here, "
                    f"but {self.rule_text(theft.taker)} came first and took {self._label(theft.part)}."
                )
                return Boundary("taken", f"{no_rule}. {taken}", theft.lost, theft.taker)
            return Boundary("no-rule", f"{no_rule}.")
        if isinstance(model, Unigram) and isinstance(working, Choosing):
            return Boundary(
                "best-path",
                self._against_crossing(model, working, working.tokens[index - left.tokens.start][2]),
            )
        return Boundary("longest-match", f"{names[0]} is the longest token that fits from its start.")

    def _thefts(self, word: Word) -> list[workings.Theft | None]:
        if (
            word.tokens.start not in self._known_thefts
            and isinstance(self.pipeline.model, Bpe)
            and isinstance(word.working, Merging)
        ):
            self._known_thefts[word.tokens.start] = workings.thefts(self.pipeline.model.table, word.working)
        return self._known_thefts[word.tokens.start]

    def _against_crossing(self, model: Unigram, choosing: Choosing, place: int) -> str:
        if not any(start < place < end for _, start, end in choosing.edges):
            return "No token of the vocabulary crosses this place."
        (rival,), best = (
            workings.best_paths(model.scores, choosing, 1, crossing=place),
            sum(model.scores[t[0]] for t in choosing.path),
        )
        crosser = next(token_id for token_id, start, end in rival.tokens if start < place < end)
        return (
            f"The best path that crosses here, with {self._label(crosser)}, "
            f"scores {rival.total:.2f} against {best:.2f}."
        )

    def shortcut(self, word: Word, token_id: int) -> str:
        """Say how a token came to be, if not by the model's usual working."""
        vocabulary = self.pipeline.vocabulary
        if word.part.added is not None:
            return "special token" if vocabulary.special[token_id] else "added token"
        if token_id == vocabulary.unknown_id:
            return "unknown"
        if vocabulary.notation.is_fallback(vocabulary.spelling(token_id)):
            return "byte fallback"
        return "whole-piece match" if isinstance(word.working, Merging) and word.working.whole else ""


def explain(pipeline: Pipeline, text: str, *, parse_special: bool = True) -> Explanation:
    return Explanation(pipeline, trace.record(pipeline, text, parse_special=parse_special))


def _windows(
    pipeline: Pipeline, text: str, encoding: Encoding, start: int, end: int
) -> Iterator[tuple[int, int]]:
    """Yield ranges around this one that should encode alone as they do in the text, smallest first."""
    low, high = max(start - _NEAR, 0), min(end + _NEAR, len(text))
    nearby, splitter = text[low:high], pipeline.splitter
    first, last = splitter.cut_before(nearby, start - low), splitter.cut_after(nearby, end - low + 1)
    if (first or not low) and (last < len(nearby) or high == len(text)):
        yield low + first, low + last
    # With no safe cut in reach, any token's edge will usually do. The caller checks.
    for reach in (40, 43, _NEAR, _FAR):
        before, after = (
            count_below(encoding.spans[:, 1], start - reach),
            count_below(encoding.spans[:, 0], end + reach),
        )
        yield (
            int(encoding.spans[before - 1, 1]) if before else 0,
            int(encoding.spans[after, 0]) if after < len(encoding) else len(text),
        )


def explain_around(
    pipeline: Pipeline, text: str, encoding: Encoding, tokens: range, *, parse_special: bool = True
) -> tuple[Explanation, range] | None:
    """Trace only the neighbourhood of some tokens of a long text. Return the trace, and those tokens in it."""
    around = range(max(tokens.start - 1, 0), min(tokens.stop + 1, len(encoding)))
    wanted = _listed(encoding, around)
    for low, high in _windows(pipeline, text, encoding, wanted[0][1][0], wanted[-1][1][1]):
        record = trace.record(pipeline, text[low:high], low, parse_special=parse_special)
        found = _listed(record.encoding, range(len(record.encoding)))
        if (
            at := next((n for n in range(len(found)) if found[n : n + len(wanted)] == wanted), None)
        ) is not None:
            first = at + tokens.start - around.start
            return Explanation(pipeline, record), range(first, first + len(tokens))
    return None


def _listed(encoding: Encoding, tokens: range) -> list[tuple[int, list[int]]]:
    return list(
        zip(
            *(array[tokens.start : tokens.stop].tolist() for array in (encoding.ids, encoding.spans)),
            strict=True,
        )
    )
