import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QLabel, QTabBar, QWidget

from inspector.gui.startup import PAGES

SMALLEST_WINDOW = (1000, 650)
TAB_PRESSES = 150  # more than any view has controls


def views(app, name):
    """Show each tab of a page in turn."""
    app.window.resize(*SMALLEST_WINDOW)
    app.window.show_page(name)
    app.settle()
    yield
    if name == "data":  # Most of its controls appear only once it has rows.
        app.window.page(name).prompt.button.click()
        app.settle()
        yield
    for tabs in app.window.page(name).findChildren(QTabBar):
        for index in [*range(1, tabs.count()), 0]:
            tabs.setCurrentIndex(index)
            app.settle()
            yield


def is_control(widget):
    """Say whether a widget takes the keyboard itself. Labels, and the field inside a spin box, do not count."""
    if not (widget.isVisible() and widget.isEnabled()):
        return False
    if isinstance(widget, QLabel) or isinstance(widget.parent(), QAbstractSpinBox):
        return False
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and not widget.focusProxy()


def controls(window):
    return [widget for widget in window.findChildren(QWidget) if is_control(widget)]


def assert_the_window_fits(window):
    assert (window.width(), window.height()) == SMALLEST_WINDOW
    assert not window.stack.overflows
    assert window.sidebar.verticalScrollBar().maximum() == 0


def assert_every_control_has_a_name(window):
    for control in controls(window):
        has_text = isinstance(control, QAbstractButton) and control.text()
        assert control.accessibleName() or has_text, control


def assert_tab_reaches_every_control(window):
    reached = set()
    for _ in range(TAB_PRESSES):
        window.focusNextChild()
        reached.add(QApplication.focusWidget())
    for control in controls(window):
        # Tab reaches one button of a group, and the arrow keys move within it.
        in_group = isinstance(control, QAbstractButton) and control.group()
        assert control in reached or in_group, control.accessibleName()


@pytest.mark.parametrize("name", PAGES)
def test_every_control_fits_has_a_name_and_is_reached_by_tab(app, name):
    # The three checks share one test because showing every view is what takes the time.
    for _ in views(app, name):
        assert_the_window_fits(app.window)
        assert_tab_reaches_every_control(app.window)
        assert_every_control_has_a_name(app.window)
