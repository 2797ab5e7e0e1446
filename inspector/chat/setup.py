"""Everything that decides a prompt but the conversation."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from inspector.chat import built_in
from inspector.chat.conversations import Conversation
from inspector.chat.prompt import Prompt
from inspector.checkpoint.whole import Checkpoint
from inspector.errors import InspectorError
from inspector.formats.templates import ChatTemplate


@dataclass(frozen=True)
class Setup:
    """A template and its options. With no template, the tokenizer's own is chosen for each conversation."""

    template: ChatTemplate | None
    variables: Mapping[str, object] = field(default_factory=dict)
    plain_content: bool = False
    now: datetime | None = None
    # How every prompt ends. With neither, each conversation says so for itself.
    add_generation_prompt: bool | None = None
    continue_final_message: bool | str = False

    def template_for(self, checkpoint: Checkpoint, *, tools: bool) -> ChatTemplate:
        template = self.template or checkpoint.own_template(tools=tools)
        if template is None:
            raise InspectorError(
                f"{checkpoint.name} has no chat template. Give a .jinja file, or one of {', '.join(built_in.NAMES)}."
            )
        return template

    def prompt(self, checkpoint: Checkpoint, conversation: Conversation) -> Prompt:
        template = self.template_for(checkpoint, tools=conversation.tools is not None)
        conversation = replace(conversation, variables={**self.variables, **conversation.variables})
        if self.continue_final_message:
            conversation = replace(
                conversation, continue_final_message=self.continue_final_message, add_generation_prompt=False
            )
        if self.add_generation_prompt is not None:
            conversation = replace(conversation, add_generation_prompt=self.add_generation_prompt)
        return Prompt(checkpoint, template, conversation, plain_content=self.plain_content, now=self.now)
