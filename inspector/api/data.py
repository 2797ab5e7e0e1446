"""Checking a fine-tuning data set."""

import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.api.chat import Chat
from inspector.api.tokenizer import Tokenizer, opened
from inspector.engine.arrays import Indices
from inspector.errors import InspectorError
from inspector.findings import Finding
from inspector.formats.templates import ChatTemplate
from inspector.paths import StrPath
from inspector.progress import finish

if TYPE_CHECKING:
    from inspector.dataset.report import RowsFinding
    from inspector.dataset.source import DataSet


class DataReport:
    """What a model would be trained on. It holds a few numbers a row, and reads a row again when it is asked for."""

    def __init__(self, data: "DataSet", max_tokens: int | None) -> None:
        from inspector.dataset import checking

        checking.check_limit(max_tokens)
        self._data = data
        self._limit = max_tokens
        self._report = finish(checking.report_on(data))
        self._viewer = checking.RowViewer(data, self._report)

    def __len__(self) -> int:
        return len(self._report)

    def __repr__(self) -> str:
        return f"<DataReport of {len(self):,} rows: {self.shape}>"

    @property
    def shape(self) -> str:
        """The name of the rows' shape, such as "Alpaca"."""
        return self._report.shape

    @property
    def lengths(self) -> Indices:
        """Each row's tokens before any cut: a pair's longer side, and 0 for a row that cannot be read."""
        return self._report.lengths.copy()

    @property
    def findings(self) -> list["RowsFinding"]:
        """What is wrong with rows, the worst first. Each has `rows`, numbered from 1."""
        return self._report.findings(self._limit)

    @property
    def general_findings(self) -> list[Finding]:
        """What is wrong with the template or the tokenizer, each fault once."""
        return list(self._report.general)

    @property
    def notes(self) -> list[str]:
        """What was assumed, skipped or changed in reading the rows."""
        return list(self._report.notes)

    def row(self, number: int) -> tuple[Chat, ...]:
        """Return a row, counted from 1 and not cut: one Chat, or the chosen and the rejected."""
        from inspector.dataset.checking import all_findings

        row = self._viewer.row(number)
        if row.problem:
            raise InspectorError(f"{row.problem.where}: {row.problem.effect}")
        findings = all_findings(row, self._report, number, self._limit)
        other_sides = ("rejected, ", "chosen, ")
        return tuple(
            Chat(
                text=self._viewer.sampler.decoded(sample),
                ids=sample.ids,
                mask=sample.mask,
                mask_is_inferred=bool(sample.prompt and sample.prompt.mask_is_inferred),
                findings=tuple(each for each in findings if not each.where.startswith(other_side)),
            )
            for sample, other_side in zip(row.samples, other_sides, strict=False)
        )

    def save(self, path: StrPath, *, rows: str = "good", tokenized: bool = False) -> None:
        """Write rows as JSON Lines or Parquet, never over an input. What Parquet cannot hold as it is, is logged.

        Args:
            path: A name that ends in .jsonl or .parquet.
            rows: "good" for those with no error or warning, unchanged, or "rejected" for the rest, with reasons.
            tokenized: Whether to write `input_ids` and `labels`, cut at `max_tokens`, in place of the row.
        """
        from inspector.dataset.exporting import Export, export_rows

        export = Export(path=Path(path), rows=rows, tokenized=tokenized, limit=self._limit)
        for note in finish(export_rows(self._data, self._report, export)).notes:
            logging.getLogger("inspector").warning(note)


def check_data(
    tokenizer: Tokenizer | StrPath,
    paths: StrPath | Iterable[StrPath],
    *,
    max_tokens: int | None = None,
    chat_template: str | None = None,
    fields: Mapping[str, str] | None = None,
) -> DataReport:
    """Tokenize a data set as a trainer would, and find the rows that would do harm.

    Args:
        tokenizer: A Tokenizer, or anything that `load` takes.
        paths: Files, folders or globs: rows in any format that is read as data, or IDs in .npy, .npz or .bin.
        max_tokens: The length at which the trainer cuts a row.
        chat_template: The name of one of the tokenizer's templates, or else a template's text.
        fields: For columns with other names, the column for each use, as in `{"prompt": "question"}`.
    """
    from inspector.chat.setup import Setup
    from inspector.dataset.source import DataSet

    checkpoint = opened(tokenizer)._checkpoint
    template = None
    if chat_template is not None:
        template = checkpoint.templates.get(chat_template) or ChatTemplate(chat_template, "The template")
    sources = [paths] if isinstance(paths, str | os.PathLike) else paths
    data = DataSet(
        checkpoint=checkpoint,
        setup=Setup(template),
        paths=tuple(os.fspath(source) for source in sources),
        fields=dict(fields or {}),
    )
    return DataReport(data, max_tokens)
