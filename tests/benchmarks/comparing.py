"""Checking a large tokenizer in the window, and comparing three on the large corpus."""

from measuring import in_own_process, report
from window import longest_gap, open_window, until


def run(inputs):
    window = open_window(tokenizer=str(inputs.tokenizers / "o200k_base"))
    checker = window.session.checker
    longest_gap(window)
    checker.check_open(window.session.opened.checkpoint, in_front=True)
    seconds, gap = until(lambda: checker.report) / 1000, longest_gap(window)
    report(
        "Check o200k in the window",
        f"{seconds:.2f} s, longest gap {gap:.0f} ms",
        "10 s; 100 ms",
        seconds <= 10 and gap <= 100,
    )
    window.close()
    sources = [inputs.tokenizers / name for name in ("gpt2", "cl100k_base", "o200k_base")]
    seconds, peak = in_own_process("-m", "inspector", "compare", *sources, "--corpus", inputs.large)
    report(
        "Compare gpt2, cl100k and o200k on 100 MB",
        f"{seconds:.0f} s, {peak:.0f} MB",
        "60 s; 1 GB",
        seconds <= 60 and peak <= 1000,
    )
    seconds, peak = in_own_process(
        "-m",
        "inspector",
        "batch",
        "pack",
        inputs.large,
        "-t",
        sources[0],
        "--length",
        2048,
        "-o",
        inputs.scratch / "a.npy",
    )
    report("Pack 100 MB into a .npy, gpt2", f"{seconds:.0f} s, {peak:.0f} MB")
