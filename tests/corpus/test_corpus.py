import bz2
import gzip
import io
import json
import lzma
import os

import pyarrow as pa
import pyarrow.parquet
import pytest
import zstandard

from inspector import InspectorError
from inspector.corpus.finding import find_files
from inspector.corpus.reading import Corpus, Reader
from inspector.progress import finish
from inspector.training.options import Options

from helpers import write

DOCUMENTS = ["Café, au lait", 'two\nlines; "quoted"']
JSON_LINES = "".join(json.dumps({"id": "1", "text": text}) + "\n" for text in DOCUMENTS)
CSV = 'id,text\n1,"Café, au lait"\n2,"two\nlines; ""quoted"""\n'


def parquet():
    output = io.BytesIO()
    pa.parquet.write_table(pa.table({"id": [1, 2], "text": DOCUMENTS}), output)
    return output.getvalue()


def csv_with(delimiter):
    return CSV.replace("id,", f"id{delimiter}").replace("1,", f"1{delimiter}").replace("2,", f"2{delimiter}")


def read(source, **options):
    """Return the documents, and what was skipped."""
    listing = finish(find_files([str(source)]))
    reader = Reader(Corpus(**options), listing, Options().splitter_stages.splitter)
    documents = [text for block in reader.blocks() for text in block.documents if text]
    return documents, reader.skipped


def documents_in(source, **options):
    documents, _ = read(source, **options)
    return documents


FORMS = {
    "a.jsonl": JSON_LINES,
    "windows.JSONL": "\ufeff\r\n" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "wide.jsonl": JSON_LINES.encode("utf-16"),
    "lines.json": JSON_LINES,
    "nested.jsonl": json.dumps({"messages": [{"role": "user", "content": text} for text in DOCUMENTS]}),
    "a.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "a.jsonl.zst": zstandard.compress(JSON_LINES.encode()),
    "a.csv.bz2": bz2.compress(CSV.encode()),
    "a.csv.xz": lzma.compress(CSV.encode()),
    "a.parquet": parquet(),
    "excel.csv": "\ufeffsep=;\r\n" + csv_with(";"),
    "titled.csv": "My export,\n,\n" + CSV.replace("text", " Text "),
    "tabs.tsv": csv_with("\t").encode("utf-16"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_documents(tmp_path, name):
    assert read(write(tmp_path, {name: FORMS[name]})) == (DOCUMENTS, [])


def test_a_field_is_chosen_in_any_letter_case(tmp_path):
    path = write(tmp_path, {"a.csv": CSV})
    assert documents_in(path, field="ID") == ["1", "2"]


def test_a_missing_field_is_refused_with_the_choices(tmp_path):
    path = write(tmp_path, {"a.csv": CSV})
    with pytest.raises(InspectorError, match=r'no field "body".*"text"'):
        read(path, field="body")


@pytest.fixture
def cp1252_file(tmp_path):
    return write(tmp_path, {"old.txt": b"caf\xe9 noir"})


def test_another_encoding_is_not_guessed(cp1252_file):
    with pytest.raises(InspectorError, match=r"old\.txt: byte 3 is not valid UTF-8"):
        read(cp1252_file)


@pytest.mark.parametrize(("encoding", "text"), [("cp1252", "café noir"), ("bytes", "caf\udce9 noir")])
def test_another_encoding_is_read_as_the_user_says(cp1252_file, encoding, text):
    assert documents_in(cp1252_file, encoding=encoding) == [text]


def test_another_encoding_can_be_skipped(cp1252_file):
    assert read(cp1252_file, encoding="skip") == ([], [(str(cp1252_file), "not UTF-8")])


@pytest.mark.parametrize(
    ("name", "content"), [("a.jsonl", JSON_LINES + "{oops"), ("a.csv", "id,text\n1,a\n2,b,c\n3,d\n")]
)
def test_a_broken_row_is_named(tmp_path, name, content):
    with pytest.raises(InspectorError, match=f"{name}, line 3"):
        read(write(tmp_path, {name: content}))


@pytest.mark.skipif(os.name == "nt", reason="links need special rights there")
def test_what_is_not_text_is_skipped_and_listed(tmp_path):
    cut_short = gzip.compress(b"x" * 99)[:12]
    write(tmp_path, {"in/a.txt": "kept", ".hidden": "x", "b.png": b"\x89PNG\0", "cut.gz": cut_short})
    (tmp_path / "in" / "loop").symlink_to(tmp_path)
    (tmp_path / "nowhere").symlink_to(tmp_path / "gone")
    texts, skipped = read(tmp_path)
    assert texts == ["kept"]
    kinds = sorted(reason.partition(":")[0] for _, reason in skipped)
    assert kinds == [
        "a link to something that is already included",
        "binary",
        "hidden",
        "unreadable",
        "unreadable",
    ]


def test_a_glob_finds_files_at_any_depth_in_order(tmp_path):
    write(tmp_path, {"x/y/a.md": "one", "b.md": "two", "c.txt": "three"})
    assert documents_in(tmp_path / "**" / "*.md") == ["two", "one"]


def test_a_glob_that_matches_nothing_is_refused(tmp_path):
    write(tmp_path, {"c.txt": "three"})
    with pytest.raises(InspectorError, match="Nothing matches"):
        read(tmp_path / "*.py")
