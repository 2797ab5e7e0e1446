"""Exact text through the clipboard. Qt's plain text loses invalid bytes and a leading U+FEFF."""

from contextlib import suppress

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QClipboard, QGuiApplication

from inspector.engine.text import to_bytes, to_text

_EXACT_FORMAT = "application/x-token-inspector-text"


def mime_for(text: str) -> QMimeData:
    """Return the text in two formats: plain for other programs, and exact for this one."""
    mime = QMimeData()
    mime.setText(to_bytes(text).decode("utf-8", "replace"))
    mime.setData(_EXACT_FORMAT, text.encode("utf-8", "surrogatepass"))
    return mime


def text_in(mime: QMimeData) -> str:
    """Return pasted or dropped text, from the most exact format that is on offer."""
    if mime.hasFormat(_EXACT_FORMAT):
        with suppress(UnicodeError):
            return bytes(mime.data(_EXACT_FORMAT).data()).decode("utf-8", "surrogatepass")
    # Where the system offers the bytes themselves, they have not been through Qt's conversions.
    for kind in ("text/plain;charset=utf-8", "text/plain"):
        if mime.hasFormat(kind) and (data := bytes(mime.data(kind).data())):
            return to_text(data)
    return mime.text()


def copy(text: str) -> None:
    QGuiApplication.clipboard().setMimeData(mime_for(text))


def release() -> None:
    """Leave only plain text on the clipboard. Call this before the program exits.

    Qt would free a QMimeData that Python made after the interpreter has shut down, and crash.
    """
    clipboard = QGuiApplication.clipboard()
    modes = [QClipboard.Mode.Clipboard]
    if clipboard.supportsSelection():
        modes.append(QClipboard.Mode.Selection)
    for mode in modes:
        mime = clipboard.mimeData(mode)
        if mime is not None and mime.hasFormat(_EXACT_FORMAT):
            clipboard.setText(mime.text(), mode)
