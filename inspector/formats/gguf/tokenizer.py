"""The tokenizer in a GGUF file, as llama.cpp runs it."""

from dataclasses import replace
from typing import Any

import numpy as np

from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.models.wordpiece import WordPieceSettings
from inspector.engine.stages import normalizers
from inspector.engine.stages.post_processors import PostProcessor
from inspector.engine.stages.word_marks import MARK
from inspector.errors import InspectorError
from inspector.formats.base import Hints, TokenizerFile
from inspector.formats.fields import Fields
from inspector.formats.gguf import bpe
from inspector.formats.gguf.header import MAGIC, read_values
from inspector.formats.gguf.named_tokens import NamedTokens
from inspector.formats.gguf.special_ids import wrong_ids
from inspector.formats.sentencepiece.scored_pieces import PieceType, ScoredPieces, Spacing
from inspector.formats.source import Folder, Source
from inspector.formats.templates import ChatTemplate
from inspector.formats.token_lists import numbered
from inspector.formats.vocab_txt import as_bert

PREFIX = "tokenizer.ggml."
TEMPLATE_KEY = "tokenizer.chat_template"
# For each role, its word in the header's keys. The misspelling is the format's own.
ROLE_WORDS = {
    "bos": "bos",
    "eos": "eos",
    "unk": "unknown",
    "pad": "padding",
    "sep": "seperator",
    "cls": "cls",
    "mask": "mask",
}
# What llama.cpp takes where the header is silent, by the kind of tokenizer.
_USUAL_IDS = {
    "llama": {"unk": 0, "bos": 1, "eos": 2},
    "bert": {"pad": 0, "unk": 100, "bos": 101, "sep": 102, "mask": 103},
    "t5": {"pad": 0, "eos": 1, "unk": 2},
}


def _numbers(fields: Fields, key: str, count: int, default: int) -> list[Any]:
    values = fields.values.get(key, np.full(count, default))
    if not isinstance(values, np.ndarray) or len(values) < count:
        raise fields.error(f'"{key}" must have a number for each of the {count:,} tokens')
    return list(values[:count].tolist())


def _bert_spelling(text: str, *, is_marker: bool) -> str:
    """GGUF marks the tokens that start a word, where BERT marks the others."""
    if text.startswith(MARK):
        return text[1:]
    if is_marker or (text.startswith("[") and text.endswith("]")):
        return text
    return f"##{text}"


def _read_wordpiece(fields: Fields, pieces: ScoredPieces) -> TokenizerFile:
    markers = set(pieces.of_type(PieceType.CONTROL, PieceType.UNKNOWN, PieceType.USER_DEFINED))
    spellings = [_bert_spelling(text, is_marker=i in markers) for i, text in enumerate(pieces.texts)]
    tokens, shadowed = numbered(spellings, fields.where)
    roles = _roles(fields, spellings)
    if "bos" in roles:
        roles = {"cls": roles["bos"]} | roles
    # llama.cpp has no limit on a word's length.
    model = WordPieceSettings(roles.get("unk", "[UNK]"), longest_word=2**31 - 1)
    lower_case = fields.get("normalizer.lowercase", bool, True)
    normalizer = normalizers.BertNormalizer(
        strip_accents=fields.get("normalizer.strip_accents", bool, lower_case), lowercase=lower_case
    )
    bare = Definition(tokens, model, shadowed=shadowed)
    definition = as_bert(bare, normalizer, cls=bare.id_of(roles.get("cls")), sep=bare.id_of(roles.get("sep")))
    return TokenizerFile(definition, (), roles=roles)


def _read_scored_bpe(fields: Fields, pieces: ScoredPieces) -> TokenizerFile:
    spacing = Spacing(dummy_prefix=fields.get("add_space_prefix", bool, True))
    return TokenizerFile(pieces.definition(pieces.bpe(), spacing, ""), ())


def _read_unigram(fields: Fields, pieces: ScoredPieces) -> TokenizerFile:
    charsmap = fields.values.get("precompiled_charsmap")
    spacing = Spacing(
        dummy_prefix=fields.get("add_space_prefix", bool, False),
        trim=fields.get("remove_extra_whitespaces", bool, False),
        charsmap=charsmap.tobytes() if isinstance(charsmap, np.ndarray) else b"",
    )
    model = pieces.unigram(dict.fromkeys(pieces.of_type(PieceType.USER_DEFINED), 0), single_precision=False)
    return TokenizerFile(pieces.definition(replace(model, byte_fallback=False), spacing, ""), ())


# By `tokenizer.ggml.model`.
_READERS = {
    **dict.fromkeys(bpe.KINDS, bpe.read),
    "bert": _read_wordpiece,
    "llama": _read_scored_bpe,
    "t5": _read_unigram,
}


def _roles(fields: Fields, texts: list[str]) -> dict[str, str]:
    usual = _USUAL_IDS.get(fields.get("model", str), {})
    ids = {role: fields.get(f"{key}_token_id", int, usual.get(role, -1)) for role, key in ROLE_WORDS.items()}
    return {role: texts[token_id] for role, token_id in ids.items() if 0 <= token_id < len(texts)}


def _post_processor(file: TokenizerFile, fields: Fields) -> PostProcessor:
    if file.definition.post_processor.ids:
        return file.definition.post_processor
    kind = fields.get("model", str)
    split = bpe.split_of(fields)
    adds_bos = split.force_bos or fields.get("add_bos_token", bool, kind == "llama" or split.add_bos)
    adds_eos = fields.get("add_eos_token", bool, kind == "t5")
    before = [file.definition.id_of(file.roles.get("bos"))] if adds_bos else []
    after = [file.definition.id_of(file.roles.get("eos"))] if adds_eos else []
    return PostProcessor.around(before, after)


def _templates(header: dict[str, Any], name: str) -> dict[str, ChatTemplate]:
    return {
        key.removeprefix(TEMPLATE_KEY).lstrip(".") or "default": ChatTemplate(text, f"{name}, {key}")
        for key, text in header.items()
        if key.startswith(TEMPLATE_KEY) and isinstance(text, str)
    }


def looks_like(source: Source) -> bool:
    return source.head.startswith(MAGIC)


def read(source: Source, _folder: Folder, _hints: Hints) -> TokenizerFile:
    header = read_values(source)
    if PREFIX + "tokens" not in header:
        raise InspectorError(
            f"{source.name} holds no tokenizer. Open the model's main file, or the first of its parts."
        )
    whole = Fields(header, source.name)
    fields = Fields(
        {key.removeprefix(PREFIX): value for key, value in header.items()}, f"{source.name}, tokenizer.ggml"
    )
    kind = fields.get("model", str)
    if kind not in _READERS:
        raise InspectorError(
            f"{source.name} has a tokenizer of the kind {quoted(kind)}, which is not known. "
            "Open the model's own tokenizer files."
        )
    texts = bpe.texts_under(fields, "tokens")
    pieces = ScoredPieces(
        texts,
        scores=_numbers(fields, "scores", len(texts), 0),
        types=_numbers(fields, "token_type", len(texts), PieceType.NORMAL),
        where=source.name,
    )
    model_name = whole.get("general.name", str, "")
    architecture = whole.get("general.architecture", str, "")
    file = _READERS[kind](fields, pieces)
    file = replace(file, roles=file.roles or _roles(fields, texts))
    named = NamedTokens(fields, pieces, eos=file.definition.id_of(file.roles.get("eos")))
    file = file.changing(added_tokens=named.added_tokens(model_name, architecture))
    if bpe.split_of(fields).force_bos and not fields.get("add_bos_token", bool, True):
        file = file.assuming("bos", "The file says to add no BOS, but llama.cpp always adds it for Gemma 4.")
    return replace(
        file.changing(post_processor=_post_processor(file, fields)),
        sources=(source,),
        name="" if source.path.suffix else model_name,  # Ollama names its files by their hashes.
        cases=(*file.cases, *wrong_ids(fields, pieces, source.name)),
        templates=_templates(header, source.name if source.path.suffix else "the GGUF"),
        stop_ids=tuple(named.stop_reasons),
        stop_reasons=named.stop_reasons,
        context_length=whole.get(f"{architecture}.context_length", int, 0) or None,
        embedding_rows=whole.get(f"{architecture}.vocab_size", int, 0) or None,
    )
