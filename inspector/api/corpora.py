"""The corpus that a caller's arguments stand for."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from inspector.paths import StrPath

if TYPE_CHECKING:
    from inspector.corpus.reading import Corpus


def corpus_of(
    paths: StrPath | Iterable[StrPath], field: str | None, encoding: str | None, *, header: bool = True
) -> "Corpus":
    """One path may stand for a list of one."""
    from inspector.corpus.reading import Corpus

    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return Corpus(
        sources=tuple(os.fspath(path) for path in listed), field=field, encoding=encoding, header=header
    )
