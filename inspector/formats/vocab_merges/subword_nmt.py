"""subword-nmt's codes: merges of characters with `</w>`, and no vocabulary."""

import string

from inspector.engine.definition import Definition
from inspector.engine.models.bpe.alphabets import END_OF_WORD, CharacterRules
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages.decoders import BPEDecoder
from inspector.engine.stages.patterns import Pattern
from inspector.engine.stages.pre_tokenizers import Behavior, Split
from inspector.formats.base import TokenizerFile
from inspector.formats.source import Source
from inspector.formats.token_lists import numbered

_UNKNOWN = "<unk>"


def are_codes(merges: list[tuple[str, str]]) -> bool:
    """Byte-level merges could also spell `</w>`, but only by merging its characters first."""
    made: set[str] = set()
    for left, right in merges:
        if right.endswith(END_OF_WORD) and right not in made:
            return True
        made.add(left + right)
    return False


def read(source: Source, merges: list[tuple[str, str]]) -> TokenizerFile:
    merges = list(dict.fromkeys(merges))  # Of two equal merges, subword-nmt goes by the first.
    apart = any(right == END_OF_WORD for _, right in merges)  # as before version 0.2
    seen = "".join(left + right.removesuffix(END_OF_WORD) for left, right in merges)
    characters = sorted({*seen, *string.ascii_letters, *string.digits, *string.punctuation})
    marked = [END_OF_WORD] if apart else [character + END_OF_WORD for character in characters]
    made = (token for left, right in merges for token in (left, right, left + right))
    tokens, _ = numbered(list(dict.fromkeys([_UNKNOWN, *characters, *marked, *made])), source.name)
    definition = Definition(
        tokens,
        BpeSettings(merges, CharacterRules(_UNKNOWN, suffix=END_OF_WORD, suffix_apart=apart)),
        pre_tokenizers=(Split(Pattern(r"[ \r\n]+"), Behavior.REMOVED),),
        decoders=(BPEDecoder(),),
    )
    file = TokenizerFile(definition, (source,), variant="subword-nmt codes", roles={"unk": _UNKNOWN})
    return file.assuming(
        "IDs",
        "subword-nmt has no IDs, so these are our own. A character that is neither ASCII nor in a merge is <unk>.",
    )
