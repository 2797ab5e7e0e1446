"""How a CSV or TSV file is written, as its opening lines show: its delimiter, and where its header is."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from inspector.corpus.fields import USUAL_FIELDS, folded_name
from inspector.display import quoted
from inspector.errors import InspectorError

_DELIMITERS = ",\t;|"
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # Excel's way to name it, on the first line
_NUMBER = re.compile(r"[-+]?\d[\d.,:/-]*")
_COMMENT_MARKS = ("#", "```")
# A row with one of these is a header: the usual names for text, and those of fine-tuning data.
_TELLING_NAMES = (*USUAL_FIELDS, "instruction", "prompt", "messages", "conversations", "chosen", "input_ids")
_HEADER_WITHIN_ROWS = 10
_MAX_NAME_CHARACTERS = 40


class AmbiguousTable(InspectorError):
    """A table that can be read in two ways. Naming the field chooses between them."""

    fields: list[str]  # of both readings


class Layout(NamedTuple):
    """How to read a table."""

    delimiter: str
    names: list[str]  # of the columns
    lines_above: int  # the first row of data: any title, and the header
    is_spaced: bool = False  # whether a space follows each delimiter, and so is no part of a cell


class _Row(NamedTuple):
    cells: list[str]
    first_line: int  # an index into the opening lines
    end_line: int

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())


def layout_of(name: str, opening: list[str], *, header: bool, field: str | None) -> Layout:
    """The first row is the header, unless it is plainly a title. `field` settles what is not plain."""
    named = _DELIMITER_LINE.fullmatch(opening[0]) if opening else None
    start = 1 if named else 0
    delimiter = named[1] if named else _likeliest_delimiter(opening, header)
    rows = _rows(opening, delimiter or ",", start)
    if not rows:
        return Layout(",", [], len(opening))
    if not header:
        width = max(len(row.cells) for row in rows) if delimiter else 1
        return Layout(delimiter or ",", _names([""] * width), start)
    if not delimiter:
        return _one_column(_header_of_one_column(rows, field), ",")
    if _has_row_names(rows, opening, delimiter):
        return Layout(delimiter, _names(["", *rows[0].cells]), rows[0].end_line)
    found = _header_under_title(rows, delimiter, field)
    if found is None and len(rows[0].cells) == 1:
        found = _header_of_one_column(rows, field)
        if found is rows[0]:
            _refuse_two_readings(name, rows, delimiter, field)
        return _one_column(found, delimiter)
    found = found or rows[0]
    return Layout(delimiter, _names(found.cells), found.end_line, _is_punctuation([found], delimiter))


def _rows(opening: list[str], delimiter: str, start: int = 0) -> list[_Row]:
    """Return the rows that are not blank."""
    reader = csv.reader(opening[start:], delimiter=delimiter)
    rows = []
    first_line = start
    for cells in reader:
        rows.append(_Row(cells, first_line, start + reader.line_num))
        first_line = rows[-1].end_line
    return [row for row in rows if row.filled]


def _names(cells: list[str]) -> list[str]:
    """Give every column a name of its own, so that none hides another."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def _one_column(header: _Row, delimiter: str) -> Layout:
    return Layout(delimiter, _names([delimiter.join(header.cells)]), header.end_line)


def _usual_width(rows: list[_Row]) -> tuple[int, int]:
    """Return the commonest number of cells, the greater of two as common, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def _likeliest_delimiter(opening: list[str], header: bool) -> str | None:
    """Choose the delimiter under which the most rows have the same number of cells, if any makes a table."""
    agreeing = {}
    for delimiter in _DELIMITERS:
        rows = _rows(opening, delimiter)
        divided = [row for row in rows if len(row.cells) > 1]
        width, count = _usual_width(divided)
        if header:
            # In a single column of prose, commas make rows agree with each other but not with a header.
            is_header_first = bool(divided) and divided[0] is rows[0]
            is_table = is_header_first or count > len(rows[_HEADER_WITHIN_ROWS:]) / 2
            has_names = any(_could_be_header(row) for row in divided[:_HEADER_WITHIN_ROWS])
            rank = (has_names, count)
        else:
            is_table = count > len(rows) / 2 and not _is_punctuation(divided, delimiter)
            rank = (True, count)
        if width and is_table:
            # A tab is seldom part of the text, so it wins a tie.
            agreeing[delimiter] = (*rank, delimiter == "\t")
    return max(agreeing, key=lambda delimiter: agreeing[delimiter], default=None)


def _is_punctuation(rows: list[_Row], delimiter: str) -> bool:
    """In prose, a space follows each comma."""
    return delimiter != "\t" and all(cell.startswith(" ") for row in rows for cell in row.cells[1:])


def _could_be_header(row: _Row) -> bool:
    return max(map(len, row.cells)) <= _MAX_NAME_CHARACTERS


def _names_any(row: _Row, names: tuple[str, ...]) -> bool:
    return any(folded_name(cell) in names for cell in row.cells)


def _wanted(field: str | None) -> tuple[str, ...]:
    return (folded_name(field),) if field else _TELLING_NAMES


def _header_of_one_column(rows: list[_Row], field: str | None) -> _Row:
    """A later row is the header only if it is the field that was asked for, or a usual one under a plain title."""
    for index, row in enumerate(rows[:_HEADER_WITHIN_ROWS]):
        if len(row.cells) == 1 and _names_any(row, _wanted(field)):
            is_under_comments = all(above.cells[0].startswith(_COMMENT_MARKS) for above in rows[:index])
            is_set_apart = index > 0 and row.first_line > rows[index - 1].end_line
            return row if field or is_under_comments or is_set_apart else rows[0]
    return rows[0]


def _has_row_names(rows: list[_Row], opening: list[str], delimiter: str) -> bool:
    """R starts each row with its name, and gives that column no cell in the header."""
    header, *body = rows
    if not body or any(len(row.cells) != len(header.cells) + 1 for row in body):
        return False
    if not any(row.cells[-1] for row in body) or len({row.cells[0] for row in body}) < len(body):
        return False
    if _names_any(body[0], _TELLING_NAMES):  # The row above it is a title.
        return False
    is_quoted = all(opening[row.first_line].startswith('"') for row in rows)
    if len(header.cells) == 1:
        return is_quoted and body[0].cells[0].isdigit()
    return is_quoted or delimiter == "\t"


def _table_start(rows: list[_Row]) -> int | None:
    """Return the index of the first row that is as wide as the table, if narrower ones are above it."""
    width, _ = _usual_width([row for row in rows if len(row.cells) > 1])
    for index, row in enumerate(rows[:_HEADER_WITHIN_ROWS]):
        # pandas leaves the index without a name.
        is_full = len(row.cells) >= width and row.filled + (not row.cells[0].strip()) >= min(width, 2)
        if is_full and (index or row.filled >= width - 1 or _names_any(row, _TELLING_NAMES)):
            return index or None
    return None


def _header_under_title(rows: list[_Row], delimiter: str, field: str | None) -> _Row | None:
    """Return the header, if the rows above it are plainly a title."""
    wanted = _wanted(field)
    return _wider_row_naming(wanted, rows, delimiter) or _row_like_a_header(wanted, rows)


def _wider_row_naming(wanted: tuple[str, ...], rows: list[_Row], delimiter: str) -> _Row | None:
    """Find a row that names the field, and has more cells than the first."""
    first = rows[0]
    first_names_it = _names_any(first, wanted)
    has_unnamed_index = not first.cells[0].strip()
    if has_unnamed_index or (first_names_it and first.filled > 1):
        return None
    for row in rows[1:_HEADER_WITHIN_ROWS]:
        # Under a lone header such as "text", commas are the text's own.
        is_prose = first_names_it and _is_punctuation([row], delimiter)
        is_wider = row.filled > first.filled or len(row.cells) > len(first.cells)
        if is_wider and _names_any(row, wanted) and not is_prose:
            return row
    return None


def _row_like_a_header(wanted: tuple[str, ...], rows: list[_Row]) -> _Row | None:
    """Find a row of names under narrower rows: one that a blank line sets apart, or that heads numbers."""
    index = _table_start(rows)
    if index is None or _names_any(rows[0], wanted):
        return None
    above, header, *body = rows[index - 1 :]
    if not body or not _could_be_header(header) or any(_NUMBER.fullmatch(cell) for cell in header.cells):
        return None
    is_set_apart = header.first_line > above.end_line and body[0].first_line == header.end_line
    columns = zip(*(row.cells for row in body), strict=False)
    heads_numbers = any(all(_NUMBER.fullmatch(cell.strip()) for cell in column) for column in columns)
    return header if is_set_apart or heads_numbers else None


def _refuse_two_readings(name: str, rows: list[_Row], delimiter: str, field: str | None) -> None:
    """A lone cell over rows that all divide alike is either a title, or the header of one column."""
    if len(rows) < 3 or _names_any(rows[0], _wanted(field)):
        return
    first, second, *others = rows
    divide_alike = len(second.cells) > 1 and all(len(row.cells) == len(second.cells) for row in others)
    if not divide_alike or not _could_be_header(second):
        return
    error = AmbiguousTable(
        f"{name} can be read in two ways: as one column named {quoted(first.cells[0])}, whose text holds "
        f"{delimiter!r}, or as a title over the columns {', '.join(map(quoted, _names(second.cells[:5])))}. "
        "Choose by giving one of these names as the field."
    )
    error.fields = _names([*first.cells, *second.cells])
    raise error
