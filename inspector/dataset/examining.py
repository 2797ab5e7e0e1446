"""From records to samples and findings, many rows at a time."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, repeat

import numpy as np

from inspector.chat.conversations import Conversation
from inspector.chat.prompt import Prompt
from inspector.chat.sandbox import stop_if_timed_out
from inspector.checks.catalogue import finding
from inspector.dataset.samples import Sample, Sampler
from inspector.dataset.shapes import Completion, Side, Tokenized, example_of
from inspector.dataset.source import Entry
from inspector.dataset.stencils import Filled, Stencil, Stencils
from inspector.engine.encoding import Encoding
from inspector.errors import InspectorError
from inspector.findings import Finding

SIDE_NAMES = ("chosen", "rejected")
# Rows are encoded in groups, which is far quicker. The time keeps results coming where a template is slow.
_GROUP_CHARACTERS = 1_000_000
_GROUP_ROWS = 4000
_FIRST_GROUP_SECONDS = 0.1
_GROUP_SECONDS = 0.5
_PLAIN_ROWS = 150  # A row on the plain path takes most of its time after it is rendered.


@dataclass(slots=True)
class Examined:
    """A row, with a sample for each of its sides, or with the reason why it has none."""

    entry: Entry
    shape: str = ""
    sides: Sequence[Side] = ()
    samples: list[Sample] = field(default_factory=list)
    problem: Finding | None = None

    def findings(self) -> list[Finding]:
        """Return those that depend neither on other rows nor on a limit."""
        if self.problem:
            return [self.problem]
        if len(self.samples) == 1:
            return list(self.samples[0].findings)
        found = [
            replace(each, where=f"{name}, {each.where}")
            for name, sample in zip(SIDE_NAMES, self.samples, strict=True)
            for each in sample.findings
        ]
        chosen, rejected = self.samples
        if np.array_equal(chosen.ids, rejected.ids):
            found.append(finding("chosen-is-rejected", "the pair"))
        return found


Rendered = list[Filled | Prompt]  # for each side of a row that goes through the template


class Examiner:
    """A sampler, with the fast paths that pay when there are many rows."""

    def __init__(self, sampler: Sampler, fields: Mapping[str, str]) -> None:
        self.sampler = sampler
        self._fields = fields
        self._stencils = Stencils(sampler)

    @contextmanager
    def _going_on(self, row: Examined) -> Iterator[None]:
        try:
            yield
        except InspectorError as error:
            self._refuse(row, error)

    def _refuse(self, row: Examined, error: InspectorError) -> None:
        where = row.entry.where
        stop_if_timed_out(error, where)
        reason = str(error).removeprefix(where).lstrip(",: ")
        if reason.startswith(("has ", "is ")):
            reason = f"It {reason}"
        row.problem = finding("bad-row", where, effect=reason[:1].upper() + reason[1:])
        row.samples = []

    def _read(self, entry: Entry) -> Examined:
        row = Examined(entry)
        try:
            value = entry.value
            row.shape, row.sides = example_of(value, entry.where, {} if entry.is_mapped else self._fields)
        except InspectorError as error:
            self._refuse(row, error)
        if row.sides and isinstance(row.sides[0], Conversation):
            self.sampler.general_codes  # noqa: B018 (It stops the run if no row could be rendered.)
        return row

    def one(self, entry: Entry) -> Examined:
        """Examine a row by the plain path, which gives its samples their text too."""
        row = self._read(entry)
        with self._going_on(row):
            row.samples = [self.sampler.spelled(sample) for sample in self.sampler.samples(row.sides)]
        return row

    def groups(self, entries: Iterable[Entry]) -> Iterator[list[Examined]]:
        """Yield every row, in order, a fraction of a second's work at a time."""
        entries = iter(entries)
        for seconds in chain([_FIRST_GROUP_SECONDS], repeat(_GROUP_SECONDS)):
            rows, rendered, texts = self._next_group(entries, seconds)
            if not rows:
                return
            try:
                encodings = self.sampler.pipeline.encode_documents(texts)
            except InspectorError:  # One by one, only the row at fault is refused.
                yield [self.one(row.entry) for row in rows]
                continue
            self._sample(rows, rendered, iter(encodings))
            yield rows

    def _next_group(
        self, entries: Iterator[Entry], seconds: float
    ) -> tuple[list[Examined], list[Rendered], list[str]]:
        """Read and render some rows. Return them with the texts that have to be encoded."""
        rows = []
        all_rendered = []
        texts: list[str] = []
        size = 0
        plain = 0
        deadline = time.monotonic() + seconds
        for entry in entries:
            row = self._read(entry)
            rendered: Rendered = []
            own: list[str] = []
            first = row.sides[0] if row.sides else None
            if isinstance(first, Tokenized):
                size += len(first.ids)
            elif isinstance(first, Completion):
                own = self.sampler.texts_of(_completions(row))
            elif first:
                rendered = self._rendered(row)
                own = [side.text for side in rendered]
                if rendered and isinstance(rendered[0], Prompt):
                    plain += 1
            rows.append(row)
            all_rendered.append(rendered)
            texts += own
            size += sum(map(len, own))
            is_full = size >= _GROUP_CHARACTERS or len(rows) == _GROUP_ROWS or plain == _PLAIN_ROWS
            if is_full or time.monotonic() > deadline:
                break
        return rows, all_rendered, texts

    def _rendered(self, row: Examined) -> Rendered:
        sides = [self.sampler.fitted(side) for side in row.sides if isinstance(side, Conversation)]
        try:
            return [self._stencils.filled(side) or self.sampler.prompt(side) for side in sides]
        except InspectorError as error:
            self._refuse(row, error)
            return []

    def _sample(
        self, rows: list[Examined], all_rendered: list[Rendered], encodings: Iterator[Encoding]
    ) -> None:
        """Give each row its samples. The encodings come in the order of the rows' texts."""
        sampler = self.sampler
        waiting: dict[Stencil, list[tuple[Examined, int, Filled, Encoding]]] = defaultdict(list)
        for row, rendered in zip(rows, all_rendered, strict=True):
            if row.problem:
                continue
            if isinstance(row.sides[0], Tokenized):
                row.samples = sampler.samples(row.sides)
            elif isinstance(row.sides[0], Completion):
                own = [next(encodings) for _ in range(len(row.sides) + 1)]
                row.samples = sampler.of_completions(_completions(row), own)
            for index, side in enumerate(rendered):
                encoding = next(encodings)
                if isinstance(side, Filled):
                    waiting[side.stencil].append((row, index, side, encoding))
                    row.samples.append(side.stencil.sample)  # It holds the place.
                    continue
                if not side.plain_content:
                    side.encoding = encoding
                with self._going_on(row):
                    row.samples.append(sampler.of_prompt(side))
        for sides in waiting.values():
            samples = self._stencils.samples([each[2] for each in sides], [each[3] for each in sides])
            for (row, index, _, _), sample in zip(sides, samples, strict=True):
                if row.problem:
                    continue
                if sample:
                    row.samples[index] = sample
                    continue
                with self._going_on(row):
                    row.samples[index] = sampler.samples([row.sides[index]])[0]


def _completions(row: Examined) -> list[Completion]:
    return [side for side in row.sides if isinstance(side, Completion)]
