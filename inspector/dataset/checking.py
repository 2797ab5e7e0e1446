"""Checking every row of a data set, and looking at one of them again."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace

import numpy as np

from inspector.checks.catalogue import finding
from inspector.checks.row_tokens import KnownTokens
from inspector.corpus.rows import Position
from inspector.dataset.examining import Examined, Examiner
from inspector.dataset.report import NOWHERE, ROW, Part, Report
from inspector.dataset.samples import Sample, Sampler
from inspector.dataset.source import DataSet, Reader
from inspector.display import counted, listed, quoted
from inspector.engine.arrays import Indices, Mask, indices, offsets
from inspector.errors import InspectorError
from inspector.findings import Finding, worst_first
from inspector.progress import Progress, Work

# These have one finding for each marker. Any other code has one in all.
_ONE_FOR_EACH_PLACE = ("marker-splits", "token-not-matched")
_LONGEST_LIMIT = 2**31 - 1
_ROWS_FOR_COLUMNS = 50


@dataclass(frozen=True, kw_only=True)
class Checked(Progress):
    """Progress that carries the results for some more rows, to be added to a Report."""

    part: Part


def check_limit(limit: object) -> None:
    if limit is not None and not (isinstance(limit, int | np.integer) and 1 <= limit <= _LONGEST_LIMIT):
        raise InspectorError(f"The limit must be a whole number of tokens, from 1 to {_LONGEST_LIMIT:,}.")


def _first_and_last(flags: Mask, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """Return where each side's first and last flagged token is, counted from the side's start."""
    flagged = np.append(np.flatnonzero(flags), 0)  # The spare one makes every lookup safe.
    first = np.searchsorted(flagged[:-1], starts)
    last = np.searchsorted(flagged[:-1], ends) - 1
    has_any = first <= last
    return np.where(has_any, flagged[first] - starts, NOWHERE), np.where(
        has_any, flagged[last] - starts, NOWHERE
    )


def _measure(part: Part, owners: Indices, samples: Sequence[Sample], tokens: KnownTokens) -> None:
    """Fill in all that a limit is judged by. `owners` gives each sample's row in the part."""
    lengths = indices([len(sample.ids) for sample in samples])
    starts = offsets(lengths)
    ends = starts + lengths
    mask = np.concatenate([sample.mask for sample in samples])
    is_end = tokens.are_ends(np.concatenate([sample.ids for sample in samples]))
    first_trained, _ = _first_and_last(mask, starts, ends)
    _, last_end = _first_and_last(mask & is_end, starts, ends)
    trained_places = np.flatnonzero(mask)
    trained = np.diff(np.searchsorted(trained_places, starts), append=len(trained_places))

    rows = part.rows
    np.maximum.at(rows["length"], owners, lengths)
    np.add.at(rows["trained"], owners, trained)
    np.maximum.at(rows["first_trained"], owners, first_trained)
    rows["first_trained"][owners[first_trained == NOWHERE]] = NOWHERE
    np.maximum.at(rows["last_end"], owners, last_end)
    part.tokens_by_place = len(samples) - np.cumsum(np.bincount(lengths))[:-1]
    part.trained_by_place = np.bincount(trained_places - np.repeat(starts, trained))


class _Summarizer:
    """It boils examined rows down to parts, and remembers what it must of the earlier ones."""

    def __init__(self, sampler: Sampler, reader: Reader) -> None:
        self._sampler = sampler
        self._reader = reader
        self.count = 0
        self._first_with: dict[int, int] = {}  # row numbers by the 64-bit hash of their tokens and masks
        self._examples: dict[str, Finding] = {}
        self._bits: dict[str, int] = {}
        self.columns: list[str] = []
        self._general: dict[tuple[str, str], Finding] = {}

    def _bit(self, found: Finding) -> int:
        if found.code not in self._bits:
            self._bits[found.code] = 1 << len(self._bits)
            self._examples[found.code] = replace(found, where=f"row {self.count:,}, {found.where}")
        return self._bits[found.code]

    def _keep_general(self, findings: Sequence[Finding]) -> None:
        for each in findings:
            key = each.code, each.where if each.code in _ONE_FOR_EACH_PLACE else ""
            if key not in self._general:
                self._general[key] = replace(each, span=None)

    def _copy_of(self, row: Examined) -> int:
        if row.problem:
            return 0
        contents = [
            (each.ids.astype(np.int32, copy=False).tobytes(), each.mask.tobytes()) for each in row.samples
        ]
        first = self._first_with.setdefault(hash(tuple(contents)), self.count)
        return 0 if first == self.count else first

    def part(self, group: Sequence[Examined]) -> Part:
        rows = []
        owners = []
        samples = []
        for index, row in enumerate(group):
            self.count += 1
            findings = row.findings()
            if copy_of := self._copy_of(row):
                findings.append(_duplicate(copy_of))
            codes = 0
            for each in findings:
                codes |= self._bit(each)
            rows.append((row.entry.file, row.entry.record.position, 0, 0, NOWHERE, NOWHERE, codes, copy_of))
            for sample in row.samples:
                owners.append(index)
                samples.append(sample)
                self._keep_general(sample.general)
        part = Part(
            rows=np.array(rows, ROW),
            shapes=dict(Counter(row.shape for row in group if row.shape)),
            examples=dict(self._examples),
            general=worst_first(self._general.values()),
            notes=[*self._reader.notes, *self._sampler.notes],
            files=self._reader.files,
            columns=self.columns,
        )
        if samples:
            _measure(part, indices(owners), samples, self._sampler.tokens)
        return part


def _duplicate(copy_of: int) -> Finding:
    return finding("duplicate-row", f"a copy of row {copy_of:,}")


def _columns_of(rows: Sequence[Examined]) -> list[str]:
    columns: dict[str, None] = {}
    for row in rows:
        with suppress(InspectorError):
            if isinstance(value := row.entry.value, dict):
                columns |= dict.fromkeys(value)
    return list(columns)


def _refuse_unknown_columns(data: DataSet, columns: list[str], rows: Sequence[Examined]) -> None:
    """A mistyped column is the user's mistake, and not that of every row."""
    known = {column.strip().lower() for column in columns}
    for column in data.fields.values():
        if columns and column.strip().lower() not in known and all(row.problem for row in rows):
            raise InspectorError(
                f"The first rows have no column {quoted(column)}. Choose one of {listed(columns, 12)}."
            )


def check(data: DataSet) -> Work[None]:
    """Yield Checked as the rows are examined. It can run in another process."""
    reader = yield from Reader.find(data)
    sampler = Sampler(data.checkpoint, data.setup)
    summarizer = _Summarizer(sampler, reader)
    for group in Examiner(sampler, data.fields).groups(reader):
        if not summarizer.count:
            summarizer.columns = _columns_of(group[:_ROWS_FOR_COLUMNS])
            _refuse_unknown_columns(data, summarizer.columns, group)
        progress = reader.progress("Checking")
        yield Checked(**vars(progress), part=summarizer.part(group))
    if not summarizer.count:
        raise InspectorError(
            " ".join(["There are no rows here.", *list(reader.notes)[:3], "Choose a data set."])
        )
    yield Checked(**vars(progress), part=summarizer.part([]))  # with the notes on the last file


def report_on(data: DataSet, last_row: int | None = None) -> Work[Report]:
    """Check the rows, or at least those up to `last_row`."""
    report = Report()
    with closing(check(data)) as work:
        for progress in work:
            if isinstance(progress, Checked):
                report.add(progress.part)
            yield progress
            if last_row and len(report) >= last_row:
                break
    return report


def all_findings(row: Examined, report: Report, number: int, limit: int | None) -> list[Finding]:
    """Return a row's own findings, with those that come of the other rows and of the limit."""
    findings = row.findings()
    stored = report.rows[number - 1]
    codes = report.codes_of(number, limit)
    if stored["copy_of"]:
        findings.append(_duplicate(int(stored["copy_of"])))
    if "nothing-trained" in codes:
        first = int(stored["first_trained"])
        where = "the row" if first == NOWHERE else f"training starts at token {first + 1:,}, past the limit"
        findings.append(finding("nothing-trained", where))
    if "end-cut-off" in codes:
        findings.append(finding("end-cut-off", f"token {stored['last_end'] + 1:,}"))
    return worst_first(findings)


class RowViewer:
    """It reads and renders any row of a report again."""

    def __init__(self, data: DataSet, report: Report) -> None:
        self._data = data
        self._report = report
        self.sampler = Sampler(data.checkpoint, data.setup)
        self._examiner = Examiner(self.sampler, data.fields)

    def row(self, number: int) -> Examined:
        """Rows count from 1. One that cannot be read has a `problem`, and no samples."""
        report = self._report
        if not isinstance(number, int | np.integer) or not 1 <= number <= len(report):
            raise InspectorError(
                f"There is no row {number}. The data has {counted(len(report), 'row')}, from 1."
            )
        stored = report.rows[number - 1]
        reader = Reader(self._data, report.files)
        return self._examiner.one(
            reader.entry_at(int(stored["file"]), Position(*stored["position"].tolist()))
        )
