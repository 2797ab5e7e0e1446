"""Fixes for a chat template."""

import json
from collections.abc import Iterator

from inspector.chat import built_in
from inspector.checkpoint import file_names as names
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.generation_prompt import missing_header
from inspector.checks.prompts import diagnose
from inspector.checks.templates import varied_prompts
from inspector.display import quoted
from inspector.editing.edits import SetTemplate
from inspector.editing.fixes.fix import Fix, NoFix, at_once
from inspector.editing.fixes.generation_block import with_generation_block, without_blocks
from inspector.findings import Finding
from inspector.formats.templates import ChatTemplate

_UNFIT = ("marker-splits", "no-end-token")


def _templates_with(checkpoint: Checkpoint, code: str) -> dict[str, ChatTemplate]:
    """Return those of the checkpoint's templates that have this fault on some sample conversation."""
    faulty = {
        name: template
        for name, template in checkpoint.templates.items()
        if any(
            each.code == code for prompt in varied_prompts(checkpoint, template) for each in diagnose(prompt)
        )
    }
    if not faulty:
        raise NoFix(
            "The checkpoint's own template does not show this on sample conversations. Edit it by hand."
        )
    return faulty


def mask_inferred(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    faulty = _templates_with(checkpoint, "mask-inferred")
    # Templates for other purposes are not trained with.
    chosen = {name: faulty[name] for name in ("default", "tool_use") if name in faulty} or faulty
    yield Fix(
        name="generation",
        title="Add a generation block",
        consequence="Prompts stay the same and `transformers` gives the mask that is shown, but a program that "
        "does not know the tag refuses the template.",
        edits=[SetTemplate(with_generation_block(checkpoint, each), name) for name, each in chosen.items()],
    )


def end_outside_mask(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    bare = {
        name: template._replace(text=without_blocks(template.text))
        for name, template in _templates_with(checkpoint, "end-outside-mask").items()
    }
    yield Fix(
        name="generation",
        title="Put the generation block around each reply and its end token",
        consequence="Prompts stay the same, and the loss covers just the replies with their end tokens.",
        edits=[SetTemplate(with_generation_block(checkpoint, each), name) for name, each in bare.items()],
    )


def no_generation_prompt(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    edits = []
    for name, template in _templates_with(checkpoint, "no-generation-prompt").items():
        header = next(filter(None, map(missing_header, varied_prompts(checkpoint, template))))
        literal = json.dumps(header, ensure_ascii=False)
        ending = f"{{% if add_generation_prompt %}}{{{{ {literal} }}}}{{% endif %}}"
        edits.append(SetTemplate(template.normalized_text + ending, name))
    yield Fix(
        name="header",
        title="End the template with the reply's header",
        consequence=f"A prompt that asks for a reply ends in {quoted(header)}.",
        edits=edits,
    )


def template_ignored(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    templates = {name: template.text for name, template in checkpoint.templates.items()}
    if any(template.source == names.TEMPLATE_JSON for template in checkpoint.templates.values()):
        yield Fix(
            name="copy",
            title=f"Copy the template to {names.TOKENIZER_CONFIG}",
            consequence="AutoTokenizer gets the template that AutoProcessor has.",
            edits=at_once(SetTemplate(text, name) for name, text in templates.items()),
        )
    elif "default" not in templates:
        for name, text in templates.items():
            yield Fix(
                name=name,
                title=f"Make {quoted(name)} the default too",
                consequence="`apply_chat_template` uses it when it is given no name.",
                edits=[SetTemplate(text)],
            )


def built_in_template(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    """Offer each built-in template whose markers are all tokens of this checkpoint."""
    broken = [
        name
        for name, template in checkpoint.templates.items()
        if finding.code == "template-error" and not varied_prompts(checkpoint, template)
    ]
    for name in built_in.NAMES:
        template = built_in.read(name)
        prompts = varied_prompts(checkpoint, template)[:1]
        if prompts and not any(each.code in _UNFIT for each in diagnose(prompts[0])):
            yield Fix(
                name=name.lower().replace(" ", ""),
                title=f"Use the built-in {name} template",
                consequence="Its markers are tokens here, but a trained model may have learned another layout.",
                edits=[SetTemplate(template.text, each) for each in broken or ["default"]],
            )
    raise NoFix("The vocabulary lacks the markers of every built-in template. Set the model's own template.")
