"""A pinned text, against which the text in the pane is measured."""

from inspector.display import counted
from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs
from inspector.gui.session import Session


def _difference(pinned: int, now: int) -> str:
    if now == pinned:
        return "the same number"
    words = f"{abs(now - pinned):,} {'fewer' if now < pinned else 'more'}"
    return f"{words} ({(now - pinned) / pinned:+.0%})" if pinned else words


class Pin(basics.Notice):
    """A strip with the counts of both texts. `button` pins the text in the pane, and lets it go."""

    def __init__(self, session: Session) -> None:
        self.swap = basics.tool_button("Swap", self._swap, "link")
        self.swap.setToolTip("Bring the pinned text back, and pin this one in its place.")
        super().__init__(self.swap)
        self.button = basics.tool_button("Pin", self._toggle)
        self.button.setCheckable(True)
        self.button.setToolTip("Keep this text, to compare the next one's tokens with it.")
        self._document = session.document
        self._text: str | None = None
        self._token_count: int | None = None  # without what the post-processor adds
        self._counted_with: tuple[Pipeline, bool] | None = None
        self._jobs = Jobs(self)
        self._jobs.failed.connect(lambda error: self.say(f"The pinned text: {error}", error=True))
        self._document.encoding_changed.connect(self._refresh)

    def _toggle(self) -> None:
        self._pin(self._document.text if self.button.isChecked() else None)

    def _pin(self, text: str | None) -> None:
        self._jobs.cancel()
        self._text = text
        self._counted_with = None
        self._refresh()

    def _swap(self) -> None:
        pinned = self._text or ""
        self._pin(self._document.text)
        self._document.set_text(pinned)

    def _refresh(self) -> None:
        """Count the pinned text again if the pane's tokenizer or its options have changed."""
        document = self._document
        if self._text is None or document.pipeline is None:
            self.say("")
            return
        if self._counted_with != (document.pipeline, document.parse_special):
            self._counted_with = (document.pipeline, document.parse_special)
            self._token_count = None
            work = document.pipeline.encode_in_steps(self._text, parse_special=document.parse_special)
            self._jobs.start(work, self._take_count)
        if self._token_count is not None and document.settled:
            now = len(document.encoding)
            pinned = self._token_count + now - len(document.bare)  # Both get the same BOS and EOS.
            self.say(
                f"Pinned: {counted(pinned, 'token')}, {counted(len(self._text), 'character')}. "
                f"Now: {counted(now, 'token')}, {_difference(pinned, now)}."
            )
        elif document.problem:
            self.say("A text is pinned. The one in the pane has no tokens to compare.")
        elif self._jobs.busy or not document.settled:
            self.say("A text is pinned. Counting…")

    def _take_count(self, encoding: Encoding) -> None:
        self._token_count = len(encoding)
        self._refresh()
