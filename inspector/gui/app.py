"""The Qt application around the window."""

import os
import signal
import sys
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

_POLL_MS = 50
_SIGNAL_CHECK_MS = 250


def _connect_to_display() -> QApplication:
    """Create the application. If Qt cannot reach a display, give advice and exit.

    Qt aborts the process then, and raises nothing, so the advice has to come from its message handler.
    """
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
    return application


def start_qt() -> QApplication:
    application = _connect_to_display()
    application.setApplicationName("Token Inspector")
    # Qt reports every font that it passes over on the way to one that has a script.
    QLoggingCategory.setFilterRules("qt.text.font.db=false")
    application.setStyle("Fusion")
    font = application.font()
    font.setPointSizeF(max(font.pointSizeF(), 10))
    application.setFont(font)
    # A worker thread hands the GIL back fifty times as often as by default, so the window stays responsive.
    sys.setswitchinterval(0.0001)
    return application


def catch_exceptions(window: Window) -> None:
    """Show an unexpected exception in a dialog, and save the user's text in case worse follows."""

    def report(_kind: type[BaseException], error: BaseException, _traceback: TracebackType | None) -> None:
        dialogs.report_crash(window, error)
        window.restorer.save()

    sys.excepthook = report


def _run_until_idle(application: QApplication, window: Window) -> list[BaseException]:
    """Run until the window has all its results, or something goes wrong. Return what went wrong."""
    problems: list[BaseException] = []
    window.session.problem.connect(problems.append)
    sys.excepthook = lambda _kind, error, _traceback: problems.append(error)
    idle_polls = 0

    def poll() -> None:
        nonlocal idle_polls
        idle_polls = 0 if window.busy else idle_polls + 1
        # Waiting for a second idle poll gives the layouts time to take in the last results.
        if problems or idle_polls >= 2:
            application.exit()

    timer = QTimer(window, interval=_POLL_MS)
    timer.timeout.connect(poll)
    timer.start()
    application.exec()
    return problems


def _take_screenshot(application: QApplication, window: Window, path: Path) -> None:
    problems = _run_until_idle(application, window)
    picture = painting.png(window.grab())
    window.close()
    if problems:
        raise problems[0]
    if window.session.document.problem:
        raise InspectorError(window.session.document.problem)
    outputs.refuse_inputs([path], window.session.inputs)
    outputs.write_files({path: picture})


def _close_on_signals(window: Window) -> None:
    """Make Ctrl+C in the terminal, or a request to terminate, close the window in the usual way."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    # Python handles a signal only while it runs, and an idle event loop never calls it.
    heartbeat = QTimer(window, interval=_SIGNAL_CHECK_MS)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()


def run(request: Request) -> int:
    """Show the window until it is closed, or until its screenshot is taken. Return the exit status."""
    application = start_qt()
    # A screenshot must not depend on the user's settings, nor change them.
    store = Store(folder=None) if request.screenshot else Store.for_user()
    window = Window(store, request)
    window.show()
    if request.screenshot:
        _take_screenshot(application, window, request.screenshot)
        return 0
    catch_exceptions(window)
    _close_on_signals(window)
    return application.exec()
