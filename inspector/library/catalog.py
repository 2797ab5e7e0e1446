"""From what a user types or picks to a Checkpoint."""

import os
import re
from dataclasses import replace
from pathlib import Path

from inspector import paths
from inspector.chat import built_in
from inspector.checkpoint import reading
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.engine.stages.patterns import Pattern
from inspector.errors import InspectorError
from inspector.findings import Finding
from inspector.formats.presets import NeedsPreset, Preset
from inspector.formats.table import FORMATS, USUAL_NAMES
from inspector.formats.templates import ChatTemplate
from inspector.formats.tiktoken.known_files import RANK_PRESETS
from inspector.formats.tiktoken.ranks import family_name
from inspector.library import baselines, found, hub_cache, ollama, remotes
from inspector.library.remotes import Remote
from inspector.progress import Work, finish

STARTER = "starter"
_STARTER_NOTICE = "The Starter is a demonstration. Its counts are not those of any real model."
_FILE_ENDINGS = (
    *(Path(name).suffix for name in USUAL_NAMES),
    *(ending for format in FORMATS for ending in format.endings),
)


def _remote(source: paths.StrPath) -> Remote | None:
    """Only a `str` can be a name, and anything that could be a mistyped path is kept off the network."""
    if not isinstance(source, str) or source.lower().endswith(_FILE_ENDINGS):
        return None
    return None if os.path.lexists(source.partition("/")[0] or "/") else remotes.named(source)


def _local_copy(remote: Remote) -> Path | None:
    if remote.is_downloaded:
        return remote.folder
    if remote.repository:
        return hub_cache.in_hub_cache(remote.repository)
    cached = found.in_tiktoken_cache(remote.url)
    return cached if cached.is_file() else None


def to_download(source: paths.StrPath) -> Remote | None:
    remote = _remote(source)
    return None if remote is None or _local_copy(remote) else remote


def download(remote: Remote) -> Work[None]:
    from inspector.library import downloads  # huggingface_hub is slow to import

    return downloads.download(remote)


def read(
    source: paths.StrPath, preset: str | None = None, *, lenient: bool = False, text: str | None = None
) -> Checkpoint:
    """Read a file, a folder or a name. A name is downloaded if there is no copy on this machine.

    A baseline is fitted to the text.
    """
    if isinstance(source, str) and source in baselines.TITLES and not os.path.lexists(source):
        if text is None and source != "byte":
            raise InspectorError(
                f'The {source} baseline has to be fitted to some text. Train it, with the model "{source}".'
            )
        return baselines.fitted(source, text or "")
    if isinstance(source, str) and source.lower() == STARTER:
        return _starter(preset)
    if manifest := ollama.manifest_for(source):
        return ollama.read(manifest, preset, lenient=lenient)
    if remote := _remote(source):
        if not _local_copy(remote):
            finish(download(remote))
        checkpoint = reading.read(
            _local_copy(remote) or remote.folder, preset or remote.preset, lenient=lenient
        )
        return replace(checkpoint, name=remote.name)
    path = Path(source).expanduser()
    if isinstance(source, str) and path.name == source and not path.suffix and not os.path.lexists(path):
        names = ", ".join(["Starter", *(remote.name for remote in remotes.WELL_KNOWN)])
        raise InspectorError(
            f"There is no such file or tokenizer as {quoted(source)}. "
            f"Give a path, a hub ID like owner/model, or one of {names}."
        )
    return reading.read(path, preset, lenient=lenient)


def _starter(preset: str | None) -> Checkpoint:
    checkpoint = reading.read(paths.resources() / STARTER, preset)
    stops = (checkpoint.role_id("eos"), checkpoint.definition.id_of("<|im_end|>"))
    return replace(
        checkpoint.with_template(ChatTemplate(built_in.read("ChatML").text, "built into the Starter")),
        name="Starter",
        notices=(_STARTER_NOTICE,),
        stop_ids=tuple(token_id for token_id in stops if token_id is not None),
    )


def check(source: paths.StrPath, preset: str | None = None) -> Work[list[Finding]]:
    """Check a source, even if it is too broken to open."""
    from inspector.checks import run  # Programs that only encode start sooner without it.

    split = Preset.of(preset).split
    if re.fullmatch(r"[\w-]+", split) and family_name(split) not in RANK_PRESETS:
        Pattern.named_or_written(
            split
        )  # A mistyped name is no fault of the tokenizer's, so it is raised here.

    def is_finding(error: InspectorError) -> bool:
        """A source that is not there, or that needs a preset, is the caller's to mend."""
        return os.path.lexists(Path(source).expanduser()) and not isinstance(error, NeedsPreset)

    return (yield from run.check_even_if_broken(lambda: read(source, preset, lenient=True), is_finding))
