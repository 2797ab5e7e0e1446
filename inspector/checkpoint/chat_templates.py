"""A folder's chat templates: where they can be, and which copy is in force."""

from collections.abc import Mapping
from typing import Any

from inspector import files, limits
from inspector.checkpoint import file_names as names
from inspector.display import file_size
from inspector.errors import InspectorError
from inspector.formats.source import Folder, Source
from inspector.formats.templates import ChatTemplate

Templates = dict[str, ChatTemplate]  # by name; "default" is the usual one


def templates_in(folder: Folder) -> tuple[Templates, list[Source]]:
    """Return the templates in force, and the files that were read for them.

    The first place that has a template gives them all. `AutoTokenizer` never looks in the last.
    """
    jinja_files = template_files(folder)
    in_files = {name: ChatTemplate(_template_text(file), file.name) for name, file in jinja_files.items()}
    places = [in_files] if in_files else []
    sources = list(jinja_files.values())
    for name in (names.TOKENIZER_CONFIG, names.TEMPLATE_JSON):
        if config := folder.get(name):
            listed = listed_templates(config.json, name)
            places += [listed] if listed else []
            sources.append(config)
    if not places:
        return {}, sources
    in_force, *overridden = places
    for other in overridden:
        in_force = _noting_differences(in_force, other)
    return in_force, sources


def _noting_differences(in_force: Templates, overridden: Templates) -> Templates:
    """A template that only the overridden place has is lost, which is noted on the first of those in force."""
    noted = dict(in_force)
    for name, other in overridden.items():
        winner = name if name in in_force else next(iter(in_force))
        if name != winner or in_force[name].normalized_text.strip() != other.normalized_text.strip():
            noted[winner] = in_force[winner]._replace(
                overrides=other.source, overridden_text=other.normalized_text
            )
    return noted


def template_files(folder: Folder) -> dict[str, Source]:
    """Return the folder's .jinja files, by the names of their templates."""
    found = {}
    if default := folder.get(names.TEMPLATE_FILE):
        found["default"] = default
    for name, source in sorted(folder.sources.items()):
        if names.is_named_template(name):
            found[source.path.stem] = source
    return found


def _template_text(source: Source) -> str:
    if len(source.data) > limits.RENDERED_BYTES:
        raise InspectorError(
            f"{source.name} is over the limit of {file_size(limits.RENDERED_BYTES)} for a template. "
            "Choose a smaller file."
        )
    return files.decode_strictly(source.data, source.name)


def listed_templates(config: Mapping[str, Any], source: str) -> Templates:
    """A config has one template as text, or several: as a list of names and texts, or as an object."""
    value = config.get("chat_template")
    if isinstance(value, list):
        value = {str(each.get("name")): each.get("template") for each in value if isinstance(each, dict)}
    named = value if isinstance(value, dict) else {"default": value}
    return {
        name: ChatTemplate(text, source) for name, text in named.items() if text and isinstance(text, str)
    }
