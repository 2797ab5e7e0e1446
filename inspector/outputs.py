"""Writing files so that a crash loses nothing, and so that nothing is written where it must not be."""

import glob
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from inspector import paths
from inspector.display import file_size
from inspector.errors import InspectorError
from inspector.progress import Progress, Work

_TEMPORARY_ENDING = ".token-inspector.tmp"
_BYTES_PER_SYNC = 128 * 2**20


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write into advice."""
    try:
        yield
    except OSError as error:
        raise InspectorError(
            f"{path} cannot be written: {error.strerror or error}. Choose another place, or free some space."
        ) from None


def refuse_inputs(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to replace a file that the result is made from, under whatever name it is given."""
    existing = {identity: target for target in targets if (identity := _identity(target))}
    if not existing:
        return
    for path in inputs:
        if (identity := _identity(path)) in existing:
            raise InspectorError(
                f"{existing[identity]} is also an input. Choose another place for the output."
            )


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def refuse_hub_cache(folder: Path) -> None:
    if paths.is_in_hub_cache(folder):
        raise InspectorError(
            f"{folder} is in Hugging Face's cache, which other programs take to be as it was downloaded. "
            "Choose a place of your own."
        )


def refuse_unless_file(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InspectorError(f"{path} cannot be written: it is a folder or a device. Choose another place.")


def refuse_if_no_room(path: Path, size: int) -> None:
    folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
    with writing(path):
        free = shutil.disk_usage(folder).free
    if free < size:
        raise InspectorError(
            f"{path} needs {file_size(size)}, and its disk has {file_size(free)} free. "
            "Free some space, or choose another place."
        )


def file_behind(path: Path) -> Path:
    """Return the file that writing to a path replaces.

    That is the far end of a symbolic link, so that the link survives. A link into a hub cache is itself replaced.
    """
    if path.is_symlink() and not paths.is_in_hub_cache(path):
        return Path(os.path.realpath(path))
    return path


def to_disk(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


def stream_to_disk(file: IO[bytes], blocks: Iterable[bytes], progress: Progress) -> Work[Progress]:
    """Write the blocks, and count their bytes on from `progress`.

    A thread sends what is written to the disk while the next blocks are made. One sync at the end would take as
    long again as the writing, with no progress and no way to cancel.
    """
    with ThreadPoolExecutor(1) as thread:
        syncing = None
        unsynced = 0
        for block in blocks:
            unsynced += file.write(block)
            if unsynced >= _BYTES_PER_SYNC:
                if syncing:
                    syncing.result()  # The system reports a failed write only once, so no result is dropped.
                syncing = thread.submit(os.fsync, file.fileno())
                unsynced = 0
            progress = replace(progress, done=progress.done + len(block))
            yield progress
        if syncing:
            syncing.result()
    to_disk(file)
    return progress


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Give a file to write, which takes the path's place, and its mode, only if all goes well."""
    refuse_hub_cache(path.parent)
    with writing(path):
        refuse_unless_file(path)
        target = file_behind(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = place_aside(target)
        try:
            with temporary.open("xb") as file:
                if target.exists() and not target.is_symlink():
                    shutil.copymode(target, temporary)
                yield file
                to_disk(file)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def place_aside(target: Path) -> Path:
    """Return a free name beside a file or a folder, under which to put it together."""
    _clear_leftovers(target)
    return target.with_name(f".{target.name}.{os.urandom(4).hex()}-{os.getpid()}{_TEMPORARY_ENDING}")


def _clear_leftovers(target: Path) -> None:
    """Remove what a killed program left when it was writing this file. Each is named for its process."""
    for leftover in target.parent.glob(f".{glob.escape(target.name)}.*{_TEMPORARY_ENDING}"):
        import psutil  # slow to import, and there are seldom leftovers

        process = leftover.name.removesuffix(_TEMPORARY_ENDING).rpartition("-")[2]
        with suppress(OSError, ValueError, OverflowError):
            if psutil.pid_exists(int(process)):
                continue
            if leftover.is_dir():
                shutil.rmtree(leftover)
            else:
                leftover.unlink()


def write_files(contents: Mapping[Path, bytes | Iterable[bytes]]) -> None:
    """Replace none of the files until all are complete."""
    with ExitStack() as stack:
        for path, content in contents.items():
            file = stack.enter_context(replacing(path))
            file.writelines([content] if isinstance(content, bytes) else content)
            to_disk(file)
