"""The texts in the Samples menu."""

from inspector import paths

TITLES = {
    "welcome": "A little of everything",
    "prose": "Prose",
    "code": "Code",
    "numbers": "Numbers",
    "emoji": "Emoji",
    "scripts": "Several scripts",
}


def read(name: str) -> str:
    return (paths.resources() / "samples" / f"{name}.txt").read_bytes().decode()
