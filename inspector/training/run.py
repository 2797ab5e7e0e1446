"""One training run, from files to a Definition."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from inspector import limits
from inspector.engine import byte_level
from inspector.engine.added_tokens import AddedToken
from inspector.engine.definition import Definition
from inspector.engine.models.bpe import BpeSettings
from inspector.engine.patterns import Pattern
from inspector.engine.pre_tokenizers import Split
from inspector.engine.splitter import Splitter
from inspector.errors import InspectorError
from inspector.progress import Progress, Work
from inspector.training import corpus
from inspector.training.bpe import learn_merges
from inspector.training.counting import Tally, count_block
from inspector.training.pairs import Pairs, Queue


def train(
    paths: Sequence[Path], *, vocab_size: int, split: str, min_frequency: int, special_tokens: Sequence[str]
) -> Work[Definition]:
    smallest = 256 + len(special_tokens)
    if not smallest <= vocab_size <= limits.VOCABULARY_TOKENS:
        raise InspectorError(f"Choose a vocabulary size from {smallest} to {limits.VOCABULARY_TOKENS:,}.")
    stages = (Split(Pattern.named_or_written(split)),)
    splitter = Splitter([AddedToken(text, 0) for text in special_tokens], (), stages)
    tally, done = Tally(), 0
    for path in corpus.find_files(paths):
        for block in splitter.recut(corpus.read_text(path)):
            tally.add(count_block(splitter, block))
            done += len(block)
            yield Progress("Counting", done, 0, "characters")
    counted = tally.total()
    data, lengths, _ = counted.pieces.raw_bytes()
    symbols = np.argsort(byte_level.BYTE_ORDER).astype(np.uint8)[data]
    pairs = Pairs(symbols, lengths, counted.counts, base=256, min_count=min_frequency, longest=None)
    spellings, merges = list(byte_level.ALPHABET), []
    for learned in learn_merges(pairs, Queue(pairs, min_frequency), vocab_size - smallest):
        for left, right, _ in learned:
            merges.append((spellings[left], spellings[right]))
            spellings.append(spellings[left] + spellings[right])
        yield Progress("Merging", len(merges), vocab_size - smallest, "merges")
    added = tuple(AddedToken(text, len(spellings) + i) for i, text in enumerate(special_tokens))
    tokens = {spelling: i for i, spelling in enumerate(spellings)}
    return Definition("Trained", tokens, BpeSettings(merges), added, pre_tokenizers=stages)
