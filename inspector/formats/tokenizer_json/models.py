"""tokenizer.json's models, read and written."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from inspector.display import quoted
from inspector.engine.definition import Definition, Fault
from inspector.engine.models.bpe.alphabets import CharacterRules
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.models.lookup import LookupSettings
from inspector.engine.models.unigram.model import UnigramSettings
from inspector.engine.models.wordpiece import WordPieceSettings
from inspector.errors import InspectorError
from inspector.formats.fields import Fields
from inspector.formats.source import checked_vocabulary, numbered
from inspector.formats.tokenizer_json.components import Json, unknown_component


def _type_of(model: Fields) -> str:
    """Older files do not say."""
    if isinstance(model.values.get("vocab"), list):
        return "Unigram"
    return (
        "BPE"
        if "merges" in model.values
        else "WordPiece"
        if "continuing_subword_prefix" in model.values
        else "WordLevel"
    )


def read(model: Fields) -> Definition:
    kind = model.get("type", str, _type_of(model))
    if kind == "Unigram":
        return _read_unigram(model)
    if kind not in ("BPE", "WordPiece", "WordLevel"):
        raise unknown_component(model)
    tokens = checked_vocabulary(model.get("vocab", dict), model.where)
    if kind == "BPE":
        return _read_bpe(model, tokens)
    if kind == "WordLevel":
        return Definition("", tokens, LookupSettings(model.get("unk_token", str, "<unk>")))
    settings = WordPieceSettings(
        model.get("unk_token", str, "[UNK]"),
        model.get("continuing_subword_prefix", str, "##"),
        model.get("max_input_chars_per_word", int, 100),
    )
    return Definition("", tokens, settings)


def _read_unigram(model: Fields) -> Definition:
    entries = model.get("vocab", list)
    for number, entry in enumerate(entries):
        is_pair = type(entry) is list and len(entry) == 2 and type(entry[0]) is str
        if not (is_pair and type(entry[1]) in (float, int) and abs(entry[1]) < 1e300):
            raise model.error(f"entry {number:,} is {quoted(str(entry))}, which is not a token and its score")
    tokens, shadowed = numbered([text for text, _ in entries], model.where)
    scores, unknown = [float(score) for _, score in entries], model.get("unk_id", int, -1)
    if unknown >= len(scores):
        raise model.error(f'"unk_id" is {unknown}, which is not in the vocabulary')
    settings = UnigramSettings(
        scores,
        unknown if unknown >= 0 else None,
        model.get("byte_fallback", bool, False),
    )
    return Definition("", tokens, settings, shadowed=shadowed)


def read_bpe_options(model: Fields, merges: Sequence[tuple[str, str]]) -> BpeSettings:
    rules = CharacterRules(
        model.get("unk_token", str, "") or None,
        model.get("fuse_unk", bool, False),
        model.get("byte_fallback", bool, False),
        model.get("continuing_subword_prefix", str, ""),
        model.get("end_of_word_suffix", str, ""),
        model.get("suffix_apart", bool, False),
    )
    return BpeSettings(merges, rules, model.get("ignore_merges", bool, False))


def _read_bpe(model: Fields, tokens: Mapping[str, int]) -> Definition:
    settings, merges, faults = read_bpe_options(model, ()), [], []
    for rank, entry in enumerate(model.get("merges", list), 1):
        parts = entry.split(" ") if isinstance(entry, str) else entry
        if not (isinstance(parts, list) and len(parts) == 2 and type(parts[0]) is type(parts[1]) is str):
            raise model.error(f"merge {rank:,} is {quoted(str(entry))}, which is not two tokens")
        left, right = parts
        if (missing := settings.missing_from(tokens, left, right)) is None:
            merges.append((left, right))
        elif left != "#version:":
            error = model.error(f"merge {rank:,} needs {quoted(missing)}, which is not in the vocabulary")
            faults.append(Fault("merge-unknown-token", str(error)))
    return Definition("", tokens, replace(settings, merges=merges), faults=tuple(faults))


def written_bpe_options(model: BpeSettings) -> Json:
    # Runs of one symbol are the exception: taking the longest first makes the same tokens.
    tied = (model.merges[rule] for rule, first in enumerate(model.ties) if rule != first)
    if odd := next((left + right for left, right in tied if len(set(left + right)) > 1), None):
        raise InspectorError(
            f"A list of merges cannot hold this tokenizer: {quoted(odd)} has the same score as another token, "
            "so their order depends on the text. Keep it in its own format."
        )
    rules = model.characters or CharacterRules()
    return {
        "type": "BPE",
        "dropout": None,
        "unk_token": rules.unknown,
        "continuing_subword_prefix": rules.prefix or None,
        "end_of_word_suffix": rules.suffix or None,
        "fuse_unk": rules.fuse_unknown,
        "byte_fallback": rules.byte_fallback,
        "ignore_merges": model.whole_pieces,
    }


def _numbered_tokens(definition: Definition) -> dict[str, int]:
    """`tokenizers` numbers added tokens on from the model's. If that would move any, the model lists them too."""
    tokens = dict(definition.tokens)
    outside = sorted((token.id, token.text) for token in definition.added_tokens if token.text not in tokens)
    if [token_id for token_id, _ in outside] != list(range(len(tokens), len(tokens) + len(outside))):
        tokens |= {text: token_id for token_id, text in outside}
    return dict(sorted(tokens.items(), key=lambda item: item[1]))


def _written_unigram(definition: Definition, model: UnigramSettings) -> Json:
    if model.unknown_score is not None:
        raise InspectorError(
            "tokenizer.json cannot hold this Unigram model exactly: `tokenizers` rounds scores differently, and "
            "matches control pieces in ordinary text. Keep it in its own format."
        )
    spellings = {**definition.shadowed, **{token_id: text for text, token_id in definition.tokens.items()}}
    entries = [[spellings[token_id], score] for token_id, score in enumerate(model.scores)]
    return {
        "type": "Unigram",
        "unk_id": model.unknown_id,
        "vocab": entries,
        "byte_fallback": model.byte_fallback,
    }


def written(definition: Definition) -> Json:
    model, fields = definition.model, dict[str, Any]()
    if isinstance(model, UnigramSettings):
        return _written_unigram(definition, model)
    if isinstance(model, WordPieceSettings):
        fields = {"type": "WordPiece", "unk_token": model.unknown, "continuing_subword_prefix": model.prefix}
        fields["max_input_chars_per_word"] = model.longest_word
    elif isinstance(model, LookupSettings):
        fields = {"type": "WordLevel", "unk_token": model.unknown}
    elif isinstance(model, BpeSettings):
        if model.characters and model.characters.suffix_apart:
            raise InspectorError(
                "tokenizer.json can only attach an end-of-word mark to a word's last character, and here it is a "
                "symbol of its own. Save as vocab-merges, or train with the mark attached."
            )
        fields = written_bpe_options(model) | {"merges": list(model.merges)}
    return fields | {"vocab": _numbered_tokens(definition)}
