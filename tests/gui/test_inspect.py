import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from inspector.gui.dialogs import TextDialog

from helpers import ids

Key = Qt.Key
LEFT = Qt.MouseButton.LeftButton
CTRL = Qt.KeyboardModifier.ControlModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier


def test_the_first_launch_shows_a_coloured_sample(app):
    assert len({box.token for box in app.pane.boxes()}) == len(app.ids) > 20


def test_the_first_launch_warns_about_the_starter(app):
    assert "not those of any real model" in app.window.notes.text()


def test_hovering_and_clicking_a_card_reaches_the_text(app):
    app.show("one two three")
    cards = app.inspect.views["Cards"]
    card = dict(cards.cards())[1].center().toPoint()
    app.bot.mouseMove(cards.viewport(), card)
    assert app.document.hover == 1
    app.bot.mouseClick(cards.viewport(), LEFT, pos=card)
    assert app.pane.textCursor().selectedText() == " two"


def test_hovering_and_clicking_the_text_selects_its_token(app):
    app.show("one two three")
    box = app.pane.boxes()[2].rect.center().toPoint()
    app.bot.mouseMove(app.pane.viewport(), box)
    app.bot.mouseClick(app.pane.viewport(), LEFT, pos=box)
    app.settle()
    assert app.document.hover == 2
    assert app.document.selection.current == 2
    assert app.inspect.details.token.chip.text() == "·three"


@pytest.mark.parametrize("view", ["Cards", "Table", "IDs"])
def test_keys_step_select_and_copy_in_every_view(app, view):
    app.show("one two three " * 3000)
    app.menu(f"Tokens as {view}")
    app.bot.keyClick(app.pane, Key.Key_Escape)
    widget = app.inspect.views[view]
    assert widget.hasFocus()
    app.bot.keyClick(widget, Key.Key_Right)
    app.bot.keyClick(widget, Key.Key_Right, SHIFT)
    app.bot.keyClick(widget, Key.Key_C, CTRL)
    app.settle()
    copied = QApplication.clipboard().text()
    if view == "Table":
        assert [int(line.split("\t")[2]) for line in copied.splitlines()[1:]] == app.ids[1:3]
    else:
        assert json.loads(copied) == app.ids[1:3]
    assert app.window.status.selected_tokens.text() == "2 selected"
    assert app.window.status.selected_figures.text().startswith(
        "2 words     10 characters     10 bytes     5.00"
    )
    app.bot.keyClick(widget, Key.Key_End)
    assert app.document.selection.current == len(app.ids) - 1
    assert widget.verticalScrollBar().value() > 8000
    app.bot.keyClick(widget, Key.Key_Up)
    assert 8900 < app.document.selection.current < len(app.ids) - 1


def test_the_table_model_is_sound(app, qtmodeltester):
    app.menu("Tokens as Table")
    qtmodeltester.check(app.inspect.views["Table"].model())
    assert app.inspect.views["Table"].model().rowCount() == len(app.ids)


def test_a_bad_id_is_named_and_can_be_corrected_in_the_dialog(app, starter):
    app.menu("Decode IDs…")
    dialog = app.window.findChild(TextDialog)
    dialog.text.setPlainText("1, 99999")
    dialog.accept()
    assert "99999" in dialog.problem.message.text()
    dialog.text.setPlainText(str(ids(starter, "the")))
    dialog.accept()
    app.settle()
    assert app.document.text == "the"


def decode(app, token_ids):
    app.menu("Decode IDs…")
    dialog = app.window.findChild(TextDialog)
    dialog.text.setPlainText(str(token_ids))
    dialog.accept()
    app.settle()


def test_ids_that_the_tokenizer_would_not_give_are_decoded_with_a_warning(app, starter):
    decode(app, ids(starter, "t") + ids(starter, "he"))
    assert app.document.text == "the"
    assert "would not split this text that way" in app.message


def test_decoding_ids_can_be_undone(app, starter):
    before = app.document.text
    decode(app, ids(starter, "the"))
    assert app.document.text == "the"
    app.menu("Undo")
    assert app.document.text == before


@pytest.mark.parametrize(
    ("title", "opening"), [("JSON…", b"{"), ("CSV…", b"\xef\xbb\xbfnumber"), ("HTML…", b"<!doctype")]
)
def test_tokens_are_exported_in_each_format(app, tmp_path, choose, title, opening):
    choose(tmp_path / "out.file")
    app.menu(title)
    assert (tmp_path / "out.file").read_bytes().startswith(opening)
    assert f"Exported {len(app.ids)} tokens" in app.message


def test_an_empty_text_asks_for_some(app):
    app.show("")
    assert "Type or paste" in app.document.empty_message


def test_a_pattern_that_times_out_is_reported_until_the_text_changes(launch, monkeypatch):
    monkeypatch.setattr("inspector.limits.pattern_seconds", lambda _: 0.05)
    app = launch(tokenizer="starter", preset="(a|aa)+$")
    app.show("a" * 60 + "b")
    assert "time limit" in app.document.empty_message
    assert app.window.status.tokens.text() == "No count"
    app.bot.keyClick(app.pane, Key.Key_A, CTRL)
    app.bot.keyClicks(app.pane, "ok")
    app.settle()
    assert app.document.settled
