"""Lists of IDs as people paste them."""

import re
from collections.abc import Iterable, Iterator

from inspector.display import counted, quoted
from inspector.engine.pipeline import Pipeline
from inspector.errors import InspectorError

# What surrounds IDs when they are printed by Python, numpy or PyTorch, or kept in JSON.
_WRAPPING = re.compile(r"""\b(?:dtype|device)=[^,)]+|\b(?:torch\.|np\.)?(?:tensor|array|u?int\d+)(?=\()""")
# The IDs in a tokenizer's whole output, which also has masks that are numbers too.
_FIELD_VALUE = r"""
    ["']? \s* [:=]
    (.*?)
    (?: ["']? \b\w+ ["']? \s* : | \Z )  # up to the next key, or the end
    (?<!cuda:)                          # A device such as 'cuda:0' is no key.
    """
_IDS_FIELD = re.compile(r"\b (?:input_)? ids" + _FIELD_VALUE, re.VERBOSE | re.DOTALL)
_LABELS_FIELD = re.compile(r"\b labels" + _FIELD_VALUE, re.VERBOSE | re.DOTALL)
_ITEM = re.compile(r"""[^\s,;\[\](){}"']+""")
_MAX_DIGITS = 18  # Any such number fits in 64 bits.
IGNORED_LABEL = -100  # what PyTorch's loss skips
_CONTEXT_IDS = 16  # more than any decoder looks back


def parse_labels(text: str, where: str = "The list") -> list[int]:
    """Return the IDs in a text, whatever printed them, with any -100. `where` names the text in a message.

    >>> parse_labels("{'labels': tensor([[-100,  11]], device='cuda:0')}")
    [-100, 11]
    """
    if field := _IDS_FIELD.search(text) or _LABELS_FIELD.search(text):
        text = field[1]
    items = _ITEM.findall(_WRAPPING.sub(" ", text))
    for place, item in enumerate(items, 1):
        if not (item.isdecimal() and len(item) <= _MAX_DIGITS) and item != str(IGNORED_LABEL):
            raise InspectorError(
                f"{where}, item {place:,}: {quoted(item)} is not a token ID. "
                "Give whole numbers with spaces or commas between them."
            )
    return [int(item) for item in items]


def ignored_note(count: int) -> str:
    return f"Left out {counted(count, 'label')} of {IGNORED_LABEL}, which the loss skips."


def decoded_pages(pipeline: Pipeline, pages: Iterable[list[int]]) -> Iterator[bytes]:
    """Decode a long list a page at a time.

    A decoder treats the first token apart, so each page is decoded after the last IDs of the one before.
    """
    context: list[int] = []
    count = 0
    for page in pages:
        try:
            pipeline.checked_ids(page)
        except InspectorError as error:
            raise InspectorError(f"After the first {count:,} IDs: {error}") if count else error from None
        yield pipeline.decode_bytes(context + page)[len(pipeline.decode_bytes(context)) :]
        context = (context + page)[-_CONTEXT_IDS:]
        count += len(page)
