"""The second stage of SuperBPE (arXiv 2503.13423): merges that may cross spaces.

The corpus is counted again under a looser split, and written in the tokens of the first stage. Merging then
goes on from there, just as the finished tokenizer will encode: by the loose split, with all its merges in order.
"""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from inspector.corpus.reading import Corpus
from inspector.engine.arrays import Indices, indices
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.text import byte_level
from inspector.engine.text.strings import Strings
from inspector.parallel import return_freed_memory
from inspector.progress import Progress, Work
from inspector.training.counts.corpus_counts import check_size, text_size
from inspector.training.counts.source_counter import PREPARING, read_corpus
from inspector.training.merges.bpe import Merge, Spellings, learn_merges
from inspector.training.merges.pairs import Pairs
from inspector.training.merges.queues import Queue
from inspector.training.options import Options
from inspector.training.result import Learning, Transition

CROSSING = "Merging across spaces"
_SPACE = byte_level.spell(b" ")
_BYTES_AT_ONCE = 1 << 21


class _Superwords(Spellings):
    """Tokens that may hold several words.

    Whatever holds a token that is refused here is refused too, so merging in bulk stays exact.
    """

    def __init__(self, tokens: Sequence[str], options: Options) -> None:
        super().__init__(tokens, options.reserved)
        self._max_words = options.max_words
        self._longest = options.max_token_length

    def add(self, left: int, right: int) -> bool:
        merged = self.tokens[left] + self.tokens[right]
        if self._longest and len(merged) > self._longest:
            return False
        if sum(map(bool, merged.split(_SPACE))) > self._max_words:
            return False
        # Prompts often end in a colon. A model that only ever saw it inside such a token would be thrown.
        return f":{_SPACE}" not in merged and super().add(left, right)


def _in_tokens(
    pieces: Strings, tokens: Sequence[str], merges: Sequence[Merge]
) -> Work[tuple[Indices, Indices]]:
    """Return the pieces' tokens end to end, and how many each has."""
    settings = BpeSettings([(tokens[merge.left], tokens[merge.right]) for merge in merges])
    model = settings.build({spelling: token for token, spelling in enumerate(tokens)})
    ids = [np.empty(0, np.int32)]
    lengths = [indices()]
    done = 0
    for batch in pieces.batches(_BYTES_AT_ONCE):
        encoded = model.encode_many(batch.packed())
        ids.append(encoded.ids.astype(np.int32))
        lengths.append(encoded.counts)
        done += len(batch)
        yield Progress("Encoding with the ordinary merges", done, len(pieces), "pieces")
    return np.concatenate(ids), np.concatenate(lengths)


def _loose_pairs(
    corpus: Corpus,
    options: Options,
    executor: Executor | None,
    tokens: Sequence[str],
    merges: Sequence[Merge],
) -> Work[tuple[Pairs, Transition]]:
    counts = yield from read_corpus(corpus, options, options.loose_splitter_stages, executor)
    own, held = counts.totals()
    symbols, lengths = yield from _in_tokens(Strings.joined([own.pieces, held.pieces]), tokens, merges)
    check_size(symbols, lengths)
    transition = Transition(
        merges=len(merges),
        tokens=text_size(own, lengths[: len(own.pieces)]).tokens,
        held_out_tokens=text_size(held, lengths[len(own.pieces) :]).tokens,
        notes=tuple(f"Across spaces: {note}" for note in counts.budget_notes(own)),
    )
    pairs = Pairs(
        symbols,
        lengths,
        own.counts,
        held.counts,
        base=len(tokens),
        min_count=options.min_frequency,
        longest=None,
    )
    return pairs, transition


def merging_across_spaces(
    corpus: Corpus,
    options: Options,
    executor: Executor | None,
    *,
    tokens: Sequence[str],
    merges: Sequence[Merge],
    wanted: int,
) -> Work[None]:
    """Go on from the first stage's tokens and merges, until there are `wanted` merges in all."""
    done = len(merges)
    if done >= wanted:
        return
    return_freed_memory()
    pairs, transition = yield from _loose_pairs(corpus, options, executor, tokens, merges)
    return_freed_memory()
    for _ in pairs.add_first_pairs():
        yield Progress(PREPARING, 0, 0)
    yield Learning(CROSSING, done, wanted, "merges", transition=transition)
    queue = Queue(pairs, options.min_frequency)
    for learned in learn_merges(pairs, queue, _Superwords(tokens, options), wanted - done):
        done += len(learned)
        yield Learning(CROSSING, done, wanted, "merges", merges=tuple(learned))
