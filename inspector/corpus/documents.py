"""A corpus as a stream of whole documents, for work in which their edges matter."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from inspector import files
from inspector.corpus.finding import Listing, Skipped, find_files
from inspector.corpus.opening import TextFile, Unusable, check_fallback
from inspector.corpus.reading import Corpus, open_documents
from inspector.corpus.records import Records
from inspector.errors import InspectorError
from inspector.progress import Progress, Work

UNITS = ("whole", "paragraph", "line")  # what a document is in plain text; in a file of records it is a row
_LINE_END = re.compile(r"(?:\r\n|\r|\n)\Z")


class Document(NamedTuple):
    source: str  # its file, if it has one
    number: int  # in that file, from 0
    parts: Iterable[str]  # to be read before the next document is asked for
    start: int = 0  # in the file's text


class Reading(NamedTuple):
    """What a user should know of how the files were read."""

    skipped: list[Skipped]
    fields: list[str]
    takes_field: bool


def _divided(text: Iterable[str], unit: str) -> Iterator[tuple[Iterable[str], int]]:
    if unit == "whole":
        yield text, 0
        return
    place = 0
    for blank, lines in groupby(files.lines(text), key=str.isspace):
        for document in lines if blank or unit == "line" else ["".join(lines)]:
            if not blank:
                yield (_LINE_END.sub("", document),), place
            place += len(document)


class Documents:
    def __init__(self, corpus: Corpus, listing: Listing, unit: str) -> None:
        self.corpus, self.listing, self._unit = corpus, listing, unit
        self._skipped = dict.fromkeys(listing.skipped)
        self.fields: dict[str, None] = {}  # that the text was taken from
        self._read = 0  # bytes, in the files that are finished
        self._file: TextFile | None = None

    @classmethod
    def find(cls, corpus: Corpus, unit: str = "whole") -> Work["Documents"]:
        check_fallback(corpus.encoding)
        return cls(corpus, (yield from find_files(corpus.sources)), unit)

    def again(self) -> "Documents":
        """Return the same documents, with their progress counted afresh."""
        return Documents(self.corpus, self.listing, self._unit)

    @property
    def skipped(self) -> list[Skipped]:
        return list(self._skipped)

    @property
    def reading(self) -> Reading:
        takes_field = bool(self.fields) or any(path.suffix.lower() == ".json" for path in self.listing.sizes)
        return Reading(self.skipped, list(self.fields), takes_field)

    def nothing_found(self) -> InspectorError:
        skipped = "".join(f" {path} was skipped: {reason}." for path, reason in self.skipped[:3])
        return InspectorError(f"There is no text here.{skipped} Choose files that hold text.")

    def progress(self, phase: str, passes: int = 1) -> Progress:
        """`passes` is how many times the work reads each file."""
        done = self._read + (self._file.position if self._file else 0)
        return Progress(
            phase, min(done // passes, self.listing.total_bytes), self.listing.total_bytes, "bytes"
        )

    def _until_damage(self, path: Path, parts: Iterable[str]) -> Iterator[str]:
        try:
            yield from parts
        except Unusable as reason:
            self._skipped[Skipped(str(path), f"only its beginning was read; the rest is {reason}")] = None

    def in_files(self, paths: Iterable[Path]) -> Iterator[Document]:
        for path in paths:
            self._file = TextFile(path, self.corpus.encoding)
            yield from self._in_file(self._file)
            self._file, self._read = None, self._read + self.listing.sizes[path]

    def _in_file(self, file: TextFile) -> Iterator[Document]:
        path = file.path
        try:
            found = open_documents(file, self.corpus.field)
        except Unusable as reason:
            self._skipped[Skipped(str(path), str(reason))] = None
            return
        self.fields |= {found.field: None} if isinstance(found, Records) else {}
        texts = self._until_damage(path, found)
        documents = (
            (((text,), 0) for text in texts) if isinstance(found, Records) else _divided(texts, self._unit)
        )
        yield from (Document(str(path), number, *each) for number, each in enumerate(documents))
        if isinstance(found, Records) and found.shortfall:
            self._skipped[Skipped(str(path), found.shortfall)] = None

    def __iter__(self) -> Iterator[Document]:
        yield from self.in_files(self.listing.sizes)
        divided = (each for text in self.corpus.texts for each in _divided([text], self._unit))
        yield from (Document("", number, *each) for number, each in enumerate(divided))
