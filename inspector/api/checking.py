"""Finding what is wrong with a tokenizer."""

from inspector.api.tokenizer import Tokenizer
from inspector.findings import Finding
from inspector.library import catalog
from inspector.paths import StrPath
from inspector.progress import finish


def check(source: Tokenizer | StrPath, *, preset: str | None = None) -> list[Finding]:
    """Return what is wrong with a tokenizer, worst first. Its files may be too broken to load.

    Args:
        source: A Tokenizer, or anything that `load` takes.
        preset: As in `load`. A Tokenizer keeps the one that it was opened with.

    >>> check("starter")
    []
    """
    from inspector.checks import run

    if not isinstance(source, Tokenizer):
        return finish(catalog.check(source, preset))
    return finish(run.check(source._checkpoint))
