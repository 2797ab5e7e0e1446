"""What the pipeline asks of the stages that prepare text for the model."""

from abc import ABC, abstractmethod
from enum import IntFlag

from inspector.engine.pieces import Pieces


class Cuts(IntFlag):
    """Where text can be cut so that a stage treats the halves as it would treat the whole.

    `&` gives what several stages have in common.
    """

    NOWHERE = 0
    # Before a single space that has a plain letter or digit on each side.
    BETWEEN_WORDS = 1
    # At the end of a number, and between a letter and two marks of punctuation. Tokens may cross spaces.
    BETWEEN_PHRASES = 2
    # At both of those, before any space that follows other text, and at the end of any word.
    AFTER_WORDS = BETWEEN_WORDS | BETWEEN_PHRASES


class Stage(ABC):
    """A normalizer or a pre-tokenizer. Stages are frozen dataclasses, so they are also their settings.

    The properties tell the splitter where text can be cut safely. A stage whose answer is constant
    sets a class attribute in place of the property.
    """

    @abstractmethod
    def apply(self, pieces: Pieces) -> Pieces:
        """Return the pieces rewritten or cut further. Each piece is treated as a text of its own."""

    @abstractmethod
    def describe(self) -> str:
        """Say in a few words what the stage does."""

    @property
    def tolerates(self) -> Cuts:
        """The cuts that make no difference to this stage, and that the next stage would still see."""
        return Cuts.NOWHERE

    @property
    def separates(self) -> bool:
        """Whether no piece crosses such a cut after this stage, so that later stages cannot notice it."""
        return False

    @property
    def space_mark(self) -> str:
        """What spaces are written as once this stage has run, if not as themselves."""
        return ""

    @property
    def inserts(self) -> bool:
        """Whether it can put characters at the start of a piece."""
        return False

    @property
    def knows_the_start(self) -> bool:
        """Whether it treats the very start of the text unlike the start of any other piece."""
        return False
