"""Carrying fixes out, and what that does to the findings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

from inspector.checkpoint.whole import Checkpoint
from inspector.checks import run
from inspector.checks.catalogue import CODES, SAME_FAULT
from inspector.checks.catalogue import finding as new_finding
from inspector.display import quoted
from inspector.editing.fixes.fix import Fix
from inspector.editing.fixes.table import FIXERS, MAY_BE_SAFE, choices_for, fixes_for
from inspector.editing.history import History
from inspector.errors import InspectorError
from inspector.findings import Finding
from inspector.progress import Progress, Work


class Applied(NamedTuple):
    """A fix that was carried out, and the choices that were not."""

    code: str
    fix: Fix
    others: Sequence[Fix] = ()

    def describe(self) -> str:
        lines = [f"Fixed [{self.code}]: {self.fix.title}. {self.fix.consequence}"]
        lines += [f"  Or {self.code}:{each.name}: {each.title}. {each.consequence}" for each in self.others]
        return "\n".join(lines)


@dataclass(frozen=True)
class Fixed:
    """What came of fixing."""

    history: History
    applied: list[Applied] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what was asked for and not done

    @property
    def messages(self) -> list[str]:
        return [*(each.describe() for each in self.applied), *self.notes]


class FindingChanges(NamedTuple):
    """The findings of the edited checkpoint, against those of the saved one."""

    gone: list[Finding]
    new: list[Finding]
    current: list[Finding]  # all that the edited one has


def findings_of(checkpoint: Checkpoint) -> Work[list[Finding]]:
    """A checkpoint that cannot run has the finding `unreadable`."""
    return run.check_even_if_broken(lambda: checkpoint, lambda _: True)


def finding_changes(history: History) -> Work[FindingChanges]:
    """A finding goes or comes by its code. One that only has fewer cases than before stays."""
    before = yield from findings_of(history.saved.checkpoint)
    after = (yield from findings_of(history.checkpoint)) if history.is_modified else before
    old_codes = {each.code for each in before}
    new_codes = {each.code for each in after}
    return FindingChanges(
        gone=[each for each in before if each.code not in new_codes],
        new=[each for each in after if each.code not in old_codes],
        current=after,
    )


def fix_all(history: History) -> Work[Fixed]:
    """Apply safe fixes until none is left, since one may bring out the next. They are one step to undo."""
    applied: list[Applied] = []
    refusals: dict[str, str] = {}  # by code
    seen = [history.current.documents]
    edited = history
    while True:
        findings = yield from findings_of(edited.checkpoint)
        for finding in findings:
            if finding.code not in MAY_BE_SAFE or finding.code in refusals:
                continue
            yield Progress("Looking for fixes", 0, 0)
            fix = next((each for each in fixes_for(finding, edited.checkpoint) if each.safe), None)
            if fix is None:
                continue
            try:
                after = yield from edited.edited(fix.edits)
            except InspectorError as error:
                refusals[finding.code] = f"[{finding.code}] was not fixed. {error}"
                continue
            if after.current.documents not in seen:
                seen.append(after.current.documents)
                applied.append(Applied(finding.code, fix))
                edited = after
                break  # The other findings may no longer hold.
        else:
            title = applied[0].fix.title if len(applied) == 1 else "Fix all"
            return Fixed(history.followed_by(edited.current, title), applied, list(refusals.values()))


def refuse_unknown(requests: Sequence[str]) -> None:
    """Each request is CODE or CODE:NAME."""
    for request in requests:
        code, _, _ = str(request).partition(":")
        if code not in CODES:
            similar = get_close_matches(code.lower(), CODES, n=3)
            advice = (
                f"Did you mean {' or '.join(similar)}?" if similar else "`check` prints each in brackets."
            )
            raise InspectorError(f"There is no finding with the code {quoted(code)}. {advice}")
        if isinstance(reason := FIXERS[code], str):
            raise InspectorError(f"{code} has no fix. {reason}")


def _finding_for(code: str, findings: Sequence[Finding], checkpoint: Checkpoint) -> Finding | None:
    """Two codes belong to the Chat page, and the check of a checkpoint has them under another or not at all."""
    if code == "no-template":
        return None if checkpoint.templates else new_finding(code, checkpoint.name)
    if code == "templates-differ":
        differ = any(template.overrides for template in checkpoint.templates.values())
        return new_finding(code, checkpoint.name) if differ else None
    return next((each for each in findings if each.code == code), None)


def _chosen(finding: Finding, checkpoint: Checkpoint, name: str) -> Applied:
    fixes, why_not = choices_for(finding, checkpoint)
    if not fixes:
        raise InspectorError(f"{finding.code} cannot be fixed in {checkpoint.name}. {why_not}")
    fix = next((each for each in fixes if name in ("", each.name)), None)
    if fix is None:
        known = ", ".join(f"{finding.code}:{each.name}" for each in fixes)
        raise InspectorError(f"{finding.code} has no fix named {quoted(name)} here. Choose one of {known}.")
    return Applied(finding.code, fix, [each for each in fixes if each is not fix])


def fix(history: History, requests: Sequence[str]) -> Work[Fixed]:
    """Apply the first choice for each CODE, safe or not, or the one named by CODE:NAME. With none, all safe fixes."""
    if not requests:
        return (yield from fix_all(history))
    refuse_unknown(requests)
    applied = []
    notes = []
    for request in requests:
        code, _, name = request.partition(":")
        findings = yield from findings_of(history.checkpoint)
        finding = _finding_for(code, findings, history.checkpoint)
        if finding is None:
            akin = [each.code for each in findings if each.code in SAME_FAULT.get(code, ())]
            hint = f" It has {akin[0]}, which may be the same fault." if akin else ""
            notes.append(
                f"{history.checkpoint.name} has no finding {code}, so there is nothing to fix.{hint}"
            )
            continue
        chosen = _chosen(finding, history.checkpoint, name)
        history = yield from history.edited(chosen.fix.edits, chosen.fix.title)
        applied.append(chosen)
    return Fixed(history, applied, notes)
