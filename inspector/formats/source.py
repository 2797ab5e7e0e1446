"""The files that readers read: one Source, and the Folder around it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from inspector import files
from inspector.errors import InspectorError

MORE_TEMPLATES = "additional_chat_templates"  # the one subfolder that `transformers` reads
_HEAD_BYTES = 4096


class Source:
    """One file, on disk or about to be written. Detection and reading share each form of its content."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        self.path = path
        self.name = path.name
        self._content = content

    @property
    def is_in_memory(self) -> bool:
        return self._content is not None

    @cached_property
    def head(self) -> bytes:
        if self._content is not None:
            return self._content[:_HEAD_BYTES]
        with files.reading(self.path), self.path.open("rb") as file:
            return file.read(_HEAD_BYTES)

    @cached_property
    def data(self) -> bytes:
        return files.read_bytes(self.path) if self._content is None else self._content

    @cached_property
    def opening(self) -> str:
        """The first characters, less any leading whitespace. Good for a guess, not for reading."""
        return self.head.decode(json.detect_encoding(self.head), "replace").lstrip()

    @property
    def is_json(self) -> bool:
        return self.opening.startswith("{")

    @cached_property
    def text(self) -> str:
        self.refuse_placeholder()
        return files.decode_strictly(self.data, self.name)

    @cached_property
    def lines(self) -> list[str]:
        # Not `splitlines`: tokens may hold the other characters that it breaks at.
        text = self.text.replace("\r\r\n", "\n").replace("\r\n", "\n")
        return text.split("\n" if "\n" in text else "\r")

    @cached_property
    def json(self) -> dict[str, Any]:
        value = files.parse_json(self.text, self.name)
        if not isinstance(value, dict):
            raise InspectorError(f"{self.name} should hold a JSON object, in braces. Is it the right file?")
        return value

    def refuse_placeholder(self) -> None:
        """Name the things that people get in place of a file when its download goes wrong."""
        opening = self.opening[:100].lower()
        if not opening and len(self.head) < _HEAD_BYTES:
            raise InspectorError(f"{self.name} is empty. Download or copy it again.")
        if opening.startswith("version https://git-lfs"):
            raise InspectorError(
                f'{self.name} is a Git LFS pointer, not the file itself. Run "git lfs pull".'
            )
        if opening.startswith(("<!doctype html", "<html")):
            raise InspectorError(
                f"{self.name} is an HTML page, not a tokenizer file. Download the raw file, signing in if need be."
            )


@dataclass(frozen=True)
class Folder:
    """The files that a reader can see beside its own: as they are on disk, or as they will be after a save."""

    path: Path
    sources: Mapping[str, Source]  # by the path from the folder, in lower case

    @classmethod
    def on_disk(cls, path: Path) -> "Folder":
        with files.reading(path):
            entries = [*path.iterdir(), *path.glob(f"{MORE_TEMPLATES}/*.jinja")]
            # Where two names differ only in case, the one in lower case sorts last, and so is kept.
            found = [entry for entry in sorted(entries) if entry.is_file()]
        return cls(path, {entry.relative_to(path).as_posix().lower(): Source(entry) for entry in found})

    def changed(self, written: Mapping[str, bytes], removed: Iterable[str] = ()) -> "Folder":
        """Return the folder as it would be with these files written and removed."""
        gone = {name.lower() for name in removed}
        kept = {name: source for name, source in self.sources.items() if name not in gone}
        new = {name.lower(): Source(self.path / name, content) for name, content in written.items()}
        return Folder(self.path, kept | new)

    def get(self, name: str) -> Source | None:
        return self.sources.get(name.lower())

    def name_of(self, source: Source) -> str:
        """Return a file's path from the folder, in the letter case that it has."""
        return source.path.relative_to(self.path).as_posix()

    @property
    def top_level(self) -> list[Source]:
        """The files that are in no subfolder, in the order of their names."""
        return [source for name, source in sorted(self.sources.items()) if "/" not in name]
