"""SuperBPE: its merges against a naive twin, and its tokenizer in our engine and in `tokenizers`."""

import pytest
import regex
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.cli import main
from inspector.corpus import reading
from inspector.corpus.reading import Corpus
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.patterns import LOOSE, NAMED
from inspector.engine.streaming import encode_stream
from inspector.engine.text import byte_level
from inspector.library import saved_runs
from inspector.progress import finish
from inspector.training import run
from inspector.training.options import Options

import naive
from helpers import SAMPLES, ids

TEXT = "".join(path.read_bytes().decode() for path in sorted(SAMPLES.rglob("*.txt")))
FRAGMENTS = ["a", "b", " a", " b", " ab", " ", "  ", ":", ": ", "..", "'", "/", "\n", "1", "23", "é", "हैं"]
texts = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=80).map("".join)


def options(**chosen):
    return Options(**{"model": "superbpe", "split": "o200k", "vocab_size": 900, "transition": 500} | chosen)


def pieces(pattern, documents):
    found = (piece for text in documents for piece in regex.split(f"({pattern})", text) if piece)
    return [byte_level.spell(piece.encode()) for piece in found]


@pytest.fixture(scope="module")
def learned():
    return run.train(Corpus(texts=(TEXT, TEXT[:3000])), options(special_tokens=("<|end|>",)))


@given(
    documents=st.lists(texts, min_size=1, max_size=3),
    split=st.sampled_from([("o200k", 3), ("gpt2", None), ("qwen2", 1)]),
    ordinary=st.integers(0, 12),
    max_words=st.integers(1, 4),
)
def test_the_trainer_equals_the_naive_one(documents, split, ordinary, max_words):
    def allowed(spelling):
        return len(spelling.replace("Ġ", " ").split()) <= max_words and ":Ġ" not in spelling

    name, digits = split
    documents += documents[:1]
    chosen = options(split=name, vocab_size=256 + 40, transition=256 + ordinary, max_words=max_words)
    merges = run.train(Corpus(texts=tuple(documents)), chosen).definition().model.merges
    first, loose = pieces(NAMED[name], documents), pieces(LOOSE[digits], documents)
    assert list(merges) == naive.train_superbpe(first, loose, byte_level.ALPHABET, ordinary, 40, allowed)


def test_up_to_the_transition_it_is_ordinary_bpe(learned):
    plain = run.train(
        Corpus(texts=(TEXT, TEXT[:3000])), options(model="bpe", vocab_size=500, special_tokens=("<|end|>",))
    )
    assert learned.definition(500) == plain.definition()
    assert any("Ġ" in token.strip("Ġ") for token in learned.definition().tokens)


@pytest.mark.parametrize("size", [400, 500, 501, 900])
def test_the_curve_counts_the_tokens_that_each_size_gives(learned, size):
    pipeline = Pipeline(learned.definition(size))
    tokens = len(pipeline.encode(TEXT)) + len(pipeline.encode(TEXT[:3000]))
    read_back = saved_runs.read(saved_runs.save(learned, None, "super", size)).learned
    assert read_back.definition().pre_tokenizers == pipeline.definition.pre_tokenizers
    for each in (learned, read_back):
        sizes, figures = each.bytes_per_token()
        assert figures[sizes == size].tolist() == [len((TEXT + TEXT[:3000]).encode()) / tokens]


def test_both_stages_hold_out_the_same_text(monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_CHARACTERS", 1000)
    learned = run.train(Corpus(texts=(TEXT,)), options(held_out=0.2, transition=256))
    counts = learned.corpus_counts
    assert (learned.transition.tokens, learned.transition.held_out_tokens) == (
        counts.learned_from.tokens,
        counts.held_out.tokens,
    )


@given(
    text=st.lists(st.sampled_from([*FRAGMENTS, " of the", "<|end|>", "\r\n", "²"]), max_size=60).map("".join)
)
def test_blocks_and_streams_give_the_tokens_of_the_whole(learned, text):
    pipeline = Pipeline(learned.definition())
    whole = pipeline.encode_plainly(text)
    splitter = pipeline.splitter
    in_blocks = [piece for _, block in splitter.blocks(text, 1) for _, piece in splitter.split(block)]
    assert in_blocks == [piece for _, piece in splitter.split(text)]
    assert finish(pipeline.encode_vectorised(text, block_size=3)) == whole
    parts = [text[start : start + 30] for start in range(0, len(text), 30)]
    assert [token for each in encode_stream(pipeline, parts) for token in each.ids] == whole.ids.tolist()


def test_it_is_cut_after_numbers_but_never_between_words(learned):
    blocks = Pipeline(learned.definition()).splitter.blocks("one of the 12 best... of the rest", 1)
    assert [block for _, block in blocks] == ["one of the 12", " best", "... of the rest"]


def test_the_command_saves_what_tokenizers_runs_and_explain_follows(tmp_path, capsys):
    flags = ["--model", "superbpe", "--vocab-size", "900", "--transition", "500"]
    assert main(["train", str(SAMPLES / "**" / "*.txt"), "-o", str(tmp_path), *flags]) == 0
    assert "cross spaces after the first 500 tokens" in capsys.readouterr().err
    theirs = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    ours = inspector.load(tmp_path)
    assert ids(ours, TEXT) == theirs.encode(TEXT).ids
    assert len(list(ours._pipeline.splitter.blocks(TEXT, 100))) > 10
    assert main(["explain", "-t", str(tmp_path), "out of the house"]) == 0
    assert regex.search(r"of.the", capsys.readouterr().out.replace("out of the house", ""))


@pytest.mark.parametrize(
    ("chosen", "message"),
    [({"transition": 900}, "below the vocabulary size"), ({"split": "none"}, "one of these splits")],
)
def test_options_that_leave_no_second_stage_are_refused(chosen, message):
    with pytest.raises(inspector.InspectorError, match=message):
        options(**chosen)
