"""A menu of every tokenizer within reach: built in, trained, recent, found on this machine, or to download."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from inspector.display import harmless, shortened
from inspector.gui import dialogs
from inspector.gui.controls import basics
from inspector.gui.session import Session
from inspector.library import baselines, catalog, found, remotes, trained

Chosen = Callable[[str, str], object]  # from a source, and a name if its files would give a poor one


def short_path(source: str) -> str:
    parts = Path(source).parts
    return basics.caption(harmless(shortened(str(Path(*parts[-2:])), 60) if len(parts) > 2 else source))


def list_sources(menu: QMenu, sources: list[str], chosen: Callable[[str], object]) -> None:
    for source in sources:
        basics.add_action(menu, short_path(source), partial(chosen, source)).setToolTip(
            basics.tooltip(source)
        )
    menu.setToolTipsVisible(True)


class LibraryMenu(QMenu):
    def __init__(self, title: str, parent: QWidget, session: Session, chosen: Chosen) -> None:
        super().__init__(title, parent)
        self._parent, self._session, self._chosen = parent, session, chosen
        self._scanning = session.new_jobs()
        self.own, self.on_machine = QMenu("Trained Here", self), QMenu("On This Computer", self)
        self.on_machine.addAction("Looking…").setEnabled(False)
        self._baselines = QMenu("Baselines", self)
        for kind, title in baselines.TITLES.items():
            basics.add_action(
                self._baselines, title + " of the text" * (kind != "byte"), partial(self._choose, kind)
            )
        self.aboutToShow.connect(self.refresh)

    def _choose(self, source: str | Path | None) -> None:
        if source:
            self._chosen(str(source).strip(), "")

    def refresh(self) -> None:
        self._scanning.start(found.scan(), self._list_found)
        self.clear()
        self.own.clear()
        basics.add_action(
            self, "A File…", lambda: self._choose(dialogs.choose_file(self._parent, "Open a tokenizer file"))
        )
        basics.add_action(
            self,
            "A Folder…",
            lambda: self._choose(dialogs.choose_folder(self._parent, "Open a tokenizer's folder")),
        )
        self.addSeparator()
        basics.add_action(self, "Starter (built in)", partial(self._choose, catalog.STARTER))
        list_sources(self.own, own := [str(folder) for folder in trained.folders()], self._choose)
        self.addMenu(self.own).setEnabled(bool(own))
        self.addMenu(self.on_machine)
        self.addMenu(self._baselines)
        self.addSeparator()
        known = {remote.name for remote in remotes.WELL_KNOWN}
        list_sources(
            self,
            [each for each in self._session.settings.recent_tokenizers if each not in known][:6],
            self._choose,
        )
        self.addSeparator()
        for remote in remotes.WELL_KNOWN:
            state = "download" if catalog.to_download(remote.name) else ""
            action = basics.add_action(self, f"{remote.name}\t{state}", partial(self._choose, remote.name))
            action.setToolTip(remote.repository or remote.url)
        self.addSeparator()
        basics.add_action(self, "From the Hub…", self.ask_for_hub_id)

    def ask_for_hub_id(self) -> None:
        question = "Type a model's ID on Hugging Face, such as openai-community/gpt2.\n"
        question += "Only its tokenizer files are downloaded."
        dialogs.ask_for_line(self._parent, "Open from the hub", question, self._choose)

    def _list_found(self, entries: list[found.FoundTokenizer]) -> None:
        self.on_machine.clear()
        for entry in entries:
            text = f"{basics.caption(harmless(entry.name))}\t{entry.program}"
            basics.add_action(self.on_machine, text, partial(self._chosen, str(entry.path), entry.name))
        if not entries:
            self.on_machine.addAction(
                "None in the Hugging Face, tiktoken, Ollama or LM Studio folders"
            ).setEnabled(False)
