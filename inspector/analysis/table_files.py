"""A table as CSV, tab-separated text, Markdown or LaTeX. Whatever its cells hold stays text."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import regex

from inspector.analysis.export import spreadsheet_text
from inspector.display import harmless
from inspector.errors import InspectorError

Value = str | float
Row = Sequence[Value]

_MAX_ROWS_ON_ONE_PAGE = 40  # A longer LaTeX table must be able to break across pages.
_MARKDOWN_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "\\`*_[]|~"}
    # Not every Markdown lets a backslash escape these. The dollar starts a formula on GitHub.
    | {"<": "&lt;", ">": "&gt;", "&": "&amp;", "$": "&#36;", "\n": "<br>"}
)
_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        # The default fonts draw other signs for these.
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        # At the start of a row, the \\ before it would take these for its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        # The default fonts lack these marks of ours.
        "↵": r"$\hookleftarrow$",
        "\n": r"$\hookleftarrow$",
        "␍": r"\textsc{cr}",
        "‹": r"$\langle$",
        "›": r"$\rangle$",
        "◌": r"$\circ$",
        "▁": r"\rule{0.6em}{1pt}",
    }
)
_LATEX_LIGATURE = regex.compile(r"([-,])(?=\1)")  # `--` would become a dash, and `,,` a quotation mark.
_SPACE_THAT_IS_LOST = regex.compile(r"^ | $|(?<= ) ")


@dataclass(frozen=True)
class Heading:
    """A column's title, and whether it holds numbers."""

    title: str
    number: bool = False


@dataclass(frozen=True)
class Layout:
    """The shape of a table, which some formats must know before its first row."""

    headings: Sequence[Heading]
    row_count: int

    @property
    def titles(self) -> list[str]:
        return [heading.title for heading in self.headings]


@dataclass(frozen=True)
class TableFormat:
    """One way to write a table: its opening, then its rows in any number of batches, then its closing."""

    opening: Callable[[Layout], str]
    rows: Callable[[Iterable[Row]], str]
    closing: Callable[[Layout], str] = lambda _: ""
    # Whether programs read it, and so need exact numbers. People get them rounded and grouped.
    exact: bool = False


def _delimited(rows: Iterable[Row], *, delimiter: str, line_end: str) -> str:
    output = io.StringIO()
    writer = csv.writer(output, delimiter=delimiter, lineterminator=line_end)
    for row in rows:
        writer.writerow([spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row])
    return output.getvalue()


_csv_rows = partial(_delimited, delimiter=",", line_end="\r\n")
_tabbed_rows = partial(_delimited, delimiter="\t", line_end="\n")


def _readable(value: Value) -> str:
    if isinstance(value, str):
        return harmless(value)
    if isinstance(value, int) or value.is_integer():
        return f"{value:,.0f}"
    return f"{value:,.2f}" if abs(value) >= 100 else f"{value:.4g}"


def _markdown_cell(value: Value) -> str:
    r"""
    >>> print(_markdown_cell("<|end|> `a`"))
    &lt;\|end\|&gt; \`a\`
    """
    text = _readable(value).translate(_MARKDOWN_ESCAPES)
    return _SPACE_THAT_IS_LOST.sub("&nbsp;", text, concurrent=False) if " " in text else text


def _markdown_rows(rows: Iterable[Row]) -> str:
    return "".join(f"| {' | '.join(map(_markdown_cell, row))} |\n" for row in rows)


def _markdown_opening(layout: Layout) -> str:
    rules = ["---:" if heading.number else "---" for heading in layout.headings]
    return _markdown_rows([layout.titles]) + f"| {' | '.join(rules)} |\n"


def _latex_cell(value: Value) -> str:
    r"""
    >>> print(_latex_cell("50% of a_b --"))
    50\% of a\_b -{}-
    """
    text = _readable(value)
    if text.isalnum():
        return text
    text = _LATEX_LIGATURE.sub(r"\1{}", text.translate(_LATEX_ESCAPES), concurrent=False)
    return _SPACE_THAT_IS_LOST.sub("~", text, concurrent=False) if " " in text else text


def _latex_rows(rows: Iterable[Row]) -> str:
    return "".join(" & ".join(map(_latex_cell, row)) + " \\\\\n" for row in rows)


def _latex_environment(layout: Layout) -> str:
    return "longtable" if layout.row_count > _MAX_ROWS_ON_ONE_PAGE else "tabular"


def _latex_opening(layout: Layout) -> str:
    environment = _latex_environment(layout)
    is_long = environment == "longtable"
    sides = "".join("r" if heading.number else "l" for heading in layout.headings)
    lines = [
        "% Needs \\usepackage{longtable}.\n" if is_long else "",
        "% Scripts other than Latin need XeLaTeX or LuaLaTeX, and a font that has them.\n",
        f"\\begin{{{environment}}}{{{sides}}}\n",
        "\\hline\n",
        _latex_rows([layout.titles]),
        "\\hline\n",
        "\\endhead\n" if is_long else "",
    ]
    return "".join(lines)


def _latex_closing(layout: Layout) -> str:
    return f"\\hline\n\\end{{{_latex_environment(layout)}}}\n"


# Excel needs the byte-order mark to read UTF-8.
CSV = TableFormat(lambda layout: "\ufeff" + _csv_rows([layout.titles]), _csv_rows, exact=True)
TABBED = TableFormat(lambda layout: _tabbed_rows([layout.titles]), _tabbed_rows, exact=True)
MARKDOWN = TableFormat(_markdown_opening, _markdown_rows)
LATEX = TableFormat(_latex_opening, _latex_rows, _latex_closing)
BY_ENDING = {".csv": CSV, ".tsv": TABBED, ".md": MARKDOWN, ".markdown": MARKDOWN, ".tex": LATEX}


def format_of(path: Path) -> TableFormat:
    """Return the format that a file's name asks for."""
    if path.suffix.lower() not in BY_ENDING:
        raise InspectorError(
            f"{path} was not written: its name does not say which kind of table to write. "
            "End it in .csv, .tsv, .md or .tex."
        )
    return BY_ENDING[path.suffix.lower()]


def file_bytes(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def records_file(records: Sequence[Mapping[str, Value | None]], path: Path) -> bytes:
    """Return records with the same keys as the table that a file's name asks for, or else as CSV.

    None leaves its cell empty.
    """
    table_format = BY_ENDING.get(path.suffix.lower(), CSV)
    headings = [Heading(key, number=not isinstance(value, str)) for key, value in records[0].items()]
    layout = Layout(headings, len(records))
    rows = table_format.rows(["" if cell is None else cell for cell in record.values()] for record in records)
    return file_bytes(table_format.opening(layout) + rows + table_format.closing(layout))
