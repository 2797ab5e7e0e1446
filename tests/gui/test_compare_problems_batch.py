import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from inspector.editing.edits import SetRole

from helpers import byte_vocabulary, write


def test_the_status_bar_leads_to_a_problem_and_that_to_its_merge(app, tmp_path):
    assert app.window.status.problems.text() == "✓ No problems"
    app.drop(write(tmp_path, {"merges.txt": "t h\nth e\nt h"}))
    assert app.window.status.problems.text() == "⚠ 1 problem"
    app.window.status.problems.click()
    page = app.window.page("problems")
    app.bot.keyClick(page.list, Qt.Key.Key_Return)
    app.settle()
    assert (app.session.settings.page, app.window.page("merges").table.current_key) == ("merges", 2)


def test_a_file_that_does_not_open_is_checked_all_the_same(launch, tmp_path):
    path = write(tmp_path, {"merges.txt": "t h\nqq x\nzz x", "vocab.json": byte_vocabulary("th")})
    app = launch(tokenizer=str(path), page="problems")
    page = app.window.page("problems")
    assert (app.window.picker.name, page.list.findings[0].code, len(page.cases.rows.keys)) == (
        "Starter",
        "merge-unknown-token",
        2,
    )
    app.session.checker.show_open()
    assert page.list.findings == []


def test_compare_jumps_between_differences_and_names_their_cause(launch, tmp_path):
    app = launch(tokenizer=str(write(tmp_path, {"a/merges.txt": "o x\nb ox"})), page="compare")
    page = app.window.page("compare")
    assert "Add a tokenizer" in page.text.lanes.empty_message
    app.drop(write(tmp_path, {"b/merges.txt": "o x"}).parent)
    app.show("ox box a box")
    for place in ((3, 6), (9, 12), (3, 6)):
        page.text.next.click()
        app.settle()
        assert (app.document.selection.start, app.document.selection.end) == place
    assert page.text.cause.text().startswith("Merges:")
    app.bot.mouseMove(page.text.lanes.viewport(), dict(page.text.lanes.places())[0].center().toPoint())
    assert (page.text.lanes.hover, app.document.hover) == (0, 0)
    page.panel.show_tab("Are they the same?")
    app.settle()
    page.sameness.text.linkActivated.emit("0")
    assert (app.document.text, page.panel.current) == ("box", "Text")
    app.window.close()
    assert [each.name for each in launch().window.page("compare").tokenizer_list.checkpoints] == [
        "a",
        "b",
    ]


def test_compare_tells_an_edit_from_its_source(launch, chat_folder):
    app = launch(tokenizer=str(chat_folder), page="compare")
    app.show("the")
    app.session.editing.apply([SetRole("pad", "<spare>")])
    app.drop(chat_folder)
    page = app.window.page("compare")
    assert page.text.comparison.names == [f"Edited {chat_folder.name}", chat_folder.name]
    app.session.editing.undo()
    app.settle()
    assert not any("Edited" in name for name in page.text.comparison.names)


def test_compare_on_files_exports_its_table_and_chart(launch, tmp_path, choose):
    app = launch(page="compare")
    page = app.window.page("compare")
    page.tokenizer_list.add("byte")
    app.drop(write(tmp_path, {"texts/eng.txt": "the end", "texts/fra.txt": "é".encode("cp1252")}).parent)
    assert "fra.txt: byte 0 is not valid" in page.files.table.empty_message
    page.files.sources.encoding.choose("cp1252")
    app.settle()
    assert [column.text(0) for column in page.files.table.rows.columns] == ["eng.txt", "★ 1.00", "3.50"]
    for name, button in (("a.csv", page.files.save_table), ("a.png", page.files.chart.export_button)):
        choose(tmp_path / name)
        button.click()
        app.settle()
    app.save_figure()
    assert (
        len((tmp_path / "a.csv").read_bytes().splitlines()),
        QImage(str(tmp_path / "a.png")).isNull(),
    ) == (5, False)
    page.panel.show_tab("Trade-off")
    app.show("the end")
    assert [cost.length for cost in page.trade_off.costs] == [2, 7, 7, 7, 2]


def test_batch_shows_waste_and_errors_and_exports_what_it_shows(launch, tmp_path, choose):
    app = launch(page="batch")
    page = app.window.page("batch")
    page.form.length.setValue(3)
    app.show("the end\nthe")
    assert "The overlap must be" in page.grid.empty_message
    page.form.mode.choose("pad")
    page.form.unit.choose("line")
    app.settle()
    assert page.summary.text() == "2 rows of 3 tokens: 3 in all, and 50.0% wasted on padding."
    app.bot.keyClick(page.grid, Qt.Key.Key_End)
    assert "<|pad|>" in page.cell.text()
    choose(tmp_path / "a.npy")
    app.menu("IDs as .npy…")
    assert np.array_equal(np.load(tmp_path / "a.npy"), [row.ids for row in page.grid.sheet.rows])


@pytest.mark.parametrize("export", ["table", "trade-off"])
@pytest.mark.parametrize("target", ["other/merges.txt", "texts/eng.txt"])
def test_compare_exports_nothing_over_its_inputs(launch, tmp_path, choose, export, target):
    files = {"other/merges.txt": "o x", "texts/eng.txt": "the end"}
    write(tmp_path, files)
    app = launch(page="compare")
    page = app.window.page("compare")
    app.drop(tmp_path / "other")
    if export == "trade-off":
        app.drop(tmp_path / "texts/eng.txt")
        page.panel.show_tab("Trade-off")
        app.settle()
    else:
        app.drop(tmp_path / "texts")
    choose(tmp_path / target)
    buttons = {
        "table": page.files.save_table,
        "trade-off": page.trade_off.save,
    }
    buttons[export].click()
    app.settle()
    assert "is also an input" in app.message
    assert (tmp_path / target).read_text() == files[target]


def test_batch_exports_nothing_over_the_open_text(launch, tmp_path, choose):
    text = write(tmp_path, {"a.jsonl": '{"text": "the end"}'})
    app = launch(page="batch")
    app.session.open_text(text)
    app.settle()
    choose(text)
    app.menu("JSON Lines, with chunks' offsets…")
    assert "is also an input" in app.message
    assert text.read_text() == '{"text": "the end"}'
