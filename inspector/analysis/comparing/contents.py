"""Two tokenizers' contents side by side, one aspect at a time, whatever files they came from."""

from collections.abc import Iterable, Mapping
from itertools import islice, zip_longest
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from inspector.analysis import summary
from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted, quoted, shortened
from inspector.engine.models.bpe.model import Bpe
from inspector.engine.stages.added_tokens import PLACEHOLDER
from inspector.engine.text.notation import Notation

_EXAMPLES, TARGETED = 3, 300  # differences that are shown, and that the probe tries
Key = tuple[bytes, str]  # a token's bytes, and what else tells it from others with the same


class Aspect(NamedTuple):
    name: str
    same: bool
    detail: str = ""


class Side:
    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        self.checkpoint = checkpoint
        self.pipeline = checkpoint.pipeline
        self.name = name
        self.label = self.pipeline.vocabulary.label
        self.keys = {i: self._key(i) for i in self.pipeline.vocabulary.ids.tolist()}
        self.ids = {key: token_id for token_id, key in self.keys.items()}

    def _key(self, token_id: int) -> Key:
        vocabulary = self.pipeline.vocabulary
        notation, spelling = vocabulary.notation, vocabulary.spelling(token_id)
        if token_id in vocabulary.added or notation == Notation(byte_level=True):
            return vocabulary.all_bytes[token_id], ""
        prefix, _, suffix = notation.parts(spelling)
        return vocabulary.all_bytes[token_id], prefix + suffix + "byte" * notation.is_fallback(spelling)

    def text(self, token_id: int) -> str:
        return self.keys[token_id][0].decode("utf-8", "ignore")

    def only_here(self, other: "Side") -> list[int]:
        return [token_id for key, token_id in self.ids.items() if key not in other.ids]


def _some(items: Iterable[str], count: int) -> str:
    return ", ".join(shortened(item, 70) for item in islice(items, _EXAMPLES)) + " …" * (count > _EXAMPLES)


def of_tokens(a: Side, b: Side) -> Aspect:
    details, same = [], True
    for one, other in ((a, b), (b, a)):
        if own := one.only_here(other):
            vocabulary = one.pipeline.vocabulary
            # Converters fill a vocabulary up to the size of the embedding.
            filler = all(
                i not in other.keys
                and not vocabulary.special[i]
                and PLACEHOLDER.fullmatch(vocabulary.spelling(i))
                for i in own
            )
            details.append(
                f"Only {one.name} has {counted(len(own), 'placeholder' if filler else 'token')}: "
                f"{_some(map(one.label, own), len(own))}"
            )
            same &= filler
    return Aspect("Tokens", same, "\n".join(details) or counted(len(a.keys), "token"))


def of_ids(a: Side, b: Side) -> Aspect:
    moved = [(i, b.ids[key]) for key, i in a.ids.items() if b.ids.get(key, i) != i]
    examples = _some((f"{a.label(i)} is {i} and {j}" for i, j in moved), len(moved))
    return Aspect(
        "IDs", not moved, f"{counted(len(moved), 'token')} with another ID: {examples}" * bool(moved)
    )


def _scores(side: Side) -> dict[Key, float]:
    """Files keep scores to different precisions, and give added tokens whatever they like."""
    model, added = side.pipeline.definition.model, side.pipeline.vocabulary.added
    scores = model.token_scores
    return {
        side.keys[i]: float(np.float32(score)) for i, score in enumerate(scores) if score and i not in added
    }


def of_merges(a: Side, b: Side) -> tuple[Aspect, list[str]]:
    """Derived merges name one way to make each token, so then only the order of the tokens can be compared."""
    models = [model for side in (a, b) if isinstance(model := side.pipeline.model, Bpe)]
    if len(models) < 2:
        kinds = [side.pipeline.definition.model.describe() for side in (a, b)]
        if _scores(a) != _scores(b) and kinds[0] == kinds[1]:
            return Aspect("Merges", False, "Unigram has none, but the tokens' scores differ."), []
        return Aspect(
            "Merges",
            kinds[0] == kinds[1],
            f"{kinds[0]} has none." if kinds[0] == kinds[1] else " against ".join(kinds),
        ), []
    derived = any(model.settings.derived_from for model in models)
    made = [
        {side.keys[i] for i in model.table.results.tolist()}
        for side, model in zip((a, b), models, strict=True)
    ]
    lists: list[list[tuple[Key, ...]]] = []
    for side, model in zip((a, b), models, strict=True):
        columns = [model.table.results] if derived else [model.table.lefts, model.table.rights]
        rules = zip(*(map(side.keys.__getitem__, column.tolist()) for column in columns), strict=True)
        # Runs of spaces tie in SentencePiece, so their order says nothing.
        lists.append(
            [
                rule
                for rule in dict.fromkeys(rules)
                if rule[0] in made[0] and rule[0] in made[1] and rule[0][0].strip(b" ")
            ]
            if derived
            else list(rules)
        )
    differing = [(rank, pair) for rank, pair in enumerate(zip_longest(*lists), 1) if pair[0] != pair[1]]
    if not differing:
        return Aspect(
            "Merges",
            True,
            "The tokens are made in the same order." if derived else counted(len(lists[0]), "merge"),
        ), []
    rank, pair = differing[0]
    mine, theirs = (
        f"({' + '.join(side.label(side.ids[key]) for key in rule)})" if rule else "missing"
        for side, rule in zip((a, b), pair, strict=True)
    )
    texts = [
        b"".join(key[0] for key in rule).decode("utf-8", "ignore")
        for _, pair in differing[:TARGETED]
        for rule in pair
        if rule
    ]
    return Aspect(
        "Merges",
        False,
        f"They differ at {counted(len(differing), 'rank')}, first at #{rank}: {mine} against {theirs}",
    ), texts


def _mismatches(mine: Mapping[str, str], theirs: Mapping[str, str], absent: str) -> list[str]:
    return [
        f"{name}: {mine.get(name, absent)} against {theirs.get(name, absent)}"
        for name in {**mine, **theirs}
        if mine.get(name) != theirs.get(name)
    ]


def _added(side: Side, other: Side) -> dict[str, str]:
    """Only tokenizer.json can hold a token's flags, so between formats the probe is left to show their effect."""
    alike = side.checkpoint.format == other.checkpoint.format
    tokens = (t for t in side.pipeline.definition.added_tokens if t.special or side.keys[t.id] in other.ids)
    return {
        side.label(t.id): f"{summary.flags_of(t) if alike else 'special' if t.special else 'added'} ({t.id})"
        for t in tokens
    }


def _uses(side: Side, other: Side) -> dict[str, str]:
    """Some formats cannot name roles or stops, so between formats only those that both name are compared."""
    mine, theirs = side.checkpoint, other.checkpoint
    alike = mine.format == theirs.format
    uses = {
        "Each input becomes": " ".join(
            "text" if i is None else side.label(i) for i in mine.definition.post_processor.template
        )
    }
    uses |= {
        role: quoted(text)
        for role, text in mine.roles.items()
        if role in theirs.roles or (alike and theirs.roles)
    }
    if alike and mine.stop_ids and theirs.stop_ids:
        uses["Generation stops at"] = str(sorted(mine.stop_ids))
    if all(isinstance(each.definition.post_processor.original, dict) for each in (mine, theirs)):
        uses["A pair of texts becomes"] = shortened(
            str(mine.definition.post_processor.original.get("pair")), 600
        )
    return uses


def of_special_tokens(a: Side, b: Side) -> Aspect:
    found = [
        *_mismatches(_uses(a, b), _uses(b, a), "none"),
        *_mismatches(_added(a, b), _added(b, a), "not matched"),
    ]
    listed = "\n".join(found[:6] + [f"and {len(found) - 6:,} more"] * (len(found) > 6))
    return Aspect("Special tokens", not found, listed or counted(len(_added(a, b)), "token"))


def _settings(side: Side) -> dict[str, str]:
    definition = side.pipeline.definition
    parts = {
        part: "; ".join(steps) or "none"
        for part, steps in summary.stages(side.pipeline)
        if part in ("Normalizer", "Split", "Decoder")
    }
    options = (
        f"{name}={value}"
        for name, value in vars(definition.model).items()
        if name not in ("merges", "ties", "scores", "hidden", "derived_from")
    )
    return (
        parts
        | {"Model": ", ".join(options)}
        | {f"Stored {name}": value for name, value in side.checkpoint.stored_settings.items()}
    )


def of_stages(a: Side, b: Side, probes_agree: bool) -> Aspect:
    """Two formats can write one behaviour in different ways, so between them the probe decides."""
    one, other, mine, theirs = a.checkpoint, b.checkpoint, _settings(a), _settings(b)
    differing = [part for part in mine | theirs if mine.get(part) != theirs.get(part)]
    found = [
        f"{part} in {side.name}: {steps.get(part, 'none')}"
        for part in differing
        for side, steps in ((a, mine), (b, theirs))
    ]
    harmless = (
        bool(found)
        and probes_agree
        and one.format != other.format
        and one.stored_settings == other.stored_settings
    )
    return Aspect(
        "Stages", harmless or not found, "\n".join(found + ["No probe text showed an effect."] * harmless)
    )


def of_templates(a: Side, b: Side) -> Aspect:
    mine, theirs = (
        {name: each.normalized_text for name, each in side.checkpoint.templates.items()} for side in (a, b)
    )
    found = []
    for name in {**mine, **theirs}:
        if name not in mine or name not in theirs:
            found.append(f"Only {a.name if name in mine else b.name} has the {name} template.")
        elif mine[name] != theirs[name]:
            same = len(commonprefix([mine[name], theirs[name]]))
            line = mine[name].count("\n", 0, same) + 1
            found.append(
                f"{name}, line {line}: {quoted(mine[name][same:])} against {quoted(theirs[name][same:])}"
            )
    return Aspect("Chat template", not found, "\n".join(found) or "Neither has one." * (not mine))
