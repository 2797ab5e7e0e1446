"""The edits of one token that several pages offer, with the questions that they ask."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from inspector.display import quoted
from inspector.editing import tokens
from inspector.editing.edits import Edit, Rename
from inspector.editing.surgery import AddToken
from inspector.editing.tokens import Token
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.editing.token_chooser import TokenChooser
from inspector.gui.session import Session


def edit_token(session: Session, token_id: int | None, make: Callable[[Token], Edit]) -> None:
    """Make an edit of the token that is chosen in some list."""
    definition = session.definition
    if definition is None or token_id is None:
        session.told.emit("Choose a token in the list first.")
        return
    # The edit is named by the token's text, unless that stands for another ID.
    text = definition.spelling_of(token_id)
    session.editing.apply([make(text if text and definition.id_of(text) == token_id else token_id)])


def choose_and_edit(parent: QWidget, session: Session, title: str, make: Callable[[Token], Edit]) -> None:
    if opened := session.opened:
        TokenChooser(parent, session, opened, title, lambda chosen: edit_token(session, chosen, make)).open()


def ask_to_rename(parent: QWidget, session: Session, token_id: int | None) -> None:
    checkpoint = session.checkpoint
    if checkpoint is None or token_id is None:
        session.told.emit("Choose a token in the list first.")
        return
    try:
        tokens.refuse_renaming(checkpoint, token_id)
    except InspectorError as error:
        session.problem.emit(error)
        return

    def rename(new: str) -> None:
        if new != old:
            edit_token(session, token_id, lambda token: Rename(token, new))

    old = tokens.text_of(checkpoint, token_id)
    question = f"A new text for {quoted(old)}. It keeps the ID {token_id}, and so its row in the model."
    dialogs.ask_for_line(parent, "Rename the token", question, rename, text=old)


def ask_to_add(parent: QWidget, session: Session, *, special: bool = True) -> None:
    example = "<|tool|>" if special else "PyTorch"
    question = (
        f"Type the new token, such as {example}. It gets the next free ID, for which the model needs a row.\n"
        "Renaming a reserved token needs none."
    )
    dialogs.ask_for_line(
        parent,
        "Add a special token" if special else "Add a token",
        question,
        lambda text: session.editing.apply([AddToken(text, special=special)]),
    )
