"""Lists of IDs as people paste them."""

import re

from inspector.display import quoted
from inspector.errors import InspectorError

# What surrounds IDs when they are printed by Python, numpy or PyTorch, or kept in JSON.
_WRAPPING = re.compile(r"""\b(?:dtype|device)=[^,)]+|\b(?:torch\.|np\.)?(?:tensor|array|u?int\d+)(?=\()""")
# A tokenizer's whole output also has masks, which are numbers too.
_FIELD = re.compile(r"""(?s)\b(?:input_)?ids["']?\s*[:=](.*?)(?:["']?\b\w+["']?\s*:|\Z)(?<!cuda:)""")
_ITEM = re.compile(r"""[^\s,;\[\](){}"']+""")


def parse_ids(text: str, where: str = "The list") -> list[int]:
    """
    >>> parse_ids("tensor([[15496,  11]], device='cuda:0')")
    [15496, 11]
    """
    if field := _FIELD.search(text):
        text = field[1]
    items = _ITEM.findall(_WRAPPING.sub(" ", text))
    for place, item in enumerate(items, 1):
        if not (item.isdecimal() and len(item) < 19):
            hint = (
                "It masks a label; take those out"
                if item == "-100"
                else "Give whole numbers with spaces or commas between them"
            )
            raise InspectorError(f"{where}, item {place:,}: {quoted(item)} is not a token ID. {hint}.")
    return [int(item) for item in items]
