"""A file that may hold a tokenizer, and checks on the values that readers take from it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from inspector import files, limits
from inspector.display import quoted
from inspector.errors import InspectorError

_HEAD_BYTES = 4096


class Source:
    """Each form of the content is worked out once, so that detection and reading share it."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name

    @cached_property
    def head(self) -> bytes:
        with files.reading(self.path), self.path.open("rb") as file:
            return file.read(_HEAD_BYTES)

    @cached_property
    def opening(self) -> str:
        """The first characters, less any leading whitespace. Good for a guess, not for reading."""
        encoding, skipped = files.likely_encoding(self.head)
        return self.head[skipped:].decode(encoding, "replace").lstrip()

    @cached_property
    def data(self) -> bytes:
        self.refuse_placeholder()
        return files.read_bytes(self.path)

    @cached_property
    def text(self) -> str:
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


def checked_id(value: object, token: str, where: str) -> int:
    if type(value) is not int or value < 0:
        raise InspectorError(
            f"{where}: the ID of {quoted(token)} is {quoted(str(value))}. "
            f"It must be a whole number from 0 up{', with no quotes around it' * isinstance(value, str)}."
        )
    if value > limits.TOKEN_ID:
        raise InspectorError(
            f"{where}: the ID of {quoted(token)} is past the limit of {limits.TOKEN_ID:,}. Number the tokens from 0."
        )
    return value


def check_size(tokens: int, where: str) -> None:
    if tokens > limits.VOCABULARY_TOKENS:
        raise InspectorError(
            f"{where} has {tokens:,} tokens, past the limit of {limits.VOCABULARY_TOKENS:,}. Use a smaller vocabulary."
        )


def checked_vocabulary(tokens: Mapping[str, Any], where: str) -> Mapping[str, int]:
    if not tokens:
        raise InspectorError(f"{where} is empty: it lists no tokens. Is it the right file?")
    check_size(len(tokens), where)
    for token, value in tokens.items():
        if type(value) is not int or not 0 <= value <= limits.TOKEN_ID:
            checked_id(value, token, where)
    return tokens


def numbered(spellings: Sequence[str], where: str) -> tuple[Mapping[str, int], dict[int, str]]:
    """Number tokens in their order. Of equal ones the last is matched, and the others are returned apart."""
    check_size(len(spellings), where)
    tokens = checked_vocabulary({text: token_id for token_id, text in enumerate(spellings)}, where)
    repeats = enumerate(spellings) if len(tokens) < len(spellings) else ()
    return tokens, {token_id: text for token_id, text in repeats if tokens[text] != token_id}


def files_in(folder: Path) -> dict[str, Path]:
    """Return a folder's files by their names in lower case."""
    with files.reading(folder):
        return {path.name.lower(): path for path in sorted(folder.iterdir(), reverse=True) if path.is_file()}
