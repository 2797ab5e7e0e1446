import random
from itertools import pairwise

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent, QTextLayout
from PySide6.QtWidgets import QApplication
from shiboken6 import Shiboken

from inspector import limits
from inspector.gui import history
from inspector.gui.controls import clipboard
from inspector.gui.editor import display_map, exact_edit
from inspector.gui.tokens.painting import token_tooltip

from helpers import ids, write

Key = Qt.Key
CTRL = Qt.KeyboardModifier.ControlModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def with_gpt2(launch, gpt2_folder):
    return launch(tokenizer=str(gpt2_folder / "vocab.json"))


def paste(app, text):
    """Paste over the whole text."""
    QApplication.clipboard().setText(text)
    app.bot.keyClick(app.pane, Key.Key_A, CTRL)
    app.bot.keyClick(app.pane, Key.Key_V, CTRL)
    app.settle()


def test_a_split_character_is_one_glyph_over_its_tokens_and_all_are_counted(with_gpt2):
    app = with_gpt2
    paste(app, "鯨")
    assert app.ids == [165, 107, 101]
    assert app.pane.toPlainText() == "鯨"
    assert app.window.status.tokens.text() == "3 tokens"
    columns = {column.title: column for column in app.inspect.views["Table"].rows.columns}
    assert [columns["Token"].text(row) for row in range(3)] == ["‹E9›", "‹AF›", "‹A8›"]
    assert [columns["Bytes"].text(row) for row in range(3)] == ["E9", "AF", "A8"]
    rects = [box.rect for box in app.pane.boxes()]
    assert len(rects) == 3
    for rect, following in pairwise(rects):
        assert rect.left() < following.left()
        assert rect.width() == pytest.approx(following.width())


@pytest.mark.parametrize(
    ("text", "expected"), [("5\u00a0kg", [20, 1849, 10025]), ("a\r\nb", [64, 201, 198, 65])]
)
def test_whitespace_is_not_rewritten(with_gpt2, text, expected):
    paste(with_gpt2, text)
    assert with_gpt2.ids == expected


def test_colours_do_not_drift_after_an_emoji(with_gpt2):
    app = with_gpt2
    paste(app, "🦉 owl")
    app.document.select_tokens(3, 3)
    cursor = app.pane.textCursor()
    box = app.pane.boxes()[-1]
    (line,) = app.pane.lines()
    assert (cursor.selectionStart(), cursor.selectionEnd()) == (2, 6)
    assert box.rect.left() == pytest.approx(line.origin.x() + line.qt_line.cursorToX(2)[0])


def test_the_special_token_policy_is_visible_and_can_be_changed(with_gpt2):
    app = with_gpt2
    paste(app, "end<|endoftext|>")
    assert app.inspect.parse_special.isVisible()
    assert app.ids == [437, 50256]
    assert [box.special for box in app.pane.boxes()] == [False, True]
    app.inspect.parse_special.click()
    app.settle()
    assert len(app.ids) == 8


def test_a_token_is_never_read_as_markup(launch, tmp_path):
    vocab = {"<": 0, "s": 1, ">": 2, "<s": 3, "<s>": 4}
    path = write(tmp_path, {"vocab.json": vocab, "merges.txt": "< s\n<s >"})
    app = launch(tokenizer=str(path), preset=r"\S+")
    paste(app, "<s>")
    details = app.inspect.details.token
    assert details.chip.text() == "<s>"
    assert details.chip.textFormat() == Qt.TextFormat.PlainText
    assert "&lt;s</a>" in details.facts["Made by"].text()
    assert "&lt;s&gt;" in token_tooltip(app.document.pipeline.vocabulary, 4)


@pytest.mark.parametrize(
    "text", ["abc שלום עולם def 12", "مرحبا hello\tبالعالم", "किताब पढ़ना", "👩‍🔬 🇯🇵 e\u0301"]
)
def test_boxes_tile_the_line_in_any_script(app, text):
    paste(app, text)
    (line,) = app.pane.lines()
    boxes = app.pane.boxes()
    assert {box.token for box in boxes} == set(range(len(app.ids)))
    rects = sorted((box.rect for box in boxes), key=lambda rect: rect.left())
    assert all(abs(a.right() - b.left()) <= 3 for a, b in pairwise(rects))
    assert rects[-1].right() - rects[0].left() == pytest.approx(line.qt_line.naturalTextWidth(), abs=4)


def test_right_to_left_tokens_run_from_the_right(app):
    paste(app, "שלום")
    lefts = [box.rect.left() for box in app.pane.boxes()]
    assert len(lefts) > 1
    assert lefts == sorted(lefts, reverse=True)


def test_an_opened_file_keeps_its_invalid_bytes_through_copy_and_paste(app, tmp_path, choose, starter):
    data = b"a\xff\xfe\r\n\xef\xbb\xbfb\xe2\x80\xa9"
    choose(write(tmp_path, {"raw.bin": data}))
    app.menu("Open Text…")
    for key in (Key.Key_A, Key.Key_C, Key.Key_End, Key.Key_V):
        app.bot.keyClick(app.pane, key, CTRL)
    app.settle()
    assert starter.decode_bytes(app.ids) == data * 2
    assert "exact" in app.window.status.round_trip.text()


AWKWARD_TEXTS = [
    "a",
    " ",
    "\r\n",
    "\n",
    "🦉",
    "\udcff",
    "\ufeff",
    "\ufffe",
    "\u2028",
    "\u00a0",
    "␍",
    "word " * 50,
    "x" * 300,
]


def edit_by(app, action, pasted):
    """Replace the pane's selection in one of the ways that a user can, and return the text that went in."""
    pane = app.pane
    if action == "paste":
        clipboard.copy(pasted)
        app.bot.keyClick(pane, Key.Key_V, CTRL)
        return pasted
    if action == "type":
        app.bot.keyClick(pane, Key.Key_Q)
        return "q"
    if action == "enter":
        app.bot.keyClick(pane, Key.Key_Return, SHIFT)  # Qt itself would insert U+2028 for this.
        return "\n"
    if action == "backspace":
        app.bot.keyClick(pane, Key.Key_Backspace)
        return ""
    if action == "input method":
        event = QInputMethodEvent()
        event.setCommitString("世🦉")
        QApplication.sendEvent(pane, event)
        return "世🦉"
    assert action == "screen reader"  # Its edits bypass the key handlers.
    pane.textCursor().insertText("Z🦉")
    QApplication.processEvents()
    return "Z🦉"


def test_random_editing_keeps_the_text_and_its_tokens_exact(app, starter, monkeypatch):
    monkeypatch.setattr(display_map, "LONGEST_LINE", 120)
    monkeypatch.setattr(exact_edit, "_FEED_CHARACTERS", 200)
    rng = random.Random(1)
    pane = app.pane
    document = app.document
    versions = {document.text}
    for _ in range(400):
        app.bot.waitUntil(lambda: not pane.feeding)
        text = document.text
        start = rng.randint(0, len(text))
        end = min(start + rng.choice([0, 0, 2, 400]), len(text))
        document.select_range(start, end)
        assert pane.selected_range() == (start, end)
        pasted = "".join(rng.choices(AWKWARD_TEXTS, k=2))
        action = rng.choice(["paste", "type", "enter", "backspace", "input method", "screen reader", "undo"])
        if action == "undo":
            app.bot.keyClick(pane, Key.Key_Z, CTRL)
            assert document.text in versions
            continue
        new = edit_by(app, action, pasted)
        if action == "backspace" and start == end:
            start = max(start - 1, 0)
        assert document.text == text[:start] + new + text[end:]
        versions |= {document.text, text[:start] + text[end:]}
        if document.settled:
            assert document.encoding == starter.encode(document.text)
    app.settle()
    assert document.encoding == starter.encode(document.text)
    shown = display_map.FRAGILE.sub(display_map.STAND_IN, document.text)
    assert pane.document().toRawText().replace("\u2029", "") == shown.replace("\n", "")


def test_edits_that_were_undone_and_replaced_do_not_count_against_the_undo_limit(monkeypatch):
    monkeypatch.setattr(history, "_MAX_CHARACTERS", 100)
    steps = history.History()
    steps.record(history.TextEdit(0, "", "first"))
    for _ in range(5):
        steps.record(history.TextEdit(5, "", "x" * 60))
        steps.undo()
    assert steps.undo() == history.TextEdit(0, "first", "")


def test_a_megabyte_on_one_line_can_be_typed_into_while_it_loads(app, starter):
    text = '{"key":[1,2,"value"]},' * 46_000
    app.document.set_text(text)
    app.bot.keyClicks(app.pane, "abc")
    app.settle()
    assert app.document.text == "abc" + text
    assert app.ids == ids(starter, "abc" + text)
    assert app.pane.document().firstBlock().length() < display_map.LONGEST_LINE + 10


def test_text_over_the_limit_is_refused_and_nothing_is_lost(app, monkeypatch):
    monkeypatch.setattr(limits, "PANE_BYTES", 1000)
    paste(app, "é" * 500)
    paste(app, "é" * 501)
    assert app.document.text == "é" * 500
    assert "limit of 1 KB" in app.message


def test_no_wrapper_of_a_text_layout_outlives_a_paint(app):
    app.show("é🦉 किताब\nsecond line")
    assert app.pane.boxes()
    assert not [each for each in Shiboken.getAllValidWrappers() if isinstance(each, QTextLayout)]
