"""The texts in the Samples menu. A lesson also has a caption, and a place where it is best seen."""

from dataclasses import dataclass

from inspector import paths


@dataclass(frozen=True)
class Sample:
    title: str
    file: str = ""
    text: str = ""
    caption: str = ""
    look_at: str = ""  # The token at the end of this text is selected,
    tab: str = "Token"  # and this tab of the details is shown.

    def read(self) -> str:
        return (
            (paths.resources() / "samples" / f"{self.file}.txt").read_bytes().decode()
            if self.file
            else self.text
        )

    @property
    def place(self) -> int:
        """Where the caret goes."""
        return max(self.read().find(self.look_at), 0) + max(len(self.look_at), 1) - 1


WELCOME = Sample("A little of everything", "welcome", look_at="strawberry")
TEXTS = (WELCOME, Sample("Prose", "prose"), Sample("Code", "code"))
LESSONS = (
    Sample(
        "Counting letters",
        text='How many r’s are in "strawberry"?',
        caption="A model gets IDs, not letters. Step through the merges, then try “What the model sees” under What if.",
        look_at="strawberry",
    ),
    Sample(
        "Digits",
        "numbers",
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
        "code",
        caption="The split decides what becomes of a run of spaces, and so what code costs.",
        look_at="    ",
        tab="Pipeline",
    ),
    Sample(
        "Emoji",
        "emoji",
        caption="One emoji is four bytes or many more, and a token can end in the middle of one.",
        look_at="🦉",
        tab="Characters",
    ),
    Sample(
        "Other scripts",
        "scripts",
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
