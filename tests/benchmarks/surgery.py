"""Rewriting 2 GB of weights for an added token, against copying them. It needs 4 GB of temporary space."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np

import inspector
from inspector.weights import row_plan, safetensors_file
from inspector.weights.tensor import Tensor

from measuring import best_times, copy_to_disk, in_own_process, machine, report

ROWS = 128_000
WIDTH = 2048
SHAPES = {
    "lm_head.weight": (ROWS, WIDTH),
    "model.embed_tokens.weight": (ROWS, WIDTH),
    **{f"model.layers.{number}.mlp.weight": (8192, WIDTH) for number in range(29)},
}


def write_model(folder):
    folder.mkdir()
    vocabulary = {f"t{number}": number for number in range(ROWS)}
    model = {"type": "WordLevel", "vocab": vocabulary, "unk_token": "t0"}
    (folder / "tokenizer.json").write_text(json.dumps({"model": model}))
    tensors = [
        Tensor(name=name, path=folder, start=0, shape=shape, type_name="BF16")
        for name, shape in SHAPES.items()
    ]
    chance = np.random.default_rng(0)
    with (folder / "model.safetensors").open("wb") as file:
        file.write(safetensors_file.written_header([(tensor, tensor.size) for tensor in tensors], None))
        for tensor in tensors:
            for start, stop in tensor.block_ranges():
                file.write(chance.integers(0x3C00, 0x3E00, (stop - start) * WIDTH, np.uint16).tobytes())
        os.fsync(file.fileno())


def main():
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        source = Path(name, "in")
        target = Path(name, "out")
        write_model(source)

        def copy():
            target.mkdir()
            copy_to_disk(source / "model.safetensors", target / "model.safetensors")
            shutil.rmtree(target)

        def rewrite():
            row_plan._mean_row.cache_clear()  # A user saves once, so each turn must find the mean row anew.
            editor.save(target)
            shutil.rmtree(target)

        editor = inspector.edit(source)
        editor.add_token("<new>")
        copying, rewriting = best_times(copy, rewrite, repeats=5)
        figure = (
            f"{rewriting / copying:.1f}× the time of copying them ({rewriting:.1f} s against {copying:.1f} s)"
        )
        report("Rewrite 2 GB of weights", figure, "2×", rewriting <= 2 * copying)
        seconds, peak = in_own_process(
            "-m", "inspector", "edit", source, "--add-token", "<new>", "-o", target
        )
        report(
            "  as a whole process, with its checks", f"{seconds:.1f} s, {peak:.0f} MB", "500 MB", peak < 500
        )


if __name__ == "__main__":
    main()
