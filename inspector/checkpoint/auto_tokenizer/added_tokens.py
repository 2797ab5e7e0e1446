"""The added tokens as `transformers` has them. It believes the config's list over tokenizer.json's."""

from collections.abc import Sequence
from dataclasses import replace

from inspector.checkpoint.auto_tokenizer.arguments import Arguments
from inspector.checkpoint.configs import Configs
from inspector.engine.definition import Definition
from inspector.engine.stages.added_tokens import AddedToken
from inspector.formats.token_lists import with_added


def added_tokens(
    definition: Definition, configs: Configs, arguments: Arguments, extra: Sequence[AddedToken]
) -> tuple[AddedToken, ...]:
    """`definition` has the added tokens of tokenizer.json, if there is one. `extra` are special and have no role."""
    named = list(arguments.roles.values())
    listed = _listed(definition, configs, arguments, {token.text for token in (*named, *extra)})
    # A class that builds its own model starts with no added token.
    kept = () if arguments.recipe.model else definition.added_tokens
    known = {token.text for token in (*kept, *listed)}
    with_roles = {token.text for token in named}
    in_order = [replace(token, special=True) if token.text in with_roles else token for token in listed]
    in_order += [token for token in (*named, *extra) if token.text not in known]
    if arguments.recipe.resets_flags:
        in_order += [AddedToken(token.text, 0) for token in (*named, *extra)]
    return with_added(in_order, replace(definition, added_tokens=kept))


def _listed(
    definition: Definition, configs: Configs, arguments: Arguments, special_texts: set[str]
) -> list[AddedToken]:
    """Return the tokens that come with IDs, in the order of those."""
    if not arguments.is_older_layout:
        by_id = {token.id: token for token in configs.decoder_tokens()}
    else:
        by_id = {
            token.id: AddedToken(token.text, token.id) if token.text in special_texts else token
            for token in configs.flagless_tokens()
        }
        by_id |= {token.id: token for token in definition.added_tokens}
    return [by_id[token_id] for token_id in sorted(by_id)]
