"""What is put around each input, and the settings that the files store for other programs."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from inspector.analysis import summary
from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless
from inspector.editing.edits import SIDES, ClearStored, SetAutomatic, SetPaddingSide
from inspector.editing.fixes.fix import is_gguf
from inspector.gui.controls import basics, forms
from inspector.gui.pages.summary.section import Section, link, with_tools
from inspector.gui.session import Opened, Session


class SettingsSection(Section):
    """Automatic BOS and EOS, the padding side, and any stored truncation, padding or dropout."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Each input", "What other programs do to a text besides splitting it")
        session.editing.changed.connect(self._follow_edits)

    def _follow_edits(self) -> None:
        """A control whose edit was refused goes back to what the files say."""
        if not self.session.editing.busy:
            self.refresh()

    def _automatic(self, checkpoint: Checkpoint, role: str, title: str) -> QCheckBox:
        has_token = checkpoint.role_id(role) is not None
        box = basics.check_box(
            title,
            checked=checkpoint.adds(role),
            toggled=lambda on: self.session.editing.apply([SetAutomatic(role, on)]),
            tip="Changing this changes the IDs of every text."
            if has_token
            else "No token has that role yet.",
        )
        box.setAccessibleName(title)
        box.setEnabled(has_token)
        return box

    def _padding_side(self, checkpoint: Checkpoint) -> forms.Choice:
        side = checkpoint.padding_side
        sides = {f"on the {each}": each for each in SIDES}
        choice = forms.Choice({}, lambda: self.session.editing.apply([SetPaddingSide(choice.value)]))
        choice.offer(sides if side in SIDES else {"not set: the class decides": "", **sides}, side)
        return choice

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
        checkpoint = opened.checkpoint
        before = self._automatic(checkpoint, "bos", "BOS before")
        after = self._automatic(checkpoint, "eos", "EOS after")
        form.add("Add", basics.row(before, after, None), "The tokens that are put around every text")
        if not is_gguf(checkpoint):
            tip = "Where the short rows of a batch are filled. Generating needs the left."
            form.add("Pad", self._padding_side(checkpoint), tip)
        for name, value in opened.checkpoint.stored_settings.items():
            text = f"{harmless(value)}\nStored in the file. The counts in this window ignore it."
            clear = partial(self.session.editing.apply, [ClearStored(name)])
            field = with_tools(
                basics.label(text, wrap=True), link("Clear", f"Clear the stored {name}", clear)
            )
            form.add(name.capitalize(), field, "The tokenizers library applies this.")
        return form
