"""The connection to a Dask scheduler, with its failures put into words."""

import pickle
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, TypeVar

from inspector.cluster import tasks
from inspector.cluster.folding import Fold
from inspector.cluster.tasks import OTHER_VERSION, ShardWork
from inspector.corpus.shards import Shard
from inspector.errors import InspectorError
from inspector.progress import Progress, Work

T = TypeVar("T")

WORKERLESS_SECONDS = 30  # A worker that has died is given this long to come back.
_POLL_SECONDS = 0.02
_COUNT_WORKERS_SECONDS = 1
# So many shards under way keep the workers busy, and the scheduler's list short.
_SHARDS_PER_THREAD = 3


@contextmanager
def connected(address: str, phase: str, total_bytes: int) -> Iterator["Cluster"]:
    """Leaving the context cancels whatever is still running."""
    try:
        from inspector.cluster import dask_client
    except ImportError:
        raise InspectorError(
            'A cluster needs Dask. In the project\'s folder, run: pip install ".[cluster]"'
        ) from None
    client = dask_client.connect(address)
    try:
        yield Cluster(client, address, Progress(phase, 0, total_bytes, "bytes"))
    except dask_client.KilledWorker:
        raise InspectorError(
            "Several workers died on one shard, most likely for lack of memory. "
            "Give each worker more, or fewer threads."
        ) from None
    except (CancelledError, ConnectionError, TimeoutError, dask_client.CommClosedError):
        raise InspectorError(
            f"The connection to the scheduler at {address} was lost. Start the work again."
        ) from None
    finally:
        client.close()


class Cluster:
    """One piece of work on a cluster. If a worker dies, Dask runs its shards again on another."""

    def __init__(self, client: Any, address: str, progress: Progress) -> None:
        self._client = client
        self._address = address
        self._progress = progress
        self._done_bytes = 0
        self._threads = 0
        self._counted_at = 0.0
        self._had_workers_at = time.monotonic()

    def folded(
        self, work: ShardWork[T], job: object, shards: Iterable[Shard], combine: Callable[[list[T]], T]
    ) -> Work[T]:
        """Return the sum of the shards' results. It is added up on the cluster, so only the sum comes back."""
        fold: Fold[Any] = Fold(lambda parts: self._client.submit(combine, parts, pure=False))
        for step in self._submitted(work, job, shards, fold.add):
            if isinstance(step, Progress):
                yield step
        total = fold.result()
        yield from self._waiting_for(total)
        result: T = total.result()
        return result

    def in_order(self, work: ShardWork[T], job: object, shards: Iterable[Shard]) -> Iterator[T | Progress]:
        """Yield each shard's result, and progress while there is none."""
        for step in self._submitted(work, job, shards, lambda _: None):
            yield step if isinstance(step, Progress) else step.result()

    def _submitted(
        self, work: ShardWork[T], job: object, shards: Iterable[Shard], take: Callable[[Any], None]
    ) -> Iterator[Any]:
        """Yield each shard's future once it is done, and progress meanwhile. `take` gets each one at its start."""
        with warnings.catch_warnings():
            # Dask advises scattering anything so large, but what is scattered is lost with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            pickled_job = self._client.submit(bytes, pickle.dumps(job), pure=False)
        running: deque[tuple[Any, int]] = deque()
        for shard in shards:
            arguments = (tasks.fingerprint(), work, pickled_job, tasks.with_absolute_paths(shard))
            future = self._client.submit(tasks.run_shard, *arguments, pure=False)
            take(future)
            running.append((future, shard.size))
            self._count_workers()
            while len(running) > self._threads * _SHARDS_PER_THREAD:
                yield from self._finishing(*running.popleft())
        while running:
            yield from self._finishing(*running.popleft())

    def _finishing(self, future: Any, size: int) -> Iterator[Any]:
        yield from self._waiting_for(future)
        self._done_bytes += size
        yield future

    def _waiting_for(self, future: Any) -> Work[None]:
        progress = self._progress
        while True:
            phase = progress.phase if self._count_workers() else "Waiting for a worker"
            yield Progress(phase, self._done_bytes, progress.total, progress.unit)
            if future.done():
                break
            time.sleep(_POLL_SECONDS)
        if future.status == "error":
            raise _in_words(future.exception())

    def _count_workers(self) -> int:
        """Return how many threads the workers have, asking the scheduler only now and then."""
        now = time.monotonic()
        if now - self._counted_at > _COUNT_WORKERS_SECONDS:
            if self._client.status != "running":
                raise ConnectionError
            self._threads = sum(self._client.nthreads().values())
            self._counted_at = now
        if self._threads:
            self._had_workers_at = now
        elif now - self._had_workers_at > WORKERLESS_SECONDS:
            raise InspectorError(
                f'The scheduler at {self._address} has no workers. Start some with "dask worker {self._address}".'
            )
        return self._threads


def _in_words(error: BaseException) -> BaseException:
    """A machine that lacks our code, or has other code, fails before our own check of the version can run."""
    is_about_code = (
        isinstance(error, ImportError | pickle.UnpicklingError) or "deserializ" in str(error).lower()
    )
    if is_about_code or (isinstance(error, AttributeError) and "inspector" in str(error)):
        return InspectorError(f"A machine of the cluster could not load the task. {OTHER_VERSION}")
    if isinstance(error, MemoryError):
        return InspectorError("A worker ran out of memory. Give each worker more, or fewer threads.")
    return error
