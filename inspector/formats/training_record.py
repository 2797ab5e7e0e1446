"""The training counts that we save beside a tokenizer."""

from dataclasses import replace
from pathlib import Path

from inspector.engine.definition import Definition
from inspector.engine.models.bpe.model import BpeSettings
from inspector.errors import InspectorError
from inspector.formats.source import Source

NAME = "training.json"


def with_counts(definition: Definition, folder: Path) -> Definition:
    """The record is a bonus: one that is missing, damaged or someone else's never stops a tokenizer from opening."""
    try:
        counts = Source(folder / NAME).json.get("merge_counts")
    except InspectorError:
        return definition
    fits = (
        isinstance(counts, list)
        and isinstance(definition.model, BpeSettings)
        and len(counts) == len(definition.model.merges)
    )
    if (
        not isinstance(counts, list)
        or not fits
        or not all(type(count) is int and 0 <= count < 2**63 for count in counts)
    ):
        return definition
    return replace(definition, merge_counts=counts, files=(*definition.files, folder / NAME))
