"""Writing a tokenizer in a chosen format."""

from pathlib import Path

from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.errors import InspectorError
from inspector.formats import vocab_merges


def files_for(definition: Definition, path: Path, format: str | None) -> dict[Path, bytes]:
    """Return the files that saving would write, so that the caller can ask before replacing any."""
    if format not in (None, "vocab-merges"):
        raise InspectorError(f"There is no format named {quoted(str(format))}. Choose vocab-merges.")
    named_file = path.name.lower() in ("vocab.json", "merges.txt")
    return vocab_merges.write(definition, path.parent if named_file else path)
