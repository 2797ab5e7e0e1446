"""What only a GGUF holds: the name of its split, and a type for each token."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from inspector.display import harmless, quoted
from inspector.editing.edits import SetSplitName, SetTokenType
from inspector.editing.fixes.fix import is_gguf
from inspector.editing.gguf_draft import TOKEN_TYPES
from inspector.errors import InspectorError
from inspector.formats.gguf import bpe, header
from inspector.formats.gguf.tokenizer import PREFIX
from inspector.formats.sentencepiece.scored_pieces import PieceType
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.editing.token_chooser import TokenChooser
from inspector.gui.editing.token_edits import edit_token
from inspector.gui.jobs import Jobs, in_one_step
from inspector.gui.pages.summary.section import Section, link, note, with_tools
from inspector.gui.session import Opened, Session

_TYPE_NAMES = {kind.value: kind.name.lower() for kind in PieceType}


class _Keys(NamedTuple):
    """The values as the file has them, before llama.cpp's own rules."""

    split_name: str | None  # None if this kind of tokenizer has no use for one
    types: list[str]  # by ID


def _read_keys(path: Path, edited_header: bytes | None) -> _Keys:
    parsed = header.parse(edited_header, path.name) if edited_header else header.read_header(path)[0]
    values = parsed.values
    has_split = values.get(PREFIX + "model") in bpe.KINDS
    return _Keys(
        split_name=str(values.get(PREFIX + "pre", "")) if has_split else None,
        types=[_TYPE_NAMES.get(kind, str(kind)) for kind in values.get(PREFIX + "token_type", ())],
    )


class GgufSection(Section):
    """It is hidden for any other format."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "GGUF", "What llama.cpp reads besides the tokens and their roles")
        self._keys: _Keys | None = None
        self._reading = Jobs(self)
        self._reading.failed.connect(self._show_error)

    def refresh(self) -> None:
        checkpoint = self.session.checkpoint
        origin = checkpoint.origin if checkpoint and is_gguf(checkpoint) else None
        self.setHidden(origin is None)
        self._reading.cancel()
        if origin is None:
            return
        if not self.session.keeps_place:
            self._show_keys(None)
        state = self.session.editing.state
        edited = state.history.current.documents.get(origin.main.name) if state and state.opened else None
        self._reading.start(in_one_step(partial(_read_keys, origin.main, edited)), self._show_keys)

    def _show_keys(self, keys: _Keys | None) -> None:
        self._keys = keys
        super().refresh()

    def _show_error(self, error: InspectorError) -> None:
        self.show_content(basics.label(harmless(str(error)), "bad", wrap=True))

    def describe(self, opened: Opened) -> QWidget:
        keys = self._keys
        if keys is None:
            return note("Reading the header…")
        form = forms.Form()
        if keys.split_name is not None:
            change = link("Change…", "Change the split name", partial(self._ask_for_split, keys.split_name))
            name = basics.label(harmless(keys.split_name) or "none", wrap=True)
            form.add("Split name", with_tools(name, change), "tokenizer.ggml.pre: how llama.cpp splits text")
        counts = ", ".join(f"{count:,} {name}" for name, count in Counter(keys.types).most_common())
        change = link("Change one…", "Change a token's type", partial(self._choose_token, opened, keys))
        types = basics.label(harmless(counts) or "none are given", wrap=True)
        form.add("Token types", with_tools(types, change), "A control token is special: it is not printed.")
        return form

    def _ask_for_split(self, current: str) -> None:
        dialogs.ask_for_line(
            self,
            "Split name",
            "Choose one of the names that llama.cpp knows. Another split gives other IDs.",
            lambda name: self.session.editing.apply([SetSplitName(name.strip())]),
            choices=sorted(bpe.known_splits()),
            text=current,
        )

    def _choose_token(self, opened: Opened, keys: _Keys) -> None:
        def ask_for_type(token_id: int) -> None:
            dialogs.ask_for_line(
                self,
                "Token type",
                f"The type of {quoted(opened.pipeline.vocabulary.spelling(token_id))}:",
                lambda name: edit_token(self.session, token_id, partial(SetTokenType, type_name=name)),
                choices=TOKEN_TYPES,
                text=keys.types[token_id] if token_id < len(keys.types) else "normal",
            )

        TokenChooser(self, self.session, opened, "Change the type of", ask_for_type).open()
