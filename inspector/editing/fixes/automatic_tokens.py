"""Fixes for a BOS or an EOS that is there twice, or not at all."""

import re
from collections.abc import Iterator
from dataclasses import replace

from inspector.checkpoint.whole import Checkpoint
from inspector.checks.templates import varied_prompts
from inspector.display import quoted
from inspector.editing.edits import Edit, SetAutomatic, SetRole, SetTemplate
from inspector.editing.fixes.fix import Fix, NoFix, tokens_of
from inspector.editing.fixes.roles import usual_token
from inspector.findings import Finding
from inspector.formats.templates import ChatTemplate

_MOST_PLACES = 8  # in a template, that are tried as the one where it writes BOS


def _texts(checkpoint: Checkpoint, template: ChatTemplate) -> list[str]:
    return [prompt.text for prompt in varied_prompts(checkpoint, template)]


def _without_one_bos(text: str, bos: str) -> Iterator[str]:
    """Yield the template with each mention of BOS taken out in turn."""
    mentions = re.finditer(rf"\{{\{{\s*bos_token\s*\}}\}}(?=\S)|\bbos_token\b|{re.escape(bos)}", text)
    for match in list(mentions)[:_MOST_PLACES]:
        yield text[: match.start()] + ("''" if match[0] == "bos_token" else "") + text[match.end() :]


def _templates_less_bos(checkpoint: Checkpoint, *, times: int) -> list[Edit]:
    """Take one BOS from each template that starts with it this many times. Nothing else in a prompt may change."""
    bos = checkpoint.roles["bos"]
    edits: list[Edit] = []
    for name, template in checkpoint.templates.items():
        before = _texts(checkpoint, template)
        if not (before and before[0].startswith(bos * times)):
            continue
        wanted = [text.removeprefix(bos) for text in before]
        tries = _without_one_bos(template.text, bos)
        mended = next(
            (text for text in tries if _texts(checkpoint, template._replace(text=text)) == wanted), None
        )
        if mended is None:
            return []
        edits.append(SetTemplate(mended, name))
    return edits


def _no_longer_added(role: str, consequence: str) -> Fix:
    return Fix(
        name="tokenizer",
        title=f"No longer add {role.upper()} to every text",
        consequence=consequence,
        edits=[SetAutomatic(role, on=False)],
    )


def double_bos(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    if tokens_of(finding) != [checkpoint.role_id("bos")]:
        raise NoFix("That token is not BOS. Encode the rendered text with add_special_tokens=False.")
    yield _no_longer_added(
        "bos", "Chat prompts keep their one BOS, and a text without the template gets none."
    )
    if edits := _templates_less_bos(checkpoint, times=1):
        yield Fix(
            name="template",
            title="Take BOS out of the template",
            consequence="`apply_chat_template` then gives no BOS, so its text must be encoded with special tokens.",
            edits=edits,
        )


def repeated_bos(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    before, _ = checkpoint.definition.post_processor.sides
    edits = _templates_less_bos(checkpoint, times=2)
    if sum(token_id == checkpoint.role_id("bos") for token_id in before) > 1:
        edits.append(SetAutomatic("bos", on=True))
    if not edits:
        raise NoFix("The template writes BOS in a way that cannot be taken out by itself. Edit the template.")
    yield Fix(name="once", title="Start with one BOS", consequence="Prompts get one BOS less.", edits=edits)


def _written_by_template(checkpoint: Checkpoint) -> Iterator[Fix]:
    bos = checkpoint.roles["bos"]
    edits = [
        SetTemplate("{{ bos_token }}" + _without_first_indent(template.text), name)
        for name, template in checkpoint.templates.items()
        if not any(text.startswith(bos) for text in _texts(checkpoint, template))
    ]
    if edits:
        yield Fix(
            name="template",
            title="Make the template write BOS",
            consequence="Every chat prompt starts with BOS, so its text must be encoded without special tokens.",
            edits=edits,
        )


def _without_first_indent(text: str) -> str:
    """Jinja drops the indent before a block tag only while nothing else is on the line."""
    return re.sub(r"\A[ \t]+(?=\{[%#])", "", text)


def bos_outside_template(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    yield from _written_by_template(checkpoint)
    yield _no_longer_added("bos", "No text gets BOS, which harms a model that was trained with it.")


def bos_missing(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    if "bos" in checkpoint.roles:
        for fix in _written_by_template(checkpoint):  # With the switch on, some programs would add a second.
            yield replace(fix, edits=[*fix.edits, SetAutomatic("bos", on=False)])
    elif text := usual_token(checkpoint, "bos"):
        yield Fix(
            name="name",
            title=f"Make {quoted(text)} the BOS token",
            consequence="Every prompt starts with it.",
            edits=[SetRole("bos", text)],
        )
    yield Fix(
        name="off",
        title="Switch add_bos_token off",
        consequence="No program adds BOS, which harms a model that was trained with it.",
        edits=[SetAutomatic("bos", on=False)],
    )


def eos_appended(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    if checkpoint.role_id("eos") not in tokens_of(finding):
        raise NoFix("That token is not EOS. Make it EOS first, or take it out of the post-processor.")
    yield _no_longer_added("eos", "Plain training texts no longer end in EOS, unless the trainer adds it.")
