"""A rewrite's edits as a difference to show. Nothing has to be matched up, so the text can be of any size."""

from collections.abc import Iterator, Sequence

from inspector.analysis import diffs
from inspector.analysis.diffs import DiffLine, Run
from inspector.engine.pieces import TextEdit

_CONTEXT = 60  # characters on either side of an edit
_MAX_GROUPED_EDITS = 24  # so that what is removed and what takes its place are on screen together


def _groups(text: str, edits: Sequence[TextEdit]) -> Iterator[list[TextEdit]]:
    """Yield the edits that are shown together: those near one another, with no untouched line end between."""
    group: list[TextEdit] = []
    for edit in edits:
        if group:
            gap_start = group[-1][1]
            gap_end = edit[0]
            is_far = gap_end - gap_start > 2 * _CONTEXT or "\n" in text[gap_start:gap_end]
            if is_far or len(group) == _MAX_GROUPED_EDITS:
                yield group
                group = []
        group.append(edit)
    if group:
        yield group


def _hunk(text: str, group: list[TextEdit], earliest: int, latest: int) -> Iterator[DiffLine]:
    """Show a group of edits in its lines, going no further than the edits before and after it."""
    first = group[0][0]
    last = group[-1][1]
    before = text[max(first - _CONTEXT, earliest) : first].rpartition("\n")[2]
    after = text[last : min(last + _CONTEXT, latest)].partition("\n")[0]
    start = first - len(before)
    end = last + len(after)
    old = [Run("…")] if start and text[start - 1] != "\n" else []
    new = [*old]
    position = start
    for edit_start, edit_end, replacement in group:
        kept = Run(text[position:edit_start])
        old += [kept, Run(text[edit_start:edit_end], changed=True)]
        new += [kept, Run(replacement, changed=True)]
        position = edit_end
    ending = Run(after if text[end : end + 1] in ("", "\n") else f"{after}…")
    yield from diffs.lines_of(diffs.REMOVED, [*old, ending])
    yield from diffs.lines_of(diffs.ADDED, [*new, ending])


def difference(text: str, edits: Sequence[TextEdit], shown: int) -> list[DiffLine]:
    """Return the lines that show the first `shown` edits."""
    groups = list(_groups(text, edits[:shown]))
    limit = edits[shown][0] if len(edits) > shown else len(text)
    next_starts = [*(group[0][0] for group in groups[1:]), limit]
    lines = []
    line_number = 1
    counted_to = 0
    earliest = 0
    for group, latest in zip(groups, next_starts, strict=False):
        line_number += text.count("\n", counted_to, group[0][0])
        counted_to = group[0][0]
        lines += [diffs.heading(f"Line {line_number:,}"), *_hunk(text, group, earliest, latest)]
        earliest = group[-1][1]
    return lines
