"""Following an edit without encoding the whole text again."""

from dataclasses import dataclass

from inspector.engine.encoding import Encoding, count_ending_by, count_starting_before, joined, sliced
from inspector.engine.pipeline import Pipeline
from inspector.progress import Work


@dataclass(frozen=True)
class Change:
    """An edit: the range from `start` to `old_end` was replaced by what now runs from `start` to `new_end`."""

    start: int
    old_end: int
    new_end: int

    @property
    def growth(self) -> int:
        return self.new_end - self.old_end

    def shifted(self, distance: int) -> "Change":
        return Change(self.start + distance, self.old_end + distance, self.new_end + distance)

    def then(self, later: "Change") -> "Change":
        """Return one change that covers this one and the next."""
        end = max(self.new_end, later.old_end)  # in the text as it is between the two
        return Change(
            start=min(self.start, later.start), old_end=end - self.growth, new_end=end + later.growth
        )


def affected(pipeline: Pipeline, text: str, change: Change) -> Change:
    """Widen a change to the nearest cuts that are safe both before and after it."""
    splitter = pipeline.splitter
    start = splitter.cut_before(text, change.start - splitter.reach)
    end = splitter.cut_after(text, change.new_end + splitter.reach)
    return Change(start=start, old_end=end - change.growth, new_end=end)


def affected_nearby(pipeline: Pipeline, text: str, change: Change, distance: int) -> Change | None:
    """Like `affected`, but look no further than this, and give None if that is not far enough."""
    low = max(change.start - distance, 0)
    high = min(change.new_end + distance, len(text))
    stretch = affected(pipeline, text[low:high], change.shifted(-low)).shifted(low)
    # A cut close to an edge of the excerpt was judged without the text beyond that edge.
    reach = pipeline.splitter.reach
    start_is_safe = low == 0 or stretch.start >= low + reach
    end_is_safe = high == len(text) or stretch.new_end <= high - reach
    return stretch if start_is_safe and end_is_safe else None


def reencode(
    pipeline: Pipeline, old: Encoding, text: str, stretch: Change, *, parse_special: bool
) -> Work[Encoding]:
    """Return the encoding of the new text, given the old one and the stretch that `affected` names."""
    middle = yield from pipeline.encode_in_steps(
        text[stretch.start : stretch.new_end], parse_special=parse_special, continued=stretch.start > 0
    )
    # A token with an empty span right at a cut, such as an end-of-word mark, belongs to the text before it.
    first = count_ending_by(old, stretch.start) if stretch.start else 0
    last = count_ending_by(old, stretch.old_end) if stretch.new_end < len(text) else len(old)
    head = sliced(old, 0, first)
    tail = sliced(old, last)
    return joined([head, middle, tail], shifts=[0, stretch.start, stretch.growth])


def without_changed(old: Encoding, change: Change) -> Encoding:
    """Return the old tokens that a change did not touch, at their new places."""
    first = count_ending_by(old, change.start)
    last = max(first, count_starting_before(old, change.old_end))
    return joined([sliced(old, 0, first), sliced(old, last)], shifts=[0, change.growth])
