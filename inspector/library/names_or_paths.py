"""Telling a name from a path. Whatever is likely to be a mistyped path is kept off the network."""

import difflib
import os
import re
from pathlib import Path

from inspector.display import quoted
from inspector.errors import InspectorError
from inspector.formats.table import FORMATS, USUAL_NAMES
from inspector.library import hub_names, remotes
from inspector.library.remotes import Remote
from inspector.paths import StrPath

_FILE_ENDINGS = (
    *(Path(name).suffix for name in USUAL_NAMES),
    *(ending for format in FORMATS for ending in format.endings),
)
# The subfolders in which repositories keep a tokenizer: tokenizer_2 in a diffusion model, original in Llama's.
_TOKENIZER_SUBFOLDER = re.compile(r"\w*tokenizer\w*|original|onnx")
_USUAL_LOCAL_FOLDER = re.compile(
    r"(model|checkpoint|ckpt|out|output|run|result|experiment|save|saved|data|tmp|home|path)s?([-_\d].*)?",
    re.I,
)


def remote_for(source: StrPath) -> Remote | None:
    """Only a `str` can be a name, and what is on disk comes first."""
    if not isinstance(source, str) or os.path.lexists(source.partition("/")[0] or "/"):
        return None
    if hub_names.is_address(source):
        return remotes.named(source)
    if source.lower().endswith(_FILE_ENDINGS) or os.path.lexists(source):
        return None
    is_owner_and_model = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*/?", source.strip())
    if "/" not in source or is_owner_and_model or _is_within_a_repository(source.strip()):
        return remotes.named(source)
    return None


def _is_within_a_repository(source: str) -> bool:
    """`a/b/c` is far more often a path than a place on the hub, so it needs evidence to be sent there."""
    first, _, rest = source.partition("/")
    subfolder = rest.partition("/")[2].removesuffix("/")
    has_evidence = "@" in source or _TOKENIZER_SUBFOLDER.fullmatch(subfolder)
    if not has_evidence or _USUAL_LOCAL_FOLDER.fullmatch(first):
        return False
    nearby = [path.name for path in Path().glob("*/")]
    return not difflib.get_close_matches(first, nearby, cutoff=0.75)


def refuse_unknown(source: StrPath) -> None:
    """Give advice on a source that is neither a name nor on disk, where it may be meant as a name."""
    if not isinstance(source, str) or os.path.lexists(Path(source).expanduser()):
        return
    if re.match(r"\s*https?://", source, re.IGNORECASE):
        raise InspectorError(
            "Only addresses on huggingface.co can be opened. Download the file, and open that."
        )
    unknown = f"There is no such file or tokenizer as {quoted(source)}."
    if Path(source).name == source and not Path(source).suffix:
        names = ["Starter", *(remote.name for remote in remotes.WELL_KNOWN)]
        if close := difflib.get_close_matches(source, [*names, *hub_names.OLD_NAMES], n=1, cutoff=0.75):
            unknown += f" Did you mean {close[0]}?"
        raise InspectorError(
            f"{unknown} Give a path, a hub ID like owner/model, or one of {', '.join(names)}."
        )
    starts_on_disk = os.path.lexists(source.partition("/")[0] or "/")
    place = hub_names.parse(source)
    if (
        place
        and (place.path or "@" in source)
        and not (starts_on_disk or source.lower().endswith(_FILE_ENDINGS))
    ):
        raise InspectorError(f"{unknown} If it is on the hub, write hf.co/{source.strip()}")
