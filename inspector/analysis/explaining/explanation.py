"""Why a text splits as it does: the encoder's trace, with a reason for every boundary."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from inspector.analysis.explaining import reasons
from inspector.analysis.explaining.dispatch import AnyExplainer, explainer_for
from inspector.analysis.explaining.plain import Explainer
from inspector.analysis.explaining.reasons import Boundary, Shortcut
from inspector.engine import trace
from inspector.engine.arrays import Indices
from inspector.engine.encoding import Encoding, count_below
from inspector.engine.pipeline import Pipeline
from inspector.engine.trace import Part, Record, Word

_SAFE_CUT_REACH = 300  # characters to each side of a token in which a safe cut is looked for
# Without a safe cut, these many characters to each side are traced in turn. The second is close to the
# first, because where one token's edge is a bad place to start, the next one often is not.
_FALLBACK_REACHES = (40, 43, 300, 20_000)


class Explanation:
    """A traced text. It explains the stages before the model, and asks the model's explainer for the rest."""

    def __init__(self, pipeline: Pipeline, record: Record) -> None:
        self.pipeline = pipeline
        self.record = record
        self.words = [word for word in record.words if word.tokens]
        self.explainer = explainer_for(pipeline, self.words)

    @property
    def ids(self) -> Indices:
        return self.record.encoding.ids

    @cached_property
    def boundaries(self) -> list[Boundary]:
        """One for each two neighbouring tokens."""
        return [self.boundary(index) for index in range(len(self.ids) - 1)]

    def word_of(self, index: int) -> Word:
        """Return the word that holds the token at this index."""
        return self.words[bisect_right(self.words, index, key=lambda word: word.tokens.start) - 1]

    def explainer_of(self, word: Word) -> AnyExplainer:
        """An added token never reaches the model, so it has only the plain explanation."""
        return self.explainer if word.part.added is None else Explainer(self.pipeline)

    def boundary(self, index: int) -> Boundary:
        """Say why the token at this index ends where it does."""
        left = self.word_of(index)
        right = self.word_of(index + 1)
        for word in (left, right):
            if word.part.added is not None:
                label = self.pipeline.vocabulary.label(word.part.added)
                return Boundary(
                    "special", f"{label} is an added token: it is matched whole, before the model."
                )
        if left.part is not right.part and (stage := self._stage_that_cut(left.part, right.part)):
            return Boundary("split", f"The step “{stage}” cut here, and no token crosses a cut.")
        return self.explainer.boundary(left, index - left.tokens.start, next_id=int(self.ids[index + 1]))

    def _stage_that_cut(self, left: Part, right: Part) -> str | None:
        """Name the first stage after which no piece holds both."""
        if right.start < left.end:
            return self._stage_that_cut_one_character(left, right)
        for stage, parts in self.record.steps:
            after = bisect_right(parts, left.start, key=lambda part: part.start)
            holder = parts[max(after - 1, 0)]
            if holder.end < right.end or (holder == left and left != right):
                return stage
        return None

    def _stage_that_cut_one_character(self, left: Part, right: Part) -> str | None:
        """Name the stage that cut inside what one character became, as NFKC makes three dots of `…`.

        All those pieces have that character's range, so they are told apart by their number and their text.
        """
        final_count = len(_parts_at(self.record.steps[-1].parts, right.start))
        if final_count < 2:
            return None
        for stage, parts in self.record.steps:
            pieces = _parts_at(parts, right.start)
            has_this_cut = any(
                before.text.endswith(left.text) and after.text.startswith(right.text)
                for before, after in pairwise(pieces)
            )
            if has_this_cut or len(pieces) >= final_count:
                return stage
        return None

    def shortcut(self, index: int) -> Shortcut | None:
        """Say how the token at this index came to be, if not by the model's usual working."""
        vocabulary = self.pipeline.vocabulary
        word = self.word_of(index)
        token_id = int(self.ids[index])
        if word.part.added is not None:
            return reasons.SPECIAL_TOKEN if vocabulary.special[token_id] else reasons.ADDED_TOKEN
        if token_id == vocabulary.unknown_id:
            return reasons.UNKNOWN_TOKEN
        if vocabulary.notation.is_fallback(vocabulary.spelling(token_id)):
            return reasons.BYTE_FALLBACK
        return self.explainer.shortcut(word)


def _parts_at(parts: list[Part], position: int) -> list[Part]:
    """Return the parts that hold something of the original's character at this position."""
    first = bisect_right(parts, position, key=lambda part: part.end)
    end = bisect_right(parts, position, key=lambda part: part.start)
    return parts[first:end]


def explain(pipeline: Pipeline, text: str, *, parse_special: bool = True) -> Explanation:
    return Explanation(pipeline, trace.record(pipeline, text, parse_special=parse_special))


def explain_around(
    pipeline: Pipeline, text: str, encoding: Encoding, tokens: range, *, parse_special: bool = True
) -> tuple[Explanation, range] | None:
    """Trace only the neighbourhood of some tokens of a long text. Return the trace, and those tokens in it.

    A trace counts only if it has the same tokens at the same places, and the same neighbour on each side.
    """
    with_neighbours = range(max(tokens.start - 1, 0), min(tokens.stop + 1, len(encoding)))
    wanted = _listed(encoding, with_neighbours)
    _, start, _ = wanted[0]
    _, _, end = wanted[-1]
    for low, high in _windows(pipeline, text, encoding, start, end):
        record = trace.record(pipeline, text[low:high], low, parse_special=parse_special)
        traced = _listed(record.encoding, range(len(record.encoding)))
        for at in range(len(traced)):
            if traced[at : at + len(wanted)] == wanted:
                first = at + tokens.start - with_neighbours.start
                return Explanation(pipeline, record), range(first, first + len(tokens))
    return None


def _listed(encoding: Encoding, tokens: range) -> list[tuple[int, int, int]]:
    """Return the ID, start and end of each of these tokens."""
    ids = encoding.ids[tokens.start : tokens.stop].tolist()
    spans = encoding.spans[tokens.start : tokens.stop].tolist()
    return [(token_id, start, end) for token_id, (start, end) in zip(ids, spans, strict=True)]


def _windows(
    pipeline: Pipeline, text: str, encoding: Encoding, start: int, end: int
) -> Iterator[tuple[int, int]]:
    """Yield ranges around this one that should encode alone as they do in the text, smallest first."""
    low = max(start - _SAFE_CUT_REACH, 0)
    high = min(end + _SAFE_CUT_REACH, len(text))
    nearby = text[low:high]
    first = pipeline.splitter.cut_before(nearby, start - low)
    last = pipeline.splitter.cut_after(nearby, end - low + 1)
    starts_safely = first > 0 or low == 0
    ends_safely = last < len(nearby) or high == len(text)
    if starts_safely and ends_safely:
        yield low + first, low + last

    # With no safe cut in reach, any token's edge will usually do. The caller checks.
    starts, ends = encoding.spans.T
    for reach in _FALLBACK_REACHES:
        before = count_below(ends, start - reach)
        after = count_below(starts, end + reach)
        low = int(ends[before - 1]) if before else 0
        high = int(starts[after]) if after < len(encoding) else len(text)
        yield low, high
