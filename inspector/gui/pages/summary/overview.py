"""The head of the Summary page: the tokenizer's name and size, and the ways to save and to read it."""

from PySide6.QtWidgets import QWidget

from inspector.display import counted, harmless, shortened
from inspector.gui.controls import basics
from inspector.gui.pages.summary.section import Section, note
from inspector.gui.saving import SaveMenu
from inspector.gui.session import Opened, Session
from inspector.gui.tokens.reading_links import ReadingLinks


class OverviewSection(Section):
    """What the tokenizer is, in one line."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Tokenizer", "The open tokenizer")
        self.readings = ReadingLinks(session)
        save = basics.menu_button(SaveMenu("Save in a format", self, session, lambda: session.checkpoint))
        save.setToolTip("Write this tokenizer to a folder, in this format or another.")
        basics.fill(self.heading, self.readings, save)
        self.readings.hide()

    def describe(self, opened: Opened) -> QWidget:
        checkpoint = opened.checkpoint
        self.title.setText(harmless(shortened(checkpoint.name, 50)))
        self.readings.setVisible(self.readings.applies)
        facts = [checkpoint.definition.model.describe(), counted(len(opened.pipeline.vocabulary), "token")]
        if checkpoint.context_length:
            facts.append(f"context of {counted(checkpoint.context_length, 'token')}")
        facts.append(f"format: {checkpoint.format}" if checkpoint.format else "made here")
        if checkpoint.tokenizer_class:
            facts.append(f"class in transformers: {shortened(checkpoint.tokenizer_class, 60)}")
        return note(harmless("  ·  ".join(facts)))
