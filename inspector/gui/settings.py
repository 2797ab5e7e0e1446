"""What the window remembers between runs."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from inspector import files, paths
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


class Store:
    """Settings and the last text on disk. Without a folder, nothing is read or kept."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._unknown: dict[str, Any] = {}  # a newer release's keys, which are written back
        self.problem = ""

    @classmethod
    def for_user(cls) -> "Store":
        return cls(paths.user_data())

    def load(self) -> Settings:
        settings = Settings()
        if self._folder is None or not (path := self._folder / "settings.json").exists():
            return settings
        try:
            stored = files.parse_json(files.decode_strictly(files.read_bytes(path), path.name), path.name)
        except InspectorError:
            stored = None
        if not isinstance(stored, dict):
            with suppress(OSError):
                path.replace(path.with_name("settings.damaged.json"))
            self.problem = (
                f"{path} was damaged, so the defaults are in use. It is kept as settings.damaged.json."
            )
            return settings
        for name in (each.name for each in fields(settings)):
            if _fits(value := stored.pop(name, None), getattr(settings, name)):
                setattr(settings, name, value)
        self._unknown = stored
        return settings

    def save(self, settings: Settings) -> None:
        if self._folder is not None:
            stored = {**self._unknown, "version": VERSION, **asdict(settings)}
            files.write_files({self._folder / "settings.json": files.json_bytes(stored)})

    def load_text(self) -> str | None:
        if self._folder is not None:
            with suppress(OSError, UnicodeError):
                return (self._folder / "text-v1.txt").read_bytes().decode("utf-8", "surrogatepass")
        return None

    def save_text(self, text: str | None) -> None:
        if self._folder is None:
            return
        path = self._folder / "text-v1.txt"
        if text is None:
            with suppress(OSError):
                path.unlink()
        else:
            files.write_files({path: text.encode("utf-8", "surrogatepass")})
