"""Are two tokenizers the same? Their contents are held side by side, whatever files they came from."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from os.path import commonprefix
from typing import NamedTuple

from inspector.analysis import summary
from inspector.analysis.checks.merges import PLACEHOLDER
from inspector.analysis.comparing.on_text import Difference, compare_in_steps, distinct_names
from inspector.analysis.probes import outcome, probes, shortest
from inspector.display import counted, quoted, shortened
from inspector.engine.models.bpe import Bpe
from inspector.engine.notation import Notation
from inspector.engine.pipeline import Pipeline
from inspector.progress import Progress, Work

_EXAMPLES, _TARGETED, _SHRUNK = 3, 300, 4
Key = tuple[bytes, str]  # a token's bytes, and what else tells it from others with the same


class Aspect(NamedTuple):
    name: str
    same: bool
    detail: str = ""


@dataclass(frozen=True)
class Verdict:
    names: tuple[str, str]
    aspects: list[Aspect]
    example: str | None  # a shortest text for which they give other IDs
    difference: Difference | None

    @property
    def same(self) -> bool:
        return all(aspect.same for aspect in self.aspects)


class _Side:
    def __init__(self, pipeline: Pipeline, name: str) -> None:
        self.pipeline, self.name, self.label = pipeline, name, pipeline.vocabulary.label
        self.keys = {i: self._key(i) for i in pipeline.vocabulary.ids.tolist()}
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

    def only_here(self, other: "_Side") -> list[int]:
        return [token_id for key, token_id in self.ids.items() if key not in other.ids]


def _some(items: Iterable[str], count: int) -> str:
    return ", ".join(shortened(item, 70) for item in islice(items, _EXAMPLES)) + " …" * (count > _EXAMPLES)


def _tokens(a: _Side, b: _Side) -> Aspect:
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


def _ids(a: _Side, b: _Side) -> Aspect:
    moved = [(i, b.ids[key]) for key, i in a.ids.items() if b.ids.get(key, i) != i]
    examples = _some((f"{a.label(i)} is {i} and {j}" for i, j in moved), len(moved))
    return Aspect(
        "IDs", not moved, f"{counted(len(moved), 'token')} with another ID: {examples}" * bool(moved)
    )


def _merges(a: _Side, b: _Side) -> tuple[Aspect, list[str]]:
    """Derived merges name one way to make each token, so then only the order of the tokens can be compared."""
    models = [model for side in (a, b) if isinstance(model := side.pipeline.model, Bpe)]
    if len(models) < 2:
        kinds = [side.pipeline.definition.model.describe() for side in (a, b)]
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
        " + ".join(side.label(side.ids[key]) for key in rule) if rule else "missing"
        for side, rule in zip((a, b), pair, strict=True)
    )
    texts = [
        b"".join(key[0] for key in rule).decode("utf-8", "ignore")
        for _, pair in differing[:_TARGETED]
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


def _special_tokens(a: _Side, b: _Side) -> Aspect:
    """Some formats cannot name roles, so only those that both name are compared."""
    one, other, shared = a.pipeline.definition, b.pipeline.definition, a.ids.keys() & b.ids.keys()
    added = [
        {
            side.label(t.id): "special" if t.special else "added"
            for t in side.pipeline.definition.added_tokens
            if side.keys[t.id] in shared
        }
        for side in (a, b)
    ]
    roles = [
        {role: quoted(each.roles[role]) for role in one.roles if role in other.roles} for each in (one, other)
    ]
    around = [
        {
            "Each input becomes": " ".join(
                "text" if i is None else side.label(i)
                for i in side.pipeline.definition.post_processor.template
            )
        }
        for side in (a, b)
    ]
    found = [
        *_mismatches(around[0], around[1], ""),
        *_mismatches(roles[0], roles[1], ""),
        *_mismatches(added[0], added[1], "not matched"),
    ]
    return Aspect(
        "Special tokens",
        not found,
        "\n".join(found[:6] + [f"and {len(found) - 6:,} more"] * (len(found) > 6))
        or counted(len(added[0]), "token"),
    )


def _stages(a: _Side, b: _Side, ids_agree: bool) -> Aspect:
    """Two formats can write one behaviour in different ways, so between them the probe decides."""
    one, other = a.pipeline.definition, b.pipeline.definition
    mine, theirs = (
        {
            part: "; ".join(steps) or "none"
            for part, steps in summary.stages(side.pipeline)
            if part in ("Normalizer", "Split", "Decoder")
        }
        for side in (a, b)
    )
    found = _mismatches(mine, theirs, "")
    harmless = bool(found) and ids_agree and one.format != other.format
    return Aspect(
        "Stages",
        harmless or not found,
        "\n".join(found + ["No probe text showed an effect on the IDs."] * harmless),
    )


def _templates(a: _Side, b: _Side) -> Aspect:
    mine, theirs = (
        {
            name: each.text.replace("\r\n", "\n").removesuffix("\n")
            for name, each in side.pipeline.definition.templates.items()
        }
        for side in (a, b)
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


def _suspects(a: _Side, b: _Side) -> Iterator[str]:
    for one, other in ((a, b), (b, a)):
        moved = (i for key, i in one.ids.items() if other.ids.get(key) != i)
        added = one.pipeline.vocabulary.added.keys() ^ other.pipeline.vocabulary.added.keys()
        for token_id in chain(islice(moved, _TARGETED), sorted(added & one.keys.keys())[:_TARGETED]):
            if (
                not PLACEHOLDER.fullmatch(one.text(token_id))
                or one.pipeline.vocabulary.special[token_id]
                or token_id in other.keys
            ):
                yield one.text(token_id)


def are_they_the_same(first: Pipeline, second: Pipeline) -> Work[Verdict]:
    def differs(text: str) -> bool:
        return outcome(first, text, add_special=False) != outcome(second, text, add_special=False)

    names, sides = distinct_names([first, second]), []
    for pipeline, name in zip((first, second), names, strict=True):
        yield Progress("Comparing the vocabularies", 0, 0)
        sides.append(_Side(pipeline, name))
    a, b = sides
    merges, merged_texts = _merges(a, b)
    texts, examples = [*_suspects(a, b), *merged_texts, *probes(first), *probes(second)], list[str]()
    for number, text in enumerate(texts):
        yield Progress("Probing", number, len(texts), "texts")
        if differs(text):
            examples.append(text)
    example = min(
        (shortest(text, differs) for text in sorted(examples, key=len)[:_SHRUNK]), key=len, default=None
    )
    difference, detail = None, f"The same IDs on {len(texts):,} awkward and generated texts."
    if example is not None:
        results = [outcome(pipeline, example, add_special=False) for pipeline in (first, second)]
        detail = (
            f"{quoted(example)} gives "
            f"{' against '.join(shortened(str(each), 60) if each is not None else 'an error' for each in results)}."
        )
        if None not in results and (
            differences := (yield from compare_in_steps([first, second], example)).differences
        ):
            difference = differences[0]
            detail += f"\nFirst stage responsible: {difference.stage}. {difference.reason}"
    aspects = [
        _tokens(a, b),
        _ids(a, b),
        merges,
        _special_tokens(a, b),
        _stages(a, b, example is None),
        _templates(a, b),
    ]
    return Verdict(
        (names[0], names[1]), [*aspects, Aspect("Probe", example is None, detail)], example, difference
    )
