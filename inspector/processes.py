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
_BATCH_SECONDS = 0.04  # The child gathers steps for this long before it sends them.
_POLL_SECONDS = 0.02  # The parent yields at least this often, so that it can be cancelled.
_GRACE_SECONDS = 0.2  # The child has this long to clean up before it is killed.
_NICENESS = 10  # The child gives way to the window.


@dataclass(frozen=True, kw_only=True)
class Steps(Progress):
    """Whatever the process has yielded since the last report, which may be nothing."""

    steps: tuple[Progress, ...] = ()


@dataclass(frozen=True)
class _End:
    """The child's last message: what the work returned, or what it raised."""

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


def _send_steps(connection: Connection, steps: list[Progress]) -> None:
    """Send the steps and wait for the answer. The parent pauses the work by not answering."""
    connection.send(steps)
    connection.recv()


def _relay(connection: Connection, work: Work[Any]) -> _End:
    """Run the work to its end, and send its steps to the parent in batches."""
    steps: list[Progress] = []
    due = 0.0
    while True:
        try:
            steps.append(next(work))
        except StopIteration as end:
            _send_steps(connection, steps)
            return _End(end.value)
        except InspectorError as error:
            return _End(error=error)
        except MemoryError:
            return _End(error=out_of_memory())
        except Exception:
            return _End(error=RuntimeError(f"In a worker process:\n{traceback.format_exc()}"))
        if time.monotonic() >= due:
            _send_steps(connection, steps)
            steps = []
            due = time.monotonic() + _BATCH_SECONDS


def _child(connection: Connection) -> None:
    serve_parent()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    with suppress(EOFError, OSError):  # The parent has hung up, which is how it cancels.
        function, arguments = connection.recv()
        with closing(function(*arguments)) as work:
            connection.send(_relay(connection, work))


def _pickled(value: object) -> bytes:
    """Like `pickle.dumps`, which would hold the GIL for a whole vocabulary.

    Here each part is written through a Python function, and that lets the window's thread run.
    """
    parts: list[bytes] = []
    pickle.dump(value, SimpleNamespace(write=lambda part: parts.append(bytes(part))))
    return b"".join(parts)


def _receive_steps(connection: Connection) -> Work[_End]:
    """Yield Steps until the child ends. While it is silent they are empty, and repeat its last progress."""
    last = Progress("Starting", 0, 0)
    while True:
        if not connection.poll(_POLL_SECONDS):
            yield Steps(last.phase, last.done, last.total, last.unit)
            continue
        message = connection.recv()
        if isinstance(message, _End):
            return message
        if message:
            last = message[-1]
        yield Steps(last.phase, last.done, last.total, last.unit, steps=tuple(message))
        connection.send(None)  # The child waits for this before it goes on.


def in_process(function: Callable[..., Work[T]], *arguments: object) -> Work[T]:
    """Run `function(*arguments)` in a new process, and yield Steps. All of it must be plain data."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_child, args=(theirs,))
    process.start()
    theirs.close()
    try:
        ours.send_bytes(_pickled((function, arguments)))
        end = yield from _receive_steps(ours)
    except (EOFError, OSError):
        raise InspectorError(
            "The worker process ended unexpectedly, most likely for lack of memory. Try again with less input."
        ) from None
    finally:
        ours.close()
        process.join(_GRACE_SECONDS)
        process.kill()
        process.join()
    if end.error:
        raise end.error
    return cast(T, end.result)
