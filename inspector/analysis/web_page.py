"""An encoded text as a self-contained web page."""

import html
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from inspector.checkpoint.whole import Checkpoint
from inspector.colours import DARK_TOKENS, LIGHT_TOKENS
from inspector.display import counted, harmless, hex_bytes
from inspector.engine.encoding import Encoding

_STRETCHES_AT_ONCE = 4096


def _css_variables(colours: Iterable[str]) -> str:
    return "".join(f"--c{number}:{colour};" for number, colour in enumerate(colours))


_STYLE = (
    f"body{{{_css_variables(LIGHT_TOKENS)}--ink:#1b2130;--paper:#fff;"
    "font:15px system-ui,sans-serif;margin:2em;color:var(--ink);background:var(--paper)}"
    f"@media(prefers-color-scheme:dark){{body{{{_css_variables(DARK_TOKENS)}--ink:#e8ebf2;--paper:#1c202a}}}}"
    "pre{font:16px/1.7 ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere;unicode-bidi:plaintext}"
    "span{border-radius:4px;padding:2px 0}span:hover{outline:2px solid #2b5fe0}"
    ".special{background:var(--ink);color:var(--paper)}"
    + "".join(f".c{number}{{background:var(--c{number})}}" for number in range(len(LIGHT_TOKENS)))
)


def _stretches(text: str, encoding: Encoding) -> Iterator[tuple[str, range]]:
    """Cut the text at every token's edge, and yield each part with the tokens that cover it."""
    starts, ends = np.ascontiguousarray(encoding.spans.T)
    edges = np.unique(np.concatenate((starts, ends, [0, len(text)])))
    for at in range(0, len(edges), _STRETCHES_AT_ONCE):
        some = edges[at : at + _STRETCHES_AT_ONCE + 1].astype(starts.dtype)
        # Starts and ends both ascend, so the tokens over a stretch are one run: from the first that ends
        # after its start, up to the first that starts at its end or later.
        first_tokens = np.searchsorted(ends, some[:-1], "right")
        last_tokens = np.searchsorted(starts, some[1:])
        columns = (some[:-1], some[1:], first_tokens, last_tokens)
        for start, end, first, last in np.stack(columns, axis=1).tolist():
            yield text[start:end], range(first, last)


def _stripes(tokens: range) -> str:
    """Tokens that share a character each get a stripe behind it, so that the text stays readable."""
    stops = (
        f"var(--c{index % len(LIGHT_TOKENS)}) {n / len(tokens):.0%} {(n + 1) / len(tokens):.0%}"
        for n, index in enumerate(tokens)
    )
    return f'style="background:linear-gradient(90deg,{",".join(stops)})"'


def _escaped(text: str) -> str:
    """Make text safe for HTML. Tabs stay tabs, and line breaks are marked."""
    visible = "\t".join(map(harmless, text.split("\t")))
    return html.escape(visible.replace("\n", "↵\n"))


def as_html(checkpoint: Checkpoint, text: str, encoding: Encoding) -> Iterator[str]:
    vocabulary = checkpoint.pipeline.vocabulary
    name = html.escape(harmless(checkpoint.name))
    notices = html.escape(harmless(" ".join(checkpoint.notices)))

    @cache
    def title(token_id: int) -> str:
        return f"ID {token_id} · {hex_bytes(vocabulary.bytes_of(token_id))}"

    yield f'<!doctype html>\n<meta charset="utf-8">\n<title>Tokens by {name}</title>\n<style>{_STYLE}</style>\n<pre>'
    for part, tokens in _stretches(text, encoding):
        shown = _escaped(part)
        ids = encoding.ids[tokens.start : tokens.stop].tolist()
        if not ids:
            yield shown
            continue
        colour = "special" if vocabulary.special[ids[0]] else f"c{tokens[0] % len(LIGHT_TOKENS)}"
        look = _stripes(tokens) if len(ids) > 1 else f'class="{colour}"'
        tooltip = "&#10;".join(map(title, ids))
        yield f'<span {look} title="{tooltip}">{shown}</span>'
    yield f"</pre>\n<p>{counted(len(encoding), 'token')} by <bdi>{name}</bdi>. {notices}</p>\n"
