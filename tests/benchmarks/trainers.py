"""Unigram and WordPiece beside their peers, and what weighting and extending do for Hindi."""

import io
import json
import time
from functools import partial

import sentencepiece
import tokenizers

import inspector
from inspector.engine.text.scripts import count_words

from measuring import report

SIZE = 16_000


def timed(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def compare(name, ours, theirs, size, slack, most_time):
    (mine, my_seconds), (peer, peer_seconds) = ours, theirs
    report(
        f"{name}: held-out bytes per token",
        f"{size / mine:.3f} against {size / peer:.3f}",
        f"within {slack:.0%}",
        peer / mine >= 1 - slack,
    )
    figure = f"{my_seconds / peer_seconds:.2f}× ({my_seconds:.1f} s against {peer_seconds:.1f} s)"
    report("  training time", figure, f"at most {most_time}×", my_seconds / peer_seconds <= most_time)


def peers(corpus, folder):
    """Every line is a document, and every twentieth hundred of them is held out."""
    lines = [line for line in corpus.read_text("utf-8").split("\n") if line.strip() and len(line) < 1000]
    held, own = (
        [line for n, line in enumerate(lines) if (n // 100 % 20 == 0) == is_held] for is_held in (True, False)
    )
    path, size = folder / "own.jsonl", len("".join(held).encode())
    path.write_text("".join(json.dumps({"text": line}) + "\n" for line in own))

    def ours(**options):
        tokenizer, seconds = timed(lambda: inspector.train(path, vocab_size=SIZE, **options))
        return sum(len(tokenizer.encode(line)) for line in held), seconds

    same = {
        "normalization_rule_name": "identity",
        "remove_extra_whitespaces": False,
        "add_dummy_prefix": False,
    }
    same |= {
        "byte_fallback": True,
        "allow_whitespace_only_pieces": True,
        "vocab_size": SIZE,
        "minloglevel": 2,
    }
    mine = ours(model="sentencepiece-unigram")
    for name, more in (
        ("sentencepiece", {}),
        ("the same with no split by script", {"split_by_unicode_script": False, "split_by_number": False}),
    ):
        model = io.BytesIO()
        train = sentencepiece.SentencePieceTrainer.train
        _, seconds = timed(partial(train, sentence_iterator=iter(own), model_writer=model, **same, **more))
        tokens = sum(
            map(len, sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).encode(held))
        )
        compare(f"Unigram, {name}", mine, (tokens, seconds), size, 0.02, 2)
    theirs = tokenizers.BertWordPieceTokenizer(lowercase=False)
    _, seconds = timed(
        lambda: theirs.train_from_iterator(own, SIZE, limit_alphabet=SIZE, show_progress=False)
    )
    tokens = sum(map(len, theirs.encode_batch(held, add_special_tokens=False)))
    compare(
        "WordPiece by frequency, tokenizers",
        ours(model="wordpiece", wordpiece_score="frequency"),
        (tokens, seconds),
        size,
        0.01,
        1,
    )
    tokens, seconds = ours(model="wordpiece")
    report("WordPiece by likelihood", f"{size / tokens:.3f} bytes per token, in {seconds:.1f} s")


def hindi(english_corpus, udhr, gpt2_folder, folder):
    lines, english = (
        (udhr / "hin.txt").read_text("utf-8").splitlines(keepends=True),
        (udhr / "eng.txt").read_text("utf-8"),
    )
    first, second = "".join(lines[: len(lines) // 2]), "".join(lines[len(lines) // 2 :])
    (folder / "hindi.txt").write_text(first, "utf-8")
    (folder / "english.txt").write_bytes(
        (english_corpus.read_text("utf-8").encode("ascii", "ignore") * 2)[: 100 * len(first.encode())]
    )
    plain, warm = (
        len(
            inspector.train(
                [folder / "english.txt", folder / "hindi.txt"], vocab_size=4000, split="o200k", temperature=t
            ).encode(second)
        )
        / count_words(second)
        for t in (1, 5)
    )
    report(
        "English 100 to Hindi 1: Hindi's tokens per word",
        f"{plain:.2f}; at temperature 5, {warm:.2f}",
        "lower",
        warm < plain,
    )
    old = inspector.load(gpt2_folder)
    new = inspector.train(folder / "hindi.txt", extend=old, new_merges=2000)
    before, after = len(old.encode(second)), len(new.encode(second))
    report(
        f"GPT-2 with {new.vocab_size - old.vocab_size:,} new merges: the other half's tokens",
        f"{before:,} to {after:,}",
        "half",
        after <= before / 2,
    )
    same = new.encode(english) == old.encode(english)
    report("  the English text's IDs", "unchanged" if same else "changed", "unchanged", same)


def run(inputs):
    hindi(inputs.small, inputs.udhr, inputs.tokenizers / "gpt2", inputs.scratch)
    peers(inputs.small, inputs.scratch)
