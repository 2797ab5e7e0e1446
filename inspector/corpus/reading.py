"""A whole corpus as a stream of blocks, each a list of documents or parts of one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from inspector.corpus.arrow_records import ARROW_SUFFIXES, arrow_records
from inspector.corpus.fields import FieldTexts, MissingField
from inspector.corpus.finding import Listing, Skipped, find_files
from inspector.corpus.json_records import (
    JSON_LINES_SUFFIXES,
    JsonValues,
    is_json_lines,
    is_list_of_rows,
    json_lines_records,
)
from inspector.corpus.opening import RAW_BYTES, DataFile, FileRange, Undecodable, Unusable
from inspector.corpus.rows import TABLE_SUFFIXES, Position, Record, records_of
from inspector.display import quoted
from inspector.engine.splitter import Splitter
from inspector.errors import InspectorError
from inspector.files import TooLong
from inspector.progress import finish

BLOCK_CHARACTERS = 1 << 19
# What these add to a block's size beyond their text, so that many tiny ones still fill a block.
_DOCUMENT_OVERHEAD = 100
_FILE_OVERHEAD = 1000


@dataclass(frozen=True)
class Corpus:
    """The text that a user has chosen, and how its files are to be read."""

    sources: tuple[str, ...] = ()  # files, folders and globs
    texts: tuple[str, ...] = ()  # documents that are already in memory
    field: str | None = None  # for files of records; None takes the likeliest
    encoding: str | None = None  # for files that are not UTF-8: an encoding, "bytes" or "skip"
    weights: tuple[float, ...] = ()  # for each source, and then each text
    header: bool = True  # whether a CSV or TSV file names its columns in its first row
    held_out: tuple[str, ...] = ()  # for training: files that are only measured
    parallel: tuple[str, ...] = ()  # for parity-aware training: one text, translated for each source
    scheduler: str = ""  # the address of a Dask cluster whose workers are to read the files

    @property
    def names(self) -> list[str]:
        """A name for each source, and then for each text."""
        return [*self.sources, *("the text on the Inspect page" for _ in self.texts)]


class Block(NamedTuple):
    """Documents from one source, or parts of one, that are counted together."""

    source: int  # an index into `Corpus.names`
    documents: list[str]


def open_documents(
    file: DataFile, corpus: Corpus, part: FileRange | None = None
) -> FieldTexts | Iterator[str]:
    """Return the texts in a file's rows, or else its own text in parts. With a `part`, only that is read."""
    if part and part.field is None:
        return file.text_in(part)
    if part:
        return FieldTexts(file.path, _records_in(file, part), part.field, is_settled=True)
    if file.suffix in (*ARROW_SUFFIXES, *TABLE_SUFFIXES, *JSON_LINES_SUFFIXES):
        records = records_of(file, header=corpus.header, field=corpus.field, only_text=True)
        return FieldTexts(file.path, records, corpus.field)
    if file.suffix == ".json" and (texts := _texts_in_json(file, corpus.field)):
        return texts
    return _begun(file.text())[1]


def _records_in(file: DataFile, part: FileRange) -> Iterator[Record]:
    if file.suffix in ARROW_SUFFIXES:
        yield from islice(arrow_records(file, start=part.start + 1, only_text=True), part.stop - part.start)
        return
    name = str(file.path)
    try:
        for record in json_lines_records(name, file.text_in(part)):
            yield Record(name, record.number, record.value)
    except InspectorError:
        # Only a message needs the number of the range's first line, so only now are the lines before it counted.
        before = replace(part, start=0, size=part.start)
        line = 1 + sum(text.count("\n") for text in DataFile(file.path, RAW_BYTES).text_in(before))
        for record in json_lines_records(name, file.text_in(part), Position(number=1, line=line)):
            _ = record.value
        raise


def _begun(text: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Return the first part, and all the parts. A file that is not text is refused here already."""
    head = next(text, "")
    return head, chain([head], text)


def _texts_in_json(file: DataFile, field: str | None) -> FieldTexts | None:
    """Return None for JSON that holds no rows of text, which is then read as the source code that it is."""
    head, text = _begun(file.text())
    if is_json_lines(head, file.suffix):
        return FieldTexts(file.path, json_lines_records(str(file.path), text), field)
    values = JsonValues(str(file.path), text)
    try:
        texts = FieldTexts(file.path, values, field)
    except Unusable:
        return None
    except MissingField:
        if values.found_list:
            raise
        return None
    except InspectorError as error:
        # Among source code, JSON may have comments or be a template. Naming a field says that it is data.
        if values.found_list and (field or isinstance(error, TooLong)):
            raise
        if not isinstance(error, Undecodable):  # Reading it as text will report that.
            fault = str(error).removeprefix(str(file.path)).strip(", ").partition(". ")[0]
            file.remark = f"any rows in it ({fault}); it was read as plain text"
        return None
    if values.found_list or field or len(texts.sample) > 1:
        return texts
    if any(map(is_list_of_rows, texts.sample[0].values())):
        file.remark = f"the rows in it; it was read as plain text. Give a field such as {quoted(texts.field)}"
    return None


class Reader:
    """One pass over a corpus in blocks, which keeps track of its progress and of what it had to skip.

    Long documents are cut only where that does not seem to change the splitter's pieces.
    """

    def __init__(self, corpus: Corpus, listing: Listing, splitter: Splitter) -> None:
        self._corpus = corpus
        self._listing = listing
        self._splitter = splitter
        self.skipped = list(listing.skipped)
        self.fields: set[str] = set()  # that the text was taken from
        self.files_read = 0
        self.total = listing.total_bytes + sum(map(len, corpus.texts))
        self._finished = 0  # the part of `total` in files and texts that are done
        self._file: DataFile | None = None

    @property
    def done(self) -> int:
        """How much of `total` has been read."""
        in_open_file = self._file.position if self._file else 0
        return min(self._finished + in_open_file, self.total)

    def blocks(self) -> Iterator[Block]:
        documents: list[str] = []
        block_source = 0
        size = 0
        for source, part in self._parts():
            if documents and (source != block_source or size >= BLOCK_CHARACTERS // 2):
                yield Block(block_source, documents)
                documents = []
                size = 0
            block_source = source
            documents.append(part)
            size += len(part) + (_DOCUMENT_OVERHEAD if part else _FILE_OVERHEAD)
        if documents:
            yield Block(block_source, documents)

    def _parts(self) -> Iterator[tuple[int, str]]:
        """Yield every document, or part of a long one, with its source."""
        for path, source in self._listing.source_of.items():
            for part in self._parts_of_file(path):
                yield source, part
            # An empty part ends each file, so that a long run of skipped ones still makes progress.
            yield source, ""
        for source, text in enumerate(self._corpus.texts, len(self._corpus.sources)):
            for part in self._parts_of_text(text):
                yield source, part
            self._finished += len(text)

    def _parts_of_text(self, text: str) -> Iterator[str]:
        if len(text) <= BLOCK_CHARACTERS:
            return iter([text])
        parts = (text[start : start + BLOCK_CHARACTERS] for start in range(0, len(text), BLOCK_CHARACTERS))
        return self._splitter.recut(parts, by_trial=True)

    def _parts_of_file(self, path: Path) -> Iterator[str]:
        self._file = DataFile(path, self._corpus.encoding)
        started = False
        try:
            its_range = self._listing.ranges.get(path)
            documents = open_documents(self._file, self._corpus, its_range)
            if isinstance(documents, FieldTexts):
                self.fields.add(documents.field)
                parts: Iterator[str] = chain.from_iterable(map(self._parts_of_text, documents))
            else:
                parts = self._splitter.recut(documents, by_trial=True, name=str(path))
            for part in parts:
                started = True
                yield part
            if its_range is None or its_range.is_first:
                self.files_read += 1
            if self._file.remark:
                self.skipped.append(Skipped(str(path), self._file.remark))
            if isinstance(documents, FieldTexts) and documents.shortfall:
                self.skipped.append(Skipped(str(path), documents.shortfall))
        except Unusable as error:
            reason = f"only its beginning was read; the rest is {error.reason}" if started else error.reason
            self.skipped.append(Skipped(str(path), reason))
        self._file = None
        self._finished += self._listing.sizes[path]


def files_of(corpus: Corpus) -> Iterator[Path]:
    """Yield the files that a corpus is read from. They are looked for only once the first is asked for."""
    yield from finish(find_files([*corpus.sources, *corpus.held_out, *corpus.parallel])).sizes
