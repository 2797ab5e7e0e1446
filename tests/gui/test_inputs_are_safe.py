"""No export or screenshot replaces a file that it is made from."""

import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

from helpers import write

FILES = {"mine/merges.txt": "o x", "notes.txt": "ox box"}


@pytest.fixture
def app(launch, tmp_path):
    write(tmp_path, FILES)
    return launch(tokenizer=str(tmp_path / "mine"), text_file=tmp_path / "notes.txt")


@pytest.mark.parametrize("name", FILES)
def test_an_export_refuses_an_input(app, tmp_path, choose, name):
    choose(tmp_path / name)
    app.menu("JSON…")
    assert f"{tmp_path / name} is also an input" in app.message
    assert (tmp_path / name).read_text() == FILES[name]


def test_an_export_replaces_any_other_file(app, tmp_path, choose):
    target = write(tmp_path, {"tokens.csv": "old"})
    choose(target)
    app.menu("CSV…")
    assert str(app.ids[0]) in target.read_text("utf-8")


@pytest.mark.parametrize("dropped", [False, True], ids=["the text on Inspect", "a dropped file"])
def test_a_batch_export_refuses_an_input(launch, tmp_path, choose, dropped):
    content = '{"text": "the end"}\n'
    path = write(tmp_path, {"rows.jsonl": content})
    app = launch(page="batch", text_file=None if dropped else path)
    if dropped:
        app.drop(path)
    choose(path)
    app.menu("JSON Lines, with chunks' offsets…")
    assert path.read_text() == content
    assert f"{path} is also an input" in app.message


def take_screenshot(folder, target):
    """Run the command in a process of its own, since it makes its own application."""
    inputs = ["-t", folder / "mine", "-f", folder / "notes.txt"]
    command = [sys.executable, "-m", "inspector", "gui", *inputs, "--screenshot", target]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_screenshot_replaces_its_file(tmp_path):
    target = write(tmp_path, {"shot.png": "old"} | FILES)
    result = take_screenshot(tmp_path, target)
    assert result.returncode == 0, result.stderr
    assert not QImage(str(target)).isNull()


@pytest.mark.parametrize("name", FILES)
def test_a_screenshot_refuses_an_input(tmp_path, name):
    write(tmp_path, FILES)
    result = take_screenshot(tmp_path, tmp_path / name)
    assert result.returncode == 2
    assert f"{tmp_path / name} is also an input" in result.stderr
    assert (tmp_path / name).read_text() == FILES[name]
