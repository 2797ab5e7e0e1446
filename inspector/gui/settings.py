"""What the window remembers between runs."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from inspector import files, outputs, paths
from inspector.errors import InspectorError

VERSION = 1
_MAX_RECENT = 10
_SETTINGS_FILE = "settings.json"
_DAMAGED_SETTINGS_FILE = "settings.damaged.json"
_TEXT_FILE = "text-v1.txt"
_OTHER_TEXT_FILE = "text of another window.txt"


@dataclass
class Settings:
    """The user's choices. A field's name is its key in settings.json, so it must not change."""

    tokenizer: str = "starter"
    preset: str = ""
    page: str = "inspect"
    view: str = "Cards"
    theme: str = "system"
    zoom: int = 0
    show_whitespace: bool = True
    parse_special: bool = True
    add_special: bool = False
    keep_text: bool = True
    training_run: str = ""  # the name of the saved run that the Train page shows
    price: float = 0.0  # of a million tokens, in the user's currency. 0 is none.
    recent_tokenizers: list[str] = field(default_factory=list)
    recent_texts: list[str] = field(default_factory=list)
    compared: list[str] = field(default_factory=list)  # the sources on the Compare page
    drafts: dict[str, str] = field(default_factory=dict)  # other text that the user typed, by page and field
    layout: dict[str, str] = field(default_factory=dict)  # Qt's own encodings of sizes, by widget


def with_recent(recent: list[str], entry: str) -> list[str]:
    """Return a list of recent entries with this one first."""
    others = [other for other in recent if other != entry]
    return [entry, *others][:_MAX_RECENT]


def _has_type_of(value: Any, example: Any) -> bool:
    """Say whether a stored value can stand for a setting. Every list or dict among them holds strings."""
    if type(value) is not type(example):
        return False
    if isinstance(value, dict):
        return all(isinstance(item, str) for item in value.values())
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return True


def _merged(*, mine: Any, base: Any, theirs: Any) -> Any:
    """Merge two windows' changes to the value `base`. Where both have changed it, mine wins."""
    if mine == base:
        return theirs
    if isinstance(mine, dict) and isinstance(base, dict) and isinstance(theirs, dict):
        merged = {key: value for key, value in theirs.items() if key not in base}
        for key, value in mine.items():
            merged[key] = _merged(mine=value, base=base.get(key), theirs=theirs.get(key, value))
        return merged
    if isinstance(mine, list) and isinstance(base, list) and isinstance(theirs, list):
        added_by_them = [entry for entry in theirs if entry not in mine and entry not in base]
        return [*mine, *added_by_them][:_MAX_RECENT]
    return mine


def _read_settings(path: Path) -> dict[str, Any] | None:
    """Return the keys and values in a settings file, or None if it is missing or damaged."""
    try:
        text = files.decode_strictly(files.read_bytes(path), path.name)
        stored = files.parse_json(text, path.name)
    except InspectorError:
        return None
    return stored if isinstance(stored, dict) else None


class Store:
    """The settings and the last text on disk, in a folder that several windows may share.

    Without a folder, nothing is read or kept.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        # What this window last read or wrote. Any difference on disk is another window's change.
        self._known_settings = asdict(Settings())
        self._known_text_hash: int | None = None
        self.problem = ""  # why the settings could not be loaded

    @classmethod
    def for_user(cls) -> "Store":
        return cls(paths.user_data())

    def load(self) -> Settings:
        """Return the stored settings, with the default for any that is missing or of the wrong type."""
        settings = Settings()
        if self._folder is None:
            return settings
        path = self._folder / _SETTINGS_FILE
        if not path.exists():
            return settings
        stored = _read_settings(path)
        if stored is None:
            with suppress(OSError):
                path.replace(path.with_name(_DAMAGED_SETTINGS_FILE))
            self.problem = (
                f"{path} was damaged, so the defaults are in use. It is kept as {_DAMAGED_SETTINGS_FILE}."
            )
            return settings
        for name, default in asdict(settings).items():
            if _has_type_of(stored.get(name), default):
                setattr(settings, name, stored[name])
        self._known_settings = asdict(settings)
        return settings

    def save(self, settings: Settings) -> None:
        """Write the settings. Another window's changes are kept, and so are a newer release's keys."""
        if self._folder is None:
            return
        path = self._folder / _SETTINGS_FILE
        stored = _read_settings(path) or {}
        mine = asdict(settings)
        for name, value in mine.items():
            if _has_type_of(stored.get(name), value):
                stored[name] = _merged(mine=value, base=self._known_settings[name], theirs=stored[name])
            else:
                stored[name] = value
        outputs.write_files({path: files.json_bytes({"version": VERSION} | stored)})
        self._known_settings = mine

    def _stored_text(self) -> bytes | None:
        if self._folder is None:
            return None
        try:
            return (self._folder / _TEXT_FILE).read_bytes()
        except OSError:
            return None

    def load_text(self) -> str | None:
        data = self._stored_text()
        self._known_text_hash = hash(data)
        if data is None:
            return None
        try:
            return data.decode("utf-8", "surrogatepass")
        except UnicodeError:
            return None

    def save_text(self, text: str | None) -> None:
        """Write the text. With None, delete whatever text is kept."""
        if self._folder is None:
            return
        path = self._folder / _TEXT_FILE
        other_path = self._folder / _OTHER_TEXT_FILE
        if text is None:
            for kept in (path, other_path):
                with suppress(OSError):
                    kept.unlink()
            return
        data = text.encode("utf-8", "surrogatepass")
        stored = self._stored_text()
        if stored and stored != data and hash(stored) != self._known_text_hash:
            self._set_aside(stored, other_path)
        outputs.write_files({path: data})
        self._known_text_hash = hash(data)

    def _set_aside(self, text: bytes, path: Path) -> None:
        """Keep a text that another window has saved, and list it among the recent texts."""
        outputs.write_files({path: text})
        # Through a second store this counts as another window's change, which our next save keeps.
        store = Store(self._folder)
        settings = store.load()
        settings.recent_texts = with_recent(settings.recent_texts, str(path))
        store.save(settings)
