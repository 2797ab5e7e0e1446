"""What saving would refuse is said before the run."""

import pytest

import inspector
from inspector.cli import main
from inspector.training.run import MERGING

from helpers import SAMPLES, write

PROSE = str(SAMPLES / "prose.txt")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([PROSE, "-o", "vocab.txt"], "is a file"),
        (["vocab.txt", "-o", ".", "--force"], "is also an input"),
        ([PROSE, "-o", "."], "add --force"),
        ([PROSE, "-o", "out", "--model", "char-bpe", "--format", "tiktoken"], "character-level"),
    ],
)
def test_the_command_refuses_its_output_before_training(tmp_path, monkeypatch, capsys, arguments, words):
    write(tmp_path, {"vocab.txt": "low lower lowest"})
    monkeypatch.chdir(tmp_path)
    assert main(["train", *arguments]) == 2
    messages = capsys.readouterr().err
    assert words in messages
    assert MERGING not in messages


def test_the_api_warns_of_a_tokenizer_that_cannot_be_saved(caplog):
    inspector.train(PROSE, model="word", split=r"\X")
    assert "not saved in a usual format" in caplog.text


def test_the_api_is_silent_if_only_the_pair_can_hold_it(caplog):
    inspector.train(PROSE, split=r"\X")
    assert not caplog.text
