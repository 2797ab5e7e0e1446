"""Our own templates for the common prompt formats."""

from inspector import paths
from inspector.formats.templates import ChatTemplate

NAMES = ("ChatML", "Llama 3", "Mistral", "Gemma")


def named(name: str) -> str | None:
    return next(
        (
            each
            for each in NAMES
            if each.lower().replace(" ", "") == name.lower().replace(" ", "").replace("-", "")
        ),
        None,
    )


def read(name: str) -> ChatTemplate:
    path = paths.resources() / "templates" / f"{name.lower().replace(' ', '')}.jinja"
    return ChatTemplate(path.read_text("utf-8"), f"built-in {name}")
