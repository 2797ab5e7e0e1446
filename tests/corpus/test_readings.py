"""Files that are easy to misread, each with the documents that it really holds."""

import gzip
import json

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector import InspectorError, files, limits
from inspector.analysis.streaming import encoded
from inspector.cli import main
from inspector.corpus.documents import Documents
from inspector.corpus.reading import Corpus
from inspector.corpus.rows import rows_in
from inspector.progress import finish

from helpers import ids, write

BOTH = ["first one", "second one"]
ROWS = [{"id": 1, "text": "first one"}, {"id": 2, "text": "second one"}]
PROSE = "review\nGood, cheap\nBad, slow\n"


def read(path, **options):
    """Return the documents, and the reasons for what was skipped."""
    documents = finish(Documents.find(Corpus((str(path),), **options)))
    texts = ["".join(document.parts) for document in documents]
    return texts, [reason for _, reason in documents.skipped]


READINGS = {
    "pandas.csv": (",text\n0,first one\n1,second one\n", BOTH),
    "pandas-unusual.csv": (",review\n0,first one\n1,second one\n", BOTH),
    "pandas-names.csv": (",review\na,first one\nb,text\n", ["first one", "text"]),
    "pandas-titled.csv": ("Reviews\n,text\na,first one\nb,second one\n", BOTH),
    "r.tsv": ('"text"\t"label"\n"1"\t"first one"\t"a"\n"2"\t"second one"\t"b"\n', BOTH),
    "r-one-column.csv": ('"review"\n"1","first one"\n"2","second one"\n', BOTH),
    "r-unquoted.tsv": ("review\tlabel\n1\tfirst one\ta\n2\tsecond one\tb\n", BOTH),
    "unnamed-last.csv": ("review,label,\nfirst one,a,x\nsecond one,b,y\n", BOTH),
    "title.csv": ("Reviews\n\nid;text\n1;first one\n2;second one\n", BOTH),
    "title-over-numbers.csv": ("Reviews\nid,review\n1,first one\n2,second one\n", BOTH),
    "title-over-one.csv": ("# From the shop\ntext\nfirst one\nsecond one\n", BOTH),
    "words.csv": ("word\nhead\nbody\nfoot\n", ["head", "body", "foot"]),
    "spaced.csv": ('id, text\n1, first one\n2, "second one"\n', BOTH),
    "ids.csv": ("code,description\nA0,first one\nA1,second one\n", BOTH),
    "programs.csv": ("code,description\nx = 1,sets it to one\n", ["x = 1"]),
    "uneven.csv": ("review\nGood, cheap\nBad\nSo, so, so\n", ["Good, cheap", "Bad", "So, so, so"]),
    "usual.csv": ("text\nGood, cheap\nBad, slow\n", ["Good, cheap", "Bad, slow"]),
    "late-quote.tsv": (
        "id\ttext\n" + "1\tplain\n" * 250 + '2\t"Hi," she said.\n',
        ["plain"] * 250 + ['"Hi," she said.'],
    ),
    "two-quotes.tsv": ('id\ttext\n1\t"first\n2\tsecond"\n', ['"first', 'second"']),
    "open-quote.tsv": ('id\ttext\n1\t"first\n2\tsecond\n', ['"first', "second"]),
    "indented.tsv": ('id\ttext\n1\t"if x:\n\ty()"\n', ["if x:\n\ty()"]),
    "nul.txt": ("a\0 stray byte", ["a\0 stray byte"]),
    "nul.csv": ("id,text\n1,first\0\n", ["first\0"]),
    "list.json": (json.dumps(ROWS, indent=1), BOTH),
    "strings.json": (json.dumps(BOTH), BOTH),
    "wrapped.json": (json.dumps({"data": ROWS}), BOTH),
    "config.json": ('{"name": "a b"}', ['{"name": "a b"}']),
    "numbers.json": ("[1, 2]", ["[1, 2]"]),
}


@pytest.mark.parametrize("name", READINGS)
def test_no_row_and_no_part_of_one_is_lost(tmp_path, name):
    content, documents = READINGS[name]
    assert read(write(tmp_path, {name: content})) == (documents, [])


def test_two_readings_are_named_and_the_field_chooses(tmp_path):
    path = write(tmp_path, {"a.csv": PROSE})
    with pytest.raises(InspectorError, match=r'a\.csv can be read in two ways.*"review".*"Good", "cheap"'):
        read(path)
    assert read(path, field="review") == (["Good, cheap", "Bad, slow"], [])
    assert read(path, field="cheap") == (["slow"], [])


def test_columns_of_one_name_are_both_kept(tmp_path):
    (record,) = rows_in(write(tmp_path, {"a.csv": "text,text\na,b\n"}))
    assert record.value == {"text": "a", "text (2)": "b"}


@pytest.mark.parametrize(
    ("content", "documents"),
    [("1,first one\n2,second one\n", BOTH), ("Good, cheap\nBad, slow\n", ["Good, cheap", "Bad, slow"])],
)
def test_without_a_header_the_first_row_is_data(tmp_path, content, documents):
    assert read(write(tmp_path, {"a.csv": content}), header=False) == (documents, [])


def test_training_takes_the_first_row_when_there_is_no_header(tmp_path):
    path = write(tmp_path, {"a.csv": "1,zz zz zz zz\n2,a\n"})
    assert inspector.train(path, vocab_size=257, header=False).token_to_id("zz") == 256
    assert main(["train", str(path), "--no-header", "--vocab-size", "257", "-o", str(tmp_path / "out")]) == 0
    assert inspector.load(tmp_path / "out").token_to_id("zz") == 256


@pytest.mark.parametrize(
    ("content", "remark"),
    [('[{"text": "a"},]', "line 1, column 16"), (json.dumps({"a": ROWS, "b": ROWS}), '"a.text"')],
)
def test_rows_that_are_read_as_plain_text_are_reported(tmp_path, content, remark):
    texts, (reason,) = read(write(tmp_path, {"a.json": content}))
    assert texts == [content]
    assert remark in reason


@pytest.mark.parametrize("encoding", ["iso2022_jp", "utf-7", "hz"])
def test_a_seven_bit_encoding_is_used_though_its_files_are_valid_utf8(tmp_path, encoding):
    write(tmp_path, {"a.txt": "日本".encode(encoding), "b.txt": "é"})
    assert read(tmp_path, encoding=encoding) == (["日本", "é"], [])


def test_utf16_without_a_mark_is_read_only_when_it_is_named(tmp_path):
    path = write(tmp_path, {"a.txt": "the end".encode("utf-16-be")})
    assert "UTF-16" in read(path)[1][0]
    assert read(path, encoding="utf-16") == (["the end"], [])


def save_split(folder, texts):
    """Write one split as `datasets` does, with a cache that holds the same rows again."""
    state = {"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}
    write(folder, {"state.json": state, "dataset_info.json": {"description": "About it"}})
    table = pa.table({"text": texts})
    for name in ("data-00000-of-00001.arrow", "cache-1.arrow"):
        with pa.ipc.new_stream(str(folder / name), table.schema) as writer:
            writer.write_table(table)


def test_a_saved_data_set_gives_each_row_of_each_split_once(tmp_path):
    write(tmp_path, {"dataset_dict.json": {"splits": ["train", "test"]}})
    save_split(tmp_path / "train", BOTH)
    save_split(tmp_path / "test", ["held out"])
    assert read(tmp_path) == (["held out", *BOTH], ["not among the rows that state.json lists"] * 2)
    assert read(tmp_path / "train")[0] == BOTH


def encode(capsys, path, *flags):
    assert main(["encode", "-f", str(path), *flags]) == 0
    return capsys.readouterr().out


def test_encode_unpacks_and_keeps_every_byte(tmp_path, capsys):
    path = write(tmp_path, {"a.txt.gz": gzip.compress(b"\0\0\xffone line\n" * 1000)})
    assert encode(capsys, path, "-t", "byte", "--count") == "12000\n"


def test_encode_takes_rows_apart_when_a_field_is_given(tmp_path, capsys, starter):
    texts = ["first one", "", "a long one " * 5000, "last"]
    path = write(tmp_path, {"a.jsonl": "\n".join(json.dumps({"text": text}) for text in texts)})
    expected = [ids(starter, text) for text in texts]
    lines = encode(capsys, path, "--field", "text", "--ids").splitlines()
    assert [list(map(int, line.split())) for line in lines] == expected
    assert encode(capsys, tmp_path / "*.jsonl", "--count") == f"{sum(map(len, expected))}\n"
    assert encode(capsys, path, "--count") == f"{len(ids(starter, path.read_text()))}\n"


@pytest.mark.parametrize(
    "command",
    [
        ["encode", "--count", "-f"],
        ["train", "--vocab-size", "260", "-o", "out"],
        ["batch", "pack", "--length", "512", "-o", "out.npy"],
        ["compare", "starter", "byte", "--corpus"],
    ],
)
def test_a_long_line_is_refused_only_if_it_has_no_safe_cut(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(limits, "RECORD_BYTES", 1_000_000)
    monkeypatch.setattr("inspector.corpus.opening._LONG_READ_BYTES", 1 << 19)
    monkeypatch.setitem(encoded.__kwdefaults__, "part_size", 1 << 19)
    write(tmp_path, {"solid.txt": "x" * 1_500_000, "words.txt": "the end " * 190_000})
    assert main([*command, "solid.txt"]) == 2
    assert "solid.txt, from character 0: a stretch" in capsys.readouterr().err
    assert main([*command, "words.txt"]) == 0


@given(st.lists(st.text("a\r\n", max_size=4), max_size=6))
def test_lines_do_not_depend_on_where_the_blocks_end(blocks):
    assert list(files.lines(blocks)) == "".join(blocks).splitlines(keepends=True)
