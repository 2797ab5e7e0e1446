"""Tokens out of the window and back in: copying, exporting, and decoding pasted IDs."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from inspector.analysis import export, web_page
from inspector.analysis.id_lists import parse_ids
from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted
from inspector.engine.encoding import Encoding, sliced
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import to_text
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.controls import basics, clipboard
from inspector.gui.jobs import in_one_step
from inspector.gui.session import Session
from inspector.gui.tokens import painting
from inspector.gui.tokens.token_text import TokenText

_FORMATS: dict[str, Callable[[Checkpoint, str, Encoding], Iterator[str]]] = {
    "JSON": lambda checkpoint, _text, encoding: export.as_json(checkpoint, [encoding]),
    "CSV": lambda checkpoint, _text, encoding: export.as_csv(checkpoint, [encoding]),
    "HTML": web_page.as_html,
}


def _decoded(pipeline: Pipeline, ids: list[int], parse_special: bool) -> tuple[str, str]:
    """Return the text of the IDs, and a message about them."""
    text = to_text(pipeline.decode_bytes(ids))
    again = pipeline.encode(text, parse_special=parse_special).ids.tolist()
    message = f"Decoded {counted(len(ids), 'ID')}."
    if again != ids:
        place = next(
            (at for at, pair in enumerate(zip(ids, again, strict=False)) if pair[0] != pair[1]),
            min(len(ids), len(again)),
        )
        message += (
            f" The tokenizer would not split this text that way: it gives the {counted(len(again), 'token')} shown, "
            f"which differ from number {place + 1:,} on."
        )
    return text, message


class Transfer(QObject):
    def __init__(self, parent: QWidget, session: Session, pane: TokenText) -> None:
        super().__init__(parent)
        self._widget, self._session, self._pane, self._document = parent, session, pane, pane.source
        self._jobs = session.new_jobs()
        self.copy_menu, self.export_menu = QMenu("&Copy", parent), QMenu("&Export", parent)
        basics.add_action(self.copy_menu, "Copy &IDs", self.copy_ids, "Ctrl+Shift+C")
        basics.add_action(
            self.copy_menu, "Copy &Tokens", lambda: self._copy(export.as_token_list, "token"), "Ctrl+Shift+T"
        )
        for name in _FORMATS:
            basics.add_action(self.export_menu, f"&{name}…", partial(self._export, name))
        basics.add_action(self.export_menu, "&PNG of the text in view…", self._export_picture)

    def _checkpoint(self) -> Checkpoint | None:
        """Return the tokenizer if its tokens are complete, and otherwise say why not."""
        if self._document.settled and len(self._document.encoding):
            return self._session.checkpoint
        self._session.told.emit(f"There are no tokens to take yet. {self._document.empty_message}")
        return None

    def copy_ids(self) -> None:
        self._copy(export.as_id_list, "ID")

    def _copy(self, exporter: export.Exporter, noun: str) -> None:
        if not (checkpoint := self._checkpoint()):
            return
        selection, tokens = self._document.selection, self._document.encoding
        chosen = selection.start < selection.end
        part: Encoding = sliced(tokens, selection.tokens.start, selection.tokens.stop) if chosen else tokens

        def done(text: str) -> None:
            clipboard.copy(text)
            self._session.told.emit(
                f"Copied {counted(len(part), noun)} of the {'selection' if chosen else 'text'}."
            )

        self._jobs.start(in_one_step(lambda: "".join(exporter(checkpoint, [part]))), done)

    def _export(self, name: str) -> None:
        text, encoding = self._document.text, self._document.encoding
        if (checkpoint := self._checkpoint()) and (
            path := dialogs.choose_target(self._widget, f"Export {name}", f"tokens.{name.lower()}")
        ):
            parts = (
                part.encode("utf-8", "backslashreplace")
                for part in _FORMATS[name](checkpoint, text, encoding)
            )
            self._session.write({path: parts}, f"Exported {counted(len(encoding), 'token')} to {path}.")

    def _export_picture(self) -> None:
        if self._checkpoint() and (path := dialogs.choose_target(self._widget, "Export PNG", "tokens.png")):
            self._session.write(
                {path: painting.png(self._pane.picture())}, f"Exported the text in view to {path}."
            )

    def ask_for_ids(self) -> None:
        explanation = (
            "Paste token IDs, such as [15496, 995]. Their text replaces yours, which Undo brings back."
        )
        dialogs.TextDialog(self._widget, "Decode IDs", explanation, "Decode", self._decode).open()

    def paste_ids(self) -> None:
        try:
            self._decode(QGuiApplication.clipboard().text())
        except InspectorError as error:
            self._session.problem.emit(error)

    def _decode(self, listed: str) -> None:
        pipeline, parse_special = self._document.pipeline, self._document.parse_special
        ids = parse_ids(listed)
        if not ids or pipeline is None:
            raise InspectorError(
                "There are no IDs here. Give whole numbers with spaces or commas between them."
            )
        pipeline.checked_ids(ids)

        def done(result: tuple[str, str]) -> None:
            self._document.set_text(result[0])
            self._session.page_requested.emit("inspect")
            self._session.told.emit(result[1])

        self._jobs.start(in_one_step(lambda: _decoded(pipeline, ids, parse_special)), done)
