import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from inspector.gui.controls.table import Column, Table
from inspector.gui.startup import PAGES

from helpers import write

Key = Qt.Key
CTRL = Qt.KeyboardModifier.ControlModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier
NAMES = ["part10", "Part2", "=a|b", "zebra"]
SIZES = [1000, -9.5, 20, 3]


def table_of(app, columns, keys):
    table = Table(app.session, "Parts", columns)
    table.setParent(app.window)
    table.resize(500, 400)
    table.show()
    table.setFocus()
    table.show_rows(keys)
    return table


@pytest.fixture
def table(app):
    columns = [
        Column("Name", lambda row: NAMES[row][:3], 100, tip="A name", value=NAMES.__getitem__),
        Column("Size", lambda row: f"{SIZES[row]:,}", 100, tip="A size", number=True),
    ]
    return table_of(app, columns, range(4))


def long_table(app, count):
    column = Column("Rest", lambda row: f"{row * 7 % 1009:,}", 100, tip="A number", number=True)
    return table_of(app, [column], range(count))


def order(table):
    return list(table.rows.keys)


def click(app, table, row, modifier=Qt.KeyboardModifier.NoModifier, button=Qt.MouseButton.LeftButton):
    app.bot.mouseClick(table.viewport(), button, modifier, QPoint(20, table.rowViewportPosition(row) + 5))


def context_menu(table):
    QApplication.sendEvent(
        table.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(), QPoint())
    )
    menu = QApplication.activePopupWidget()
    menu.hide()
    return {action.text().replace("&", "").split("\t")[0]: action for action in menu.actions()}


def read_csv(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_clicks_on_a_title_sort_numbers_up_then_down_then_not_at_all(app, table):
    header = table.horizontalHeader()
    table.choose(2)
    for expected in ([1, 3, 2, 0], [0, 2, 3, 1], [0, 1, 2, 3]):
        app.bot.mouseClick(
            header.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(header.sectionPosition(1) + 30, 8)
        )
        assert order(table) == expected
        assert table.current_key == 2


def test_digits_sort_and_the_order_outlasts_new_rows(app, table):
    app.bot.keyClick(table, "1")
    assert [NAMES[key] for key in order(table)] == ["=a|b", "Part2", "part10", "zebra"]
    table.show_rows(range(3))
    assert order(table) == [2, 1, 0]
    app.bot.keyClick(table, "0")
    assert order(table) == [0, 1, 2]


def test_a_long_table_sorts_in_the_background_and_ties_keep_their_order(app):
    table = long_table(app, 5000)
    table.choose(77)
    table.sort_by(0)
    table.sort_by(0)
    assert order(table) == list(range(5000))
    app.settle()
    assert order(table) == sorted(range(5000), key=lambda row: -(row * 7 % 1009))
    assert (table.current_key, table.selected_keys.tolist()) == (77, [77])


def test_shift_and_ctrl_select_rows_and_the_selection_follows_a_sort(app, table):
    click(app, table, 0)
    click(app, table, 2, SHIFT)
    click(app, table, 1, CTRL)
    click(app, table, 0, button=Qt.MouseButton.RightButton)
    assert table.selected_keys.tolist() == [0, 2]
    table.sort_by(1)
    app.bot.keyClick(table, Key.Key_C, CTRL)
    assert QApplication.clipboard().text() == "Name\tSize\n'=a|b\t20\npart10\t1000\n"


def test_keys_select_among_a_million_rows(app):
    table = long_table(app, 1_000_000)
    app.bot.keyClick(table, Key.Key_End)
    app.bot.keyClick(table, Key.Key_Up, SHIFT)
    assert table.selected_keys.tolist() == [999_998, 999_999]
    app.bot.keyClick(table, Key.Key_A, CTRL)
    assert np.array_equal(table.selected_keys, np.arange(1_000_000))


@pytest.mark.parametrize(
    ("item", "name", "line"),
    [
        ("CSV", "a.csv", "part10,1000"),
        ("Markdown", "a.md", r"| =a\|b | 20 |"),
        ("LaTeX", "a.tex", r"part10 & 1,000 \\"),
        ("CSV", "a.tex", r"Part2 & -9.5 \\"),
    ],
)
def test_the_context_menu_exports_whole_values_by_the_names_ending(
    app, table, choose, tmp_path, item, name, line
):
    choose(tmp_path / name)
    context_menu(table)[f"Export as {item}…"].trigger()
    app.settle()
    assert line in (tmp_path / name).read_text("utf-8").splitlines()
    assert "Exported 4 rows" in app.message


def test_an_export_refuses_an_unknown_ending_and_the_rows_own_file(app, table, choose, tmp_path):
    source = write(tmp_path, {"rows.csv": "mine"})
    table.inputs = lambda: [source]
    for path, message in ((tmp_path / "a.xlsx", "End it in .csv"), (source, "is also an input")):
        choose(path)
        table.export()
        app.settle()
        assert message in app.message
    assert source.read_text() == "mine"
    assert not (tmp_path / "a.xlsx").exists()


def test_a_long_export_keeps_its_rows_when_the_order_changes(app, choose, tmp_path):
    table = long_table(app, 3000)
    choose(tmp_path / "a.csv")
    table.export()
    table.sort_by(0)
    app.settle()
    assert read_csv(tmp_path / "a.csv")[1:] == [[str(row * 7 % 1009)] for row in range(3000)]


def test_a_long_export_that_is_stopped_or_outdated_writes_nothing_and_says_so(app, choose, tmp_path):
    table = long_table(app, 3000)
    choose(tmp_path / "a.csv")
    for interrupt, message in (
        (lambda: app.bot.keyClick(table, Key.Key_Escape), "Stopped"),
        (lambda: table.show_rows(range(5)), "The table changed"),
    ):
        table.export()
        interrupt()
        app.settle()
        assert message in app.message
        assert not (tmp_path / "a.csv").exists()


def test_every_table_explains_sorts_and_exports_its_columns(app, choose, tmp_path):
    app.show("the end of the story")
    exported = 0
    for name in PAGES:
        app.session.page_requested.emit(name)
        app.settle()
        for table in app.window.page(name).findChildren(Table):
            keys = sorted(order(table))
            for section, column in table.shown_columns.items():
                tip = table.model().headerData(
                    section, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole
                )
                assert len(column.tip) > len(column.title)
                assert column.tip.split()[0].split("'")[0] in tip
                if 0 < len(keys) < 1000:
                    table.sort_by(section)
            app.settle()
            if 0 < len(keys) < 1000 and len(table.rows.keys):
                choose(tmp_path / f"{exported}.tex")
                table.export()
                app.settle()
                assert (tmp_path / f"{exported}.tex").read_text("utf-8").count(" \\\\\n") == len(
                    order(table)
                ) + 1
                exported += 1
    assert exported >= 3


def test_compare_copies_all_its_rows(launch):
    app = launch(page="compare")
    page = app.window.page("compare")
    page.panel.show_tab("Trade-off")
    app.show("the end")
    app.bot.keyClick(page.trade_off.table, Key.Key_A, CTRL)
    app.bot.keyClick(page.trade_off.table, Key.Key_C, CTRL)
    header, *rows = QApplication.clipboard().text().splitlines()
    assert header.startswith("Tokenizer\tVocabulary V")
    assert len(rows) == len(page.trade_off.costs) > 1


def test_the_sorted_token_table_still_shares_the_texts_selection(launch):
    app = launch(tokenizer="byte")
    app.inspect.show_view("Table")
    app.show("cadb")
    table = app.inspect.views["Table"]
    click(app, table, 1)
    app.bot.keyClick(table, Key.Key_Down, SHIFT)
    assert app.pane.textCursor().selectedText() == "ad"
    app.bot.keyClick(table, "2")
    app.settle()
    assert (order(table), table.selected_keys.tolist()) == ([1, 3, 0, 2], [1, 2])
    click(app, table, 1)
    assert app.pane.textCursor().selectedText() == "b"
    app.bot.keyClick(table, Key.Key_C, CTRL)
    assert QApplication.clipboard().text().splitlines()[1] == f"4\tb\t{app.ids[3]}\t3–4\t0x62"
