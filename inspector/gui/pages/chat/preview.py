"""The rendered conversation, coloured by token, by origin or by loss mask."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu

from inspector.chat.prompt import TEMPLATE, Prompt
from inspector.display import harmless, hex_bytes, shortened
from inspector.engine.arrays import Indices, indices
from inspector.findings import Finding
from inspector.gui import theme
from inspector.gui.controls import basics, clipboard, exporting, forms
from inspector.gui.document import Document, Looks
from inspector.gui.session import Session
from inspector.gui.tokens.masks import FACT_SEPARATOR, GREEN, GREY, MASK_MEANINGS, ModelText, underlines

_LEGENDS = {
    "origin": "Coloured: by role. Grey: the template.",
    "mask": "Green: trained on. Grey: not.",
    "token": "",
}
_MEANINGS = {"origin": {"a message": 0, "the template": GREY}, "mask": MASK_MEANINGS, "token": {}}


class Preview(basics.Panel):
    """The panel that shows the prompt as the model sees it, and describes the token under the pointer."""

    line_requested = Signal()  # The user wants to see the template's line that failed.

    def __init__(self, session: Session, template_choice: forms.Choice) -> None:
        self.colouring = forms.Choice(
            {"By who wrote it": "origin", "By loss mask": "mask", "By token": "token"}, self._paint
        )
        self.colouring.setToolTip(
            "Colour by who wrote each token, by whether training learns from it, or token by token."
        )
        self.colouring.setAccessibleName("Colour by")
        self.colouring.setMinimumContentsLength(12)
        copy_menu = QMenu("Copy")
        super().__init__("Template", self.colouring, basics.menu_button(copy_menu))
        copy_menu.setParent(self, copy_menu.windowFlags())  # Without its flags it would stop being a popup.
        # The choice of template takes the place of the empty space after the title.
        self.heading.takeAt(1)
        self.heading.insertWidget(1, template_choice, stretch=1)
        self.prompt: Prompt | None = None
        self._findings: list[Finding] = []
        self.document = Document(self)
        self.text = ModelText(session, self.document, "What the model sees", pixels=15)
        self.text.setPlaceholderText("What the model sees appears here.")
        self.to_line = basics.tool_button("Go to the line", self.line_requested.emit, role="link")
        self.stale = basics.Notice(self.to_line)
        self.ignored = basics.Notice()  # for a template that `transformers` would not use
        self.summary = basics.label(wrap=True)
        self.detail = basics.Elided("muted")
        footer = basics.row(self.summary, exporting.button(self.export))
        footer.setStretchFactor(self.summary, 1)
        basics.fill(self.body, self.stale, self.ignored, self.text, footer, self.detail)
        basics.add_action(copy_menu, "Text", lambda: clipboard.copy(self.document.text))
        basics.add_action(copy_menu, "IDs", lambda: clipboard.copy(str(self.document.encoding.ids.tolist())))
        basics.add_action(copy_menu, "Loss mask", self._copy_mask)
        self.document.hover_changed.connect(self._describe)
        self.document.selection_changed.connect(self._describe)

    def show_prompt(self, prompt: Prompt, findings: list[Finding]) -> None:
        self.prompt = prompt
        self._findings = findings
        self.stale.say("")
        ignored = (f"{each.where}: {each.effect}" for each in findings if each.code == "template-ignored")
        self.ignored.say(harmless(next(ignored, "")))
        self.summary.setText(prompt.describe())
        self._paint()

    def show_error(self, message: str, *, has_line: bool) -> None:
        self.to_line.setVisible(has_line)
        notice = harmless(message)
        if self.prompt:
            notice += " The preview below is stale."
        self.stale.say(notice, error=True)

    def export(self) -> None:
        self.text.export()

    def _copy_mask(self) -> None:
        mask = self.prompt.mask.astype(int).tolist() if self.prompt else []
        clipboard.copy(str(mask))

    def _paint(self) -> None:
        prompt = self.prompt
        if prompt is None:
            return
        looks = Looks(
            colours=self._colours(prompt), stops=prompt.stops, meanings=_MEANINGS[self.colouring.value]
        )
        self.document.present(prompt.pipeline, prompt.text, prompt.encoding, looks)
        self.document.set_marks(underlines(self._findings))
        self._describe()

    def _colours(self, prompt: Prompt) -> Indices | None:
        """Return each token's colour, or None to let the colours take turns."""
        if self.colouring.value == "origin":
            by_message = indices([theme.role_colour(each["role"]) for each in prompt.conversation.messages])
            colours = np.full(len(prompt.origins), GREY)
            in_message = prompt.origins != TEMPLATE
            colours[in_message] = by_message[prompt.origins[in_message]]
            return colours
        if self.colouring.value == "mask":
            return np.where(prompt.mask, GREEN, GREY)
        return None

    def _describe(self, *_: object) -> None:
        prompt = self.prompt
        index = self.text.token_to_describe
        if index is None or prompt is None or self.document.encoding is not prompt.encoding:
            legend = _LEGENDS[self.colouring.value]
            self.detail.setText(f"{legend} Blue square: stop token. Underline: finding.".strip())
        else:
            self.detail.setText(_describe_token(prompt, index))


def _describe_token(prompt: Prompt, index: int) -> str:
    vocabulary = prompt.pipeline.vocabulary
    token_id = int(prompt.encoding.ids[index])
    origin = prompt.origins[index]
    facts = [
        shortened(vocabulary.label(token_id), 30),
        f"ID {token_id}",
        "from the template" if origin == TEMPLATE else f"from message {origin + 1}",
        "trained on" if prompt.mask[index] else "not trained on",
    ]
    if prompt.stops[index]:
        reason = prompt.stop_reason(index)
        facts.append(f"stops generation: {reason}" if reason else "stops generation")
    facts.append(hex_bytes(vocabulary.bytes_of(token_id)[:24]))
    return FACT_SEPARATOR.join(facts)
