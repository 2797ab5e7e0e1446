"""The rows of a CSV or TSV file as people export them: with any delimiter, title rows, or stray quotes."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from inspector import files, limits
from inspector.corpus.csv_layout import Layout, layout_of
from inspector.corpus.record import Record
from inspector.errors import InspectorError

_OPENING_LINES = 200  # from which the layout is worked out

_Rows = Iterator[tuple[int, list[str] | csv.Error]]  # each with the line on which it starts


def csv_records(name: str, text: Iterable[str], *, header: bool, field: str | None) -> Iterator[Record]:
    """Yield each row by its columns' names."""
    csv.field_size_limit(limits.RECORD_BYTES)
    lines = files.lines(text, name)
    opening = list(islice(lines, _OPENING_LINES))
    try:
        layout = layout_of(name, opening, header=header, field=field)
    except csv.Error:  # Only a cell's length can stop a reader that is not strict.
        raise files.too_long(name, "one row") from None
    names = layout.names
    width = len(names)

    def broken(line: int, reason: object) -> InspectorError:
        return InspectorError(
            f"{name}, line {line:,}: {reason}. Put quotes around a cell that holds "
            f"{layout.delimiter!r} or a line break, and double any quote inside it."
        )

    number = 0
    for line, cells in _rows(opening[layout.lines_above :], lines, layout):
        value: object
        if isinstance(cells, csv.Error):
            if "field limit" in str(cells):
                raise files.too_long(f"{name}, line {line:,}", "one row")
            value = broken(line, cells)
        elif not any(map(str.strip, cells)):
            continue
        elif width == 1:  # With only one column, a delimiter is part of the text.
            value = {names[0]: layout.delimiter.join(cells)}
        elif len(cells) > width and any(cells[width:]):
            value = broken(line, f"it has {len(cells)} cells where the table has {width} columns")
        else:
            value = dict(zip(names, cells, strict=False))
        number += 1
        yield Record(name, number, value, line)


def _rows(opening: list[str], rest: Iterator[str], layout: Layout) -> _Rows:
    lines = chain(opening, rest)
    first_line = layout.lines_above + 1
    # Spreadsheets put quotes around some cells, but programs write one column or tab-separated text as it is.
    if len(layout.names) > 1 and layout.delimiter != "\t":
        return _quoted_rows(lines, layout, first_line)
    if _has_stray_quotes(opening, layout):
        return _plain_rows(lines, layout, first_line)
    return _rows_until_stray_quote(lines, layout, first_line)


def _quoted_rows(lines: Iterable[str], layout: Layout, first_line: int) -> _Rows:
    """Read by CSV's rules, and go on after a row that breaks them."""
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=layout.is_spaced, strict=True)
    line = first_line
    while True:
        try:
            for cells in reader:
                yield line, cells
                line = first_line + reader.line_num
            return
        except csv.Error as error:
            yield line, error
            line = first_line + reader.line_num


def _plain_rows(lines: Iterable[str], layout: Layout, first_line: int) -> _Rows:
    """Read each line as a row, in which quotes are text."""
    for number, line in enumerate(lines, first_line):
        yield number, line.rstrip("\r\n").split(layout.delimiter)


def _rows_until_stray_quote(lines: Iterator[str], layout: Layout, first_line: int) -> _Rows:
    """Read by CSV's rules until a quote shows that the file does not follow them, and plainly from there."""
    taken: list[str] = []  # the lines of the row that is being read

    def noting() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    for number, cells in _quoted_rows(noting(), layout, first_line):
        if isinstance(cells, csv.Error) or (len(taken) > 1 and _are_whole_rows(taken, layout)):
            yield from _plain_rows(chain(taken, lines), layout, number)
            return
        taken.clear()
        yield number, cells


def _are_whole_rows(lines: list[str], layout: Layout) -> bool:
    """Say whether lines that two quotes would join are each a full row, and not just indented text."""
    delimiters = len(layout.names) - 1
    return delimiters > 0 and all(
        line.count(layout.delimiter) == delimiters and not line.startswith(layout.delimiter)
        for line in lines
        if line.strip()
    )


def _has_stray_quotes(opening: list[str], layout: Layout) -> bool:
    """Say whether the lines have quotes that break CSV's rules, and so must be part of the text."""
    # A quote that is still open where the opening lines end may well be closed further on.
    rows = _quoted_rows(opening, layout, first_line=1)
    return any(isinstance(cells, csv.Error) and "end of data" not in str(cells) for _, cells in rows)
