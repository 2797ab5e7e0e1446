from itertools import pairwise

import numpy as np
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.corpus.reading import Corpus
from inspector.engine.arrays import indices
from inspector.engine.text.scripts import characters_of
from inspector.progress import finish
from inspector.training import lesson, report, run
from inspector.training.merges.bpe import Spellings, learn_merges
from inspector.training.merges.pairs import Pairs
from inspector.training.merges.queues import LikelihoodQueue
from inspector.training.options import Options
from inspector.training.unigram.seeds import frequent_substrings
from inspector.training.unigram.trainer import UnigramTrainer

import naive
from helpers import SAMPLES, ids, mixed_texts, sentencepiece_model, spellings, write

words = st.lists(
    st.tuples(st.lists(st.integers(0, 2), min_size=1, max_size=7), st.integers(1, 5)), min_size=1, max_size=8
)
ENGLISH = (SAMPLES / "prose.txt").read_text("utf-8")
HINDI = "किताब मेज़ पर है। लड़की किताब पढ़ती है। लड़का पानी पीता है। "


def arrays(words):
    return (
        indices([symbol for word, _ in words for symbol in word]),
        indices([len(word) for word, _ in words]),
        indices([n for _, n in words]),
    )


@given(words, st.integers(1, 3))
def test_wordpiece_equals_the_naive_trainer(words, min_count):
    pairs = Pairs(*arrays(words), indices(), base=3, min_count=min_count, longest=None)
    list(pairs.add_first_pairs())
    learned = learn_merges(pairs, LikelihoodQueue(pairs, min_count), Spellings("abc"), 30)
    assert [merge[:3] for merges in learned for merge in merges] == naive.train_wordpiece(
        words, 3, 30, min_count
    )


@given(words, st.integers(2, 6), st.integers(1, 3))
def test_unigram_equals_the_naive_trainer_and_em_never_lowers_the_likelihood(words, longest, min_count):
    trainer = UnigramTrainer(
        3, finish(frequent_substrings(*arrays(words), longest=longest, min_count=min_count, most=999))
    )
    list(trainer.add_words(*arrays(words), indices([0] * len(words))))
    tokens = [tuple(token) for token in np.split(trainer.symbols, np.cumsum(trainer.lengths)[:-1])]
    assert dict(zip(tokens[3:], trainer.counts[3:], strict=True)) == naive.seeds(words, longest, min_count)
    for _ in range(3):
        trainer.begin_round()
        counts = {tokens[n]: trainer.counts[n] for n in np.flatnonzero(trainer.alive)}
        likelihoods = []
        for _ in range(3):
            counts, likelihood = naive.em_step(words, counts)
            likelihoods.append(trainer.em_step())
            assert [likelihoods[-1], *trainer.counts[trainer.alive]] == pytest.approx(
                [likelihood, *counts.values()]
            )
        assert all(later >= earlier - 1e-9 for earlier, later in pairwise(likelihoods))
        ranked = trainer.ranked(useful := trainer.usefulness())
        assert useful[ranked].tolist() == pytest.approx(
            [naive.usefulness(tokens[n], counts) for n in ranked], abs=1e-9
        )
        trainer.prune(ranked[len(ranked) * 2 // 3 :])


@pytest.fixture(scope="module")
def unigram_run():
    options = Options(model="unigram", vocab_size=300, split="whitespace")
    return run.train(Corpus((str(SAMPLES / "corpus"),)), options)


def test_unigram_prunes_a_tenth_to_a_fifth_each_round(unigram_run):
    assert all(0.79 < later.tokens / earlier.tokens < 0.91 for earlier, later in pairwise(unigram_run.rounds))


def test_the_likelihood_rises_within_each_round(unigram_run):
    assert all(list(each.likelihoods) == sorted(each.likelihoods) for each in unigram_run.rounds)


def test_unigram_reaches_the_size_that_was_asked_for(unigram_run):
    assert inspector.Tokenizer(unigram_run.checkpoint("")).vocab_size == 300


def test_unigram_keeps_its_characters(unigram_run):
    tokenizer = inspector.Tokenizer(unigram_run.checkpoint(""))
    text = (SAMPLES / "corpus" / "bread.txt").read_text("utf-8")
    assert tokenizer.decode(ids(tokenizer, text)) == text


@pytest.fixture(scope="module", params=["sentencepiece-bpe", "sentencepiece-unigram", "byte"])
def lossless(request):
    return inspector.train(SAMPLES / "corpus", model=request.param, vocab_size=500)


@given(text=mixed_texts)
def test_with_byte_fallback_nothing_is_unknown(lossless, text):
    assert lossless.decode(ids(lossless, text)) == text.replace(
        "▁", "▁" if lossless.vocab_size == 256 else " "
    )


def test_the_word_baseline_knows_only_frequent_words(tmp_path):
    tokenizer = inspector.train(write(tmp_path, {"a.txt": "to be or not to be"}), model="word")
    assert spellings(tokenizer, "to be, or") == ["to", "be", "<unk>", "<unk>"]


def test_the_character_baseline_keeps_the_most_frequent_characters(tmp_path):
    tokenizer = inspector.train(
        write(tmp_path, {"a.txt": "to be or not to be"}), model="character", vocab_size=4
    )
    assert spellings(tokenizer, "to be") == ["t", "o", " ", "<unk>", "<unk>"]


def test_the_byte_baseline_has_a_token_for_each_byte():
    assert len(ids(inspector.load("byte"), "é ")) == 3


def test_wordpiece_exports_vocab_txt(tmp_path):
    ours = inspector.train(SAMPLES / "corpus", model="wordpiece", vocab_size=400, wordpiece_score="frequency")
    ours.save(tmp_path / "vocab.txt")
    theirs = tokenizers.BertWordPieceTokenizer(str(tmp_path / "vocab.txt"), lowercase=False)
    assert ids(ours, ENGLISH, add_special=True) == theirs.encode(ENGLISH).ids


def test_temperature_and_weights_help_a_small_source():
    def hindi(weights=(), **options):
        learned = run.train(
            Corpus(texts=(ENGLISH * 30, HINDI), weights=weights),
            Options(vocab_size=400, split="o200k", **options),
        )
        return report.by_source(learned)[1]

    plain = hindi()
    warm = hindi(temperature=5)
    weighted = hindi((1, 50))
    assert plain.source.share < 0.01 < min(warm.source.share, weighted.source.share)
    assert max(warm.fertility, weighted.fertility) < plain.fertility / 2


@pytest.mark.parametrize("model", ["bpe", "char-bpe", "wordpiece", "sentencepiece-unigram"])
def test_guaranteed_characters_are_single_tokens(tmp_path, model):
    path = write(tmp_path, {"a.txt": ENGLISH + " é" * 99 + " ü"})
    tokenizer = inspector.train(
        path, model=model, vocab_size=900, coverage=0.99, characters="🦉", scripts="tamil"
    )
    for character in "é🦉" + characters_of("Tamil"):
        assert [tokenizer.decode([token]) for token in ids(tokenizer, character)] == [character]
    assert len(ids(tokenizer, "ü")) > 1 or tokenizer.decode(ids(tokenizer, "ü")) != "ü"


def test_a_delimiter_is_neither_crossed_nor_learned():
    learned = run.train(
        Corpus(texts=("我们/喜欢/读书/" * 9,)),
        Options(model="char-bpe", vocab_size=99, split="none", delimiter="/"),
    )
    assert {token for token in learned.spellings if len(token) > 1} == {"我们", "喜欢", "读书"}
    assert "/" not in learned.spellings


@pytest.mark.parametrize("kind", ["starter", "sentencepiece"])
def test_extending_keeps_every_old_id_and_reaches_every_new_token(tmp_path, starter, kind):
    if kind == "starter":
        old = starter
        text = HINDI * 5
    else:
        old = inspector.load(write(tmp_path, {"m": sentencepiece_model(model_type="bpe")}))
        text = "zebra quartz " * 5
    new = inspector.train(write(tmp_path, {"new.txt": text}), extend=old, new_merges=4)
    before = old._pipeline.vocabulary.spellings
    after = new._pipeline.vocabulary.spellings
    assert (after[: len(before)], len(after)) == (before, len(before) + 4)
    assert len(ids(new, text)) < len(ids(old, text))
    for token in range(len(before), len(after)):
        piece = after[token]
        if kind == "starter":  # A byte-level model takes text, not its own spelling of it.
            piece = new.decode_bytes([token]).decode("utf-8", "surrogateescape")
        assert [token_id for token_id, *_ in new._pipeline.model.encode_piece(piece)] == [token]


@pytest.mark.parametrize("model", ["char-bpe", "wordpiece", "unigram", "sentencepiece-unigram"])
def test_a_corpus_without_characters_is_refused(model, tmp_path):
    with pytest.raises(inspector.InspectorError, match="only invalid bytes"):
        inspector.train(write(tmp_path, {"a.txt": b"\x80\x81"}), model=model, encoding="bytes")


@given(
    mixed_texts | st.text("ab# ×*1:,</w>\udc80", max_size=20),
    st.sampled_from(["char-bpe", "wordpiece", "unigram"]),
    st.sampled_from(["none", "attached", "separate"]),
)
def test_any_text_gives_a_lesson_or_a_message(text, model, end_of_word):
    try:
        steps = lesson.lesson(text, model, end_of_word)
    except inspector.InspectorError:
        return
    assert len({sum(count for _, count in step.words) for step in steps}) == 1


def test_the_lesson_shows_what_the_trainer_does():
    steps = lesson.lesson("low 5\nlower: 2, newest×6 widest*3", "char-bpe")
    assert [(step.candidates[0].label, step.candidates[0].count) for step in steps[:3]] == [
        ("e + s", 9),
        ("es + t", 9),
        ("l + o", 7),
    ]
    assert steps[0].candidates[0].share == 9 / 63


def test_the_lesson_counts_the_tokens_of_the_corpus():
    steps = lesson.lesson("low×5 lower×2 newest×6 widest×3", "char-bpe")
    assert [steps[0].length, steps[1].length, steps[-1].length] == [79, 70, 16]


def test_the_wordpiece_lesson_sets_the_score_against_frequency():
    first = lesson.lesson("hug×10 pug×5 pun×12 bun×4 hugs×5", "wordpiece")[0]
    assert first.candidates[0].label == "##g + ##s"
    assert first.candidates[0].score == 1 / 20
    assert "##u + ##g would win" in first.verdict
