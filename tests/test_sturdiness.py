"""Crashes, locked folders, other copies, other locales and the limits: none may lose anything."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import inspector
from inspector import files, limits
from inspector.cli import main
from inspector.gui.settings import Settings, Store

from helpers import SAMPLES, ids, write

KILLED_WHILE_SAVING = """
import os, sys, inspector
os.fsync = lambda _: os._exit(9)
inspector.load("byte").save(sys.argv[1])
"""


def test_a_process_that_dies_while_saving_leaves_the_old_files_whole(tmp_path, starter):
    starter.save(tmp_path)
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, tmp_path]).returncode == 9
    for source in (tmp_path, tmp_path / "vocab.json"):
        assert ids(inspector.load(source), "the end") == ids(starter, "the end")


def test_a_run_whose_folder_is_read_only_is_kept_elsewhere(tmp_path, home, monkeypatch, capsys):
    def refuse(path, mode="r", *more, opened=Path.open, **named):
        if set(mode) & {"w", "x"} and tmp_path in path.parents:
            raise PermissionError(errno.EACCES, "Permission denied")
        return opened(path, mode, *more, **named)

    monkeypatch.setattr(Path, "open", refuse)  # Permissions would not stop an administrator.
    assert main(["train", str(SAMPLES / "corpus"), "-o", str(tmp_path / "out"), "--vocab-size", "300"]) == 2
    assert "Permission denied" in capsys.readouterr().err
    assert inspector.load(home / "trained" / "out-bpe-300").vocab_size == 300


def start_copy(home):
    """Return a store and its settings, read as a copy of the program reads them when it starts."""
    store = Store(home)
    settings = store.load()
    store.load_text()
    return store, settings


def test_two_copies_keep_each_others_settings(home):
    first, first_settings = start_copy(home)
    second, second_settings = start_copy(home)
    first_settings.theme = "dark"
    first_settings.recent_texts = ["a"]
    second_settings.zoom = 2
    second_settings.recent_texts = ["b"]
    first.save(first_settings)
    second.save(second_settings)
    merged = Store(home).load()
    assert merged.theme == "dark"
    assert merged.zoom == 2
    assert merged.recent_texts == ["b", "a"]


def test_the_text_that_another_copy_replaces_becomes_the_most_recent_file(home):
    first, first_settings = start_copy(home)
    second, second_settings = start_copy(home)
    first_settings.recent_texts = ["a"]
    first.save(first_settings)
    first.save_text("first")
    second.save(second_settings)
    second.save_text("second")
    assert Store(home).load_text() == "second"
    set_aside, *older = Store(home).load().recent_texts
    assert files.read_pane_text(Path(set_aside)) == "first"
    assert older == ["a"]


def test_saves_at_the_same_moment_leave_whole_settings(home):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda zoom: Store(home).save(Settings(zoom=zoom)), range(1, 40)))
    assert Store(home).load().zoom > 0
    assert [path.name for path in home.iterdir()] == ["settings.json"]


def test_nothing_needs_a_utf8_locale(tmp_path):
    write(tmp_path, {"a.txt": "世界 世界 世界"})
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    def run(*arguments):
        command = [sys.executable, "-m", "inspector", *arguments]
        return subprocess.run(
            command, env=plain, cwd=tmp_path, capture_output=True, check=True
        ).stdout.decode()

    run("train", "a.txt", "-o", "out", "--vocab-size", "300", "--normalize", "nfc")
    assert "世界" in run("encode", "-t", "out", "-f", "a.txt")
    assert "a.txt" in run("compare", "out", "starter", "--corpus", "a.txt", "--csv", "a.csv")


@pytest.mark.parametrize(("limit", "size"), [("VOCABULARY_TOKENS", 3), ("TOKEN_LENGTH", 7)])
def test_a_limit_lets_its_own_size_through_and_names_itself_past_it(tmp_path, monkeypatch, limit, size):
    path = write(tmp_path, {"vocab.txt": "[UNK]\na\nlongest\n"})
    monkeypatch.setattr(limits, limit, size)
    assert inspector.load(path).vocab_size == 3
    monkeypatch.setattr(limits, limit, size - 1)
    with pytest.raises(inspector.InspectorError, match=f"limit of {size - 1}"):
        inspector.load(path)
