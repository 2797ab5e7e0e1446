"""Are two tokenizers the same? Their contents are compared, and both are probed with awkward text."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from inspector.analysis.comparing import contents
from inspector.analysis.comparing.contents import TARGETED, Aspect, Side
from inspector.analysis.comparing.on_text import Difference, compare_in_steps, distinct_names
from inspector.checkpoint.probes import outcome, probes, shortest
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted, shortened
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.added_tokens import PLACEHOLDER
from inspector.engine.stages.normalizers import Replace
from inspector.engine.stages.pre_tokenizers import Split
from inspector.progress import Progress, Work

_SHRUNK = 4  # differing texts that are cut down, in search of the shortest


@dataclass(frozen=True)
class Verdict:
    names: tuple[str, str]
    aspects: list[Aspect]
    example: str | None  # a shortest text for which they give other IDs
    difference: Difference | None
    assumptions: list[str]  # what either one's files leave open, which is often the cause

    @property
    def same(self) -> bool:
        return all(aspect.same for aspect in self.aspects)


def _suspects(a: Side, b: Side) -> Iterator[str]:
    for one, other in ((a, b), (b, a)):
        literals = (
            stage.pattern.literal
            for stage in one.pipeline.definition.stages
            if isinstance(stage, Replace | Split)
        )
        yield from (f"a{text}b {text}" for text in literals if text)
        moved = (i for key, i in one.ids.items() if other.ids.get(key) != i)
        added = one.pipeline.vocabulary.added.keys() ^ other.pipeline.vocabulary.added.keys()
        for token_id in chain(islice(moved, TARGETED), sorted(added & one.keys.keys())[:TARGETED]):
            if (
                not PLACEHOLDER.fullmatch(one.text(token_id))
                or one.pipeline.vocabulary.special[token_id]
                or token_id in other.keys
            ):
                yield one.text(token_id)


def _decode_alike(first: Pipeline, second: Pipeline) -> bool:
    ids = [
        i for i in outcome(first, "Two words, and three.", add_special=False) or () if i in second.vocabulary
    ]
    return first.decode(ids) == second.decode(ids)


def are_they_the_same(one: Checkpoint, other: Checkpoint) -> Work[Verdict]:
    first = one.pipeline
    second = other.pipeline

    def differs(text: str) -> bool:
        return outcome(first, text, add_special=False) != outcome(second, text, add_special=False)

    names, sides = distinct_names([one, other]), []
    for checkpoint, name in zip((one, other), names, strict=True):
        yield Progress("Comparing the vocabularies", 0, 0)
        sides.append(Side(checkpoint, name))
    a, b = sides
    merges, merged_texts = contents.of_merges(a, b)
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
            differences := (yield from compare_in_steps([one, other], example)).differences
        ):
            difference = differences[0]
            detail += f"\nFirst stage responsible: {difference.stage}. {difference.reason}"
    found = [
        contents.of_tokens(a, b),
        contents.of_ids(a, b),
        merges,
        contents.of_special_tokens(a, b),
        contents.of_stages(a, b, example is None and _decode_alike(first, second)),
        contents.of_templates(a, b),
    ]
    return Verdict(
        (names[0], names[1]),
        [*found, Aspect("Probe", example is None, detail)],
        example,
        difference,
        [f"{side.name}: {each}" for side in sides for each in side.checkpoint.assumptions.values()],
    )
