"""What the window remembers between runs."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from inspector import files, outputs, paths
from inspector.errors import InspectorError

VERSION = 1
_MOST_RECENT = 10


@dataclass
class Settings:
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
    recent_tokenizers: list[str] = field(default_factory=list)
    recent_texts: list[str] = field(default_factory=list)
    compared: list[str] = field(default_factory=list)  # the sources on the Compare page
    drafts: dict[str, str] = field(default_factory=dict)  # other text that the user typed, by page and field
    layout: dict[str, str] = field(default_factory=dict)  # Qt's own encodings of sizes, by widget


def with_recent(recent: list[str], entry: str) -> list[str]:
    return [entry, *(other for other in recent if other != entry)][:_MOST_RECENT]


def _fits(value: Any, default: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return type(value) is type(default) and all(isinstance(item, str) for item in items)


def _merged(mine: Any, before: Any, theirs: Any) -> Any:
    """Keep what another copy of the program has changed meanwhile, wherever this one has changed nothing."""
    if mine == before:
        return theirs
    if isinstance(mine, dict) and isinstance(before, dict) and isinstance(theirs, dict):
        added = {key: value for key, value in theirs.items() if key not in before}
        return added | {
            key: _merged(value, before.get(key), theirs.get(key, value)) for key, value in mine.items()
        }
    if isinstance(mine, list) and isinstance(before, list) and isinstance(theirs, list):
        return [*mine, *(entry for entry in theirs if entry not in mine and entry not in before)][
            :_MOST_RECENT
        ]
    return mine


class Store:
    """Settings and the last text on disk. Without a folder, nothing is read or kept."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._known = asdict(Settings())  # as this copy last read or wrote them
        self._known_text: int | None = None  # a hash
        self.problem = ""

    @classmethod
    def for_user(cls) -> "Store":
        return cls(paths.user_data())

    def _stored(self, path: Path) -> dict[str, Any] | None:
        with suppress(InspectorError):
            stored = files.parse_json(files.decode_strictly(files.read_bytes(path), path.name), path.name)
            return stored if isinstance(stored, dict) else None
        return None

    def load(self) -> Settings:
        settings = Settings()
        if self._folder is None or not (path := self._folder / "settings.json").exists():
            return settings
        if (stored := self._stored(path)) is None:
            with suppress(OSError):
                path.replace(path.with_name("settings.damaged.json"))
            self.problem = (
                f"{path} was damaged, so the defaults are in use. It is kept as settings.damaged.json."
            )
            return settings
        for name in (each.name for each in fields(settings)):
            if _fits(value := stored.get(name), getattr(settings, name)):
                setattr(settings, name, value)
        self._known = asdict(settings)
        return settings

    def save(self, settings: Settings) -> None:
        """A newer release's keys are written back as they are."""
        if self._folder is not None:
            path, mine = self._folder / "settings.json", asdict(settings)
            stored = self._stored(path) or {}
            for name, value in mine.items():
                stored[name] = (
                    _merged(value, self._known[name], stored[name])
                    if _fits(stored.get(name), value)
                    else value
                )
            outputs.write_files({path: files.json_bytes({"version": VERSION} | stored)})
            self._known = mine

    def _stored_text(self) -> bytes | None:
        if self._folder is not None:
            with suppress(OSError):
                return (self._folder / "text-v1.txt").read_bytes()
        return None

    def load_text(self) -> str | None:
        data = self._stored_text()
        self._known_text = hash(data)
        with suppress(UnicodeError):
            return None if data is None else data.decode("utf-8", "surrogatepass")
        return None

    def save_text(self, text: str | None) -> None:
        """A text that another copy has saved meanwhile is set aside, and listed among the recent texts."""
        if self._folder is None:
            return
        path, aside = self._folder / "text-v1.txt", self._folder / "text of another window.txt"
        if text is None:
            for each in (path, aside):
                with suppress(OSError):
                    each.unlink()
            return
        data, stored = text.encode("utf-8", "surrogatepass"), self._stored_text()
        if stored and stored != data and hash(stored) != self._known_text:
            outputs.write_files({aside: stored})
            settings = (other := Store(self._folder)).load()
            other.save(replace(settings, recent_texts=with_recent(settings.recent_texts, str(aside))))
        outputs.write_files({path: data})
        self._known_text = hash(data)
