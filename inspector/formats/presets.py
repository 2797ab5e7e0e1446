"""Choices that a user makes where the files are silent."""

import re
from dataclasses import dataclass, replace

from inspector.engine.definition import Definition
from inspector.engine.stages.base import Stage
from inspector.engine.stages.patterns import Pattern
from inspector.engine.stages.pre_tokenizers import PrefixSpace, SpellBytes, Split
from inspector.errors import InspectorError

TRANSFORMERS = "transformers"  # the preset that reads a folder as AutoTokenizer does
TRANSFORMERS_PREFIX = f"{TRANSFORMERS}:"  # In a comparison, it asks for that preset for one source alone.
_SWITCH = re.compile(r"(cased|uncased|no-special|skip-blank|transformers)(?:\+|\Z)", re.IGNORECASE)


class NeedsPreset(InspectorError):
    """The file cannot be opened until the user says how it splits text."""


@dataclass(frozen=True)
class Preset:
    """Switches, then a split by name or as a pattern, with + between them: `no-special+llama3`."""

    switches: frozenset[str] = frozenset()
    split: str = ""

    @classmethod
    def of(cls, text: str | None) -> "Preset":
        switches = set()
        rest = text or ""
        while match := _SWITCH.match(rest):
            switches.add(match[1].lower())
            rest = rest[match.end() :]
        if TRANSFORMERS in switches and (rest or len(switches) > 1):
            raise NeedsPreset(f"The preset {TRANSFORMERS} leaves nothing open. Give it alone.")
        return cls(frozenset(switches), rest)

    @property
    def is_transformers(self) -> bool:
        return TRANSFORMERS in self.switches

    def __str__(self) -> str:
        parts = sorted(self.switches)
        return "+".join([*parts, self.split] if self.split else parts)


def source_and_preset(entry: str, preset: str | None = None) -> tuple[str, str | None]:
    """Take apart one entry of a comparison. `preset` is for the entries that ask for none.

    >>> source_and_preset("transformers:my/model"), source_and_preset("my/model")
    (('my/model', 'transformers'), ('my/model', None))
    """
    if entry.startswith(TRANSFORMERS_PREFIX):
        return entry.removeprefix(TRANSFORMERS_PREFIX), TRANSFORMERS
    return entry, preset


def with_split(definition: Definition, pattern: Pattern) -> Definition:
    """Replace the pre-tokenizers by one split. Those that rewrite the text rather than cut it stay."""
    stages: list[Stage] = [Split(pattern)]
    if PrefixSpace() in definition.pre_tokenizers:
        stages.insert(0, PrefixSpace())
    if SpellBytes() in definition.pre_tokenizers:
        stages.append(SpellBytes())
    return replace(definition, pre_tokenizers=tuple(stages))
