"""A menu of every tokenizer within reach: built in, trained, recent, found on this machine, or to download."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from inspector.display import harmless, shortened
from inspector.gui import dialogs
from inspector.gui.controls import basics
from inspector.gui.session import Session
from inspector.library import baselines, catalog, found, hub_names, remotes, trained

# It is called with the source that was chosen, and with a name for it if its files would give a poor one.
Chosen = Callable[[str, str], object]

_MAX_RECENT_SHOWN = 6


def short_path(source: str) -> str:
    """Return a source as a menu shows it. Of a long path, that is the last folder and the name."""
    parts = Path(source).parts
    if hub_names.is_address(source):
        source = shortened(source.rpartition("://")[2], 60)
    elif len(parts) > 2:
        source = shortened(str(Path(*parts[-2:])), 60)
    return basics.caption(harmless(source))


def list_sources(menu: QMenu, sources: list[str], chosen: Callable[[str], object]) -> None:
    for source in sources:
        action = basics.add_action(menu, short_path(source), partial(chosen, source))
        action.setToolTip(basics.tooltip(source))
    menu.setToolTipsVisible(True)


class LibraryMenu(QMenu):
    """A menu of tokenizers to choose from. It is filled afresh each time that it opens."""

    def __init__(self, title: str, parent: QWidget, session: Session, chosen: Chosen) -> None:
        super().__init__(title, parent)
        self._parent = parent
        self._session = session
        self._chosen = chosen
        self._scanning = session.new_jobs()
        self.own = QMenu("Trained Here", self)
        self.on_machine = QMenu("On This Computer", self)
        self.on_machine.addAction("Looking…").setEnabled(False)
        self._baselines = QMenu("Baselines", self)
        for kind, name in baselines.TITLES.items():
            # The bytes are always the same. The other baselines take their vocabulary from the text.
            text = name if kind == "byte" else f"{name} of the text"
            basics.add_action(self._baselines, text, partial(self._choose, kind))
        self.aboutToShow.connect(self.refresh)

    def _choose(self, source: str | Path | None) -> None:
        if source:
            self._chosen(str(source).strip(), "")

    def _choose_file(self) -> None:
        self._choose(dialogs.choose_file(self._parent, "Open a tokenizer file"))

    def _choose_folder(self) -> None:
        self._choose(dialogs.choose_folder(self._parent, "Open a tokenizer's folder"))

    def refresh(self) -> None:
        self._scanning.start(found.scan(), self._list_found)
        self.clear()
        basics.add_action(self, "A File…", self._choose_file)
        basics.add_action(self, "A Folder…", self._choose_folder)
        self.addSeparator()
        basics.add_action(self, "Starter (built in)", partial(self._choose, catalog.STARTER))
        self._list_trained()
        self.addMenu(self.on_machine)
        self.addMenu(self._baselines)
        self.addSeparator()
        self._list_recent()
        self.addSeparator()
        self._list_well_known()
        self.addSeparator()
        basics.add_action(self, "From the Hub…", self.ask_for_hub_id)

    def _list_trained(self) -> None:
        folders = [str(folder) for folder in trained.folders()]
        self.own.clear()
        list_sources(self.own, folders, self._choose)
        self.addMenu(self.own).setEnabled(bool(folders))

    def _list_recent(self) -> None:
        well_known = {remote.name for remote in remotes.WELL_KNOWN}
        recent = [source for source in self._session.settings.recent_tokenizers if source not in well_known]
        list_sources(self, recent[:_MAX_RECENT_SHOWN], self._choose)

    def _list_well_known(self) -> None:
        for remote in remotes.WELL_KNOWN:
            state = "download" if catalog.to_download(remote.name) else ""
            action = basics.add_action(self, f"{remote.name}\t{state}", partial(self._choose, remote.name))
            action.setToolTip(remote.repository or remote.url)

    def ask_for_hub_id(self) -> None:
        question = (
            "Type a model's ID on Hugging Face, or paste the address of its page.\n"
            "For example: openai-community/gpt2, owner/model@revision or hf.co/owner/model/subfolder.\n"
            "Only its tokenizer files are downloaded."
        )
        dialogs.ask_for_line(self._parent, "Open from the hub", question, self._choose)

    def _list_found(self, entries: list[found.FoundTokenizer]) -> None:
        self.on_machine.clear()
        for entry in entries:
            text = f"{basics.caption(harmless(entry.name))}\t{entry.program}"
            basics.add_action(self.on_machine, text, partial(self._chosen, str(entry.path), entry.name))
        if not entries:
            nothing = "None in the Hugging Face, tiktoken, Ollama or LM Studio folders"
            self.on_machine.addAction(nothing).setEnabled(False)
