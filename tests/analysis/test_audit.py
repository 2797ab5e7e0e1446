"""Auditing a corpus: the counts, their independence of how the work is divided, and the command."""

import csv
import json
import multiprocessing
import pickle
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields
from functools import cache
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import inspector
from inspector.analysis import statistics
from inspector.analysis.auditing import condensing, counting, places, string_sums, words
from inspector.analysis.auditing.audit import audit_in_steps
from inspector.analysis.auditing.blocks import batches_of, blocks_of
from inspector.analysis.auditing.counting import BlockCounter
from inspector.analysis.auditing.counts import AuditCounts, RunningTotal
from inspector.analysis.auditing.measures import FERTILITY
from inspector.analysis.comparing.on_corpus import figures_for
from inspector.cli import main
from inspector.corpus.documents import Document
from inspector.corpus.reading import Corpus
from inspector.engine.losses import lost_characters
from inspector.engine.stages.patterns import NAMED
from inspector.engine.text.scripts import count_words, find_words
from inspector.library import catalog
from inspector.progress import finish

from helpers import SAMPLES, byte_vocabulary, mixed_texts, sentencepiece_model, texts, write

TEXT_FILES = sorted(SAMPLES.rglob("*.txt"))
WORD_PIECES = ["[UNK]", "[CLS]", "[SEP]", "the", "a", "e", "##e", "##s", "hat", ",", "1", "##2"]


@pytest.fixture(scope="module")
def tokenizers(starter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizers")
    files = {
        "wordpiece/vocab.txt": "\n".join(WORD_PIECES),
        "unigram/tokenizer.model": sentencepiece_model(),
        "fallback/tokenizer.model": sentencepiece_model(model_type="bpe", byte_fallback=True),
    }
    write(folder, files)
    ending = inspector.train(TEXT_FILES, model="char-bpe", vocab_size=2000)
    return {"starter": starter, "char-bpe": ending} | {
        each.name: inspector.load(each) for each in folder.iterdir()
    }


KINDS = ["starter", "wordpiece", "unigram", "fallback", "char-bpe"]


@cache
def starter_with(split):
    return catalog.read("starter", split).pipeline


def word_counts(table):
    return dict(
        zip(
            table.words.tolist(),
            zip(table.occurrences.tolist(), table.tokens.tolist(), strict=True),
            strict=True,
        )
    )


def plain(counts):
    """Return the counts as values that can be compared."""
    values = {each.name: getattr(counts, each.name) for each in fields(counts)}
    failures = values.pop("failed_documents") + len(values.pop("failed_long_documents"))
    table = values.pop("word_table")
    others = {name: each if isinstance(each, int) else each.most_common() for name, each in values.items()}
    return others | {"failures": failures, "table": word_counts(table), "longest": table.longest}


def in_blocks(pipeline, documents, size):
    numbered = [Document("file", number, [text]) for number, text in enumerate(documents)]
    batches = batches_of(blocks_of(pipeline.splitter, numbered, size), size=size * 400)
    return list(map(BlockCounter(pipeline), batches))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=30)
@given(
    documents=st.lists(st.lists(texts | mixed_texts, max_size=12).map("".join), max_size=3),
    size=st.integers(30, 150),
)
def test_any_division_and_order_give_the_same_total(tokenizers, kind, documents, size):
    pipeline = tokenizers[kind]._pipeline
    parts = in_blocks(pipeline, documents, size)
    Random(size).shuffle(parts)
    total = RunningTotal(AuditCounts.total)
    for part in parts:
        total.add(pickle.loads(pickle.dumps(part)))
    assert plain(total.result()) == plain(AuditCounts.total(in_blocks(pipeline, documents, 10**6)))


@pytest.mark.parametrize("kind", KINDS)
def test_the_samples_give_the_same_total_in_small_blocks(tokenizers, kind):
    pipeline = tokenizers[kind]._pipeline
    documents = [path.read_bytes().decode() for path in TEXT_FILES]
    parts = in_blocks(pipeline, documents, 200)
    assert len(parts) > len(documents) or not pipeline.splitter.cuts
    assert plain(AuditCounts.total(parts)) == plain(AuditCounts.total(in_blocks(pipeline, documents, 10**6)))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=30)
@given(documents=st.lists(mixed_texts, max_size=3))
def test_the_counts_equal_a_plain_count(tokenizers, kind, documents):
    pipeline = tokenizers[kind]._pipeline
    ids, occurrences, tokens = Counter(), Counter(), Counter()
    for text in documents:
        encoding = pipeline.encode(text)
        ids.update(encoding.ids.tolist())
        for start, end in zip(*find_words(text), strict=True):
            occurrences[text[start:end]] += 1
            tokens[text[start:end]] += sum(first < end and last > start for first, last in encoding.spans)
    counts = AuditCounts.total(in_blocks(pipeline, documents, 10**6))
    assert dict(counts.tokens.most_common()) == ids
    assert dict(counts.characters.most_common()) == Counter(map(ord, "".join(documents)))
    assert word_counts(counts.word_table) == {word: (occurrences[word], tokens[word]) for word in occurrences}


@pytest.mark.parametrize("split", NAMED)
@settings(max_examples=40)
@given(
    documents=st.lists(st.lists(texts | mixed_texts, max_size=12).map("".join), max_size=4),
    size=st.sampled_from([40, 150, 1000]),
)
def test_condensing_changes_no_count(split, documents, size):
    pipeline = starter_with(split)
    assert condensing.can_condense(pipeline)
    documents = [text * 2 for text in documents]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(condensing, "_MIN_CHARACTERS", 0)
        patch.setattr(counting, "_MAX_STRETCH_BYTES", size * 10)
        patch.setattr(string_sums, "_MAX_STRINGS_AT_ONCE", 30)
        fast = AuditCounts.total(in_blocks(pipeline, documents, size))
    assert plain(fast) == plain(AuditCounts.total(in_blocks(pipeline, documents, 10**6)))


def test_a_full_table_of_words_keeps_the_same_ones_however_it_was_filled(starter, monkeypatch):
    monkeypatch.setattr(words, "MAX_WORDS", 60)
    text = " ".join(str(number**3) for number in range(300)) + " 1 8 27"
    parts, whole = (
        plain(AuditCounts.total(in_blocks(starter._pipeline, [text], size))) for size in (150, 10**6)
    )
    assert parts == whole
    assert (whole["longest"], len(whole["table"]), whole["table"]["27"][0]) == (5, 47, 2)


def test_worker_processes_give_the_same_audit(starter):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert (
            inspector.audit(starter, TEXT_FILES, executor=pool).to_dict()
            == inspector.audit(starter, TEXT_FILES).to_dict()
        )


def lost(tokenizer, text):
    mask = lost_characters(tokenizer._pipeline, text, tokenizer._pipeline.encode(text))
    return "".join(text[place] for place in np.flatnonzero(mask))


def test_what_counts_as_lost(tokenizers, tmp_path):
    assert lost(tokenizers["wordpiece"], "The  hats,\n\x07thé мир [UNK]") == "\x07мир"
    vocabulary = {token: number for token, number in byte_vocabulary().items() if token not in "©q"}
    pair = write(tmp_path, {"vocab.json": vocabulary, "merges.txt": "#version: 0.2\n"})
    assert lost(inspector.load(pair), "a q é è") == "qé"


def test_the_words_and_the_characters_are_listed(tokenizers, tmp_path):
    path = write(tmp_path, {"a.txt": "the hats hats hats hateeee 1222222 𓀀𓀀"})
    found = inspector.audit(tokenizers["wordpiece"], path).to_dict()
    assert [each["word"] for each in found["worst_words"]] == ["hateeee", "hats"]
    assert [tuple(each.values()) for each in found["costliest_words"]] == [
        ("1222222", 1, 7),
        ("hateeee", 1, 5),
        ("hats", 3, 6),
    ]
    assert found["lost_characters"] == [{"character": "𓀀", "occurrences": 2}]
    assert found["rows"][0]["single_token_words"] == 1 / 7
    assert [WORD_PIECES[each] for each in found["unused"]] == ["[CLS]", "[SEP]", "a", "e", ","]
    assert {"script": "Egyptian Hieroglyphs", "vocabulary": 0, "corpus": 2 / 37} in found["scripts"]
    found = inspector.audit(tokenizers["fallback"], path).to_dict()
    assert (
        found["byte_fallback_characters"]
        == found["split_characters"]
        == [{"character": "𓀀", "occurrences": 2}]
    )
    assert found["lost_share"] == 0


def test_a_tokenizer_that_loses_text_cannot_be_the_best(tokenizers, tmp_path):
    write(tmp_path, {"eng.txt": "the hats", "rus.txt": "достоинство человека"})
    checkpoints = [tokenizers[kind]._checkpoint for kind in ("wordpiece", "starter")]
    figures = finish(figures_for(checkpoints, Corpus((str(tmp_path),))))
    assert figures.value(FERTILITY, 1, 0, 0) < figures.value(FERTILITY, 1, 1, 0)
    assert figures.best_lanes(FERTILITY, 1, 0) == [1]
    assert figures.summary(0, 0)["lossy_rows"] == ["rus.txt"]


def test_the_status_bar_and_an_audit_count_the_same_words(starter, tmp_path):
    text = "世界人权宣言。 two words ሰላም፡ዓለም " * 9000
    figures = inspector.audit(starter, write(tmp_path, {"a.txt": text})).figures
    assert finish(statistics.count(text, 1)).words == figures[0]["words"] == count_words(text) == 90_000


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_with_a_mark_gives_the_same_figures(starter, tmp_path, encoding):
    write(tmp_path, {"a/x.txt": "Grüße 123", "b/x.txt": "Grüße 123".encode(encoding)})
    assert (
        inspector.audit(starter, tmp_path / "a").to_dict()
        == inspector.audit(starter, tmp_path / "b").to_dict()
    )


@pytest.fixture
def corpus(tmp_path):
    files = {
        "eng/a.txt": "the people",
        "eng/b.txt": "of the \x1b[2Jworld",
        "rus/a.txt": "мир",
        "rus/empty.txt": "",
    }
    write(tmp_path / "corpus", files)
    return str(tmp_path / "corpus")


def test_the_command_gives_what_the_function_does(corpus, capsys):
    assert main(["audit", corpus, "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out) == {"version": 1, **inspector.audit("starter", corpus).to_dict()}
    assert "empty.txt: empty" in printed.err


def test_a_comparison_has_the_figures_of_an_audit(corpus, capsys):
    main(["compare", "starter", "--corpus", corpus, "--json"])
    compared = json.loads(capsys.readouterr().out)
    audit = inspector.audit("starter", corpus)
    assert (compared["rows"], compared["summaries"]) == (audit.figures, [audit.summary])


def test_the_command_prints_and_saves_a_row_for_each_folder(corpus, tmp_path, capsys):
    table, figure = tmp_path / "out.csv", tmp_path / "out.svg"
    saving = ["--csv", str(table), "--figure", str(figure), "--measure", "scripts"]
    assert main(["audit", corpus, "--by", "folder", *saving]) == 0
    printed = capsys.readouterr().out
    assert [line.split()[0] for line in printed.splitlines()[:6]] == [
        "Row",
        "eng",
        "rus",
        "Mean",
        "Worst",
        "Gini",
    ]
    assert "‹U+001B›[2Jworld" in printed
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert [(row["words"], row["lost_share"], row["digit_alignment"]) for row in rows] == [
        ("5", "0.0", "1.0"),
        ("1", "0.0", ""),
    ]
    assert "Cyrillic" in figure.read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--measure", "coverage"], "Add --figure"),
        (["--top", "3", "--json"], "Leave one out"),
        (["--relative-to", "x", "--json"], "no row named x"),
        (["--csv", "{corpus}/eng/a.txt", "--force"], "a.txt"),
    ],
)
def test_bad_options_are_refused(corpus, capsys, options, message):
    assert main(["audit", corpus, *(each.format(corpus=corpus) for each in options)]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("kind", KINDS)
def test_the_places_are_as_many_as_were_counted_and_the_same_in_any_blocks(tokenizers, kind, monkeypatch):
    checkpoint = tokenizers[kind]._checkpoint
    corpus = Corpus((str(SAMPLES / "prose.txt"),))
    audit = finish(audit_in_steps(checkpoint, corpus))
    word = audit.costliest_words[0]
    finders = [
        places.token_finder(checkpoint.pipeline, int(audit.counts.argmax())),
        places.word_finder(word.word),
    ]

    def found():
        return [finish(places.find_places(checkpoint.pipeline, corpus, finder))[0] for finder in finders]

    whole = found()
    assert [file.count for file in whole] == [audit.counts.max(), word.occurrences]
    lines = (SAMPLES / "prose.txt").read_text("utf-8").split("\n")
    assert all(word.word in lines[place.line - 1] for place in whole[1].places)
    monkeypatch.setattr(places, "_BLOCK_CHARACTERS", 150)
    assert found() == whole


def test_a_comparison_on_a_text_says_what_is_lost(tmp_path, capsys):
    vocabulary = write(tmp_path, {"vocab.txt": "\n".join(WORD_PIECES)})
    main(["compare", str(vocabulary), "byte", "--text", "a ми", "--json"])
    assert [each["lost_share"] for each in json.loads(capsys.readouterr().out)["tokenizers"]] == [0.5, 0]
    main(["compare", str(vocabulary), "byte", "--text", "a ми"])
    assert "50.0% lost" in capsys.readouterr().out


def test_training_says_what_a_narrow_alphabet_loses(tmp_path, capsys):
    path = write(
        tmp_path, {"a.txt": "the cat sat on the mat\n" * 40 + "".join(map(chr, range(0x4E00, 0x4E20)))}
    )
    main(
        [
            "train",
            str(path),
            "-o",
            str(tmp_path / "out"),
            "--model",
            "char-bpe",
            "--coverage",
            "0.9",
            "--vocab-size",
            "40",
        ]
    )
    printed = capsys.readouterr()
    assert "% lost" in printed.out + printed.err
