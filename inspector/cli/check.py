"""Find what is wrong with a tokenizer. Exit with 1 if there is an error or a warning."""

import argparse
import json

from inspector.cli import edit_output, terminal
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.findings import Finding, counts_by_severity, problems_among
from inspector.library import catalog
from inspector.progress import finish

_EXAMPLES_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", metavar="SOURCE", help="a file, a folder or a name")
    terminal.add_tokenizer_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    parser.add_argument(
        "--fix",
        nargs="*",
        action="extend",
        metavar="CODE",
        help="apply every safe fix; or for each CODE its first choice, safe or not; CODE:NAME picks another",
    )
    edit_output.add_arguments(parser)


def _describe(finding: Finding) -> str:
    lines = [f"{finding.severity} [{finding.code}] {finding.where}"]
    lines += [f"    {example.text}" for example in finding.examples[1:_EXAMPLES_SHOWN]]
    lines.append(f"  {finding.effect} {finding.remedy}".rstrip())
    return "\n".join(lines)


def _fix(source: str, arguments: argparse.Namespace) -> list[Finding]:
    """Return the findings that are left."""
    from inspector.editing.fixes import applying, table  # A plain check starts sooner without them.

    applying.refuse_unknown(arguments.fix)
    fixed = finish(applying.fix(edit_output.begin(source, arguments), arguments.fix))
    findings = edit_output.save_and_report(fixed, arguments)
    if arguments.json:
        return findings
    for finding in problems_among(findings):
        fixes, why_not = table.choices_for(finding, fixed.history.checkpoint)
        choices = [f"  --fix {finding.code}:{fix.name}: {fix.title}. {fix.consequence}" for fix in fixes]
        print(harmless("\n".join([f"Left: {_describe(finding)}", *(choices or [f"  No fix: {why_not}"])])))
    print(f"{counts_by_severity(findings)}.")
    return findings


def run(arguments: argparse.Namespace) -> int:
    source = arguments.source or arguments.tokenizer or catalog.STARTER
    if arguments.fix is not None:
        return 1 if problems_among(_fix(source, arguments)) else 0
    if edit_output.has_target(arguments) or arguments.force:
        raise InspectorError(
            "-o, --in-place, --dry-run and --force are for --fix. Add that, or leave them out."
        )
    partial_notice = terminal.download(source)
    findings = finish(catalog.check(source, arguments.preset, partial_notice=partial_notice))
    if arguments.json:
        print(json.dumps({"version": 1, "findings": [finding.as_json() for finding in findings]}))
    else:
        for finding in findings:
            print(harmless(_describe(finding)))
        print(f"{counts_by_severity(findings)}.")
    return 1 if problems_among(findings) else 0
