"""Exact text through the clipboard. Qt's plain text loses invalid bytes and a leading U+FEFF."""

from contextlib import suppress

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QClipboard, QGuiApplication

from inspector.engine.text import to_bytes, to_text

_EXACT = "application/x-token-inspector-text"


def mime_for(text: str) -> QMimeData:
    mime = QMimeData()
    mime.setText(to_bytes(text).decode("utf-8", "replace"))
    mime.setData(_EXACT, text.encode("utf-8", "surrogatepass"))
    return mime


def text_in(mime: QMimeData) -> str:
    if mime.hasFormat(_EXACT):
        with suppress(UnicodeError):
            return bytes(mime.data(_EXACT).data()).decode("utf-8", "surrogatepass")
    # Where the system offers the bytes themselves, they have not been through Qt's conversions.
    for kind in ("text/plain;charset=utf-8", "text/plain"):
        if mime.hasFormat(kind) and (data := bytes(mime.data(kind).data())):
            return to_text(data)
    return mime.text()


def copy(text: str) -> None:
    QGuiApplication.clipboard().setMimeData(mime_for(text))


def release() -> None:
    """Leave only plain text behind. Data that Python made would be freed after Python has gone, and crash."""
    board = QGuiApplication.clipboard()
    for mode in (QClipboard.Mode.Clipboard, QClipboard.Mode.Selection)[: 1 + board.supportsSelection()]:
        if (mime := board.mimeData(mode)) is not None and mime.hasFormat(_EXACT):
            board.setText(mime.text(), mode)
