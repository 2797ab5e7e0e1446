import csv
import json

import pytest
from hypothesis import given

import inspector
from inspector.analysis.comparing.sameness import are_they_the_same
from inspector.cli import main
from inspector.progress import finish

from helpers import byte_vocabulary, mixed_texts, sentencepiece_model, write, write_gguf

WORDS, MERGES = byte_vocabulary("th", "the", "12", "he"), ["t h", "th e", "1 2", "h e"]
BYTES = {"type": "ByteLevel", "add_prefix_space": False}


def made(folder, vocab=WORDS, merges=MERGES, **more):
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
    (change, place), text = CHANGES[stage], "a\nthe\nX\n12\n<s>"
    sources = made(tmp_path / "a"), made(tmp_path / "b", **change)
    first = inspector.compare(sources, text).differences[0]
    assert (first.stage, text[first.start : first.end]) == (stage, place)
    verdict = finish(are_they_the_same(*(inspector.load(each)._checkpoint for each in sources)))
    assert (verdict.same, verdict.difference.stage) == (False, stage)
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
    assert inspector.compare([mixed[1], mixed[1]], text).differences == []


def test_a_gguf_is_the_same_as_its_source_until_its_split_is_wrong(tmp_path, capsys):
    for pre, status in (("gpt-2", 0), ("qwen2", 1)):
        gguf = write_gguf(
            tmp_path / f"{pre}.gguf",
            "gpt2",
            [*WORDS, "[PAD260]"],
            [1] * 260 + [5],
            tokenizer_pre=pre,
            token_merges=MERGES,
        )
        assert main(["compare", made(tmp_path / "source"), str(gguf), "--json"]) == status
        assert json.loads(capsys.readouterr().out)["pairs"][0]["example"] == ("12" if status else None)


def test_a_template_alone_is_a_difference(tmp_path, capsys):
    write(tmp_path, {"a/chat_template.jinja": "x\ny", "b/chat_template.jinja": "x\r\nz"})
    assert main(["compare", made(tmp_path / "a"), made(tmp_path / "b")]) == 1
    assert 'line 2: "y" against "z"' in capsys.readouterr().out


def test_figures_on_files(tmp_path, capsys):
    texts = {"eng.txt": "the the", "=zho.jsonl": '{"text": "世界"}\n{"text": "X"}', "b.bin": b"\0\1\2"}
    corpus, table = write(tmp_path / "corpus", texts).parent, tmp_path / "out.csv"
    sources = made(tmp_path / "a"), made(tmp_path / "b", normalizer={"type": "Lowercase"})
    assert main(["compare", *sources, "--corpus", str(corpus), "--json", "--csv", str(table)]) == 0
    out, err = capsys.readouterr()
    assert "b.bin: binary" in err
    assert json.loads(out)["rows"][1] == {
        "row": "=zho.jsonl", "tokenizer": "b", "bytes": 7, "characters": 3, "words": 3, "fertility_per": "character",
        "tokens": 7, "bytes_per_token": 1, "characters_per_token": 3 / 7, "fertility": 7 / 3, "relative_cost": 7 / 3,
        "unknown_rate": 0, "byte_fallback_rate": 0, "partial_character_rate": 6 / 7, "vocabulary_used": 7 / 260,
        "round_trip_failures": 1,
    }  # fmt: skip
    assert [row["row"] for row in csv.DictReader(table.read_text("utf-8-sig").splitlines())] == [
        "'=zho.jsonl"
    ] * 2 + ["eng.txt"] * 2


def test_costs_stand_beside_the_baselines(tmp_path, capsys):
    main(["compare", made(tmp_path), "starter", "--text", "the the", "--width", "10", "--json"])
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
    assert [main(["compare", str(pair), made(tmp_path / "whole", **each)]) for each in ({}, change)] == [0, 1]


def test_flags_and_model_settings_are_compared(tmp_path):
    flagged = [
        made(tmp_path / str(flag), added_tokens=[{"content": "<s>", "normalized": flag}])
        for flag in (True, False)
    ]
    model = {"type": "WordPiece", "vocab": {"[UNK]": 0}}
    limited = [
        made(tmp_path / str(most), model=model | {"max_input_chars_per_word": most}) for most in (100, 200)
    ]
    assert (main(["compare", *flagged]), main(["compare", *limited])) == (1, 1)
