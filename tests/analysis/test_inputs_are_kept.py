"""No output of compare, batch or chat may take the place of a file that it was made from."""

import pytest

from inspector.cli import main

from helpers import write

FILES = {
    "data/a.csv": "text\nthe end\n",
    "data/a.jsonl": '{"text": "the end"}\n',
    "first/merges.txt": "t h\n",
    "second/merges.txt": "h e\n",
    "second/tokenizer_config.json": "{}",
    "chat.jsonl": '{"messages": [{"role": "user", "content": "Hi"}]}\n',
    "template.jinja": "{{ messages[0].content }}",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_refused(command, folder, capsys):
    before = contents(folder)
    assert main([*command.split(), "--force"]) == 2
    assert "is also an input" in capsys.readouterr().err
    assert contents(folder) == before


@pytest.mark.parametrize(
    "command",
    [
        "compare first second --corpus data/a.csv --csv data/a.csv",
        "compare first second --corpus data --csv data/a.csv",
        "compare first second --corpus data/*.csv --csv first/../data/a.csv",
        "compare first second --corpus data --csv first/merges.txt",
        "compare first second --corpus data --csv second/tokenizer_config.json",
        "batch chunk data/a.jsonl --length 9 -o data/a.jsonl",
        "batch pad data -o data/a.jsonl",
        "batch pack data/*.jsonl --length 9 -o first/../data/a.jsonl",
    ],
)
def test_force_does_not_replace_an_input(folder, capsys, command):
    assert_refused(command, folder, capsys)


@pytest.mark.parametrize("command", ["compare first --corpus data --csv", "batch pad data -t first -o"])
@pytest.mark.parametrize("target", ["data/a.csv", "first/merges.txt"])
def test_force_does_not_replace_an_input_under_another_name(folder, capsys, command, target):
    (folder / "link.jsonl").hardlink_to(folder / target)
    assert_refused(f"{command} link.jsonl", folder, capsys)


@pytest.mark.parametrize("options", [[], ["--ids"], ["--json"], ["--all"]])
def test_chat_writes_no_file(folder, options):
    before = contents(folder)
    assert main(["chat", "chat.jsonl", "-t", "first", "--template", "template.jinja", *options]) in (0, 1)
    assert contents(folder) == before
