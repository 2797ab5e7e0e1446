import pytest
from PySide6.QtCore import Qt

from helpers import byte_vocabulary, write

# Columns of the Merges page.
RANK = 0
RESULT = 3
USES = 5


@pytest.fixture
def app(launch, tmp_path):
    vocab = byte_vocabulary("th", "the", "Ġthe", "in", "Ġin", "Ð¼", "ä¸", "<|end|>")
    merges = "t h\nth e\nĠ the\ni n\nĠ in\nÐ ¼\nä ¸"
    app = launch(tokenizer=str(write(tmp_path, {"vocab.json": vocab, "merges.txt": merges})))
    app.show("the myth of the sea")
    return app


@pytest.fixture
def merges(app):
    app.menu("Merges")
    return app.window.page("merges")


@pytest.fixture
def vocabulary(app):
    app.menu("Vocabulary")
    return app.window.page("vocabulary")


def rows(page):
    """Return the text of every cell, as a screen reader gets it."""
    model = page.table.model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())]
        for row in range(model.rowCount())
    ]


def test_the_table_model_is_sound(merges, qtmodeltester):
    qtmodeltester.check(merges.table.model())


def test_merges_are_listed_in_either_spelling(merges):
    assert rows(merges)[2] == ["3", "·", "the", "·the", "258", "1", "", "", "20 74 68 65"]
    merges.spelled.click()
    assert rows(merges)[2][RESULT] == "Ġthe"


def test_a_filter_an_order_and_a_search_apply_together(app, merges):
    merges.only_used.click()
    merges.table.horizontalHeader().setSortIndicator(USES, Qt.SortOrder.AscendingOrder)
    app.settle()
    assert [(row[RANK], row[USES]) for row in rows(merges)] == [("3", "1"), ("2", "2"), ("1", "3")]
    app.bot.keyClicks(merges.search, "the")
    app.settle()
    assert merges.count.text() == "2 of 7"
    assert merges.table.current_key == 1


def test_a_merge_shows_its_tree_the_merges_built_on_it_and_its_places(app):
    app.session.merge_requested.emit(1)
    app.settle()
    page = app.window.page("merges")
    assert page.isVisible()
    assert [node.label for node in page.details.tree.canvas.nodes] == ["the", "th", "e", "t", "h"]
    assert page.usage.later.rows.keys.tolist() == [2]
    assert len(page.usage.places.rows.keys) == 2


def test_a_merge_leads_to_its_first_place_in_the_text(app):
    app.session.merge_requested.emit(1)
    app.settle()
    app.window.page("merges").usage.show_in_text.click()
    assert "2 places where merge #2 is used" in app.inspect.marks.message.text()
    assert app.document.marks.spans.tolist() == [[0, 3], [12, 15]]
    assert app.pane.isVisible()
    assert app.pane.textCursor().selectedText() == "the"


def test_a_link_lifts_the_filter_that_hides_its_row(app, merges):
    merges.search.setText("zzz")
    app.settle()
    assert "No merge matches" in merges.table.empty_message
    app.inspect.details.token.facts["Made by"].linkActivated.emit("merge:4")
    app.settle()
    assert merges.search.text() == ""
    assert merges.table.current_key == 4


def test_a_bad_regex_is_explained_in_place(app, vocabulary):
    vocabulary.mode.setCurrentText("Regex")
    vocabulary.search.setText("(")
    app.settle()
    assert vocabulary.table.failed
    assert "not valid" in vocabulary.table.empty_message


def test_the_vocabulary_has_kinds_lengths_and_scripts(vocabulary):
    assert [row[1:5] for row in rows(vocabulary)[-3:]] == [
        ["м", "merged", "2", "Cyrillic"],
        ["‹E4›‹B8›", "partial character", "2", ""],
        ["<|end|>", "special", "7", "Latin"],
    ]


def test_the_vocabulary_is_filtered_by_kind(app, vocabulary):
    vocabulary.group.setCurrentText("byte")
    app.settle()
    assert vocabulary.count.text() == "256 of 264"


def test_the_vocabulary_sorts_by_every_column(app, vocabulary):
    for column in range(vocabulary.table.model().columnCount()):
        vocabulary.table.horizontalHeader().setSortIndicator(column, Qt.SortOrder.DescendingOrder)
        app.settle()
        assert len(vocabulary.table.rows.keys) == 264


def test_export_writes_the_rows_that_are_listed(app, choose, tmp_path):
    for name, last_line in (
        ("merges", "3,·,the,·the,258,1,0x20746865"),
        ("vocabulary", "258,·the,merged,4,Latin,1,0x20746865"),
    ):
        app.session.page_requested.emit(name)
        page = app.window.page(name)
        page.only_used.click()
        app.settle()
        choose(tmp_path / f"{name}.csv")
        page.export()
        app.settle()
        _, *lines = (tmp_path / f"{name}.csv").read_text("utf-8").splitlines()
        assert (len(lines), lines[-1]) == (len(rows(page)), last_line)


def test_every_option_has_a_tooltip(vocabulary):
    for box in (vocabulary.mode, vocabulary.group, vocabulary.order):
        assert all(box.itemData(index, Qt.ItemDataRole.ToolTipRole) for index in range(1, box.count()))
    assert all(option.toolTip() for option in (vocabulary.search, vocabulary.only_used, vocabulary.spelled))


def test_looking_at_a_token_leaves_no_banner_on_inspect(app):
    app.session.token_requested.emit(257)
    app.settle()
    assert len(app.window.page("vocabulary").usage.places.rows.keys) == 1
    app.session.page_requested.emit("inspect")
    app.settle()
    assert not app.inspect.marks.isVisible()


def test_the_places_fill_the_panel_and_show_the_whole_match(launch):
    app = launch(tokenizer="word")
    app.show("एक अधिकार " * 60)
    app.session.open_tokenizer("word")
    app.settle()
    app.session.token_requested.emit(app.ids[2])
    app.settle()
    places = app.window.page("vocabulary").usage.places
    assert places.rowAt(places.viewport().height() - 1) > 8
    assert places.columnWidth(1) >= places.cells.width_needed(places.rows.columns[1], 0)
