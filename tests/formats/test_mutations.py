"""A damaged file ends in a tokenizer or an InspectorError, within bounded memory."""

import base64
import json
import os
import random
import re
import tracemalloc
from contextlib import suppress

import pytest
import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers, processors

import inspector
from inspector.engine.text import byte_level

from helpers import byte_vocabulary, rank_file, sentencepiece_model, write, write_gguf

ROUNDS = int(os.environ.get("EXAMPLES", "100"))
ABSURD_JSON = [
    None,
    True,
    -1,
    2**70,
    1e308,
    float("nan"),
    "",
    "x" * 999,
    "\ud800",
    [],
    [[]],
    {},
    {"type": 1},
    [None, None],
]


def tokenizer_json(model):
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.BertNormalizer(), normalizers.Replace(tokenizers.Regex("b+"), "a")]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(), pre_tokenizers.FixedLength(3)]
    )
    tokenizer.post_processor = processors.TemplateProcessing("a $A", special_tokens=[("a", 1)])
    tokenizer.decoder = decoders.Sequence(
        [decoders.Metaspace(), decoders.Strip(" ", 1, 0), decoders.WordPiece()]
    )
    tokenizer.add_special_tokens(["<s>"])
    return tokenizer.to_str().encode()


def tekken(_):
    entries = [
        {"rank": n, "token_bytes": base64.b64encode(token).decode()}
        for n, token in enumerate([b"a", b"b", b"ab"])
    ]
    config = {"pattern": r"\w+", "default_vocab_size": 6, "default_num_special_tokens": 3}
    return json.dumps(
        {"config": config, "vocab": entries, "special_tokens": [{"rank": 1, "token_str": "<s>"}]}
    ).encode()


CONFIG = {
    "added_tokens_decoder": {"300": {"content": "<s>"}},
    "bos_token": "<s>",
    "add_bos_token": True,
    "chat_template": [{"name": "a", "template": "x"}],
}
FILES = {
    "bpe.json": lambda _: tokenizer_json(models.BPE({"u": 0, "a": 1, "aa": 2}, [("a", "a")], unk_token="u")),
    "unigram.json": lambda _: tokenizer_json(models.Unigram([("u", 0.0), ("a", -1.0), ("aa", -1.5)], 0)),
    "wordpiece.json": lambda _: tokenizer_json(models.WordPiece({"[UNK]": 0, "a": 1, "##a": 2})),
    "tekken.json": tekken,
    "tokenizer_config.json": lambda _: json.dumps(CONFIG).encode(),
    "vocab.json": lambda _: json.dumps(byte_vocabulary("ab")).encode(),
    "vocab.txt": lambda _: b"[PAD]\n[UNK]\n[CLS]\n[SEP]\na\n##b\n",
    "ranks": lambda _: rank_file(b"ab", b"abc"),
    "codes": lambda _: b"#version: 0.2\na b\nab c</w>\n",
    "minbpe": lambda _: b"minbpe v1\n\\w+\n1\n<s> 300\n97 98\n256 99\n",
    "bpe.model": lambda _: sentencepiece_model(
        model_type="bpe", normalization_rule_name="identity", vocab_size=300
    ),
    "unigram.model": lambda _: sentencepiece_model(vocab_size=300),
    "bpe.gguf": lambda path: write_gguf(
        path, "gpt2", [*byte_level.ALPHABET[60:70], "ab"], token_merges=["a b"], bos_token_id=1
    ).read_bytes(),
    "llama.gguf": lambda path: write_gguf(
        path, "llama", ["u", "a", "aa"], [2, 1, 1], token_scores=[0.0, -1.0, -2.0]
    ).read_bytes(),
}


def with_absurd_value(value, chance):
    if not value or not isinstance(value, dict | list) or chance.random() < 0.15:
        return chance.choice(ABSURD_JSON)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_absurd_value(value[key], chance)
    return value


def mutated(data, chance):
    place, kind = chance.randrange(len(data)), chance.randrange(8 if data.startswith(b"{") else 5)
    if kind == 0:
        return data[:place]
    if kind == 1:
        flipped = bytearray(data)
        for _ in range(1 + len(data) // 2000):
            flipped[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        return bytes(flipped)
    if kind == 2:
        return (
            data[:place]
            + chance.choice([b"\xff" * 7 + b"\x7f", b"\xff\xff\xff\x7f\0\0\0\0", bytes(8)])
            + data[place + 8 :]
        )
    if kind == 3:
        return (
            data[:place]
            + chance.choice([b"[", b'{"a":', b"(", b"\x09\0\0\0\x01" + bytes(7)]) * 3000
            + data[place:]
        )
    if kind == 4:
        return data[:place] + re.sub(rb"\d+", b"9" * chance.choice([6, 12, 5000]), data[place:], count=1)
    return json.dumps(with_absurd_value(json.loads(data), chance)).encode()


@pytest.mark.parametrize("name", FILES)
def test_mutations(tmp_path, name):
    data, chance = FILES[name](tmp_path / name), random.Random(0)
    paired = name in ("vocab.json", "tokenizer_config.json")
    source = write(tmp_path, {"merges.txt": "a b"}) if paired else tmp_path / name
    for attempt in range(ROUNDS // (4 if len(data) > 9999 else 1) + 1):
        (tmp_path / name).write_bytes(mutated(data, chance) if attempt else data)
        tracemalloc.start()
        try:
            with suppress(*[inspector.InspectorError] * bool(attempt)):
                tokenizer = inspector.load(source, preset="gpt2" if name == "ranks" else None)
                for text in ("aab abc <s>é", "aab abc é" * 230):
                    tokenizer.decode(tokenizer.encode(text, add_special=True).ids)
            assert tracemalloc.get_traced_memory()[1] < 400_000_000
        finally:
            tracemalloc.stop()
