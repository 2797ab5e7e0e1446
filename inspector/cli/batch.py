"""Turn documents into model input: chunk, pad or pack them."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from inspector.analysis.batching import writing
from inspector.analysis.batching.rows import MODES, SIDES, Batcher, Plan, Totals
from inspector.chat.setup import Setup
from inspector.cli import chat, terminal
from inspector.corpus.documents import UNITS, Documents
from inspector.dataset.batching import ChatDocuments
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.progress import finish


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "mode",
        choices=MODES,
        help="chunks within a limit, one padded row a document, or documents end to end",
    )
    add("paths", nargs="+", metavar="PATH", help="files, folders or globs")
    terminal.add_tokenizer_arguments(parser)
    add("-o", "--output", type=Path, metavar="FILE", help=".npy, .npz or .jsonl (default: only report)")
    add("--force", action="store_true", help="replace a file that is already there")
    add(
        "--length",
        type=int,
        metavar="N",
        help="tokens in a chunk or a row (for pad, default: the longest document's)",
    )
    add(
        "--overlap",
        type=int,
        default=0,
        metavar="N",
        help="tokens that a chunk may repeat from the one before",
    )
    add(
        "--documents",
        choices=UNITS,
        default="whole",
        help="what a document is in plain text (default: the whole file)",
    )
    add("--pad-side", choices=SIDES, default="right", help="default: right")
    add("--truncate-side", choices=SIDES, default="right", help="default: right")
    add("--pad-token", metavar="TOKEN", help="by text or ID (default: the tokenizer's, or else its EOS)")
    add("--end-token", metavar="TOKEN", help="what ends each packed document (default: EOS)")
    add("--add-special", action="store_true", help="add BOS, EOS or [CLS] as the tokenizer does")
    add("--no-parse-special", action="store_true", help="encode special tokens as plain text")
    add("--template", help="for conversations: a .jinja file or a template's name (default: the tokenizer's)")
    terminal.add_corpus_arguments(parser)
    terminal.add_scheduler_argument(parser)
    add("--json", action="store_true", help="print the totals as JSON")


def _plan(arguments: argparse.Namespace) -> Plan:
    if arguments.overlap and arguments.mode != "chunk":
        raise InspectorError("Only chunks can overlap. Leave --overlap out.")
    if arguments.scheduler and arguments.mode != "pack":
        raise InspectorError("Only packing runs on a cluster. Leave --scheduler out.")
    return Plan(
        mode=arguments.mode,
        length=arguments.length,
        overlap=arguments.overlap,
        pad_side=arguments.pad_side,
        truncate_side=arguments.truncate_side,
        pad_token=arguments.pad_token,
        end_token=arguments.end_token,
        add_special=arguments.add_special,
        parse_special=not arguments.no_parse_special,
    )


def _as_json(batcher: Batcher, totals: Totals) -> str:
    fields = {
        "version": 1,
        **asdict(totals),
        "wasted": totals.wasted,
        "dtype": str(batcher.dtype),
        "pad_id": batcher.pad_id,
    }
    return json.dumps(fields)


def run(arguments: argparse.Namespace) -> int:
    plan = _plan(arguments)
    batcher = Batcher(terminal.open_tokenizer(arguments), plan)
    path = arguments.output
    if path:
        terminal.refuse_to_replace([path], arguments.force)
    corpus = terminal.corpus_of(arguments, arguments.paths)
    setup = Setup(chat.template_named(batcher.checkpoint, arguments.template))
    documents = ChatDocuments(finish(Documents.find(corpus, arguments.documents)), batcher, setup)
    batcher = terminal.with_bars(batcher.sized(documents))
    if path:
        totals = terminal.with_bars(writing.export(batcher, documents, path))
    else:
        totals = terminal.with_bars(writing.drain(batcher, documents, lambda _: None))
    terminal.tell_reading(documents.reading, arguments.field)
    for note in documents.notes:
        terminal.tell(f"Note: {note}")
    if arguments.template and not documents.rendered:
        terminal.tell("Note: no file was read as conversations, so --template had no effect.")
    if arguments.json:
        print(_as_json(batcher, totals))
    else:
        saved = f" Saved in {path}." if path else ""
        print(harmless(totals.describe() + saved))
    return 0
