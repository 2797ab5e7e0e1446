"""From what a user types or picks to a Checkpoint."""

import logging
import os
import re
from dataclasses import replace
from pathlib import Path

from inspector import paths
from inspector.chat import built_in
from inspector.checkpoint import reading
from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless, listed
from inspector.engine.stages.patterns import Pattern
from inspector.errors import InspectorError
from inspector.findings import Finding
from inspector.formats import detect
from inspector.formats.presets import NeedsPreset, Preset
from inspector.formats.source import Folder
from inspector.formats.templates import ChatTemplate
from inspector.formats.tiktoken.known_files import RANK_PRESETS
from inspector.formats.tiktoken.ranks import family_name
from inspector.library import baselines, found, hub_cache, hub_files, names_or_paths, ollama
from inspector.library.remotes import Remote
from inspector.progress import Work, finish

STARTER = "starter"
_STARTER_NOTICE = "The Starter is a demonstration. Its counts are not those of any real model."


def _complete_copy(remote: Remote) -> Path | None:
    """Return the folder of our own download, or the tokenizer's file in another library's cache."""
    if remote.is_downloaded:
        return remote.folder
    if remote.repository:
        cached = hub_cache.find(remote)
        return cached.main if cached and cached.is_complete else None
    file = found.in_tiktoken_cache(remote.url)
    return file if file.is_file() else None


def _to_open(remote: Remote, copy: Path) -> Path:
    """Prefer a repository's folder, so that its class has a say, unless it is unclear which file leads there."""
    if not remote.repository:
        return copy
    folder = Folder.on_disk(copy.parent if copy.is_file() else copy)
    if remote.file:
        return folder.path / remote.file
    if len(detect.leading_files(folder)) == 1:
        return folder.path
    names = hub_files.main_files(folder.sources)
    return folder.path / names[0] if names else copy


def _partial_notice(cached: hub_cache.Cached) -> str:
    doubts = ["may be of another revision"] if cached.is_other_revision else []
    if cached.missing:
        doubts.append(f"may lack {listed(cached.missing, most=10)}")
    return f"This copy from Hugging Face's cache {', and '.join(doubts)}."


def to_download(source: paths.StrPath) -> Remote | None:
    remote = names_or_paths.remote_for(source)
    return None if remote is None or _complete_copy(remote) else remote


def download(remote: Remote) -> Work[str]:
    """Fetch a tokenizer. If that fails and a partial copy can stand in, return a notice of what may be missing."""
    from inspector.library import downloads  # huggingface_hub is slow to import

    try:
        yield from downloads.download(remote)
    except InspectorError as error:
        cached = hub_cache.find(remote) if remote.repository else None
        if cached is None:
            raise
        reason = "The hub cannot be reached for the rest." if isinstance(error, downloads.Offline) else error
        return f"{_partial_notice(cached)} {reason}"
    return ""


def _read_remote(
    source: str, remote: Remote, preset: str | None, *, lenient: bool, partial_notice: str
) -> Checkpoint:
    if not (partial_notice or _complete_copy(remote)):
        partial_notice = finish(download(remote))
        if partial_notice:
            logging.getLogger("inspector").warning("%s: %s", remote.name, harmless(partial_notice))
    cached = hub_cache.find(remote) if partial_notice else None
    copy = cached.main if cached else _complete_copy(remote)
    path = _to_open(remote, copy or remote.folder)
    try:
        checkpoint = reading.read(path, preset or remote.preset, lenient=lenient)
    except InspectorError as error:
        if partial_notice:
            error.args = (f"{error} {partial_notice}",)
        raise
    checkpoint = replace(checkpoint, name=remote.name, hub_name=source if remote.repository else "")
    if remote.tables_file.is_file():
        checkpoint = replace(checkpoint, fetched_tables=remote.tables_file)
    return _with_notice(checkpoint, partial_notice)


def _read_path(path: Path, preset: str | None, *, lenient: bool) -> Checkpoint:
    checkpoint = reading.read(path, preset, lenient=lenient)
    if checkpoint.origin and (missing := hub_cache.missing_beside(checkpoint.origin.main)):
        notice = _partial_notice(hub_cache.Cached(checkpoint.origin.main, missing))
        return _with_notice(checkpoint, f"{notice} Open it by its hub ID to fetch the rest.")
    return checkpoint


def _with_notice(checkpoint: Checkpoint, notice: str) -> Checkpoint:
    return replace(checkpoint, notices=(notice, *checkpoint.notices)) if notice else checkpoint


def read(
    source: paths.StrPath,
    preset: str | None = None,
    *,
    lenient: bool = False,
    text: str | None = None,
    partial_notice: str = "",
) -> Checkpoint:
    """Read a file, a folder or a name. A name is downloaded if there is no complete copy on this machine.

    A baseline is fitted to the text. A caller that has run `download` passes on the `partial_notice` that it
    returned, so that a failed download is not tried twice.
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
    if remote := names_or_paths.remote_for(source):
        return _read_remote(str(source), remote, preset, lenient=lenient, partial_notice=partial_notice)
    names_or_paths.refuse_unknown(source)
    return _read_path(Path(source).expanduser(), preset, lenient=lenient)


def _starter(preset: str | None) -> Checkpoint:
    checkpoint = reading.read(paths.resources() / STARTER, preset)
    stops = (checkpoint.role_id("eos"), checkpoint.definition.id_of("<|im_end|>"))
    return replace(
        checkpoint.with_template(ChatTemplate(built_in.read("ChatML").text, "built into the Starter")),
        name="Starter",
        notices=(_STARTER_NOTICE,),
        stop_ids=tuple(token_id for token_id in stops if token_id is not None),
    )


def check(
    source: paths.StrPath, preset: str | None = None, *, partial_notice: str = ""
) -> Work[list[Finding]]:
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

    def read_leniently() -> Checkpoint:
        return read(source, preset, lenient=True, partial_notice=partial_notice)

    return (yield from run.check_even_if_broken(read_leniently, is_finding))
