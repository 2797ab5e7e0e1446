"""Held-out text, sources, and the warnings about options that have no effect."""

import json

import pytest

import inspector
from inspector.cli import main
from inspector.corpus.reading import Corpus
from inspector.engine.pipeline import Pipeline
from inspector.training import run
from inspector.training.counts import held_out, sources
from inspector.training.options import Options

from helpers import SAMPLES, write

CORPUS = SAMPLES / "corpus"


def tokens_of(learned):
    return set(learned.definition().tokens)


@pytest.mark.parametrize("suffix", ["txt", "jsonl"])
def test_every_file_gives_up_its_share_and_no_more(tmp_path, suffix):
    for letter in "abcdefghij":
        lines = [f" {letter}{letter}"] * 90 + [f" {letter}z"] * 10
        rows = "".join(json.dumps({"text": line}) + "\n" for line in lines)
        write(tmp_path, {f"{letter}.{suffix}": "".join(lines) if suffix == "txt" else rows})
    learned = run.train(Corpus(sources=(str(tmp_path),)), Options(held_out=0.1))
    assert learned.corpus_counts.held_out.bytes == 300
    assert {f"Ġ{letter}{letter}" for letter in "abcdefghij"} <= tokens_of(learned)
    assert [token for token in tokens_of(learned) if "z" in token] == ["z"]


def test_text_without_spaces_is_divided_too_but_not_inside_a_special_token():
    assert held_out.divide(["世" * 100], 0.1, []) == (["世" * 90], ["世" * 10])
    assert held_out.divide(["世世世世世<|e|>界界"], 0.4, ["", "<|e|>"]) == (["世世世世世<|e|>"], ["界界"])


def test_a_share_too_small_to_measure_is_learned_from_and_said_so():
    learned = run.train(Corpus(texts=("ab " * 9 + "xy xy",)), Options(held_out=0.3))
    assert "Ġxy" in tokens_of(learned)
    assert any("Nothing was held out" in note for note in learned.notes)


@pytest.mark.parametrize("model", ["bpe", "parity-bpe", "superbpe"])
def test_held_out_files_are_measured_and_never_learned_from(tmp_path, model):
    test = "ab xyz " * 50
    write(tmp_path, {"one.txt": "ab cd " * 50, "two.txt": "ef gh " * 50, "test.txt": test})
    corpus = Corpus(sources=(str(tmp_path),), held_out=(str(tmp_path / "test.txt"),))
    learned = run.train(corpus, Options(model=model, vocab_size=300))
    assert "xy" not in "".join(token for token in tokens_of(learned) if len(token) > 1)
    tokens = len(Pipeline(learned.definition()).encode(test))
    assert learned.bytes_per_token(held_out=True)[1][-1] == len(test) / tokens
    assert any("not learned from: 1 file" in note for note in learned.notes)


@pytest.mark.parametrize("held", [0.2, SAMPLES / "prose.txt"])
def test_the_command_and_the_function_report_the_same_figure(tmp_path, capsys, held):
    assert (
        main(["train", str(CORPUS), "-o", str(tmp_path), "--vocab-size", "400", "--held-out", str(held)]) == 0
    )
    figure = inspector.train(CORPUS, vocab_size=400, held_out=held).notes[-1]
    assert "on held-out text" in figure
    assert figure in capsys.readouterr().out


def test_held_out_files_without_text_are_refused(tmp_path):
    write(tmp_path, {"empty.txt": ""})
    with pytest.raises(inspector.InspectorError, match=r"empty\.txt has no text to serve as held-out text"):
        inspector.train(CORPUS, held_out=tmp_path / "empty.txt")


def test_each_file_or_subfolder_can_be_a_source(tmp_path):
    write(tmp_path, {"big.txt": "ab " * 1000, ".hidden": "no"})
    write(tmp_path / "small", {"one.txt": "xy " * 5, "two.txt": "xy " * 5})
    opened = sources.each_as_source(Corpus(sources=(str(tmp_path),), weights=(2,)))
    assert opened == Corpus(sources=(str(tmp_path / "big.txt"), str(tmp_path / "small")), weights=(2, 2))
    weighted = inspector.train(tmp_path, vocab_size=257, each_as_source=True, weights=[1, 500])
    assert list(weighted._pipeline.definition.model.merges) == [("x", "y")]


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        ("--temperature 5", "temperature has no effect: there is only one source"),
        ("--weight 3", "Weights have no effect"),
        ("--extend starter --split gpt2", "split has no effect"),
        ("--extend starter --vocab-size 20000", "vocabulary size has no effect"),
        ("--new-merges 5", "new merges has no effect"),
        ("--wordpiece-score frequency", "WordPiece score has no effect"),
        ("--model character --min-frequency 9", "minimum frequency has no effect"),
        ("--model byte --script Greek", "scripts has no effect"),
        ("--model word --coverage 0.9", "coverage has no effect"),
        ("--model word --held-out 0.2", "not measured"),
        ("--model parity-bpe --each-as-source --temperature 2", "balances the languages"),
        ("--global-merges 5", "only parity-aware BPE"),
        ("--transition 300", "only SuperBPE"),
        ("--model wordpiece", "compresses far worse"),
    ],
)
def test_an_option_without_its_expected_effect_is_warned_of(tmp_path, capsys, flags, warning):
    assert main(["train", str(CORPUS), "-o", str(tmp_path), *flags.split()]) == 0
    assert warning in capsys.readouterr().err


def test_the_function_warns_only_while_the_option_has_no_effect(caplog):
    inspector.train(CORPUS, vocab_size=300, temperature=5, each_as_source=True)
    assert not caplog.text
    inspector.train(CORPUS, vocab_size=300, temperature=5)
    assert "temperature has no effect" in caplog.text
