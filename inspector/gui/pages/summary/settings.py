"""What is put around each input, and the settings that the files store for other programs."""

from PySide6.QtWidgets import QWidget

from inspector.analysis import summary
from inspector.display import harmless
from inspector.gui.controls import basics, forms
from inspector.gui.pages.summary.section import Section
from inspector.gui.session import Opened, Session


class SettingsSection(Section):
    """Automatic BOS and EOS, and any stored truncation, padding or dropout."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Each input", "What other programs do to a text besides splitting it")

    def describe(self, opened: Opened) -> QWidget:
        form = forms.Form()
        adds_tokens = opened.checkpoint.definition.post_processor.ids
        around = (
            summary.input_template(opened.pipeline)
            if adds_tokens
            else "the text alone: no BOS or EOS is added"
        )
        form.add(
            "Becomes", basics.label(around, wrap=True), "What the model gets when special tokens are added"
        )
        for name, value in opened.checkpoint.stored_settings.items():
            text = f"{harmless(value)}\nStored in the file. The counts in this window ignore it."
            form.add(name.capitalize(), basics.label(text, wrap=True), "The tokenizers library applies this.")
        return form
