"""Other ways in which a text could have been tokenized."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from inspector.analysis.explaining.explanation import Explanation
from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import to_bytes, to_text
from inspector.engine.trace import Word
from inspector.engine.vocabulary import Vocabulary


def greedy(explanation: Explanation, words: Sequence[Word]) -> list[int] | None:
    """Return the IDs that always taking the longest token would give, or None if that is not known."""
    ids = []
    for word in words:
        word_ids = explanation.explainer_of(word).greedy(word)
        if word_ids is None:
            return None
        ids += word_ids
    return ids


def sampled(pipeline: Pipeline, words: Sequence[Word], chance: Random, strength: float) -> list[int]:
    """Return the IDs of a random way to spell these words. Added tokens stay as they are."""
    ids = []
    for word in words:
        if word.part.added is not None:
            ids.append(word.part.added)
        else:
            tokens = pipeline.model.sample_piece(word.text, chance, strength)
            ids += [token_id for token_id, _, _ in tokens]
    return ids


def look_alikes(vocabulary: Vocabulary, token_id: int) -> list[int]:
    """Return the tokens that differ from this one only by a leading space, a word mark or letter case."""
    text = to_text(vocabulary.bytes_of(token_id)).removeprefix(" ")
    if not text.strip():
        return []
    casings = dict.fromkeys((text, text.lower(), text.capitalize(), text.upper()))
    found: list[int] = []
    for casing in casings:
        for variant in (casing, f" {casing}"):
            found += vocabulary.with_bytes(to_bytes(variant))
    return [other for other in found if other != token_id]


@dataclass(frozen=True)
class Healing:
    """An offer of token healing.

    A prompt that ends in `token` has ruled out the longer tokens that start like it, one of which
    a model may well have wanted.
    """

    token: int
    longer: list[int]
    prompt_end: int  # where to cut the text, so that the model can choose among them


def healing(vocabulary: Vocabulary, encoding: Encoding) -> Healing | None:
    """Return the offer of healing for this text, if longer tokens extend its last one."""
    if not len(encoding):
        return None
    last = int(encoding.ids[-1])
    if last in vocabulary.added or last == vocabulary.unknown_id:
        return None
    prefix = vocabulary.spelling(last)
    longer = [
        token_id
        for token_id, spelling in enumerate(vocabulary.spellings)
        if spelling
        and spelling.startswith(prefix)
        and token_id != last
        and token_id not in vocabulary.added
        and not vocabulary.notation.is_fallback(spelling)
    ]
    if not longer:
        return None
    return Healing(last, longer, prompt_end=int(encoding.spans[-1, 0]))
