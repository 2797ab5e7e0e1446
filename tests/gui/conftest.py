import gc

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from shiboken6 import Shiboken

from inspector.gui.editing.save_dialog import SaveDialog
from inspector.gui.figure_dialog import FigureDialog
from inspector.gui.settings import Store
from inspector.gui.startup import Request
from inspector.gui.window import Window


class Driver:
    """A real window, and the ways in which a user works it."""

    def __init__(self, qtbot, **request):
        self.bot, self.window = qtbot, Window(Store.for_user(), Request(**request))
        self.session, self.inspect = self.window.session, self.window.inspect
        self.document, self.pane = self.session.document, self.inspect.text
        self.window.resize(1280, 800)
        self.window.show()
        self.window.activateWindow()
        qtbot.waitUntil(self.window.isActiveWindow)
        self.settle()

    def settle(self):
        QApplication.processEvents()
        self.bot.waitUntil(lambda: not self.window.busy, timeout=60_000)
        QApplication.processEvents()

    def show(self, text):
        self.document.set_text(text)
        self.settle()

    def drop(self, path, wait=True):
        mime = QMimeData()
        mime.setUrls([QUrl.fromLocalFile(str(path))])
        assert not self.pane.canInsertFromMimeData(mime)
        buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        self.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, mime, *buttons))
        if wait:
            self.settle()

    def menu(self, title):
        actions = [
            a for a in self.window.findChildren(QAction) if a.text().replace("&", "").split("\t")[0] == title
        ]
        next(action for action in actions if not action.menu()).trigger()
        self.settle()

    @property
    def figure_dialog(self):
        return next(each for each in self.window.findChildren(FigureDialog) if each.isVisible())

    def save_figure(self):
        """Press Save in the export dialog that is open."""
        self.figure_dialog.accept()
        self.settle()

    def press(self, keys):
        """Press a combination such as "Ctrl+K" in whatever has the focus."""
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))
        self.settle()

    @property
    def save_dialog(self):
        return next((each for each in self.window.findChildren(SaveDialog) if each.isVisible()), None)

    def save(self, item="Save…"):
        """Choose the item of the File menu, and press Save in its dialog."""
        self.menu(item)
        self.save_dialog.save.click()
        self.settle()

    @property
    def ids(self):
        return self.document.encoding.ids.tolist()

    @property
    def message(self):
        return self.window.message.message.text()


@pytest.fixture
def launch(qtbot):
    drivers = []

    def launch(**request):
        drivers[:] = [each for each in drivers if Shiboken.isValid(each.window)]
        drivers.append(Driver(qtbot, **request))
        return drivers[-1]

    yield launch
    while drivers:
        if Shiboken.isValid(window := drivers.pop().window):
            window.shut_down()
            window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()


@pytest.fixture
def app(launch):
    return launch()


@pytest.fixture
def answer(monkeypatch):
    """Answer the next questions with this choice. The list that it returns collects them."""

    def answer(choice):
        asked = []

        def ask(_parent, _title, question, *choices):
            assert choice in (None, *choices)
            asked.append(question)
            return choice

        monkeypatch.setattr("inspector.gui.dialogs.ask", ask)
        return asked

    return answer


@pytest.fixture
def choose(monkeypatch):
    """Answer the next file dialogs with this path."""

    def choose(path):
        for name in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(f"PySide6.QtWidgets.QFileDialog.{name}", lambda *_: (str(path), ""))
        monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getOpenFileNames", lambda *_: ([str(path)], ""))
        monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getExistingDirectory", lambda *_: str(path))

    return choose
