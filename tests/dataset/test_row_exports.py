"""Exports, as the programs that will read them see them."""

import json

import pyarrow.parquet
import pytest
from data_sets import ASK, RED, SOUND, WITH_TOOLS, checked, jsonl, reply

import inspector
from inspector.cli import main

from helpers import write

ODD_LINE = '{ "id":1.50, "messages" : ' + json.dumps([ASK, reply("é")]) + ', "extra": {"kept": null} }'
ROWS = [ODD_LINE, '{"messages": [', {"messages": [ASK]}, SOUND, SOUND]


def read(path):
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pylist()
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_good_lines_keep_their_bytes(chat_tokenizer, tmp_path):
    checked(chat_tokenizer, tmp_path, ROWS).save(tmp_path / "good.jsonl")
    assert (tmp_path / "good.jsonl").read_text("utf-8") == f"{ODD_LINE}\n{json.dumps(SOUND)}\n"


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_rejected_rows_have_their_reasons(chat_tokenizer, tmp_path, name):
    checked(chat_tokenizer, tmp_path, ROWS).save(tmp_path / name, rows="rejected")
    broken, unanswered, copy = read(tmp_path / name)
    assert (broken["rejected_row"], broken["raw"]) == (2, ROWS[1])
    assert "[bad-row]" in broken["rejected_because"][0]
    assert "[nothing-trained]" in unanswered["rejected_because"][0]
    assert copy["messages"] == [ASK, RED]
    assert "a copy of row 4" in copy["rejected_because"][0]


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_tokenized_rows_check_as_the_rows_did(chat_tokenizer, tmp_path, name):
    (whole,) = checked(chat_tokenizer, tmp_path, [SOUND]).row(1)
    limit = len(whole.ids) - 1  # It takes only the newline after the end token.
    checked(chat_tokenizer, tmp_path, [SOUND], max_tokens=limit).save(tmp_path / name, tokenized=True)
    (row,) = read(tmp_path / name)
    assert row["input_ids"] == whole.ids[:limit].tolist()
    assert chat_tokenizer.decode([label for label in row["labels"] if label != -100]) == "Red.<|im_end|>"
    assert not inspector.check_data(chat_tokenizer, tmp_path / name).findings


def test_a_tokenized_pair_has_both_sides(chat_tokenizer, tmp_path):
    report = checked(
        chat_tokenizer, tmp_path, [{"prompt": [ASK], "chosen": [RED], "rejected": [reply("No")]}]
    )
    report.save(tmp_path / "out.jsonl", tokenized=True)
    (row,) = read(tmp_path / "out.jsonl")
    assert [row["chosen_input_ids"], row["rejected_input_ids"]] == [
        side.ids.tolist() for side in report.row(1)
    ]


def test_parquet_keeps_its_schema(chat_tokenizer, tmp_path):
    table = pyarrow.table({"n": pyarrow.array([1, 2, 3], "int8"), "text": ["a", "a", "b"]})
    pyarrow.parquet.write_table(table, tmp_path / "in.parquet")
    inspector.check_data(chat_tokenizer, tmp_path / "in.parquet").save(tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").equals(table.take([0, 2]))


def test_writing_parquet_damages_no_tool_and_drops_no_late_column(
    chat_tokenizer, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("inspector.dataset.parquet_writing._BATCH_ROWS", 1)
    rows = [SOUND | {"tools": [{"name": "t", "parameters": {name: {"type": "string"}}}]} for name in "ab"]
    rows[1]["late"] = 7
    checked(chat_tokenizer, tmp_path, rows, chat_template=WITH_TOOLS).save(tmp_path / "out.parquet")
    saved = read(tmp_path / "out.parquet")
    assert [json.loads(row["tools"]) for row in saved] == [row["tools"] for row in rows]
    assert (saved[1]["late"], saved[1]["messages"]) == (7, [ASK, RED])
    assert "tools" in caplog.text


def test_an_input_is_never_replaced(chat_tokenizer, chat_folder, tmp_path, capsys):
    path = jsonl(tmp_path / "rows", ROWS)
    before = path.read_bytes()
    (tmp_path / "link.jsonl").symlink_to(path)
    with pytest.raises(inspector.InspectorError, match="also an input"):
        inspector.check_data(chat_tokenizer, path.parent).save(tmp_path / "link.jsonl")
    assert main(["data", "-t", str(chat_folder), str(path.parent), "-o", str(path), "--force"]) == 2
    assert "also an input" in capsys.readouterr().err
    assert path.read_bytes() == before


def test_the_command_writes_only_where_it_may(chat_folder, tmp_path):
    command = ["data", "-t", str(chat_folder), str(jsonl(tmp_path, [SOUND]))]
    target = write(tmp_path, {"out.jsonl": "mine"})
    assert main([*command, "-o", str(target)]) == 2
    assert main([*command, "-o", str(tmp_path / "out.csv")]) == 2
    assert main([*command, "--tokenized"]) == 2
    assert main([*command, "-o", str(target), "--force"]) == 0
    assert read(target) == [SOUND]
