"""The Qt application around the window."""

import gc
import os
import signal
import sys
from collections import deque
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import (
    QLoggingCategory,
    QMessageLogContext,
    QTimer,
    QtMsgType,
    qInstallMessageHandler,
)
from PySide6.QtWidgets import QApplication

from inspector import outputs
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.settings import Store
from inspector.gui.startup import LIBRARY_ADVICE, Request
from inspector.gui.tokens import painting
from inspector.gui.window import Window


def start_qt() -> QApplication:
    """Qt aborts the process when it cannot reach a display, so the advice is given from its last message."""
    messages: list[str] = []

    def listen(kind: QtMsgType, _context: QMessageLogContext, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            reasons = "\n  ".join(messages or [message])
            advice = (
                f"Check that the display is running and that Qt's libraries are installed. {LIBRARY_ADVICE}"
            )
            print(f"token-inspector: Qt cannot start:\n  {reasons}\n{advice}", file=sys.stderr, flush=True)
            os._exit(2)
        messages.append(message)

    previous = qInstallMessageHandler(listen)
    application = QApplication(["token-inspector"])
    qInstallMessageHandler(previous)
    application.setApplicationName("Token Inspector")
    # Qt reports every font that it passes over on the way to one that has a script.
    QLoggingCategory.setFilterRules("qt.text.font.db=false")
    application.setStyle("Fusion")
    font = application.font()
    font.setPointSizeF(max(font.pointSizeF(), 10))
    application.setFont(font)
    # A worker that stays in Python then hands the GIL back fifty times as often.
    sys.setswitchinterval(0.0001)
    # A full collection stops every thread for some 60 ms, and reading one vocabulary would set off several.
    gc.set_threshold(50_000)
    return application


def catch_exceptions(window: Window) -> None:
    def report(_kind: type[BaseException], error: BaseException, _traceback: TracebackType | None) -> None:
        dialogs.report_crash(window, error)
        window.restorer.save()

    sys.excepthook = report


def _take_screenshot(application: QApplication, window: Window, path: Path) -> None:
    problems: list[BaseException] = []
    window.session.problem.connect(problems.append)
    sys.excepthook = lambda _kind, error, _traceback: problems.append(error)
    timer = QTimer(window, interval=50)
    # The second quiet tick gives the layouts time to take in the last results.
    ticks = deque([True, True], maxlen=2)

    def tick() -> None:
        ticks.append(window.busy)
        if problems or not any(ticks):
            application.exit()

    timer.timeout.connect(tick)
    timer.start()
    application.exec()
    picture = painting.png(window.grab())
    window.close()
    if problems or window.session.document.problem:
        raise problems[0] if problems else InspectorError(window.session.document.problem)
    outputs.refuse_inputs([path], window.session.inputs)
    outputs.write_files({path: picture})


def run(request: Request) -> int:
    application = start_qt()
    # A screenshot must not depend on the user's settings, nor change them.
    window = Window(Store(None) if request.screenshot else Store.for_user(), request)
    window.show()
    if request.screenshot:
        _take_screenshot(application, window, request.screenshot)
        return 0
    catch_exceptions(window)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    # Python handles a signal only when it next runs.
    heartbeat = QTimer(window, interval=250)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    return application.exec()
