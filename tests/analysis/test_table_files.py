import csv
import html
import io
import re
import shutil
import string
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from inspector.analysis.table_files import format_of, records_file
from inspector.cli import main
from inspector.errors import InspectorError

AWKWARD = ["<|end|>", "<b>x</b>", "`a|b`", "\\|", "a\\", "*a* _b_ ~~c~~", "[a](b)", "&amp;", "$x$", " a  b "]
texts = st.sampled_from(AWKWARD) | st.text(string.punctuation + " aب", min_size=1, max_size=8)


def written(cells, name):
    return records_file([{"token": cell, "id": -1234} for cell in cells], Path(name)).decode("utf-8-sig")


@given(st.lists(texts, min_size=1, max_size=4))
def test_markdown_renders_each_cell_as_the_text_that_it_was(cells):
    rendered = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(written(cells, "a.md"))
    shown = re.findall(r"<td>(.*)</td>\n<td style=\"text-align:right\">-1,234</td>", rendered)
    assert not any("<" in cell for cell in shown)
    assert [html.unescape(cell).replace("\xa0", " ") for cell in shown] == cells


def test_csv_keeps_numbers_as_numbers_and_text_from_becoming_a_formula():
    cells = ["=1+1", " @a", "-", 'a,"b"\nc']
    rows = list(csv.reader(io.StringIO(written(cells, "A.CSV"))))
    assert rows == [["token", "id"], *([cell, "-1234"] for cell in ["'=1+1", "' @a", "'-", 'a,"b"\nc'])]


def test_latex_escapes_every_special_character():
    lines = written(["#$%&_{}", "\\~^", "<|>", "[*]", "a--b"], "a.tex").splitlines()
    assert lines[1] == r"\begin{tabular}{lr}"
    assert [line.removesuffix(r" & -1,234 \\") for line in lines[5:10]] == [
        r"\#\$\%\&\_\{\}",
        r"\textbackslash{}\textasciitilde{}\textasciicircum{}",
        r"\textless{}\textbar{}\textgreater{}",
        "{[}{*}{]}",
        "a-{}-b",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
@pytest.mark.parametrize("cells", [[*AWKWARD, "·↵→␍‹E2›◌▁…×²", "a\nb\x00"], list(string.punctuation) * 3])
def test_latex_compiles(tmp_path, cells):
    table = written(cells, "a.tex")
    packages = "".join(re.findall(r"\\usepackage\{\w+\}", table))
    source = rf"\documentclass{{article}}{packages}\begin{{document}}" + f"\n{table}" + r"\end{document}"
    (tmp_path / "paper.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout


def test_an_unknown_ending_is_refused_with_the_known_ones():
    with pytest.raises(InspectorError, match=r"a\.xlsx was not written.*\.csv, \.tsv, \.md or \.tex"):
        format_of(Path("a.xlsx"))


@pytest.mark.parametrize(
    ("name", "header"),
    [("a.md", "| row | tokenizer |"), ("a.tex", "row & tokenizer &"), ("a.out", "row,tokenizer,")],
)
def test_compare_writes_the_table_that_the_name_asks_for(tmp_path, name, header):
    (tmp_path / "a_b.txt").write_text("the end")
    assert (
        main(["compare", "byte", "--corpus", str(tmp_path / "a_b.txt"), "--csv", str(tmp_path / name)]) == 0
    )
    assert header in (tmp_path / name).read_text("utf-8")
