"""Parity-aware BPE and SuperBPE, each against plain BPE with the same split and size."""

import resource

import numpy as np

import inspector

from measuring import in_own_process, report

LANGUAGES = ("amh", "arb", "cmn_hans", "eng", "fin", "hin", "rus", "swh", "tam", "tha")
PARITY_SIZE = 2000
SUPER_SIZE = 32_000
LINES_IN_A_STRETCH = 1000


def gini(costs):
    costs = np.array(costs, float)
    return np.abs(costs[:, None] - costs).sum() / (2 * len(costs) ** 2 * costs.mean())


def parity(udhr, folder):
    """Learn from the first four fifths of each translation. The last fifths are only roughly parallel."""
    folder.mkdir()
    parts = {"learned from": [], "held out": []}
    for name in LANGUAGES:
        text = (udhr / f"{name}.txt").read_text("utf-8")
        cut = len(text) * 4 // 5
        (folder / f"{name}.txt").write_text(text[:cut], "utf-8")
        parts["learned from"].append(text[:cut])
        parts["held out"].append(text[cut:])
    plain, fair = (
        inspector.train(folder, model=model, split="o200k", vocab_size=PARITY_SIZE)
        for model in ("bpe", "parity-bpe")
    )
    for part, texts in parts.items():
        before, after = ([len(tokenizer.encode(text)) for text in texts] for tokenizer in (plain, fair))
        report(
            f"Parity-aware against plain BPE, ten languages: Gini of the text {part}",
            f"{gini(after):.4f} against {gini(before):.4f}; {sum(after) / sum(before) - 1:+.1%} tokens",
            "lower",
            gini(after) < gini(before),
        )


def processor_seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def superbpe(corpus, folder):
    """Every twentieth stretch of lines is held out."""
    own = folder / "own.txt"
    held = []
    with corpus.open("rb") as lines, own.open("wb") as learned_from:
        for number, line in enumerate(lines):
            if number // LINES_IN_A_STRETCH % 20:
                learned_from.write(line)
            else:
                held.append(line)
    plain_tokens = None
    for title, flags in (
        ("BPE", ["--split", "o200k"]),
        ("SuperBPE, transition at 90%", ["--model", "superbpe"]),
        ("SuperBPE, transition at 50%", ["--model", "superbpe", "--transition", SUPER_SIZE // 2]),
    ):
        output = folder / title
        before = processor_seconds_of_children()
        seconds, megabytes = in_own_process(
            "-m", "inspector", "train", own, "-o", output, "--vocab-size", SUPER_SIZE, *flags
        )
        processor_seconds = processor_seconds_of_children() - before
        tokens = len(inspector.load(output).encode(b"".join(held)))
        change = f" ({tokens / plain_tokens - 1:+.1%})" if plain_tokens else ""
        plain_tokens = plain_tokens or tokens
        report(
            f"{title}, {SUPER_SIZE:,} tokens from 100 MB",
            f"{tokens:,} held-out tokens{change}; "
            f"{seconds:.0f} s, {processor_seconds:.0f} s of CPU, {megabytes:,.0f} MB",
        )


def run(inputs):
    parity(inputs.udhr, inputs.scratch / "languages")
    superbpe(inputs.large, inputs.scratch)
