"""The field for the user's price of tokens. Every page that has one shows the same, remembered price."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from inspector.gui.controls import basics
from inspector.gui.session import Session

_TITLE = "Price per million tokens"


class PriceBox(QDoubleSpinBox):
    def __init__(self, session: Session) -> None:
        super().__init__(decimals=3, maximum=10**6, singleStep=0.05)
        self._session = session
        self.setSpecialValueText("Not set")
        self.setAccessibleName(_TITLE)
        self.setToolTip("What you pay for a million tokens, in any currency. Costs are shown in the same.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._follow_session()
        self.valueChanged.connect(session.set_price)
        session.price_changed.connect(self._follow_session)

    def _follow_session(self) -> None:
        if self.value() != self._session.settings.price:  # Setting it anew would rewrite what is being typed.
            self.setValue(self._session.settings.price)

    def with_title(self) -> tuple[QWidget, QWidget]:
        return basics.label(_TITLE, "muted"), self
