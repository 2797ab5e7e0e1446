"""Show the tokens that each rewrite of a prompt would save, or print the shorter prompt."""

import argparse
import json
from dataclasses import asdict

from inspector.analysis.rewrites.shortening import NAMES, Offers, Shortened, offers_for
from inspector.cli import terminal
from inspector.engine.text import to_bytes
from inspector.progress import finish


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_tokenizer_arguments(parser)
    terminal.add_text_arguments(parser)
    parser.add_argument(
        "--only", action="append", choices=NAMES, help="try only this rewrite; repeat for more"
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument(
        "--apply", action="store_true", help="print the text after each rewrite that saves tokens"
    )
    output.add_argument("--json", action="store_true", help="print the savings and that text as JSON")


def _print_savings(offers: Offers) -> None:
    named = {**offers.by_name, "together": offers.together}
    rows = [(name, f"{offer.changes:,}", f"{offer.saved:,}") for name, offer in named.items()]
    terminal.print_table([("Rewrite", "Changes", "Tokens saved"), *rows])


def run(arguments: argparse.Namespace) -> int:
    pipeline = terminal.open_tokenizer(arguments).pipeline
    text = terminal.read_whole_input(arguments.text, arguments.file)
    offers = finish(
        offers_for(pipeline, text, names=arguments.only, parse_special=not arguments.no_parse_special)
    )
    for name, offer in offers.by_name.items():
        if offer.alters_special:
            terminal.tell(f"Note: {name} would make or break a special token, so it is left out.")
    shortened = Shortened.of(offers)
    outcome = "No rewrite saves a token."
    if shortened.applied:
        names = ", ".join(shortened.applied)
        outcome = f"From {shortened.tokens_before:,} tokens to {shortened.tokens_after:,}, by {names}."
    if arguments.json:
        print(json.dumps({"version": 1, **asdict(shortened)}))
    elif arguments.apply:
        terminal.write_exactly(to_bytes(shortened.text))
        terminal.tell(outcome)
    else:
        _print_savings(offers)
        print(outcome)
    return 0
