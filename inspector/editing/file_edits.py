"""The edits that only fixes make: to one file or one key, and to many tokens at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted
from inspector.editing.draft import Draft
from inspector.editing.edits import Edit, RemoveToken


@dataclass(frozen=True)
class SetMerges(Edit):
    """Replace the list of merges. The tokens stay."""

    merges: Sequence[tuple[str, str]]

    def describe(self) -> str:
        return "Rewrite the merges"

    def apply(self, draft: Draft, _checkpoint: Checkpoint) -> None:
        draft.set_merges(self.merges)


@dataclass(frozen=True)
class SetKey(Edit):
    """Set one value in one file. It is for bringing that file into line with the others."""

    file: str
    key: tuple[str, ...]
    value: Any

    def describe(self) -> str:
        return f"Set {'.'.join(self.key)} in {self.file}"

    def apply(self, draft: Draft, _checkpoint: Checkpoint) -> None:
        draft.set_key(self.file, self.key, self.value)


@dataclass(frozen=True)
class RemoveFile(Edit):
    """Take a stale file out of the folder. Saving moves it to the backup."""

    file: str

    def describe(self) -> str:
        return f"Remove {self.file}"

    def apply(self, draft: Draft, _checkpoint: Checkpoint) -> None:
        draft.remove_file(self.file)


@dataclass(frozen=True)
class RemoveKey(Edit):
    """Take a key out of the top level of tokenizer.json, or out of a GGUF's header."""

    key: str

    def describe(self) -> str:
        return f"Remove the key {self.key}"

    def apply(self, draft: Draft, _checkpoint: Checkpoint) -> None:
        draft.remove_key(self.key)


@dataclass(frozen=True)
class WriteFile(Edit):
    """Replace a stale file, or add one."""

    file: str
    data: bytes

    def describe(self) -> str:
        return f"Write {self.file} anew"

    def apply(self, draft: Draft, _checkpoint: Checkpoint) -> None:
        draft.write_file(self.file, self.data)


@dataclass(frozen=True)
class RemoveLastTokens(Edit):
    """Remove the added tokens from an ID on."""

    first_id: int

    def describe(self) -> str:
        return f"Remove the tokens from ID {self.first_id} on"

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        definition = checkpoint.definition
        while definition.next_id > self.first_id:
            last = definition.next_id - 1
            RemoveToken(last).apply(draft, replace(checkpoint, definition=definition))
            definition = replace(
                definition,
                tokens={text: number for text, number in definition.tokens.items() if number != last},
                added_tokens=tuple(token for token in definition.added_tokens if token.id != last),
            )


@dataclass(frozen=True)
class Together(Edit):
    """Edits of which none depends on another. The files are read again only once, after the last."""

    edits: Sequence[Edit]

    def describe(self) -> str:
        first, *others = self.edits
        return first.describe() + (f", and {counted(len(others), 'more edit')}" if others else "")

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        for edit in self.edits:
            edit.apply(draft, checkpoint)

    def is_in(self, checkpoint: Checkpoint) -> bool:
        return all(edit.is_in(checkpoint) for edit in self.edits)
