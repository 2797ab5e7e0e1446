"""Something worth knowing about a tokenizer or a prompt."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Example(NamedTuple):
    text: str
    token: int | None = None
    merge: int | None = None


@dataclass(frozen=True)
class Finding:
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
        return _given(vars(self) | {"examples": [_given(each._asdict()) for each in self.examples] or None})


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def problems_among(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity != "note"]
