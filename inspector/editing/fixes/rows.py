"""Fixes that concern the model's rows."""

from collections.abc import Iterator

from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted
from inspector.editing.file_edits import SetKey
from inspector.editing.fixes import vocabulary
from inspector.editing.fixes.fix import SAME_IDS, Fix, NoFix, is_gguf, tokens_of
from inspector.editing.surgery import SetVocabSize, StartRows
from inspector.findings import Finding
from inspector.formats.gguf.header import read_header

_NEW_FOLDER = "The model is saved as a new folder, and the new rows mean little until they are trained."


def id_beyond_embedding(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    if checkpoint.has_whole_weights:
        ids = checkpoint.pipeline.vocabulary.ids
        beyond = tuple(ids[ids >= (checkpoint.row_count or 0)].tolist())
        title = f"Give {counted(len(beyond), 'token')} new rows"
        yield Fix(name="rows", title=title, consequence=_NEW_FOLDER, edits=[StartRows(beyond)])
    yield from vocabulary.id_beyond_embedding(finding, checkpoint)


def untrained_token(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    if is_gguf(checkpoint):
        raise NoFix("A GGUF's rows are not rewritten here. Mend the source folder, and convert it again.")
    if not checkpoint.has_whole_weights:
        raise NoFix("Only the tables of this model are here. Download all of it, and open its folder.")
    edit = StartRows(tuple(tokens_of(finding)))
    yield Fix(name="rows", title=edit.describe(), consequence=_NEW_FOLDER, edits=[edit])


def vocab_size_wrong(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    rows = checkpoint.find_tables().input.rows
    title = f"Set vocab_size to {rows:,}"
    if is_gguf(checkpoint) and checkpoint.origin:
        path = checkpoint.origin.main
        key = f"{read_header(path)[0].values.get('general.architecture')}.vocab_size"
        yield Fix(
            name="config",
            title=title,
            consequence=SAME_IDS,
            edits=[SetKey(path.name, (key,), rows)],
            safe=True,
        )
    else:
        yield Fix(name="config", title=title, consequence=SAME_IDS, edits=[SetVocabSize(rows)], safe=True)
