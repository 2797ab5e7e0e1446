"""Textbook versions of the algorithms, too slow to ship and too simple to be wrong."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise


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


def train_wordpiece(words, base, wanted, min_frequency):
    """Like `train_bpe`, but the pair with the highest freq(xy) / (freq(x) · freq(y)) wins."""
    merges = []
    while len(merges) < wanted:
        pairs, symbols = Counter(), Counter()
        for word, count in words:
            symbols.update({symbol: count * word.count(symbol) for symbol in word})
            for pair in pairwise(word):
                pairs[pair] += count
        scores = {
            (x, y): Fraction(n, symbols[x] * symbols[y]) for (x, y), n in pairs.items() if n >= min_frequency
        }
        if not scores:
            break
        best = min(scores, key=lambda pair: (-scores[pair], pair))
        words = [(merge_everywhere(word, best, base + len(merges)), count) for word, count in words]
        merges.append((*best, pairs[best]))
    return merges


def seeds(words, longest, min_count):
    counts = Counter()
    for word, count in words:
        for start, end in combinations(range(len(word) + 1), 2):
            counts[tuple(word[start:end])] += count * (1 < end - start <= longest)
    inside = {
        inner
        for outer, n in counts.items()
        if n
        for inner in (outer[1:], outer[:-1])
        if counts.get(inner) == n
    }
    return {part: n for part, n in counts.items() if n >= min_count and part not in inside}


def segmentations(word, tokens):
    if not word:
        yield ()
    for end in range(1, len(word) + 1):
        if word[:end] in tokens:
            yield from ((word[:end], *rest) for rest in segmentations(word[end:], tokens))


def em_step(words, counts):
    """Return the new counts, and the log-likelihood under the old ones."""
    total, expected, likelihood = sum(counts.values()), dict.fromkeys(counts, 0), 0
    for word, count in words:
        chances = {
            path: math.prod(counts[token] / total for token in path)
            for path in segmentations(tuple(word), counts)
        }
        likelihood += count * math.log(sum(chances.values()))
        for path, chance in chances.items():
            for token in path:
                expected[token] += count * chance / sum(chances.values())
    return expected, likelihood


def usefulness(token, counts):
    floored = {each: max(count, 0.5) for each, count in counts.items()}
    scores = {each: math.log(count / sum(floored.values())) for each, count in floored.items()}
    others = (sum(map(scores.get, path)) for path in segmentations(token, counts) if len(path) > 1)
    return counts[token] * (scores[token] - max(others))
