"""Which of a tokenizer's own files a save keeps, patches, writes anew or leaves out."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from inspector.checkpoint import file_names as names
from inspector.checkpoint import reading
from inspector.checkpoint.saving.target import Target
from inspector.checkpoint.whole import Checkpoint
from inspector.engine.definition import Definition
from inspector.errors import InspectorError
from inspector.formats import detect
from inspector.formats.base import Format, Written
from inspector.formats.source import Folder, Source
from inspector.formats.table import TOKENIZER_JSON, VOCAB_MERGES
from inspector.formats.tiktoken.writer import sidecar_of
from inspector.formats.vocab_merges import own_settings


@dataclass
class TokenizerFiles:
    """The files that hold the tokens and merges, as a save will leave them."""

    format: Format  # the one in force, which opening the result reads
    main_name: str
    contents: dict[str, bytes]
    written: Written | None = None  # what its writer gave, if the format in force was written anew
    pair_settings: dict[str, Any] = field(default_factory=dict)  # of a pair that was written beside it
    notes: list[str] = field(default_factory=list)


def same_definition(one: Definition, other: Definition) -> bool:
    """The order of added tokens means nothing, and differs from format to format."""
    same_added = set(one.added_tokens) == set(other.added_tokens)
    return same_added and replace(one, added_tokens=()) == replace(other, added_tokens=())


def same_vocabulary(one: Definition, other: Definition) -> bool:
    return one.tokens == other.tokens and one.model == other.model


class Chooser:
    """Works out the tokenizer's files for one save."""

    def __init__(self, checkpoint: Checkpoint, baseline: Checkpoint | None, target: Target) -> None:
        self._checkpoint = checkpoint
        self._definition = checkpoint.definition
        self._baseline = baseline  # what the documents give, with no edit and no preset
        self._target = target
        self._documents = checkpoint.origin.as_read() if checkpoint.origin else Folder(target.folder.path, {})
        self._own = self._files_by_format()

    def _files_by_format(self) -> dict[str, list[Source]]:
        """Group the tokenizer's files among the documents by the ID of their format. Those that were read lead."""
        read = [self._documents.get(path.name) for path in self._checkpoint.files]
        groups: dict[str, list[Source]] = {}
        for source in dict.fromkeys([*read, *self._documents.top_level]):
            if source and (format := _format_of_document(source)):
                groups.setdefault(format.id, []).append(source)
        return groups

    def choose(self, *, keep_formats: bool = False) -> TokenizerFiles:
        format = self._target.format
        if keep_formats and not format and (as_they_are := self._as_they_are()):
            return as_they_are
        result = self._in_force(format) if format else self._in_usual_format()
        if not self._target.alone:
            self._add_other_formats(result)
        return result

    def _as_they_are(self) -> TokenizerFiles | None:
        """Return all the tokenizer's files unchanged, if they give it and a folder would open by them."""
        is_unchanged = self._baseline and same_definition(self._baseline.definition, self._definition)
        result = self._in_own_format() if is_unchanged else None
        if result is None or not names.is_tokenizer_file(result.main_name.lower()):
            return None
        for sources in self._own.values():
            result.contents |= self._bytes_of(detect.format_of(sources[0]))
        return result

    def _in_usual_format(self) -> TokenizerFiles:
        """Use tokenizer.json if it can hold the tokenizer, or else the pair, or else the format that it came in."""
        try:
            return self._in_force(TOKENIZER_JSON)
        except InspectorError as refusal:
            with suppress(InspectorError):
                return self._in_force(VOCAB_MERGES)
            if not (kept := self._in_own_format()):
                raise
            kept.notes.append(f"It is saved as {kept.main_name} alone. {refusal}")
            return kept

    def _in_own_format(self) -> TokenizerFiles | None:
        origin = self._checkpoint.origin
        main = self._documents.get(origin.main.name) if origin else None
        if not (main and self._baseline and same_vocabulary(self._baseline.definition, self._definition)):
            return None
        format = detect.format_of(main)
        return TokenizerFiles(format, main.name, self._bytes_of(format))

    def _in_force(self, format: Format) -> TokenizerFiles:
        return self._up_to_date(format, self._target.main_name(format))

    def _up_to_date(self, format: Format, name: str) -> TokenizerFiles:
        """Return files of this format that give exactly the checkpoint's definition."""
        own = self._own.get(format.id, [])
        before = self._definition_in(own[0]) if own else None
        is_unchanged = bool(before and same_definition(before, self._definition))
        if before and format.patch:
            after = before if is_unchanged else self._definition
            content = format.patch(own[0], before, after, self._changed_roles())
            return TokenizerFiles(format, name, {name: content})
        # The other formats have no room for anything that we do not know, and writing tidies up a messy file.
        # So their old bytes matter only in their own place.
        is_in_its_place = self._target.in_place and any(source.name.lower() == name.lower() for source in own)
        if is_unchanged and is_in_its_place:
            return TokenizerFiles(format, name, self._bytes_of(format))
        written = self._written(format, name)
        return TokenizerFiles(format, name, dict(written.files), written, notes=list(written.notes))

    def _changed_roles(self) -> dict[str, str | None]:
        old = self._baseline.roles if self._baseline else {}
        new = self._checkpoint.roles
        return {role: new.get(role) for role in {**old, **new} if old.get(role) != new.get(role)}

    def _definition_in(self, source: Source) -> Definition | None:
        """Return what opening one of the documents by its name gives, if it opens."""
        if self._baseline and self._baseline.files[0] == source.path:
            return self._baseline.definition
        with suppress(InspectorError):
            return reading.read_in(self._documents, source).definition
        return None

    def _written(self, format: Format, name: str) -> Written:
        if format.write is None:
            raise InspectorError(f"{format.title} files cannot be written.")
        return format.write(self._definition, self._checkpoint.roles, name)

    def _bytes_of(self, format: Format) -> dict[str, bytes]:
        """Return a format's files as they were read, each with its sidecar if it has one."""
        own = self._own.get(format.id, [])
        sidecars = (self._documents.get(sidecar_of(source.name)) for source in own)
        return {source.name: source.data for source in (*own, *sidecars) if source}

    def _add_other_formats(self, result: TokenizerFiles) -> None:
        """Bring along the checkpoint's files in other formats, unless one format was asked for in a new place."""
        target = self._target
        if target.format and not target.in_place:
            return
        for sources in self._own.values():
            format = detect.format_of(sources[0])
            has_usual_name = names.is_tokenizer_file(sources[0].name.lower())
            if format is not result.format and (has_usual_name or target.in_place):
                self._add_own(format, result)
        is_new_place = not (target.format or target.in_place)
        has_either_half = any(name.lower() in VOCAB_MERGES.usual_names[0] for name in result.contents)
        if is_new_place and not has_either_half:
            # Many programs still read only the pair, so it comes too if it can.
            with suppress(InspectorError):
                self._add_written(VOCAB_MERGES, result)

    def _add_own(self, format: Format, result: TokenizerFiles) -> None:
        old_names = " and ".join(self._bytes_of(format))
        try:
            if format is TOKENIZER_JSON:  # It wins wherever it is, so it has to hold everything.
                result.contents |= self._up_to_date(format, self._own[format.id][0].name).contents
            elif self._baseline and same_vocabulary(self._baseline.definition, self._definition):
                result.contents |= self._bytes_of(format)
            else:
                self._add_written(format, result)
        except InspectorError:
            result.notes.append(
                f"{old_names} would be out of date, and cannot be rewritten, so it is left out."
            )

    def _add_written(self, format: Format, result: TokenizerFiles) -> None:
        written = self._written(format, format.main_name)
        result.contents |= written.files
        if own_settings.KEY in written.settings:
            result.pair_settings = dict(written.settings)


def _format_of_document(source: Source) -> Format | None:
    name = source.name.lower()
    if names.is_tokenizer_config(name) or name in (*names.MODEL_CONFIGS, names.TRAINING_RECORD):
        return None
    with suppress(InspectorError):
        return detect.sniffed(source)
    return None
