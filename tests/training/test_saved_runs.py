"""Runs in the library: their names, and reading them back."""

import json
from pathlib import Path

import pytest

import inspector
from inspector.corpus.reading import Corpus
from inspector.library import catalog, saved_runs, trained
from inspector.training import run
from inspector.training.families import FAMILIES
from inspector.training.options import Options, usual_split

from helpers import SAMPLES, ids

CORPUS = Corpus(sources=(str(SAMPLES / "corpus"),), weights=(1,))
RELEASED = Path(__file__).parents[1] / "released" / "864adf0"


def options_for(case):
    if case == "extend":
        return Options(extend=catalog.read("starter"), new_merges=30, special_tokens=("<|new|>",))
    if case == "characters":
        return Options(vocab_size=400, characters="€世")
    if case == "end of word":
        return Options(model="char-bpe", split="whitespace", end_of_word="separate", vocab_size=9000)
    return Options(
        model=case, split=usual_split(case), vocab_size=420, special_tokens=("</s>",), held_out=0.2
    )


@pytest.mark.parametrize("case", [*FAMILIES, "extend", "characters", "end of word"])
def test_a_run_that_is_read_back_saves_the_same_files_at_any_size(case):
    learned = run.train(CORPUS, options_for(case))
    saved = saved_runs.read(saved_runs.save(learned, CORPUS, "first"))
    assert saved.corpus == CORPUS
    assert (saved.learned.smallest_size, saved.learned.notes) == (learned.smallest_size, learned.notes)
    for size in (learned.size, (learned.smallest_size + learned.size) // 2):
        folders = [trained.keep(each, "again", size) for each in (learned, saved.learned)]
        fresh, again = ({path.name: path.read_bytes() for path in each.glob("*.*")} for each in folders)
        assert fresh["training.json"] == again["training.json"]
        assert fresh.get("tokenizer.json") == again.get("tokenizer.json")
        assert fresh.get("merges.txt") == again.get("merges.txt")


@pytest.mark.parametrize(
    "record", sorted(RELEASED.glob("*/training.json")), ids=lambda path: path.parent.name
)
def test_a_run_of_the_last_release_is_read_back_whole(record):
    learned = saved_runs.read(record.parent).learned
    assert json.loads(learned.record()) == json.loads(record.read_bytes())
    text = (SAMPLES / "prose.txt").read_text("utf-8")
    again = inspector.load(trained.keep(learned, "again"))
    assert ids(again, text) == ids(inspector.load(record.parent), text)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("training.json", {"version": 2}, "newer release"),
        ("training.json", {"merge_fired": [1]}, "training.json is damaged"),
        ("training.json", {"vocab_size": 5}, "training.json is damaged"),
        ("training.json", {"options": None}, "training.json is damaged"),
        ("run.json", {"version": 2}, "newer release"),
        ("run.json", {"corpus": 3}, "run.json is damaged"),
    ],
)
def test_a_record_that_cannot_be_used_is_named(name, change, message):
    folder = saved_runs.save(run.train(CORPUS, Options(vocab_size=280)), CORPUS, "run")
    (folder / name).write_text(json.dumps(json.loads((folder / name).read_bytes()) | change))
    with pytest.raises(inspector.InspectorError, match=message):
        saved_runs.read(folder)


def test_default_names_say_how_runs_differ():
    choices = [
        Options(),
        Options(split="llama3", normalization=("lowercase",)),
        Options(split=r"\w+|/", digits=1),
        Options(model="wordpiece", split="bert"),
    ]
    assert [trained.default_name("tr", options, 4000) for options in choices] == [
        "tr-bpe-4000",
        "tr-bpe-llama3-lowercase-4000",
        "tr-bpe-pattern-digits1-4000",
        "tr-wordpiece-4000",
    ]
    assert trained.default_name("../हिंदी: a", Options(), 300) == "हिंदी-a-bpe-300"


@pytest.mark.parametrize("name", ["", "..", ".hidden", "a/b", "a\\b", "C:", "NUL", "a\nb", "end.", "世" * 80])
def test_a_name_that_no_folder_can_have_is_refused(name):
    with pytest.raises(inspector.InspectorError):
        trained.check_name(name)
