"""Which text is only measured, and not learned from: the end of every file, or files that the user names."""

from collections.abc import Sequence
from itertools import groupby

import regex

from inspector.corpus.finding import Listing

_WORD_END = regex.compile(r"(?<=\S)(?=\s)")
_WORD_END_REACH = 50  # characters. Scripts that have no spaces are cut where the share says.


def divide(documents: Sequence[str], share: float, uncut: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return a block's documents to learn from, and those that are held out: this share of each of its files.

    A file that is longer than a block gives up the end of each of its blocks. No text in `uncut`, such as
    a special token, is cut in two.
    """
    own: list[str] = []
    held: list[str] = []
    # The reader ends each file with an empty document.
    files = (list(group) for has_text, group in groupby(documents, key=bool) if has_text)
    for file in files:
        length = sum(map(len, file))
        wanted = length - int(length * share)  # how much is still to be learned from
        for document in file:
            if wanted >= len(document):
                own.append(document)
            elif wanted <= 0:
                held.append(document)
            else:
                cut = _cut_near(document, wanted, uncut)
                own.append(document[:cut])
                held.append(document[cut:])
            wanted -= len(document)
    return own, held


def _cut_near(text: str, place: int, uncut: Sequence[str]) -> int:
    if word_end := _WORD_END.search(text, place, place + _WORD_END_REACH):
        place = word_end.start()
    for whole in uncut:
        start = text.find(whole, max(place - len(whole) + 1, 0), place + len(whole) - 1)
        if whole and start >= 0:
            return start + len(whole)
    return place


def leave_out(listing: Listing, held: Listing) -> int:
    """Take the held-out files off a corpus's listing, and return how many were on it."""
    held_paths = {path.resolve() for path in held.sizes}
    shared = [path for path in listing.sizes if path.resolve() in held_paths]
    for path in shared:
        del listing.sizes[path]
        del listing.source_of[path]
    return len(shared)
