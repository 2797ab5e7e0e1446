"""The manual's Markdown pages, as HTML and as sections that can be searched."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from inspector import paths

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass
class Section:
    """A heading, and the text from there to the next."""

    path: Path
    title: str
    anchor: str
    text: str = ""


@dataclass(frozen=True)
class Chapter:
    """One file of the manual."""

    path: Path
    html: str
    sections: list[Section]

    @property
    def title(self) -> str:
        return self.sections[0].title


def anchor_for(heading: str) -> str:
    """Return a heading's name in a link, as GitHub makes it.

    >>> anchor_for("The way of one `load`")
    'the-way-of-one-load'
    """
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _read_chapter(path: Path) -> Chapter:
    tokens = _MARKDOWN.parse(path.read_text("utf-8"))
    sections: list[Section] = []
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = tokens[index + 1].content.replace("`", "")
            sections.append(Section(path, title, anchor_for(title)))
            token.attrSet("id", sections[-1].anchor)
        elif sections:
            parts = token.children or [token]
            sections[-1].text += (
                "".join(" " if part.type == "softbreak" else part.content for part in parts) + " "
            )
    return Chapter(path, _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}), sections)


def read_manual() -> dict[Path, Chapter]:
    """Return the README and the pages under docs/, in the order of the README's table of them."""
    root = paths.manual()
    readme = root / "README.md"
    contents = readme.read_text("utf-8")
    pages = sorted((root / "docs").glob("*.md"), key=lambda page: contents.rfind(f"(docs/{page.name})"))
    return {path: _read_chapter(path) for path in [readme, *pages]}


def search(chapters: dict[Path, Chapter], query: str) -> list[Section]:
    """Return the sections that have every word. The whole phrase, above all in a heading, comes first."""
    words = query.casefold().split()
    sections = [section for chapter in chapters.values() for section in chapter.sections]
    found = [section for section in sections if all(word in section.text.casefold() for word in words)]
    phrase = " ".join(words)
    return sorted(
        found, key=lambda each: (phrase not in each.title.casefold(), -each.text.casefold().count(phrase))
    )
