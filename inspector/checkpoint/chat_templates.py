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
    """Return the templates in force, and the files that were read for them. Template files win over the configs."""
    config = folder.get(names.TOKENIZER_CONFIG)
    for_processors = folder.get(names.TEMPLATE_JSON)
    in_configs = _listed_in(for_processors, names.TEMPLATE_JSON) or _listed_in(config, names.TOKENIZER_CONFIG)
    sources = [for_processors] if for_processors else []
    in_files = {}
    for name, source in template_files(folder).items():
        sources.append(source)
        template = ChatTemplate(_template_text(source), source.name)
        if (
            name in in_configs
            and template.normalized_text.strip() != in_configs[name].normalized_text.strip()
        ):
            template = template._replace(overrides=in_configs[name].source)
        in_files[name] = template
    return in_files or in_configs, sources


def _listed_in(config: Source | None, name: str) -> Templates:
    return listed_templates(config.json, name) if config else {}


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
