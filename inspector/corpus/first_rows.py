"""The first rows of a corpus, for a user to see that its files are read as they were meant."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from inspector.corpus.arrow_records import ARROW_SUFFIXES
from inspector.corpus.csv_layout import AmbiguousTable
from inspector.corpus.fields import FieldTexts, MissingField, texts_in
from inspector.corpus.finding import find_files
from inspector.corpus.json_records import JSON_LINES_SUFFIXES
from inspector.corpus.opening import DataFile, Unusable
from inspector.corpus.reading import Corpus, open_documents
from inspector.corpus.rows import TABLE_SUFFIXES
from inspector.display import shortened
from inspector.errors import InspectorError
from inspector.progress import Progress, Work

_SUFFIXES = (".json", *JSON_LINES_SUFFIXES, *TABLE_SUFFIXES, *ARROW_SUFFIXES)
_FILES_TRIED = 20
_ROWS = 20
_CELL_CHARACTERS = 1000


class FirstRows(NamedTuple):
    """The beginning of the first file that has rows."""

    path: Path
    fields: list[str]  # that can be chosen; the one in use comes first
    rows: list[list[str]]  # a cell for each field; none if the file cannot be read as it is
    in_use: str = ""  # the field that the text is taken from, if any

    @property
    def is_table(self) -> bool:
        """Whether the file is of a kind that may or may not have a header."""
        return DataFile(self.path, None).suffix in TABLE_SUFFIXES


def first_rows(corpus: Corpus) -> Work[FirstRows | None]:
    """Return None if there is only plain text. Errors are left for the work on the corpus to report."""
    try:
        listing = yield from find_files(corpus.sources)
    except InspectorError:
        return None
    files = (DataFile(path, corpus.encoding) for path in listing.sizes)
    for file in islice((file for file in files if file.suffix in _SUFFIXES), _FILES_TRIED):
        with suppress(Unusable):
            if found := _first_rows_of(file, corpus):
                return found
        yield Progress("Looking for rows", 0, 0)
    return None


def _first_rows_of(file: DataFile, corpus: Corpus) -> FirstRows | None:
    try:
        texts = open_documents(file, corpus)
    except MissingField:  # The rows show which fields there are.
        found = _first_rows_of(file, replace(corpus, field=None))
        return found._replace(in_use="") if found else None
    except AmbiguousTable as error:
        return FirstRows(file.path, error.fields, rows=[])
    except Unusable:
        raise
    except InspectorError:
        return FirstRows(file.path, fields=[], rows=[])
    if not isinstance(texts, FieldTexts):
        return None
    fields = [texts.field, *(name for name in texts.fields if name != texts.field)]
    rows = [_cells(list(texts_in(row)), fields) for row in texts.sample[:_ROWS]]
    return FirstRows(file.path, fields, rows, in_use=texts.field)


def _cells(texts: list[tuple[str, str]], fields: list[str]) -> list[str]:
    """A field inside a list has several texts in one row, and its cell has a line for each."""
    by_field: dict[str, list[str]] = {}
    for name, text in texts:
        by_field.setdefault(name, []).append(text[:_CELL_CHARACTERS])
    return [shortened("\n".join(by_field.get(name, [])), _CELL_CHARACTERS) for name in fields]
