"""The tokenizer in a GGUF file, as llama.cpp runs it."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from inspector import paths
from inspector.display import quoted
from inspector.engine.definition import ChatTemplate, Definition, Fault
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.models.wordpiece import WordPieceSettings
from inspector.engine.stages import normalizers
from inspector.engine.stages.patterns import NAMED, Pattern
from inspector.engine.stages.post_processors import PostProcessor
from inspector.engine.stages.pre_tokenizers import Split
from inspector.engine.stages.word_marks import MARK
from inspector.errors import InspectorError
from inspector.formats.fields import Fields
from inspector.formats.gguf.header import read_header
from inspector.formats.presets import Preset, with_split
from inspector.formats.sentencepiece.scored_pieces import PieceType, ScoredPieces, Spacing
from inspector.formats.source import Source, numbered
from inspector.formats.vocab_txt import as_bert

_PREFIX, _TEMPLATE = "tokenizer.ggml.", "tokenizer.chat_template"
_ROLES = {
    "bos": "bos",
    "eos": "eos",
    "unk": "unknown",
    "pad": "padding",
    "sep": "seperator",
    "cls": "cls",
    "mask": "mask",
}
_USUAL_IDS = {
    "llama": {"unk": 0, "bos": 1, "eos": 2},
    "bert": {"pad": 0, "unk": 100, "bos": 101, "sep": 102, "mask": 103},
    "t5": {"pad": 0, "eos": 1, "unk": 2},
}


@cache
def known_splits() -> dict[str, dict[str, Any]]:
    """For each `tokenizer.ggml.pre` name, its patterns and what else it implies."""
    groups = json.loads((paths.resources() / "gguf-splits.json").read_bytes())
    return {name: group for group in groups for name in group["names"]}


def _texts(fields: Fields, key: str) -> list[str]:
    texts = fields.get(key, list)
    if not all(type(text) is str for text in texts):
        raise fields.error(f'"{key}" must be a list of texts')
    return texts


def _numbers(fields: Fields, key: str, count: int, default: int) -> list[Any]:
    values = fields.values.get(key, np.full(count, default))
    if not isinstance(values, np.ndarray) or len(values) < count:
        raise fields.error(f'"{key}" must have a number for each of the {count:,} tokens')
    return list(values[:count].tolist())


def _merges(fields: Fields, definition: Definition, settings: BpeSettings) -> Definition:
    merges, faults, lines = [], [], Counter(_texts(fields, "merges"))
    repeats = tuple(Fault("duplicate-merge", quoted(line)) for line, count in lines.items() if count > 1)
    # Unlike `tokenizers`, llama.cpp goes by the first of two equal merges.
    for rank, line in enumerate(lines, 1):
        left, _, right = line[1:].partition(" ")
        if (missing := settings.missing_from(definition.tokens, line[:1] + left, right)) is None:
            merges.append((line[:1] + left, right))
        else:
            faults.append(
                Fault(
                    "merge-unknown-token",
                    str(fields.error(f"merge {rank:,} needs {quoted(missing)}, which is no token")),
                )
            )
    return replace(definition, model=replace(settings, merges=merges), faults=tuple(faults), oddities=repeats)


def _bpe(fields: Fields, pieces: ScoredPieces) -> Definition:
    name = fields.get("pre", str, "gemma4" if fields.get("model", str) == "gemma4" else "")
    known = known_splits().get(name or "default", known_splits()["gpt-2"])
    settings = BpeSettings((), whole_pieces=known.get("ignore_merges", False))
    if known.get("characters"):
        settings = pieces.bpe(merging=False)
        definition = pieces.definition(settings, Spacing(fields.get("add_space_prefix", bool, False)), "")
    else:
        tokens, shadowed = numbered(pieces.texts, fields.where)
        definition = Definition("", tokens, settings, shadowed=shadowed)
    definition = replace(
        _merges(fields, definition, replace(settings, derived_from="")),
        normalizers=(
            *[normalizers.NFC()] * fields.get("normalizer.nfc", bool, False),
            *definition.normalizers,
        ),
        pre_tokenizers=tuple(Split(Pattern(NAMED.get(source, source))) for source in known["patterns"]),
    )
    if not name:
        return definition.assuming(
            "split", "The file does not name its split, so llama.cpp's default is assumed. It is often wrong."
        )
    if name not in known_splits():
        return definition.assuming(
            "split",
            f"Warning: the split {quoted(name)} is not known, so GPT-2's is assumed. Choose the right one.",
        )
    return definition


def _wordpiece(fields: Fields, pieces: ScoredPieces) -> Definition:
    """GGUF marks the tokens that start a word, where BERT marks the others."""
    plain = set(pieces.of_type(PieceType.CONTROL, PieceType.UNKNOWN, PieceType.USER_DEFINED))
    spellings = [
        text[1:]
        if text.startswith(MARK)
        else text
        if i in plain or text[:1] + text[-1:] == "[]"
        else f"##{text}"
        for i, text in enumerate(pieces.texts)
    ]
    tokens, shadowed = numbered(spellings, fields.where)
    roles = _roles(fields, spellings)
    # llama.cpp has no limit on a word's length.
    model = WordPieceSettings(roles.get("unk", "[UNK]"), longest_word=2**31 - 1)
    lower = fields.get("normalizer.lowercase", bool, True)
    normalizer = normalizers.BertNormalizer(
        strip_accents=fields.get("normalizer.strip_accents", bool, lower), lowercase=lower
    )
    return as_bert(
        Definition("", tokens, model, shadowed=shadowed, roles={"cls": roles.get("bos", "")} | roles),
        normalizer,
    )


def _scored(fields: Fields, pieces: ScoredPieces) -> Definition:
    if fields.get("model", str) == "llama":
        return pieces.definition(pieces.bpe(), Spacing(fields.get("add_space_prefix", bool, True)), "")
    charsmap = fields.values.get("precompiled_charsmap")
    spacing = Spacing(
        fields.get("add_space_prefix", bool, False),
        fields.get("remove_extra_whitespaces", bool, False),
        charsmap=charsmap.tobytes() if isinstance(charsmap, np.ndarray) else b"",
    )
    model = pieces.unigram(dict.fromkeys(pieces.of_type(PieceType.USER_DEFINED), 0), single_precision=False)
    return pieces.definition(replace(model, byte_fallback=False), spacing, "")


_READERS = {"gpt2": _bpe, "gemma4": _bpe, "bert": _wordpiece, "llama": _scored, "t5": _scored}


def _roles(fields: Fields, texts: list[str]) -> dict[str, str]:
    usual = _USUAL_IDS.get(fields.get("model", str), {})
    ids = {role: fields.get(f"{key}_token_id", int, usual.get(role, -1)) for role, key in _ROLES.items()}
    return {role: texts[token_id] for role, token_id in ids.items() if 0 <= token_id < len(texts)}


def _wrong_ids(fields: Fields, size: int) -> Iterator[Fault]:
    for key in _ROLES.values():
        # The highest 32-bit number is how some converters write "none".
        if size <= (token_id := fields.get(f"{key}_token_id", int, 0)) < 2**32 - 1:
            yield Fault("special-id-wrong", f"{key}_token_id is {token_id}, which is no token")


def _with_special_tokens(
    definition: Definition, fields: Fields, pieces: ScoredPieces, name: str
) -> Definition:
    added = [
        *pieces.added(PieceType.CONTROL, special=True),
        *pieces.added(PieceType.UNKNOWN, special=True),
        *pieces.added(PieceType.USER_DEFINED, special=False),
    ]
    if "phi3" in name.lower().replace("-", ""):  # llama.cpp knows this by the model's name too.
        added = [
            replace(token, rstrip=token.text not in ("<unk>", "<s>", "<|endoftext|>")) for token in added
        ]
    definition = replace(
        definition, added_tokens=tuple(added), roles=definition.roles or _roles(fields, list(pieces.texts))
    )
    if definition.post_processor.ids:
        return definition
    kind, implied = fields.get("model", str), known_splits().get(fields.get("pre", str, ""), {})
    usual = {"bos": kind == "llama" or implied.get("add_bos", False), "eos": kind == "t5"}
    bos, eos = (
        [definition.id_of(definition.roles.get(role))] * fields.get(f"add_{role}_token", bool, on)
        for role, on in usual.items()
    )
    return replace(definition, post_processor=PostProcessor.around(bos, eos))


def read(source: Source, preset: Preset) -> Definition:
    header = read_header(source.path)
    whole = Fields(header, source.name)
    fields = Fields(
        {key.removeprefix(_PREFIX): value for key, value in header.items()}, f"{source.name}, tokenizer.ggml"
    )
    if _PREFIX + "tokens" not in header:
        raise InspectorError(
            f"{source.name} holds no tokenizer. Open the model's main file, or the first of its parts."
        )
    if (kind := fields.get("model", str)) not in _READERS:
        raise InspectorError(
            f"{source.name} has a tokenizer of the kind {quoted(kind)}, which is not known. "
            "Open the model's own tokenizer files."
        )
    texts, name = _texts(fields, "tokens"), whole.get("general.name", str, "")
    pieces = ScoredPieces(
        texts,
        _numbers(fields, "scores", len(texts), 0),
        _numbers(fields, "token_type", len(texts), 1),
        source.name,
    )
    definition = _with_special_tokens(_READERS[kind](fields, pieces), fields, pieces, name)
    architecture = whole.get("general.architecture", str, "")
    templates = {
        key.removeprefix(_TEMPLATE).lstrip(".") or "default": ChatTemplate(text, f"{source.name}, {key}")
        for key, text in header.items()
        if key.startswith(_TEMPLATE) and isinstance(text, str)
    }
    definition = replace(
        definition,
        name=name if not source.path.suffix else "",
        files=(source.path,),
        format="GGUF",
        oddities=(*definition.oddities, *_wrong_ids(fields, len(texts))),
        templates=templates,
        stop_ids=tuple(
            fields.get(key, int) for key in ("eot_token_id", "eom_token_id") if key in fields.values
        ),
        context_length=whole.get(f"{architecture}.context_length", int, 0) or None,
        embedding_rows=whole.get(f"{architecture}.vocab_size", int, 0) or None,
    )
    return with_split(definition, preset.split) if preset.split else definition
