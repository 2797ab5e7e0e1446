"""Batch takes each conversation through the template."""

import json

from data_sets import ASK, RED, SOUND, jsonl

import inspector
from inspector.cli import main


def padded(tmp_path, rows, *flags):
    target = tmp_path / "out.jsonl"
    assert main(["batch", "pad", str(jsonl(tmp_path, rows)), "-o", str(target), *flags]) == 0
    return [json.loads(line)["input_ids"] for line in target.read_text().splitlines()]


def test_one_row_for_each_conversation(starter, tmp_path, capsys):
    rows = padded(tmp_path, ["{oops", SOUND, {"instruction": "Hue?", "output": "Red."}])
    assert rows == [inspector.render_chat(starter, [ASK, RED]).ids.tolist()] * 2
    told = capsys.readouterr().err
    assert "went through the chat template" in told
    assert "1 row that could not be rendered" in told


def test_a_field_takes_the_bare_messages(tmp_path):
    assert len(padded(tmp_path, [SOUND], "--field", "messages.content")) == 2


def test_having_no_template_is_told(tmp_path, capsys):
    assert len(padded(tmp_path, [SOUND], "-t", "byte")) == 2
    assert "has no chat template" in capsys.readouterr().err


def test_a_template_can_be_given(tmp_path):
    (row,) = padded(tmp_path, [SOUND], "-t", "byte", "--template", "ChatML")
    assert inspector.load("byte").decode(row).startswith("<|im_start|>user\nHue?")


def test_markers_as_plain_text_are_refused(tmp_path, capsys):
    assert main(["batch", "pad", str(jsonl(tmp_path, [SOUND])), "--no-parse-special"]) == 2
    assert "holds conversations" in capsys.readouterr().err
