"""A run in the library together with its corpus, so that the Train page can show it again.

training.json goes wherever the tokenizer goes, so it has no paths. Those are in run.json, which stays here.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from inspector import files, outputs
from inspector.checkpoint.file_names import TRAINING_RECORD
from inspector.corpus.finding import Skipped
from inspector.corpus.reading import Corpus
from inspector.errors import InspectorError
from inspector.library import catalog, trained
from inspector.training.restoring import restore
from inspector.training.result import TrainingResult

RUN_FILE = "run.json"
_VERSION = 1  # of run.json, and the newest of training.json that is understood
_STILL_OPENS = "The tokenizer itself can still be opened."


@dataclass(frozen=True)
class SavedRun:
    """A run that has been read back."""

    folder: Path
    learned: TrainingResult
    corpus: Corpus | None  # None if it was not recorded. Texts that were in no file are empty.


def save(learned: TrainingResult, corpus: Corpus | None, name: str, size: int | None = None) -> Path:
    """Save a run under this name, and return its folder."""
    folder = trained.keep(learned, name, size)
    fields = {
        "version": _VERSION,
        "corpus": _corpus_as_json(corpus) if corpus else None,
        "skipped": learned.corpus_counts.skipped,
        "required_merges": learned.required,
    }
    outputs.write_files({folder / RUN_FILE: files.json_bytes(fields)})
    return folder


def _absolute(source: str) -> str:
    """The next start may be from another folder. A path from the user's home is the same from any."""
    return source if source.startswith("~") else str(Path(source).absolute())


def _corpus_as_json(corpus: Corpus) -> dict[str, Any]:
    return {
        "sources": [_absolute(source) for source in corpus.sources],
        "has_text": bool(corpus.texts),
        "field": corpus.field,
        "encoding": corpus.encoding,
        "header": corpus.header,
        "weights": corpus.weights,
        "held_out": [_absolute(path) for path in corpus.held_out],
        "parallel": [_absolute(path) for path in corpus.parallel],
    }


def _corpus_from_json(fields: dict[str, Any]) -> Corpus:
    return Corpus(
        sources=tuple(map(str, fields["sources"])),
        texts=("",) if fields["has_text"] else (),
        field=None if fields["field"] is None else str(fields["field"]),
        encoding=None if fields["encoding"] is None else str(fields["encoding"]),
        header=bool(fields.get("header", True)),
        weights=tuple(map(float, fields["weights"])),
        held_out=tuple(map(str, fields.get("held_out", []))),
        parallel=tuple(map(str, fields.get("parallel", []))),
    )


def _read_fields(path: Path) -> Any:
    text = files.decode_strictly(files.read_bytes(path), str(path))
    fields = files.parse_json(text, str(path), remedy=_STILL_OPENS.rstrip("."))
    if fields["version"] > _VERSION:
        raise InspectorError(f"{path} is from a newer release. Update to see this run. {_STILL_OPENS}")
    return fields


def read(folder: Path) -> SavedRun:
    """Read a run back. One without run.json, as the command and earlier releases save them, lacks its corpus."""
    path = folder / TRAINING_RECORD
    corpus = None
    try:
        record = _read_fields(path)
        learned = restore(catalog.read(folder), record)
        path = folder / RUN_FILE
        if path.exists():
            fields = _read_fields(path)
            corpus = _corpus_from_json(fields["corpus"]) if fields["corpus"] else None
            skipped = tuple(Skipped(str(name), str(reason)) for name, reason in fields["skipped"])
            learned.corpus_counts = replace(learned.corpus_counts, skipped=skipped)
            learned.required = min(max(int(fields["required_merges"]), 0), learned.gained)
    except (LookupError, TypeError, ValueError, OverflowError):
        raise InspectorError(
            f"{path} is damaged, or the tokenizer has been changed since it was trained. {_STILL_OPENS}"
        ) from None
    return SavedRun(folder, learned, corpus)
