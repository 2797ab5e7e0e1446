"""What Ollama writes a model's prompts with, for comparing with the Jinja template."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from inspector.display import harmless, quoted
from inspector.formats.templates import ChatTemplate
from inspector.gui.controls import basics
from inspector.gui.editor.code_edit import JINJA, CodeEdit
from inspector.gui.session import Session


class OllamaView(QWidget):
    """The Go template and the stop strings, and a notice for the preview. Both show only for an Ollama model."""

    requested = Signal()  # The user wants to see it.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._title = basics.label("Ollama's Go template, which is only shown", "muted", wrap=True)
        self.template = CodeEdit(
            self, session, "Ollama's Go template", JINJA
        )  # Its tags have the same braces.
        self.template.setReadOnly(True)
        self.template.setTextInteractionFlags(
            self.template.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.facts = basics.label(role="muted", wrap=True)
        self.link = basics.tool_button("Show Ollama's", self.requested.emit, role="link")
        self.notice = basics.Notice(self.link)
        basics.column(self, self._title, self.template, self.facts, spacing=6)

    def refresh(self, previewed: ChatTemplate) -> None:
        checkpoint = self._session.checkpoint
        settings = checkpoint.ollama if checkpoint else None
        self.setHidden(settings is None)
        if checkpoint is None or settings is None:
            self.notice.say("")
            return
        caveat = settings.caveat(checkpoint.templates, previewed)
        self.notice.say(harmless(caveat))
        self.link.setVisible(bool(settings.template))
        self._title.setVisible(bool(settings.template))
        self.template.setVisible(bool(settings.template))
        self.template.load(settings.template)
        facts = [f"Ollama's stop strings: {', '.join(map(quoted, settings.stop_strings)) or 'none'}."]
        if settings.system:
            facts.append(f"Its system message, where a conversation has none: {quoted(settings.system)}.")
        self.facts.setText(" ".join(facts))
