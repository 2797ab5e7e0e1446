"""What we train gives the same IDs in the libraries that we export to, and opens again here."""

import json
from itertools import product

import pytest
import tiktoken
import tokenizers
from tiktoken.load import load_tiktoken_bpe

import inspector
from inspector.training.families import FAMILIES

from helpers import SAMPLES, ids

FILES = sorted(SAMPLES.rglob("*.txt"))
TEXTS = [path.read_bytes().decode() for path in FILES] + [
    "",
    " ",
    "İ ǅ ﬁ ½ ΟΣ\r\n\t\t1234567 x  \n",
    "a<|end|>b <|end|>",
    "▁the▁ ▁▁and ▁\n▁1▁.▁",
]
SPLITS = [
    "gpt2",
    "cl100k",
    "llama3",
    "qwen2",
    "o200k",
    "whitespace",
    "none",
    r"\p{L}{1,3}+|\d+$",
    r"(?i)[a-f]+|\w",
]
BYTE_LEVEL = [
    *({"split": split, "digits": digits} for split, digits in product(SPLITS[:6], [None, 1, 3])),
    *({"split": split} for split in SPLITS[6:]),
    {"indentation": True},
    {"max_token_length": 3, "min_frequency": 1},
]
OTHERS = [
    *(
        {"normalization": names}
        for names in ("nfc", "nfkc", "lowercase", "whitespace", ["nfkc", "lowercase"])
    ),
    {"split": r"\w+", "digits": 3},
    {"model": "char-bpe"},
    {"model": "char-bpe", "end_of_word": "attached", "normalization": "lowercase"},
    {"model": "char-bpe", "split": "gpt2", "indentation": True},
]


MODELS = [
    *({"model": model} for model in FAMILIES),
    {"model": "wordpiece", "wordpiece_score": "frequency", "normalization": "lowercase"},
    {"model": "unigram", "coverage": 0.9, "split": "o200k", "normalization": "nfkc"},
    {"model": "sentencepiece-bpe", "coverage": 0.9, "indentation": True, "digits": 1},
    {"model": "sentencepiece-unigram", "coverage": 0.9},
    *({"model": "unigram", "split": split} for split in ("bert", "words", "none", r"(?s)t.|[^e ]+| e")),
    {"model": "sentencepiece-bpe", "split": "none", "digits": 3},
    {"model": "sentencepiece-bpe", "split": "cl100k"},
    {"scripts": "Greek", "delimiter": "e"},
    {"extend": "starter", "new_merges": 50},
]


def train(options):
    return inspector.train(FILES, vocab_size=1500, special_tokens=["<|end|>"], **options)


def assert_opens_again(ours, path):
    again = inspector.load(path)
    assert [again.encode(text) for text in TEXTS] == [ours.encode(text) for text in TEXTS]


@pytest.mark.parametrize("options", BYTE_LEVEL + OTHERS + MODELS, ids=str)
def test_tokenizer_json(options, tmp_path):
    ours = train(options)
    ours.save(tmp_path, format="tokenizer-json")
    theirs = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    for text in TEXTS:
        assert ids(ours, text) == theirs.encode(text, add_special_tokens=False).ids
        assert ours.decode(ids(ours, text)) == theirs.decode(ids(ours, text), skip_special_tokens=False)
    assert_opens_again(ours, tmp_path)


@pytest.mark.parametrize("options", BYTE_LEVEL + OTHERS + MODELS, ids=str)
def test_tokenizer_json_in_tokenizers_1(options, newer, tmp_path):
    ours = train(options)
    ours.save(tmp_path, format="tokenizer-json")
    expected = [ids(ours, text, add_special=True) for text in TEXTS]
    assert newer.encode(tmp_path / "tokenizer.json", TEXTS) == expected


@pytest.mark.parametrize("options", BYTE_LEVEL, ids=str)
def test_rank_file(options, tmp_path):
    ours = train(options)
    path = tmp_path / "mine.tiktoken"
    ours.save(path)
    beside = json.loads((tmp_path / "mine.tiktoken.json").read_bytes())
    theirs = tiktoken.Encoding(
        "mine",
        pat_str=beside["pat_str"],
        mergeable_ranks=load_tiktoken_bpe(str(path)),
        special_tokens=beside["special_tokens"],
    )
    assert [ids(ours, text) for text in TEXTS] == [
        theirs.encode(text, allowed_special="all") for text in TEXTS
    ]
    assert_opens_again(ours, path)


def test_the_pair_loads_in_tokenizers(tmp_path):
    ours = train({})
    ours.save(tmp_path, format="vocab-merges")
    theirs = tokenizers.ByteLevelBPETokenizer(str(tmp_path / "vocab.json"), str(tmp_path / "merges.txt"))
    theirs.add_special_tokens(["<|end|>"])
    assert [ids(ours, text) for text in TEXTS] == [theirs.encode(text).ids for text in TEXTS]


@pytest.mark.parametrize("options", [*OTHERS[:-1], {"model": "char-bpe", "end_of_word": "separate"}], ids=str)
def test_the_pair_opens_again(options, tmp_path):
    ours = train(options)
    ours.save(tmp_path, format="vocab-merges")
    assert_opens_again(ours, tmp_path)


@pytest.mark.parametrize(
    ("options", "format", "reason"),
    [
        ({"normalization": "nfc"}, "tiktoken", "no normalization"),
        ({"model": "char-bpe"}, "tiktoken", "character-level"),
        ({"model": "char-bpe", "end_of_word": "separate"}, "tokenizer-json", "symbol of its own"),
        ({"model": "char-bpe", "split": "gpt2"}, "vocab-merges", "Save as tokenizer-json"),
        ({"split": r"\X"}, "tokenizer-json", "no equal for"),
    ],
)
def test_a_format_that_cannot_hold_it_is_refused(options, format, reason, tmp_path):
    with pytest.raises(inspector.InspectorError, match=reason):
        train(options).save(tmp_path, format=format)
    assert not list(tmp_path.iterdir())


def test_spans_survive_normalization():
    text = "ﬁ  İe\u0301"
    tokenizer = inspector.train(FILES, vocab_size=256, normalization=["nfkc", "lowercase", "whitespace"])
    parts = [text[start:end] for start, end in tokenizer.encode(text).spans]
    assert parts == ["ﬁ", "ﬁ", "  ", "İ", "İ", "İ", "e\u0301", "e\u0301"]
