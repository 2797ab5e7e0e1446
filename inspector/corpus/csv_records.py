"""The rows of a CSV or TSV file as people export them: with any delimiter, title rows, or stray quotes."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from inspector.corpus.records import SAMPLE_ROWS, USUAL_FIELDS, Record, folded_name
from inspector.errors import InspectorError
from inspector.files import lines

_OPENING_LINES = 200  # from which the delimiter and the quoting are worked out
_DELIMITERS = ",\t;|"
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # Excel's way to name it, on the first line
_MAX_CELL_CHARACTERS = 2**31 - 1  # the most that `csv` can be told on every system
# A header is one of the first few rows, and its cells are short.
_HEADER_WITHIN_ROWS = 10
_MAX_NAME_CHARACTERS = 40


class _Layout(NamedTuple):
    """How a file is written, as its opening lines show."""

    delimiter: str
    skipped_lines: int  # 1 if the first line only names the delimiter
    one_column: bool
    quotes_are_text: bool


class _Fit(NamedTuple):
    """How well a delimiter explains some lines. A better fit compares as greater."""

    makes_table: bool
    agreeing_rows: int


def csv_records(path: Path, text: Iterable[str], field: str | None) -> Iterator[Record]:
    """Yield each row by its columns' names. The field that is wanted helps to find the header."""
    csv.field_size_limit(_MAX_CELL_CHARACTERS)
    source = lines(text)
    opening = list(islice(source, _OPENING_LINES))
    layout = _layout(opening, field)
    reader = csv.reader(
        chain(opening[layout.skipped_lines :], source),
        delimiter=layout.delimiter,
        strict=True,
        quoting=csv.QUOTE_NONE if layout.quotes_are_text else csv.QUOTE_MINIMAL,
    )

    def broken(line: int, reason: str) -> InspectorError:
        return InspectorError(
            f"{path}, line {line + layout.skipped_lines:,}: {reason}. Put quotes around a cell that holds "
            f"{layout.delimiter!r} or a line break, and double any quote inside it."
        )

    try:
        numbered = ((reader.line_num, row) for row in reader if any(cell.strip() for cell in row))
        sample = list(islice(numbered, SAMPLE_ROWS))
        if not sample:
            return
        sample_rows = [row for _, row in sample]
        header = 0 if layout.one_column else _header_row(sample_rows, field)
        names = [cell.strip() or f"column {number}" for number, cell in enumerate(sample_rows[header], 1)]
        for line, row in chain(sample[header + 1 :], numbered):
            if len(names) == 1:  # With only one column, a delimiter is part of the text.
                row = [layout.delimiter.join(row)]
            if any(row[len(names) :]):
                raise broken(line, f"it has {len(row)} cells where the header has {len(names)}")
            yield dict(zip(names, row, strict=False))
    except csv.Error as error:
        raise broken(reader.line_num, str(error)) from None


def _layout(opening: list[str], field: str | None) -> _Layout:
    # Under a lone header such as "text", commas are the text's own.
    first_line = next((line for line in opening if line.strip()), "")
    lone_headers = (*USUAL_FIELDS, folded_name(field or "text"))
    one_column = folded_name(first_line.strip().strip('"')) in lone_headers
    named = _DELIMITER_LINE.fullmatch(opening[0]) if opening else None
    if named:
        delimiter = named[1]
    elif one_column:
        delimiter = ","
    else:
        delimiter = _likeliest_delimiter(opening)
    # Spreadsheets put quotes around some cells, but programs write one column or tab-separated text as it is.
    may_be_unquoted = one_column or delimiter == "\t"
    return _Layout(
        delimiter=delimiter,
        skipped_lines=1 if named else 0,
        one_column=one_column,
        quotes_are_text=may_be_unquoted and _has_stray_quotes(opening, delimiter),
    )


def _likeliest_delimiter(opening: list[str]) -> str:
    """Choose the delimiter under which the most rows have the same number of cells, and more than one."""
    fits = {delimiter: _fit(opening, delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=lambda delimiter: fits[delimiter])
    return best if fits[best].makes_table else ","


def _fit(opening: list[str], delimiter: str) -> _Fit:
    rows = [row for row in csv.reader(opening, delimiter=delimiter) if any(row)]
    if not rows:
        return _Fit(makes_table=False, agreeing_rows=0)
    width, agreeing_rows = Counter(map(len, rows)).most_common(1)[0]
    # In a single column of prose, commas make rows agree with each other but not with the header.
    has_header = any(
        len(row) == width and max(map(len, row)) <= _MAX_NAME_CHARACTERS for row in rows[:_HEADER_WITHIN_ROWS]
    )
    return _Fit(makes_table=width > 1 and has_header, agreeing_rows=agreeing_rows)


def _has_stray_quotes(opening: list[str], delimiter: str) -> bool:
    """Say whether the lines have quotes that break CSV's rules, and so must be part of the text."""
    try:
        list(csv.reader(opening, delimiter=delimiter, strict=True))
    except csv.Error as error:
        # A quote that is still open where the opening lines end may well be closed further on.
        cut_short = len(opening) == _OPENING_LINES and "end of data" in str(error)
        return not cut_short
    return False


def _header_row(rows: list[list[str]], field: str | None) -> int:
    """Find the header under any title rows: the row that names the field, or else the first full one."""
    widths = [sum(1 for cell in row if cell.strip()) for row in rows]
    if field:
        # Above several columns, a row of one cell is a title even if it reads like the field.
        min_width = min(max(widths), 2)
        for index, row in enumerate(rows):
            if widths[index] >= min_width and folded_name(field) in map(folded_name, row):
                return index
    rows_of_width = Counter(widths)
    usual_width = max(rows_of_width, key=lambda width: (rows_of_width[width], width))
    return next(index for index, width in enumerate(widths) if width >= usual_width)
