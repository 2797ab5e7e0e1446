"""Saving a tokenizer only once the files have been read back and found to give the same IDs."""

import tempfile
from pathlib import Path

from inspector import files
from inspector.analysis.probes import outcome, probes
from inspector.display import quoted
from inspector.engine.pipeline import Pipeline
from inspector.errors import InspectorError
from inspector.formats import detect, saving


def verified_files(pipeline: Pipeline, path: Path, format: str | None = None) -> saving.Files:
    contents = saving.files_for(pipeline.definition, path, format)
    with tempfile.TemporaryDirectory() as scratch:
        files.write_files({Path(scratch, file.name): data for file, data in contents.items()})
        main = next(iter(contents))
        copy = Pipeline(detect.read(Path(scratch, main.name)))
    for text in probes(pipeline):
        if outcome(pipeline, text) != outcome(copy, text):
            raise InspectorError(
                f"{main.name} cannot hold this tokenizer exactly: it would give other IDs for {quoted(text)}. "
                "Nothing was saved. Choose another format."
            )
    return contents
