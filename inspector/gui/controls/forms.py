"""Labelled fields. Each has an accessible name, and none takes the wheel from the page around it."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QSlider,
    QSpinBox,
    QToolButton,
    QWidget,
)

from inspector.gui.controls import basics


class Choice(QComboBox):
    """A drop-down list whose entries stand for Python values."""

    def __init__(self, choices: Mapping[str, Any], changed: Callable[[], object]) -> None:
        """`choices` maps what is shown to the value."""
        super().__init__()
        self._values: list[Any] = []
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.setMaxVisibleItems(20)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.offer(choices)
        self.currentIndexChanged.connect(lambda _index: changed())

    def offer(self, choices: Mapping[str, Any], chosen: Any = None) -> None:
        """Replace the choices without reporting a change."""
        self.blockSignals(True)
        self.clear()
        self._values = list(choices.values())
        self.addItems(list(choices))
        self.choose(chosen)
        self.blockSignals(False)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None

    def choose(self, value: Any) -> None:
        if value in self._values:
            self.setCurrentIndex(self._values.index(value))

    def showPopup(self) -> None:
        # The list would be only as wide as the closed box, which cuts long entries short.
        view = self.view()
        view.setMinimumWidth(view.sizeHintForColumn(0) + 2 * self.fontMetrics().height())
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Number(QSpinBox):
    """A field for a whole number."""

    def __init__(
        self,
        value: int,
        allowed: tuple[int, int],
        changed: Callable[[], object],
        *,
        suffix: str = "",
        lowest: str = "",
    ) -> None:
        """`lowest` is a text, such as "No limit", that is shown in place of the lowest allowed value."""
        minimum, maximum = allowed
        super().__init__(minimum=minimum, maximum=maximum, suffix=suffix)
        self.setSpecialValueText(lowest)
        self.setValue(value)
        self.setGroupSeparatorShown(True)
        self.setStepType(QSpinBox.StepType.AdaptiveDecimalStepType)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.valueChanged.connect(lambda _value: changed())

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Line(QLineEdit):
    """A line of text that takes effect on Enter, or when it loses the focus."""

    entered = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.editingFinished.connect(self._announce)

    def _announce(self) -> None:
        # Qt also reports that editing has finished when nothing was typed.
        if self.isModified():
            self.setModified(False)
            self.entered.emit()


def slider(name: str, changed: Callable[[], object]) -> QSlider:
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setAccessibleName(name)
    widget.valueChanged.connect(lambda _value: changed())
    return widget


class Form(QWidget):
    """Fields one above another, each with its title at the left."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = QFormLayout(self, horizontalSpacing=12, verticalSpacing=6)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add(self, title: str, field: QWidget | QBoxLayout, tip: str = "") -> None:
        label = basics.label(title, "muted")
        label.setToolTip(basics.tooltip(tip))
        if isinstance(field, QLabel):
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
        if isinstance(field, QWidget):
            field.setAccessibleName(field.accessibleName() or title)
            field.setToolTip(basics.tooltip(tip))
            self.rows.addRow(label, field)
        else:  # The same call, but Qt's type stubs have one overload for widgets and one for layouts.
            self.rows.addRow(label, field)

    def show_row(self, field: QWidget, shown: bool) -> None:
        self.rows.setRowVisible(field, shown)


def fold(title: str, content: QWidget, *, opened: bool = False) -> QToolButton:
    """Return a button that shows and hides the content."""
    button = basics.tool_button("", role="fold")
    button.setCheckable(True)
    button.setChecked(opened)

    def show_arrow(shown: bool) -> None:
        arrow = "▾" if shown else "▸"
        button.setText(f"{arrow} {title}")

    show_arrow(opened)
    button.toggled.connect(show_arrow)
    button.toggled.connect(content.setVisible)
    if not opened:  # Showing a widget that has no parent yet would make it a window.
        content.hide()
    return button
