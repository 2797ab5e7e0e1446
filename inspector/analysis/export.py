"""An encoded text as JSON, CSV or a self-contained web page. Each is a stream of strings."""

import csv
import html
import io
import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain

from inspector.colours import DARK_TOKENS, LIGHT_TOKENS
from inspector.display import counted, harmless, hex_bytes
from inspector.engine.encoding import Encoding
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import to_text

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


def as_json(pipeline: Pipeline, parts: Iterable[Encoding]) -> Iterator[str]:
    @cache
    def fields(token_id: int) -> str:
        vocabulary = pipeline.vocabulary
        text, data = token_text(pipeline, token_id), hex_bytes(vocabulary.bytes_of(token_id))
        return json.dumps(
            {"id": token_id, "text": text, "bytes": data, "special": bool(vocabulary.special[token_id])}
        )[:-1]

    yield f'{{"version": {JSON_VERSION}, "tokenizer": {json.dumps(pipeline.definition.name)}, "tokens": ['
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


def as_csv(pipeline: Pipeline, parts: Iterable[Encoding]) -> Iterator[str]:
    @cache
    def cells(token_id: int) -> tuple[str, str]:
        vocabulary = pipeline.vocabulary
        # The prefix keeps a spreadsheet from reading bytes such as 20 as a number.
        return spreadsheet_text(vocabulary.label(token_id)), "0x" + vocabulary.bytes_of(
            token_id
        ).hex().upper()

    # Excel needs the byte-order mark to read UTF-8.
    yield "\ufeff" + csv_lines([("index", "id", "token", "bytes", "start", "end")])
    for batch in rows(parts):
        yield csv_lines((index, i, *cells(i), start, end) for index, i, start, end in batch)


def _colour_rules(colours: Iterable[str]) -> str:
    return "".join(f".c{i}{{background:{colour}}}" for i, colour in enumerate(colours))


_STYLE = (
    "body{font:15px system-ui,sans-serif;margin:2em;color:#1b2130;background:#fff}"
    "pre{font:16px/1.7 ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere;unicode-bidi:plaintext}"
    "span{border-radius:4px;padding:2px 0}span:hover{outline:2px solid #2b5fe0}.special{background:#2b3245;color:#fff}"
    f"{_colour_rules(LIGHT_TOKENS)}@media(prefers-color-scheme:dark){{body{{color:#e8ebf2;background:#1c202a}}"
    f".special{{background:#e8ebf2;color:#1b2130}}{_colour_rules(DARK_TOKENS)}}}"
)


def as_html(pipeline: Pipeline, parts: Iterable[Encoding]) -> Iterator[str]:
    vocabulary = pipeline.vocabulary

    @cache
    def body(token_id: int) -> str:
        data = vocabulary.bytes_of(token_id)
        shown = "\t".join(map(harmless, to_text(data).split("\t"))).replace("\n", "↵\n")
        return f'title="ID {token_id} · {hex_bytes(data)}">{html.escape(shown)}</span>'

    name = html.escape(harmless(pipeline.definition.name))
    yield f'<!doctype html>\n<meta charset="utf-8">\n<title>Tokens by {name}</title>\n<style>{_STYLE}</style>\n<pre>'
    count = 0
    for batch in rows(parts):
        classes = (
            "special" if vocabulary.special[i] else f"c{index % len(LIGHT_TOKENS)}"
            for index, i, _, _ in batch
        )
        yield "".join(
            f'<span class="{style}" {body(row[1])}' for style, row in zip(classes, batch, strict=True)
        )
        count += len(batch)
    yield f"</pre>\n<p>{counted(count, 'token')} by {name}. {html.escape(pipeline.definition.notice)}</p>\n"


def as_id_list(_pipeline: Pipeline, parts: Iterable[Encoding]) -> Iterator[str]:
    return _listed(parts, str)


def as_token_list(pipeline: Pipeline, parts: Iterable[Encoding]) -> Iterator[str]:
    return _listed(
        parts, cache(lambda token_id: json.dumps(token_text(pipeline, token_id), ensure_ascii=False))
    )


def _listed(parts: Iterable[Encoding], item: Callable[[int], str]) -> Iterator[str]:
    batches = (
        (", " if batch[0][0] else "") + ", ".join(item(row[1]) for row in batch) for batch in rows(parts)
    )
    return chain("[", batches, "]")


Exporter = Callable[[Pipeline, Iterable[Encoding]], Iterator[str]]
