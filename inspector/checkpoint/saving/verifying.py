"""Holding a staged save against the checkpoint that it should be."""

from collections.abc import Iterator

from inspector.checkpoint.configs import Configs
from inspector.checkpoint.probes import outcome, probes
from inspector.checkpoint.saving.tokenizer_files import same_definition
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.errors import InspectorError
from inspector.formats.source import Folder
from inspector.progress import Progress, Work


def check_ids(wanted: Checkpoint, found: Checkpoint, name: str) -> Work[None]:
    """Refuse files that give other IDs. Equal definitions cannot, so only others are tried on texts."""
    if same_definition(wanted.definition, found.definition):
        return
    texts = list(probes(wanted.pipeline))
    # A token that only the files have is in none of the checkpoint's own probes.
    texts += [
        token.text for token in set(found.definition.added_tokens) - set(wanted.definition.added_tokens)
    ]
    for number, text in enumerate(texts):
        yield Progress("Trying the files on sample text", number, len(texts), "texts")
        if outcome(wanted.pipeline, text) != outcome(found.pipeline, text):
            raise InspectorError(
                f"{name} cannot hold this tokenizer exactly: it would give other IDs for {quoted(text)}. "
                "Nothing was saved. Choose another format, or an empty folder."
            )


def losses(wanted: Checkpoint, found: Checkpoint) -> Iterator[str]:
    """Name what the checkpoint has, and the saved files do not."""
    for role, text in wanted.roles.items():
        if found.roles.get(role) != text:
            yield f"the role of {quoted(text)} as {role}_token"
    for name, template in wanted.templates.items():
        if name not in found.templates or found.templates[name].normalized_text != template.normalized_text:
            yield "the chat template" if name == "default" else f"the chat template {quoted(name)}"
    if lost_stops := set(wanted.stop_ids) - found.ending_ids:
        yield f"that generation stops at {_listed(lost_stops)}"
    if wanted.context_length and not found.context_length:
        yield "the context length"
    for name in wanted.stored_settings.keys() - found.stored_settings.keys():
        yield f"the stored {name}"
    ours = wanted.definition.post_processor
    theirs = found.definition.post_processor
    # BERT's class has its own rule for pairs, which is the one that its tokenizer.json spells out.
    if ours.ids and ours.original and not theirs.original and found.tokenizer_class != "BertTokenizer":
        yield "how a pair of texts is joined"


def mismatches(wanted: Checkpoint, found: Checkpoint, staged: Folder) -> Iterator[str]:
    """Name where the model that the folder describes does not fit the tokenizer."""
    rows_needed = wanted.definition.next_id
    if found.embedding_rows and found.embedding_rows < rows_needed:
        yield f"its vocab_size is {found.embedding_rows:,}, and the tokenizer needs {rows_needed:,} rows"
    elif found.embedding_rows and found.embedding_rows != wanted.embedding_rows:
        yield f"its vocab_size is {found.embedding_rows:,}, and the tokenizer has {rows_needed:,} IDs"
    model = Configs(staged).text_model
    for role in ("bos", "pad"):
        theirs = model.get(f"{role}_token_id")
        ours = wanted.role_id(role)
        if type(theirs) is int and ours is not None and theirs != ours:
            yield f"its {role}_token_id is {theirs}, and the tokenizer's is {ours}"
    if found.stop_ids and wanted.ending_ids and not wanted.ending_ids & set(found.stop_ids):
        yield f"it stops at {_listed(set(found.stop_ids))}, and the tokenizer at {_listed(wanted.ending_ids)}"


def _listed(ids: set[int]) -> str:
    return ", ".join(map(str, sorted(ids)))
