"""Undo and redo for the true text. Qt's own would replay what is displayed, which is not the same."""

from dataclasses import dataclass

_MAX_CHARACTERS = 150_000_000  # Past this, the oldest steps are forgotten.


@dataclass(frozen=True)
class TextEdit:
    """One step of editing: at `start`, one text was removed and another inserted."""

    start: int
    removed: str
    inserted: str

    @property
    def size(self) -> int:
        return len(self.removed) + len(self.inserted)

    def reversed(self) -> "TextEdit":
        return TextEdit(self.start, self.inserted, self.removed)


def _continued(last: TextEdit, step: TextEdit) -> TextEdit | None:
    """Return one step for both, if the second goes on typing a word or backspacing."""
    types_one = len(step.inserted) == 1 and not step.removed
    if types_one and step.start == last.start + len(last.inserted):
        if step.inserted.isspace():
            return None
        return TextEdit(last.start, last.removed, last.inserted + step.inserted)
    deletes_one = len(step.removed) == 1 and not step.inserted
    if deletes_one and not last.inserted and step.start + 1 == last.start:
        return TextEdit(step.start, step.removed + last.removed, "")
    return None


class History:
    """The steps that can be undone and redone. `undo` and `redo` return the edit to apply, if any."""

    def __init__(self) -> None:
        self._done: list[TextEdit] = []
        self._undone: list[TextEdit] = []
        self._typing = False  # whether the last step was one keystroke, which the next may continue
        self._size = 0  # the characters in both lists

    def record(self, step: TextEdit) -> None:
        self._size -= sum(undone.size for undone in self._undone)
        self._undone.clear()
        if self._typing and (both := _continued(self._done[-1], step)):
            self._done[-1] = both
        else:
            self._done.append(step)
        self._typing = max(len(step.inserted), len(step.removed)) == 1
        self._size += step.size
        while self._size > _MAX_CHARACTERS and len(self._done) > 1:
            self._size -= self._done.pop(0).size

    def undo(self) -> TextEdit | None:
        return self._move(self._done, self._undone)

    def redo(self) -> TextEdit | None:
        return self._move(self._undone, self._done)

    def _move(self, source: list[TextEdit], target: list[TextEdit]) -> TextEdit | None:
        """Move the last step to the other list, reversed, and return it."""
        self._typing = False
        if not source:
            return None
        target.append(source.pop().reversed())
        return target[-1]
