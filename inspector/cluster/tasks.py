"""What runs on a worker."""

import hashlib
import pickle
import socket
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from inspector.corpus.shards import Shard
from inspector.errors import InspectorError
from inspector.parallel import reuse_freed_memory
from inspector.progress import Work, finish

T = TypeVar("T")
ShardWork = Callable[[Any, Shard], Work[T]]  # It is given the job, which is the same for every shard.

OTHER_VERSION = "Install this very version of Token Inspector on the scheduler and on every worker."


@cache
def fingerprint() -> str:
    """Tell this version from any other by its code, since a version number does not change with every commit."""
    package = Path(__file__).resolve().parents[1]
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def with_absolute_paths(shard: Shard) -> Shard:
    """A worker was started in a folder of its own."""
    listing = shard.listing
    absolute = replace(
        listing,
        sizes={path.absolute(): size for path, size in listing.sizes.items()},
        source_of={path.absolute(): source for path, source in listing.source_of.items()},
        ranges={path.absolute(): each for path, each in listing.ranges.items()},
    )
    return replace(shard, listing=absolute)


@lru_cache(maxsize=2)
def _job(pickled: bytes) -> Any:
    """A job holds a tokenizer, which is built once for all its shards."""
    return pickle.loads(pickled)


def _refuse_other_files(shard: Shard) -> None:
    """Reading would only skip such a file, and the result would then lack it in silence."""
    for path, size in shard.listing.sizes.items():
        its_range = shard.listing.ranges.get(path)
        try:
            is_same = path.stat().st_size == (its_range.file_size if its_range else size)
        except OSError:
            is_same = False
        if not is_same:
            raise InspectorError(
                f"The worker on {socket.gethostname()} has no {path}, or one of another size. "
                "Every worker needs the same files at the same paths, as on a shared file system."
            )


def run_shard(version: str, work: ShardWork[T], pickled_job: bytes, shard: Shard) -> T:
    """Each task checks the version, since a worker may join at any time."""
    if version != fingerprint():
        raise InspectorError(f"The worker on {socket.gethostname()} has another version. {OTHER_VERSION}")
    _refuse_other_files(shard)
    reuse_freed_memory()
    return finish(work(_job(pickled_job), shard))
