"""Figures and prices from the command and the API, each in a process that has no display."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from helpers import write

FILES = {"texts/eng.txt": "the end", "texts/zho.txt": "你好世界", "text.svg": "the", "old.png": "old"}


@pytest.fixture
def python(tmp_path):
    write(tmp_path, FILES)
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return python


@pytest.fixture
def compare(python):
    return lambda flags: python("-m", "inspector", "compare", "starter", "byte", *flags.split())


def texts(path):
    return {each.text for each in ElementTree.parse(path).findall(".//{*}text")}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--corpus texts", {"Fertility", "tokens per word", "tokens per character", "3.50"}),
        ("--corpus texts --measure cost --price 2", {"cost at 2 per million tokens", "0.000024"}),
        ("--corpus texts --measure frequency", {"rank", "Starter", "Bytes"}),
        ("--text the", {"the", "t", "h", "e", "other boundaries"}),
    ],
)
def test_the_command_draws_a_figure(compare, tmp_path, flags, expected):
    assert "Tokenizer" in compare(f"{flags} --figure out.svg").stdout
    assert expected <= texts(tmp_path / "out.svg")


def test_the_command_gives_the_cost(compare):
    on_text = json.loads(compare("--text the --price 2 --json").stdout)
    assert [each["cost"] for each in on_text["tokenizers"]] == [2e-6, 6e-6]
    on_files = json.loads(compare("--corpus texts --price 2 --json").stdout)
    assert on_files["rows"][1]["cost"] == 14e-6


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--text a --figure out.eps", "cannot be saved as .eps"),
        ("--text a --figure old.png", "--force"),
        ("-f text.svg --figure text.svg --force", "is also an input"),
        ("--figure out.svg", "need something to measure"),
        ("--corpus texts --measure tokens", "needs --corpus and --figure"),
        ("--corpus texts --figure out.svg --measure cost", "add --price"),
        ("--text a --price nan", "a number from 0 up"),
    ],
)
def test_the_command_refuses_with_advice(compare, tmp_path, flags, message):
    result = compare(flags)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert not list(tmp_path.glob("out.*"))
    assert all((tmp_path / name).read_text("utf-8") == content for name, content in FILES.items())


def test_the_api_draws_figures_and_leaves_qt_to_its_caller(python, tmp_path):
    program = (
        "import inspector\n"
        "for name in ('a.pdf', 'a.png', 'a.svg'):\n"
        "    inspector.compare(['starter', 'byte'], 'the', figure=name)\n"
        "inspector.compare(['starter', 'byte'], '', figure='empty.svg')\n"
        "from PySide6.QtWidgets import QApplication\n"
        "QApplication(['mine', '-platform', 'offscreen'])"
    )
    result = python("-c", program)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert {"Starter", "Bytes", "the"} <= texts(tmp_path / "a.svg")
