"""Where `edit` and `check --fix` save, and how they report."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.cli import terminal
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.findings import Finding
from inspector.library import catalog
from inspector.progress import finish

if TYPE_CHECKING:
    from inspector.editing.fixes.applying import FindingChanges, Fixed
    from inspector.editing.history import History
    from inspector.editing.saving import Saved


def add_arguments(parser: argparse.ArgumentParser) -> None:
    target = parser.add_mutually_exclusive_group()
    target.add_argument(
        "-o", "--output", type=Path, metavar="TARGET", help="save a copy: a folder, or a .gguf"
    )
    target.add_argument("--in-place", action="store_true", help="change the source, keeping a backup")
    target.add_argument("--dry-run", action="store_true", help="show the changes, and write nothing")
    parser.add_argument(
        "--force", action="store_true", help="replace files that are already in TARGET, keeping a backup"
    )


def has_target(arguments: argparse.Namespace) -> bool:
    return bool(arguments.output or arguments.in_place or arguments.dry_run)


def begin(source: str, arguments: argparse.Namespace) -> "History":
    from inspector.editing import history

    if not has_target(arguments):
        raise InspectorError("Say where the result goes: -o TARGET, --in-place or --dry-run.")
    checkpoint = catalog.read(
        source, arguments.preset, lenient=True, partial_notice=terminal.download(source)
    )
    return finish(history.begin(checkpoint))


def _save(history: "History", arguments: argparse.Namespace) -> "Saved":
    from inspector.editing import saving

    planned = finish(saving.plan(history, arguments.output))
    if arguments.output:
        terminal.refuse_to_replace(planned.plan.existing, arguments.force)
    work = saving.carry_out(planned)
    writes_weights = history.is_gguf or history.checkpoint.rewrites_weights
    return terminal.with_bars(work) if writes_weights else finish(work)


def _as_json(fixed: "Fixed", findings: "FindingChanges", saved: "Saved | None") -> str:
    def listed(some: Sequence[Finding]) -> list[object]:
        return [finding.as_json() for finding in some]

    fixes = [
        {"code": code, **fix.as_json(), "others": [other.as_json() for other in others]}
        for code, fix, others in fixed.applied
    ]
    report = {
        "version": 1,
        "fixes": fixes,
        "changes": [asdict(change) for change in fixed.history.changes],
        "gone": listed(findings.gone),
        "new": listed(findings.new),
        "findings": listed(findings.current),
        "saved": str(saved.path) if saved else None,
        "notes": [*fixed.notes, *(saved.messages if saved else ())],
    }
    return json.dumps(report)


def save_and_report(fixed: "Fixed", arguments: argparse.Namespace) -> list[Finding]:
    """Nothing is reported as done before it has been saved. Return the findings that the result has."""
    from inspector.editing.fixes.applying import finding_changes

    findings = finish(finding_changes(fixed.history))
    saved = None if arguments.dry_run else _save(fixed.history, arguments)
    if arguments.json:
        print(_as_json(fixed, findings, saved))
        return findings.current
    lines = [*fixed.messages, *(map(str, fixed.history.changes))]
    if not fixed.history.is_modified:
        lines.append("Nothing changes.")
    for word, some in (("Gone", findings.gone), ("New", findings.new)):
        lines += [f"{word}: {each.severity} [{each.code}] {each.where}" for each in some]
    lines += saved.messages if saved else ["This was a dry run, so nothing was written."]
    print(harmless("\n".join(lines)))
    return findings.current
