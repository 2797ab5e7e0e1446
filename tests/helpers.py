"""Texts and small tokenizers that many tests share."""

import json
import random
import string
from pathlib import Path

from hypothesis import strategies as st

from inspector.engine import byte_level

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
