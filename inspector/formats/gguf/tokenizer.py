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
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.models.wordpiece import WordPieceSettings
from inspector.engine.stages import normalizers
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.patterns import NAMED, Pattern
from inspector.engine.stages.post_processors import PostProcessor
from inspector.engine.stages.pre_tokenizers import Split
from inspector.engine.stages.word_marks import MARK
from inspector.errors import InspectorError
from inspector.findings import Case
from inspector.formats.base import Hints, TokenizerFile
from inspector.formats.fields import Fields
from inspector.formats.gguf.header import MAGIC, read_header
from inspector.formats.sentencepiece.scored_pieces import PieceType, ScoredPieces, Spacing
from inspector.formats.source import Folder, Source
from inspector.formats.templates import ChatTemplate
from inspector.formats.token_lists import numbered
from inspector.formats.vocab_txt import as_bert

_PREFIX = "tokenizer.ggml."
_TEMPLATE = "tokenizer.chat_template"
_NO_TOKEN = 2**32 - 1  # how some converters write that a role has none
# For each role, its word in the header's keys. The misspelling is the format's own.
_ROLES = {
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


def _with_merges(file: TokenizerFile, fields: Fields, settings: BpeSettings) -> TokenizerFile:
    # Unlike `tokenizers`, llama.cpp goes by the first of two equal merges.
    lines = Counter(_texts(fields, "merges"))
    merges = []
    cases = []
    for rank, line in enumerate(lines, 1):
        # The left part may itself be a space, so the search for the separator starts after it.
        rest_of_left, _, right = line[1:].partition(" ")
        left = line[:1] + rest_of_left
        missing = settings.missing_from(file.definition.tokens, left, right)
        if missing is None:
            merges.append((left, right))
        else:
            error = fields.error(f"merge {rank:,} needs {quoted(missing)}, which is no token")
            cases.append(Case.of("merge-unknown-token", str(error)))
    cases += [Case.of("duplicate-merge", quoted(line)) for line, count in lines.items() if count > 1]
    model = replace(settings, merges=merges, derived_from="")
    return replace(file.changing(model=model), cases=tuple(cases))


def _read_bpe(fields: Fields, pieces: ScoredPieces) -> TokenizerFile:
    name = fields.get("pre", str, "gemma4" if fields.get("model", str) == "gemma4" else "")
    split = known_splits().get(name or "default", known_splits()["gpt-2"])
    if split.get("characters"):
        settings = pieces.bpe(merging=False)
        definition = pieces.definition(settings, Spacing(fields.get("add_space_prefix", bool, False)), "")
    else:
        settings = BpeSettings((), whole_pieces=split.get("ignore_merges", False))
        tokens, shadowed = numbered(pieces.texts, fields.where)
        definition = Definition(tokens, settings, shadowed=shadowed)
    if fields.get("normalizer.nfc", bool, False):
        definition = replace(definition, normalizers=(normalizers.NFC(), *definition.normalizers))
    splits = tuple(Split(Pattern(NAMED.get(source, source))) for source in split["patterns"])
    file = TokenizerFile(replace(definition, pre_tokenizers=splits), ())
    file = _with_merges(file, fields, settings)
    if not name:
        return file.assuming(
            "split", "The file does not name its split, so llama.cpp's default is assumed. It is often wrong."
        )
    if name not in known_splits():
        return file.assuming(
            "split",
            f"Warning: the split {quoted(name)} is not known, so GPT-2's is assumed. Choose the right one.",
        )
    return file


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
    "gpt2": _read_bpe,
    "gemma4": _read_bpe,
    "bert": _read_wordpiece,
    "llama": _read_scored_bpe,
    "t5": _read_unigram,
}


def _roles(fields: Fields, texts: list[str]) -> dict[str, str]:
    usual = _USUAL_IDS.get(fields.get("model", str), {})
    ids = {role: fields.get(f"{key}_token_id", int, usual.get(role, -1)) for role, key in _ROLES.items()}
    return {role: texts[token_id] for role, token_id in ids.items() if 0 <= token_id < len(texts)}


def _wrong_ids(fields: Fields, size: int) -> Iterator[Case]:
    for key in _ROLES.values():
        token_id = fields.get(f"{key}_token_id", int, 0)
        if size <= token_id < _NO_TOKEN:
            yield Case.of("special-id-wrong", f"{key}_token_id is {token_id}, which is no token")


def _added_tokens(pieces: ScoredPieces, model_name: str) -> tuple[AddedToken, ...]:
    added = (
        *pieces.added(PieceType.CONTROL, special=True),
        *pieces.added(PieceType.UNKNOWN, special=True),
        *pieces.added(PieceType.USER_DEFINED, special=False),
    )
    if "phi3" in model_name.lower().replace("-", ""):  # llama.cpp knows this by the model's name too.
        return tuple(
            replace(token, rstrip=token.text not in ("<unk>", "<s>", "<|endoftext|>")) for token in added
        )
    return added


def _post_processor(file: TokenizerFile, fields: Fields) -> PostProcessor:
    if file.definition.post_processor.ids:
        return file.definition.post_processor
    kind = fields.get("model", str)
    split = known_splits().get(fields.get("pre", str, ""), {})
    adds_bos = fields.get("add_bos_token", bool, kind == "llama" or split.get("add_bos", False))
    adds_eos = fields.get("add_eos_token", bool, kind == "t5")
    before = [file.definition.id_of(file.roles.get("bos"))] if adds_bos else []
    after = [file.definition.id_of(file.roles.get("eos"))] if adds_eos else []
    return PostProcessor.around(before, after)


def _stop_ids(file: TokenizerFile, fields: Fields) -> tuple[int, ...]:
    eos = file.definition.id_of(file.roles.get("eos"))
    further = [fields.get(key, int) for key in ("eot_token_id", "eom_token_id") if key in fields.values]
    return tuple(dict.fromkeys(further if eos is None else [eos, *further]))


def _templates(header: dict[str, Any], name: str) -> dict[str, ChatTemplate]:
    return {
        key.removeprefix(_TEMPLATE).lstrip(".") or "default": ChatTemplate(text, f"{name}, {key}")
        for key, text in header.items()
        if key.startswith(_TEMPLATE) and isinstance(text, str)
    }


def looks_like(source: Source) -> bool:
    return source.head.startswith(MAGIC)


def read(source: Source, _folder: Folder, _hints: Hints) -> TokenizerFile:
    header = read_header(source.path)
    if _PREFIX + "tokens" not in header:
        raise InspectorError(
            f"{source.name} holds no tokenizer. Open the model's main file, or the first of its parts."
        )
    whole = Fields(header, source.name)
    fields = Fields(
        {key.removeprefix(_PREFIX): value for key, value in header.items()}, f"{source.name}, tokenizer.ggml"
    )
    kind = fields.get("model", str)
    if kind not in _READERS:
        raise InspectorError(
            f"{source.name} has a tokenizer of the kind {quoted(kind)}, which is not known. "
            "Open the model's own tokenizer files."
        )
    texts = _texts(fields, "tokens")
    pieces = ScoredPieces(
        texts,
        scores=_numbers(fields, "scores", len(texts), 0),
        types=_numbers(fields, "token_type", len(texts), PieceType.NORMAL),
        where=source.name,
    )
    model_name = whole.get("general.name", str, "")
    architecture = whole.get("general.architecture", str, "")
    file = _READERS[kind](fields, pieces).changing(added_tokens=_added_tokens(pieces, model_name))
    file = replace(file, roles=file.roles or _roles(fields, texts))
    return replace(
        file.changing(post_processor=_post_processor(file, fields)),
        sources=(source,),
        name="" if source.path.suffix else model_name,  # Ollama names its files by their hashes.
        cases=(*file.cases, *_wrong_ids(fields, len(texts))),
        templates=_templates(header, source.name),
        stop_ids=_stop_ids(file, fields),
        context_length=whole.get(f"{architecture}.context_length", int, 0) or None,
        embedding_rows=whole.get(f"{architecture}.vocab_size", int, 0) or None,
    )
