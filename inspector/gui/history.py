"""Undo and redo for the true text. Qt's own would replay what is displayed, which is not the same."""

from dataclasses import dataclass

_MOST_CHARACTERS = 150_000_000


@dataclass(frozen=True)
class TextEdit:
    start: int
    removed: str
    inserted: str

    def reversed(self) -> "TextEdit":
        return TextEdit(self.start, self.inserted, self.removed)


def _continued(last: TextEdit, step: TextEdit) -> TextEdit | None:
    """Return one step for both, if the second goes on typing a word or backspacing."""
    if len(step.inserted) == 1 and not step.removed and step.start == last.start + len(last.inserted):
        return (
            None
            if step.inserted.isspace()
            else TextEdit(last.start, last.removed, last.inserted + step.inserted)
        )
    if len(step.removed) == 1 and not (step.inserted or last.inserted) and step.start + 1 == last.start:
        return TextEdit(step.start, step.removed + last.removed, "")
    return None


class History:
    def __init__(self) -> None:
        self._done: list[TextEdit] = []
        self._undone: list[TextEdit] = []
        self._typing = False
        self._size = 0

    def record(self, step: TextEdit) -> None:
        self._undone.clear()
        if self._typing and (both := _continued(self._done[-1], step)):
            self._done[-1] = both
        else:
            self._done.append(step)
        self._typing = max(len(step.inserted), len(step.removed)) == 1
        self._size += len(step.removed) + len(step.inserted)
        while self._size > _MOST_CHARACTERS and len(self._done) > 1:
            oldest = self._done.pop(0)
            self._size -= len(oldest.removed) + len(oldest.inserted)

    def undo(self) -> TextEdit | None:
        return self._move(self._done, self._undone)

    def redo(self) -> TextEdit | None:
        return self._move(self._undone, self._done)

    def _move(self, source: list[TextEdit], target: list[TextEdit]) -> TextEdit | None:
        self._typing = False
        if not source:
            return None
        target.append(source.pop().reversed())
        return target[-1]
