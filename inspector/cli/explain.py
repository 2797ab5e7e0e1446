"""Show step by step why a text splits as it does."""

import argparse
import json

from inspector.analysis.explaining.explanation import explain
from inspector.analysis.explaining.trace_report import Trace
from inspector.cli import terminal
from inspector.display import harmless


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_tokenizer_arguments(parser)
    terminal.add_text_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the whole trace as JSON")


def run(arguments: argparse.Namespace) -> int:
    pipeline = terminal.open_tokenizer(arguments).pipeline
    text = terminal.read_whole_input(arguments.text, arguments.file)
    trace = Trace(explain(pipeline, text, parse_special=not arguments.no_parse_special))
    print(json.dumps(trace.as_json()) if arguments.json else harmless(str(trace)))
    return 0
