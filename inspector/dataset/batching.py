"""Documents for a batch, of which each conversation is one, as the chat template writes it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path

from inspector.analysis.batching.rows import Batcher
from inspector.chat.conversations import Conversation, by_lower_key
from inspector.chat.sandbox import stop_if_timed_out
from inspector.chat.setup import Setup
from inspector.corpus.documents import Document, Documents, Reading
from inspector.corpus.finding import Listing
from inspector.corpus.opening import DataFile, Unusable
from inspector.corpus.reading import Corpus
from inspector.corpus.rows import Record, records_of
from inspector.dataset.samples import Sampler
from inspector.dataset.shapes import example_of
from inspector.dataset.source import ROWS_SUFFIXES
from inspector.display import counted
from inspector.errors import InspectorError

_ROWS_SNIFFED = 10


def _conversations_in(record: Record) -> list[Conversation]:
    example = example_of(record.value, record.where, {})
    return [side for side in example.sides if isinstance(side, Conversation)]


class ChatDocuments(Documents):
    """A file of conversations goes through the template, unless a field is chosen. Other files are read as ever."""

    def __init__(self, documents: Documents, batcher: Batcher, setup: Setup) -> None:
        super().__init__(documents.corpus, documents.listing, documents.unit)
        self._batcher = batcher
        self._setup = replace(setup, now=setup.now or datetime.now())

    def over(self, corpus: Corpus, listing: Listing) -> "ChatDocuments":
        return ChatDocuments(super().over(corpus, listing), self._batcher, self._setup)

    def must_be_read_whole(self, path: Path) -> bool:
        return self._holds_conversations(path)

    @property
    def reading(self) -> Reading:
        reading = super().reading
        return reading._replace(takes_field=reading.takes_field or bool(self.rendered))

    def _records(self, file: DataFile) -> Iterator[Record]:
        return records_of(file, header=self.corpus.header, field=None)

    def _holds_conversations(self, path: Path) -> bool:
        """A "text" column beside them is what the data set's maker has rendered already."""
        file = DataFile(path, self.corpus.encoding)
        if self.corpus.field is not None or file.suffix not in ROWS_SUFFIXES:
            return False
        with suppress(InspectorError):  # The usual reading meets it again, and says what it is.
            for record in islice(self._records(file), _ROWS_SNIFFED):
                with suppress(InspectorError):
                    has_text = isinstance(record.value, dict) and "text" in by_lower_key(record.value)
                    return not has_text and bool(_conversations_in(record))
        return False

    def _in_file(self, file: DataFile) -> Iterator[Document]:
        checkpoint = self._batcher.checkpoint
        if not self._holds_conversations(file.path):
            yield from super()._in_file(file)
        elif self._setup.template or checkpoint.templates:
            yield from self._rendered(file)
        else:
            self.notes[
                f"{checkpoint.name} has no chat template, so each message is a document of its own."
            ] = None
            yield from super()._in_file(file)

    def _rendered(self, file: DataFile) -> Iterator[Document]:
        path = file.path
        sampler = Sampler(self._batcher.checkpoint, self._setup)
        self.rendered.add(path)
        self.notes[f"The conversations in {path.name} went through the chat template."] = None
        number = 0
        bad_rows = 0
        first_reason = ""
        try:
            for record in self._records(file):
                try:
                    texts = self._texts_of(record, sampler)
                except InspectorError as error:
                    stop_if_timed_out(error, record.where)
                    bad_rows += 1
                    first_reason = first_reason or str(error)
                    continue
                for text in texts:
                    self._refuse_conflicts(text, path)
                    yield Document(str(path), number, parts=(text,))
                    number += 1
        except Unusable as error:
            self._skip(path, f"only its beginning was read; the rest is {error.reason}")
        self.notes |= sampler.notes
        if bad_rows:
            self._skip(
                path, f"{counted(bad_rows, 'row')} that could not be rendered. The first: {first_reason}"
            )

    def _texts_of(self, record: Record, sampler: Sampler) -> list[str]:
        conversations = _conversations_in(record)
        if not conversations:
            raise InspectorError(f"{record.where} is no conversation.")
        return [sampler.prompt(conversation).text for conversation in conversations]

    def _refuse_conflicts(self, text: str, path: Path) -> None:
        plan = self._batcher.plan
        checkpoint = self._batcher.checkpoint
        if not plan.parse_special:
            raise InspectorError(
                f"{path.name} holds conversations, and the template's markers must become special tokens. "
                "Let special tokens be parsed, or choose a field."
            )
        bos = checkpoint.roles.get("bos")
        if plan.add_special and bos and checkpoint.adds("bos") and text.startswith(bos):
            raise InspectorError(
                "The chat template writes BOS, so adding special tokens would give two. Turn that off."
            )
