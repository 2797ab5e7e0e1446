"""Checks on what stands around the vocabulary: stored settings, roles, templates and normalizers."""

import re
from collections.abc import Iterator

from inspector.checks.codes import Case, token_case
from inspector.display import quoted
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.added_tokens import MARKER
from inspector.engine.stages.normalizers import Append, Prepend
from inspector.findings import Example


def _stored(pipeline: Pipeline) -> Iterator[Case]:
    for name, value in pipeline.definition.ignored.items():
        yield Case(f"stored-{name}", Example(value))


def _roles(pipeline: Pipeline) -> Iterator[Case]:
    definition = pipeline.definition
    pad, eos = (
        pipeline.vocabulary.id_of.get(definition.roles[role]) if role in definition.roles else None
        for role in ("pad", "eos")
    )
    if pad is not None and pad == eos:
        yield token_case("pad-is-eos", pipeline.vocabulary, pad)
    # A GGUF lists only its further stops, and the Starter's EOS ends a document rather than a reply.
    from_config = any(
        path.name.lower() in ("config.json", "generation_config.json") for path in definition.files
    )
    if (
        from_config
        and definition.templates
        and definition.stop_ids
        and eos is not None
        and eos not in definition.stop_ids
    ):
        yield token_case(
            "eos-does-not-stop",
            pipeline.vocabulary,
            eos,
            f", where it stops at {', '.join(map(str, definition.stop_ids))}",
        )


def _special_ids(pipeline: Pipeline) -> Iterator[Case]:
    vocabulary, processor = pipeline.vocabulary, pipeline.definition.post_processor.original
    for token_id in pipeline.definition.stop_ids:
        if token_id not in vocabulary:
            yield Case("special-id-wrong", Example(f"generation stops at {token_id}, which is no token"))
    listed = processor.get("special_tokens") if isinstance(processor, dict) else None
    for text, entry in listed.items() if isinstance(listed, dict) else ():
        if (
            text in vocabulary.id_of
            and isinstance(entry, dict)
            and entry.get("ids") != [vocabulary.id_of[text]]
        ):
            yield token_case(
                "special-id-wrong",
                vocabulary,
                vocabulary.id_of[text],
                f", which the post-processor adds as {quoted(str(entry.get('ids')))}",
            )


def _templates(pipeline: Pipeline) -> Iterator[Case]:
    seen = set()
    for template in pipeline.definition.templates.values():
        if template.overrides:
            yield Case(
                "files-disagree",
                Example(f"{template.source} and {template.overrides} have different templates"),
            )
        for marker in MARKER.findall(re.sub(r"(?s)\{#.*?(?:#\}|\Z)", "", template.text)):
            if (
                marker not in seen
                and pipeline.vocabulary.id_of.get(marker) not in pipeline.encode(marker).ids.tolist()
            ):
                yield Case(
                    "plain-marker" if marker.startswith("[") else "template-token-missing",
                    Example(f"{quoted(marker)} in {template.source}"),
                )
            seen.add(marker)


def _normalizers(pipeline: Pipeline) -> Iterator[Case]:
    for stage in pipeline.definition.normalizers:
        if not (stage.space_mark or isinstance(stage, Prepend | Append)):  # The decoder undoes these.
            yield Case("lossy-normalization", Example(f"“{stage.describe()}”"))


CHECKS = (_stored, _roles, _special_ids, _templates, _normalizers)
