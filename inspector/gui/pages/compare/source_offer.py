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
    """A strip that names what the first GGUF could take from the first tokenizer that is none."""

    def __init__(self, session: Session) -> None:
        take = basics.button("Take it from the source", self._take, "primary")
        take.setToolTip("Edit the GGUF to agree with the folder. Nothing is written before you save.")
        open_gguf = basics.button("Open the GGUF to mend it", self._open_gguf)
        open_gguf.setToolTip("Only the open tokenizer can be edited. The folder stays beside it.")
        super().__init__(take, open_gguf)
        self.take = take
        self.open_gguf = open_gguf
        self._gguf: Checkpoint | None = None
        self._session = session
        self._source: Checkpoint | None = None
        # It fails for a folder that is another tokenizer altogether. There is then nothing to offer.
        self._looking = Jobs(self)

    def clear(self) -> None:
        self._looking.cancel()
        self._source = None
        self.say("")

    def consider(self, checkpoints: Sequence[Checkpoint]) -> None:
        self.clear()
        gguf = next(filter(is_gguf, checkpoints), None)
        source = next((each for each in checkpoints if not is_gguf(each)), None)
        if gguf and source:
            self._looking.start(from_source.offers(gguf, source), partial(self._show_offers, gguf, source))

    def _show_offers(self, gguf: Checkpoint, source: Checkpoint, offers: list[Offer]) -> None:
        self._gguf = gguf
        self._source = source
        aspects = [offer.aspect.lower() for offer in offers if offer.edits]
        lines = [f"{offer.aspect}: {offer.why_not}" for offer in offers if offer.why_not]
        if aspects:
            lines.insert(
                0,
                f"If {gguf.name} was converted from {source.name}, it can take its {listed(aspects, most=9)}.",
            )
        opened = self._session.opened
        is_source_open = opened is not None and opened.checkpoint is source and bool(opened.source)
        self.take.setVisible(bool(aspects) and gguf is self._session.checkpoint)
        self.open_gguf.setVisible(bool(aspects) and is_source_open)
        self.say("\n".join(map(harmless, lines)))

    def _open_gguf(self) -> None:
        opened = self._session.opened
        if opened and self._gguf and self._gguf.origin:
            self._session.open_tokenizer(str(self._gguf.origin.main))
            if self._session.opening.busy:  # The user may have chosen to stay with unsaved edits.
                self._session.comparison_requested.emit(opened.source)

    def _take(self) -> None:
        if self._source:
            self._session.editing.run(partial(_taken, self._source))
