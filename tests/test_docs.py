"""The manual's examples run, and its links and tables hold."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from inspector.checks.catalogue import CODES
from inspector.cli import main

ROOT = Path(__file__).resolve().parent.parent
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}

# The examples that show a finding or a difference, and so exit with 1. Every other one must exit with 0.
EXIT_WITH_1 = {
    "data samples/chat.jsonl --max-tokens 40 -o good.jsonl --figure lengths.svg",
    "compare starter byte --text the",
    'chat samples/chat.jsonl --template "Llama 3"',
    "chat samples/chat.jsonl --all --max-tokens 40",
}


def blocks(name, language):
    return "".join(re.findall(rf"(?s)```{language}\n(.*?)```", PAGES[name].read_text("utf-8")))


def command_examples(name):
    """Yield each command on a page, and the output that is shown for it."""
    for example in blocks(name, "console").split("$ token-inspector ")[1:]:
        command, _, output = example.partition("\n")
        yield command, output


@pytest.fixture(autouse=True)
def _beside_the_samples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "pycon")])
def test_python_examples(name):
    examples = doctest.DocTestParser().get_doctest(blocks(name, "pycon"), {}, name, name, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "console")])
def test_command_examples(name, capsys):
    for command, expected in command_examples(name):
        status = 1 if command in EXIT_WITH_1 else 0
        assert main(shlex.split(command)) == status, command
        out, err = capsys.readouterr()
        shown = out + err if command.startswith("chat") else out
        assert doctest.OutputChecker().check_output(expected.strip(), shown.strip(), doctest.ELLIPSIS), shown


def test_every_command_said_to_exit_with_1_is_an_example():
    commands = {command for name in PAGES for command, _ in command_examples(name)}
    assert commands >= EXIT_WITH_1


def test_links_lead_somewhere():
    for page in PAGES.values():
        for target, heading in re.findall(r"\]\((?!https?:)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
            content = (page.parent / target).read_bytes().lower()
            assert not heading or f"# {heading.replace('-', ' ')}".encode() in content


def test_every_check_is_listed():
    listed = re.findall(r"(?m)^\| `([\w-]+)` \| (error|warning|note) ", PAGES["checks.md"].read_text("utf-8"))
    assert listed == [(code, severity) for code, (severity, _, _) in CODES.items()]
