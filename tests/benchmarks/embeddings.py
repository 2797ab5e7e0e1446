"""Scanning and mapping a large table, against reading it once. Give a folder with GPT-2 and its weights."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

import inspector
from inspector.gui.pages.embeddings import atlas
from inspector.gui.pages.embeddings.map_art import Camera, Cloud, Marked
from inspector.gui.pages.embeddings.map_canvas import MapCanvas
from inspector.gui.session import Session
from inspector.gui.settings import Settings
from inspector.library import catalog
from inspector.progress import finish
from inspector.weights import embeddings, safetensors_file, scan, token_map
from inspector.weights.tensor import Tensor

from measuring import best_times, in_own_process, machine, report

ROWS = 250_000
WIDTH = 2048
GROUPS = 500


def write_model(folder):
    """Rows in groups, so that the map has something to find."""
    vocabulary = {f"t{number}": number for number in range(ROWS)}
    (folder / "tokenizer.json").write_text(
        json.dumps({"model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "t0"}})
    )
    table = Tensor(name="wte.weight", path=folder, start=0, shape=(ROWS, WIDTH), type_name="BF16")
    chance = np.random.default_rng(0)
    centres = chance.standard_normal((GROUPS, WIDTH), np.float32) + 0.5
    with (folder / "model.safetensors").open("wb") as file:
        file.write(safetensors_file.written_header([(table, table.size)], None))
        for start, stop in table.block_ranges():
            rows = centres[chance.integers(GROUPS, size=stop - start)]
            rows += chance.standard_normal(rows.shape, np.float32)
            file.write((rows.view(np.uint32) >> 16).astype(np.uint16).tobytes())


def read_once(table):
    """With numpy alone, in float32 blocks."""
    with table.path.open("rb") as file:
        file.seek(table.start)
        while data := file.read(2**22):
            np.left_shift(np.frombuffer(data, np.uint16), 16, dtype=np.uint32).view(np.float32)


def loaded(checkpoint):
    return finish(embeddings.load(checkpoint.find_tables(), checkpoint.pipeline.vocabulary))


def pan(table, places):
    """Drag the map at several zooms. Frames are timed by the processor's clock, which other programs do not move."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    drawn = finish(atlas.make_atlas(table, places))
    canvas = MapCanvas(Session(application, Settings()))
    canvas.resize(1200, 800)
    canvas.show_cloud(Cloud(drawn, atlas.by_id(drawn)))
    canvas.mark(Marked(chosen=0, neighbours=range(1, 11), text=np.arange(0, ROWS, 500)))
    canvas.show()
    application.processEvents()
    frames = []
    for zoom in (1, 1.5, 2, 3, 6, 12, 50):
        canvas.look(Camera(zoom=zoom))
        for _ in range(30):
            start = time.thread_time()
            canvas.look(canvas.camera.moved(QPointF(5, 3), canvas.view_size))
            canvas.repaint()
            frames.append(time.thread_time() - start)
    figure = f"{max(frames) * 1000:.0f} ms at worst, {np.median(frames) * 1000:.0f} ms as a rule"
    report("  a frame of panning it", figure, "50 ms", max(frames) < 0.05)


def main(gpt2):
    print(machine())
    small = inspector.embeddings(gpt2)
    small.neighbours(0)
    (query,) = best_times(lambda: small.neighbours(262), repeats=10)
    report("A neighbour query in GPT-2", f"{query * 1000:.0f} ms", "50 ms", query < 0.05)
    with tempfile.TemporaryDirectory() as name:
        write_model(Path(name))
        checkpoint = catalog.read(name)
        table = checkpoint.find_tables().input
        reading, scanning = best_times(
            lambda: read_once(table), lambda: finish(scan.scan(loaded(checkpoint)))
        )
        figure = (
            f"{scanning / reading:.1f}× the time of reading it ({scanning:.2f} s against {reading:.2f} s)"
        )
        report(f"Scan {ROWS:,} × {WIDTH:,} in bf16", figure, "5×", scanning <= 5 * reading)
        _, peak = in_own_process("-m", "inspector", "embeddings", name, "--under-trained")
        report("  as a whole process", f"{peak:.0f} MB", "500 MB", peak < 500)
        start = time.perf_counter()
        large = loaded(checkpoint)
        places = finish(token_map.token_map(large))
        seconds = time.perf_counter() - start
        report("  and its map", f"{seconds:.1f} s", "30 s", seconds < 30)
        pan(large, places)


if __name__ == "__main__":
    main(sys.argv[1])
