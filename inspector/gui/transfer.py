"""Tokens out of the window and back in: copying, exporting, and decoding pasted IDs."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from inspector.analysis import export, web_page
from inspector.analysis.id_lists import IGNORED_LABEL, ignored_note, parse_labels
from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted
from inspector.engine.encoding import Encoding, sliced
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import to_text
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.controls import basics, clipboard, exporting
from inspector.gui.jobs import in_one_step
from inspector.gui.session import Session
from inspector.gui.tokens.card_style import cards_figure
from inspector.gui.tokens.token_text import TokenText

_FORMATS: dict[str, Callable[[Checkpoint, str, Encoding], Iterator[str]]] = {
    "JSON": lambda checkpoint, _text, encoding: export.as_json(checkpoint, [encoding]),
    "CSV": lambda checkpoint, _text, encoding: export.as_csv(checkpoint, [encoding]),
    "HTML": web_page.as_html,
}


def _first_difference(first: list[int], second: list[int]) -> int:
    """Return the first index at which two lists differ, or at which the shorter one ends."""
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))


def _decoded(pipeline: Pipeline, ids: list[int], parse_special: bool) -> tuple[str, str]:
    """Return the text of the IDs, and a message about them."""
    text = to_text(pipeline.decode_bytes(ids))
    reencoded = pipeline.encode(text, parse_special=parse_special).ids.tolist()
    message = f"Decoded {counted(len(ids), 'ID')}."
    if reencoded != ids:
        message += (
            " The tokenizer would not split this text that way: "
            f"it gives the {counted(len(reencoded), 'token')} shown, "
            f"which differ from number {_first_difference(ids, reencoded) + 1:,} on."
        )
    return text, message


class Transfer(QObject):
    """The Copy and Export menus for a text pane's tokens, and the decoding of IDs into that pane."""

    def __init__(self, parent: QWidget, session: Session, pane: TokenText) -> None:
        super().__init__(parent)
        self._widget = parent
        self._session = session
        self._document = pane.source
        self._jobs = session.new_jobs()

        self.copy_menu = QMenu("&Copy", parent)
        basics.add_action(self.copy_menu, "Copy &IDs", self.copy_ids, "Ctrl+Shift+C")
        basics.add_action(self.copy_menu, "Copy &Tokens", self._copy_tokens, "Ctrl+Shift+T")

        self.export_menu = QMenu("&Export", parent)
        for name in _FORMATS:
            basics.add_action(self.export_menu, f"&{name}…", partial(self._export, name))
        self.export_menu.addSeparator()
        basics.add_action(self.export_menu, "&Figure of the Text…", pane.export)
        basics.add_action(self.export_menu, "Figure of the C&ards…", self._export_cards)

    def _checkpoint_if_ready(self) -> Checkpoint | None:
        """Return the tokenizer if its tokens are complete, and otherwise say why not."""
        if self._document.settled and len(self._document.encoding):
            return self._session.checkpoint
        self._session.told.emit(f"There are no tokens to take yet. {self._document.empty_message}")
        return None

    def copy_ids(self) -> None:
        self._copy(export.as_id_list, "ID")

    def _copy_tokens(self) -> None:
        self._copy(export.as_token_list, "token")

    def _copy(self, exporter: export.Exporter, noun: str) -> None:
        """Copy the selected tokens, or all of them if nothing is selected."""
        checkpoint = self._checkpoint_if_ready()
        if checkpoint is None:
            return
        selection = self._document.selection
        if selection.start < selection.end:
            encoding = sliced(self._document.encoding, selection.tokens.start, selection.tokens.stop)
            scope = "selection"
        else:
            encoding = self._document.encoding
            scope = "text"

        def done(text: str) -> None:
            clipboard.copy(text)
            self._session.told.emit(f"Copied {counted(len(encoding), noun)} of the {scope}.")

        self._jobs.start(in_one_step(lambda: "".join(exporter(checkpoint, [encoding]))), done)

    def _export(self, name: str) -> None:
        checkpoint = self._checkpoint_if_ready()
        if checkpoint is None:
            return
        text = self._document.text
        encoding = self._document.encoding
        if path := dialogs.choose_target(self._widget, f"Export {name}", f"tokens.{name.lower()}"):
            parts = _FORMATS[name](checkpoint, text, encoding)
            content = (part.encode("utf-8", "backslashreplace") for part in parts)
            self._session.write({path: content}, f"Exported {counted(len(encoding), 'token')} to {path}.")

    def _export_cards(self) -> None:
        figure = cards_figure(self._document, self._session.tokenizer_name, ids_only=False)
        exporting.request(self._session, figure)

    def ask_for_ids(self) -> None:
        explanation = (
            "Paste token IDs, such as [15496, 995]. Their text replaces yours, which Undo brings back."
        )
        dialog = dialogs.TextDialog(
            self._widget, "Decode IDs", explanation, verb="Decode", action=self._decode
        )
        dialog.open()

    def paste_ids(self) -> None:
        try:
            self._decode(QGuiApplication.clipboard().text())
        except InspectorError as error:
            self._session.problem.emit(error)

    def _decode(self, listed: str) -> None:
        pipeline = self._document.pipeline
        parse_special = self._document.parse_special
        labels = parse_labels(listed)
        ids = [label for label in labels if label != IGNORED_LABEL]
        if not ids or pipeline is None:
            raise InspectorError(
                "There are no IDs here. Give whole numbers with spaces or commas between them."
            )
        pipeline.checked_ids(ids)  # An unknown ID is refused here, while the dialog can still show why.

        def done(result: tuple[str, str]) -> None:
            text, message = result
            if len(ids) < len(labels):
                message += f" {ignored_note(len(labels) - len(ids))}"
            self._document.set_text(text)
            self._session.page_requested.emit("inspect")
            self._session.told.emit(message)

        self._jobs.start(in_one_step(lambda: _decoded(pipeline, ids, parse_special)), done)
