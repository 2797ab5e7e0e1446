import json

import pytest

import inspector
from inspector.checks.codes import CODES
from inspector.cli import main

from helpers import byte_vocabulary, sentencepiece_model, write, write_gguf

WORDS = byte_vocabulary("th", "the")


def pair(rules="t h\nth e\n", words=WORDS, **more):
    return {"vocab.json": words | more, "merges.txt": rules}


def whole(model=(), **more):
    model = {"type": "BPE", "vocab": WORDS, "merges": ["t h", "th e"], **dict(model)}
    return {
        "tokenizer.json": {
            "model": model,
            "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
            **more,
        }
    }


def config(**fields):
    return {"tokenizer_config.json": fields}


def without(symbol):
    return {text: number for text, number in WORDS.items() if text != symbol}


PLANTED = {
    "unreadable": ({"tokenizer.json": '{"model": {'}, "line 1"),
    "merge-unknown-token": (pair("t h\nth e\nqq x\n"), "line 3"),
    "duplicate-id": (pair(zz=257), '"the"'),
    "id-beyond-embedding": (pair() | {"config.json": {"vocab_size": 257}}, "the (257)"),
    "unknown-token-missing": (
        {"tokenizer.json": {"model": {"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "?"}}},
        '"?"',
    ),
    "special-id-wrong": (pair() | {"config.json": {"eos_token_id": 999}}, "stops at 999"),
    "duplicate-merge": (pair("t h\nth e\nt h\n"), "#3 (t + h), which repeats #1"),
    "duplicate-token": ({"vocab.txt": "[UNK]\na\nb\na\n"}, "a (1), which is also 3"),
    "merge-order": (pair("th e\nt h\n"), "#1 (th + e), whose part is made by #2"),
    "unreachable-token": (
        pair("t h\nth e\nh a\nt ha\n", ha=258, tha=259),
        "tha (259), which comes out as th | a",
    ),
    "missing-bytes": (pair(words=without("q")), "byte 71"),
    "files-disagree": (whole() | pair("t h\n"), 'merge #2 is "th e"'),
    "added-token-renumbered": (whole(added_tokens=[{"id": 300, "content": "<x>"}]), "gets 258"),
    "stored-truncation": (whole(truncation={"max_length": 4}), "max_length"),
    "stored-dropout": (whole({"dropout": 0.1}), "0.1"),
    "pad-is-eos": (whole() | config(eos_token="<e>", pad_token="<e>"), "<e> (258)"),
    "eos-does-not-stop": (
        whole() | config(eos_token="<e>", chat_template="x") | {"config.json": {"eos_token_id": 3}},
        "stops at 3",
    ),
    "template-token-missing": (whole() | config(chat_template="{# <|old|> #}<|turn|>"), '"<|turn|>"'),
    "assumption": (pair(), "pattern"),
    "id-gaps": (pair(**{"<x>": 261}), "IDs 258 to 260"),
    "lossy-normalization": (whole(normalizer={"type": "Lowercase"}), "Lower case"),
    "placeholder-token": (pair(madeupword0001=258), "madeupword0001"),
    "missing-invalid-bytes": (pair(words=without("ÿ")), "byte FF"),
    "plain-marker": (whole() | config(chat_template="[INST]"), "[INST]"),
    "stored-padding": (whole(padding={"strategy": "BatchLongest"}), "BatchLongest"),
}


def problems(source):
    return {finding.code for finding in inspector.check(source) if finding.severity != "note"}


@pytest.mark.parametrize("code", sorted(CODES.keys() - {"control-token-as-normal"}))
def test_each_planted_fault_is_named_with_its_place(tmp_path, code):
    files, place = PLANTED[code]
    (finding,) = (each for each in inspector.check(write(tmp_path, files).parent) if each.code == code)
    assert place in finding.where
    assert problems(tmp_path) - {"unreachable-token"} <= {code}


def test_a_gguf_is_checked_for_what_its_reader_puts_right(tmp_path):
    tokens, more = (
        [*WORDS, "<|im_start|>"],
        {"tokenizer_pre": "gpt-2", "token_merges": ["t h", "th e", "t h"]},
    )
    findings = inspector.check(write_gguf(tmp_path / "a.gguf", "gpt2", tokens, **more))
    assert {(f.code, f.token) for f in findings if f.severity != "note"} == {
        ("control-token-as-normal", 258),
        ("duplicate-merge", None),
    }
    assert problems(write_gguf(tmp_path / "b.gguf", "gpt2", tokens, [1] * 258 + [3], **more)) == {
        "duplicate-merge"
    }


def test_sound_tokenizers_have_no_problem(tmp_path, starter):
    assert problems(starter) == problems(write(tmp_path, whole() | pair()).parent) == set()
    for kind in ("bpe", "unigram"):
        assert (
            problems(write(tmp_path, {f"{kind}/tokenizer.model": sentencepiece_model(model_type=kind)}))
            == set()
        )


def test_gpt2_has_no_problem(gpt2_folder):
    assert problems(gpt2_folder) == set()


def test_t5s_sentinels_are_numbered_from_the_top(tmp_path):
    sentinels = [f"<extra_id_{number}>" for number in range(3)]
    ours = inspector.load(
        write(tmp_path, {"spiece.model": sentencepiece_model()} | config(additional_special_tokens=sentinels))
    )
    assert ours.encode("<extra_id_0>").ids.tolist() == [ours.vocab_size - 1]


def test_the_command_gives_one_row_a_code_and_an_exit_status(tmp_path, capsys):
    assert main(["check", str(write(tmp_path, pair("t h\nth e\nqq x\nzz x\n"))), "--json"]) == 1
    first = json.loads(capsys.readouterr().out)["findings"][0]
    assert (first["code"], len(first["examples"])) == ("merge-unknown-token", 2)
    assert (main(["check", "starter"]), main(["check", str(tmp_path / "absent.json")])) == (0, 2)


def test_a_converted_sentencepiece_model_is_as_sound_as_its_source(tmp_path):
    pieces = {"<unk>": 0.0, "▁": -9.0, "▁▁": -1e9, "▁▁▁▁": -1e9, "▁▁▁": -1e9}
    source = write_gguf(
        tmp_path / "a.gguf",
        "llama",
        list(pieces),
        [2, 1, 1, 1, 1],
        token_scores=list(pieces.values()),
        eos_token_id=50,
    )
    assert problems(source) == {"special-id-wrong"}
    inspector.load(source).save(tmp_path / "out" / "tokenizer.json")
    assert problems(tmp_path / "out") == set()
