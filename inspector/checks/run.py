"""Checking a checkpoint: its files, its tokens and merges, and its template on sample conversations."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from inspector.checkpoint.whole import Checkpoint
from inspector.checks import (
    automatic_tokens,
    files,
    flags,
    merges,
    readers,
    role_ids,
    settings,
    tokens,
    weights,
)
from inspector.checks.catalogue import finding
from inspector.display import counted
from inspector.errors import InspectorError
from inspector.findings import Case, Example, Finding, worst_first
from inspector.progress import Progress, Work, finish

_CHECKS = (*tokens.CHECKS, *merges.CHECKS, *settings.CHECKS, *role_ids.CHECKS)
_MOST_EXAMPLES = 100


def check(checkpoint: Checkpoint, most_examples: int | None = _MOST_EXAMPLES) -> Work[list[Finding]]:
    """Return one finding for each code, worst first."""
    cases = _noticed_in_reading(checkpoint)
    for number, each in enumerate(_CHECKS):
        yield Progress("Checking", number, len(_CHECKS), "checks")
        cases += each(checkpoint)
    cases += yield from files.repeated_tokens(checkpoint)
    cases += yield from files.against_other_files(checkpoint)
    cases += yield from readers.against_transformers(checkpoint)
    in_conversations = []
    prompts = []
    if checkpoint.templates:
        from inspector.checks import templates  # Jinja is slow to import.

        in_conversations = yield from templates.on_sample_conversations(checkpoint, known=_as_findings(cases))
        if all(each.code != "template-error" for each in in_conversations):
            prompts = templates.sample_prompts(checkpoint)
    cases += flags.in_use(checkpoint, prompts)
    cases += automatic_tokens.around_prompts(checkpoint, prompts)
    cases += weights.against_weights(checkpoint, prompts)
    codes = {case.code for case in cases}
    of_files = _as_findings(cases, most_examples)
    return worst_first([*of_files, *(each for each in in_conversations if each.code not in codes)])


def with_all_examples(found: Finding, checkpoint: Checkpoint) -> Finding:
    """A finding keeps only its first examples. If it may have had more, look for them again."""
    if len(found.examples) < _MOST_EXAMPLES:
        return found
    again = finish(check_even_if_broken(lambda: checkpoint, lambda _: True, most_examples=None))
    return next((each for each in again if each.code == found.code), found)


def check_even_if_broken(
    read: Callable[[], Checkpoint],
    is_finding: Callable[[InspectorError], bool],
    most_examples: int | None = _MOST_EXAMPLES,
) -> Work[list[Finding]]:
    """Report a tokenizer that cannot be read or run as `unreadable`, with whatever was found until then."""
    cases = []
    try:
        checkpoint = read()
        cases = _noticed_in_reading(checkpoint)
        _ = checkpoint.pipeline
    except InspectorError as error:
        if not is_finding(error):
            raise
        return worst_first(_as_findings([*cases, Case.of("unreadable", str(error))], most_examples))
    return (yield from check(checkpoint, most_examples))


def _noticed_in_reading(checkpoint: Checkpoint) -> list[Case]:
    assumptions = (Case.of("assumption", text) for text in checkpoint.assumptions.values())
    return [*checkpoint.cases, *assumptions]


def _as_findings(cases: Iterable[Case], most_examples: int | None = _MOST_EXAMPLES) -> list[Finding]:
    by_code: dict[str, list[Example]] = defaultdict(list)
    for code, example in cases:
        by_code[code].append(example)
    return [_summed_up(code, examples, most_examples) for code, examples in by_code.items()]


def _summed_up(code: str, examples: list[Example], most_examples: int | None) -> Finding:
    first = examples[0]
    where = first.text if len(examples) == 1 else f"{counted(len(examples), 'case')}, such as {first.text}"
    return replace(
        finding(code, where, token=first.token), merge=first.merge, examples=tuple(examples[:most_examples])
    )
