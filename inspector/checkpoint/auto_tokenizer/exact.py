"""The preset `transformers`: exactly the IDs that `AutoTokenizer` gives for a folder."""

from dataclasses import replace

from inspector.checkpoint import classes
from inspector.checkpoint import file_names as names
from inspector.checkpoint.auto_tokenizer import building
from inspector.checkpoint.auto_tokenizer.added_tokens import added_tokens
from inspector.checkpoint.auto_tokenizer.arguments import Arguments
from inspector.checkpoint.auto_tokenizer.recipes import Recipe, known_classes, recipe_for
from inspector.checkpoint.configs import Configs
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.models.unigram.model import UnigramSettings
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.charsmap import Precompiled
from inspector.engine.stages.post_processors import PostProcessor
from inspector.errors import InspectorError
from inspector.formats.base import TokenizerFile
from inspector.formats.sentencepiece import model_file
from inspector.formats.sentencepiece.scored_pieces import PieceType, ScoredPieces
from inspector.formats.source import Folder, Source
from inspector.formats.table import TOKENIZER_JSON
from inspector.formats.token_lists import numbered
from inspector.formats.tokenizer_json.document import NEEDS_TOKENIZERS_1


class NotKnown(InspectorError):
    """We cannot say which IDs `AutoTokenizer` gives for a folder."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"How `transformers` reads this folder is not known: {reason}. "
            "Open it without the preset transformers, for the IDs of its files."
        )
        self.reason = reason

    def __reduce__(self) -> tuple[type[InspectorError], tuple[object, ...]]:
        """The message is whole already, and must not be wrapped again in another process."""
        return InspectorError, self.args


def _recipe(configs: Configs) -> Recipe:
    if classes.has_remote_code(configs.tokenizer, configs.model):
        raise NotKnown(f'"auto_map" in {names.TOKENIZER_CONFIG} names code of its own, which we never run')
    for key in ("fix_mistral_regex", "fast_tokenizer_files"):
        if configs.tokenizer.get(key):
            raise NotKnown(f'{names.TOKENIZER_CONFIG} sets "{key}"')
    recipe = recipe_for(configs.tokenizer_class or classes.GENERIC)
    if recipe is None:
        known = ", ".join(name.removesuffix("Tokenizer") for name in known_classes())
        raise NotKnown(f"its class is {quoted(configs.tokenizer_class)}, and not one of {known}")
    return recipe


def main_file(folder: Folder, configs: Configs) -> Source:
    """Return the file that the folder's class takes its vocabulary from."""
    recipe = _recipe(configs)
    is_built_in_python = recipe.file and not recipe.model
    wanted = [recipe.file] if is_built_in_python else [TOKENIZER_JSON.main_name, recipe.file]
    wanted = [name for name in wanted if name]
    for name in wanted:
        if source := folder.get(name):
            return source
    raise NotKnown(f"it has no {' or '.join(wanted)}")


def applied(checkpoint: Checkpoint, file: TokenizerFile, configs: Configs) -> Checkpoint:
    """Return the checkpoint with the definition and the roles that its class gives it."""
    if any(case.code == NEEDS_TOKENIZERS_1 for case in file.cases):
        raise NotKnown(
            f"{TOKENIZER_JSON.main_name} is at version 2.0, which AutoTokenizer cannot open "
            "while it runs on `tokenizers` 0.23"
        )
    arguments = Arguments(configs, _recipe(configs))
    main = file.sources[-1]
    if main.name.lower() == TOKENIZER_JSON.main_name:
        definition = _from_tokenizer_json(file.definition, configs, arguments)
    elif arguments.recipe.model:
        definition = _from_older_file(file.definition, main, configs, arguments)
    else:
        definition = checkpoint.definition
    post_processor = building.own_post_processor(arguments, definition.id_of) or definition.post_processor
    chosen = configs.tokenizer_class or classes.GENERIC
    notices = (*checkpoint.notices, f"It is read as `transformers` reads it, by the class {chosen}.")
    if arguments.is_on("split_special_tokens"):
        notices += (f"{names.TOKENIZER_CONFIG} sets split_special_tokens, so switch special tokens off.",)
    return replace(
        checkpoint,
        definition=replace(definition, post_processor=post_processor),
        roles={role: token.text for role, token in arguments.roles.items()},
        assumptions={},  # The class leaves nothing open.
        notices=notices,
        as_transformers=True,
    )


def _from_tokenizer_json(definition: Definition, configs: Configs, arguments: Arguments) -> Definition:
    """With this file there, `add_bos_token` and `add_eos_token` are ignored."""
    if arguments.recipe.model:
        charsmaps = (
            stage.precompiled_charsmap for stage in definition.normalizers if isinstance(stage, Precompiled)
        )
        definition = building.rebuilt(definition, arguments, next(charsmaps, b""))
    if arguments.recipe.ignores_post_processor:
        definition = replace(definition, post_processor=PostProcessor())
    added = added_tokens(definition, configs, arguments, arguments.extra_tokens())
    return replace(definition, added_tokens=added)


def _from_older_file(
    definition: Definition, main: Source, configs: Configs, arguments: Arguments
) -> Definition:
    charsmap = b""
    marked = None
    if model_file.looks_like(main):
        model = model_file.parse(main)
        charsmap = model.spacing.charsmap
        definition, marked = _of_pieces(model.pieces, arguments)
    definition = building.rebuilt(replace(definition, added_tokens=()), arguments, charsmap)
    added = added_tokens(definition, configs, arguments, arguments.extra_tokens(marked))
    definition = replace(definition, added_tokens=added)

    def added_if_asked(role: str) -> list[int | None]:
        is_asked = arguments.is_on(f"add_{role}_token")
        return [definition.id_of(arguments.filled(f"${role}_token"))] if is_asked else []

    return replace(
        definition, post_processor=PostProcessor.around(added_if_asked("bos"), added_if_asked("eos"))
    )


def _of_pieces(pieces: ScoredPieces, arguments: Arguments) -> tuple[Definition, list[AddedToken]]:
    """Return the vocabulary that the class makes of a SentencePiece model, and the pieces that it matches whole."""
    marked = pieces.added(PieceType.CONTROL, special=True)
    in_order = building.renumbered(pieces, arguments)
    tokens, shadowed = numbered(in_order.texts, pieces.where)
    if arguments.filled(arguments.recipe.model)["type"] == "Unigram":
        return Definition(tokens, UnigramSettings(in_order.scores, None), shadowed=shadowed), list(marked)
    marked += pieces.added(PieceType.USER_DEFINED, special=False)
    definition = Definition(tokens, BpeSettings(building.merges_by_id(tokens)), shadowed=shadowed)
    return definition, list(marked)
