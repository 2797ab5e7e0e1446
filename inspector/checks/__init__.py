"""Finding what is wrong with a tokenizer. A check yields the cases of one code, and the codes' table explains them."""

from collections import defaultdict
from collections.abc import Iterable

from inspector.checks import merges, settings, tokens
from inspector.checks.codes import CODES, Case
from inspector.display import counted
from inspector.engine.definition import Definition
from inspector.engine.pipeline import Pipeline
from inspector.findings import Example, Finding, worst_first
from inspector.progress import Progress, Work

_CHECKS = (*tokens.CHECKS, *merges.CHECKS, *settings.CHECKS)
_MOST_EXAMPLES = 100


def cases_in_files(definition: Definition) -> list[Case]:
    """Return what the reader noticed. It needs no tokenizer that runs."""
    noticed = (*definition.faults, *definition.oddities)
    return [
        Case(code, Example(text))
        for code, text in (*noticed, *(("assumption", each) for each in definition.assumptions.values()))
    ]


def cases_in(pipeline: Pipeline) -> Work[list[Case]]:
    cases = cases_in_files(pipeline.definition)
    for number, check in enumerate(_CHECKS):
        yield Progress("Checking", number, len(_CHECKS), "checks")
        cases += check(pipeline)
    return cases


def _finding(code: str, examples: list[Example]) -> Finding:
    (severity, effect, remedy), first = CODES[code], examples[0]
    where = first.text if len(examples) == 1 else f"{counted(len(examples), 'case')}, such as {first.text}"
    return Finding(
        code,
        severity,
        where,
        effect,
        remedy,
        None,
        first.token,
        first.merge,
        tuple(examples[:_MOST_EXAMPLES]),
    )


def as_findings(cases: Iterable[Case]) -> list[Finding]:
    """Return one finding for each code."""
    by_code = defaultdict(list)
    for code, example in cases:
        by_code[code].append(example)
    return worst_first(_finding(code, examples) for code, examples in by_code.items())
