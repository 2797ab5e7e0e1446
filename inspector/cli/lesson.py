"""Write training on a few words as one HTML page, to step through offline."""

import argparse
from pathlib import Path

from inspector import files, outputs
from inspector.cli import terminal
from inspector.display import counted, harmless
from inspector.errors import InspectorError
from inspector.training.lesson import FIRST_EXAMPLE, MODELS
from inspector.training.options import END_OF_WORD_MARKS
from inspector.training.slides import make_deck


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "corpus",
        nargs="?",
        type=Path,
        metavar="FILE",
        help=f"a little text, or words with counts (default: {FIRST_EXAMPLE.corpus})",
    )
    add("-o", "--output", type=Path, required=True, metavar="OUT.html", help="where to write the page")
    add("--force", action="store_true", help="replace that file if it exists")
    add("--model", choices=MODELS.values(), default="char-bpe", help="default: %(default)s")
    add(
        "--end-of-word",
        choices=END_OF_WORD_MARKS,
        default="none",
        help="how char-bpe marks a word's end with </w>",
    )
    add("--word", help="a word to encode at each step, with what is learned by then")


def run(arguments: argparse.Namespace) -> int:
    if arguments.end_of_word != "none" and arguments.model != "char-bpe":
        raise InspectorError("Only char-bpe has an end-of-word mark. Leave --end-of-word out.")
    text, unseen = FIRST_EXAMPLE
    if arguments.corpus:
        outputs.refuse_inputs([arguments.output], [arguments.corpus])
        text = files.read_pane_text(arguments.corpus)
        unseen = ""
    if arguments.word is not None:
        unseen = arguments.word
    terminal.refuse_to_replace([arguments.output], arguments.force)
    deck = make_deck(text, arguments.model, end_of_word=arguments.end_of_word, unseen=unseen)
    outputs.write_files({arguments.output: deck.html()})
    print(harmless(f"Saved a lesson of {counted(len(deck.slides) - 1, 'step')} in {arguments.output}."))
    return 0
