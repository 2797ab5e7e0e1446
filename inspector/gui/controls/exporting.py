"""The ways from a chart or a token view to the dialog that exports it as a figure."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QWidget

from inspector.gui.controls import basics
from inspector.gui.figures.figure import Figure
from inspector.gui.session import Session

MENU_TEXT = "Export Figure…"


def button(export: Callable[[], object]) -> QToolButton:
    widget = basics.tool_button("Export figure…", export, "link")
    widget.setToolTip("Save this as SVG, PDF or PNG, with a title and a size of your choice.")
    return widget


def add_context_menu(view: QWidget, export: Callable[[], object]) -> None:
    basics.add_action(view, MENU_TEXT, export)
    view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)


def request(session: Session, figure: Figure | None) -> None:
    """Open the dialog for a view's figure. A view that is empty has none."""
    if figure is None:
        session.told.emit("There is nothing to export here yet.")
    else:
        session.figure_requested.emit(figure)
