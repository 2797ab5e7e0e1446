"""Other ways in which a text could have been tokenized."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random

from inspector.engine.encoding import Encoding
from inspector.engine.models.bpe.model import Bpe, Merging
from inspector.engine.models.unigram.model import Choosing, Unigram
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import to_bytes, to_text
from inspector.engine.trace import Word
from inspector.engine.vocabulary import Vocabulary

_LONGEST_GREEDY = 200  # symbols


def _greedy_merging(pipeline: Pipeline, model: Bpe, symbols: Sequence[int]) -> Iterator[int]:
    spellings, tokens, start = list(map(pipeline.vocabulary.spelling, symbols)), pipeline.definition.tokens, 0
    while start < len(symbols):
        joined = accumulate(spellings[start : start + _LONGEST_GREEDY], model.settings.result_of)
        length, spelling = max((n, each) for n, each in enumerate(joined, 1) if each in tokens)
        yield tokens[spelling]
        start += length


def greedy(pipeline: Pipeline, word: Word) -> list[int]:
    """Return what always taking the longest token would give."""
    model, working = pipeline.model, word.working
    if isinstance(model, Bpe) and isinstance(working, Merging):
        return list(_greedy_merging(pipeline, model, [symbol for symbol, _, _ in working.symbols]))
    if isinstance(model, Unigram) and isinstance(working, Choosing):
        longest = {edge[1]: edge for edge in working.edges}
        path = [longest[working.path[0][1]]]
        while path[-1][2] in longest:
            path.append(longest[path[-1][2]])
        return [token_id for token_id, _, _ in model.with_unknowns(word.part.text, path)]
    return [token_id for token_id, _, _ in working.tokens]


def sampled(pipeline: Pipeline, words: Sequence[Word], chance: Random, strength: float) -> list[int]:
    tokens = (
        word.working.tokens
        if word.part.added is not None
        else pipeline.model.sample_piece(word.text, chance, strength)
        for word in words
    )
    return [token_id for each in tokens for token_id, _, _ in each]


def look_alikes(vocabulary: Vocabulary, token_id: int) -> list[int]:
    """Return the tokens that differ from this one only by a leading space, a word mark or letter case."""
    text = to_text(vocabulary.bytes_of(token_id)).removeprefix(" ")
    cases = dict.fromkeys((text, text.lower(), text.capitalize(), text.upper())) if text.strip() else {}
    found = (
        other
        for each in cases
        for lead in ("", " ")
        for other in vocabulary.with_bytes(to_bytes(lead + each))
    )
    return [other for other in found if other != token_id]


@dataclass(frozen=True)
class Healing:
    """A text that ends in this token has ruled out the longer ones, which a model may well have wanted."""

    token: int
    longer: list[int]
    prompt_end: int  # where to cut the text, so that the model can choose among them


def healing(vocabulary: Vocabulary, encoding: Encoding) -> Healing | None:
    if (
        not len(encoding)
        or (last := int(encoding.ids[-1])) in vocabulary.added
        or last == vocabulary.unknown_id
    ):
        return None
    start = vocabulary.spelling(last)
    longer = [
        i
        for i, spelling in enumerate(vocabulary.spellings)
        if spelling and spelling.startswith(start) and i != last
    ]
    longer = [
        token_id
        for token_id in longer
        if token_id not in vocabulary.added
        and not vocabulary.notation.is_fallback(vocabulary.spelling(token_id))
    ]
    return Healing(last, longer, int(encoding.spans[-1, 0])) if longer else None
