"""The token that an edit means, and the reasons why a token cannot be renamed or removed."""

from dataclasses import replace
from numbers import Integral

from inspector.checkpoint.auto_tokenizer.recipes import recipe_for
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages.added_tokens import PLACEHOLDER, AddedToken
from inspector.errors import InspectorError

Token = str | int  # its text as the file spells it, or its ID

_JINJA_SYNTAX = "'\"\\{}"


def named(token: Token) -> str:
    return quoted(token) if isinstance(token, str) else f"ID {token}"


def id_of(checkpoint: Checkpoint, token: Token) -> int:
    definition = checkpoint.definition
    if isinstance(token, str):
        token_id = definition.id_of(token)
        if token_id is None:
            raise InspectorError(
                f"{quoted(token)} is no token of {checkpoint.name}. Spell it as the file does, rename a "
                "reserved token to it, or add it."
            )
        return token_id
    is_number = isinstance(token, Integral) and not isinstance(token, bool)
    if not (is_number and text_of(checkpoint, int(token))):
        raise InspectorError(f"{checkpoint.name} has no token with the ID {token}. Give a token or its ID.")
    return int(token)


def text_of(checkpoint: Checkpoint, token_id: int) -> str:
    definition = checkpoint.definition
    return definition.spelling_of(token_id) or definition.shadowed.get(token_id, "")


def as_added(checkpoint: Checkpoint, token: Token) -> AddedToken:
    """Return the added token, or for one of the model's own the special token that it would become."""
    token_id = id_of(checkpoint, token)
    added = (each for each in checkpoint.definition.added_tokens if each.id == token_id)
    return next(added, None) or AddedToken(text_of(checkpoint, token_id), token_id)


def as_special(checkpoint: Checkpoint, token: Token) -> AddedToken:
    return replace(as_added(checkpoint, token), special=True)


def refuse_new_text(checkpoint: Checkpoint, text: str) -> None:
    if not (isinstance(text, str) and text):
        raise InspectorError("A token needs some text. Give it one.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InspectorError(f"{quoted(text)} is not valid Unicode, which a token's text must be.") from None
    if (taken := checkpoint.definition.id_of(text)) is not None:
        raise InspectorError(f"{quoted(text)} is a token already, with the ID {taken}. Choose another text.")


def _refuse_part_of_model(checkpoint: Checkpoint, text: str) -> None:
    model = checkpoint.definition.model
    merges = model.merges if isinstance(model, BpeSettings) and not model.derived_from else ()
    is_merged = any(text in (left, right, left + right) for left, right in merges)
    if is_merged or checkpoint.definition.notation.is_fallback(text):
        raise InspectorError(
            f"The model spells text with {quoted(text)}, so it must stay. Choose a reserved or an added token."
        )
    recipe = recipe_for(checkpoint.tokenizer_class)
    if recipe and recipe.has_sentinels and text.startswith("<extra_id_"):
        raise InspectorError(
            f"The class {checkpoint.tokenizer_class} makes {quoted(text)} by itself, and would add it again. "
            "Choose another token."
        )


def refuse_renaming(checkpoint: Checkpoint, token: Token) -> None:
    found = as_added(checkpoint, token)
    if found.id in checkpoint.definition.shadowed:  # A later entry has its text, so nothing gives this ID.
        return
    if found not in checkpoint.definition.added_tokens and not PLACEHOLDER.fullmatch(found.text):
        raise InspectorError(
            f"{quoted(found.text)} is a piece of ordinary text, so it must stay. Choose a reserved or an added token."
        )
    _refuse_part_of_model(checkpoint, found.text)


def refuse_removing(checkpoint: Checkpoint, token: Token) -> None:
    definition = checkpoint.definition
    found = as_added(checkpoint, token)
    if found not in definition.added_tokens or found.id != definition.next_id - 1:
        raise InspectorError(
            f"{quoted(found.text)} is not the last added token, and removing it would move other IDs. "
            "Rename it, or remove the later ones first."
        )
    uses = {
        "has a role": found.text in checkpoint.roles.values(),
        "is a stop token": found.id in checkpoint.stop_ids,
        "is added to every text": found.id in definition.post_processor.ids,
    }
    for use, is_used in uses.items():
        if is_used:
            raise InspectorError(f"{quoted(found.text)} {use}. Change that first.")
    _refuse_part_of_model(checkpoint, found.text)


def templates_after_renaming(checkpoint: Checkpoint, old: str, new: str) -> dict[str, str]:
    """Return the templates that write the token, with its new text. Only a marker is sure to be the token."""
    if not PLACEHOLDER.fullmatch(old):
        return {}
    writing = {name: template.text for name, template in checkpoint.templates.items() if old in template.text}
    if writing and any(character in new for character in _JINJA_SYNTAX):
        raise InspectorError(
            f"The chat template writes {quoted(old)}, and quotes, braces or a backslash in its place would "
            "break the template. Choose a text without them."
        )
    return {name: text.replace(old, new) for name, text in writing.items()}
