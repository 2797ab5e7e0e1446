"""What the window asks of a page."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from inspector.gui.session import Session

if TYPE_CHECKING:
    from inspector.chat.conversations import Conversation
    from inspector.chat.setup import Setup


class Page(QWidget):
    """One page of the window. A subclass overrides the methods that apply to it.

    For Find and Export, it or its widgets add the methods that `routing` names.
    """

    name = ""  # as `--page` and the settings know it
    # Whether the page is about the text on the Inspect page. If not, the status bar hides that text's
    # counts, which would be mistaken for the page's own.
    about_the_text = True

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def focus_main(self) -> None:
        """Give the keyboard to what a user most likely wants on this page."""

    def take_files(self, paths: list[Path]) -> bool:
        """Use files that were dropped on the window, and say whether this page wanted them."""
        return False

    def take_tokenizer(self, source: str) -> None:
        """Add a tokenizer that a link names, beside the open one."""

    def take_data(self, paths: tuple[str, ...], setup: "Setup") -> None:
        """Check the data set that a link names."""

    def take_conversation(self, conversation: "Conversation", setup: "Setup") -> None:
        """Show the conversation that a link names."""

    def may_close(self) -> bool:
        """Ask about anything that closing the window would lose."""
        return True

    def reveal(self, key: int) -> None:
        """Show the row that a link names."""

    @property
    def busy(self) -> bool:
        """Whether the page is waiting for something that is not a job."""
        return False
