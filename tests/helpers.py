"""Texts and small tokenizers that many tests share."""

import base64
import io
import json
import random
import string
from functools import cache
from pathlib import Path
from urllib.request import urlopen

import gguf
import pytest
import sentencepiece
from hypothesis import strategies as st

from inspector.engine.text import byte_level

SAMPLES = Path(__file__).resolve().parent.parent / "samples"

# One or two of each kind of character that a split pattern or an encoder tells apart.
_AWKWARD = [
    *"aabstrelvmdSTELſ'' \n\r\t/!.12٣éǅʰ世\u0301\u093f\u00a0\u2028\x1c\x00🦉\U00011db0",
    *["'s", "'LL", "'re", "  ", "\r\n", " the", "<|endoftext|>", "<|pad|>", "<|"],
]
valid_texts = st.lists(st.sampled_from(_AWKWARD) | st.characters(codec="utf-8"), max_size=40).map("".join)
dense_texts = st.lists(st.sampled_from([*_AWKWARD, "\udcff", "\udcc3", "\udca9", "\ud83e"]), max_size=40).map(
    "".join
)
texts = dense_texts | valid_texts
# Also words with single spaces between them, and what normalizers change.
_WORDS = [
    " a",
    " the",
    " ab",
    "hats",
    " b e",
    "12345",
    "The",
    "xx",
    "<s>",
    "▁",
    "ﬁ",
    "Ａ",
    "İ",
    "Σ",
    "½",
    "한",
    "ｶﾞ",
    "´",
    "\u200c",
    "e\u0301",
]
mixed_texts = st.lists(st.sampled_from(_WORDS) | st.sampled_from(_AWKWARD), max_size=20).map("".join)


def write(folder, files):
    """Write bytes as they are, text as UTF-8 and anything else as JSON. Return the first path."""
    for name, content in files.items():
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / next(iter(files))


def byte_vocabulary(*more):
    return {token: number for number, token in enumerate([*byte_level.ALPHABET, *more])}


def ids(tokenizer, text, **options):
    return tokenizer.encode(text, **options).ids.tolist()


def spellings(tokenizer, text):
    return [tokenizer._pipeline.vocabulary.spelling(token) for token in ids(tokenizer, text)]


def random_words(count):
    chance = random.Random(0)
    return "".join(" " + "".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(count))


@cache
def sentencepiece_model(**options):
    lines = [line for path in sorted(SAMPLES.rglob("*.txt")) for line in path.read_text("utf-8").splitlines()]
    options = {
        "vocab_size": 900,
        "hard_vocab_limit": False,
        "character_coverage": 0.98,
        "minloglevel": 2,
    } | options
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=(model := io.BytesIO()), **options
    )
    return model.getvalue()


def write_gguf(path, kind, tokens, types=None, **more):
    """`more` names the writer's own methods, less their `add_`."""
    writer = gguf.GGUFWriter(path, "llama")
    for name, value in {
        "tokenizer_model": kind,
        "token_list": tokens,
        "token_types": types or [1] * len(tokens),
        **more,
    }.items():
        getattr(writer, f"add_{name}")(value)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def rank_file(*more):
    tokens = [*(bytes([byte]) for byte in range(256)), *more]
    return b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens))


def download(repository, names, folder):
    for name in names:
        try:
            with urlopen(f"https://huggingface.co/{repository}/resolve/main/{name}", timeout=60) as reply:
                write(folder, {name: reply.read()})
        except OSError as error:
            pytest.skip(f"{repository} could not be downloaded: {error}")
    return folder
