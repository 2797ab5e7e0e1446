import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QLabel, QTabBar, QWidget

from inspector.gui.startup import PAGES


def views(app, name):
    """Show each tab of a page in turn."""
    app.window.resize(1000, 650)
    app.window.show_page(name)
    app.settle()
    yield
    for tabs in app.window.page(name).findChildren(QTabBar):
        for index in [*range(1, tabs.count()), 0]:
            tabs.setCurrentIndex(index)
            app.settle()
            yield


def controls(window):
    usable = (each for each in window.findChildren(QWidget) if each.isVisible() and each.isEnabled())
    focusable = (
        each for each in usable if each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy()
    )
    return [
        each
        for each in focusable
        if not isinstance(each.parent(), QAbstractSpinBox) and not isinstance(each, QLabel)
    ]


@pytest.mark.parametrize("name", PAGES)
def test_every_control_fits_has_a_name_and_is_reached_by_tab(app, name):
    for _ in views(app, name):
        assert (app.window.width(), app.window.height()) == (1000, 650)
        assert app.window.tabs.tabRect(len(PAGES) - 1).right() <= app.window.tabs.width()
        reached = set()
        for _ in range(150):
            app.window.focusNextChild()
            reached.add(QApplication.focusWidget())
        for control in controls(app.window):
            assert control.accessibleName() or (isinstance(control, QAbstractButton) and control.text()), (
                control
            )
            in_group = (
                isinstance(control, QAbstractButton) and control.group()
            )  # The arrow keys move within it.
            assert control in reached or in_group, control.accessibleName()
