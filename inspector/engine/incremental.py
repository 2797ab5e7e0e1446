"""Following an edit without encoding the whole text again."""

from dataclasses import dataclass

from inspector.engine.encoding import Encoding, count_below, joined, sliced
from inspector.engine.pipeline import Pipeline
from inspector.progress import Work


@dataclass(frozen=True)
class Change:
    """The range from `start` to `old_end` was replaced by what now runs from `start` to `new_end`."""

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
        end = max(self.new_end, later.old_end)
        return Change(min(self.start, later.start), end - self.growth, end + later.growth)


def affected(pipeline: Pipeline, text: str, change: Change) -> Change:
    """Widen a change to the nearest cuts that are safe both before and after it."""
    splitter = pipeline.splitter
    start = splitter.cut_before(text, change.start - splitter.reach)
    end = splitter.cut_after(text, change.new_end + splitter.reach)
    return Change(start, end - change.growth, end)


def affected_nearby(pipeline: Pipeline, text: str, change: Change, distance: int) -> Change | None:
    """Like `affected`, but look no further than this, and give None if that is not far enough."""
    low, high = max(change.start - distance, 0), min(change.new_end + distance, len(text))
    near = affected(pipeline, text[low:high], change.shifted(-low)).shifted(low)
    reach = pipeline.splitter.reach
    clear = (low == 0 or near.start >= low + reach) and (high == len(text) or near.new_end <= high - reach)
    return near if clear else None


def reencode(
    pipeline: Pipeline, old: Encoding, text: str, stretch: Change, *, parse_special: bool
) -> Work[Encoding]:
    """Return the encoding of the new text, given the old one and the stretch that `affected` names."""
    middle = yield from pipeline.encode_in_steps(
        text[stretch.start : stretch.new_end], parse_special=parse_special, continued=stretch.start > 0
    )
    # A token with an empty span right at a cut, such as an end-of-word mark, belongs to the text before it.
    first = count_below(old.spans[:, 1], stretch.start + 1) if stretch.start else 0
    last = count_below(old.spans[:, 1], stretch.old_end + 1) if stretch.new_end < len(text) else len(old)
    return joined([sliced(old, 0, first), middle, sliced(old, last)], [0, stretch.start, stretch.growth])


def without_changed(old: Encoding, change: Change) -> Encoding:
    """Return the old tokens that a change did not touch, at their new places."""
    first = count_below(old.spans[:, 1], change.start + 1)
    last = max(first, count_below(old.spans[:, 0], change.old_end))
    return joined([sliced(old, 0, first), sliced(old, last)], [0, change.growth])
