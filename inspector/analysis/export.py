"""An encoded text as JSON, CSV or a list. Each is a stream of strings."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain

from inspector.checkpoint.whole import Checkpoint
from inspector.display import hex_bytes
from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline

JSON_VERSION = 1
_ROWS_AT_ONCE = 4096

Row = tuple[int, int, int, int]  # index, ID, start, end


def rows(parts: Iterable[Encoding]) -> Iterator[list[Row]]:
    """Yield the tokens a batch at a time, so that millions of them are never Python objects at once."""
    index = 0
    for part in parts:
        for first in range(0, len(part), _ROWS_AT_ONCE):
            ids, spans = (array[first : first + _ROWS_AT_ONCE].tolist() for array in (part.ids, part.spans))
            yield [(index + i, token_id, spans[i][0], spans[i][1]) for i, token_id in enumerate(ids)]
            index += len(ids)


def token_text(pipeline: Pipeline, token_id: int) -> str:
    r"""Return a token's text, with each byte of a partial character written like `\xe9`."""
    return pipeline.vocabulary.bytes_of(token_id).decode("utf-8", "backslashreplace")


def as_json(checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    pipeline = checkpoint.pipeline

    @cache
    def fields(token_id: int) -> str:
        vocabulary = pipeline.vocabulary
        text, data = token_text(pipeline, token_id), hex_bytes(vocabulary.bytes_of(token_id))
        return json.dumps(
            {"id": token_id, "text": text, "bytes": data, "special": bool(vocabulary.special[token_id])}
        )[:-1]

    yield f'{{"version": {JSON_VERSION}, "tokenizer": {json.dumps(checkpoint.name)}, "tokens": ['
    ids: list[str] = []
    count = 0
    for batch in rows(parts):
        yield ("," if count else "") + ",".join(
            f'\n{fields(i)}, "start": {start}, "end": {end}}}' for _, i, start, end in batch
        )
        ids.append(", ".join(str(row[1]) for row in batch))
        count += len(batch)
    yield f'\n], "ids": [{", ".join(ids)}], "count": {count}}}\n'


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from taking the text for a formula.

    >>> spreadsheet_text("=1+1")
    "'=1+1"
    """
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def csv_lines(records: Iterable[Iterable[object]]) -> str:
    output = io.StringIO()
    csv.writer(output).writerows(records)
    return output.getvalue()


def as_csv(checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    pipeline = checkpoint.pipeline

    @cache
    def cells(token_id: int) -> tuple[str, str]:
        vocabulary = pipeline.vocabulary
        # The prefix keeps a spreadsheet from reading bytes such as 20 as a number.
        return spreadsheet_text(vocabulary.label(token_id)), "0x" + vocabulary.bytes_of(
            token_id
        ).hex().upper()

    # Excel needs the byte-order mark to read UTF-8.
    yield "\ufeff" + csv_lines([("number", "id", "token", "bytes", "start", "end")])
    for batch in rows(parts):
        yield csv_lines((index + 1, i, *cells(i), start, end) for index, i, start, end in batch)


def as_id_list(_checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    return _listed(parts, str)


def as_token_list(checkpoint: Checkpoint, parts: Iterable[Encoding]) -> Iterator[str]:
    pipeline = checkpoint.pipeline

    return _listed(
        parts, cache(lambda token_id: json.dumps(token_text(pipeline, token_id), ensure_ascii=False))
    )


def _listed(parts: Iterable[Encoding], item: Callable[[int], str]) -> Iterator[str]:
    batches = (
        (", " if batch[0][0] else "") + ", ".join(item(row[1]) for row in batch) for batch in rows(parts)
    )
    return chain("[", batches, "]")


Exporter = Callable[[Checkpoint, Iterable[Encoding]], Iterator[str]]
