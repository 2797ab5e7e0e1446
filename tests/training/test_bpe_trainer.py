import json

import numpy as np
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.corpus.reading import Corpus
from inspector.engine.arrays import indices
from inspector.engine.stages.patterns import NAMED
from inspector.progress import finish
from inspector.training.counts.corpus_counts import count_corpus
from inspector.training.merges.bpe import Spellings, learn_merges
from inspector.training.merges.pairs import Pairs
from inspector.training.merges.queues import Queue
from inspector.training.options import Options

import naive
from helpers import SAMPLES

BASE = 4  # So few symbols make ties and runs such as `aaa` common.
word = st.lists(st.integers(0, BASE - 1), min_size=1, max_size=14)
counted_words = st.lists(st.tuples(word, st.integers(1, 5)), max_size=14)


def learned(words, base, wanted, min_count=2, longest=None, queue_length=2048):
    """Return (left, right, count) for each merge, given (symbols, count) for each word."""
    symbols = indices([symbol for word, _ in words for symbol in word])
    lengths = indices([len(word) for word, _ in words])
    counts = indices([count for _, count in words])
    pairs = Pairs(symbols, lengths, counts, indices(), base=base, min_count=min_count, longest=longest)
    list(pairs.add_first_pairs())
    queue = Queue(pairs, min_count, queue_length)
    spellings = Spellings([f"({symbol})" for symbol in range(base)])
    rounds = learn_merges(pairs, queue, spellings, wanted)
    return [(merge.left, merge.right, merge.frequency) for merges in rounds for merge in merges]


@given(
    words=counted_words,
    wanted=st.integers(0, 60),
    min_count=st.integers(1, 4),
    longest=st.none() | st.integers(1, 6),
    queue_length=st.sampled_from([1, 3, 2048]),
)
def test_the_trainer_equals_the_naive_one(words, wanted, min_count, longest, queue_length):
    expected = naive.train_bpe(words, BASE, wanted, min_count, longest)
    assert learned(words, BASE, wanted, min_count, longest, queue_length) == expected


def test_ids_and_counts_are_not_capped_at_16_or_32_bits():
    pairs = np.arange(140_000).reshape(-1, 2).tolist()
    merges = learned([(pair, 2**33) for pair in pairs], base=140_000, wanted=100_000)
    assert merges == [(left, right, 2**33) for left, right in pairs]


@pytest.mark.parametrize(("delimiter", "sample"), [("", "a\0b/c"), ("/", "a\0bc")])
def test_the_sample_of_a_source_loses_only_the_delimiter(delimiter, sample):
    counted = finish(count_corpus(Corpus(texts=("a\0b/c",)), Options(delimiter=delimiter), executor=None))
    assert counted.corpus_counts.sources[0].text == sample


@pytest.mark.parametrize("split", ["gpt2", "llama3"])
def test_merges_equal_the_reference(split):
    files = sorted(SAMPLES.rglob("*.txt"))
    steps = tokenizers.pre_tokenizers
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE())
    theirs.pre_tokenizer = steps.Sequence(
        [
            steps.Split(tokenizers.Regex(NAMED[split]), "isolated"),
            steps.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=900, min_frequency=2, initial_alphabet=steps.ByteLevel.alphabet()
    )
    theirs.train_from_iterator([path.read_bytes().decode() for path in files], trainer)
    ours = inspector.train(files, vocab_size=900, split=split)._pipeline.definition.model.merges
    assert list(map(list, ours)) == json.loads(theirs.to_str())["model"]["merges"]
