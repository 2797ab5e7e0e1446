"""The offer to bring a GGUF into line with the folder that it was converted from."""

from collections.abc import Sequence
from functools import partial

from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless, listed
from inspector.editing import from_source
from inspector.editing.fixes.fix import is_gguf
from inspector.editing.from_source import Offer
from inspector.editing.history import History
from inspector.gui.controls import basics
from inspector.gui.jobs import Jobs
from inspector.gui.session import Session
from inspector.progress import Work


def _taken(source: Checkpoint, history: History) -> Work[tuple[History, str]]:
    edited, notes = yield from from_source.take_all(history, source)
    return edited, " ".join(notes)


class SourceOffer(basics.Notice):
    """A strip that names what the open GGUF could take from the first folder beside it."""

    def __init__(self, session: Session) -> None:
        take = basics.button("Take it from the source", self._take, "primary")
        take.setToolTip("Edit the GGUF to agree with the folder. Nothing is written before you save.")
        super().__init__(take)
        self.take = take
        self._session = session
        self._source: Checkpoint | None = None
        # It fails for a folder that is another tokenizer altogether. There is then nothing to offer.
        self._looking = Jobs(self)

    def clear(self) -> None:
        self._looking.cancel()
        self._source = None
        self.say("")

    def consider(self, checkpoints: Sequence[Checkpoint]) -> None:
        """The first is the open tokenizer."""
        self.clear()
        first, *others = checkpoints
        source = next((each for each in others if not is_gguf(each)), None)
        if is_gguf(first) and source:
            self._looking.start(from_source.offers(first, source), partial(self._show_offers, source))

    def _show_offers(self, source: Checkpoint, offers: list[Offer]) -> None:
        self._source = source
        aspects = [offer.aspect.lower() for offer in offers if offer.edits]
        lines = [f"{offer.aspect}: {offer.why_not}" for offer in offers if offer.why_not]
        if aspects:
            lines.insert(
                0, f"If it was converted from {source.name}, it can take its {listed(aspects, most=9)}."
            )
        self.take.setVisible(bool(aspects))
        self.say("\n".join(map(harmless, lines)))

    def _take(self) -> None:
        if self._source:
            self._session.editing.run(partial(_taken, self._source))
