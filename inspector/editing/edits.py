"""The edits, as data. Each checks that it makes sense for a checkpoint, and then asks a Draft for its parts."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from inspector.checkpoint.token_names import ROLES
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.editing import tokens
from inspector.editing.draft import Draft
from inspector.editing.tokens import Token
from inspector.errors import InspectorError
from inspector.weights.row_plan import RowPlan

FLAGS = ("special", "lstrip", "rstrip", "single_word", "normalized")
SIDES = ("left", "right")
STORED_SETTINGS = ("truncation", "padding", "dropout")
_OTHER_ROLE_NAMES = {"padding": "pad", "unknown": "unk"}
_ROLE_TITLES = {"pad": "padding", "unk": "unknown", "bos": "BOS", "eos": "EOS", "cls": "CLS", "sep": "SEP"}


class Edit(ABC):
    """One change to a checkpoint."""

    @abstractmethod
    def describe(self) -> str:
        """Say what it does, in the imperative, as Undo names it."""

    @abstractmethod
    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None: ...

    def is_in(self, checkpoint: Checkpoint) -> bool:
        """Say whether the files, read again, give what was asked for. A class or a program may overrule them."""
        return True

    def planned_rows(self, checkpoint: Checkpoint) -> RowPlan | None:
        """Return the plan for the model's rows, with this edit in it. Most leave it as it is."""
        return checkpoint.row_plan

    def cautions(self, checkpoint: Checkpoint) -> list[str]:
        """Return what the user should know of this edit, given the checkpoint before it."""
        return []


def role_named(name: str) -> str:
    """Return the role that a user means by a name such as EOS, pad_token or padding."""
    plain = str(name).lower().removesuffix("_token")
    return _OTHER_ROLE_NAMES.get(plain, plain)


def role_title(role: str) -> str:
    return _ROLE_TITLES.get(role, role)


def _one_of(value: str, choices: Sequence[str], what: str) -> None:
    if value not in choices:
        raise InspectorError(f"There is no {what} {quoted(str(value))}. Choose one of {', '.join(choices)}.")


@dataclass(frozen=True)
class SetRole(Edit):
    """Give a role to a token, which makes it special. With no token, the role is cleared."""

    role: str
    token: Token | None

    @property
    def _role(self) -> str:
        return role_named(self.role)

    def describe(self) -> str:
        if self.token is None:
            return f"Clear the {role_title(self._role)} token"
        return f"Make {tokens.named(self.token)} the {role_title(self._role)} token"

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        # A model may have roles of its own, such as image. Those are asked for by their keys, unlike a typing slip.
        is_own_role = str(self.role).endswith("_token") and self._role.isidentifier()
        if not is_own_role:
            _one_of(self._role, list(dict.fromkeys([*ROLES, *checkpoint.roles])), "role")
        if self.token is None:
            draft.set_role(self._role, None)
            return
        token = tokens.as_special(checkpoint, self.token)
        if token not in checkpoint.definition.added_tokens:
            draft.set_added(token)
        draft.set_role(self._role, token)

    def is_in(self, checkpoint: Checkpoint) -> bool:
        wanted = None if self.token is None else tokens.id_of(checkpoint, self.token)
        return checkpoint.role_id(self._role) == wanted


@dataclass(frozen=True)
class AddStop(Edit):
    """Make generation stop at a token too."""

    token: Token

    def describe(self) -> str:
        return f"Stop at {tokens.named(self.token)}"

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        if not self.is_in(checkpoint):
            draft.add_stop(tokens.id_of(checkpoint, self.token))

    def is_in(self, checkpoint: Checkpoint) -> bool:
        return tokens.id_of(checkpoint, self.token) in checkpoint.stop_ids


@dataclass(frozen=True)
class RemoveStop(Edit):
    """Let generation go on past a token. An ID that is no token can be removed too."""

    token: Token

    def describe(self) -> str:
        return f"No longer stop at {tokens.named(self.token)}"

    def _id(self, checkpoint: Checkpoint) -> int:
        return tokens.id_of(checkpoint, self.token) if isinstance(self.token, str) else self.token

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        if self.is_in(checkpoint):
            raise InspectorError(
                f"Generation does not stop at {tokens.named(self.token)}. Choose a stop token."
            )
        draft.remove_stop(self._id(checkpoint))

    def is_in(self, checkpoint: Checkpoint) -> bool:
        return self._id(checkpoint) not in checkpoint.stop_ids


@dataclass(frozen=True)
class SetAutomatic(Edit):
    """Switch whether encoding with special tokens puts BOS before each text, or EOS after it."""

    role: str
    on: bool

    def describe(self) -> str:
        return f"{'Add' if self.on else 'No longer add'} {role_title(self.role)} to every text"

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        _one_of(self.role, ("bos", "eos"), "automatic token")
        if self.on and checkpoint.role_id(self.role) is None:
            raise InspectorError(f"There is no {role_title(self.role)} token. Give a token that role first.")
        draft.set_automatic(self.role, on=self.on)

    def is_in(self, checkpoint: Checkpoint) -> bool:
        return checkpoint.adds(self.role) == self.on


@dataclass(frozen=True)
class SetPaddingSide(Edit):
    """Choose the side on which a batch is padded."""

    side: str

    def describe(self) -> str:
        return f"Pad on the {self.side}"

    def apply(self, draft: Draft, _checkpoint: Checkpoint) -> None:
        _one_of(self.side, SIDES, "side")
        draft.set_padding_side(self.side)


@dataclass(frozen=True)
class SetTemplate(Edit):
    """Replace a chat template, or add one."""

    text: str
    name: str = "default"

    def describe(self) -> str:
        return "Replace the chat template" + ("" if self.name == "default" else f" {quoted(self.name)}")

    def apply(self, draft: Draft, _checkpoint: Checkpoint) -> None:
        if not (isinstance(self.text, str) and self.text.strip()):
            raise InspectorError("The chat template is empty. Give its text.")
        if not self.name.replace("-", "_").isidentifier():  # It may become a file's name.
            raise InspectorError(f"{quoted(self.name)} cannot name a template. Use letters, digits and _.")
        draft.set_template(self.name, self.text)

    def is_in(self, checkpoint: Checkpoint) -> bool:
        found = checkpoint.templates.get(self.name)
        return found is not None and found.normalized_text == found._replace(text=self.text).normalized_text


@dataclass(frozen=True)
class Rename(Edit):
    """Give a reserved or an added token another text. It keeps its ID, and so its row."""

    old: Token
    new: str

    def describe(self) -> str:
        return f"Rename {tokens.named(self.old)} to {quoted(self.new)}"

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        tokens.refuse_renaming(checkpoint, self.old)
        tokens.refuse_new_text(checkpoint, self.new)
        old = tokens.as_added(checkpoint, self.old)
        renamed = replace(old, text=self.new)
        draft.rename(old.id, old.text, self.new)
        if old not in checkpoint.definition.added_tokens:  # Nothing would ever give its ID otherwise.
            draft.set_added(renamed)
        for role, text in checkpoint.roles.items():
            if text == old.text:  # The class may have supplied it, and would go on supplying the old text.
                draft.set_role(role, renamed)
        for name, text in tokens.templates_after_renaming(checkpoint, old.text, self.new).items():
            draft.set_template(name, text)

    def is_in(self, checkpoint: Checkpoint) -> bool:
        definition = checkpoint.definition
        if isinstance(self.old, str):
            return definition.id_of(self.old) is None and definition.id_of(self.new) is not None
        return definition.id_of(self.new) == self.old


@dataclass(frozen=True)
class SetFlags(Edit):
    """Change how an added token is matched. A token of the model's own becomes an added one."""

    token: Token
    flags: Mapping[str, bool]

    def describe(self) -> str:
        switches = ", ".join(f"{flag} {'on' if is_on else 'off'}" for flag, is_on in self.flags.items())
        return f"Switch {switches} for {tokens.named(self.token)}"

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        for flag in self.flags:
            _one_of(flag, FLAGS, "flag")
        flags: dict[str, Any] = {flag: bool(is_on) for flag, is_on in self.flags.items()}
        token = replace(tokens.as_added(checkpoint, self.token), **flags)
        if not token.special and token.text in checkpoint.roles.values():
            raise InspectorError(
                f"{quoted(token.text)} has a role, which keeps it special. Clear that first."
            )
        draft.set_added(token)

    def is_in(self, checkpoint: Checkpoint) -> bool:
        token = tokens.as_added(checkpoint, self.token)
        return all(getattr(token, flag) == bool(is_on) for flag, is_on in self.flags.items())


@dataclass(frozen=True)
class RemoveToken(Edit):
    """Remove the added token that has the highest ID. Removing any other would move the IDs after it."""

    token: Token

    def describe(self) -> str:
        return f"Remove the token {tokens.named(self.token)}"

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        tokens.refuse_removing(checkpoint, self.token)
        draft.remove_added(tokens.as_added(checkpoint, self.token))

    def is_in(self, checkpoint: Checkpoint) -> bool:
        return all(self.token not in (each.text, each.id) for each in checkpoint.definition.added_tokens)


@dataclass(frozen=True)
class ClearStored(Edit):
    """Take the truncation, the padding or the dropout out of tokenizer.json."""

    setting: str

    def describe(self) -> str:
        return f"Clear the stored {self.setting}"

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        _one_of(self.setting, STORED_SETTINGS, "stored setting")
        if not self.is_in(checkpoint):
            draft.clear_stored(self.setting)

    def is_in(self, checkpoint: Checkpoint) -> bool:
        return self.setting not in checkpoint.stored_settings


@dataclass(frozen=True)
class SetSplitName(Edit):
    """Change the name by which a GGUF tells llama.cpp how to split text."""

    name: str

    def describe(self) -> str:
        return f"Name the split {quoted(self.name)}"

    def apply(self, draft: Draft, _checkpoint: Checkpoint) -> None:
        draft.set_split_name(self.name)


@dataclass(frozen=True)
class SetTokenType(Edit):
    """Change the type that a GGUF gives a token, such as from normal to control."""

    token: Token
    type_name: str

    def describe(self) -> str:
        return f"Give {tokens.named(self.token)} the type {self.type_name}"

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        draft.set_token_type(tokens.id_of(checkpoint, self.token), self.type_name)
