"""The target folder as it will really be, neighbours included, with its configs patched until it reads right."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from inspector.checkpoint import classes, reading
from inspector.checkpoint import file_names as names
from inspector.checkpoint.saving import verifying
from inspector.checkpoint.saving.patching import Patcher
from inspector.checkpoint.saving.target import Target
from inspector.checkpoint.saving.tokenizer_files import TokenizerFiles, same_vocabulary
from inspector.checkpoint.whole import Checkpoint
from inspector.errors import InspectorError
from inspector.formats import detect
from inspector.formats.source import Folder, Source
from inspector.formats.table import RANK_FILE, TOKENIZER_JSON
from inspector.formats.tokenizer_json.document import GENERIC_CLASS
from inspector.formats.vocab_merges import own_settings


class Stager:
    """One save, held in memory."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        baseline: Checkpoint | None,
        target: Target,
        tokenizer_files: TokenizerFiles,
        record: bytes | None,
    ) -> None:
        self._wanted = checkpoint
        self._baseline = baseline
        self._target = target
        self._tokenizer_files = tokenizer_files
        self._documents = checkpoint.origin.as_read() if checkpoint.origin else Folder(target.folder.path, {})
        self._has_other_model = _holds_another_model(target, self._documents)
        self._patcher = Patcher(self._own_configs())
        self._record = record or self._old_record()

    @property
    def _takes_model_configs(self) -> bool:
        """Whether config.json and generation_config.json in the target are ours to write."""
        target = self._target
        return not (self._has_other_model or target.alone) and (target.in_place or not target.file_name)

    def _own_configs(self) -> Folder:
        def comes_along(name: str) -> bool:
            if name in names.MODEL_CONFIGS:
                return self._takes_model_configs
            return names.is_tokenizer_config(name) and not self._target.alone

        sources = {name: source for name, source in self._documents.sources.items() if comes_along(name)}
        return Folder(self._documents.path, sources)

    def _old_record(self) -> bytes | None:
        """The record of a run holds for as long as the tokens and merges are those that it learned."""
        record = self._documents.get(names.TRAINING_RECORD)
        if record and self._baseline and same_vocabulary(self._baseline.definition, self._wanted.definition):
            return None if self._target.file_name and not self._target.in_place else record.data
        return None

    def contents(self) -> dict[str, bytes]:
        contents = self._tokenizer_files.contents | self._patcher.contents()
        return contents | {names.TRAINING_RECORD: self._record} if self._record else contents

    def retired(self) -> list[str]:
        """Name the files in the target that are left over from another tokenizer, or from before an edit."""
        target = self._target
        if target.alone:
            return []
        contents = self.contents()
        ours = {name.lower() for name in contents}
        stale = [name for name in target.folder.sources if name not in ours and self._is_stale(name)]
        # A file with a name of its own stays, unless opening the folder would find it rather than ours.
        while not target.has_own_name:
            leading = detect.leading_files(target.folder.changed(contents, stale))
            shadowing = [name for source in leading if (name := source.name.lower()) not in ours]
            if not shadowing or any(map(names.is_weights, shadowing)):
                break
            stale += shadowing
        return [target.folder.name_of(target.folder.sources[name]) for name in stale]

    def _is_stale(self, name: str) -> bool:
        folder = self._target.folder
        if name == names.TRAINING_RECORD:
            return reading.training_record(folder) is not None
        if name == names.GENERATION_CONFIG:  # With no model in the folder, it was written for a tokenizer.
            return self._takes_model_configs and not folder.get(names.MODEL_CONFIG)
        if names.is_tokenizer_file(name):
            return _is_tokenizer_or_damaged(folder.sources[name])
        return names.is_tokenizer_config(name)

    def _staged(self) -> Folder:
        return self._target.folder.changed(self.contents(), self.retired())

    @property
    def opens_by_name(self) -> bool:
        """Whether the result has to be opened by its file, since the folder as a whole stands for something else."""
        if self._target.has_own_name:
            return True
        ours = {name.lower() for name in self._tokenizer_files.contents}
        return any(source.name.lower() not in ours for source in detect.leading_files(self._staged()))

    def _open(self) -> Checkpoint:
        staged = self._staged()
        named = staged.get(self._tokenizer_files.main_name) if self.opens_by_name else None
        return reading.read_in(staged, named)

    def patch_configs(self) -> Checkpoint:
        """Bring the configs into line with the checkpoint, and return what opening the result gives."""
        # A rank file's sidecar holds all that is read with it.
        if self._target.alone or self._tokenizer_files.format is RANK_FILE:
            return self._open()
        is_new = not self._patcher.has(names.TOKENIZER_CONFIG)
        self._patch_for_format(is_new)
        self._patch_edits()
        before = self.contents()
        found = self._open()
        self._patch_differences(found, is_new)
        return found if self.contents() == before else self._open()

    def _patch_for_format(self, is_new: bool) -> None:
        """Add what the files that were written anew need from the configs."""
        patcher = self._patcher
        written = self._tokenizer_files.written
        config = patcher.config(names.TOKENIZER_CONFIG)
        if written:
            config |= written.settings
            if is_new or self._tokenizer_files.format is not TOKENIZER_JSON:
                patcher.set_added_tokens(self._wanted, list_all=True)
        if pair_settings := self._tokenizer_files.pair_settings:
            if (is_new and written) or own_settings.KEY in config:
                config |= pair_settings
            else:  # The user's own config stays as it is.
                patcher.config(names.OWN_CONFIG)[own_settings.KEY] = pair_settings[own_settings.KEY]

    def _patch_edits(self) -> None:
        """Carry each edit to every place that holds the fact, including those that we ourselves do not read."""
        wanted = self._wanted
        baseline = self._baseline
        if baseline is None:
            return
        if set(wanted.definition.added_tokens) != set(baseline.definition.added_tokens):
            has_own_list = self._tokenizer_files.format is TOKENIZER_JSON
            self._patcher.set_added_tokens(wanted, list_all=not has_own_list)
        for role in {**baseline.roles, **wanted.roles}:
            if baseline.roles.get(role) != wanted.roles.get(role):
                self._set_role(role)
                if role != "eos":  # `eos_token_id` holds the stop tokens.
                    self._patcher.set_role_id(role, wanted.role_id(role))
        for name, template in wanted.templates.items():
            if name not in baseline.templates or baseline.templates[name].text != template.text:
                self._patcher.set_template(name, template.text)

    def _set_role(self, role: str) -> None:
        text = self._wanted.roles.get(role)
        # Naming any other token in a role would make it special, and so change the IDs of its text.
        if text is None or any(token.text == text for token in self._wanted.definition.added_tokens):
            self._patcher.set_role(role, text)

    def _patch_differences(self, found: Checkpoint, is_new: bool) -> None:
        """Write down whatever the files would otherwise lose: what a GGUF's header or another config.json gave."""
        wanted = self._wanted
        patcher = self._patcher
        config = patcher.config(names.TOKENIZER_CONFIG)
        tokenizer_class = self._class_to_name(found, is_new)
        if tokenizer_class:
            config["tokenizer_class"] = tokenizer_class
        # A class supplies roles of its own, so with a new class each role is spelled out, even as none.
        supplied = classes.default_roles(classes.plain_name(tokenizer_class))
        for role in {**wanted.roles, **supplied}:
            if tokenizer_class or found.roles.get(role) != wanted.roles.get(role):
                self._set_role(role)
        for name, template in wanted.templates.items():
            if name not in found.templates:
                patcher.set_template(name, template.text)
        if is_new and wanted.context_length and wanted.context_length != found.context_length:
            config["model_max_length"] = wanted.context_length
        if self._takes_model_configs and wanted.stop_ids and set(wanted.stop_ids) != set(found.stop_ids):
            patcher.set_stop_ids(wanted)

    def _class_to_name(self, found: Checkpoint, is_new: bool) -> str:
        """Return the class to put in tokenizer_config.json, or nothing if the folder already gives the right one."""
        own = self._wanted.tokenizer_class
        written = self._tokenizer_files.written
        is_json = self._tokenizer_files.format is TOKENIZER_JSON
        for_format = written.tokenizer_class if written else ""
        if is_json:
            for_format = GENERIC_CLASS
        # A class builds its own stages, so it would undo a change to them.
        has_other_stages = bool(
            self._baseline and self._baseline.definition.stages != self._wanted.definition.stages
        )
        if has_other_stages or (own == classes.GENERIC and not is_json):
            needed = for_format
        elif own:
            needed = GENERIC_CLASS if own == classes.GENERIC else own
        elif is_new or written or found.tokenizer_class:
            needed = for_format
        else:
            needed = ""
        return "" if classes.plain_name(needed) == found.tokenizer_class else needed

    def notes(self, found: Checkpoint) -> Iterator[str]:
        """Say what the result lacks, and where it does not fit its folder."""
        wanted = self._wanted
        name = self._tokenizer_files.main_name
        folder = self._target.folder.path
        if self._target.alone:
            yield f"{folder} holds another tokenizer, so only {name} is written, and no config."
            found = reading.read_in(Folder(folder, {}).changed(self.contents()), None)
        elif self.opens_by_name and not self._target.has_own_name:
            yield f"Open {name} by its name: the folder holds another tokenizer too."
        if lost := list(verifying.losses(wanted, found)):
            yield f"The saved files do not hold {'; '.join(lost)}."
        if self._has_other_model and not self._target.alone:
            reasons = "; ".join(verifying.mismatches(wanted, found, self._staged()))
            verdict = (
                f"They do not match this tokenizer: {reasons}." if reasons else "Check that it fits them."
            )
            yield f"{folder} holds another model, whose config.json and weights are left as they are. {verdict}"
        elif found.embedding_rows and found.embedding_rows < wanted.definition.next_id:
            yield (
                f"config.json has a vocab_size of {found.embedding_rows:,}, and the tokenizer needs "
                f"{wanted.definition.next_id:,} rows. Resize the model's embeddings."
            )


def _is_tokenizer_or_damaged(source: Source) -> bool:
    """A file may have a usual name by chance, as a list of words called vocab.txt does."""
    with suppress(InspectorError):
        return source.is_json or detect.sniffed(source) is not None
    return True


def _holds_another_model(target: Target, documents: Folder) -> bool:
    """An earlier save of this checkpoint has its config.json but for token IDs, and no weights."""
    if target.in_place:
        return False
    if any(map(names.is_weights, target.folder.sources)):
        return True
    theirs = target.folder.get(names.MODEL_CONFIG)
    ours = documents.get(names.MODEL_CONFIG)
    if not (theirs and ours):
        return theirs is not None
    try:
        return _without_token_ids(theirs.json) != _without_token_ids(ours.json)
    except InspectorError:
        return theirs.data != ours.data


def _without_token_ids(config: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_token_ids(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if not key.endswith("_token_id")
    }
