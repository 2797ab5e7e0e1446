"""Something worth knowing about a tokenizer or a prompt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from inspector.display import counted

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Example(NamedTuple):
    """Where a fault shows: in words, as a token or a merge to go to, and as a place to mend."""

    text: str
    token: int | None = None
    merge: int | None = None
    sample: str | None = None  # a text to encode, to see it happen
    file: str | None = None  # by its name
    key: tuple[str, ...] | None = (
        None  # the keys that lead to it in that file, or with no file the token's flag
    )


class Case(NamedTuple):
    """One instance of a fault. All the cases of one code make one Finding."""

    code: str
    example: Example

    @classmethod
    def of(cls, code: str, text: str) -> "Case":
        return cls(code, Example(text))


@dataclass(frozen=True)
class Finding:
    """A kind of fault that was found: where it is, what it causes and how to mend it."""

    code: str  # stable, for programs to go by
    severity: Severity
    where: str
    effect: str  # what it causes
    remedy: str
    span: tuple[int, int] | None = None  # in the rendered text
    token: int | None = None  # an ID to look at
    merge: int | None = None  # a merge to look at, counted from 0
    examples: tuple[Example, ...] = ()  # the first cases, where one finding stands for several

    def __str__(self) -> str:
        return f"{self.severity} [{self.code}] {self.where}: {self.effect} {self.remedy}".strip()

    def as_json(self) -> dict[str, Any]:
        examples = [_without_nulls(example._asdict()) for example in self.examples]
        return _without_nulls(vars(self) | {"examples": examples or None})


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def problems_among(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity != "note"]


def counts_by_severity(findings: Sequence[Finding]) -> str:
    """Return `1 error, 0 warnings, 2 notes`."""
    severities = [finding.severity for finding in findings]
    return ", ".join(counted(severities.count(severity), severity) for severity in SEVERITIES)
