"""A tokenizer.json that was converted from another format gives our IDs in `tokenizers` 0.23 and in 1.0."""

import json
from itertools import product

import pytest
import tokenizers

import inspector
from inspector import paths
from inspector.checkpoint.probes import probes
from inspector.engine.text import byte_level

from helpers import byte_vocabulary, ids, rank_file, sentencepiece_model, write, write_gguf

# With a merge for every two of these, most cuts show in the IDs.
MERGES = list(product("aeHlot123.'" + byte_level.spell(b" \n"), repeat=2))
TOKENS = list(byte_vocabulary(*map("".join, MERGES)))
LINES = [" ".join(merge) for merge in MERGES]
SPLITS = json.loads((paths.resources() / "gguf-splits.json").read_bytes())
PLAIN_BPE = {"model_type": "bpe", "normalization_rule_name": "identity", "byte_fallback": True}
FILES = {
    "byte pair": lambda: {"merges.txt": "\n".join(LINES), "vocab.json": byte_vocabulary(*TOKENS[256:])},
    "marked pair": lambda: {"merges.txt": "▁ a", "vocab.json": {"<unk>": 0, "▁": 1, "a": 2, "▁a": 3}},
    "vocab.txt": lambda: {"vocab.txt": "[UNK]\n[CLS]\n[SEP]\na\n##a\nhello\n"},
    "rank file": lambda: {"a.tiktoken": rank_file(b"el", b"ell", b"12")},
    "minbpe": lambda: {"a.model": "minbpe v1\n\\w+\n1\n<s> 300\n101 108\n256 108\n"},
    "subword-nmt": lambda: {"codes": "#version: 0.2\nl l\nll o</w>\n"},
    "sentencepiece": lambda: {"a.model": sentencepiece_model(**PLAIN_BPE)},
}


def assert_both_agree(ours, newer, folder):
    ours.save(folder, format="tokenizer-json")
    path = folder / "tokenizer.json"
    texts = [text for text in probes(ours._pipeline, count=5) if len(text) < 1000]
    expected = [ids(ours, text, add_special=True) for text in texts]
    older = tokenizers.Tokenizer.from_file(str(path))
    assert [older.encode(text).ids for text in texts] == expected
    assert newer.encode(path, texts) == expected


@pytest.mark.parametrize("name", FILES)
def test_files(name, newer, tmp_path):
    ours = inspector.load(
        write(tmp_path / "in", FILES[name]()), preset="llama3" if name == "rank file" else None
    )
    assert_both_agree(ours, newer, tmp_path / "out")


@pytest.mark.parametrize("split", [row["names"][0] for row in SPLITS])
def test_each_split_of_gguf(split, newer, tmp_path):
    path = write_gguf(tmp_path / "a.gguf", "gpt2", TOKENS, token_merges=LINES, tokenizer_pre=split)
    assert_both_agree(inspector.load(path), newer, tmp_path / "out")
