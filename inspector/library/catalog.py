"""From what a user types or picks to a Definition."""

import os
from dataclasses import replace
from pathlib import Path

from inspector import paths
from inspector.chat import built_in
from inspector.display import quoted
from inspector.engine.definition import ChatTemplate, Definition
from inspector.errors import InspectorError
from inspector.formats import detect
from inspector.library import baselines, found, remotes
from inspector.library.remotes import Remote
from inspector.progress import Work, finish

STARTER = "starter"
_STARTER_NOTICE = "The Starter is a demonstration. Its counts are not those of any real model."
_FILE_ENDINGS = (".json", ".txt", ".model", ".gguf", ".tiktoken", ".bpe")


def _remote(source: paths.StrPath) -> Remote | None:
    """Only a `str` can be a name, and anything that could be a mistyped path is kept off the network."""
    if not isinstance(source, str) or source.lower().endswith(_FILE_ENDINGS):
        return None
    return None if os.path.lexists(source.partition("/")[0] or "/") else remotes.named(source)


def _local_copy(remote: Remote) -> Path | None:
    if remote.is_downloaded:
        return remote.folder
    if remote.repository:
        return found.in_hub_cache(remote.repository)
    return path if (path := found.in_tiktoken_cache(remote.url)).is_file() else None


def to_download(source: paths.StrPath) -> Remote | None:
    remote = _remote(source)
    return None if remote is None or _local_copy(remote) else remote


def download(remote: Remote) -> Work[None]:
    from inspector.library import downloads  # huggingface_hub is slow to import

    return downloads.download(remote)


def read(
    source: paths.StrPath, preset: str | None = None, *, lenient: bool = False, text: str | None = None
) -> Definition:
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
        definition = detect.read(paths.resources() / STARTER, preset)
        template = ChatTemplate(built_in.read("ChatML").text, "built into the Starter")
        stops = tuple(token.id for token in definition.added_tokens if token.text == "<|im_end|>")
        return replace(
            definition,
            name="Starter",
            notice=_STARTER_NOTICE,
            templates={"default": template},
            stop_ids=stops,
        )
    if remote := _remote(source):
        if not _local_copy(remote):
            finish(download(remote))
        definition = detect.read(
            _local_copy(remote) or remote.folder, preset or remote.preset, lenient=lenient
        )
        return replace(definition, name=remote.name)
    path = Path(source).expanduser()
    if isinstance(source, str) and path.name == source and not path.suffix and not os.path.lexists(path):
        names = ", ".join(["Starter", *(remote.name for remote in remotes.WELL_KNOWN)])
        raise InspectorError(
            f"There is no such file or tokenizer as {quoted(source)}. "
            f"Give a path, a hub ID like owner/model, or one of {names}."
        )
    return detect.read(path, preset, lenient=lenient)
