"""Editing a GGUF of 2 GB, against copying it. Give a folder with 4.5 GB free."""

import os
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np

import inspector

from measuring import best_times, copy_to_disk, in_own_process, machine, report

ROWS = 128_000
WIDTH = 3_906  # of 4 bytes each, which makes 2 GB
EDIT = "import sys, inspector; e = inspector.edit(sys.argv[1]); e.set_role('eos', '<|end|>'); e.save(sys.argv[2])"


def write_model(path):
    """The vocabulary is as large as Llama 3's, with a merge for each token."""
    starter = inspector.load("starter")
    letters = [starter.id_to_token(number) for number in range(256)]
    merges = [(left, right) for left in letters for right in letters]
    merges += [(left + right, "a") for left, right in merges]
    merges = merges[: ROWS - 258]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([*letters, *(left + right for left, right in merges), "<|endoftext|>", "<|end|>"])
    writer.add_token_types([1] * (ROWS - 2) + [3, 3])
    writer.add_token_merges([f"{left} {right}" for left, right in merges])
    writer.add_eos_token_id(ROWS - 2)
    writer.add_tensor("token_embd.weight", np.ones((ROWS, WIDTH), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main(folder):
    source = folder / "model.gguf"
    target = folder / "copy.gguf"
    write_model(source)
    os.sync()
    editor = inspector.edit(source)
    editor.set_role("eos", "<|end|>")
    peaks = []

    def copy():
        copy_to_disk(source, target)
        target.unlink()

    def save():
        editor.save(target)
        target.unlink()

    def whole_process():
        peaks.append(in_own_process("-c", EDIT, source, target)[1])
        target.unlink()

    copying, saving, editing = best_times(copy, save, whole_process, repeats=5)
    for what, seconds in (("Save an edited GGUF of 2 GB", saving), ("  start, open, edit and save", editing)):
        figure = f"{seconds / copying:.1f}× the time of a copy ({seconds:.1f} s against {copying:.1f} s)"
        report(what, figure, "1.5×", seconds <= 1.5 * copying)
    report("  peak memory", f"{max(peaks):.0f} MB", "300 MB", max(peaks) <= 300)


if __name__ == "__main__":
    print(f"{machine()}\n\n| Work | Measured | Target |\n|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as scratch:
        main(Path(scratch))
