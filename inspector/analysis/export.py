"""An encoded text as JSON, CSV or a list. Each is a stream of strings."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from inspector.checkpoint.whole import Checkpoint
from inspector.display import hex_bytes
from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline

JSON_VERSION = 1
_ROWS_AT_ONCE = 4096

TokenRow = tuple[int, int, int, int]  # index, ID, start, end
Exporter = Callable[[Checkpoint, Iterable[Encoding]], Iterator[str]]


def rows(parts: Iterable[Encoding]) -> Iterator[list[TokenRow]]:
    """Yield the tokens a batch at a time, so that millions of them are never Python objects at once."""
    index = 0
    for part in parts:
        for first in range(0, len(part), _ROWS_AT_ONCE):
            ids = part.ids[first : first + _ROWS_AT_ONCE].tolist()
            spans = part.spans[first : first + _ROWS_AT_ONCE].tolist()
            yield [(index + i, token_id, spans[i][0], spans[i][1]) for i, token_id in enumerate(ids)]
            index += len(ids)


def token_text(pipeline: Pipeline, token_id: int) -> str:
    r"""Return a token's text, with each byte of a partial character written like `\xe9`."""
    return pipeline.vocabulary.bytes_of(token_id).decode("utf-8", "backslashreplace")


def as_json(checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    pipeline = checkpoint.pipeline
    vocabulary = pipeline.vocabulary

    @cache
    def opening(token_id: int) -> str:
        """Return a token's object without its closing brace, as its span is still to follow."""
        fields = {
            "id": token_id,
            "text": token_text(pipeline, token_id),
            "bytes": hex_bytes(vocabulary.bytes_of(token_id)),
            "special": bool(vocabulary.special[token_id]),
        }
        return json.dumps(fields).removesuffix("}")

    yield f'{{"version": {JSON_VERSION}, "tokenizer": {json.dumps(checkpoint.name)}, "tokens": ['
    ids: list[str] = []
    count = 0
    for batch in rows(parts):
        separator = "," if count else ""
        objects = (
            f'\n{opening(token_id)}, "start": {start}, "end": {end}}}' for _, token_id, start, end in batch
        )
        yield separator + ",".join(objects)
        ids.append(", ".join(str(token_id) for _, token_id, _, _ in batch))
        count += len(batch)
    yield f'\n], "ids": [{", ".join(ids)}], "count": {count}}}\n'


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from taking the text for a formula.

    >>> spreadsheet_text("=1+1")
    "'=1+1"
    """
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def spreadsheet_bytes(data: bytes) -> str:
    """Return bytes as `0x6869`. The prefix keeps a spreadsheet from reading 20 as a number."""
    return "0x" + data.hex().upper()


def csv_lines(records: Iterable[Iterable[object]]) -> str:
    output = io.StringIO()
    csv.writer(output).writerows(records)
    return output.getvalue()


def as_csv(checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    vocabulary = checkpoint.pipeline.vocabulary

    @cache
    def cells(token_id: int) -> tuple[str, str]:
        label = spreadsheet_text(vocabulary.label(token_id))
        return label, spreadsheet_bytes(vocabulary.bytes_of(token_id))

    # Excel needs the byte-order mark to read UTF-8.
    yield "\ufeff" + csv_lines([("number", "id", "token", "bytes", "start", "end")])
    for batch in rows(parts):
        yield csv_lines(
            (index + 1, token_id, *cells(token_id), start, end) for index, token_id, start, end in batch
        )


def as_id_list(_checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    return _listed(parts, str)


def as_token_list(checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    @cache
    def literal(token_id: int) -> str:
        return json.dumps(token_text(checkpoint.pipeline, token_id), ensure_ascii=False)

    return _listed(parts, literal)


def _listed(parts: Iterable[Encoding], item: Callable[[int], str]) -> Iterator[str]:
    """Yield a list in brackets, with what `item` makes of each ID."""
    yield "["
    separator = ""
    for batch in rows(parts):
        yield separator + ", ".join(item(token_id) for _, token_id, _, _ in batch)
        separator = ", "
    yield "]"
