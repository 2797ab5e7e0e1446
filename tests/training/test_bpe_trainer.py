import json

import numpy as np
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.engine.arrays import indices
from inspector.engine.stages.patterns import NAMED
from inspector.training.merges.bpe import Spellings, learn_merges
from inspector.training.merges.pairs import Pairs
from inspector.training.merges.queues import Queue

import naive
from helpers import SAMPLES

words = st.lists(
    st.tuples(st.lists(st.integers(0, 3), min_size=1, max_size=14), st.integers(1, 5)), max_size=14
)


def learned(words, base, wanted, min_count=2, longest=None, queue_length=2048):
    symbols = indices([symbol for word, _ in words for symbol in word])
    lengths, counts = indices([len(word) for word, _ in words]), indices([count for _, count in words])
    pairs = Pairs(symbols, lengths, counts, indices(), base=base, min_count=min_count, longest=longest)
    list(pairs.add_first_pairs())
    spellings = Spellings([f"({symbol})" for symbol in range(base)])
    return [
        merge[:3]
        for batch in learn_merges(pairs, Queue(pairs, min_count, queue_length), spellings, wanted)
        for merge in batch
    ]


@given(
    words, st.integers(0, 60), st.integers(1, 4), st.none() | st.integers(1, 6), st.sampled_from([1, 3, 2048])
)
def test_the_trainer_equals_the_naive_one(words, wanted, min_count, longest, queue_length):
    assert learned(words, 4, wanted, min_count, longest, queue_length) == naive.train_bpe(
        words, 4, wanted, min_count, longest
    )


def test_ids_and_counts_are_not_capped_at_16_or_32_bits():
    rows = np.arange(140_000).reshape(-1, 2).tolist()
    merges = learned([(row, 2**33) for row in rows], 140_000, 100_000)
    assert merges == [(left, right, 2**33) for left, right in rows]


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
