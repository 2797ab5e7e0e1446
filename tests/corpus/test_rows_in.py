import bz2
import gzip
import io
import json
import lzma

import pyarrow as pa
import pyarrow.parquet
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from inspector import InspectorError, limits
from inspector.corpus.json_records import JsonValues
from inspector.corpus.rows import Position, row_at, rows_in, rows_in_text

from helpers import write

ROWS = [{"id": str(number), "text": f"Café {number}\n日本語"} for number in range(700)]
JSON_LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = "id,text\n" + "".join(f'{row["id"]},"{row["text"]}"\n' for row in ROWS)
MESSAGES = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def parquet():
    output = io.BytesIO()
    pa.parquet.write_table(pa.Table.from_pylist(ROWS), output, row_group_size=300)
    return output.getvalue()


def arrow(new_writer):
    output = io.BytesIO()
    table = pa.Table.from_pylist(ROWS)
    with new_writer(output, table.schema) as writer:
        writer.write_table(table, max_chunksize=300)
    return output.getvalue()


FORMS = {
    "a.jsonl": JSON_LINES.encode(),
    "windows.jsonl": ("\ufeff\r\n" + JSON_LINES.replace("\n", "\r\n\r\n")).encode(),
    "wide.jsonl": JSON_LINES.encode("utf-16"),
    "wider.jsonl": JSON_LINES.encode("utf-32"),
    "lines.json": JSON_LINES.encode(),
    "no-suffix": gzip.compress(JSON_LINES.encode()),
    "unpacked.jsonl.gz": JSON_LINES.encode(),
    "frames.jsonl.zst": zstandard.compress(JSON_LINES[:99].encode())
    + zstandard.compress(JSON_LINES[99:].encode()),
    "list.json": json.dumps(ROWS, indent=1).encode(),
    "list.jsonl": json.dumps(ROWS).encode(),
    "wrapped.json.xz": lzma.compress(json.dumps({"version": 1, "data": ROWS}).encode()),
    "one-key.json": json.dumps({"reviews": ROWS}).encode(),
    "jq.json": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "a.csv.bz2": bz2.compress(CSV.encode()),
    "a.tsv": CSV.replace(",", "\t").encode(),
    "a.parquet": parquet(),
    "a.parquet.gz": gzip.compress(parquet()),
    "file.arrow": arrow(pa.ipc.new_file),
    "stream.arrow": arrow(pa.ipc.new_stream),
}


def values(path, **options):
    return [record.value for record in rows_in(path, **options)]


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_rows_and_finds_them_again(tmp_path, name):
    path = write(tmp_path, {name: FORMS[name]})
    rows = rows_in(path)
    records = list(rows)
    assert [record.value for record in records] == ROWS
    assert [record.number for record in records] == list(range(1, 701))
    assert 0.9 * rows.total_bytes < rows.bytes_read <= rows.total_bytes
    for record in (records[0], records[299], records[300], records[-1]):
        again = row_at(path, record.position)
        assert (again.value, again.where, again.raw) == (record.value, record.where, record.raw)
    with pytest.raises(InspectorError, match="has no row 701"):
        row_at(path, Position(701))


def test_a_line_is_found_again_by_its_byte(tmp_path):
    _, second = rows_in(write(tmp_path, {"a.jsonl": '\ufeff{"a": "é"}\r\n\r\n {"b": 2}\r\n'.encode()}))
    assert second.position == Position(number=2, line=3, offset=18)
    assert second.raw == ' {"b": 2}'


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.jsonl", '{"a": "1", "b": "2"}\n{oops\n{"a": "3", "b": "4"}\n', 2),
        ("a.csv", "a,b\n1,2\nx,y,z\n3,4\n", 3),
        ("quote.csv", 'a,b\n1,2\nx,"y"z\n3,4\n', 3),
    ],
)
def test_a_broken_row_stops_no_other(tmp_path, name, content, line):
    first, broken, last = rows_in(write(tmp_path, {name: content}))
    assert [first.value, last.value] == [{"a": "1", "b": "2"}, {"a": "3", "b": "4"}]
    with pytest.raises(InspectorError, match=f"{name}, line {line}: "):
        _ = broken.value


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "value", [MESSAGES, {"messages": MESSAGES}, {"tools": [{"a": 1}], "messages": MESSAGES}]
)
def test_one_conversation_is_one_row(value, indent):
    assert [record.value for record in rows_in_text([json.dumps(value, indent=indent)], "pasted")] == [value]


def test_a_large_list_is_streamed_from_under_any_key(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 2_000_000)
    path = write(tmp_path, {"a.json": json.dumps({"about": {}, "reviews": ROWS * 100, "count": 1})})
    assert values(path) == ROWS * 100


def test_two_large_lists_are_not_read_as_one(tmp_path):
    path = write(tmp_path, {"a.json": json.dumps({"train": ROWS * 100, "test": ROWS})})
    with pytest.raises(InspectorError, match='both "train" and "test"'):
        values(path)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)


@given(st.lists(JSON, max_size=5), st.integers(1, 20), st.sampled_from([None, 1]))
def test_a_streamed_list_equals_one_parsed_whole(items, size, indent):
    text = json.dumps([*items, "\ud83d alone", 10**30], indent=indent)
    blocks = [text[start : start + size] for start in range(0, len(text), size)]
    assert repr([record.value for record in JsonValues("a", blocks)]) == repr(json.loads(text))


def test_a_fault_in_a_list_is_placed():
    with pytest.raises(InspectorError, match="a, line 3, column 8: this is not valid JSON"):
        list(JsonValues("a", '[\n {"a": 1},\n {"a": oops}, {"a": 2}, {"a": 3}]'))


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.jsonl", '{"a": "%s"}\n'), ("a.json", '[{"a": "%s"}]'), ("a.csv", "a,b\n1,%s\n")],
)
def test_a_row_over_the_limit_is_refused(tmp_path, monkeypatch, name, form):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1_000_000)
    with pytest.raises(InspectorError, match=f"{name}, line .* over the limit of 1"):
        values(write(tmp_path, {name: form % ("x" * 3_000_000)}))


@pytest.mark.parametrize("name", ["no-suffix", "frames.jsonl.zst", "a.parquet", "a.parquet.gz", "file.arrow"])
def test_a_file_that_was_cut_short_is_refused(tmp_path, name):
    with pytest.raises(InspectorError, match=f"{name} cannot be used"):
        values(write(tmp_path, {name: FORMS[name][:-40]}))
