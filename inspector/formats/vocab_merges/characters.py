"""A vocab.json of single characters and no merges, as speech models such as wav2vec2 have."""

from collections.abc import Mapping
from typing import Any

from inspector.display import listed
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.alphabets import CharacterRules
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages import decoders, normalizers
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.base import Stage
from inspector.engine.stages.patterns import Pattern
from inspector.engine.text import byte_level
from inspector.errors import InspectorError
from inspector.formats.base import Hints, TokenizerFile
from inspector.formats.source import Source
from inspector.formats.token_lists import checked_vocabulary
from inspector.formats.vocab_merges.assumed_stages import LIKE_A_SPECIAL_TOKEN

_USUAL_DELIMITER = "|"
_USUAL_ROLES = {"bos": ("<s>",), "eos": ("</s>",), "unk": ("<unk>", "[UNK]"), "pad": ("<pad>", "[PAD]")}


def needs_no_merges(source: Source, hints: Hints) -> bool:
    """Any longer token would have to be made by a merge, unless the config says that this is a speech model's."""
    if hints.is_for_speech:
        return True
    tokens = source.json
    has_only_characters = all(len(token) == 1 or LIKE_A_SPECIAL_TOKEN.fullmatch(token) for token in tokens)
    spells_bytes = all(symbol in tokens for symbol in byte_level.ALPHABET)
    return has_only_characters and not spells_bytes


def _vocabulary(source: Source, language: str | None) -> Mapping[str, Any]:
    """A model of many languages has one vocabulary for each."""
    languages = [name for name, value in source.json.items() if isinstance(value, dict)]
    if not languages:
        return source.json
    if language not in languages:
        raise InspectorError(
            f"{source.name} has a vocabulary for each of {listed(languages)}. "
            'Choose one as "target_lang" in tokenizer_config.json.'
        )
    vocabulary: Mapping[str, Any] = source.json[language]
    return vocabulary


def read(source: Source, hints: Hints) -> TokenizerFile:
    tokens = checked_vocabulary(_vocabulary(source, hints.language), source.name)
    usual_roles = {role: text for role, texts in _USUAL_ROLES.items() for text in texts if text in tokens}
    roles = usual_roles | dict(hints.roles)
    delimiter = hints.word_delimiter or _USUAL_DELIMITER
    stages: list[Stage] = []
    steps: list[decoders.Decoder] = [decoders.CTC(roles.get("pad", "<pad>"), delimiter, cleanup=False)]
    # The name is that of `transformers`: text is in lower case, and the vocabulary in capitals.
    if hints.lower_case:
        stages.append(normalizers.Uppercase())
    if delimiter != " " and (delimiter in tokens or " " not in tokens):
        stages.append(normalizers.Replace(Pattern.of_text(" "), delimiter))
        steps.append(decoders.Replace(Pattern.of_text(delimiter), " "))
    longer_tokens = tuple(
        AddedToken(text, token_id, special=text in roles.values(), lstrip=True, rstrip=True)
        for text, token_id in tokens.items()
        if len(text) > 1
    )
    definition = Definition(
        tokens,
        BpeSettings((), CharacterRules(roles.get("unk"))),
        added_tokens=longer_tokens,
        normalizers=tuple(stages),
        decoders=tuple(steps),
    )
    file = TokenizerFile(definition, (source,), variant="vocab.json of characters", roles=roles)
    if hints.is_for_speech:
        return file
    return file.assuming(
        "characters",
        f"{source.name} has no merges beside it, so it is read as wav2vec2's: one token a character.",
    )
