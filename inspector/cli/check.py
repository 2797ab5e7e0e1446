"""Find what is wrong with a tokenizer. Exit with 1 if there is an error or a warning."""

import argparse
import json

from inspector.cli import terminal
from inspector.display import harmless
from inspector.findings import Finding, counts_by_severity, problems_among
from inspector.library import catalog
from inspector.progress import finish

_EXAMPLES_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", metavar="SOURCE", help="a file, a folder or a name")
    terminal.add_tokenizer_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def _describe(finding: Finding) -> str:
    lines = [f"{finding.severity} [{finding.code}] {finding.where}"]
    lines += [f"    {example.text}" for example in finding.examples[1:_EXAMPLES_SHOWN]]
    lines.append(f"  {finding.effect} {finding.remedy}".rstrip())
    return "\n".join(lines)


def run(arguments: argparse.Namespace) -> int:
    source = arguments.source or arguments.tokenizer or catalog.STARTER
    partial_notice = terminal.download(source)
    findings = finish(catalog.check(source, arguments.preset, partial_notice=partial_notice))
    if arguments.json:
        print(json.dumps({"version": 1, "findings": [finding.as_json() for finding in findings]}))
    else:
        for finding in findings:
            print(harmless(_describe(finding)))
        print(f"{counts_by_severity(findings)}.")
    return 1 if problems_among(findings) else 0
