"""Typed access to JSON from strangers. A wrong shape is an error that names its place."""

from dataclasses import dataclass
from typing import Any, TypeVar

from inspector.display import quoted
from inspector.errors import InspectorError

T = TypeVar("T")

_REQUIRED: Any = object()
_NAMES = {
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "an object",
}


@dataclass(frozen=True)
class Fields:
    """A JSON object, and the words that name its place in a message."""

    values: dict[str, Any]
    where: str

    @classmethod
    def of(cls, value: object, where: str) -> "Fields":
        if not isinstance(value, dict):
            raise InspectorError(
                f"{where} must be an object, in braces. Mend the file, or download it again."
            )
        return cls(value, where)

    def error(self, problem: str) -> InspectorError:
        return InspectorError(f"{self.where}: {problem}. Mend the file, or download it again.")

    def get(self, key: str, kind: type[T], default: T = _REQUIRED) -> T:
        """Return a value of this type. A null counts as missing."""
        value = self.values.get(key)
        if value is None and default is not _REQUIRED:
            return default
        if type(value) is not kind:
            found = "is missing" if value is None else f"is {quoted(str(value))}"
            raise self.error(f'"{key}" must be {_NAMES[kind]}, but {found}')
        return value

    def child(self, key: str) -> "Fields | None":
        value = self.values.get(key)
        return None if value is None else Fields.of(value, f"{self.where}, {key}")

    def children(self, key: str) -> list["Fields"]:
        items = self.get(key, list, [])
        return [Fields.of(item, f"{self.where}, {key}[{number}]") for number, item in enumerate(items)]

    def check_version(self, newest: int) -> None:
        """Refuse one of our own files if a later release wrote it."""
        if self.get("version", int, 1) > newest:
            raise InspectorError(f"{self.where} was saved by a newer Token Inspector. Upgrade to open it.")
