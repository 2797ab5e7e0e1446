"""Show a model's embedding table: a token's row and neighbours, or the tokens that look under-trained."""

import argparse
import json
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from inspector.checkpoint.whole import Checkpoint
from inspector.cli import terminal
from inspector.display import counted, harmless, listed
from inspector.errors import InspectorError
from inspector.library import hub_weights
from inspector.progress import finish
from inspector.weights import arithmetic, embeddings, report, scan
from inspector.weights.embeddings import Embeddings

_VALUES_SHOWN = 8
Json = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", nargs="?", metavar="SOURCE", help="a folder with safetensors, a GGUF or a hub ID")
    terminal.add_tokenizer_arguments(parser)
    add("--row", type=int, metavar="ID", help="show this token's row")
    add("--neighbours", metavar="WORDS", help='the tokens nearest to a word, a #ID or "king - man + woman"')
    add("--under-trained", action="store_true", help="scan the table, and list the most suspect tokens")
    add("--count", type=int, default=10, metavar="N", help="how many tokens to list (default: 10)")
    add("--tensor", metavar="NAME", help="the input table, where its name is not a known one")
    add("--json", action="store_true", help="print the result as JSON")


def _with_tables(checkpoint: Checkpoint, tensor: str | None) -> Checkpoint:
    remote = hub_weights.to_fetch(checkpoint)
    if remote is None:
        return checkpoint
    fetch = finish(hub_weights.plan_fetch(remote, checkpoint.definition.next_id, tensor))
    terminal.tell(f"{fetch.describe()} After Ctrl-C, it goes on from where it stopped.")
    return replace(checkpoint, fetched_tables=terminal.with_bars(hub_weights.fetch_tables(fetch)))


def _row(loaded: Embeddings, token_id: int) -> Json:
    values = embeddings.row_of(loaded.table, token_id).tolist()
    length = float(loaded.lengths[token_id])
    # JSON has no NaN.
    return {
        "id": token_id,
        "length": length if math.isfinite(length) else None,
        "values": [value if math.isfinite(value) else None for value in values],
    }


def _listed_tokens(loaded: Embeddings, pairs: Sequence[tuple[int, float]], figure: str) -> list[Json]:
    label = loaded.vocabulary.label
    return [{"id": token_id, "token": label(token_id), figure: value} for token_id, value in pairs]


def _neighbours(loaded: Embeddings, checkpoint: Checkpoint, words: str, count: int) -> Json:
    terms = list(arithmetic.terms_of(words, checkpoint.pipeline))
    nearest = finish(arithmetic.nearest_to_sum(loaded, terms, count))
    return {
        "terms": [{"sign": term.sign, "text": term.text, "ids": term.ids} for term in terms],
        "tokens": _listed_tokens(loaded, nearest, "cosine"),
    }


def _under_trained(loaded: Embeddings, count: int) -> Json:
    found = finish(scan.scan(loaded))
    first = found.order[:count]
    pairs = list(zip(first.tolist(), found.scores[first].tolist(), strict=True))
    return {
        "method": found.method,
        "median": found.median,
        "tokens": _listed_tokens(loaded, pairs, "score"),
        "probable": found.probable.tolist(),
        "possible": found.possible.tolist(),
        "zero": found.zero.tolist(),
        "damaged": found.damaged.tolist(),
        "duplicates": found.duplicates,
    }


def _print_tokens(tokens: list[Json], figure: str) -> None:
    rows = ((each["token"], str(each["id"]), f"{each[figure]:.4f}") for each in tokens)
    terminal.print_table([("Token", "ID", figure.capitalize()), *rows])


def _print_row(row: Json) -> None:
    shown = " ".join("NaN" if value is None else f"{value:.4g}" for value in row["values"][:_VALUES_SHOWN])
    length = "NaN" if row["length"] is None else f"{row['length']:.4g}"
    print(f"\nRow {row['id']}, of length {length}: {shown} … (--json gives every value)")


def _print_neighbours(neighbours: Json) -> None:
    terms = (
        f"{'-' if term['sign'] < 0 else '+'} {term['text']} {list(term['ids'])}"
        for term in neighbours["terms"]
    )
    print(harmless(f"\nNearest to {' '.join(terms).removeprefix('+ ')}"))
    _print_tokens(neighbours["tokens"], "cosine")


def _print_under_trained(found: Json) -> None:
    print(f"\nThe score is {found['method']}. Its median is {found['median']:.3g}.")
    print(f"Probably under-trained: {len(found['probable']):,}. Possibly: {len(found['possible']):,} more.")
    _print_tokens(found["tokens"], "score")
    for title, key in (("Zero rows", "zero"), ("Rows with a NaN or an infinity", "damaged")):
        if found[key]:
            print(f"{title}: {listed(list(map(str, found[key])), most=20)}")
    if groups := found["duplicates"]:
        examples = listed([" = ".join(map(str, group[:5])) for group in groups])
        print(f"Equal rows: {counted(len(groups), 'group')}: {examples}")
    print(report.CAUTION)


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.source) == bool(arguments.tokenizer):
        raise InspectorError("Name one model: a folder with safetensors, a GGUF or a hub ID.")
    if arguments.count < 0:
        raise InspectorError(f"--count is {arguments.count}. Give one from 0 up.")
    checkpoint = terminal.read_tokenizer(arguments.source or arguments.tokenizer, arguments.preset)
    checkpoint = _with_tables(checkpoint, arguments.tensor)
    tables = checkpoint.find_tables(arguments.tensor)
    tables.input.refuse_unless_whole()
    result: Json = {
        "version": 1,
        "tensor": tables.input.name,
        "shape": tables.input.shape,
        "type": tables.input.type_name,
        "tied": tables.are_tied(),
    }
    if arguments.row is not None or arguments.neighbours is not None or arguments.under_trained:
        loaded = finish(embeddings.load(tables, checkpoint.pipeline.vocabulary))
        if arguments.row is not None:
            result["row"] = _row(loaded, arguments.row)
        if arguments.neighbours is not None:
            result["neighbours"] = _neighbours(loaded, checkpoint, arguments.neighbours, arguments.count)
        if arguments.under_trained:
            result["under_trained"] = _under_trained(loaded, arguments.count)
    if arguments.json:
        print(json.dumps(result))
        return 0
    for title, text in report.facts(tables, checkpoint.definition.next_id):
        print(harmless(f"{title:<13} {text}"))
    printers = {"row": _print_row, "neighbours": _print_neighbours, "under_trained": _print_under_trained}
    for key, print_part in printers.items():
        if key in result:
            print_part(result[key])
    return 0
