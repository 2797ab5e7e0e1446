"""What an edit can ask of the files that hold a checkpoint."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from inspector.editing.changes import Documents
from inspector.engine.stages.added_tokens import AddedToken


class Draft(Protocol):
    """A checkpoint's documents while one edit changes them. Each method reaches every place that holds its fact.

    A method raises InspectorError if the files have no place for the fact.
    """

    def documents(self) -> Documents:
        """Return the documents as they now are. One that has not changed keeps its bytes."""

    def set_role(self, role: str, token: AddedToken | None) -> None: ...

    def add_stop(self, token_id: int) -> None: ...

    def remove_stop(self, token_id: int) -> None: ...

    def set_automatic(self, role: str, *, on: bool) -> None:
        """Put the role's token before every text if it is BOS, or after it if it is EOS. Or stop doing so."""

    def set_padding_side(self, side: str) -> None: ...

    def set_template(self, name: str, text: str) -> None: ...

    def rename(self, token_id: int, old: str, new: str) -> None: ...

    def set_added(self, token: AddedToken) -> None:
        """List a token as added, with these flags. Its ID is one of the vocabulary's, or the next free one."""

    def remove_added(self, token: AddedToken) -> None: ...

    def clear_stored(self, setting: str) -> None: ...

    def set_merges(self, merges: Sequence[tuple[str, str]]) -> None: ...

    def refuse_new_rows(self) -> None:
        """Raise InspectorError if the model's rows cannot be moved or added to."""

    def renumber(self, new_id_of: Mapping[int, int]) -> None:
        """Give these tokens new IDs, in the same order, and take out all others."""

    def append_tokens(self, tokens: Mapping[str, int]) -> None:
        """Put tokens into the model's own vocabulary."""

    def set_vocab_size(self, old_rows: int, new_rows: int) -> None: ...

    def set_split_name(self, name: str) -> None: ...

    def set_token_type(self, token_id: int, type_name: str) -> None: ...

    def set_key(self, file: str, key: Sequence[str], value: Any) -> None:
        """Set one value in one file, and nowhere else. `key` leads to it through the file's sections."""

    def remove_key(self, key: str) -> None:
        """Take a key out of the top level of tokenizer.json, or out of a GGUF's header."""

    def write_file(self, file: str, data: bytes) -> None: ...

    def remove_file(self, file: str) -> None: ...
