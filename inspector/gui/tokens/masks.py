"""What the views of a conversation and of a training row share: the loss mask's colours, and findings as marks."""

from collections.abc import Sequence

from PySide6.QtCore import Qt

from inspector.display import harmless
from inspector.engine.arrays import indices
from inspector.findings import Finding
from inspector.gui.document import Document, Marks
from inspector.gui.session import Session
from inspector.gui.tokens.token_text import TokenText

# Numbers of the theme's token colours.
GREEN = 3
RED = 5
GREY = -1
MASK_MEANINGS = {"trained on": GREEN, "not trained on": GREY}
FACT_SEPARATOR = "  ·  "
_MAX_UNDERLINED_FINDINGS = 200


class ModelText(TokenText):
    """A text as a model gets it. It cannot be edited, but the keyboard moves through it."""

    def __init__(self, session: Session, source: Document, name: str, pixels: int) -> None:
        super().__init__(session, source, pixels=pixels)
        self.setReadOnly(True)
        self.setTextInteractionFlags(
            self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.setAccessibleName(name)

    @property
    def token_to_describe(self) -> int | None:
        """The index of the token under the pointer, or else of the one that is selected."""
        if self.source.hover is not None:
            return self.source.hover
        selection = self.source.selection
        if selection.start < selection.end or self.hasFocus():
            return selection.current
        return None


def underlines(findings: Sequence[Finding]) -> Marks:
    placed = [finding for finding in findings[:_MAX_UNDERLINED_FINDINGS] if finding.span]
    spans = indices([finding.span for finding in placed]).reshape(-1, 2)
    notes = [harmless(f"{finding.effect} {finding.remedy}") for finding in placed]
    return Marks(caption="", spans=spans, notes=notes)
