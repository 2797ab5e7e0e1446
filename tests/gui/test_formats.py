import os
import socket
from pathlib import Path

import pytest
from PySide6.QtWidgets import QInputDialog, QLabel

import inspector
from inspector.analysis.alterations import How
from inspector.gui.startup import PAGES

from helpers import ids, rank_file, sentencepiece_model, write

BERT = "[PAD]\n[UNK]\n[CLS]\n[SEP]\nplay\n##ing\n"


def marked(app):
    return [(each.how, app.document.text[each.start : each.end], each.became) for each in app.pane.altered()]


def test_a_non_joiner_that_becomes_a_space_is_shown(app, tmp_path):
    app.drop(write(tmp_path, {"spiece.model": sentencepiece_model(byte_fallback=True)}))
    app.show("می\u200cروم")
    assert marked(app) == [(How.INSERTED, "", " "), (How.CHANGED, "\u200c", " ")]
    assert "at 2: “‹U+200C›” is changed to “·”" in app.window.status.round_trip.text()
    assert "character map" in app.window.status.round_trip.toolTip()


def test_dropped_and_unknown_text_is_marked(app, tmp_path):
    app.drop(write(tmp_path, {"vocab.txt": BERT}))
    app.show("Play\x00ing owl")
    assert marked(app) == [(How.CHANGED, "P", "p"), (How.DROPPED, "\x00", ""), (How.UNKNOWN, "owl", "")]


def test_the_post_processors_tokens_follow_edits(app, tmp_path):
    app.drop(write(tmp_path, {"vocab.txt": BERT}))
    app.show("play play")
    app.inspect.add_special.click()
    app.document.replace(9, 9, "ing")
    assert app.ids == [2, 4, 4, 5, 3]


def model_file(folder, kind):
    content = BERT if kind == "wordpiece" else sentencepiece_model(model_type=kind)
    return str(write(folder, {"file": content}))


@pytest.mark.parametrize("kind", ["wordpiece", "unigram", "bpe"])
def test_every_page_works_with_every_model(app, tmp_path, kind):
    app.drop(model_file(tmp_path, kind))
    for page in PAGES:
        app.window.sidebar.buttons[page].click()
        app.settle()
        assert not app.window.grab().isNull()


@pytest.mark.parametrize(
    ("kind", "note"),
    [("wordpiece", "WordPiece keeps no merges"), ("unigram", "Unigram has no merges"), ("bpe", "derived")],
)
def test_the_merges_page_says_when_the_file_lists_no_merges(launch, tmp_path, kind, note):
    app = launch(tokenizer=model_file(tmp_path, kind), page="merges")
    assert note in app.window.page("merges").note.message.text()


@pytest.mark.parametrize(("kind", "hidden"), [("wordpiece", True), ("unigram", False), ("bpe", True)])
def test_only_unigram_has_a_column_of_scores(launch, tmp_path, kind, hidden):
    app = launch(tokenizer=model_file(tmp_path, kind), page="vocabulary")
    table = app.window.page("vocabulary").table
    titles = [column.title for column in table.rows.columns]
    assert table.isColumnHidden(titles.index("Score")) == hidden


def test_an_assumption_is_shown_and_changed_in_the_summary(app, tmp_path):
    app.drop(write(tmp_path, {"vocab.txt": BERT}))
    app.show("Play")
    app.menu("Summary")
    shown = " ".join(label.text() for label in app.window.page("summary").findChildren(QLabel))
    assert all(words in shown for words in ("assumed to be uncased", "vocab.txt", "[CLS] text [SEP]"))
    app.menu("Cased")
    assert app.ids == [1]
    assert app.session.settings.preset == "cased"


def test_an_unknown_rank_file_asks_for_a_preset(app, tmp_path):
    app.drop(write(tmp_path, {"ranks": rank_file(b"ab")}))
    dialog = app.window.findChild(QInputDialog)
    dialog.setTextValue("gpt2")
    dialog.accept()
    app.show("ab")
    assert app.ids == [256]


def test_the_picker_lists_what_is_on_the_machine(app):
    write(Path(os.environ["HF_HUB_CACHE"]), {"models--o--m/snapshots/1/vocab.txt": BERT})
    app.window.picker.choices.refresh()
    app.settle()
    app.menu("o/m")
    assert app.window.picker.name == "o/m"


def test_a_vocab_txt_is_saved_as_a_tokenizer_json_with_the_same_ids(app, tmp_path, choose):
    app.drop(write(tmp_path, {"in/vocab.txt": BERT}))
    choose(tmp_path / "out")
    app.menu("tokenizer.json…")
    assert ids(inspector.load(tmp_path / "out"), app.document.text) == app.ids


def test_a_stalled_download_can_be_cancelled(app, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        app.session.open_tokenizer("owner/model")
        app.bot.waitUntil(
            lambda: "Looking up" in app.window.status.phase.text() and app.window.status.cancel.isVisible(),
            timeout=20_000,
        )
        app.window.status.cancel.click()
        app.session.open_tokenizer("starter", "llama3")
        app.settle()
    assert app.session.opened.preset == "llama3"
    assert app.message == ""
