"""Rendering a conversation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from inspector.api.tokenizer import Tokenizer
from inspector.engine.arrays import Indices, Mask
from inspector.findings import Finding
from inspector.formats.templates import ChatTemplate


@dataclass(frozen=True, eq=False)
class Chat:
    """What a model sees of a conversation. From a template's text alone, only `text` is known."""

    text: str
    ids: Indices | None = None
    mask: Mask | None = None  # true for the tokens that training would learn from
    mask_is_inferred: bool = False  # The template has no `generation` block.
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()  # such as that Ollama writes this model's prompts in its own way


def render_chat(
    template: str | Tokenizer,
    messages: Sequence[Mapping[str, Any]],
    *,
    tools: Sequence[Mapping[str, Any]] | None = None,
    add_generation_prompt: bool = False,
    continue_final_message: bool | str = False,
    now: datetime | None = None,
    chat_template: str | None = None,
    plain_content: bool = False,
    **variables: Any,
) -> Chat:
    r"""Render a conversation as `transformers` does, from a template's text or with a tokenizer's own template.

    Args:
        template: A Jinja template's text, or a Tokenizer that has a template.
        messages: Each has a "role" and a "content".
        tools: The schemas of the tools that the model may call. Any list, even an empty one, chooses a
            tokenizer's template "tool_use".
        add_generation_prompt: Whether to end with the start of the assistant's turn.
        continue_final_message: Whether to stop inside the last message, for the model to go on with it.
            A string names the field to continue in place of the content, such as "reasoning_content".
        now: The time that the template sees. The default is the present.
        chat_template: With a tokenizer, the name of one of its templates, or else a template's text.
        plain_content: With a tokenizer, keep text in the messages from becoming special tokens.
        **variables: Anything else that the template reads, such as `documents` or `enable_thinking`.

    >>> from inspector import load
    >>> chat = render_chat(load("starter"), [{"role": "user", "content": "Hi"}], add_generation_prompt=True)
    >>> chat.text
    '<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n'
    """
    from inspector.chat import conversations, rendering
    from inspector.chat.setup import Setup
    from inspector.checks.prompts import diagnose

    conversation = conversations.Conversation(
        messages=conversations.checked(messages),
        tools=tools,
        variables=variables,
        add_generation_prompt=add_generation_prompt,
        continue_final_message=continue_final_message,
    )
    if isinstance(template, str):
        text = rendering.render(
            ChatTemplate(template, "The template"), conversation, now or datetime.now(), {}
        )
        return Chat(str.__str__(text))  # a plain string, without the record of where each part came from
    checkpoint = template._checkpoint
    given = None
    if chat_template is not None:
        given = checkpoint.templates.get(chat_template) or ChatTemplate(chat_template, "The template")
    setup = Setup(given, plain_content=plain_content, now=now)
    rendered = setup.prompt(checkpoint, conversation)
    return Chat(
        text=rendered.text,
        ids=rendered.encoding.ids,
        mask=rendered.mask,
        mask_is_inferred=rendered.mask_is_inferred,
        findings=tuple(diagnose(rendered)),
        notes=(checkpoint.ollama.caveat(checkpoint.templates, given),) if checkpoint.ollama else (),
    )
