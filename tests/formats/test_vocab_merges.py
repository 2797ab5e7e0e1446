import json

import pytest

import inspector
from inspector import InspectorError, limits

from helpers import SAMPLES, byte_vocabulary, ids, write

VOCAB = json.dumps(byte_vocabulary("ox", "##", "Ġox", "<|end|>"))
MERGES = "#version: 0.2\no x\n# #\nĠ ox\n"
TEXT = "ox## ox"
IDS = [256, 257, 258]


@pytest.mark.parametrize(
    "files",
    [
        {"vocab.json": VOCAB, "merges.txt": MERGES},
        {"merges.txt": MERGES, "vocab.json": VOCAB},
        {"merges.txt": MERGES},
        {"merges.txt": MERGES.split("\n", 1)[1]},
        {"merges.txt": MERGES.replace("\n", "\r\n"), "vocab.json": "\ufeff" + VOCAB},
        {"merges.txt": MERGES.replace("\n", "\r")},
        {"merges.txt": MERGES.encode("utf-16"), "vocab.json": VOCAB.encode("utf-16-le")},
        {"merges.txt": "\n\n" + MERGES.replace("\n", " \n\n").replace("o x", "o\tx")},
        {"encoder.json": VOCAB, "vocab.bpe": MERGES},
        {"VOCAB.JSON": VOCAB, "Merges.TXT": MERGES},
        {
            "a-vocab.json": VOCAB,
            "a-merges.txt": MERGES,
            "b-merges.txt": "no good at all",
            "b-vocab.json": "{}",
        },
        {"download": VOCAB, "download (1)": MERGES, "notes.txt": "to do\n"},
    ],
)
def test_files_as_people_save_them(tmp_path, files):
    assert ids(inspector.load(write(tmp_path, files)), TEXT) == IDS


@pytest.fixture
def without_config(tmp_path):
    write(tmp_path, {"vocab.json": VOCAB, "merges.txt": MERGES})
    return inspector.load(tmp_path)


def test_a_token_that_no_merge_makes_is_taken_as_special(without_config):
    assert ids(without_config, "<|end|>") == [259]
    assert len(ids(without_config, "<|end|>", parse_special=False)) == 7


def test_the_assumed_split_and_special_tokens_are_stated(without_config):
    assert "gpt2" in without_config.notes[0]
    assert "<|end|>" in without_config.notes[1]


def test_a_first_line_that_is_a_merge_is_kept(tmp_path):
    assert ids(inspector.load(write(tmp_path, {"merges.txt": "o x"})), "ox") == [256]


@pytest.fixture
def with_config(tmp_path):
    config = {
        "add_prefix_space": True,
        "eos_token": "<eos>",
        "added_tokens_decoder": {"300": {"content": "<x>"}},
    }
    files = {"vocab.json": VOCAB, "merges.txt": MERGES, "tokenizer_config.json": config}
    return inspector.load(write(tmp_path, files))


def test_a_config_adds_special_tokens_and_a_prefix_space(with_config):
    encoding = with_config.encode("ox<x><eos>")
    assert encoding.ids.tolist() == [258, 300, 301]
    assert encoding.spans.tolist() == [[0, 2], [2, 5], [5, 10]]


def test_an_added_token_that_is_not_special_is_always_parsed(with_config):
    assert ids(with_config, "<x>", parse_special=False) == [300]


def test_with_a_config_no_special_token_is_guessed(with_config):
    assert 259 not in ids(with_config, "<|end|>")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"vocab.json": "", "merges.txt": MERGES}, "vocab.json is empty"),
        ({"vocab.json": VOCAB[:50], "merges.txt": MERGES}, r"vocab.json, line 1, column \d+"),
        ({"vocab.json": "<!DOCTYPE html>", "merges.txt": MERGES}, "HTML page"),
        ({"merges.txt": "version https://git-lfs.github.com/spec/v1\n"}, "Git LFS"),
        ({"vocab.json": VOCAB}, "no merges beside it"),
        ({"vocab.json": "[" * 100_000, "merges.txt": MERGES}, "nested too deeply"),
        ({"vocab.json": VOCAB, "merges.txt": "o x\na b c"}, "merges.txt, line 2"),
        ({"vocab.json": VOCAB, "merges.txt": "o x\n\nqq x"}, 'line 3: "qq" is not in vocab.json'),
        ({"merges.txt": "o x\nqq \x1b"}, 'line 2: "qq" is neither'),
        ({"merges.txt": b"o x\n\xe9 x\n"}, "line 2: byte 4 is not valid UTF-8"),
        ({"vocab.json": {"a": 0, "b": True}, "merges.txt": MERGES}, 'the ID of "b"'),
        ({"vocab.json": {"a": limits.TOKEN_ID + 1}, "merges.txt": MERGES}, "past the limit"),
        ({"merges.txt": MERGES, "tokenizer_config.json": {"token_inspector": {"version": 99}}}, "newer"),
        (
            {"merges.txt": MERGES, "tokenizer_config.json": {"token_inspector": 1}},
            "token_inspector must be an object",
        ),
        ({"photo.png": b"\x89PNG\r\n\x1a\n\0\0"}, "photo.png is not a tokenizer"),
    ],
)
def test_broken_files_are_named_with_the_place(tmp_path, files, message):
    with pytest.raises(InspectorError, match=message):
        inspector.load(write(tmp_path, files))


@pytest.mark.parametrize("split", ["gpt2", "o200k", r"\p{L}+|\d{2}|\s+$"])
def test_what_is_saved_loads_back_the_same(tmp_path, split):
    trained = inspector.train(
        SAMPLES / "corpus", vocab_size=500, split=split, special_tokens=["END OF TEXT", "<s>"]
    )
    trained.save(tmp_path, format="vocab-merges")
    loaded = inspector.load(tmp_path / "vocab.json")
    text = (SAMPLES / "code.txt").read_text("utf-8") + "END OF TEXT<s>"
    assert loaded.encode(text) == trained.encode(text)
    assert loaded.vocab_size == 500
    assert loaded.notes == ()


def test_a_failed_save_leaves_no_temporary_files(tmp_path, starter):
    (tmp_path / "merges.txt").mkdir()
    with pytest.raises(InspectorError, match=r"merges\.txt cannot be written"):
        starter.save(tmp_path, format="vocab-merges")
    assert not list(tmp_path.glob(".*"))
