"""Choices that a user makes where the files are silent."""

from dataclasses import replace

from inspector.engine.definition import Definition
from inspector.engine.patterns import Pattern
from inspector.engine.pre_tokenizers import PrefixSpace, SpellBytes, Split


def with_split(definition: Definition, split: str) -> Definition:
    pattern, old = Pattern.named_or_written(split), definition.pre_tokenizers
    stages = (
        [PrefixSpace()] * (PrefixSpace() in old) + [Split(pattern)] + [SpellBytes()] * (SpellBytes() in old)
    )
    chosen = f"The split was chosen when opening: {pattern.name or pattern.source}."
    return replace(definition, pre_tokenizers=tuple(stages)).assuming("split", chosen)
