import pytest
from PySide6.QtCore import Qt

from helpers import byte_vocabulary, write


@pytest.fixture
def app(launch, tmp_path):
    vocab = byte_vocabulary("th", "the", "Ġthe", "in", "Ġin", "Ð¼", "ä¸", "<|end|>")
    merges = "t h\nth e\nĠ the\ni n\nĠ in\nÐ ¼\nä ¸"
    app = launch(tokenizer=str(write(tmp_path, {"vocab.json": vocab, "merges.txt": merges})))
    app.show("the myth of the sea")
    return app


def rows(page):
    model = page.table.model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())]
        for row in range(model.rowCount())
    ]


def test_merges_are_listed_searched_sorted_and_filtered(app, qtmodeltester):
    app.menu("Merges")
    page = app.window.page("merges")
    qtmodeltester.check(page.table.model())
    assert rows(page)[2] == ["3", "·", "the", "·the", "258", "1", "", "20 74 68 65"]
    page.spelled.click()
    assert rows(page)[2][3] == "Ġthe"
    page.only_used.click()
    page.table.horizontalHeader().setSortIndicator(5, Qt.SortOrder.AscendingOrder)
    app.settle()
    assert [(row[0], row[5]) for row in rows(page)] == [("3", "1"), ("2", "2"), ("1", "3")]
    app.bot.keyClicks(page.search, "the")
    app.settle()
    assert (page.count.text(), page.table.current_key) == ("2 of 7", 1)


def test_a_merge_shows_its_tree_its_heirs_and_its_places(app):
    app.session.merge_requested.emit(1)
    app.settle()
    page = app.window.page("merges")
    assert page.isVisible()
    assert [node.label for node in page.details.tree.canvas.nodes] == ["the", "th", "e", "t", "h"]
    assert page.usage.later.rows.keys.tolist() == [2]
    assert app.document.marks.spans.tolist() == [[0, 3], [12, 15]]
    page.usage.show_in_text.click()
    assert "2 places where merge #2 fires" in app.inspect.marks.message.text()
    assert (app.pane.isVisible(), app.pane.textCursor().selectedText()) == (True, "the")


def test_a_link_lifts_the_filter_that_hides_its_row(app):
    app.menu("Merges")
    page = app.window.page("merges")
    page.search.setText("zzz")
    app.settle()
    assert "No merge matches" in page.table.empty_message
    app.inspect.details.token.facts["Made by"].linkActivated.emit("merge:4")
    app.settle()
    assert (page.search.text(), page.table.current_key) == ("", 4)


def test_a_bad_regex_is_explained_in_place(app):
    app.menu("Vocabulary")
    page = app.window.page("vocabulary")
    page.mode.setCurrentText("Regex")
    page.search.setText("(")
    app.settle()
    assert page.table.failed
    assert "not valid" in page.table.empty_message


def test_the_vocabulary_has_kinds_lengths_and_scripts(app):
    app.menu("Vocabulary")
    page = app.window.page("vocabulary")
    assert [row[1:5] for row in rows(page)[-3:]] == [
        ["м", "merged", "2", "Cyrillic"],
        ["‹E4›‹B8›", "partial character", "2", ""],
        ["<|end|>", "special", "7", "Latin"],
    ]
    for column in range(page.table.model().columnCount()):
        page.table.horizontalHeader().setSortIndicator(column, Qt.SortOrder.DescendingOrder)
        app.settle()
        assert len(page.table.rows.keys) == 264
    page.group.setCurrentText("byte")
    app.settle()
    assert page.count.text() == "256 of 264"
