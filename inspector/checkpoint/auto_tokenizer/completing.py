"""A folder with no tokenizer.json takes what its files leave open from its class."""

from dataclasses import replace

from inspector.checkpoint.auto_tokenizer import building
from inspector.checkpoint.auto_tokenizer.arguments import Arguments
from inspector.checkpoint.auto_tokenizer.recipes import recipe_for
from inspector.checkpoint.configs import Configs
from inspector.engine.definition import Definition
from inspector.formats.base import Hints, TokenizerFile
from inspector.formats.sentencepiece import model_file
from inspector.formats.source import Source


def completed(file: TokenizerFile, configs: Configs, hints: Hints) -> TokenizerFile:
    """What the files do say stays: a SentencePiece model keeps its normalizer, and no missing token is invented."""
    recipe = recipe_for(configs.tokenizer_class)
    main = file.sources[-1]
    if not (recipe and recipe.model and main.name.lower() == recipe.file) or hints.own_settings is not None:
        return file
    case_switches = hints.preset.switches & {"cased", "uncased"}
    chosen = {"do_lower_case": "uncased" in case_switches} if case_switches else {}
    arguments = Arguments(configs, recipe, chosen)
    definition = _with_class_stages(file.definition, main, arguments)
    if "special tokens" in file.assumptions and "no-special" not in hints.preset.switches:
        # The class names the special tokens, so the reader's guess by their looks is not needed.
        definition = replace(definition, added_tokens=())
        guesses = {topic: text for topic, text in file.assumptions.items() if topic != "special tokens"}
        file = replace(file, assumptions=guesses)

    def id_of(text: str) -> int | None:
        own = definition.id_of(text)
        return hints.listed_tokens.get(text) if own is None else own

    if "no-special" not in hints.preset.switches:
        for token in arguments.roles.values():
            # The configs add the tokens that they list, with their own flags.
            if token.text in definition.tokens and token.text not in hints.listed_tokens:
                definition = definition.with_special_token(token.text)
    if post_processor := building.own_post_processor(arguments, id_of):
        definition = replace(definition, post_processor=post_processor)
    return _saying_so(file, definition, configs.tokenizer_class, keeps_case=bool(case_switches))


def _with_class_stages(definition: Definition, main: Source, arguments: Arguments) -> Definition:
    if not model_file.looks_like(main):
        return building.rebuilt(definition, arguments)
    model = model_file.parse(main)
    pieces = building.renumbered(model.pieces, arguments)
    return definition if pieces == model.pieces else replace(model, pieces=pieces).definition()


def _saying_so(file: TokenizerFile, definition: Definition, name: str, *, keeps_case: bool) -> TokenizerFile:
    """Put the class in place of the reader's own guess, under the same topic, so that it can still be changed."""
    before = file.definition
    taken = {
        "the order of its IDs": definition.tokens != before.tokens,
        "the split": "split" in file.assumptions,
        "the letter case": "case" in file.assumptions and not keeps_case,
        "the tokens around each text": definition.post_processor != before.post_processor,
        "its special tokens": set(definition.added_tokens) != set(before.added_tokens),
    }
    parts = [part for part, is_taken in taken.items() if is_taken]
    file = replace(file, definition=definition)
    if not parts:
        return file
    topics = {"the split": "split", "the letter case": "case"}
    topic = next((topics[part] for part in parts if part in topics), "class")
    sentence = f"There is no tokenizer.json, so the class {name} of `transformers` gives {', '.join(parts)}."
    return file.assuming(topic, sentence)
