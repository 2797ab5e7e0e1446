"""Auditing a tokenizer on a corpus."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from inspector.api.corpora import corpus_of
from inspector.api.tokenizer import Tokenizer, opened
from inspector.paths import StrPath
from inspector.progress import finish

if TYPE_CHECKING:
    from inspector.analysis.auditing.audit import CorpusAudit


class Audit:
    """How well a vocabulary fits a corpus. `inspector.audit` makes one.

    Attributes:
        counts: How often each token occurs, as an array by ID.
        figures: A dict for each file that holds text, in order: `row`, `fertility`, `lost_share` and so on.
        summary: The `mean`, the `worst` and the `worst_row` of each figure across the files, and their `gini`.
        skipped: The path of each file that was left out, with the reason.
    """

    def __init__(self, audit: "CorpusAudit") -> None:
        self._audit = audit
        self._base = audit.figures.base_row(None)
        self.counts = audit.counts
        self.figures = list(audit.figures.records(self._base))
        self.summary = audit.summary
        self.skipped = audit.figures.reading.skipped

    def to_dict(self) -> dict[str, Any]:
        """Return all that `token-inspector audit --json` prints, with the words, characters and scripts."""
        return self._audit.as_json(self._base)

    def __repr__(self) -> str:
        whole = self._audit.whole
        return (
            f"<Audit of {self._audit.checkpoint.name}: {whole.tokens:,} tokens, {whole.lost_share:.2%} lost>"
        )


def audit(
    tokenizer: Tokenizer | StrPath,
    paths: StrPath | Iterable[StrPath],
    *,
    field: str | None = None,
    encoding: str | None = None,
    executor: Executor | None = None,
    by_folder: bool = False,
    scheduler: str | None = None,
) -> Audit:
    """Count and measure what a tokenizer makes of some files, in one streamed pass.

    Args:
        tokenizer: A Tokenizer, or anything that `load` takes.
        paths: Files, folders or globs.
        field: In files of rows, the field that holds the text. Without one, the likeliest is taken.
        encoding: For files that are not UTF-8: an encoding such as "cp1252", "bytes" or "skip".
        executor: Where the blocks are counted, such as a pool of processes. The result is the same with any.
        by_folder: Whether `figures` has a dict for each folder instead.
        scheduler: The address of a Dask cluster whose workers are to read the files. It takes the executor's place.
    """
    from inspector.analysis.auditing.audit import audit_in_steps

    corpus = replace(corpus_of(paths, field, encoding), scheduler=scheduler or "")
    work = audit_in_steps(opened(tokenizer)._checkpoint, corpus, by_folder=by_folder, executor=executor)
    return Audit(finish(work))
