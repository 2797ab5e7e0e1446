"""Fetching the embedding tables of a model on the hub, and none of its other weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import quote

from inspector import outputs
from inspector.checkpoint.whole import Checkpoint
from inspector.display import file_size, listed, quoted
from inspector.errors import InspectorError
from inspector.formats.source import Source
from inspector.library import hub_files, names_or_paths
from inspector.library.remotes import Remote
from inspector.progress import Progress, Work
from inspector.weights import safetensors_file, tables, weight_files
from inspector.weights.safetensors_file import INDEX_ENDING, LENGTH_BYTES
from inspector.weights.tensor import Tensor
from inspector.weights.weight_files import NoWeights

_VERSION = "1"
_OPENING_BYTES = 256


@dataclass(frozen=True)
class Fetch:
    """The tables to fetch. They are kept as one safetensors file, which grows by appending."""

    remote: Remote
    folder_url: str  # It names a commit.
    tensors: list[Tensor]  # Each has only the name of its file for a path.

    @property
    def header(self) -> bytes:
        metadata = {"token_inspector": _VERSION, "source": self.folder_url.rpartition("/resolve/")[2]}
        return safetensors_file.written_header([(tensor, tensor.size) for tensor in self.tensors], metadata)

    @property
    def size(self) -> int:
        return sum(tensor.size for tensor in self.tensors)

    @property
    def partial_file(self) -> Path:
        return self.remote.tables_file.with_suffix(".part")

    @property
    def fetched(self) -> int:
        """How many bytes an earlier try left. Those of another commit are of no use."""
        header = self.header
        if not self.partial_file.is_file():
            return 0
        with outputs.writing(self.partial_file), self.partial_file.open("rb") as file:
            count = self.partial_file.stat().st_size - len(header)
            return count if file.read(len(header)) == header and count <= self.size else 0

    def describe(self) -> str:
        names = listed([tensor.name for tensor in self.tensors])
        left = f", of which {file_size(self.size - self.fetched)} are left" if self.fetched else ""
        return f"The tables of {self.remote.name} ({names}) are a download of {file_size(self.size)}{left}."


def to_fetch(checkpoint: Checkpoint) -> Remote | None:
    """Return the model whose tables have to be fetched first, if this is one on the hub and they are not here."""
    if not checkpoint.hub_name or checkpoint.fetched_tables:
        return None
    try:  # The hub's cache may hold the whole model, or only some of its shards.
        weight_files.tensors_in(checkpoint.origin.weights if checkpoint.origin else ())
    except InspectorError:
        return names_or_paths.remote_for(checkpoint.hub_name)
    return None


def plan_fetch(remote: Remote, token_count: int, chosen: str | None = None) -> Work[Fetch]:
    """Read the headers over the network. `chosen` names the input table, where its name is none that we know."""
    from inspector.library import downloads  # huggingface_hub is slow to import

    yield Progress(f"Looking up {remote.name}", 0, 0)
    folder_url, paths = yield from downloads.listing(remote)
    names = [name for name in hub_files.inside(remote.subfolder, paths) if "/" not in name]
    main = weight_files.main_name(names)
    if main is None:
        raise NoWeights(
            weight_files.pickle_advice(names) or f"{remote.name} has no safetensors weights on the hub."
        )
    shards = [main]
    if main.lower().endswith(INDEX_ENDING):
        index = yield from downloads.fetch(remote, f"{folder_url}/{quote(main)}", main)
        shards = _shards_with_tables(safetensors_file.shards_in(Source(Path(main), index)), chosen)
    tensors: dict[str, Tensor] = {}
    for number, shard in enumerate(shards):
        yield Progress("Reading the list of tensors", number, len(shards), "files")
        tensors |= _header(remote, folder_url, shard).tensors
    return Fetch(remote, folder_url, tables.find_tables(tensors, token_count, chosen).tensors)


def _shards_with_tables(shards: dict[str, str], chosen: str | None) -> list[str]:
    """With no table by a known name, every shard is looked at, so that the user can pick one."""
    endings = (*tables.INPUT_NAMES, *tables.OUTPUT_NAMES, *tables.BIAS_NAMES)
    has_input = chosen in shards or any(tables.has_name(name, tables.INPUT_NAMES) for name in shards)
    wanted = (name for name in shards if not has_input or name == chosen or tables.has_name(name, endings))
    return sorted({shards[name] for name in wanted})


def _stream(remote: Remote, folder_url: str, name: str, start: int, stop: int) -> Iterator[bytes]:
    from inspector.library import downloads

    return downloads.stream_range(remote, f"{folder_url}/{quote(name)}", start, stop)


def _header(remote: Remote, folder_url: str, name: str) -> safetensors_file.Header:
    opening = b"".join(_stream(remote, folder_url, name, 0, _OPENING_BYTES))
    end = LENGTH_BYTES + safetensors_file.header_length(opening, Path(name))
    data = b"".join(_stream(remote, folder_url, name, 0, end))
    return safetensors_file.parse_header(data[LENGTH_BYTES:], Path(name))


def fetch_tables(fetch: Fetch) -> Work[Path]:
    """Go on from where an earlier try ended. Return the file, once it is complete."""
    import filelock  # slow to import

    partial = fetch.partial_file
    try:
        with outputs.writing(partial):
            partial.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(partial.with_suffix(".lock"), timeout=0):
            done = fetch.fetched
            with outputs.writing(partial):
                with partial.open("ab" if done else "wb") as file:
                    file.write(b"" if done else fetch.header)
                    yield from _append(fetch, file, done)
                    outputs.to_disk(file)
                return partial.replace(fetch.remote.tables_file)
    except filelock.Timeout:
        raise InspectorError(
            f"Another program is fetching the tables of {fetch.remote.name}. Try again when it is done."
        ) from None


def _append(fetch: Fetch, file: IO[bytes], done: int) -> Work[None]:
    end = 0  # of the tensor at hand, among the bytes of them all
    for tensor in fetch.tensors:
        end += tensor.size
        if done >= end:
            continue
        stop = tensor.start + tensor.size
        for chunk in _stream(fetch.remote, fetch.folder_url, tensor.path.name, stop - (end - done), stop):
            file.write(chunk)
            done += len(chunk)
            yield Progress("Downloading the tables", done, fetch.size, "bytes")
        if done < end:
            raise InspectorError(
                f"{tensor.path.name} of {fetch.remote.name} ended in the middle of {quoted(tensor.name)}. "
                "What has arrived is kept, so try again."
            )
