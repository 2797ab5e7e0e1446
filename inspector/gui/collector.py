"""Garbage collection on the UI thread alone.

Python collects on whichever thread happens to allocate. If the garbage holds a Qt object, a worker then destroys it,
and the program crashes.
"""

import gc

from PySide6.QtCore import QObject, QTimer

_POLL_MS = 200
# A full collection stops every thread for some 60 ms, and at Python's own rate one vocabulary would set off several.
_NEW_OBJECTS_PER_COLLECTION = 50_000
_COLLECTIONS_PER_OLDER_ONE = 10


class Collector(QObject):
    """It takes the place of Python's automatic collection, until it is stopped."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._collections = 0
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._collect_if_due)
        self._timer.start()
        gc.disable()

    def stop(self) -> None:
        self._timer.stop()
        gc.enable()

    def _collect_if_due(self) -> None:
        new_objects = gc.get_count()[0]
        if new_objects < _NEW_OBJECTS_PER_COLLECTION:
            return
        self._collections += 1
        if self._collections % _COLLECTIONS_PER_OLDER_ONE**2 == 0:
            gc.collect(2)
        elif self._collections % _COLLECTIONS_PER_OLDER_ONE == 0:
            gc.collect(1)
        else:
            gc.collect(0)
