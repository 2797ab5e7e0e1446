"""Opening real tokenizers in the real window, and encoding with each family beside its reference."""

import argparse
import os
import time
from pathlib import Path

import sentencepiece
import tiktoken
import tokenizers
from tiktoken.load import load_tiktoken_bpe

import inspector
from inspector.engine.patterns import NAMED
from inspector.formats import detect, dialects, tokenizer_json

from measuring import best_times, machine, ratio, report
from window import longest_gap, open_window, until


def opening(folder):
    window, results = open_window(), []
    for path in sorted(folder.glob("*/*")):
        if detect.looks_like_tokenizer(path) and "config" not in path.name:
            before, start = window.session.opened, time.perf_counter()
            longest_gap(window)
            window.session.open_tokenizer(str(path))
            until(lambda: not window.session.opening.busy and window.session.document.settled)
            assert window.session.opened is not before, path
            results.append((time.perf_counter() - start, longest_gap(window), path.name))
    (seconds, _, slowest), (_, gap, worst) = max(results), max(results, key=lambda result: result[1])
    report(f"Open {len(results)} files, the slowest", f"{seconds:.2f} s ({slowest})", "2 s", seconds <= 2)
    report("  longest frame gap", f"{gap:.0f} ms ({worst})", "100 ms", gap <= 100)
    window.close()


def against_tiktoken(name, path, text, target):
    ours, pattern = inspector.load(path), dialects.to_tiktoken(dialects.Pattern(NAMED[name]), keep_gaps=False)
    theirs = tiktoken.Encoding(
        name, pat_str=pattern, mergeable_ranks=load_tiktoken_bpe(str(path)), special_tokens={}
    )
    assert ours.encode(text, parse_special=False).ids.tolist() == theirs.encode_ordinary(text)
    mine, peer = best_times(lambda: ours.encode(text), lambda: theirs.encode_ordinary(text))
    report(
        f"Encode 10 MB, {name} with spans, against tiktoken's IDs",
        ratio(mine, peer),
        f"{target}×",
        peer / mine >= target,
    )


def against_tokenizers(name, path, text, target):
    ours = inspector.load(path)
    is_json = path.suffix == ".json"
    theirs = tokenizers.Tokenizer.from_str(
        path.read_text("utf-8") if is_json else tokenizer_json.write(ours._pipeline.definition).decode()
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
        f"Encode 10 MB, {name} with spans, against tokenizers",
        ratio(mine, peer),
        f"{target}×",
        peer / mine >= target,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that make_corpus.py filled")
    parser.add_argument("tokenizers", type=Path, help="a folder of real tokenizers; see docs/performance.md")
    arguments = parser.parse_args()
    os.environ["TIKTOKEN_CACHE_DIR"] = ""
    print(machine())
    real, corpus = arguments.tokenizers, (arguments.corpus / "corpus-10mb.txt").read_bytes().decode()
    opening(real)
    for encoding in ("cl100k", "o200k"):
        against_tiktoken(encoding, real / f"{encoding}_base" / f"{encoding}_base.tiktoken", corpus, 2)
    for model, file in (
        ("BERT", "bert-base-uncased/tokenizer.json"),
        ("T5", "t5-small/tokenizer.json"),
        ("Mistral", "mistral-v1/tokenizer.model.v1"),
    ):
        against_tokenizers(model, real / file, corpus, 3)
