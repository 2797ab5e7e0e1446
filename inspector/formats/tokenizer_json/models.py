"""tokenizer.json's models, read and written. `MODELS` has a row for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.models.base import ModelSettings
from inspector.engine.models.bpe.alphabets import CharacterRules
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.models.lookup import LookupSettings
from inspector.engine.models.unigram.model import UnigramSettings
from inspector.engine.models.wordpiece import WordPieceSettings
from inspector.errors import InspectorError
from inspector.findings import Case
from inspector.formats.fields import Fields
from inspector.formats.token_lists import checked_vocabulary, numbered
from inspector.formats.tokenizer_json.components import Json, unknown_component

ReadModel = tuple[Definition, list[Case]]  # with the faults that were left out of it
_NO_LIMIT = 2**31 - 1  # to the length of a word, which version 2.0 writes as null


@dataclass(frozen=True)
class JsonModel:
    """How one kind of model is read and written."""

    settings: type[ModelSettings]
    read: Callable[[Fields], ReadModel]
    write: Callable[[Definition, Any], Json]  # It is given the definition's own settings, and adds no "type".
    keys: tuple[str, ...] = ()  # that a file may have for it, beyond those that all models share


def plain_model(settings: type[ModelSettings], **keys: str) -> JsonModel:
    """Make the row of a model that is a vocabulary and a few options.

    `keys` gives the JSON key for each field of the settings. A field's default also tells its type.
    """
    defaults = {name: getattr(settings, name) for name in keys}

    def read_model(model: Fields) -> ReadModel:
        tokens = checked_vocabulary(model.get("vocab", dict), model.where)
        options = {name: model.get(keys[name], type(usual), usual) for name, usual in defaults.items()}
        return Definition(tokens, settings(**options)), []

    def write_model(definition: Definition, own: ModelSettings) -> Json:
        options = {key: getattr(own, name) for name, key in keys.items()}
        return options | {"vocab": _written_vocabulary(definition)}

    return JsonModel(settings, read_model, write_model, tuple(keys.values()))


def _written_vocabulary(definition: Definition) -> dict[str, int]:
    """`tokenizers` numbers added tokens on from the model's. If that would move any, the model lists them too."""
    tokens = dict(definition.tokens)
    outside = {token.text: token.id for token in definition.added_tokens if token.text not in tokens}
    if sorted(outside.values()) != list(range(len(tokens), len(tokens) + len(outside))):
        tokens |= outside
    return dict(sorted(tokens.items(), key=lambda item: item[1]))


def _read_unigram(model: Fields) -> ReadModel:
    entries = model.get("vocab", list)
    for number, entry in enumerate(entries):
        is_pair = type(entry) is list and len(entry) == 2 and type(entry[0]) is str
        if not (is_pair and type(entry[1]) in (float, int) and abs(entry[1]) < 1e300):
            raise model.error(f"entry {number:,} is {quoted(str(entry))}, which is not a token and its score")
    tokens, shadowed = numbered([text for text, _ in entries], model.where)
    unknown_id = model.get("unk_id", int, -1)
    if unknown_id >= len(entries):
        raise model.error(f'"unk_id" is {unknown_id}, which is not in the vocabulary')
    settings = UnigramSettings(
        scores=[float(score) for _, score in entries],
        unknown_id=unknown_id if unknown_id >= 0 else None,
        byte_fallback=model.get("byte_fallback", bool, False),
    )
    return Definition(tokens, settings, shadowed=shadowed), []


def _write_unigram(definition: Definition, model: UnigramSettings) -> Json:
    if model.unknown_score is not None:
        raise InspectorError(
            "tokenizer.json cannot hold this Unigram model exactly: `tokenizers` rounds scores differently, and "
            "matches control pieces in ordinary text. Keep it in its own format."
        )
    spellings = {**definition.shadowed, **{token_id: text for text, token_id in definition.tokens.items()}}
    entries = [[spellings[token_id], score] for token_id, score in enumerate(model.scores)]
    return {"unk_id": model.unknown_id, "vocab": entries, "byte_fallback": model.byte_fallback}


def read_bpe_options(model: Fields, merges: Sequence[tuple[str, str]]) -> BpeSettings:
    rules = CharacterRules(
        unknown=model.get("unk_token", str, "") or None,
        fuse_unknown=model.get("fuse_unk", bool, False),
        byte_fallback=model.get("byte_fallback", bool, False),
        prefix=model.get("continuing_subword_prefix", str, ""),
        suffix=model.get("end_of_word_suffix", str, ""),
        suffix_apart=model.get("suffix_apart", bool, False),
    )
    return BpeSettings(merges, rules, whole_pieces=model.get("ignore_merges", bool, False))


def _read_bpe(model: Fields) -> ReadModel:
    tokens = checked_vocabulary(model.get("vocab", dict), model.where)
    settings = read_bpe_options(model, ())
    merges = []
    cases = []
    for rank, entry in enumerate(model.get("merges", list), 1):
        parts = entry.split(" ") if isinstance(entry, str) else entry
        if not (isinstance(parts, list) and len(parts) == 2 and type(parts[0]) is type(parts[1]) is str):
            raise model.error(f"merge {rank:,} is {quoted(str(entry))}, which is not two tokens")
        left, right = parts
        missing = settings.missing_from(tokens, left, right)
        if missing is None:
            merges.append((left, right))
        elif left != "#version:":  # Some converters copy the first line of merges.txt too.
            error = model.error(f"merge {rank:,} needs {quoted(missing)}, which is not in the vocabulary")
            cases.append(Case.of("merge-unknown-token", str(error)))
    return Definition(tokens, replace(settings, merges=merges)), cases


def written_bpe_options(model: BpeSettings) -> Json:
    for rule, first_of_equals in enumerate(model.ties):
        if rule == first_of_equals:
            continue
        token = "".join(model.merges[rule])
        # Runs of one symbol may tie: taking the longest first makes the same tokens.
        if len(set(token)) > 1:
            raise InspectorError(
                f"A list of merges cannot hold this tokenizer: {quoted(token)} has the same score as another token, "
                "so their order depends on the text. Keep it in its own format."
            )
    rules = model.characters or CharacterRules()
    return {
        "dropout": None,
        "unk_token": rules.unknown,
        "continuing_subword_prefix": rules.prefix or None,
        "end_of_word_suffix": rules.suffix or None,
        "fuse_unk": rules.fuse_unknown,
        "byte_fallback": rules.byte_fallback,
        "ignore_merges": model.whole_pieces,
    }


def _write_bpe(definition: Definition, model: BpeSettings) -> Json:
    if model.characters and model.characters.suffix_apart:
        raise InspectorError(
            "tokenizer.json can only attach an end-of-word mark to a word's last character, and here it is a "
            "symbol of its own. Save as vocab-merges, or train with the mark attached."
        )
    return written_bpe_options(model) | {
        "merges": list(model.merges),
        "vocab": _written_vocabulary(definition),
    }


# By the "type" in the file.
MODELS = {
    "BPE": JsonModel(BpeSettings, _read_bpe, _write_bpe),
    "Unigram": JsonModel(UnigramSettings, _read_unigram, _write_unigram),
    "WordLevel": plain_model(LookupSettings, unknown="unk_token"),
    "WordPiece": plain_model(
        WordPieceSettings,
        unknown="unk_token",
        prefix="continuing_subword_prefix",
        longest_word="max_input_chars_per_word",
    ),
}


def _implied_type(model: Fields) -> str:
    """Older files do not say which model they hold."""
    if isinstance(model.values.get("vocab"), list):
        return "Unigram"
    if "merges" in model.values:
        return "BPE"
    return "WordPiece" if "continuing_subword_prefix" in model.values else "WordLevel"


def read(model: Fields, *, is_version_2: bool = False) -> ReadModel:
    kind = model.get("type", str, _implied_type(model))
    if kind not in MODELS:
        raise unknown_component(model)
    if is_version_2 and model.values.get("max_input_chars_per_word", 0) is None:
        model = replace(model, values=model.values | {"max_input_chars_per_word": _NO_LIMIT})
    return MODELS[kind].read(model)


def written(definition: Definition) -> Json:
    for kind, row in MODELS.items():
        if type(definition.model) is row.settings:
            return {"type": kind} | row.write(definition, definition.model)
    raise InspectorError(
        f"tokenizer.json has no equal for {definition.model.describe()}. Keep it in its own format."
    )
