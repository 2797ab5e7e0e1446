"""Where a tokenizer's own file and the configs beside it say different things."""

from collections.abc import Iterator
from dataclasses import replace

from inspector.checkpoint.configs import Configs
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.findings import Case


def noted(checkpoint: Checkpoint, configs: Configs) -> Checkpoint:
    """Add the conflicts to the cases of a checkpoint that these configs were applied to."""
    found = (*_ids(checkpoint.definition, configs), *_roles(configs))
    return replace(checkpoint, cases=(*checkpoint.cases, *found))


def _ids(definition: Definition, configs: Configs) -> Iterator[Case]:
    ids = {token.text: token.id for token in definition.added_tokens}
    for token in configs.numbered_tokens():
        if ids[token.text] != token.id:
            yield Case.of(
                "files-disagree", f"{quoted(token.text)} is {ids[token.text]}, and {token.id} in a config"
            )


def _roles(configs: Configs) -> Iterator[Case]:
    (believed, _), (other, _) = configs.naming_files()
    roles = configs.named_roles()
    for role, token in configs.special_tokens():
        if role and roles[role] != token.text:
            yield Case.of(
                "files-disagree",
                f"{role}_token is {quoted(roles[role])} in {believed}, and {quoted(token.text)} in {other}",
            )
