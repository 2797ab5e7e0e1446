"""Where each token lies on the map, and the ways to colour it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from inspector.analysis.composition import script_group
from inspector.engine.arrays import Indices, indices
from inspector.engine.vocabulary import Vocabulary
from inspector.gui import theme
from inspector.gui.pages.embeddings import heat
from inspector.gui.pages.embeddings.heat import Pixels
from inspector.progress import Progress, Work
from inspector.weights.embeddings import Embeddings
from inspector.weights.number_types import Floats
from inspector.weights.scan import Scan
from inspector.weights.token_map import token_map

_TOKENS_PER_STEP = 2000
_LIGHT_GROUPS = ("#3b78f0", "#f08c1a", "#14a38b", "#d6409f", "#8250df", "#d92d20", "#6b9a12", "#697386")
_DARK_GROUPS = ("#6ea2ff", "#ffb14d", "#3fd6b8", "#ff7ac6", "#b794ff", "#ff7066", "#b5e04f", "#a0a9bc")
_LIGHT_RAMP = ("#2a1a8a", "#2f6fe4", "#14a38b", "#e0a514", "#e2531b")
_DARK_RAMP = ("#8f7bff", "#4d9bff", "#3fd6b8", "#ffd95c", "#ff8552")
_LIGHT_SCORES = ("#c81e1e", "#e8590c", "#f0a818", "#8db4e8", "#2450b8")
_DARK_SCORES = ("#ff5d52", "#ff8f45", "#ffd95c", "#4a76b8", "#9cc2ff")
_HIGHEST_SCORE = 4 / 3  # of the median, which thus has the fourth of those five colours


@dataclass(frozen=True)
class Groups:
    """Tokens in named groups, the largest first. The last may stand for all the rest."""

    names: list[str]
    numbers: Indices  # one for each token


@dataclass(frozen=True, kw_only=True, eq=False)
class Atlas:
    """The map of one table."""

    vocabulary: Vocabulary
    places: Floats  # x and y by ID, NaN for a token that is not on the map
    ids: Indices  # of those that are
    scripts: Groups
    forms: Groups

    def has(self, token_id: int) -> bool:
        return 0 <= token_id < len(self.places) and bool(np.isfinite(self.places[token_id, 0]))


@dataclass(frozen=True, kw_only=True, eq=False)
class Colouring:
    """The points in the order in which they are drawn, so that the rare ones lie on top, and their legend."""

    ids: Indices
    pixels: Pixels
    key: dict[str, int]  # the colour of each group; or else there is a ramp
    ramp: Pixels | None = None
    ends: tuple[str, str] = ("", "")


def _form(vocabulary: Vocabulary, token_id: int) -> str:
    if token_id in vocabulary.added:
        return "Special and added"
    text = vocabulary.all_bytes[token_id].decode(errors="replace")
    first = text.lstrip(" ")[:1]
    if not first.isalpha():
        return "Digits" if first.isdigit() else "Signs, spaces, bytes"
    prefix = vocabulary.notation.prefix
    starts_word = not vocabulary.spelling(token_id).startswith(prefix) if prefix else text.startswith(" ")
    case = "Capital" if first.isupper() else "Letter"
    return f"{case}, starts a word" if starts_word else f"{case}, no space"


def _grouped(vocabulary: Vocabulary, ids: Indices, name_of: Callable[[Vocabulary, int], str]) -> Work[Groups]:
    names: list[str] = []
    for start in range(0, len(ids), _TOKENS_PER_STEP):
        yield Progress("Colouring the tokens", start, len(ids), "tokens")
        names += [name_of(vocabulary, each) for each in ids[start : start + _TOKENS_PER_STEP].tolist()]
    ranked = [name for name, _ in Counter(names).most_common()]
    last = len(_LIGHT_GROUPS) - 1
    number_of = {name: min(rank, last) for rank, name in enumerate(ranked)}
    if len(ranked) > len(_LIGHT_GROUPS):
        ranked[last:] = [f"{len(ranked) - last} others"]
    return Groups(ranked, indices([number_of[name] for name in names]))


def make_atlas(embeddings: Embeddings, places: Floats | None = None) -> Work[Atlas]:
    """`places` are those of an earlier map, which is used again if it has the same rows."""
    is_comparable = embeddings.is_comparable
    if places is None or not np.array_equal(np.isfinite(places[:, 0]), is_comparable):
        places = yield from token_map(embeddings)
    ids = np.flatnonzero(is_comparable)
    vocabulary = embeddings.vocabulary
    scripts = yield from _grouped(vocabulary, ids, script_group)
    forms = yield from _grouped(vocabulary, ids, _form)
    return Atlas(vocabulary=vocabulary, places=places, ids=ids, scripts=scripts, forms=forms)


def by_group(atlas: Atlas, groups: Groups) -> Colouring:
    inks = [theme.colour(name).rgba() for name in (_DARK_GROUPS if heat.is_dark() else _LIGHT_GROUPS)]
    order = np.argsort(groups.numbers, kind="stable")
    pixels = np.array(inks, np.uint32)[groups.numbers[order]]
    return Colouring(ids=atlas.ids[order], pixels=pixels, key=dict(zip(groups.names, inks, strict=False)))


def _by_share(ids: Indices, shares: Floats, stops: tuple[str, ...], ends: tuple[str, str]) -> Colouring:
    ramp = heat.blend(stops, np.linspace(0, 1, 64, dtype=np.float32))
    return Colouring(ids=ids, pixels=heat.blend(stops, shares), key={}, ramp=ramp, ends=ends)


def by_id(atlas: Atlas) -> Colouring:
    highest = int(atlas.ids.max(initial=1))
    # In the order of their IDs, the highest would cover all the others.
    ids = np.random.default_rng(0).permutation(atlas.ids)
    stops = _DARK_RAMP if heat.is_dark() else _LIGHT_RAMP
    return _by_share(ids, (ids / highest).astype(np.float32), stops, ("ID 0", f"{highest:,}"))


def by_score(atlas: Atlas, scan: Scan) -> Colouring:
    highest = scan.median * _HIGHEST_SCORE or 1
    # An output table may have fewer rows than the input table, and then the last tokens have no score.
    scores = np.pad(scan.scores, (0, len(atlas.places) - len(scan.scores)), constant_values=scan.median)
    ids = atlas.ids[np.argsort(-scores[atlas.ids])]
    stops = _DARK_SCORES if heat.is_dark() else _LIGHT_SCORES
    return _by_share(ids, scores[ids] / highest, stops, ("0, suspect", f"{highest:.2g} or more"))
