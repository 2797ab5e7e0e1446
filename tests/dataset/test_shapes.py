"""Each shape trains on what its trainer would, from each kind of file."""

import gzip
import io
import json

import numpy as np
import pyarrow.parquet
import pytest
from data_sets import ASK, RED, SOUND, WITH_BLOCK, checked, flagged, jsonl, reply, trained, user

import inspector
from inspector.cli import main
from inspector.dataset import pasted, token_files

from helpers import sentencepiece_model, write

END = "<|im_end|>"
ONE = [f"Red.{END}"]
PAIR = [f"Red.{END}", f"Loud.{END}"]
LOUD = reply("Loud.")
HUMAN = {"from": "human", "value": "Hue?"}


def gpt(text, **more):
    return {"from": "gpt", "value": text, **more}


def in_parts(message):
    return message | {"content": [{"type": "text", "text": message["content"]}]}


SHAPES = [
    ("messages", SOUND, ONE),
    ("messages", [ASK, RED], ONE),
    ("messages", {"Messages": json.dumps([ASK, RED])}, ONE),
    ("messages", {"messages": [in_parts(ASK), in_parts(RED)]}, ONE),
    ("messages", {"system": "Be brief.", "messages": [ASK, reply("Loud.", weight=0), ASK, RED]}, ONE),
    ("ShareGPT", {"conversations": [HUMAN, gpt("Loud.", weight=0), HUMAN, gpt("Red.")]}, ONE),
    ("Alpaca", {"instruction": "Hue?", "input": "", "output": "Red.", "text": "not this"}, ONE),
    ("Alpaca", {"instruction": "Hue?", "output": "Red.", "history": [["Hi", "Yo"]]}, [f"Yo{END}Red.{END}"]),
    ("prompt and completion", {"prompt": [ASK, LOUD, ASK], "completion": [RED]}, ONE),
    ("prompt and completion, as text", {"prompt": "Hue?", "completion": " Red."}, [f" Red.{END}"]),
    ("prompt and completion, as text", {"prompt": "Hue?\n", "completion": f"Red.{END}"}, ONE),
    ("plain text", {"text": "Hue? Red."}, [f"Hue? Red.{END}"]),
    ("preference pairs", {"prompt": [ASK], "chosen": [RED], "rejected": [LOUD]}, PAIR),
    ("preference pairs", {"chosen": [ASK, LOUD, ASK, RED], "rejected": [ASK, LOUD, ASK, LOUD]}, PAIR),
    ("preference pairs", {"prompt": "Hue?", "chosen": [ASK, RED], "rejected": [ASK, LOUD]}, PAIR),
    ("preference pairs, as text", {"prompt": "Hue?\n", "chosen": "Red.", "rejected": "Loud."}, PAIR),
    ("preference pairs, as text", {"chosen": "Hue? Red.", "rejected": "Hue? Loud."}, [f" {x}" for x in PAIR]),
    ("Alpaca preference pairs", {"instruction": "Hue?", "chosen": "Red.", "rejected": "Loud."}, PAIR),
    (
        "ShareGPT preference pairs",
        {"conversations": [HUMAN], "chosen": gpt("Red."), "rejected": gpt("Loud.")},
        PAIR,
    ),
]


@pytest.mark.parametrize("template", [None, WITH_BLOCK], ids=["inferred", "block"])
@pytest.mark.parametrize(("shape", "row", "expected"), SHAPES)
def test_what_each_shape_trains_on(chat_tokenizer, tmp_path, shape, row, expected, template):
    report = checked(chat_tokenizer, tmp_path, [row, row], chat_template=template)
    assert report.shape == shape
    assert trained(chat_tokenizer, report) == expected
    assert all("Hue?" in side.text for side in report.row(1))
    assert report.lengths[0] == max(len(side.ids) for side in report.row(1))
    assert flagged(report) == {"duplicate-row": [2]}


def test_alpaca_puts_the_system_first_and_a_newline_before_the_input(chat_tokenizer, tmp_path):
    row = {"system": "S", "instruction": "I", "input": "N", "output": "O"}
    messages = [{"role": "system", "content": "S"}, user("I\nN"), reply("O")]
    (chat,) = checked(chat_tokenizer, tmp_path, [row]).row(1)
    assert chat.text == inspector.render_chat(chat_tokenizer, messages).text


def test_joining_parts_is_told(chat_tokenizer, tmp_path):
    report = checked(chat_tokenizer, tmp_path, [{"messages": [in_parts(ASK), RED]}])
    assert "were joined" in report.notes[0]


def test_other_columns_are_mapped(chat_tokenizer, tmp_path):
    path = write(tmp_path, {"rows.csv": "Question,answer,text,chosen\nHue?,Red.,x,y\n"})
    report = inspector.check_data(
        chat_tokenizer, path, fields={"instruction": "question", "output": "answer"}
    )
    assert (report.shape, trained(chat_tokenizer, report)) == ("Alpaca", ONE)
    with pytest.raises(inspector.InspectorError, match="Choose one of Question, answer"):
        inspector.check_data(chat_tokenizer, path, fields={"text": "body"})
    with pytest.raises(inspector.InspectorError, match="The uses are messages"):
        inspector.check_data(chat_tokenizer, path, fields={"question": "prompt"})


def test_a_folder_of_several_formats(chat_tokenizer, tmp_path):
    write(tmp_path, {"README.md": "About", "d.txt": "\ufeffRed.\r\n\r\nLoud.\r\n"})
    write(tmp_path, {"a.json": json.dumps([{"text": "a"}, {"text": "b"}]).encode("utf-16")})
    write(tmp_path, {"b.jsonl.gz": gzip.compress(b'{"text": "c"}\n')})
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([{"text": "d"}]), tmp_path / "c.parquet")
    report = inspector.check_data(chat_tokenizer, tmp_path)
    texts = [report.row(number)[0].text.removesuffix(END) for number in range(1, len(report) + 1)]
    assert texts == ["a", "b", "c", "d", "Red.", "Loud."]
    assert "README.md" in report.notes[0]


@pytest.mark.parametrize(
    "row",
    [
        "{oops",
        "7",
        {},
        {"question": "Hue?"},
        {"messages": []},
        {"messages": [1]},
        {"messages": [ASK, RED], "tools": 3},
        {"instruction": "Hue?"},
        {"instruction": "Hue?", "output": 3},
        {"instruction": "Hue?", "output": "Red.", "history": [1]},
        {"prompt": "Hue?"},
        {"chosen": "Red."},
        {"chosen": [], "rejected": []},
        {"input_ids": [[1], [2, 3]]},
        {"input_ids": [1.5]},
        {"input_ids": [10**30]},
        {"input_ids": [1, 2], "labels": [1]},
        '{"messages": [{"role": "user", "content": ' + "[" * 600 + "]" * 600 + "}]}",
    ],
    ids=lambda row: str(row)[:50],
)
def test_a_bad_row_stops_no_other(chat_tokenizer, tmp_path, row):
    report = checked(chat_tokenizer, tmp_path, [SOUND, row, {"text": "a"}])
    assert flagged(report) == {"bad-row": [2]}
    with pytest.raises(inspector.InspectorError, match=r"rows\.jsonl, line 2"):
        report.row(2)


def test_tokenized_rows_keep_their_own_ids(chat_tokenizer, tmp_path):
    letters = [chat_tokenizer.token_to_id(letter) for letter in " the".replace(" ", "Ġ")]
    (chat,) = checked(
        chat_tokenizer, tmp_path, [{"input_ids": letters, "completion_mask": [0, 0, 1, 1]}]
    ).row(1)
    assert len(chat_tokenizer.encode(chat.text)) < 4
    assert (chat.text, chat.ids.tolist(), chat.mask.tolist()) == (" the", letters, [False, False, True, True])


ROW = {"input_ids": [5, 6], "labels": [-100, 6]}


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (json.dumps(ROW), [ROW]),
        (f"{ROW}\n{ROW}", [ROW, ROW]),
        ("{'input_ids': tensor([[5, 6]], device='cuda:0'),\n 'labels': tensor([[-100,    6]])}", [ROW]),
        ("{'input_ids': array([[5, 6], [5, 6]]), 'labels': [[-100, 6], [-100, 6]]}", [ROW, ROW]),
        ("input_ids: tensor([5, 6])\nlabels = [-100, 6]", [ROW]),
        ("[np.int64(5), np.int64(6)]", [{"input_ids": [5, 6]}]),
        ("[[5 6]\n [7 8]]", [{"input_ids": [5, 6]}, {"input_ids": [7, 8]}]),
        ("5 6", [{"input_ids": [5, 6]}]),
        ("5", [{"input_ids": [5]}]),
        ("tensor([-100, 6], dtype=torch.int32)", [{"labels": [-100, 6]}]),
        (str([ASK, RED]), [SOUND]),
    ],
)
def test_rows_as_they_are_printed(text, rows):
    assert pasted.rows_in(text) == rows


@pytest.mark.parametrize("text", ["tensor([1, ..., 2])", "[1 ... 2]", "import os", "Hello there", "[" * 5000])
def test_what_is_no_whole_row_is_refused(text):
    with pytest.raises(inspector.InspectorError, match="The pasted text"):
        pasted.rows_in(text)


def test_rows_on_standard_input(chat_folder, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"tensor([-100, 68, 2])")))
    assert main(["data", "-t", str(chat_folder), "--row", "1"]) == 0
    assert capsys.readouterr().out == f"⟨-100⟩⟦a{END}⟧\n"


IDS = np.array([[70, 71, 2], [72, 73, 2]])


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npy", lambda path: np.save(path, IDS.astype(">u2"))),
        ("a.npy", lambda path: np.save(path, np.asfortranarray(IDS))),
        ("a.npy", lambda path: np.save(path, IDS.ravel())),
        ("a.npz", lambda path: np.savez(path, IDS)),
        ("a.npz", lambda path: np.savez_compressed(path, labels=IDS, input_ids=IDS)),
        ("a.bin", lambda path: IDS.astype("<u2").tofile(path)),
        ("a.BIN", lambda path: IDS.astype("<u4").tofile(path)),
    ],
)
def test_token_files(chat_tokenizer, chat_folder, tmp_path, capsys, name, save):
    save(tmp_path / name)
    report = inspector.check_data(chat_tokenizer, tmp_path / name)
    assert [report.row(number)[0].ids.tolist() for number in (1, 2)] == IDS.tolist()
    assert main(["decode", "-t", str(chat_folder), "-f", str(tmp_path / name)]) == 0
    assert capsys.readouterr().out == chat_tokenizer.decode(IDS.ravel())


def test_a_stream_is_cut_alike_whatever_the_pages(chat_tokenizer, tmp_path, monkeypatch):
    monkeypatch.setattr(token_files, "_PAGE_TOKENS", 16)
    monkeypatch.setattr(token_files, "LONGEST_STRETCH", 5)
    ids = np.random.default_rng(0).integers(2, 9, 500).astype("<u2")
    ids.tofile(tmp_path / "a.bin")
    report = inspector.check_data(chat_tokenizer, tmp_path / "a.bin")
    rows = [report.row(number + 1)[0].ids.tolist() for number in range(len(report))]
    assert [each for row in rows for each in row] == ids.tolist()
    assert report.lengths.tolist() == list(map(len, rows))
    assert all(2 not in row[:-1] and (row[-1] == 2 or len(row) == 5) for row in rows[:-1])


def test_decoding_by_pages_loses_no_space(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(token_files, "_PAGE_TOKENS", 3)
    path = write(tmp_path, {"tokenizer.model": sentencepiece_model(byte_fallback=True)})
    text = "the owl 🦉 and the other owl 🦉 are in the tree"
    np.save(tmp_path / "a.npy", inspector.load(path).encode(text).ids)
    assert main(["decode", "-t", str(path), "-f", str(tmp_path / "a.npy")]) == 0
    assert capsys.readouterr().out == text


@pytest.mark.parametrize(
    ("name", "save", "reason"),
    [
        ("a.npy", lambda path: np.save(path, np.array([[1], [2, 3]], object)), "pickled"),
        ("a.npy", lambda path: np.save(path, np.ones(3)), "whole numbers"),
        ("a.npy", lambda path: path.write_bytes(b"text"), "no sound"),
        ("a.npy", lambda path: (np.save(path, IDS), path.write_bytes(path.read_bytes()[:-3])), "too soon"),
        ("a.npz", lambda path: np.savez(path, x=IDS, y=IDS), "input_ids=NAME"),
        ("a.npz", lambda path: path.write_bytes(b"text"), "no sound"),
        ("a.bin", lambda path: path.write_bytes(b"abc"), "cut short"),
        ("a.bin", lambda path: path.write_bytes(b"PK\x03\x04"), "weights"),
        ("a.bin", lambda path: path.write_bytes(b""), "no rows"),
    ],
)
def test_unsound_token_files_are_refused(chat_tokenizer, tmp_path, name, save, reason):
    save(tmp_path / name)
    with pytest.raises(inspector.InspectorError, match=reason):
        inspector.check_data(chat_tokenizer, tmp_path / name)


def test_decode_leaves_out_ignored_labels_and_says_so(chat_folder, capsys):
    assert main(["decode", "-t", str(chat_folder), "{'labels': tensor([[-100, -100, 2]])}"]) == 0
    assert capsys.readouterr() == (END, "Left out 2 labels of -100, which the loss skips.\n")


def test_a_file_that_has_changed_is_not_read_by_old_places(chat_tokenizer, tmp_path):
    report = checked(chat_tokenizer, tmp_path, [SOUND])
    jsonl(tmp_path, [{"text": "a"}])
    with pytest.raises(inspector.InspectorError, match="has changed"):
        report.row(1)
