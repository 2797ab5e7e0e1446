"""Change a checkpoint's roles, stop tokens, template or tokens, in every file that holds them."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from inspector.chat import built_in
from inspector.cli import edit_output, terminal
from inspector.cli.chat_options import role_and_token
from inspector.display import harmless, quoted
from inspector.editing import edits, restoring, surgery
from inspector.editing.gguf_draft import TOKEN_TYPES
from inspector.editing.history import History
from inspector.editing.tokens import Token
from inspector.errors import InspectorError
from inspector.progress import finish

_USUAL_NEW_MERGES = 1000


def _token(word: str) -> Token:
    return int(word) if word.isascii() and word.isdecimal() and len(word) < 20 else word


def _is_on(word: str) -> bool:
    if word.lower() not in ("on", "off"):
        raise InspectorError(f"{quoted(word)} is no position of a switch. Give on or off.")
    return word.lower() == "on"


def _role(assignment: str) -> edits.Edit:
    role, token = role_and_token(assignment)
    return edits.SetRole(role, _token(token) if token else None)


def _template(source: str, name: str = "default") -> edits.Edit:
    return edits.SetTemplate(built_in.file_or_named(source).text, name)


# For each flag: the names of its values, its help, and the edit that the values make.
_EDITS: dict[str, tuple[str, str, Callable[..., edits.Edit]]] = {
    "--role": ("ROLE=TOKEN", "give a role, such as eos or pad; with no token, clear it", _role),
    "--add-stop": ("TOKEN", "stop generation at it too", lambda token: edits.AddStop(_token(token))),
    "--remove-stop": ("TOKEN", "no longer stop at it", lambda token: edits.RemoveStop(_token(token))),
    "--automatic": (
        "bos|eos on|off",
        "whether it is added to every text",
        lambda role, on: edits.SetAutomatic(role.lower(), _is_on(on)),
    ),
    "--padding-side": ("left|right", "the side on which batches are padded", edits.SetPaddingSide),
    "--template": ("TEMPLATE", f"a .jinja file, or one of {', '.join(built_in.NAMES)}", _template),
    "--named-template": (
        "NAME TEMPLATE",
        "the same, for one of several, such as tool_use",
        lambda name, source: _template(source, name),
    ),
    "--rename": (
        "TOKEN NEW",
        "give a reserved or an added token another text",
        lambda old, new: edits.Rename(_token(old), new),
    ),
    "--flag": (
        "TOKEN FLAG on|off",
        f"switch one of {', '.join(edits.FLAGS)}",
        lambda token, flag, on: edits.SetFlags(_token(token), {flag: _is_on(on)}),
    ),
    "--add-token": ("TEXT", "add a special token", surgery.AddToken),
    "--add-word": (
        "TEXT",
        "add a token that is not special",
        lambda text: surgery.AddToken(text, special=False),
    ),
    "--remove-token": (
        "TOKEN",
        "remove the last added token",
        lambda token: edits.RemoveToken(_token(token)),
    ),
    "--clear": (
        "SETTING",
        f"take one of {', '.join(edits.STORED_SETTINGS)} out of tokenizer.json",
        edits.ClearStored,
    ),
    "--split-name": ("NAME", "in a GGUF, the split that llama.cpp uses", edits.SetSplitName),
    "--token-type": (
        "TOKEN TYPE",
        f"in a GGUF, one of {', '.join(TOKEN_TYPES)}",
        lambda token, name: edits.SetTokenType(_token(token), name),
    ),
}


class _InOrder(argparse.Action):
    """Collect the edits in one list, since a later one may need what an earlier one does."""

    def __call__(
        self,
        _parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        _flag: str | None = None,
    ) -> None:
        namespace.edits = [*namespace.edits, (self.const, values)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="a file, a folder or a name")
    terminal.add_preset_argument(parser)
    edit_output.add_arguments(parser)
    parser.add_argument("--restore", action="store_true", help="undo the last save, from its backup")
    parser.add_argument("--json", action="store_true", help="print the changes and the findings as JSON")
    group = parser.add_argument_group(
        "edits", "They are made in order, after --like and before --fix. A TOKEN is its text, or its ID."
    )
    group.add_argument("--like", metavar="FOLDER", help="bring a GGUF into line with its source")
    for flag, (values, help, make) in _EDITS.items():
        names = tuple(values.split())
        group.add_argument(
            flag,
            action=_InOrder,
            dest="edits",
            default=[],
            const=make,
            nargs=len(names),
            metavar=names,
            help=help,
        )
    group.add_argument(
        "--fix", nargs="*", action="extend", metavar="CODE", help="mend findings, as check --fix does"
    )
    _add_corpus_edits(parser)


def _add_corpus_edits(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "edits from a corpus", "They follow the other edits, and change the weights too."
    )
    group.add_argument("--extend", nargs="+", metavar="PATH", help="learn more merges from this corpus")
    group.add_argument(
        "--new-merges", type=int, metavar="N", help=f"with --extend (default: {_USUAL_NEW_MERGES})"
    )
    group.add_argument(
        "--prune", nargs="*", metavar="PATH", help="take out the tokens that this corpus needs least"
    )
    group.add_argument(
        "--vocab-size", type=int, metavar="N", help="with --prune (default: the tokens that the corpus uses)"
    )
    terminal.add_corpus_arguments(parser)


def _refuse_idle_options(arguments: argparse.Namespace) -> None:
    if arguments.new_merges is not None and not arguments.extend:
        raise InspectorError("--new-merges is for --extend. Add that, or leave it out.")
    if arguments.vocab_size is not None and arguments.prune is None:
        raise InspectorError("--vocab-size is for --prune. Add that, or leave it out.")
    if (arguments.field or arguments.encoding or arguments.no_header) and not (
        arguments.extend or arguments.prune
    ):
        raise InspectorError(
            "--field, --encoding and --no-header are for a corpus. Give one to --extend or --prune."
        )


def _from_corpus(history: History, arguments: argparse.Namespace) -> tuple[History, list[str]]:
    from inspector.editing import from_corpus  # The trainers are slow to import.

    notes: list[str] = []
    if arguments.prune is not None:
        corpus = terminal.corpus_of(arguments, arguments.prune)
        proposal = terminal.with_bars(from_corpus.pruning(history.checkpoint, corpus, arguments.vocab_size))
        history = finish(history.edited([proposal.edit]))
        notes += proposal.notes
    if arguments.extend:
        corpus = terminal.corpus_of(arguments, arguments.extend)
        count = _USUAL_NEW_MERGES if arguments.new_merges is None else arguments.new_merges
        proposal = terminal.with_bars(from_corpus.extension(history.checkpoint, corpus, count))
        history = finish(history.edited([proposal.edit]))
        notes += proposal.notes
    return history, notes


def _restore(arguments: argparse.Namespace) -> int:
    path = Path(arguments.source).expanduser()
    if not path.exists():
        raise InspectorError(f"{path} does not exist. Give the folder or the GGUF that was saved.")
    backup = restoring.last_save(path)
    if arguments.dry_run:
        notes = [f"This would restore {', '.join(backup.written)} from {backup.path}."]
    else:
        notes = restoring.restore(backup)
    print(json.dumps({"version": 1, "notes": notes}) if arguments.json else harmless("\n".join(notes)))
    return 0


def run(arguments: argparse.Namespace) -> int:
    from inspector.editing import from_source  # Jinja is slow to import.
    from inspector.editing.fixes import applying

    _refuse_idle_options(arguments)
    has_corpus = arguments.extend or arguments.prune is not None
    has_edits = has_corpus or arguments.edits or arguments.like or arguments.fix is not None
    if arguments.restore:
        if has_edits or arguments.output or arguments.preset:
            raise InspectorError(
                "--restore works in place, and takes no edit, -o or --preset. Give it by itself."
            )
        return _restore(arguments)
    if not has_edits:
        raise InspectorError("No edit was given. `token-inspector edit --help` lists them.")
    wanted = [make(*values) for make, values in arguments.edits]
    history = edit_output.begin(arguments.source, arguments)
    notes: list[str] = []
    if arguments.like:
        history, notes = finish(from_source.take_all(history, terminal.read_tokenizer(arguments.like)))
    history = finish(history.edited(wanted))
    if has_corpus:
        history, of_corpus = _from_corpus(history, arguments)
        notes += of_corpus
    fixed = applying.Fixed(history) if arguments.fix is None else finish(applying.fix(history, arguments.fix))
    edit_output.save_and_report(
        applying.Fixed(fixed.history, fixed.applied, [*notes, *fixed.notes]), arguments
    )
    return 0
