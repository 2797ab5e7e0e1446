"""What a fix is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from inspector.checkpoint.whole import Checkpoint
from inspector.editing.edits import Edit
from inspector.editing.file_edits import Together
from inspector.findings import Finding
from inspector.formats.table import GGUF


@dataclass(frozen=True, kw_only=True)
class Fix:
    """One way to mend a finding. `History.edited(fix.edits, fix.title)` carries it out."""

    name: str  # short, and unlike those of the finding's other fixes: the NAME in --fix CODE:NAME
    title: str  # in the imperative
    consequence: str  # one sentence
    edits: Sequence[Edit]
    safe: bool = False  # It changes the IDs of no text and no prompt, and needs no new row.

    def as_json(self) -> dict[str, str | bool]:
        return {"name": self.name, "title": self.title, "consequence": self.consequence, "safe": self.safe}


class NoFix(Exception):
    """Why a finding cannot be mended, or no further than by the fixes that came before."""


Fixer = Callable[[Finding, Checkpoint], Iterator[Fix]]  # It yields the best first.

SAME_IDS = "No text and no prompt gets other IDs."


def at_once(edits: Iterable[Edit]) -> list[Edit]:
    """Bundle edits that do not depend on one another, so that a thousand take little longer than one."""
    listed = list(edits)
    return [Together(listed)] if len(listed) > 1 else listed


def is_gguf(checkpoint: Checkpoint) -> bool:
    return checkpoint.format == GGUF.title


def tokens_of(finding: Finding) -> list[int]:
    """A finding on one conversation has its token, and no examples."""
    ids = [finding.token, *(example.token for example in finding.examples)]
    return list(dict.fromkeys(token_id for token_id in ids if token_id is not None))
