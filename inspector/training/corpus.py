"""Reading a corpus as a stream. Each file is one document."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path

from inspector import files
from inspector.errors import InspectorError

_READ_BYTES = 1 << 19


def find_files(paths: Iterable[Path]) -> list[Path]:
    found = []
    for path in paths:
        with files.reading(path):
            path.stat()
            found += sorted(p for p in path.rglob("*") if p.is_file()) if path.is_dir() else [path]
    return found


def read_text(path: Path) -> Iterator[str]:
    with files.reading(path), path.open("rb") as file:
        encoding, skipped = files.marked_encoding(file.read(4))
        file.seek(skipped)
        try:
            yield from codecs.iterdecode(iter(lambda: file.read(_READ_BYTES), b""), encoding)
        except UnicodeDecodeError as error:
            offset = file.tell() - len(error.object) + error.start
            raise InspectorError(
                f"{path}, byte {offset:,}: not valid {encoding.upper()}. Save it as UTF-8."
            ) from None
