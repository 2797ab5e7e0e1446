"""Editing a GGUF of 2 GB as a whole process, against copying it. Give a folder with 4.5 GB free."""

import os
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np

import inspector

from measuring import in_own_process, machine, report

ROWS = 128_000
WIDTH = 3_906  # of 4 bytes each, which makes 2 GB
COPY = "import os, shutil, sys; shutil.copyfile(*sys.argv[1:3])"
FSYNC = "; os.fsync(os.open(sys.argv[2], os.O_RDWR))"
EDIT = "import os, sys, inspector; e = inspector.edit(sys.argv[1]); e.set_role('eos', '<|end|>'); e.save(sys.argv[2])"
NO_FSYNC = "import os; os.fsync = lambda _: None; "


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


def measured(program, source):
    target = source.with_name("copy.gguf")
    os.sync()
    result = in_own_process("-c", program, source, target)
    target.unlink()
    return result


if __name__ == "__main__":
    print(f"{machine()}\n\n| Work | Measured | Target |\n|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as scratch:
        source = Path(scratch) / "model.gguf"
        write_model(source)
        for how, copy, edit in (("with fsync", COPY + FSYNC, EDIT), ("without", COPY, NO_FSYNC + EDIT)):
            copying, _ = measured(copy, source)
            editing, peak = measured(edit, source)
            figure = f"{editing / copying:.1f}× ({editing:.1f} s against {copying:.1f} s)"
            report(f"Edit a GGUF of 2 GB against copying it, {how}", figure, "1.5×", editing <= 1.5 * copying)
            report("  peak memory", f"{peak:.0f} MB", "300 MB", peak <= 300)
