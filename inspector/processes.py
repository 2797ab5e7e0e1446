"""Work in a process of its own, where it cannot hold up the window's thread and can always be stopped."""

import multiprocessing
import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from inspector.errors import InspectorError, out_of_memory
from inspector.progress import Progress, Work

T = TypeVar("T")
_BATCH_SECONDS, _POLL_SECONDS, _GRACE_SECONDS = 0.04, 0.02, 0.2


@dataclass(frozen=True, kw_only=True)
class Steps(Progress):
    """Whatever the process has yielded since the last report, which may be nothing."""

    steps: tuple[Progress, ...] = ()


@dataclass(frozen=True)
class _End:
    result: Any = None
    error: Exception | None = None


def serve_parent() -> None:
    """Make this process end when its parent does, and leave Ctrl-C to the parent."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _relay(connection: Connection, work: Work[Any]) -> _End:
    steps: list[Progress] = []
    due = 0.0
    while True:
        try:
            steps.append(next(work))
        except StopIteration as end:
            connection.send(steps)
            connection.recv()
            return _End(end.value)
        except InspectorError as error:
            return _End(error=error)
        except MemoryError:
            return _End(error=out_of_memory())
        except Exception:
            return _End(error=RuntimeError(f"In a worker process:\n{traceback.format_exc()}"))
        if time.monotonic() >= due:
            connection.send(steps)
            connection.recv()  # The parent pauses the work by not answering.
            steps, due = [], time.monotonic() + _BATCH_SECONDS


def _child(connection: Connection) -> None:
    serve_parent()
    if hasattr(os, "nice"):
        os.nice(10)
    with suppress(EOFError, OSError):  # The parent has hung up, which is how it cancels.
        function, arguments = connection.recv()
        with closing(function(*arguments)) as work:
            connection.send(_relay(connection, work))


def _pickled(value: object) -> bytes:
    """Each call back into Python lets the window's thread run, where `dumps` would stop it for a whole vocabulary."""
    parts: list[bytes] = []
    pickle.dump(value, SimpleNamespace(write=lambda part: parts.append(bytes(part))))
    return b"".join(parts)


def in_process(function: Callable[..., Work[T]], *arguments: object) -> Work[T]:
    """Run `function(*arguments)` in a new process, and yield Steps. All of it must be plain data."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_child, args=(theirs,))
    process.start()
    theirs.close()
    last = Progress("Starting", 0, 0)
    try:
        ours.send_bytes(_pickled((function, arguments)))
        while not isinstance(message := ours.recv() if ours.poll(_POLL_SECONDS) else None, _End):
            last = message[-1] if message else last
            yield Steps(last.phase, last.done, last.total, last.unit, steps=tuple(message or ()))
            if message is not None:
                ours.send(None)
    except (EOFError, OSError):
        raise InspectorError(
            "The worker process ended unexpectedly, most likely for lack of memory. Try again with less input."
        ) from None
    finally:
        ours.close()
        process.join(_GRACE_SECONDS)
        process.kill()
        process.join()
    if message.error:
        raise message.error
    return cast(T, message.result)
