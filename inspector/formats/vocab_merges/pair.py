"""vocab.json + merges.txt, as GPT-2 has them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from inspector import files
from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.alphabets import END_OF_WORD
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.pre_tokenizers import PrefixSpace
from inspector.engine.text import byte_level
from inspector.errors import InspectorError
from inspector.findings import Case
from inspector.formats.base import Hints, Roles, TokenizerFile, Written
from inspector.formats.source import Folder, Source
from inspector.formats.token_lists import check_size, checked_vocabulary
from inspector.formats.vocab_merges import assumed_stages, characters, own_settings, partner, subword_nmt
from inspector.formats.vocab_merges.assumed_stages import LIKE_A_SPECIAL_TOKEN, Merges

_MARKERS_SHOWN = 5


def looks_like(source: Source) -> bool:
    """Either half will do."""
    return partner.is_merges(source) or partner.is_vocabulary(source)


def read(source: Source, folder: Folder, hints: Hints) -> TokenizerFile:
    vocabulary, merges_file = partner.both_halves(source, folder)
    if merges_file is None:
        if characters.needs_no_merges(source, hints):
            return characters.read(source, hints)
        raise InspectorError(f"{source.name} has no merges beside it. Put its merges.txt in the same folder.")
    tokens = checked_vocabulary(vocabulary.json, vocabulary.name) if vocabulary else None
    merges, line_numbers = read_merges(merges_file)
    assumptions = {}
    if tokens is None:
        if subword_nmt.are_codes(merges):
            return subword_nmt.read(merges_file, merges)
        tokens = _numbered_like_gpt2(merges, merges_file.name)
        assumptions["IDs"] = "There is no vocab.json, so IDs are numbered as GPT-2's are: bytes, then merges."
    if hints.own_settings is None:
        definition, reason = assumed_stages.assume(tokens, merges, prefix_space=bool(hints.prefix_space))
        assumptions["split"] = reason
    else:
        definition = own_settings.applied(hints.own_settings, Definition(tokens, BpeSettings(merges)), merges)
    sources = (vocabulary, merges_file) if vocabulary else (merges_file,)
    file = _without_broken_merges(TokenizerFile(definition, sources, assumptions=assumptions), line_numbers)
    return file if hints.lists_special_tokens else _with_assumed_special_tokens(file, merges, hints)


def read_merges(source: Source) -> tuple[Merges, list[int]]:
    """Return the merges, and the line that each is on."""
    merges: Merges = []
    line_numbers = []
    # fastBPE writes subword-nmt's codes with a count after each.
    may_have_counts = END_OF_WORD in source.opening
    for number, line in enumerate(source.lines, 1):
        parts = line.split(" ")
        if len(parts) != 2 or not all(parts):
            parts = re.findall(r"[^ \t]+", line)
        # Real merges may start with #, so nothing else is a comment.
        if not parts or (not merges and parts[0].startswith("#version")):
            continue
        if len(parts) != 2 and not (may_have_counts and len(parts) == 3 and parts[2].isdecimal()):
            raise InspectorError(
                f"{source.name}, line {number}: {quoted(line)} is not two tokens with a space between them. "
                "Mend the line, or download the file again if it was cut short."
            )
        merges.append((parts[0], parts[1]))
        line_numbers.append(number)
    return merges, line_numbers


def _numbered_like_gpt2(merges: Merges, name: str) -> Mapping[str, int]:
    spellings = dict.fromkeys([*byte_level.ALPHABET, *(left + right for left, right in merges)])
    check_size(len(spellings), name)
    return {spelling: token_id for token_id, spelling in enumerate(spellings)}


def _without_broken_merges(file: TokenizerFile, line_numbers: list[int]) -> TokenizerFile:
    """Leave out each merge that needs a token which the vocabulary lacks, and record it as a case."""
    *vocabulary, merges_file = file.sources
    if vocabulary:
        problem = f"is not in {vocabulary[0].name}. Are the two files from the same tokenizer?"
    else:
        problem = "is neither a byte nor made by a merge. Put the tokenizer's vocab.json in the same folder."
    model = cast(BpeSettings, file.definition.model)
    tokens = file.definition.tokens
    merges = []
    cases = []
    for merge, number in zip(model.merges, line_numbers, strict=True):
        missing = model.missing_from(tokens, *merge)
        if missing is None:
            merges.append(merge)
        else:
            where = f"{merges_file.name}, line {number}"
            cases.append(Case.of("merge-unknown-token", f"{where}: {quoted(missing)} {problem}"))
    return replace(file.changing(model=replace(model, merges=merges)), cases=tuple(cases))


def _with_assumed_special_tokens(file: TokenizerFile, merges: Merges, hints: Hints) -> TokenizerFile:
    """Take as special the tokens that look like markers and that no merge makes."""
    if "no-special" in hints.preset.switches:
        return file.assuming("special tokens", "No special tokens are assumed.")
    taken = {left + right for left, right in merges} | set(hints.listed_tokens)
    markers = tuple(
        AddedToken(text, token_id)
        for text, token_id in file.definition.tokens.items()
        if text not in taken and LIKE_A_SPECIAL_TOKEN.fullmatch(text)
    )
    if not markers:
        return file
    examples = ", ".join(marker.text for marker in markers[:_MARKERS_SHOWN])
    if len(markers) > _MARKERS_SHOWN:
        examples += " …"
    return file.changing(added_tokens=markers).assuming(
        "special tokens", f"No config lists the special tokens, so these are assumed to be: {examples}"
    )


def write(definition: Definition, _roles: Roles, _name: str) -> Written:
    model = definition.model
    if not isinstance(model, BpeSettings):
        raise InspectorError(f"A {model.describe()} tokenizer has no merges. Save it as tokenizer-json.")
    for rank, merge in enumerate(model.merges, 1):
        if not all(merge) or re.search(r"[ \r\n]", "".join(merge)):
            raise InspectorError(
                f"merges.txt cannot hold merge {rank:,}, {quoted(merge[0])} + {quoted(merge[1])}, since spaces and "
                "line breaks separate its tokens. Save as tokenizer-json, which can."
            )
    added = {token.text: token.id for token in definition.added_tokens}
    tokens = dict(sorted({**added, **definition.tokens}.items(), key=lambda item: item[1]))
    lines = ["#version: 0.2", *(f"{left} {right}" for left, right in model.merges), ""]
    contents = {
        "vocab.json": files.json_bytes(tokens, indent=None),
        "merges.txt": "\n".join(lines).encode("utf-8", "surrogatepass"),
    }
    prefix_space = PrefixSpace() in definition.pre_tokenizers
    settings = {"add_prefix_space": prefix_space, own_settings.KEY: own_settings.written(definition, model)}
    splits_like_gpt2 = definition.stages == assumed_stages.gpt2_split(prefix_space=prefix_space)
    if splits_like_gpt2 and model.notation.byte_level and not model.whole_pieces:
        return Written(contents, settings, tokenizer_class="GPT2Tokenizer")
    note = (
        "vocab.json + merges.txt cannot hold how this tokenizer prepares and splits text. That is kept under "
        f'"{own_settings.KEY}" in tokenizer_config.json, which other programs do not read.'
    )
    return Written(contents, settings, notes=(note,))
