import csv
import json

import pytest
from hypothesis import given

import inspector
from inspector.analysis.comparing.sameness import are_they_the_same
from inspector.cli import main
from inspector.progress import finish

from helpers import byte_vocabulary, mixed_texts, sentencepiece_model, write, write_gguf

WORDS = byte_vocabulary("th", "the", "12", "he")
MERGES = ["t h", "th e", "1 2", "h e"]
BYTES = {"type": "ByteLevel", "add_prefix_space": False}


def write_bpe(folder, vocab=WORDS, merges=MERGES, **more):
    fields = {
        "model": {"type": "BPE", "vocab": vocab, "merges": merges},
        "pre_tokenizer": BYTES,
        "decoder": BYTES,
    }
    return str(write(folder, {"tokenizer.json": fields | more}))


CHANGES = {
    "added tokens": ({"added_tokens": [{"content": "<s>", "special": True}]}, "<s>"),
    "normalizer": ({"normalizer": {"type": "Lowercase"}}, "X"),
    "split": (
        {
            "pre_tokenizer": {
                "type": "Sequence",
                "pretokenizers": [{"type": "Digits", "individual_digits": True}, BYTES],
            }
        },
        "12",
    ),
    "merges": ({"merges": MERGES[::-1]}, "the"),
    "ID numbering": ({"vocab": WORDS | {"12": 257, "the": 258}}, "the"),
}


@pytest.mark.parametrize("stage", CHANGES)
def test_the_first_stage_responsible_is_named(tmp_path, stage):
    change, place = CHANGES[stage]
    text = "a\nthe\nX\n12\n<s>"
    sources = write_bpe(tmp_path / "a"), write_bpe(tmp_path / "b", **change)
    first = inspector.compare(sources, text).differences[0]
    assert first.stage == stage
    assert text[first.start : first.end] == place


@pytest.mark.parametrize("stage", CHANGES)
def test_the_verdict_finds_a_short_example_by_itself(tmp_path, stage):
    change, place = CHANGES[stage]
    sources = write_bpe(tmp_path / "a"), write_bpe(tmp_path / "b", **change)
    verdict = finish(are_they_the_same(*(inspector.load(each)._checkpoint for each in sources)))
    assert not verdict.same
    assert verdict.difference.stage == stage
    assert len(verdict.example) <= len(place)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory, starter):
    files = {"a/m.model": sentencepiece_model(), "b/vocab.txt": "[UNK]\nthe\na\n##b\n"}
    folder = write(tmp_path_factory.mktemp("mixed"), files).parents[1]
    return [starter, *(inspector.load(folder / name) for name in files)]


@given(text=mixed_texts)
def test_outside_the_differences_all_tokens_are_equal(mixed, text):
    comparison = inspector.compare(mixed, text)
    for lane in (1, 2):
        ranges = [
            (d.start, d.end + (d.end == len(text))) for d in comparison.differences if d.tokenizer == lane
        ]
        mine, theirs = (
            [
                token
                for token in zip(each.ids.tolist(), each.spans.tolist(), strict=True)
                if not any(a <= token[1][0] < b for a, b in ranges)
            ]
            for each in (comparison.encodings[0], comparison.encodings[lane])
        )
        assert mine == theirs


@given(text=mixed_texts)
def test_a_tokenizer_does_not_differ_from_itself(mixed, text):
    assert inspector.compare([mixed[1], mixed[1]], text).differences == []


@pytest.mark.parametrize(("split", "status", "example"), [("gpt-2", 0, None), ("qwen2", 1, "12")])
def test_a_gguf_is_the_same_as_its_source_until_its_split_is_wrong(tmp_path, capsys, split, status, example):
    tokens = [*WORDS, "[PAD260]"]
    types = [1] * 260 + [5]
    gguf = write_gguf(tmp_path / "a.gguf", "gpt2", tokens, types, tokenizer_pre=split, token_merges=MERGES)
    assert main(["compare", write_bpe(tmp_path / "source"), str(gguf), "--json"]) == status
    assert json.loads(capsys.readouterr().out)["pairs"][0]["example"] == example


def test_a_template_alone_is_a_difference(tmp_path, capsys):
    write(tmp_path, {"a/chat_template.jinja": "x\ny", "b/chat_template.jinja": "x\r\nz"})
    assert main(["compare", write_bpe(tmp_path / "a"), write_bpe(tmp_path / "b")]) == 1
    printed = capsys.readouterr().out
    assert "The default template differs, from line 2." in printed
    assert "    +++ b: default\n    @@ -1,2 +1,2 @@\n     x\n    -y\n    +z\n" in printed


def test_settings_that_differ_are_given_in_words(tmp_path, capsys):
    whole = {"type": "BPE", "vocab": WORDS, "merges": MERGES, "ignore_merges": True}
    around = {"type": "BertProcessing", "cls": ["th", 256], "sep": ["the", 257]}
    main(
        ["compare", write_bpe(tmp_path / "a"), write_bpe(tmp_path / "b", model=whole, post_processor=around)]
    )
    printed = capsys.readouterr().out
    assert "Taking a piece whole if it is a token in b: yes" in printed
    assert "Put around every text: nothing in a, but th … the in b" in printed


@pytest.fixture
def on_files(tmp_path):
    """The command that compares two tokenizers on a folder of three files."""
    texts = {"eng.txt": "the the", "=zho.jsonl": '{"text": "世界"}\n{"text": "X"}', "b.bin": b"\0\1\2"}
    corpus = write(tmp_path / "corpus", texts).parent
    sources = write_bpe(tmp_path / "a"), write_bpe(tmp_path / "b", normalizer={"type": "Lowercase"})
    return ["compare", *sources, "--corpus", str(corpus)]


def test_figures_on_files(on_files, capsys):
    assert main([*on_files, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"][1] == {
        "row": "=zho.jsonl", "tokenizer": "b", "bytes": 7, "characters": 3, "words": 3, "fertility_per": "character",
        "tokens": 7, "bytes_per_token": 1, "characters_per_token": 3 / 7, "fertility": 7 / 3, "relative_cost": 7 / 3,
        "unknown_rate": 0, "byte_fallback_rate": 0, "partial_character_rate": 6 / 7, "vocabulary_used": 7 / 260,
        "round_trip_failures": 1, "lost_share": 0, "single_token_words": 1 / 3, "renyi_efficiency": pytest.approx(1),
        "split_characters": 1, "digit_alignment": None,
    }  # fmt: skip


def test_a_binary_file_that_is_left_out_is_named(on_files, capsys):
    assert main(on_files) == 0
    assert "b.bin: binary" in capsys.readouterr().err


def test_a_name_in_the_csv_cannot_become_a_formula(on_files, tmp_path):
    table = tmp_path / "out.csv"
    assert main([*on_files, "--csv", str(table)]) == 0
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert [row["row"] for row in rows] == ["'=zho.jsonl", "'=zho.jsonl", "eng.txt", "eng.txt"]


def test_costs_stand_beside_the_baselines(tmp_path, capsys):
    main(["compare", write_bpe(tmp_path), "starter", "--text", "the the", "--width", "10", "--json"])
    costs = json.loads(capsys.readouterr().out)["costs"]
    assert [(cost["embedding_parameters"], cost["attention_pairs"]) for cost in costs] == [
        (2600, 9),
        (163_840, 4),
        (2560, 49),
        (50, 49),
        (20, 4),
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"decoder": None},
        {"truncation": {"max_length": 4}},
        {"normalizer": {"type": "Replace", "pattern": {"String": "colour"}, "content": "color"}},
    ],
)
def test_a_quiet_difference_counts_between_formats_too(tmp_path, change):
    pair = write(tmp_path, {"pair/vocab.json": WORDS, "pair/merges.txt": "\n".join(MERGES)})
    assert main(["compare", str(pair), write_bpe(tmp_path / "same")]) == 0
    assert main(["compare", str(pair), write_bpe(tmp_path / "changed", **change)]) == 1


def test_the_flags_of_added_tokens_are_compared(tmp_path):
    first = write_bpe(tmp_path / "a", added_tokens=[{"content": "<s>", "normalized": True}])
    second = write_bpe(tmp_path / "b", added_tokens=[{"content": "<s>", "normalized": False}])
    assert main(["compare", first, second]) == 1


def test_the_settings_of_the_model_are_compared(tmp_path):
    model = {"type": "WordPiece", "vocab": {"[UNK]": 0}}
    first = write_bpe(tmp_path / "a", model=model | {"max_input_chars_per_word": 100})
    second = write_bpe(tmp_path / "b", model=model | {"max_input_chars_per_word": 200})
    assert main(["compare", first, second]) == 1
