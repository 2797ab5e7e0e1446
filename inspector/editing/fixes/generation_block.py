"""Adding a `{% generation %}` block to a chat template.

Most templates write a reply's header and its content in one expression, so there is no place between them for a
tag. So the loop's body stays as it is: what it writes for a message is caught in a variable, and written out in
three parts.
"""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from inspector.chat.prompt import Prompt
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.templates import varied_prompts
from inspector.display import quoted
from inspector.editing.fixes.fix import NoFix
from inspector.errors import InspectorError
from inspector.formats.templates import ChatTemplate

_STRING = r"""(?>"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')"""
_TAG = regex.compile(
    rf"(?s)\{{#.*?#\}}|\{{\{{(?>{_STRING}|(?!\}}\}}).)*+\}}\}}"
    rf"|(?<opener>\{{%[-+]?)\s*(?<word>\w+)(?<rest>(?>{_STRING}|(?![-+]?%\}}).)*+)(?<closer>[-+]?%\}})"
)
_LOOP_VARIABLE = regex.compile(r"\s+(\w+)\s+in\b")
_MOST_LOOPS = 6  # that are tried

_WRITING = """
{{%- if {message}['role'] == 'assistant' %}}
    {{%- set reply_start = {start} %}}
    {{%- set reply_end = [turn_text.rstrip() | length, reply_start] | max %}}
    {{{{- turn_text[:reply_start] }}}}
    {{%- generation %}}{{{{- turn_text[reply_start:reply_end] }}}}{{%- endgeneration %}}
    {{{{- turn_text[reply_end:] }}}}
{{%- else %}}
    {{{{- turn_text }}}}
{{%- endif %}}"""


class _Loop(NamedTuple):
    """A `for` loop of a template, by its two tags."""

    variable: str
    opening: regex.Match[str]
    closing: regex.Match[str]


def _loops_over_messages(text: str) -> Iterator[_Loop]:
    """Yield the loops that look at a role. `transformers` misplaces a block in a macro, so those are left out."""
    open_tags = []
    macros = 0
    for tag in _TAG.finditer(text):
        macros += {"macro": 1, "endmacro": -1}.get(tag["word"], 0)
        if tag["word"] == "for":
            open_tags.append(tag)
        elif tag["word"] == "endfor" and open_tags:
            opening = open_tags.pop()
            variable = _LOOP_VARIABLE.match(opening["rest"])
            if variable and not macros and "role" in text[opening.end() : tag.start()]:
                yield _Loop(variable[1], opening, tag)


def without_blocks(text: str) -> str:
    """A comment takes each tag's place, since Jinja treats the whitespace around the two alike."""

    def replacement(tag: regex.Match[str]) -> str:
        if tag["word"] not in ("generation", "endgeneration"):
            return tag[0]
        return f"{{#{tag['opener'][2:]} {tag['closer'][:-2]}#}}"

    return _TAG.sub(replacement, text)


def _token_before(prompt: Prompt, place: int) -> str:
    """Return the text of the added token that ends here, unless there is none or it ends a reply."""
    tokens = prompt.tokens_in(place - 1, place)
    added = prompt.pipeline.vocabulary.added.get(int(prompt.encoding.ids[tokens[0]])) if tokens else None
    return added.text if added and added.id not in prompt.stop_ids else ""


def _headers(prompts: Sequence[Prompt]) -> list[str]:
    """Return what stands between the turn before a reply and the reply itself, longest first."""
    found = set()
    for prompt in prompts:
        for _, turn in prompt.replies():
            header = prompt.text[turn.start : turn.body].lstrip()
            # Where nothing ends the user's turn, the header's one token passes for its end.
            found.add(header or _token_before(prompt, turn.body))
    return sorted(found - {""}, key=lambda header: (-len(header), header))


def _with_block(text: str, loop: _Loop, headers: Sequence[str]) -> str:
    literals = [json.dumps(header, ensure_ascii=False) for header in headers]
    choices = [f"turn_text.index({each}) + {each} | length if {each} in turn_text else " for each in literals]
    # The new tags take the loop's own signs for whitespace, which so stays as it was.
    return (
        text[: loop.opening.end()]
        + f"{{% set turn_text {loop.opening['closer']}"
        + text[loop.opening.end() : loop.closing.start()]
        + f"{loop.closing['opener']} endset %}}"
        + _WRITING.format(message=loop.variable, start="".join(choices) + "0")
        + text[loop.closing.start() :]
    )


def _mask_difference(new: Prompt, old: Prompt) -> str:
    place = int((new.mask != old.mask).argmax())
    start, _ = new.encoding.spans[place].tolist()
    change = "cover" if new.mask[place] else "leave out"
    return f"unlike the inferred one, the mask would {change} the start of {quoted(new.text[start:])}"


def _difference(template: ChatTemplate, inferred: Sequence[Prompt]) -> tuple[int, str] | None:
    """Return how many conversations agree before one does not, and how that one differs."""
    for number, old in enumerate(inferred):
        try:
            new = Prompt(old.checkpoint, template, old.conversation, now=old.now)
        except InspectorError:
            return number, "the template would fail"
        if new.text != old.text:
            return number, "the prompt's text would change"
        if (new.mask != old.mask).any():
            return number, _mask_difference(new, old)
    return None


def with_generation_block(checkpoint: Checkpoint, template: ChatTemplate) -> str:
    """Return a template that writes the same text on varied conversations, and marks the inferred mask."""
    inferred = varied_prompts(checkpoint, template)
    if not (inferred and inferred[0].mask.any()):
        raise NoFix("The template writes no reply for a sample conversation, so no block can be placed.")
    headers = _headers(inferred)
    failures = []
    for loop in list(_loops_over_messages(template.text))[-_MOST_LOOPS:]:
        text = _with_block(template.text, loop, headers)
        failure = _difference(template._replace(text=text), inferred)
        if failure is None:
            return text
        failures.append(failure)
    if not failures:
        raise NoFix("The template has no plain loop over the messages to put a block in. Add it by hand.")
    _, nearest = max(reversed(failures), key=lambda failure: failure[0])
    raise NoFix(f"With a block around each reply, {nearest} on a sample conversation. Add it by hand.")
