"""What the palette offers, and how well each thing answers a query."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from inspector.analysis.search import Mode
from inspector.display import harmless, shortened
from inspector.engine.text import to_bytes
from inspector.gui.page_table import PAGE_ROWS
from inspector.gui.session import Opened, Session
from inspector.library import baselines, catalog, found, remotes, trained
from inspector.progress import Work

_MAX_TOKENS = 30
_NAME_SEPARATORS = re.compile(r"[-_ ]")  # People type "gpt2" for "GPT-2".
_ID = re.compile(r"\s*\d[\d,]*\s*")


class Match(IntEnum):
    """How something answers a query, from the best way to the weakest."""

    TOKEN_ID = 0
    START_OF_TITLE = 1
    WORDS_OF_TITLE = 2
    WHOLE_TOKEN = 3
    ANYWHERE = 4
    PART_OF_TOKEN = 5


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One row of the palette."""

    kind: str
    title: str
    detail: str = ""
    shortcut: str = ""
    run: Callable[[], object]

    def match(self, query: str) -> Match | None:
        words = query.casefold().split()
        title = self.title.casefold()
        if query and not words:  # Spaces alone can only mean a token.
            return None
        if _NAME_SEPARATORS.sub("", title).startswith("".join(words)) or title.startswith(" ".join(words)):
            return Match.START_OF_TITLE
        if all(re.search(rf"(?<!\w){re.escape(word)}", title) for word in words):
            return Match.WORDS_OF_TITLE
        everything = f"{self.kind} {title} {self.detail}".casefold()
        return Match.ANYWHERE if all(word in everything for word in words) else None


def _key_name(keys: QKeySequence) -> str:
    return keys.toString(QKeySequence.SequenceFormat.NativeText)


def pages(session: Session) -> list[Entry]:
    return [
        Entry(
            kind="Page",
            title=row.title,
            detail=row.description,
            shortcut=_key_name(QKeySequence(row.shortcut)),
            run=partial(session.page_requested.emit, row.name),
        )
        for row in PAGE_ROWS.values()
    ]


def _without_mnemonic(text: str) -> str:
    return re.sub(r"&(.)", r"\1", text)


def _commands_in(menu: QMenu, path: str) -> Iterator[Entry]:
    # A menu fills itself, names its items and disables some when it is about to show.
    menu.aboutToShow.emit()
    for action in menu.actions():
        title, _, shown_key = _without_mnemonic(action.text()).partition("\t")
        if not action.isEnabled() or action.isSeparator() or action.data() in PAGE_ROWS:
            continue
        if isinstance(submenu := QMenu.menuInAction(action), QMenu):
            yield from _commands_in(submenu, f"{path} › {title}")
        else:
            yield _command(action, title, path, shown_key)
    menu.aboutToHide.emit()


def _command(action: QAction, title: str, path: str, shown_key: str) -> Entry:
    return Entry(
        kind="Command",
        title=title,
        detail=f"{path} · on" if action.isChecked() else path,
        shortcut=shown_key or _key_name(action.shortcut()),
        run=action.trigger,
    )


def commands(menu_bar: QMenuBar) -> list[Entry]:
    """Return every item of the menus that can be chosen now, but for the pages."""
    entries: list[Entry] = []
    for action in menu_bar.actions():
        entries += _commands_in(QMenu.menuInAction(action), _without_mnemonic(action.text()))
    return entries


class KnownTokenizer(NamedTuple):
    title: str
    detail: str
    source: str
    name: str = ""  # in place of the one that its files give it


def list_tokenizers(recent: list[str]) -> Work[list[KnownTokenizer]]:
    """List every tokenizer within reach, each once. This reads folders, so it is work for a thread."""
    known = [KnownTokenizer("Starter", "built in", catalog.STARTER)]
    known += [KnownTokenizer(title, "baseline", kind) for kind, title in baselines.TITLES.items()]
    for remote in remotes.WELL_KNOWN:
        state = "to download" if catalog.to_download(remote.name) else "downloaded"
        known.append(KnownTokenizer(remote.name, f"{state} · {remote.repository}".strip(" ·"), remote.name))
    known += [KnownTokenizer(folder.name, "trained here", str(folder)) for folder in trained.folders()]
    for each in (yield from found.scan()):
        known.append(KnownTokenizer(each.name, each.program, str(each.path), each.name))
    listed = {each.source for each in known}
    known += [
        KnownTokenizer(Path(each).name, f"recent · {each}", each) for each in recent if each not in listed
    ]
    return known


def tokenizer(session: Session, known: KnownTokenizer) -> Entry:
    return Entry(
        kind="Tokenizer",
        title=harmless(known.title),
        detail=harmless(known.detail),
        run=partial(session.open_tokenizer, known.source, name=known.name),
    )


def find_tokens(opened: Opened, query: str) -> list[tuple[Match, int]]:
    """Return the IDs that best answer a query: the very token first, and then the shortest that contain it."""
    vocabulary = opened.pipeline.vocabulary
    ids = vocabulary.ids
    result = opened.search.find(query, Mode.ANY, ids, ranks=np.full(len(ids), -1))
    exact = ids[result.exact].tolist()
    others = ids[result.matching & ~result.exact]
    shortest = others[np.argsort(vocabulary.byte_lengths[others], kind="stable")[:_MAX_TOKENS]].tolist()
    best = Match.TOKEN_ID if _ID.fullmatch(query) else Match.WHOLE_TOKEN
    answers = [(best, each) for each in exact[:_MAX_TOKENS]]
    word = to_bytes(f" {query}")  # Whoever types a word also means it as it stands in a sentence.
    for each in shortest:
        answers.append(
            (Match.WHOLE_TOKEN if vocabulary.bytes_of(each) == word else Match.PART_OF_TOKEN, each)
        )
    return answers


def token(session: Session, opened: Opened, token_id: int) -> Entry:
    vocabulary = opened.pipeline.vocabulary
    return Entry(
        kind="Token",
        title=shortened(vocabulary.label(token_id), 60),
        detail=f"ID {token_id} · {vocabulary.kind(token_id)}",
        run=partial(session.token_requested.emit, token_id),
    )
