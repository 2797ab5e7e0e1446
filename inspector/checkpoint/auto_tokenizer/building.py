"""Following a recipe: the model, the stages and the post-processor that a class builds around a vocabulary."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from inspector.checkpoint.auto_tokenizer.arguments import Arguments
from inspector.engine.definition import Definition
from inspector.engine.models.base import ModelSettings, check_lengths
from inspector.engine.models.unigram.model import UnigramSettings
from inspector.engine.models.wordpiece import WordPieceSettings
from inspector.engine.stages.post_processors import PostProcessor
from inspector.errors import InspectorError
from inspector.formats.fields import Fields
from inspector.formats.sentencepiece.scored_pieces import PieceType, ScoredPieces
from inspector.formats.tokenizer_json import document, models

Merges = Sequence[tuple[str, str]]
_WHERE = "The class in tokenizer_config.json"


def rebuilt(definition: Definition, arguments: Arguments, charsmap: bytes = b"") -> Definition:
    """Keep the tokens with their merges or scores, and the post-processor. The class makes all else anew."""
    recipe = arguments.recipe
    stages = {
        "normalizer": recipe.normalizer,
        "pre_tokenizer": recipe.pre_tokenizer,
        "decoder": recipe.decoder,
    }
    filled = arguments.filled(stages, charsmap=base64.b64encode(charsmap).decode())
    with_model = replace(definition, model=_model(definition.model, arguments))
    result = document.with_stages(with_model, Fields(filled, _WHERE))
    return replace(result, post_processor=definition.post_processor)


def _model(own: ModelSettings, arguments: Arguments) -> ModelSettings:
    options = Fields(arguments.filled(arguments.recipe.model), _WHERE)
    kind = options.get("type", str)
    if kind == "WordPiece":
        return WordPieceSettings(options.get("unk_token", str, ""))
    if kind == "BPE":
        return models.read_bpe_options(options, getattr(own, "merges", ()))
    unknown_id = options.get("unk_id", int)
    if len(own.token_scores) <= unknown_id:
        raise InspectorError(
            f"{_WHERE} needs a Unigram vocabulary, and this is {own.describe()}, so AutoTokenizer cannot open "
            'the folder. Correct "tokenizer_class".'
        )
    return UnigramSettings(own.token_scores, unknown_id)


def own_post_processor(arguments: Arguments, id_of: Callable[[str], int | None]) -> PostProcessor | None:
    """Return what the class puts around each text, or None if it has no rule of its own."""
    recipe = arguments.recipe
    if not (recipe.before or recipe.after):
        return None
    before = [(text, id_of(text)) for text in arguments.texts(recipe.before)]
    after = [(text, id_of(text)) for text in arguments.texts(recipe.after)]
    processor = PostProcessor.around([each for _, each in before], [each for _, each in after])
    if not recipe.joins_pairs_like or len(processor.ids) != 2:
        return processor
    original: dict[str, Any] = {
        "type": recipe.joins_pairs_like,
        "sep": list(after[0]),
        "cls": list(before[0]),
    }
    if recipe.joins_pairs_like == "RobertaProcessing":
        original |= {"trim_offsets": True, "add_prefix_space": arguments.is_on("add_prefix_space")}
    return replace(processor, original=original)


def renumbered(pieces: ScoredPieces, arguments: Arguments) -> ScoredPieces:
    """Return the pieces of a SentencePiece model in the order that the class gives them."""
    recipe = arguments.recipe
    first = arguments.texts(recipe.first_pieces)
    last = [*arguments.texts(recipe.last_pieces), *reversed(arguments.sentinels)]
    unknown = arguments.filled("$unk_token")

    def types_of(texts: list[str]) -> list[int]:
        return [PieceType.UNKNOWN if text == unknown else PieceType.CONTROL for text in texts]

    kept = slice(recipe.dropped_pieces, None)
    return replace(
        pieces,
        texts=[*first, *pieces.texts[kept], *last],
        scores=[*(0.0 for _ in first), *pieces.scores[kept], *(0.0 for _ in last)],
        types=[*types_of(first), *pieces.types[kept], *types_of(last)],
    )


def merges_by_id(tokens: Mapping[str, int]) -> Merges:
    """Return every way to join two tokens into a third, ordered by the third's ID. The scores are ignored.

    >>> merges_by_id({"a": 0, "b": 1, "aab": 2, "ab": 3, "aa": 4})
    [('a', 'ab'), ('aa', 'b'), ('a', 'b'), ('a', 'a')]
    """
    check_lengths(tokens)
    splits = (
        (token[:place], token[place:])
        for token in sorted(tokens, key=tokens.__getitem__)
        for place in range(1, len(token))
    )
    return [(left, right) for left, right in splits if left in tokens and right in tokens]
