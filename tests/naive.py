"""Textbook versions of the algorithms, too slow to ship and too simple to be wrong."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise


def merge_everywhere(word, pair, merged):
    """Replace each occurrence of the pair, from the left."""
    result = []
    place = 0
    while place < len(word):
        if tuple(word[place : place + 2]) == pair:
            result.append(merged)
            place += 2
        else:
            result.append(word[place])
            place += 1
    return result


def train_bpe(words, base, wanted, min_frequency=2, longest=None):
    """Return (left, right, count) for each merge, given (symbols, count) for each word."""
    lengths = [1] * base
    merges = []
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
        left, right = best
        lengths.append(lengths[left] + lengths[right])
        merges.append((left, right, counts[best]))
    return merges


def encode_bpe(symbols, merges, fired=None):
    """Apply the lowest rule at its leftmost place until none applies. Note (rank, start, end) in `fired`."""
    ranks = {pair: rank for rank, pair in enumerate(merges)}
    symbols = list(symbols)
    while True:
        choices = [(ranks[pair], place) for place, pair in enumerate(pairwise(symbols)) if pair in ranks]
        if not choices:
            return symbols
        rank, place = min(choices)
        symbols[place : place + 2] = [symbols[place] + symbols[place + 1]]
        if fired is not None:
            start = len("".join(symbols[:place]))
            fired.append((rank, start, start + len(symbols[place])))


def merge_by_score(text, scores):
    """SentencePiece's BPE: join the neighbours that make the best token, leftmost first."""
    parts = list(text)
    while True:
        joined = [left + right for left, right in pairwise(parts)]
        choices = [(-scores[token], place) for place, token in enumerate(joined) if token in scores]
        if not choices:
            return parts
        _, place = min(choices)
        parts[place : place + 2] = [joined[place]]


def train_wordpiece(words, base, wanted, min_frequency):
    """Like `train_bpe`, but the pair with the highest freq(xy) / (freq(x) · freq(y)) wins."""
    merges = []
    while len(merges) < wanted:
        pairs = Counter()
        symbols = Counter()
        for word, count in words:
            for symbol in word:
                symbols[symbol] += count
            for pair in pairwise(word):
                pairs[pair] += count
        scores = {
            (left, right): Fraction(count, symbols[left] * symbols[right])
            for (left, right), count in pairs.items()
            if count >= min_frequency
        }
        if not scores:
            break
        best = min(scores, key=lambda pair: (-scores[pair], pair))
        words = [(merge_everywhere(word, best, base + len(merges)), count) for word, count in words]
        merges.append((*best, pairs[best]))
    return merges


def seeds(words, longest, min_count):
    """Return the frequent substrings with their counts, but for those that only occur inside one longer one."""
    counts = Counter()
    for word, count in words:
        for start, end in combinations(range(len(word) + 1), 2):
            if 2 <= end - start <= longest:
                counts[tuple(word[start:end])] += count
    contained = set()
    for outer, count in counts.items():
        for inner in (outer[1:], outer[:-1]):
            if counts[inner] == count:
                contained.add(inner)
    return {part: count for part, count in counts.items() if count >= min_count and part not in contained}


def segmentations(word, tokens):
    """Yield every way to spell the word with these tokens."""
    if not word:
        yield ()
    for end in range(1, len(word) + 1):
        if word[:end] in tokens:
            for rest in segmentations(word[end:], tokens):
                yield (word[:end], *rest)


def em_step(words, counts):
    """Return the new counts, and the log-likelihood under the old ones."""
    total = sum(counts.values())
    expected = dict.fromkeys(counts, 0)
    log_likelihood = 0
    for word, count in words:
        path_probabilities = {
            path: math.prod(counts[token] / total for token in path)
            for path in segmentations(tuple(word), counts)
        }
        word_probability = sum(path_probabilities.values())
        log_likelihood += count * math.log(word_probability)
        for path, probability in path_probabilities.items():
            for token in path:
                expected[token] += count * probability / word_probability
    return expected, log_likelihood


def usefulness(token, counts):
    """Return the log-likelihood that is lost if the token is always spelled in the best other way."""
    floored = {each: max(count, 0.5) for each, count in counts.items()}
    total = sum(floored.values())
    scores = {each: math.log(count / total) for each, count in floored.items()}
    alternatives = [path for path in segmentations(token, counts) if len(path) > 1]
    best_alternative = max(sum(scores[part] for part in path) for path in alternatives)
    return counts[token] * (scores[token] - best_alternative)


def train_superbpe(pieces, loose_pieces, alphabet, ordinary, wanted, allowed):
    """Return the merges as pairs of spellings: `ordinary` of them within the pieces, then more in the loose ones."""
    tokens = list(alphabet)
    merges = []
    for texts, last, may_merge in ((pieces, ordinary, lambda _: True), (loose_pieces, wanted, allowed)):
        words = [encode_bpe(text, merges) for text in texts]
        while len(merges) < last:
            counts = Counter(pair for word in words for pair in pairwise(word) if may_merge("".join(pair)))
            best = min(counts, key=lambda pair: (-counts[pair], *map(tokens.index, pair)), default=None)
            if best is None or counts[best] < 2:
                break
            merges.append(best)
            tokens.append("".join(best))
            words = [merge_everywhere(word, best, tokens[-1]) for word in words]
    return merges
