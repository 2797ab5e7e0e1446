"""A corpus as a stream of whole documents, for work in which their edges matter."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from inspector import files
from inspector.corpus.fields import FieldTexts, with_shortfalls_added
from inspector.corpus.finding import Listing, Skipped, find_files
from inspector.corpus.opening import DataFile, Unusable, check_fallback
from inspector.corpus.reading import Corpus, open_documents
from inspector.errors import InspectorError
from inspector.progress import Progress, Work

UNITS = ("whole", "paragraph", "line")  # what a document is in plain text; in a file of records it is a row
_LINE_END = re.compile(r"(?:\r\n|\r|\n)\Z")


class Document(NamedTuple):
    """One document of a corpus. Its text comes in parts, since it may be a whole large file."""

    source: str  # its file, if it has one
    number: int  # in that file, from 0
    parts: Iterable[str]  # to be read before the next document is asked for
    start: int = 0  # in the file's text
    # Where this is only a range of a document: the character before it, and the text after it up to a safe cut.
    previous: str = ""
    following: str = ""


class Reading(NamedTuple):
    """What a user should know of how the files were read."""

    skipped: list[Skipped]
    fields: list[str]
    takes_field: bool  # whether choosing a field could change what is read


class DocumentsReport(NamedTuple):
    """What a worker found in reading its shards."""

    skipped: list[Skipped]
    fields: list[str]
    notes: list[str]
    rendered: set[Path]

    @classmethod
    def total(cls, parts: Sequence["DocumentsReport"]) -> "DocumentsReport":
        return cls(
            skipped=with_shortfalls_added(each for part in parts for each in part.skipped),
            fields=list(dict.fromkeys(name for part in parts for name in part.fields)),
            notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
            rendered=set().union(*(part.rendered for part in parts)),
        )


def _divided(text: Iterable[str], unit: str) -> Iterator[tuple[Iterable[str], int]]:
    """Yield the parts of each document, and where it starts. A line or a paragraph loses its last line end."""
    if unit == "whole":
        yield text, 0
        return
    start = 0
    # A long line is not refused here, since it may have safe cuts.
    for is_blank, lines in groupby(files.lines(text, any_length=True), key=str.isspace):
        is_paragraph = unit == "paragraph" and not is_blank
        stretches = ["".join(lines)] if is_paragraph else lines  # noqa: B031 (only one branch runs)
        for stretch in stretches:
            if not is_blank:
                yield (_LINE_END.sub("", stretch),), start
            start += len(stretch)


def _numbered(source: str, documents: Iterable[tuple[Iterable[str], int]]) -> Iterator[Document]:
    for number, (parts, start) in enumerate(documents):
        yield Document(source, number, parts, start)


class Documents:
    """The documents of a corpus, read as they are asked for, with the progress and what was skipped so far."""

    def __init__(self, corpus: Corpus, listing: Listing, unit: str) -> None:
        self.corpus = corpus
        self.listing = listing
        self.unit = unit
        # These three are ordered sets, since a file may be read more than once.
        self._skipped = dict.fromkeys(listing.skipped)
        self.fields: dict[str, None] = {}  # that the text was taken from
        self.notes: dict[str, None] = {}  # on how the files were read
        self.rendered: set[Path] = set()  # the files that went through a chat template
        self._finished_bytes = 0  # in the files that are done
        self._file: DataFile | None = None

    @classmethod
    def find(cls, corpus: Corpus, unit: str = "whole") -> Work["Documents"]:
        check_fallback(corpus.encoding)
        listing = yield from find_files(corpus.sources)
        return cls(corpus, listing, unit)

    def again(self) -> "Documents":
        """Return the same documents, with their progress counted afresh."""
        return self.over(self.corpus, self.listing)

    def over(self, corpus: Corpus, listing: Listing) -> "Documents":
        """Return the documents of other files, read in the same way."""
        return Documents(corpus, listing, self.unit)

    def must_be_read_whole(self, _path: Path) -> bool:
        return False

    def report(self) -> DocumentsReport:
        return DocumentsReport(self.skipped, list(self.fields), list(self.notes), self.rendered)

    def take(self, report: DocumentsReport) -> None:
        """Take in what workers found, who know each file by its absolute path."""
        self._skipped |= dict.fromkeys(self.listing.by_own_names(report.skipped))
        self.fields |= dict.fromkeys(report.fields)
        self.notes |= dict.fromkeys(report.notes)
        self.rendered |= {path for path in self.listing.sizes if path.absolute() in report.rendered}

    @property
    def skipped(self) -> list[Skipped]:
        return list(self._skipped)

    @property
    def reading(self) -> Reading:
        # A JSON object that wraps no list is read as a row only once a field is chosen.
        has_json = any(path.suffix.lower() == ".json" for path in self.listing.sizes)
        return Reading(self.skipped, list(self.fields), takes_field=bool(self.fields) or has_json)

    def nothing_found(self) -> InspectorError:
        skipped = "".join(f" {path} was skipped: {reason}." for path, reason in self.skipped[:3])
        return InspectorError(f"There is no text here.{skipped} Choose files that hold text.")

    def progress(self, phase: str, passes: int = 1) -> Progress:
        """Return how far the reading is. `passes` is how many times the work reads each file."""
        in_open_file = self._file.position if self._file else 0
        done = (self._finished_bytes + in_open_file) // passes
        total = self.listing.total_bytes
        return Progress(phase, min(done, total), total, "bytes")

    def __iter__(self) -> Iterator[Document]:
        yield from self.in_files(self.listing.sizes)
        in_memory = (document for text in self.corpus.texts for document in _divided([text], self.unit))
        yield from _numbered("", in_memory)

    def in_files(self, paths: Iterable[Path]) -> Iterator[Document]:
        for path in paths:
            self._file = DataFile(path, self.corpus.encoding)
            yield from self._in_file(self._file)
            self._file = None
            self._finished_bytes += self.listing.sizes[path]

    def _in_file(self, file: DataFile) -> Iterator[Document]:
        path = file.path
        part = self.listing.ranges.get(path)
        try:
            contents = open_documents(file, self.corpus, part)
        except Unusable as error:
            self._skip(path, error.reason)
            return
        if file.remark:
            self._skip(path, file.remark)
        texts = self._until_damage(path, contents)
        if part and (part.previous or part.following):
            yield Document(str(path), 0, texts, previous=part.previous, following=part.following)
            return
        if not isinstance(contents, FieldTexts):
            yield from _numbered(str(path), _divided(texts, self.unit))
            return
        self.fields[contents.field] = None
        name = str(path)
        # A range does not know how many rows lie before it, but its start keeps their numbers apart.
        for number, text in enumerate(texts, part.start if part else 0):
            yield Document(name, number, (text,))
        if contents.shortfall:
            self._skip(path, contents.shortfall)

    def _until_damage(self, path: Path, parts: Iterable[str]) -> Iterator[str]:
        """Yield the parts. If the file proves to be damaged, end there and list it."""
        try:
            yield from parts
        except Unusable as error:
            self._skip(path, f"only its beginning was read; the rest is {error.reason}")

    def _skip(self, path: Path, reason: str) -> None:
        self._skipped[Skipped(str(path), reason)] = None
