"""Are two tokenizers the same? Their contents are compared, and both are probed with awkward text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from inspector.analysis.comparing import contents
from inspector.analysis.comparing.contents import MAX_PROBED, Aspect, Side
from inspector.analysis.comparing.on_text import Difference, compare_in_steps, distinct_names
from inspector.checkpoint.probes import describe_outcome, outcome, probes, shortest
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.added_tokens import PLACEHOLDER
from inspector.engine.stages.normalizers import Replace
from inspector.engine.stages.pre_tokenizers import Split
from inspector.progress import Progress, Work

_SHRUNK = 4  # differing texts that are cut down, in search of the shortest


@dataclass(frozen=True)
class Verdict:
    """Whether two tokenizers are the same, and in what they are not."""

    names: tuple[str, str]
    aspects: list[Aspect]
    example: str | None  # a shortest text for which they give other IDs
    difference: Difference | None
    assumptions: list[str]  # what either one's files leave open, which is often the cause

    @property
    def same(self) -> bool:
        return all(aspect.same for aspect in self.aspects)


def headline(verdict: Verdict) -> str:
    answer = "are the same" if verdict.same else "differ"
    return f"{' and '.join(verdict.names)} {answer}"


def _suspects(one: Side, other: Side) -> Iterator[str]:
    """Yield texts on which one is likely to differ: its stages' literals, and tokens that the other lacks."""
    for stage in one.pipeline.definition.stages:
        if isinstance(stage, Replace | Split) and (literal := stage.pattern.literal):
            yield f"a{literal}b {literal}"
    vocabulary = one.pipeline.vocabulary
    moved = (token_id for key, token_id in one.ids.items() if other.ids.get(key) != token_id)
    added_in_one_only = vocabulary.added.keys() ^ other.pipeline.vocabulary.added.keys()
    added = sorted(added_in_one_only & one.keys.keys())
    for token_id in chain(islice(moved, MAX_PROBED), added[:MAX_PROBED]):
        text = one.text(token_id)
        # A placeholder that only fills up the vocabulary is no difference.
        if not PLACEHOLDER.fullmatch(text) or vocabulary.special[token_id] or token_id in other.keys:
            yield text


def _decode_alike(first: Pipeline, second: Pipeline) -> bool:
    ids = outcome(first, "Two words, and three.", add_special=False) or ()
    common = [token_id for token_id in ids if token_id in second.vocabulary]
    return first.decode(common) == second.decode(common)


def _shortest_example(first: Pipeline, second: Pipeline, texts: list[str]) -> Work[str | None]:
    """Try every text, and cut those that give other IDs down to as little as still does."""

    def differs(text: str) -> bool:
        return outcome(first, text, add_special=False) != outcome(second, text, add_special=False)

    examples = []
    for number, text in enumerate(texts):
        yield Progress("Probing", number, len(texts), "texts")
        if differs(text):
            examples.append(text)
    examples.sort(key=len)
    return min((shortest(text, differs) for text in examples[:_SHRUNK]), key=len, default=None)


def _texts_to_try(a: Side, b: Side, merged_texts: Iterable[str]) -> list[str]:
    texts = chain(_suspects(a, b), _suspects(b, a), merged_texts, probes(a.pipeline), probes(b.pipeline))
    return list(dict.fromkeys(texts))


def shortest_differing_text(one: Checkpoint, other: Checkpoint) -> Work[str | None]:
    """Return a short text for which the two give other IDs, before any special tokens are put around it."""
    yield Progress("Comparing the vocabularies", 0, 0)
    a = Side(one, one.name)
    b = Side(other, other.name)
    yield Progress("Comparing the merges", 0, 0)
    _, merged_texts = contents.of_merges(a, b)
    texts = _texts_to_try(a, b, merged_texts)
    # An example in plain English shows that the difference is no curiosity, so those texts go first.
    example = yield from _shortest_example(a.pipeline, b.pipeline, [text for text in texts if text.isascii()])
    if example is None:
        others = [text for text in texts if not text.isascii()]
        example = yield from _shortest_example(a.pipeline, b.pipeline, others)
    return example


def _explain_example(one: Checkpoint, other: Checkpoint, example: str) -> Work[tuple[str, Difference | None]]:
    """Say what each makes of the example. If neither refuses it, also find the first difference."""
    results = [outcome(each.pipeline, example, add_special=False) for each in (one, other)]
    mine, theirs = map(describe_outcome, results)
    detail = f"{quoted(example)} gives {mine} in the first, but {theirs} in the second."
    if None in results:
        return detail, None
    comparison = yield from compare_in_steps([one, other], example)
    if not comparison.differences:
        return detail, None
    difference = comparison.differences[0]
    return f"{detail}\nFirst stage responsible: {difference.stage}. {difference.reason}", difference


def are_they_the_same(one: Checkpoint, other: Checkpoint) -> Work[Verdict]:
    sides = []
    for checkpoint, name in zip((one, other), distinct_names([one, other]), strict=True):
        yield Progress("Comparing the vocabularies", 0, 0)
        sides.append(Side(checkpoint, name))
    a, b = sides
    merges, merged_texts = contents.of_merges(a, b)

    texts = _texts_to_try(a, b, merged_texts)
    example = yield from _shortest_example(a.pipeline, b.pipeline, texts)
    if example is None:
        detail = f"The same IDs on {len(texts):,} awkward and generated texts."
        difference = None
    else:
        detail, difference = yield from _explain_example(one, other, example)

    probes_agree = example is None and _decode_alike(a.pipeline, b.pipeline)
    return Verdict(
        names=(a.name, b.name),
        aspects=[
            contents.of_tokens(a, b),
            contents.of_ids(a, b),
            merges,
            contents.of_special_tokens(a, b),
            contents.of_stages(a, b, probes_agree=probes_agree),
            contents.of_templates(a, b),
            Aspect("Probe", example is None, detail),
        ],
        example=example,
        difference=difference,
        assumptions=[
            f"{side.name}: {each}" for side in sides for each in side.checkpoint.assumptions.values()
        ],
    )
