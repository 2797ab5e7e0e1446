"""Auditing the large corpus, beside counting its tokens with tiktoken. The counts are held equal first."""

import time

import numpy as np
import tiktoken
from tiktoken_ext.openai_public import r50k_pat_str

import inspector

from measuring import in_own_process, ratio, report

_TURNS = 2


def timed(function):
    """Return the result, the seconds, and the seconds of processor time over all threads."""
    start, processor_start = time.perf_counter(), time.process_time()
    result = function()
    return result, time.perf_counter() - start, time.process_time() - processor_start


def run(inputs):
    folder = inputs.tokenizers / "gpt2"
    ours = inspector.load(folder)
    ranks = {ours.decode_bytes([token]): token for token in range(ours.vocab_size - 1)}
    special = {"<|endoftext|>": ours.vocab_size - 1}
    theirs = tiktoken.Encoding("gpt2", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens=special)

    def with_tiktoken():
        ids = theirs.encode_to_numpy(inputs.large.read_bytes().decode(), allowed_special="all")
        return np.bincount(ids, minlength=ours.vocab_size)

    # They take turns, so that a noisy spell hits both alike.
    turns = [
        (timed(lambda: inspector.audit(ours, inputs.large)), timed(with_tiktoken)) for _ in range(_TURNS)
    ]
    best = (min(runs, key=lambda run: run[1]) for runs in zip(*turns, strict=True))
    (audit, seconds, processor), (counts, peer_seconds, peer_processor) = best
    assert np.array_equal(audit.counts, counts)
    what = "Audit 100 MB, gpt2, against tiktoken and bincount"
    report(what, ratio(seconds, peer_seconds), "3×", peer_seconds >= 3 * seconds)
    report("  by processor time", ratio(processor, peer_processor))
    _, peak = in_own_process("-m", "inspector", "audit", "-t", folder, inputs.large)
    report("  peak memory of the command", f"{peak:.0f} MB", "600 MB", peak <= 600)
