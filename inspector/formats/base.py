"""What a format's reader is given and returns, and what its writer returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from inspector.engine.definition import Definition
from inspector.findings import Case
from inspector.formats.presets import Preset
from inspector.formats.source import Folder, Source
from inspector.formats.templates import ChatTemplate

Roles = Mapping[str, str]  # such as "eos": "<|endoftext|>"


@dataclass(frozen=True)
class Hints:
    """What the user and the configs say about the things that a tokenizer's own file may leave open."""

    preset: Preset = field(default_factory=Preset)
    roles: Roles = field(default_factory=dict)
    # The tokens that the configs add, each with its ID if they give one.
    listed_tokens: Mapping[str, int | None] = field(default_factory=dict)
    lists_special_tokens: bool = False  # If so, the list is complete, and no others are assumed.
    lower_case: bool | None = None
    strip_accents: bool | None = None
    split_chinese: bool | None = None
    prefix_space: bool | None = None
    # For a speech model's vocabulary of characters.
    is_for_speech: bool = False
    word_delimiter: str | None = None
    language: str | None = None
    own_settings: object = None  # what we saved beside vocab.json + merges.txt


@dataclass(frozen=True)
class TokenizerFile:
    """All that one format's files say. The configs beside them have not been applied."""

    definition: Definition
    sources: tuple[Source, ...]  # the files that were read
    name: str = ""  # if the content tells it
    variant: str = ""  # a title that fits better than the format's own
    roles: Roles = field(default_factory=dict)
    assumptions: Mapping[str, str] = field(default_factory=dict)  # by topic
    cases: tuple[Case, ...] = ()  # faults that the reader noticed
    stored_settings: Mapping[str, str] = field(default_factory=dict)  # truncation, padding and dropout
    ignores_configs: bool = False
    # A format that holds a whole model also knows these.
    templates: Mapping[str, ChatTemplate] = field(default_factory=dict)
    stop_ids: tuple[int, ...] = ()
    stop_reasons: Mapping[int, str] = field(default_factory=dict)
    context_length: int | None = None
    embedding_rows: int | None = None

    def assuming(self, topic: str, assumption: str) -> "TokenizerFile":
        return replace(self, assumptions={**self.assumptions, topic: assumption})

    def changing(self, **parts: Any) -> "TokenizerFile":
        """Return a copy with other parts in its definition."""
        return replace(self, definition=replace(self.definition, **parts))


@dataclass(frozen=True)
class Written:
    """A tokenizer in one format, ready to be saved."""

    files: Mapping[str, bytes]  # by name, the main one first
    settings: Mapping[str, Any] = field(default_factory=dict)  # what tokenizer_config.json must add to them
    tokenizer_class: str = ""  # the class by which `transformers` reads them, if there is one
    notes: tuple[str, ...] = ()  # what other programs will not find in them


@dataclass(frozen=True, kw_only=True)
class Format:
    """One row in the table of formats."""

    id: str  # for `--format` and `format=`
    title: str
    usual_names: tuple[tuple[str, ...], ...]  # Each entry names files that go together. We write the first.
    endings: tuple[str, ...] = ()  # of other names that the format goes by
    sniff: Callable[[Source], bool]
    read: Callable[[Source, Folder, Hints], TokenizerFile]
    # It is given the name of the main file.
    write: Callable[[Definition, Roles, str], Written] | None = None
    # A format whose files can hold more than we know changes a file's bytes from one definition to another.
    # It is also given the roles that have changed, with None for one that no token has any more.
    patch: Callable[[Source, Definition, Definition, Mapping[str, str | None]], bytes] | None = None
    uses_configs: bool = True
    uses_templates: bool = False  # It uses no configs, but a chat template beside it is its own.
    holds_weights: bool = False
    applies_split: bool = False  # Its reader takes the preset's split itself, since it cannot do without one.

    def __post_init__(self) -> None:
        if self.write and not self.usual_names:
            raise ValueError(
                f"The format {self.id} can be written, so it needs a usual name to be saved under."
            )

    @property
    def main_name(self) -> str:
        return self.usual_names[0][0]

    @property
    def is_one_file(self) -> bool:
        return all(len(names) == 1 for names in self.usual_names)
