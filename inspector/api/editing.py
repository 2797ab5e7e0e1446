"""Editing a checkpoint, and saving the edits."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.api.corpora import corpus_of
from inspector.api.tokenizer import Tokenizer, opened
from inspector.display import harmless
from inspector.editing import edits
from inspector.library import catalog
from inspector.paths import StrPath
from inspector.progress import finish

if TYPE_CHECKING:
    from inspector.editing.changes import Change
    from inspector.editing.from_corpus import Proposal
    from inspector.editing.history import History


class Editor:
    """A checkpoint that is being edited. Get one from `edit`. Nothing is written before `save`.

    Each edit reaches every file that holds its fact, or raises InspectorError and changes nothing. A token is
    given by its text, as the file spells it, or by its ID.

    >>> editor = edit("starter")
    >>> editor.set_role("pad", "<|im_start|>")
    >>> print(editor.changes[0])
    tokenizer_config.json, pad_token, ... → "<|im_start|>"
    """

    def __init__(self, history: "History") -> None:
        self._history = history

    def __repr__(self) -> str:
        return f"<Editor of {self._history.checkpoint.name!r}: {len(self.changes):,} unsaved changes>"

    def _apply(self, *changes: edits.Edit) -> None:
        before = self._history
        self._history = finish(before.edited(changes))
        if self._history is not before:
            _warn(self._history.current.notes)

    @property
    def changes(self) -> Sequence["Change"]:
        """What differs from the files on disk. Each has a `file`, a `key`, and its `old` and `new` as text."""
        return list(self._history.changes)

    @property
    def tokenizer(self) -> Tokenizer:
        """The tokenizer as it now is, to encode with or to check."""
        return Tokenizer(self._history.checkpoint)

    def fix(self, *codes: str) -> list[str]:
        """Mend findings, and return a line on each: what was done, what that causes, and the other choices.

        Args:
            codes: With none, every safe fix is applied: those that change the IDs of no text and no prompt.
                A code gets its first choice, safe or not, and "CODE:NAME" another. One that is unknown or
                has no fix raises InspectorError.
        """
        from inspector.editing.fixes import applying

        fixed = finish(applying.fix(self._history, codes))
        self._history = fixed.history
        return fixed.messages

    def take_from(self, source: Tokenizer | StrPath) -> list[str]:
        """Bring a GGUF into line with its `source`. Return a line on each aspect that differed: done, or why not."""
        from inspector.editing import from_source

        self._history, notes = finish(from_source.take_all(self._history, opened(source)._checkpoint))
        return notes

    def set_role(self, role: str, token: str | int | None) -> None:
        """Give a role to a token, which makes it special.

        Args:
            role: "bos", "eos", "pad", "unk", "sep", "cls" or "mask", or a model's own key, such as "image_token".
            token: One that the tokenizer has, or None to clear the role.
        """
        self._apply(edits.SetRole(role, token))

    def add_stop(self, token: str | int) -> None:
        """Make generation stop at `token` too."""
        self._apply(edits.AddStop(token))

    def remove_stop(self, token: str | int) -> None:
        """Let generation go on past `token`."""
        self._apply(edits.RemoveStop(token))

    def set_automatic(self, *, bos: bool | None = None, eos: bool | None = None) -> None:
        """Switch what encoding with special tokens adds.

        Args:
            bos: Whether BOS goes before each text. None leaves it as it is.
            eos: Whether EOS goes after each text. None leaves it as it is.
        """
        switches = {"bos": bos, "eos": eos}
        self._apply(*(edits.SetAutomatic(role, bool(on)) for role, on in switches.items() if on is not None))

    def set_padding_side(self, side: str) -> None:
        """Pad batches on this `side`: "left" or "right"."""
        self._apply(edits.SetPaddingSide(side))

    def set_template(self, text: str, *, name: str = "default") -> None:
        """Replace a chat template in every file that has a copy, or add one.

        Args:
            text: The Jinja template.
            name: Which of several, such as "tool_use".
        """
        self._apply(edits.SetTemplate(text, name))

    def rename(self, old: str | int, new: str) -> None:
        """Give a reserved or an added token another text. It keeps its ID, and templates that write it follow.

        Args:
            old: The token.
            new: A text that is no token yet.
        """
        self._apply(edits.Rename(old, new))

    def set_flags(self, token: str | int, **flags: bool) -> None:
        """Change how an added token is matched.

        Args:
            token: The token.
            flags: Any of special, lstrip, rstrip, single_word and normalized.
        """
        self._apply(edits.SetFlags(token, flags))

    def add_token(self, text: str, *, special: bool = True) -> None:
        """Add a token, with the next free ID. Where the weights lie beside it, it gets a row, spare or new.

        Args:
            text: A text that is no token yet.
            special: Whether it is a control token, as opposed to a word.
        """
        from inspector.editing.surgery import AddToken

        self._apply(AddToken(text, special))

    def prune(
        self,
        paths: StrPath | Iterable[StrPath] = (),
        *,
        vocab_size: int | None = None,
        field: str | None = None,
        encoding: str | None = None,
        header: bool = True,
    ) -> None:
        """Take out the tokens that a corpus needs least, with their rows. The others are numbered anew.

        Args:
            paths: The corpus: files, folders and globs. With none, the tokens that the model ranks last go.
            vocab_size: How many tokens to keep. With none, those that the corpus uses.
            field: As in `train`.
            encoding: As in `train`.
            header: As in `train`.
        """
        from inspector.editing import from_corpus

        corpus = corpus_of(paths, field, encoding, header=header)
        self._take(finish(from_corpus.pruning(self._history.checkpoint, corpus, vocab_size)))

    def extend(
        self,
        paths: StrPath | Iterable[StrPath],
        *,
        new_merges: int = 1000,
        field: str | None = None,
        encoding: str | None = None,
        header: bool = True,
    ) -> None:
        """Go on training a BPE tokenizer, and give the new tokens rows. Every old ID keeps its meaning.

        Args:
            paths: The corpus: files, folders and globs.
            new_merges: How many merges to add.
            field: As in `train`.
            encoding: As in `train`.
            header: As in `train`.
        """
        from inspector.editing import from_corpus

        corpus = corpus_of(paths, field, encoding, header=header)
        self._take(finish(from_corpus.extension(self._history.checkpoint, corpus, new_merges)))

    def _take(self, proposal: "Proposal") -> None:
        self._apply(proposal.edit)
        _warn(proposal.notes)

    def remove_token(self, token: str | int) -> None:
        """Remove `token`, which must be the added one with the highest ID."""
        self._apply(edits.RemoveToken(token))

    def clear_stored(self, *settings: str) -> None:
        """Take `settings` out of tokenizer.json: "truncation", "padding" or "dropout". With none, all three."""
        self._apply(*map(edits.ClearStored, settings or edits.STORED_SETTINGS))

    def set_split_name(self, name: str) -> None:
        """In a GGUF, set the `name` by which llama.cpp splits text, such as "llama-bpe"."""
        self._apply(edits.SetSplitName(name))

    def set_token_type(self, token: str | int, type: str) -> None:
        """In a GGUF, change a token's type.

        Args:
            token: The token.
            type: "normal", "unknown", "control", "user_defined", "unused" or "byte".
        """
        self._apply(edits.SetTokenType(token, type))

    def undo(self) -> None:
        """Take back the last edit, if there is one."""
        self._history = self._history.undone()

    def redo(self) -> None:
        """Make again the edit that was last undone, if there is one."""
        self._history = self._history.redone()

    def save(self, path: StrPath) -> None:
        """Write the edited checkpoint. Whatever is replaced goes to a backup, which the logger "inspector" names.

        Args:
            path: A folder, or for a GGUF a file. If it is the source itself, only the files that change are
                written, and nothing at all if any has changed on disk since it was opened. Edits that
                change the weights need a new folder, which becomes a whole model.
        """
        from inspector.editing import saving

        saved = finish(saving.carry_out(finish(saving.plan(self._history, Path(path)))))
        self._history = saved.history
        _warn(saved.messages[1:])


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        logging.getLogger("inspector").warning("%s", harmless(note))


def edit(source: Tokenizer | StrPath, *, preset: str | None = None) -> Editor:
    """Open a checkpoint for editing, even one with a broken merge.

    Args:
        source: A Tokenizer, or a file, a folder, a library name or a hub ID.
        preset: As in `load`. A Tokenizer keeps the one that it was opened with.
    """
    from inspector.editing import history

    checkpoint = (
        source._checkpoint if isinstance(source, Tokenizer) else catalog.read(source, preset, lenient=True)
    )
    return Editor(finish(history.begin(checkpoint)))
