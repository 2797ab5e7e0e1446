"""minbpe's .model: a pattern, special tokens, and merges by ID."""

from collections.abc import Iterator

from inspector import limits
from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.text import byte_level
from inspector.errors import InspectorError
from inspector.formats import regex_syntax
from inspector.formats.base import Hints, TokenizerFile
from inspector.formats.source import Folder, Source
from inspector.formats.tiktoken import ranks
from inspector.formats.token_lists import check_size, checked_id


def looks_like(source: Source) -> bool:
    return source.opening.startswith("minbpe v1")


def _rows(source: Source) -> tuple[str, Iterator[tuple[int, list[str]]]]:
    """Return the pattern, and the words of each later line. The pattern's line is blank if there is none."""
    rows = [(number, line.strip()) for number, line in enumerate(source.lines, 1) if line.strip()][1:]
    pattern = rows.pop(0)[1] if rows and not rows[0][1].isdecimal() else ""
    return pattern, ((number, line.split()) for number, line in rows)


def read(source: Source, _folder: Folder, _hints: Hints) -> TokenizerFile:
    pattern, rows = _rows(source)
    number = len(source.lines)  # of the line that an error names
    spellings = [byte_level.spell(bytes([byte])) for byte in range(256)]
    merges = []
    added = []
    check_size(len(source.lines), source.name)
    try:
        number, (count,) = next(rows)
        for _ in range(int(count)):
            number, (text, value) = next(rows)
            added.append(AddedToken(text, checked_id(int(value), text, source.name)))
        for number, words in rows:
            if not all(word.isdecimal() for word in words):
                raise ValueError(words)
            left, right = (spellings[int(word)] for word in words)
            if len(left + right) > limits.TOKEN_LENGTH:
                raise InspectorError(
                    f"{source.name}, line {number:,}: the token is past the limit of {limits.TOKEN_LENGTH:,} bytes."
                )
            merges.append((left, right))
            spellings.append(left + right)
    except (ValueError, IndexError, StopIteration):
        raise InspectorError(
            f"{source.name}, near line {number:,}: this is not a count, a special token with its ID, or two earlier "
            "IDs in the order that minbpe writes them. Mend the line, or save the model again."
        ) from None
    tokens: dict[str, int] = {}
    for token_id, spelling in enumerate(spellings):
        if tokens.setdefault(spelling, token_id) != token_id:
            raise InspectorError(
                f"{source.name}: two merges make {quoted(spelling)}, which training never does. Remove one."
            )
    stages = (ranks.matches_only(regex_syntax.from_python(pattern)),) if pattern else ()
    definition = Definition(tokens, BpeSettings(merges), added_tokens=tuple(added), pre_tokenizers=stages)
    return TokenizerFile(definition, (source,))
