import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication, QLabel

from inspector.gui.controls import basics, bidi

from helpers import write

ARABIC = "كتاب"
HEBREW = "ספר"


def positions(text, parts, *, is_html=False):
    """Return how far from the left Qt draws the first character of each part."""
    document = QTextDocument()
    (document.setHtml if is_html else document.setPlainText)(text)
    document.setTextWidth(5000)
    document.size()  # This lays it out.
    block = document.firstBlock()
    line = block.layout().lineAt(0)
    starts = [block.text().index(part) for part in parts]
    return [line.glyphRuns(start, 1)[0].boundingRect().left() for start in starts]


@pytest.mark.parametrize(
    ("text", "left_to_right"),
    [
        (f"-33.14 {ARABIC} | {HEBREW}", ["-", "33", ARABIC, "|", HEBREW]),
        (f"{ARABIC} + {HEBREW} (12) wins.", [ARABIC, "+", HEBREW, "12", "wins", "."]),
        (f"·{ARABIC}", [ARABIC, "·"]),
        (f"with ·{ARABIC}‹D8›, -5", ["with", "D8", ARABIC, "·", ",", "-", "5"]),
        (f"‹D8›{ARABIC}!", ["!", ARABIC, "D8"]),
        (f'"{ARABIC} 7 {HEBREW}!" is 3', ["!", HEBREW, "7", ARABIC, "is", "3"]),
        (f"·abc{ARABIC}", ["·", "abc", ARABIC]),
    ],
)
def test_a_token_runs_its_own_way_and_the_sentence_stays_in_order(qapp, text, left_to_right):
    for drawn in (
        positions(bidi.isolated(text), left_to_right),
        positions(bidi.isolated_html(f"<b>{text}</b>"), left_to_right, is_html=True),
        positions(basics.tooltip(text), left_to_right, is_html=True),
    ):
        assert drawn == sorted(drawn)


def test_a_label_copies_its_text_without_the_isolates(qtbot):
    text = f"·{ARABIC} is 3 tokens"
    label = basics.label(text, wrap=True)
    qtbot.addWidget(label)
    label.setSelection(0, len(QLabel.text(label)))
    qtbot.keyClick(label, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text() == label.text() == text != QLabel.text(label)


@pytest.fixture
def arabic(launch, tmp_path):
    pieces = [["<unk>", 0], ["▁كت", -1.5], ["اب", -2.25], *([letter, -9] for letter in "▁" + ARABIC)]
    mark = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    document = {
        "pre_tokenizer": mark,
        "decoder": mark,
        "model": {"type": "Unigram", "unk_id": 0, "vocab": pieces},
    }
    app = launch(tokenizer=str(write(tmp_path, {"tokenizer.json": json.dumps(document)})))
    app.show(f"{ARABIC} {ARABIC}")
    return app


def test_the_scores_of_arabic_splits_keep_their_signs_in_front(arabic):
    arabic.document.select_tokens(0, 0)
    arabic.settle()
    caption = QLabel.text(arabic.inspect.details.why.caption)
    drawn = positions(caption, ["-", "3.75", "كت", "▁", "|", "اب", "best"], is_html=True)
    assert drawn == sorted(drawn)


def test_the_text_before_an_arabic_token_is_at_its_right(arabic):
    arabic.session.token_requested.emit(2)
    arabic.settle()
    places = arabic.window.page("vocabulary").usage.places
    assert places.columnViewportPosition(0) > places.columnViewportPosition(1)


def test_copied_rows_hold_no_isolates(arabic):
    arabic.session.token_requested.emit(1)
    arabic.settle()
    arabic.window.page("vocabulary").table.copy()
    assert QApplication.clipboard().text().splitlines()[1].startswith("1\t·كت\tpiece\t5\tArabic\t-1.5\t2\t")
