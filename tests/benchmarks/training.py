"""Training 32,000 tokens on 100 MB beside tokenizers, rustbpe and gigatoken. Each is a whole process."""

import json

from inspector.engine.stages.patterns import NAMED

from measuring import in_own_process, ratio, report

# The corpus goes in as short documents, cut where no piece changes, so that all trainers count the same pieces.
DOCUMENTS = r"""
import re, sys
def documents(rest=""):
    with open(sys.argv[1], encoding="utf-8", newline="") as file:
        while block := file.read(1 << 16):
            cut = re.match(r"(?s).*[a-z](?= )", rest := rest + block)
            if cut:
                yield cut[0]
                rest = rest[cut.end():]
    yield rest
"""
TOKENIZERS = """
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
tokenizer = Tokenizer(models.BPE())
tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
alphabet = pre_tokenizers.ByteLevel.alphabet()
trainer = trainers.BpeTrainer(vocab_size=32000, min_frequency=2, initial_alphabet=alphabet, show_progress=False)
tokenizer.train_from_iterator(documents(), trainer)
tokenizer.save(sys.argv[2])
"""
OTHER_SPLITS = ("cl100k", "o200k")
PEERS = {
    "`tokenizers`": (TOKENIZERS, 6),
    "rustbpe": (
        f"import rustbpe; rustbpe.Tokenizer().train_from_iterator(documents(), 32000, 64, {NAMED['gpt2']!r})",
        1,
    ),
    "gigatoken": ("import gigatoken; gigatoken.train_bpe(open(sys.argv[1], 'rb').read(), 32000, [])", 1),
}


def ours(path, folder, split="gpt2"):
    return in_own_process(
        "-m", "inspector", "train", path, "-o", folder, "--vocab-size", 32000, "--split", split, "--force"
    )


def scaling(inputs, seconds):
    """The gigabyte is the same text ten times over, so it shows streaming, not a growing set of pieces."""
    with (gigabyte := inputs.scratch / "1gb.txt").open("wb") as file:
        file.writelines([inputs.large.read_bytes()] * 10)
    large, peak = ours(gigabyte, inputs.scratch)
    report(
        "  on 1 GB, against 100 MB",
        f"{large / seconds:.1f}× the time ({large:.0f} s; {peak:.0f} MB)",
        "12×",
        large / seconds <= 12,
    )


def run(inputs):
    def theirs(script):
        return in_own_process("-c", DOCUMENTS + script, inputs.large, inputs.scratch / "theirs.json")

    # All take turns, twice, so that a noisy spell hits them alike.
    turns = [
        [ours(inputs.large, inputs.scratch, split) for split in (*OTHER_SPLITS, "gpt2")]
        + [theirs(script) for script, _ in PEERS.values()]
        for _ in range(2)
    ]
    best = dict(zip([*OTHER_SPLITS, "gpt2", *PEERS], map(min, *turns), strict=True))
    mine, peak = best["gpt2"]
    report("Train 32,000 tokens on 100 MB: peak memory", f"{peak:.0f} MB", "600 MB", peak <= 600)
    for name, (_, target) in PEERS.items():
        peer, peer_peak = best[name]
        report(
            f"  against {name}",
            f"{ratio(mine, peer)}; it takes {peer_peak:,.0f} MB",
            f"{target}×",
            peer / mine >= target,
        )
    merges = [
        json.loads((inputs.scratch / name).read_bytes())["model"]["merges"]
        for name in ("tokenizer.json", "theirs.json")
    ]
    assert merges[0] == merges[1]
    for split in OTHER_SPLITS:
        seconds, peak = best[split]
        report(
            f"  with the {split} split, against our own gpt2",
            f"{seconds / mine:.2f}× the time ({seconds:.1f} s; {peak:.0f} MB)",
            "1.5×",
            seconds <= 1.5 * mine,
        )
    scaling(inputs, mine)
