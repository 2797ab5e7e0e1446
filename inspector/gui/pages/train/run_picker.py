"""The list of saved runs, and what can be done with one."""

from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from inspector.display import harmless, quoted
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.jobs import in_one_step
from inspector.gui.pages.train.run import Run
from inspector.gui.session import Session
from inspector.library import catalog, trained


def _moved(sources: list[str], old: str, new: str | None) -> list[str]:
    """Return the sources with one replaced, or with None left out."""
    return [kept for source in sources if (kept := new if source == old else source)]


class RunPicker(QWidget):
    """A drop-down list of the runs, and a menu for the one that is chosen."""

    def __init__(self, session: Session, run: Run) -> None:
        super().__init__()
        self._session = session
        self._run = run
        self.runs = forms.Choice({}, self._chosen)
        self.runs.setAccessibleName("Saved runs")
        self.runs.setToolTip("Choose a saved run to see its curves, and to get its corpus and options back")
        self.menu = QMenu("Run", self)
        self.use = basics.add_action(self.menu, "&Use as the Current Tokenizer", self._use)
        self.rename = basics.add_action(self.menu, "&Rename…", self._ask_for_name)
        self.delete = basics.add_action(self.menu, "&Delete…", self._ask_to_delete)
        self._button = basics.menu_button(self.menu)
        row = basics.row(self.runs, self._button)
        row.setStretch(0, 1)
        basics.column(self, row)
        run.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        run = self._run
        saved = {harmless(folder.name): folder for folder in trained.folders()}
        is_saved = run.folder in saved.values()
        first: dict[str, Path | None] = {}
        if not is_saved:
            first[harmless(self._placeholder(any_saved=bool(saved)))] = None
        self.runs.offer(first | saved, run.folder)
        # It stays enabled while a run is read, or the arrow keys would get no further than the next run.
        self.runs.setEnabled(bool(saved) and (run.reading or not run.working))
        self._button.setEnabled(is_saved and not run.working)

    def _placeholder(self, *, any_saved: bool) -> str:
        if self._run.working:
            return f"{self._run.name}…"
        if self._run.finished:
            return f"{self._run.name} (not saved)"
        return "Choose a saved run…" if any_saved else "No runs yet"

    def _chosen(self) -> None:
        if (folder := self.runs.value) and self._run.may_be_replaced(self):
            self._run.reopen(folder)
        else:
            self.refresh()

    def _use(self) -> None:
        self._session.open_tokenizer(str(self._run.folder))

    def _ask_for_name(self) -> None:
        if folder := self._run.folder:
            question = f"A new name for {quoted(folder.name)}:"
            dialogs.ask_for_line(self, "Rename the run", question, lambda name: self._rename(folder, name))

    def _rename(self, folder: Path, name: str) -> None:
        try:
            renamed = trained.rename(folder, name.strip())
        except InspectorError as error:
            self._session.problem.emit(error)
        else:
            self._follow(folder, renamed)

    def _ask_to_delete(self) -> None:
        if folder := self._run.folder:
            question = harmless(f"{folder} and all that is in it will be deleted. This cannot be undone.")
            if dialogs.ask(self, "Delete the run?", question, "Delete"):
                self._session.one_job().start(
                    in_one_step(lambda: trained.delete(folder)), lambda _: self._follow(folder, None)
                )

    def _follow(self, old: Path, new: Path | None) -> None:
        """Leave nothing that points to a folder which has moved or gone."""
        settings = self._session.settings
        old_source = str(old.absolute())
        new_source = str(new.absolute()) if new else None
        settings.recent_tokenizers = _moved(settings.recent_tokenizers, old_source, new_source)
        settings.compared = _moved(settings.compared, old_source, new_source)
        if settings.tokenizer == old_source:
            self._session.open_tokenizer(new_source or catalog.STARTER)
        self._run.follow(old, new)
        self._session.told.emit(f"{old.name} is now {new.name}." if new else f"{old.name} is deleted.")
