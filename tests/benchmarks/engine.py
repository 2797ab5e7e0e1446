"""Encoding and training, each beside a peer in the same run."""

import argparse
import json
import tempfile
from pathlib import Path

import tiktoken
from tiktoken_ext.openai_public import r50k_pat_str

import inspector

from measuring import best_times, in_own_process, machine, report

# The corpus goes in as short documents, cut where no piece changes, so that both trainers count the same pieces.
THEIR_TRAINING = r"""
import re, sys
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

def documents(rest=""):
    with open(sys.argv[1], encoding="utf-8", newline="") as file:
        while block := file.read(1 << 16):
            cut = re.match(r"(?s).*[a-z](?= )", rest := rest + block)
            if cut:
                yield cut[0]
                rest = rest[cut.end():]
    yield rest

tokenizer = Tokenizer(models.BPE())
tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
alphabet = pre_tokenizers.ByteLevel.alphabet()
trainer = trainers.BpeTrainer(vocab_size=32000, min_frequency=2, initial_alphabet=alphabet, show_progress=False)
tokenizer.train_from_iterator(documents(), trainer)
tokenizer.save(sys.argv[2])
"""


def encoding(corpus, gpt2_folder):
    text = (corpus / "corpus-10mb.txt").read_bytes().decode()
    ours = inspector.load(gpt2_folder / "vocab.json")
    ranks = {ours.decode_bytes([token]): token for token in range(50256)}
    theirs = tiktoken.Encoding("gpt2", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={})
    assert ours.encode(text, parse_special=False).ids.tolist() == theirs.encode_ordinary(text)
    mine, peer = best_times(lambda: ours.encode(text), lambda: theirs.encode_ordinary(text), repeats=5)
    figure = f"{peer / mine:.1f}× ({mine:.2f} s against {peer:.2f} s)"
    report("Encode 10 MB, GPT-2 with spans, against tiktoken's IDs", figure, "2×", peer / mine >= 2)


def training(corpus):
    path = corpus / "corpus-100mb.txt"
    with tempfile.TemporaryDirectory() as folder:
        mine, my_peak = in_own_process("-m", "inspector", "train", path, "-o", folder, "--vocab-size", 32000)
        peer, peer_peak = in_own_process("-c", THEIR_TRAINING, path, Path(folder, "theirs.json"))
        theirs = json.loads(Path(folder, "theirs.json").read_bytes())["model"]["merges"]
        assert Path(folder, "merges.txt").read_text("utf-8").split("\n")[1:-1] == [
            " ".join(merge) for merge in theirs
        ]
    figure = f"{peer / mine:.1f}× ({mine:.1f} s against {peer:.1f} s)"
    report("Train 32,000 tokens on 100 MB, against tokenizers", figure, "4×", peer / mine >= 4)
    report("  peak memory", f"{my_peak:.0f} MB against {peer_peak:.0f} MB", "700 MB", my_peak <= 700)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that make_corpus.py filled")
    parser.add_argument("gpt2", type=Path, help="a folder with GPT-2's vocab.json and merges.txt")
    arguments = parser.parse_args()
    print(machine())
    encoding(arguments.corpus, arguments.gpt2)
    training(arguments.corpus)
