"""Two tokenizers' contents side by side, one aspect at a time, whatever files they came from."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import is_dataclass
from itertools import islice, zip_longest
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from inspector.analysis import diffs, summary
from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted, quoted, shortened
from inspector.engine.models.bpe.model import Bpe
from inspector.engine.stages.added_tokens import PLACEHOLDER
from inspector.engine.text.notation import Notation

MAX_PROBED = 300  # differences of one kind whose text is tried on both tokenizers
_EXAMPLES = 3  # differing tokens that are named
_MAX_LINES = 6  # about special tokens
# A model's tables are compared as merges or scores, and not as settings.
_NOT_SETTINGS = ("merges", "ties", "scores", "hidden", "derived_from")
_OPTION_TITLES = {
    "whole_pieces": "Taking a piece whole if it is a token",
    "unknown": "The unknown token",
    "unknown_id": "The unknown token's ID",
    "unknown_score": "The score of an unknown character",
    "fuse_unknown": "One token for a run of unknown characters",
    "byte_fallback": "Spelling unknown characters in bytes",
    "prefix": "The mark on a token that continues a word",
    "suffix": "The mark at a word's end",
    "suffix_apart": "The end mark as a symbol of its own",
    "longest_word": "The most characters in a word",
    "single_precision": "Adding scores in 32 bits",
}

Key = tuple[bytes, str]  # a token's bytes, and what else tells it from others with the same
Rule = tuple[Key, ...]  # a merge's two parts, or only its result if the merges were derived


class Aspect(NamedTuple):
    """One line of a verdict: whether the two tokenizers agree in one respect, such as their merges."""

    name: str
    same: bool
    detail: str = ""
    diff: tuple[str, ...] = ()  # the lines of a unified diff, where two texts differ


class Side:
    """One of the two tokenizers, with its tokens under keys that do not depend on how a file spells them."""

    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        self.checkpoint = checkpoint
        self.pipeline = checkpoint.pipeline
        self.name = name
        self.label = self.pipeline.vocabulary.label
        self.keys = {i: self._key(i) for i in self.pipeline.vocabulary.ids.tolist()}
        self.ids = {key: token_id for token_id, key in self.keys.items()}

    def _key(self, token_id: int) -> Key:
        vocabulary = self.pipeline.vocabulary
        notation = vocabulary.notation
        data = vocabulary.all_bytes[token_id]
        if token_id in vocabulary.added or notation == Notation(byte_level=True):
            return data, ""
        spelling = vocabulary.spelling(token_id)
        prefix, _, suffix = notation.parts(spelling)
        fallback = "byte" if notation.is_fallback(spelling) else ""
        return data, prefix + suffix + fallback

    def text(self, token_id: int) -> str:
        return self.keys[token_id][0].decode("utf-8", "ignore")

    def only_here(self, other: "Side") -> list[int]:
        return [token_id for key, token_id in self.ids.items() if key not in other.ids]


def _examples(items: Iterable[str], count: int) -> str:
    """List the first few of `count` items."""
    listed = ", ".join(shortened(item, 70) for item in islice(items, _EXAMPLES))
    return f"{listed} …" if count > _EXAMPLES else listed


def _contrast(a: Side, mine: str, b: Side, theirs: str) -> str:
    return f"{mine} in {a.name}, but {theirs} in {b.name}"


def _is_filler(token_id: int, side: Side, other: Side) -> bool:
    """Whether a token is a placeholder that only fills a vocabulary up to the size of the embedding."""
    vocabulary = side.pipeline.vocabulary
    if token_id in other.keys or vocabulary.special[token_id]:
        return False
    return bool(PLACEHOLDER.fullmatch(vocabulary.spelling(token_id)))


def of_tokens(a: Side, b: Side) -> Aspect:
    details = []
    same = True
    for one, other in ((a, b), (b, a)):
        own = one.only_here(other)
        if not own:
            continue
        only_filler = all(_is_filler(token_id, one, other) for token_id in own)
        amount = counted(len(own), "placeholder" if only_filler else "token")
        details.append(f"Only {one.name} has {amount}: {_examples(map(one.label, own), len(own))}")
        same &= only_filler
    return Aspect("Tokens", same, "\n".join(details) or counted(len(a.keys), "token"))


def of_ids(a: Side, b: Side) -> Aspect:
    moved = [(mine, b.ids[key]) for key, mine in a.ids.items() if b.ids.get(key, mine) != mine]
    if not moved:
        return Aspect("IDs", True)
    examples = _examples((f"{a.label(mine)} is {mine} and {theirs}" for mine, theirs in moved), len(moved))
    return Aspect("IDs", False, f"{counted(len(moved), 'token')} with another ID: {examples}")


def _scores(side: Side) -> dict[Key, float]:
    """Files keep scores to different precisions, and give added tokens whatever they like."""
    added = side.pipeline.vocabulary.added
    return {
        side.keys[token_id]: float(np.float32(score))
        for token_id, score in enumerate(side.pipeline.definition.model.token_scores)
        if score and token_id not in added
    }


def _without_merges(a: Side, b: Side) -> Aspect:
    """Compare two models of which at least one is not BPE."""
    mine, theirs = (side.pipeline.definition.model.describe() for side in (a, b))
    if mine != theirs:
        return Aspect("Merges", False, _contrast(a, mine, b, theirs))
    if _scores(a) != _scores(b):
        return Aspect("Merges", False, "Unigram has none, but the tokens' scores differ.")
    return Aspect("Merges", True, f"{mine} has none.")


def _merged_pairs(side: Side, model: Bpe) -> list[Rule]:
    pairs = zip(model.table.lefts.tolist(), model.table.rights.tolist(), strict=True)
    return [(side.keys[left], side.keys[right]) for left, right in pairs]


def _merge_results(side: Side, model: Bpe) -> dict[Key, None]:
    """Return the tokens that merges make, as a set in the order of their first merges."""
    return dict.fromkeys(side.keys[token_id] for token_id in model.table.results.tolist())


def _common_results(own: Iterable[Key], other: Container[Key]) -> list[Rule]:
    # Runs of spaces tie in SentencePiece, so their order says nothing.
    return [(key,) for key in own if key in other and key[0].strip(b" ")]


def _rule_label(side: Side, rule: Rule | None) -> str:
    if rule is None:
        return "missing"
    return f"({' + '.join(side.label(side.ids[key]) for key in rule)})"


def _rule_text(rule: Rule) -> str:
    return b"".join(data for data, _ in rule).decode("utf-8", "ignore")


def of_merges(a: Side, b: Side) -> tuple[Aspect, list[str]]:
    """Compare the merges rank by rank. Also return the texts of those that differ, to probe with."""
    model_a = a.pipeline.model
    model_b = b.pipeline.model
    if not (isinstance(model_a, Bpe) and isinstance(model_b, Bpe)):
        return _without_merges(a, b), []
    if model_a.settings.derived_from or model_b.settings.derived_from:
        # Derived merges name just one way to make each token, so only the tokens' order can be compared.
        results_a = _merge_results(a, model_a)
        results_b = _merge_results(b, model_b)
        rules_a = _common_results(results_a, results_b)
        rules_b = _common_results(results_b, results_a)
        agreement = "The tokens are made in the same order."
    else:
        rules_a = _merged_pairs(a, model_a)
        rules_b = _merged_pairs(b, model_b)
        agreement = counted(len(rules_a), "merge")
    ranked = enumerate(zip_longest(rules_a, rules_b), 1)
    differing = [(rank, mine, theirs) for rank, (mine, theirs) in ranked if mine != theirs]
    if not differing:
        return Aspect("Merges", True, agreement), []
    rank, mine, theirs = differing[0]
    detail = f"They differ at {counted(len(differing), 'rank')}, first at #{rank}: " + _contrast(
        a, _rule_label(a, mine), b, _rule_label(b, theirs)
    )
    texts = [_rule_text(rule) for _, *rules in differing[:MAX_PROBED] for rule in rules if rule]
    return Aspect("Merges", False, detail), texts


def _mismatches(
    a: Side, mine: Mapping[str, str], b: Side, theirs: Mapping[str, str], absent: str
) -> list[str]:
    return [
        f"{name}: {_contrast(a, mine.get(name, absent), b, theirs.get(name, absent))}"
        for name in {**mine, **theirs}
        if mine.get(name) != theirs.get(name)
    ]


def _added_tokens(side: Side, other: Side) -> dict[str, str]:
    """Only tokenizer.json can hold a token's flags, so between formats the probe is left to show their effect."""
    same_format = side.checkpoint.format == other.checkpoint.format
    described = {}
    for token in side.pipeline.definition.added_tokens:
        if token.special or side.keys[token.id] in other.ids:
            kind = "special" if token.special else "added"
            flags = summary.flags_of(token) if same_format else kind
            described[side.label(token.id)] = f"{flags} ({token.id})"
    return described


def _surroundings(side: Side) -> str:
    """Return what the post-processor adds to an input, such as `[CLS] … [SEP]`."""
    post_processor = side.pipeline.definition.post_processor
    if not post_processor.ids:
        return "nothing"
    return " ".join("…" if each is None else side.label(each) for each in post_processor.template)


def _uses(side: Side, other: Side) -> dict[str, str]:
    """Some formats cannot name roles or stops, so between formats only those that both name are compared."""
    mine = side.checkpoint
    theirs = other.checkpoint
    same_format = mine.format == theirs.format
    uses = {"Put around every text": _surroundings(side)}
    for role, text in mine.roles.items():
        if role in theirs.roles or (same_format and theirs.roles):
            uses[role] = quoted(text)
    if same_format and mine.stop_ids and theirs.stop_ids:
        uses["Generation stops at"] = str(sorted(mine.stop_ids))
    if all(isinstance(each.definition.post_processor.original, dict) for each in (mine, theirs)):
        pair_template = mine.definition.post_processor.original.get("pair")
        uses["A pair of texts becomes"] = shortened(str(pair_template), 600)
    return uses


def of_special_tokens(a: Side, b: Side) -> Aspect:
    added = _added_tokens(a, b)
    found = [
        *_mismatches(a, _uses(a, b), b, _uses(b, a), "none"),
        *_mismatches(a, added, b, _added_tokens(b, a), "not matched"),
    ]
    if not found:
        return Aspect("Special tokens", True, counted(len(added), "token"))
    lines = found[:_MAX_LINES]
    if len(found) > _MAX_LINES:
        lines.append(f"and {len(found) - _MAX_LINES:,} more")
    return Aspect("Special tokens", False, "\n".join(lines))


def _model_options(settings: object) -> dict[str, str]:
    """Return each option of a model in words."""
    options: dict[str, str] = {}
    for name, value in vars(settings).items():
        if is_dataclass(value):
            options |= _model_options(value)
        elif name not in _NOT_SETTINGS and value is not None:
            title = _OPTION_TITLES.get(name, name.replace("_", " ").capitalize())
            options[title] = _in_words(value)
    return options


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return quoted(value) if value else "none"
    return str(value)


def _settings(side: Side, other: Side) -> dict[str, str]:
    settings = {
        part: "; ".join(steps) or "none"
        for part, steps in summary.stages(side.pipeline)
        if part in ("Normalizer", "Split", "Decoder")
    }
    model = side.pipeline.definition.model
    settings["Model"] = model.describe()
    if model.describe() == other.pipeline.definition.model.describe():  # Otherwise they have other options.
        settings |= _model_options(model)
    for name, value in side.checkpoint.stored_settings.items():
        settings[f"Stored {name}"] = value
    return settings


def of_stages(a: Side, b: Side, *, probes_agree: bool) -> Aspect:
    """Two formats can write one behaviour in different ways, so between them the probe decides."""
    mine = _settings(a, b)
    theirs = _settings(b, a)
    lines = []
    for part in mine | theirs:
        if mine.get(part) != theirs.get(part):
            lines.append(f"{part} in {a.name}: {mine.get(part, 'none')}")
            lines.append(f"{part} in {b.name}: {theirs.get(part, 'none')}")
    if not lines:
        return Aspect("Stages", True)
    only_notation = (
        probes_agree
        and a.checkpoint.format != b.checkpoint.format
        and a.checkpoint.stored_settings == b.checkpoint.stored_settings
    )
    if only_notation:
        lines.append("No probe text showed an effect.")
    return Aspect("Stages", only_notation, "\n".join(lines))


def _templates(side: Side) -> dict[str, str]:
    return {name: template.normalized_text for name, template in side.checkpoint.templates.items()}


def of_templates(a: Side, b: Side) -> Aspect:
    mine = _templates(a)
    theirs = _templates(b)
    if not mine and not theirs:
        return Aspect("Chat template", True, "Neither has one.")
    found = []
    diff = []
    for name in mine | theirs:
        if name not in mine or name not in theirs:
            owner = a if name in mine else b
            found.append(f"Only {owner.name} has the {name} template.")
        elif mine[name] != theirs[name]:
            at = len(commonprefix([mine[name], theirs[name]]))
            line = mine[name].count("\n", 0, at) + 1
            found.append(f"The {name} template differs, from line {line}.")
            diff += diffs.of_templates(mine[name], theirs[name], f"{a.name}: {name}", f"{b.name}: {name}")
    return Aspect("Chat template", not found, "\n".join(found), tuple(diff))
