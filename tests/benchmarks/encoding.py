"""Encoding beside tiktoken, tokenizers and gigatoken. The IDs are held equal before anything is timed."""

import random
import string
import time

import gigatoken
import sentencepiece
import tiktoken
import tokenizers
from tiktoken_ext.openai_public import r50k_pat_str

import inspector
from inspector.formats import regex_syntax
from inspector.formats.tokenizer_json import document as tokenizer_json

from measuring import best_times, in_own_process, ratio, report

ALPHABETS = {
    "one letter": "a",
    "spaces": " ",
    "random letters": string.ascii_lowercase,
    "random digits": string.digits,
    "unspaced Chinese": [chr(code) for code in range(0x4E00, 0x4E00 + 3000)],
}
PATTERNS = {
    "gpt2": r50k_pat_str,
    "cl100k": next(p for p in regex_syntax._TIKTOKEN_SPELLINGS if "{1,3}+" in p),
}
ENCODE_FILE = "import inspector, sys; inspector.load(sys.argv[1]).encode(open(sys.argv[2], 'rb').read())"


def as_tiktoken(name, ours):
    vocabulary, pattern = ours._pipeline.vocabulary, ours._pipeline.definition.pre_tokenizers[0].pattern
    ranks = {vocabulary.bytes_of(i): i for i in vocabulary.ids.tolist() if i not in vocabulary.added}
    source = PATTERNS.get(name) or regex_syntax.to_tiktoken(pattern, keep_gaps=False)
    return tiktoken.Encoding(name, pat_str=source, mergeable_ranks=ranks, special_tokens={})


def against_tiktoken(name, ours, theirs, text, target):
    assert ours.encode(text, parse_special=False).ids.tolist() == theirs.encode_ordinary(text)
    mine, peer = best_times(lambda: ours.encode(text), lambda: theirs.encode_ordinary(text), repeats=5)
    report(
        f"Encode 10 MB, {name}, against tiktoken's IDs alone",
        ratio(mine, peer),
        f"{target}×",
        peer / mine >= target,
    )


def against_tokenizers(name, path, text, target):
    ours, is_json = inspector.load(path), path.suffix == ".json"
    theirs = tokenizers.Tokenizer.from_str(
        path.read_text("utf-8")
        if is_json
        else tokenizer_json.write(ours._pipeline.definition, {}, "a").files["a"].decode()
    )
    start = time.perf_counter()
    expected = theirs.encode(text, add_special_tokens=False)
    peer, (mine,) = time.perf_counter() - start, best_times(lambda: ours.encode(text))
    assert ours.encode(text).ids.tolist() == expected.ids
    if not is_json:
        assert ours.encode(text, parse_special=False).ids.tolist() == sentencepiece.SentencePieceProcessor(
            str(path)
        ).encode(text)
    report(
        f"Encode 10 MB, {name}, against `tokenizers` with offsets",
        ratio(mine, peer),
        f"{target}×",
        peer / mine >= target,
    )


def against_sentencepiece(name, path, text, target):
    ours = inspector.load(path)
    theirs = sentencepiece.SentencePieceProcessor(str(path))
    assert ours.encode(text, parse_special=False).ids.tolist() == theirs.encode(text)
    mine, peer = best_times(lambda: ours.encode(text), lambda: theirs.encode(text))
    what = f"Encode 10 MB, {name}, against `sentencepiece`'s IDs alone"
    report(
        what, f"{peer / mine:.2f}× ({mine:.2f} s against {peer:.2f} s)", f"{target}×", peer / mine >= target
    )


def against_gigatoken(ours, path, text):
    """It remembers pieces between calls, so each of its runs gets a fresh tokenizer."""
    fresh = [gigatoken.Tokenizer(str(path)) for _ in range(4)]
    assert fresh.pop().encode(text).tolist() == ours.encode(text).ids.tolist()
    report(
        "Encode 10 MB, gpt2, against gigatoken's IDs alone",
        ratio(*best_times(lambda: ours.encode(text), lambda: fresh.pop().encode(text))),
    )


def hard_text(name, ours, theirs, kind):
    alphabet = ALPHABETS[kind]
    large = "".join(random.Random(0).choices(alphabet, k=10_000_000 // len(alphabet[0].encode())))
    text = large[: len(large) // 10]
    mine, slow = best_times(lambda: ours.encode(text), lambda: ours.encode(large))
    try:
        (peer,) = best_times(lambda: theirs.encode_ordinary(text), repeats=2)
        assert ours.encode(text).ids.tolist() == theirs.encode_ordinary(text)
    except AssertionError:
        raise
    except BaseException:  # tiktoken's pattern can overflow its stack, which arrives as a panic.
        peer = 0
    figure = f"{mine:.2f} s against {f'{peer:.2f} s' if peer else 'a crash'}; 10 MB takes {slow / mine:.0f}× as long"
    report(
        f"Encode 1 MB of {kind}, {name}, against tiktoken",
        figure,
        "0.2 s or 2× its time; 15×",
        mine <= max(0.2, 2 * peer) and slow <= 15 * mine,
    )


def run(inputs):
    real, text = inputs.tokenizers, inputs.small.read_bytes().decode()
    for name, folder, target in (
        ("gpt2", "gpt2", 3),
        ("cl100k", "cl100k_base", 2),
        ("o200k", "o200k_base", 2),
    ):
        theirs = as_tiktoken(name, ours := inspector.load(real / folder))
        against_tiktoken(name, ours, theirs, text, target)
        if name == "gpt2":
            peak = in_own_process("-c", ENCODE_FILE, real / folder, inputs.small)[1]
            report("  the whole process's peak memory", f"{peak:.0f} MB", "300 MB", peak <= 300)
            against_gigatoken(ours, real / folder / "tokenizer.json", text)
        for kind in ALPHABETS if name in PATTERNS else ():
            hard_text(name, ours, theirs, kind)
    for name, file, target in (
        ("gpt2", "gpt2/tokenizer.json", 20),
        ("BERT", "bert-base-uncased/tokenizer.json", 3),
        ("T5", "t5-small/tokenizer.json", 3),
        ("Mistral", "mistral-v1/tokenizer.model.v1", 3),
    ):
        against_tokenizers(name, real / file, text, target)
    against_sentencepiece("T5's Unigram .model", real / "t5-small/spiece.model", text, 0.2)
