"""The check that `AutoTokenizer` gives the IDs that a folder's files give."""

import hashlib
import pickle

from inspector.analysis.comparing.sameness import shortest_differing_text
from inspector.checkpoint import reading
from inspector.checkpoint.auto_tokenizer.exact import NotKnown
from inspector.checkpoint.classes import GENERIC
from inspector.checkpoint.probes import describe_outcome, outcome
from inspector.checkpoint.saving.tokenizer_files import same_definition
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.errors import InspectorError
from inspector.findings import Case, Example
from inspector.formats.presets import TRANSFORMERS
from inspector.progress import Progress, Work

# By a digest of both definitions. Most edits change neither, and every edit is followed by a check.
_differing_texts: dict[bytes, str | None] = {}


def against_transformers(checkpoint: Checkpoint) -> Work[list[Case]]:
    """Both readings are of the documents, so that neither a preset nor an edit passes for a difference."""
    origin = checkpoint.origin
    if origin is None or not reading.has_two_readings(checkpoint):
        return []
    yield Progress("Reading the folder as transformers does", 0, 0)
    try:
        theirs = reading.read_in(origin.as_read(), None, TRANSFORMERS, lenient=True)
    except NotKnown as error:
        return [Case.of("reader-not-known", error.reason)]
    except InspectorError as error:
        return [Case.of("readers-differ", str(error))]
    if not checkpoint.as_transformers and same_definition(checkpoint.definition, theirs.definition):
        return []  # This is the usual case, and it saves reading the files once more.
    yield Progress("Reading the files as they are", 0, 0)
    try:
        ours = reading.as_files_say(origin)
        _ = ours.pipeline
    except InspectorError:  # The other checks say what is wrong with the files.
        return []
    return (yield from _differences(ours, theirs))


def _differences(ours: Checkpoint, theirs: Checkpoint) -> Work[list[Case]]:
    try:
        _ = theirs.pipeline
    except InspectorError as error:
        return [Case.of("readers-differ", f"the class {theirs.tokenizer_class} cannot run it: {error}")]
    digest = hashlib.sha256(pickle.dumps((ours.definition, theirs.definition))).digest()
    if digest not in _differing_texts:
        _differing_texts[digest] = yield from shortest_differing_text(ours, theirs)
    text = _differing_texts[digest]
    if text is not None:
        return [_case(ours, theirs, text, add_special=False)]
    if outcome(ours.pipeline, "a") != outcome(theirs.pipeline, "a"):
        return [_case(ours, theirs, "a", add_special=True)]
    return []


def _case(ours: Checkpoint, theirs: Checkpoint, text: str, *, add_special: bool) -> Case:
    def ids_of(checkpoint: Checkpoint) -> str:
        return describe_outcome(outcome(checkpoint.pipeline, text, add_special=add_special))

    subject = f"{quoted(text)}, with its special tokens," if add_special else quoted(text)
    where = (
        f"{subject} gives {ids_of(ours)} by {ours.files[0].name}, "
        f"and {ids_of(theirs)} by AutoTokenizer ({theirs.tokenizer_class or GENERIC})"
    )
    return Case("readers-differ", Example(where, sample=text))
