"""Fixes for files that disagree: one for the side that is in force, and one for the other."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from inspector import files
from inspector.checkpoint import file_names as names
from inspector.checkpoint.chat_templates import listed_templates
from inspector.checkpoint.token_names import named_entries
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.files import config_of
from inspector.display import listed
from inspector.editing import older_files, tokens
from inspector.editing.edits import FLAGS, Edit, SetAutomatic, SetFlags, SetRole, SetTemplate
from inspector.editing.file_edits import RemoveFile, SetKey, WriteFile
from inspector.editing.fixes.fix import Fix, at_once
from inspector.engine.models.bpe.model import BpeSettings
from inspector.findings import Example, Finding
from inspector.formats.table import TOKENIZER_JSON
from inspector.formats.token_lists import read_added_token, written_added_token


class _Sides(NamedTuple):
    """The edits that settle one disagreement, either way. `theirs` is empty if that side cannot win."""

    file: str  # the one that is overruled
    ours: list[Edit]
    theirs: list[Edit]


def relisted(checkpoint: Checkpoint) -> list[Edit]:
    """Give the added tokens that the configs list the IDs that are in force."""
    id_of = checkpoint.definition.id_of
    edits: list[Edit] = []
    if entries := config_of(checkpoint, names.TOKENIZER_CONFIG).get("added_tokens_decoder"):
        by_id = {
            id_of(read_added_token(entry, 0, "", special=False).text) or 0: entry
            for entry in entries.values()
        }
        in_order = {str(token_id): by_id[token_id] for token_id in sorted(by_id)}
        edits.append(SetKey(names.TOKENIZER_CONFIG, ("added_tokens_decoder",), in_order))
    by_text = config_of(checkpoint, names.ADDED_TOKENS)
    return edits + [
        SetKey(names.ADDED_TOKENS, (text,), id_of(text)) for text in by_text if by_text[text] != id_of(text)
    ]


def _other_format(checkpoint: Checkpoint, name: str) -> _Sides:
    origin = checkpoint.origin
    assert origin is not None
    source = origin.as_read().get(name)
    definition = checkpoint.definition
    model = definition.model
    in_order = sorted(definition.tokens, key=definition.tokens.__getitem__)
    ours: Edit = RemoveFile(name)
    if source and older_files.is_merges(source) and isinstance(model, BpeSettings):
        ours = WriteFile(name, older_files.with_merges(source, model.merges))
    elif name.lower() in ("vocab.json", "encoder.json"):
        ours = WriteFile(
            name, files.json_bytes({text: definition.tokens[text] for text in in_order}, indent=None)
        )
    elif name.lower() == "vocab.txt" and list(map(definition.tokens.get, in_order)) == list(
        range(len(in_order))
    ):
        ours = WriteFile(name, "".join(f"{text}\n" for text in in_order).encode("utf-8", "surrogatepass"))
    can_go = origin.by_folder and checkpoint.format == TOKENIZER_JSON.title
    return _Sides(name, [ours], [RemoveFile(origin.main.name)] if can_go else [])


def _role(checkpoint: Checkpoint, file: str, role: str) -> _Sides:
    entry = next(entry for each, entry in named_entries(config_of(checkpoint, file)) if each == role)
    other = read_added_token(entry, 0, file, special=True).text
    key = f"{role}_token"
    return _Sides(file, [SetRole(key, checkpoint.roles.get(role))], [SetRole(key, other)])


def _templates(checkpoint: Checkpoint) -> Iterator[_Sides]:
    texts = {name: template.text for name, template in checkpoint.templates.items()}
    in_force: Any = [{"name": name, "template": text} for name, text in texts.items()]
    if list(texts) == ["default"]:
        in_force = texts["default"]
    overruled = [template.overrides for template in checkpoint.templates.values() if template.overrides]
    for file in dict.fromkeys(overruled):
        holders = [
            name
            for name in (names.TOKENIZER_CONFIG, names.TEMPLATE_JSON)
            if config_of(checkpoint, name).get("chat_template")
        ]
        others = listed_templates(config_of(checkpoint, file), file)
        yield _Sides(
            file,
            [SetKey(name, ("chat_template",), in_force) for name in holders],
            [SetTemplate(template.text, name) for name, template in others.items()],
        )


def _sides(checkpoint: Checkpoint, example: Example, file: str) -> _Sides:
    if not example.key:
        return _other_format(checkpoint, file)
    last = example.key[-1]
    if file != names.ADDED_TOKENS:
        if last in ("add_bos_token", "add_eos_token"):
            role = last.split("_")[1]
            is_added = checkpoint.adds(role)
            return _Sides(file, [SetAutomatic(role, is_added)], [SetAutomatic(role, not is_added)])
        if last in FLAGS and example.token is not None:
            is_on = written_added_token(tokens.as_added(checkpoint, example.token))[last]
            ours, theirs = (SetFlags(example.token, {last: value}) for value in (is_on, not is_on))
            return _Sides(file, [ours], [theirs])
        if last.endswith("_token"):
            return _role(checkpoint, file, last.removesuffix("_token"))
    return _Sides(file, relisted(checkpoint), [])


def _in_order(edits: list[Edit]) -> list[Edit]:
    """Lists are renumbered before any token in them changes, and files are removed last."""
    distinct = list({repr(edit): edit for edit in edits}.values())
    of_one_file = [edit for edit in distinct if isinstance(edit, SetKey | WriteFile)]
    removals = [edit for edit in distinct if isinstance(edit, RemoveFile)]
    others = [edit for edit in distinct if not isinstance(edit, SetKey | WriteFile | RemoveFile)]
    return [*at_once(of_one_file), *others, *at_once(removals)]


def files_disagree(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    # Another format's file may differ in thousands of tokens, and is mended once.
    places = {(each.file, each.key, each.key and each.token): each for each in finding.examples}
    sides = [_sides(checkpoint, each, each.file) for each in places.values() if each.file]
    sides += _templates(checkpoint)
    if not sides:
        return
    overruled = listed(list(dict.fromkeys(side.file for side in sides)))
    removed = [edit.file for side in sides for edit in side.ours if isinstance(edit, RemoveFile)]
    yield Fix(
        name="in-force",
        title=f"Bring {overruled} into line",
        consequence="Every program gets what is shown here"
        + (f", and {listed(removed)} goes to the backup, since it cannot be rewritten." if removed else "."),
        edits=_in_order([edit for side in sides for edit in side.ours]),
    )
    if any(side.theirs for side in sides):
        winners = listed(list(dict.fromkeys(side.file for side in sides if side.theirs)))
        gone = [edit.file for side in sides for edit in side.theirs if isinstance(edit, RemoveFile)]
        yield Fix(
            name="other",
            title=f"Go by {winners}",
            consequence="Texts or prompts may get other IDs than those shown here"
            + (f", and {gone[0]} goes to the backup." if gone else "."),
            edits=_in_order([edit for side in sides for edit in side.theirs or side.ours]),
        )
