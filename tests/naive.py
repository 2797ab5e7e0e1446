"""Textbook versions of the algorithms, too slow to ship and too simple to be wrong."""

from collections import Counter
from itertools import pairwise


def merge_everywhere(word, pair, merged):
    result, place = [], 0
    while place < len(word):
        found = tuple(word[place : place + 2]) == pair
        result.append(merged if found else word[place])
        place += 1 + found
    return result


def train_bpe(words, base, wanted, min_frequency=2, longest=None):
    """Return (left, right, count) for each merge, given (symbols, count) for each word."""
    lengths, merges = [1] * base, []
    while len(merges) < wanted:
        counts = Counter()
        for word, count in words:
            for left, right in pairwise(word):
                if longest is None or lengths[left] + lengths[right] <= longest:
                    counts[left, right] += count
        best = min(counts, key=lambda pair: (-counts[pair], pair), default=None)
        if best is None or counts[best] < min_frequency:
            break
        words = [(merge_everywhere(word, best, len(lengths)), count) for word, count in words]
        lengths.append(lengths[best[0]] + lengths[best[1]])
        merges.append((*best, counts[best]))
    return merges


def encode_bpe(symbols, merges, fired=None):
    """Apply the lowest rule at its leftmost place until none applies."""
    ranks = {pair: rank for rank, pair in enumerate(merges)}
    symbols = list(symbols)
    while choices := [(ranks[pair], place) for place, pair in enumerate(pairwise(symbols)) if pair in ranks]:
        rank, place = min(choices)
        symbols[place : place + 2] = [symbols[place] + symbols[place + 1]]
        if fired is not None:
            start = len("".join(symbols[:place]))
            fired.append((rank, start, start + len(symbols[place])))
    return symbols


def merge_by_score(text, scores):
    """SentencePiece's BPE: join the neighbours that make the best token, leftmost first."""
    parts = list(text)
    while choices := [
        (-scores[a + b], place) for place, (a, b) in enumerate(pairwise(parts)) if a + b in scores
    ]:
        place = min(choices)[1]
        parts[place : place + 2] = [parts[place] + parts[place + 1]]
    return parts
