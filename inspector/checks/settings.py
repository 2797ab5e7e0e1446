"""Checks on what stands around the vocabulary: stored settings, roles, templates and normalizers."""

import re
from collections.abc import Iterator

from inspector.checkpoint.whole import Checkpoint
from inspector.checks.catalogue import token_case
from inspector.display import quoted
from inspector.engine.stages.added_tokens import MARKER, TAG
from inspector.engine.stages.normalizers import Append, Prepend
from inspector.findings import Case
from inspector.formats.table import GGUF

_JINJA_COMMENT = re.compile(r"(?s)\{#.*?(?:#\}|\Z)")


def _stored(checkpoint: Checkpoint) -> Iterator[Case]:
    for name, value in checkpoint.stored_settings.items():
        yield Case.of(f"stored-{name}", value)


def _padding(checkpoint: Checkpoint) -> Iterator[Case]:
    pad = checkpoint.role_id("pad")
    if pad is not None and pad == checkpoint.role_id("eos"):
        yield token_case("pad-is-eos", checkpoint.pipeline.vocabulary, pad)


def _stops(checkpoint: Checkpoint) -> Iterator[Case]:
    vocabulary = checkpoint.pipeline.vocabulary
    stops = checkpoint.stop_ids
    eos = checkpoint.role_id("eos")
    if checkpoint.templates and stops and eos is not None and eos not in stops:
        yield token_case(
            "eos-does-not-stop", vocabulary, eos, f", where it stops at {', '.join(map(str, stops))}"
        )
    for token_id in stops:
        if token_id not in vocabulary:
            yield Case.of("special-id-wrong", f"generation stops at {token_id}, which is no token")


def _post_processor_ids(checkpoint: Checkpoint) -> Iterator[Case]:
    vocabulary = checkpoint.pipeline.vocabulary
    processor = checkpoint.definition.post_processor.original
    listed = processor.get("special_tokens") if isinstance(processor, dict) else None
    if not isinstance(listed, dict):
        return
    for text, entry in listed.items():
        token_id = vocabulary.id_of.get(text)
        if token_id is not None and isinstance(entry, dict) and entry.get("ids") != [token_id]:
            more = f", which the post-processor adds as {quoted(str(entry.get('ids')))}"
            code, example = token_case("special-id-wrong", vocabulary, token_id, more)
            key = ("post_processor", "special_tokens", text, "ids")
            yield Case(
                code,
                example._replace(file=checkpoint.files[0].name, key=key) if checkpoint.files else example,
            )


def _template_copies(checkpoint: Checkpoint) -> Iterator[Case]:
    for template in checkpoint.templates.values():
        if template.overrides:
            yield Case.of(
                "files-disagree", f"{template.source} and {template.overrides} have different templates"
            )


def markers_in(template: str) -> list[str]:
    return MARKER.findall(_JINJA_COMMENT.sub("", template))


def split_markers(checkpoint: Checkpoint) -> dict[str, str]:
    """Return the markers in the templates that do not encode to one token, each with where it first occurs."""
    pipeline = checkpoint.pipeline
    sources: dict[str, str] = {}
    for template in checkpoint.templates.values():
        text = _JINJA_COMMENT.sub("", template.text)
        # In a GGUF, a tag that is a token and still splits has the wrong type, which has a code of its own.
        tags = TAG.findall(text) if checkpoint.format != GGUF.title else []
        for marker in (*markers_in(text), *(tag for tag in tags if tag in pipeline.vocabulary.id_of)):
            sources.setdefault(marker, template.source)
    return {
        marker: source
        for marker, source in sources.items()
        if pipeline.vocabulary.id_of.get(marker) not in pipeline.encode(marker).ids.tolist()
    }


def _template_markers(checkpoint: Checkpoint) -> Iterator[Case]:
    for marker, source in split_markers(checkpoint).items():
        code = "plain-marker" if marker.startswith("[") else "template-token-missing"
        yield Case.of(code, f"{quoted(marker)} in {source}")


def _normalizers(checkpoint: Checkpoint) -> Iterator[Case]:
    for stage in checkpoint.definition.normalizers:
        is_undone_by_decoder = stage.space_mark or isinstance(stage, Prepend | Append)
        if not is_undone_by_decoder:
            yield Case.of("lossy-normalization", f"“{stage.describe()}”")


CHECKS = (_stored, _padding, _stops, _post_processor_ids, _template_copies, _template_markers, _normalizers)
