"""Parity-aware BPE, held against `ParityBpeTrainer`."""

import json

import pytest
import tokenizers

import inspector
from inspector.cli import main
from inspector.corpus.reading import Corpus
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.patterns import NAMED
from inspector.library import saved_runs
from inspector.training import run
from inspector.training.options import Options

from helpers import SAMPLES, write

SAMPLE_NAMES = ("prose", "code", "scripts", "numbers")
TEXTS = {name: (SAMPLES / f"{name}.txt").read_bytes().decode() for name in SAMPLE_NAMES}
# Of unequal sizes, and in part the same as what is learned from.
PARALLEL = {name: text[-150 - 20 * len(name) :] + " the end" for name, text in TEXTS.items()}


@pytest.fixture
def folders(tmp_path):
    return [
        write(tmp_path / folder, {f"{name}.txt": text for name, text in texts.items()}).parent
        for folder, texts in (("corpus", TEXTS), ("parallel", PARALLEL))
    ]


def reference_merges(
    count, *, parallel=False, ratios=None, global_merges=0, parity_window=0, min_frequency=2
):
    steps = tokenizers.pre_tokenizers
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE())
    theirs.pre_tokenizer = steps.Sequence(
        [
            steps.Split(tokenizers.Regex(NAMED["o200k"]), "isolated"),
            steps.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    trainer = tokenizers.trainers.ParityBpeTrainer(
        num_merges=count,
        min_frequency=min_frequency,
        global_merges=global_merges,
        variant="window" if parity_window else "base",
        window_size=parity_window or 100,
        show_progress=False,
    )
    trainer.train_from_iterator(
        theirs,
        train_iterators=[[TEXTS[name]] for name in sorted(TEXTS)],
        dev_iterators=[[PARALLEL[name]] for name in sorted(TEXTS)] if parallel else None,
        ratio=ratios,
    )
    return [tuple(merge) for merge in json.loads(theirs.to_str())["model"]["merges"]]


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (5000, {}),  # until every language has run out of pairs
        (5000, {"min_frequency": 1}),
        (5000, {"parallel": True}),
        (5000, {"ratios": [1, 1.2, 0.9, 2.57]}),
        (5000, {"parallel": True, "global_merges": 40}),
        (150, {"parallel": True, "parity_window": 10, "min_frequency": 1}),
        (150, {"ratios": [1, 1, 1, 9], "parity_window": 8, "min_frequency": 1}),
    ],
)
def test_merges_equal_the_reference(folders, count, options):
    corpus, parallel = folders
    given = options | {"parallel": parallel if options.get("parallel") else ()}
    ours = inspector.train(corpus, model="parity-bpe", vocab_size=256 + count, **given)
    merges = list(ours._pipeline.definition.model.merges)
    assert len(merges) > 100
    assert merges == reference_merges(count, **options)


@pytest.mark.parametrize("more", [{}, {"held_out": 0.2, "characters": "€世", "indentation": True}])
def test_the_plotted_costs_are_the_tokens_of_the_parallel_text_also_when_read_back(folders, more):
    corpus = Corpus(sources=(str(folders[0]),), parallel=(str(folders[1]),))
    fresh = run.train(corpus, Options(model="parity-bpe", split="o200k", vocab_size=420, **more))
    saved = saved_runs.read(saved_runs.save(fresh, corpus, "fair"))
    assert saved.corpus == corpus
    for learned in (fresh, saved.learned):
        sizes, costs = learned.language_costs()
        for size in (330, 420):
            pipeline = Pipeline(learned.definition(size))
            expected = [len(pipeline.encode(PARALLEL[name])) for name in sorted(TEXTS)]
            assert costs[sizes == size].tolist() == [expected]


def test_a_source_without_text_is_no_language(folders):
    write(folders[0], {"empty.txt": ""})
    notes = " ".join(inspector.train(folders[0], model="parity-bpe", vocab_size=300).notes)
    assert "1 source had no text" in notes
    assert "Of 4 languages" in notes


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--ratio", "1"], "4 languages and 1 ratio"),
        (["--ratio", "nan"], "above 0"),
        (["--parallel", str(SAMPLES / "corpus")], "which parallel text is that of"),
    ],
)
def test_what_does_not_fit_the_languages_is_refused(folders, tmp_path, capsys, flags, message):
    assert main(["train", str(folders[0]), "-o", str(tmp_path / "out"), "--model", "parity-bpe", *flags]) == 2
    assert message in capsys.readouterr().err
