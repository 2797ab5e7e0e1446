"""Roles and a template for a tokenizer that is being trained or converted, so that it is ready for chat."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from inspector.checkpoint.token_names import ROLES
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.settings import markers_in, split_markers
from inspector.display import listed, quoted
from inspector.editing import history
from inspector.editing.edits import AddStop, Edit, SetRole, SetTemplate, role_named
from inspector.editing.fixes.roles import final_endings
from inspector.errors import InspectorError
from inspector.formats.templates import ChatTemplate
from inspector.progress import Work


@dataclass(frozen=True)
class ChatOptions:
    """The tokens for some roles, and a chat template."""

    roles: Mapping[str, str] = field(default_factory=dict)
    template: ChatTemplate | None = None

    def __post_init__(self) -> None:
        for role, text in self.roles.items():
            if role_named(role) not in ROLES and not str(role).endswith("_token"):
                raise InspectorError(
                    f"There is no role {quoted(str(role))}. Choose one of {', '.join(ROLES)}."
                )
            if not (isinstance(text, str) and text):
                raise InspectorError(f"The role {role} has no token. Give its text.")

    @property
    def special_tokens(self) -> list[str]:
        """The tokens that a tokenizer needs for these."""
        markers = markers_in(self.template.text) if self.template else []
        return list(dict.fromkeys([*self.roles.values(), *markers]))

    def of_trained(self, checkpoint: Checkpoint) -> Checkpoint:
        """The token that ends a reply becomes a stop token, and EOS too if there is none."""
        for text in self.special_tokens:
            checkpoint = checkpoint.with_special_token(text)
        for role, text in self.roles.items():
            checkpoint = checkpoint.with_role(role_named(role), text)
        if self.template is None:
            return checkpoint
        checkpoint = checkpoint.with_template(self.template)
        endings = final_endings(checkpoint)
        if endings and "eos" not in checkpoint.roles:
            checkpoint = checkpoint.with_role("eos", checkpoint.definition.spelling_of(endings[0]))
        return replace(checkpoint, stop_ids=tuple(sorted({*checkpoint.ending_ids, *endings})))

    def of_existing(self, checkpoint: Checkpoint) -> Work[tuple[Checkpoint, list[str]]]:
        """No token is added, since a model would lack its row. Also return what the user should be told."""
        edits: list[Edit] = [SetRole(role, text) for role, text in self.roles.items()]
        if self.template:
            edits.append(SetTemplate(self.template.text))
        edited = yield from (yield from history.begin(checkpoint)).edited(edits)
        if self.template is None:
            return edited.checkpoint, []
        stops = [
            AddStop(each)
            for each in final_endings(edited.checkpoint)
            if each not in edited.checkpoint.ending_ids
        ]
        edited = yield from edited.edited(stops)
        notes = [f"Generation now also stops at ID {stop.token}, which ends a reply." for stop in stops]
        if missing := split_markers(edited.checkpoint):
            notes.append(
                f"The template writes {listed([quoted(marker) for marker in missing])}, which the vocabulary lacks. "
                "`check --fix template-token-missing` can mend that."
            )
        return edited.checkpoint, notes
