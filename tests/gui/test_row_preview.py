import pytest

from helpers import write

TABLE = "code,description\nA0,first one\nA1,second one\n"


def shown(preview):
    table = preview.table.rows
    return {column.title: [column.text(key) for key in table.keys] for column in table.columns}


@pytest.fixture(params=["batch", "train"])
def opened(request, launch, tmp_path):
    """Give a function that drops a file on a page, and returns the app and the page's choice of files."""

    def drop(name, content):
        app = launch(page=request.param)
        page = app.window.page(request.param)
        app.drop(write(tmp_path, {name: content}))
        return app, page.sources if request.param == "batch" else page.corpus

    return drop


def test_the_first_rows_are_shown_and_a_title_chooses_the_field(opened):
    app, chooser = opened("a.csv", TABLE)
    assert shown(chooser.preview) == {"description": ["first one", "second one"], "code": ["A0", "A1"]}
    chooser.preview.table.horizontalHeader().sectionClicked.emit(1)
    app.settle()
    assert chooser.corpus().field == "code"
    assert list(shown(chooser.preview)) == ["code", "description"]


def test_the_header_can_be_turned_off(opened):
    app, chooser = opened("a.csv", TABLE)
    chooser.preview.header.click()
    app.settle()
    assert not chooser.corpus().header
    assert shown(chooser.preview)["column 2"] == ["description", "first one", "second one"]


def test_two_readings_bring_up_the_choice_of_a_field(opened):
    _, chooser = opened("a.csv", "review\nGood, cheap\nBad, slow\n")
    assert chooser.field.isVisible()


def test_plain_text_has_no_preview(opened):
    _, chooser = opened("a.txt", TABLE)
    assert not chooser.preview.isVisible()
