"""Our own templates for the common prompt formats."""

from inspector import paths
from inspector.formats.templates import ChatTemplate

NAMES = ("ChatML", "Llama 3", "Mistral", "Gemma")


def _file_stem(name: str) -> str:
    return name.lower().replace(" ", "")


def named(name: str) -> str | None:
    """Return the one of NAMES that is meant, whatever the case, spaces and hyphens."""
    wanted = _file_stem(name).replace("-", "")
    return next((each for each in NAMES if _file_stem(each) == wanted), None)


def read(name: str) -> ChatTemplate:
    path = paths.resources() / "templates" / f"{_file_stem(name)}.jinja"
    return ChatTemplate(path.read_text("utf-8"), f"built-in {name}")
