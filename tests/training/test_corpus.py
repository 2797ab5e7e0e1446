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
    pa.parquet.write_table(pa.table({"id": [1, 2], "text": DOCUMENTS}), output := io.BytesIO())
    return output.getvalue()


def read(source, **options):
    reader = Reader(Corpus(**options), finish(find_files([str(source)])), Options().front.splitter)
    return [text for block in reader.blocks() for text in block.documents if text], reader.skipped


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
    "excel.csv": "\ufeffsep=;\r\n" + CSV.replace("id,", "id;").replace("1,", "1;").replace("2,", "2;"),
    "titled.csv": "My export,\n,\n" + CSV.replace("text", " Text "),
    "tabs.tsv": CSV.replace("id,", "id\t").replace("1,", "1\t").replace("2,", "2\t").encode("utf-16"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_documents(tmp_path, name):
    assert read(write(tmp_path, {name: FORMS[name]})) == (DOCUMENTS, [])


def test_a_field_is_chosen_in_any_letter_case(tmp_path):
    path = write(tmp_path, {"a.csv": CSV})
    assert read(path, field="ID")[0] == ["1", "2"]
    with pytest.raises(InspectorError, match=r'no field "body".*"text"'):
        read(path, field="body")


def test_other_encodings_need_a_decision(tmp_path):
    path = write(tmp_path, {"old.txt": b"caf\xe9 noir"})
    with pytest.raises(InspectorError, match=r"old\.txt: byte 3 is not valid UTF-8"):
        read(path)
    assert read(path, encoding="cp1252")[0] == ["café noir"]
    assert read(path, encoding="bytes")[0] == ["caf\udce9 noir"]
    assert read(path, encoding="skip") == ([], [(str(path), "not UTF-8")])


@pytest.mark.parametrize(
    ("name", "content"), [("a.jsonl", JSON_LINES + "{oops"), ("a.csv", "id,text\n1,a\n2,b,c\n3,d\n")]
)
def test_a_broken_row_is_named(tmp_path, name, content):
    with pytest.raises(InspectorError, match=f"{name}, line 3"):
        read(write(tmp_path, {name: content}))


@pytest.mark.skipif(os.name == "nt", reason="links need special rights there")
def test_what_is_not_text_is_skipped_and_listed(tmp_path):
    write(
        tmp_path,
        {"in/a.txt": "kept", ".hidden": "x", "b.png": b"\x89PNG\0", "cut.gz": gzip.compress(b"x" * 99)[:12]},
    )
    (tmp_path / "in" / "loop").symlink_to(tmp_path)
    (tmp_path / "nowhere").symlink_to(tmp_path / "gone")
    texts, skipped = read(tmp_path)
    assert texts == ["kept"]
    assert sorted(reason.split()[0] for _, reason in skipped) == [
        "a",
        "binary",
        "hidden",
        "unreadable:",
        "unreadable:",
    ]


def test_globs(tmp_path):
    write(tmp_path, {"x/y/a.md": "one", "b.md": "two", "c.txt": "three"})
    assert read(tmp_path / "**" / "*.md")[0] == ["two", "one"]
    with pytest.raises(InspectorError, match="Nothing matches"):
        read(tmp_path / "*.py")
