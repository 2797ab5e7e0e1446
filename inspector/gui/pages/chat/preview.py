"""The rendered conversation, coloured by token, by origin or by loss mask."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu

from inspector.chat.prompt import TEMPLATE, Prompt
from inspector.display import harmless, hex_bytes, shortened
from inspector.engine.arrays import indices
from inspector.findings import Finding
from inspector.gui.controls import basics, clipboard, forms
from inspector.gui.document import Document, Looks, Marks
from inspector.gui.session import Session
from inspector.gui.tokens.token_text import TokenText

_KEYS = {
    "origin": "Coloured: a message. Grey: the template.",
    "mask": "Green: trained on. Grey: not.",
    "token": "",
}
_GREEN = 3


class Preview(basics.Panel):
    line_wanted = Signal()

    def __init__(self, session: Session, template: forms.Choice) -> None:
        self.colouring = forms.Choice(
            {"By origin": "origin", "By loss mask": "mask", "By token": "token"}, self._paint
        )
        self.colouring.setAccessibleName("Colour by")
        self.colouring.setMinimumContentsLength(10)
        copy = QMenu("Copy")
        super().__init__("Template", self.colouring, basics.menu_button(copy))
        copy.setParent(self, copy.windowFlags())
        self.heading.takeAt(1)
        self.heading.insertWidget(1, template, 1)
        self.prompt: Prompt | None = None
        self._findings: list[Finding] = []
        self.document = Document(self)
        self.text = TokenText(session, self.document, 15)
        self.text.setReadOnly(True)
        self.text.setTextInteractionFlags(
            self.text.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.text.setAccessibleName("What the model sees")
        self.text.setPlaceholderText("What the model sees appears here.")
        self.to_line = basics.tool_button("Go to the line", self.line_wanted.emit, "link")
        self.stale, self.summary, self.detail = (
            basics.Notice(self.to_line),
            basics.Elided(),
            basics.Elided("muted"),
        )
        basics.fill(self.body, self.stale, self.text, self.summary, self.detail)
        basics.add_action(copy, "Text", lambda: clipboard.copy(self.document.text))
        basics.add_action(copy, "IDs", lambda: clipboard.copy(str(self.document.encoding.ids.tolist())))
        basics.add_action(
            copy,
            "Loss mask",
            lambda: clipboard.copy(str(self.prompt.mask.astype(int).tolist() if self.prompt else [])),
        )
        self.document.hover_changed.connect(self._describe)
        self.document.selection_changed.connect(self._describe)

    def show_prompt(self, prompt: Prompt, findings: list[Finding]) -> None:
        self.prompt, self._findings = prompt, findings
        self.stale.say("")
        self.summary.setText(prompt.describe())
        self._paint()

    def show_error(self, message: str, *, has_line: bool) -> None:
        self.to_line.setVisible(has_line)
        self.stale.say(harmless(message) + " The preview below is stale." * bool(self.prompt), error=True)

    def _paint(self) -> None:
        if prompt := self.prompt:
            colours = {"origin": prompt.origins, "mask": np.where(prompt.mask, _GREEN, -1)}.get(
                self.colouring.value
            )
            self.document.present(prompt.pipeline, prompt.text, prompt.encoding, Looks(colours, prompt.stops))
            placed = [finding for finding in self._findings[:200] if finding.span]
            spans = indices([finding.span for finding in placed]).reshape(-1, 2)
            self.document.set_marks(Marks("", spans, [harmless(f"{f.effect} {f.remedy}") for f in placed]))
            self._describe()

    def _describe(self, *_: object) -> None:
        document, prompt = self.document, self.prompt
        chosen = (
            document.selection.current
            if document.selection.start < document.selection.end or self.text.hasFocus()
            else None
        )
        index = chosen if document.hover is None else document.hover
        if index is None or prompt is None or document.encoding is not prompt.encoding:
            self.detail.setText(
                f"{_KEYS[self.colouring.value]} Red square: stop token. Underline: finding.".strip()
            )
            return
        token_id, origin, vocabulary = (
            int(prompt.encoding.ids[index]),
            prompt.origins[index],
            prompt.pipeline.vocabulary,
        )
        facts = [
            shortened(vocabulary.label(token_id), 30),
            f"ID {token_id}",
            "from the template" if origin == TEMPLATE else f"from message {origin + 1}",
            "trained on" if prompt.mask[index] else "not trained on",
            *["stops generation"] * bool(prompt.stops[index]),
            hex_bytes(vocabulary.bytes_of(token_id)[:24]),
        ]
        self.detail.setText("\u200e  ·  ".join(facts))
