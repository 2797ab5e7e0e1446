from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QFileDialog

CONTROL = Qt.KeyboardModifier.ControlModifier


def test_a_real_file_dialog_can_come_and_go(app):
    seen = []

    def close():
        seen.append(QApplication.activeModalWidget())
        seen[-1].reject()

    for _ in range(3):
        QTimer.singleShot(100, close)
        app.menu("Open Tokenizer…")
    assert [type(dialog) for dialog in seen] == [QFileDialog] * 3


def test_find_steps_through_the_text(app):
    app.show("Owl, fowl, owl")
    app.menu("Find")
    app.bot.keyClicks(app.inspect.marks.field, "owl")
    app.settle()
    starts = []
    for _ in range(4):
        starts.append(app.document.selection.start)
        app.bot.keyClick(app.inspect.marks.field, Qt.Key.Key_Return)
    assert starts == [0, 6, 11, 0]
    assert app.inspect.marks.message.text() == "3 matches"


def test_typing_after_a_large_paste_goes_after_it(app):
    app.show("()")
    app.document.select_range(1, 1)
    app.pane.insertPlainText("word " * 40_000)
    app.bot.keyClick(app.pane, "x")
    app.settle()
    app.bot.keyClick(app.pane, "y")
    assert app.document.text.endswith("word xy)")


def test_control_end_reaches_text_that_has_yet_to_arrive(app):
    app.document.set_text("word " * 40_000)
    app.bot.keyClick(app.pane, Qt.Key.Key_End, CONTROL)
    app.settle()
    assert app.pane.selected_range() == (200_000, 200_000)


def test_the_edit_menu_copies_what_the_key_would(app):
    app.show("the end")
    app.inspect.views["Cards"].setFocus()
    app.menu("Copy")
    assert QGuiApplication.clipboard().text() == str(app.ids)


def test_part_of_a_character_counts_its_own_bytes(app):
    app.show("\U0010fffd")
    app.document.select_tokens(0, 0)
    app.settle()
    assert "1 byte " in app.window.status.selected_figures.text()


def test_a_merge_is_found_by_its_parts(app):
    app.menu("Merges")
    page = app.window.page("merges")
    opened = app.session.opened
    for query in ("e r", "e + r"):
        page.search.setText(query)
        app.settle()
        parts = opened.graph.parts(page.table.current_key)
        assert [opened.pipeline.vocabulary.label(part) for part in parts] == ["e", "r"]


def test_counts_sort_downwards(app):
    app.menu("Merges")
    page = app.window.page("merges")
    page.order.activated.emit(page.order.findText("Sort by Uses"))
    app.settle()
    assert page.listing.uses[page.table.current_key] == page.listing.uses.max() > 0


def test_every_column_is_in_sight_in_a_small_window(app):
    app.window.resize(1000, 650)
    for name in ("Merges", "Vocabulary"):
        app.menu(name)
        assert app.window.page(name.lower()).table.horizontalScrollBar().maximum() == 0
