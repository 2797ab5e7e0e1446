"""Lists of IDs as people paste them."""

import re

from inspector.display import quoted
from inspector.errors import InspectorError

# What surrounds IDs when they are printed by Python, numpy or PyTorch, or kept in JSON.
_WRAPPING = re.compile(r"""\b(?:dtype|device)=[^,)]+|\b(?:torch\.|np\.)?(?:tensor|array|u?int\d+)(?=\()""")
# The IDs in a tokenizer's whole output, which also has masks that are numbers too.
_IDS_FIELD = re.compile(
    r"""
    \b (?:input_)? ids ["']? \s* [:=]
    (.*?)
    (?: ["']? \b\w+ ["']? \s* : | \Z )  # up to the next key, or the end
    (?<!cuda:)                          # A device such as 'cuda:0' is no key.
    """,
    re.VERBOSE | re.DOTALL,
)
_ITEM = re.compile(r"""[^\s,;\[\](){}"']+""")
_MAX_DIGITS = 18  # Any such number fits in 64 bits.
_IGNORED_LABEL = "-100"  # what PyTorch's loss skips


def parse_ids(text: str, where: str = "The list") -> list[int]:
    """Return the IDs in a text, whatever printed them. `where` names the text in a message.

    >>> parse_ids("tensor([[15496,  11]], device='cuda:0')")
    [15496, 11]
    """
    if field := _IDS_FIELD.search(text):
        text = field[1]
    items = _ITEM.findall(_WRAPPING.sub(" ", text))
    for place, item in enumerate(items, 1):
        if item.isdecimal() and len(item) <= _MAX_DIGITS:
            continue
        if item == _IGNORED_LABEL:
            hint = "It masks a label; take those out"
        else:
            hint = "Give whole numbers with spaces or commas between them"
        raise InspectorError(f"{where}, item {place:,}: {quoted(item)} is not a token ID. {hint}.")
    return [int(item) for item in items]
