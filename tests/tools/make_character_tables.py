"""Write resources/character-tables.json: how the reference libraries class each character.

Each part of `tokenizers` has Unicode tables of its own age, so the facts are read off its behaviour.
Run this with the newest Python at hand, whose normalization tables are then the ones compared.
"""

import json
import unicodedata
from pathlib import Path

import numpy as np
from tokenizers import Regex, normalizers, pre_tokenizers

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]


def edges(characters):
    """Return the starts and ends, in turn, of the ranges that these characters fill."""
    mask = np.zeros(0x110000, bool)
    mask[[ord(character) for character in characters]] = True
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()


def each_through(normalizer):
    return {character: normalizer.normalize_str(character) for character in CHARACTERS}


def removed_by(normalizer):
    return [character for character, result in each_through(normalizer).items() if not result]


def cut_from(pre_tokenizer, neighbour):
    return [c for c in CHARACTERS if len(pre_tokenizer.pre_tokenize_str(neighbour + c + neighbour)) == 3]


def unknown_to_normalization():
    """Characters that Python decomposes or reorders and the reference leaves alone."""
    nfkd = normalizers.NFKD()
    probes = {
        c: f"a\u0345{c}\u0334" for c in CHARACTERS if unicodedata.combining(c) or unicodedata.decomposition(c)
    }
    found = {c for c, probe in probes.items() if nfkd.normalize_str(probe) == probe}
    # Their parts must not be composed into them either.
    parts = {part for c in found for part in unicodedata.normalize("NFD", c)[:1] if ord(part) > 0xFFFF}
    return found | parts


def script_edges():
    """Where the script changes, as (first code point, number). 0 is any script: it joins its neighbours."""
    splitter, examples, changes = pre_tokenizers.UnicodeScripts(), [], []

    def together(text):
        return len(splitter.pre_tokenize_str(text)) == 1

    number = 0
    for character in CHARACTERS:
        if together(f"a{character}") and together(f"я{character}"):
            number = 0
        elif not (number and together(examples[number - 1] + character)):
            number = next((n for n, example in enumerate(examples, 1) if together(example + character)), None)
            if number is None:
                examples.append(character)
                number = len(examples)
        if not changes or changes[-1][1] != number:
            changes.append([ord(character), number])
    return changes


def tables():
    only = {"clean_text": False, "handle_chinese_chars": False, "strip_accents": False, "lowercase": False}
    lowered = each_through(normalizers.Lowercase())
    return {
        "unassigned": edges(removed_by(normalizers.Replace(Regex(r"\p{Cn}"), ""))),
        "not_normalized": edges(unknown_to_normalization()),
        "accent": edges(removed_by(normalizers.StripAccents())),
        "bert_removed": edges(removed_by(normalizers.BertNormalizer(**only | {"clean_text": True}))),
        "bert_accent": edges(removed_by(normalizers.BertNormalizer(**only | {"strip_accents": True}))),
        "punctuation": edges(cut_from(pre_tokenizers.Punctuation(), "a")),
        "digit": edges(cut_from(pre_tokenizers.Digits(), "a")),
        "word": edges(cut_from(pre_tokenizers.Whitespace(), "!")),
        "scripts": script_edges(),
        "lower_case": {character: lower for character, lower in lowered.items() if lower != character},
    }


if __name__ == "__main__":
    path = Path(__file__).resolve().parents[2] / "resources" / "character-tables.json"
    rows = (
        f"{json.dumps(name)}: {json.dumps(table, separators=(',', ':'))}" for name, table in tables().items()
    )
    path.write_text("{\n" + ",\n".join(rows) + "\n}\n")
