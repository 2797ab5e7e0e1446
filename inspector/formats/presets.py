"""Choices that a user makes where the files are silent."""

import re
from dataclasses import dataclass, replace

from inspector.engine.definition import Definition
from inspector.engine.stages.patterns import Pattern
from inspector.engine.stages.pre_tokenizers import PrefixSpace, SpellBytes, Split
from inspector.errors import InspectorError

_SWITCH = re.compile(r"(cased|uncased|no-special|skip-blank)(?:\+|\Z)", re.IGNORECASE)


class NeedsPreset(InspectorError):
    """The file cannot be opened until the user says how it splits text."""


@dataclass(frozen=True)
class Preset:
    """Switches, then a split by name or as a pattern, with + between them: `no-special+llama3`."""

    switches: frozenset[str] = frozenset()
    split: str = ""

    @classmethod
    def of(cls, text: str | None) -> "Preset":
        switches, rest = set(), text or ""
        while match := _SWITCH.match(rest):
            switches.add(match[1].lower())
            rest = rest[match.end() :]
        return cls(frozenset(switches), rest)

    def __str__(self) -> str:
        return "+".join(filter(None, [*sorted(self.switches), self.split]))


def with_split(definition: Definition, split: str) -> Definition:
    pattern, old = Pattern.named_or_written(split), definition.pre_tokenizers
    stages = (
        [PrefixSpace()] * (PrefixSpace() in old) + [Split(pattern)] + [SpellBytes()] * (SpellBytes() in old)
    )
    chosen = f"The split was chosen when opening: {pattern.name or pattern.source}."
    return replace(definition, pre_tokenizers=tuple(stages)).assuming("split", chosen)
