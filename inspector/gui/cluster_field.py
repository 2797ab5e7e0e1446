"""The field for a cluster's address. It stays behind a link, since most corpora need none."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from inspector.gui.controls import basics, forms

_MARGINS_AND_CLEAR_BUTTON = 48  # pixels
_TIP = (
    "The address of a Dask scheduler. Its workers read the files themselves, so they need them at the same paths. "
    "Leave it empty to work on this machine."
)


class ClusterField(QWidget):
    """A link that turns into a field. The address is not remembered, so that no run uses the network unasked."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("plain")
        self.link = basics.tool_button("Use a cluster…", self._open, "link")
        self.link.setToolTip(basics.tooltip(_TIP))
        self.field = forms.Line()
        self.field.setPlaceholderText("Scheduler, like tcp://host:8786")
        self.field.setClearButtonEnabled(True)
        self.field.setAccessibleName("Address of the cluster's scheduler")
        self.field.setToolTip(basics.tooltip(_TIP))
        self.field.hide()
        self.field.entered.connect(self.changed)
        row = basics.row(self.link, self.field)
        row.setAlignment(self.link, Qt.AlignmentFlag.AlignLeft)
        basics.column(self, row)

    @property
    def address(self) -> str:
        return self.field.text().strip()

    def _open(self) -> None:
        hint_width = self.field.fontMetrics().horizontalAdvance(self.field.placeholderText())
        self.field.setMinimumWidth(hint_width + _MARGINS_AND_CLEAR_BUTTON)
        self.field.show()
        self.field.setFocus()
        self.link.hide()
