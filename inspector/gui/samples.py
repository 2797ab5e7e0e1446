"""The texts in the Samples menu. A lesson also has a caption, and a place where it is best seen."""

from dataclasses import dataclass

from inspector import paths


@dataclass(frozen=True)
class Sample:
    """A text to try, given in place or as the name of a file in resources/samples."""

    title: str
    file: str = ""
    text: str = ""
    caption: str = ""
    look_at: str = ""  # The token at the end of this part of the text is selected.
    tab: str = "Token"  # the tab of the details that is shown

    def read(self) -> str:
        if not self.file:
            return self.text
        # Read as bytes, so that line endings stay as they are.
        return (paths.resources() / "samples" / f"{self.file}.txt").read_bytes().decode()

    @property
    def place(self) -> int:
        """Where the caret goes: before the last character of `look_at`, or else at the start."""
        if not self.look_at:
            return 0
        start = max(self.read().find(self.look_at), 0)
        return start + len(self.look_at) - 1


WELCOME = Sample("A little of everything", file="welcome", look_at="strawberry")
TEXTS = (WELCOME, Sample("Prose", file="prose"), Sample("Code", file="code"))
LESSONS = (
    Sample(
        "Counting letters",
        text='How many r’s are in "strawberry"?',
        caption="A model gets IDs, not letters. Step through the merges, then try “What the model sees” under What if.",
        look_at="strawberry",
    ),
    Sample(
        "Digits",
        file="numbers",
        caption="Numbers are cut by what was frequent in training, not by place value.",
        look_at="567",
    ),
    Sample(
        "Leading spaces",
        text="apple apple Apple APPLE\nThe capital of France is ",
        caption="A space belongs to the word after it, so “apple” and “ apple” are unrelated IDs. See the look-alikes.",
        look_at="apple apple",
    ),
    Sample(
        "Indentation",
        file="code",
        caption="The split decides what becomes of a run of spaces, and so what code costs.",
        look_at="    ",
        tab="Pipeline",
    ),
    Sample(
        "Emoji",
        file="emoji",
        caption="One emoji is four bytes or many more, and a token can end in the middle of one.",
        look_at="🦉",
        tab="Characters",
    ),
    Sample(
        "Other scripts",
        file="scripts",
        caption="A script that was rare in training gets few merges, so it costs more tokens.",
        tab="What if",
    ),
    Sample(
        "Token healing",
        text="The link is http:",
        caption="Ending a prompt on “:” tells the model that “://” was not meant. See Token healing under What if.",
        look_at="http:",
        tab="What if",
    ),
)
