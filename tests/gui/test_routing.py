"""Find, Copy, Select All and Export act on what has the focus."""

import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit

from inspector.gui.controls.basics import TabPanel


def named(page, name):
    return next(edit for edit in page.findChildren(QPlainTextEdit) if edit.accessibleName() == name)


@pytest.fixture
def template(app):
    app.window.show_page("chat")
    app.settle()
    edit = named(app.window.page("chat"), "Template")
    next(panel for panel in app.window.findChildren(TabPanel) if panel.isAncestorOf(edit)).show_tab(
        "Template"
    )
    edit.setFocus()
    return edit


def items(app, number):
    """Open a menu of the bar, and return whether each item is enabled, by its title."""
    menu = app.window.menus.actions()[number].menu()
    menu.popup(app.window.pos())
    enabled = {action.text().replace("&", "").split("\t")[0]: action.isEnabled() for action in menu.actions()}
    menu.close()
    app.window.activateWindow()  # Off screen, no window manager does this.
    app.settle()
    return enabled


def test_find_searches_the_template_in_its_editor(app, template):
    template.setPlainText("one two\r\nTwo three two")
    template.go_to_line(1)
    assert "Find in “Template”" in items(app, 1)
    app.press("Ctrl+F")
    app.bot.keyClicks(template.find_bar.field, "two")
    app.settle()
    assert app.session.settings.page == "chat"
    assert template.find_bar.message.text() == "3 matches"
    assert template.selected_range() == (4, 7)
    app.press("Return")
    assert template.selected_range() == (9, 12)
    app.press("F3")
    assert template.selected_range() == (19, 22)
    app.press("Esc")
    assert template.hasFocus()
    assert not template.find_bar.isVisible()
    assert template.text == "one two\r\nTwo three two"


def test_find_in_the_preview_leaves_its_findings_marked(app, template):
    preview = app.window.page("chat").preview
    marks = preview.document.marks
    preview.text.setFocus()
    app.press("Ctrl+F")
    app.bot.keyClicks(preview.text.find_bar.field, "duck")
    app.settle()
    assert preview.text.textCursor().selectedText() == "duck"
    assert preview.document.marks is marks


def test_find_on_a_page_with_nothing_to_search_searches_everything(app):
    app.press("Ctrl+5")
    app.press("Ctrl+F")
    assert app.session.settings.page == "problems"
    assert app.window.command_palette.isVisible()


def test_line_numbers_count_the_texts_own_lines(app, template):
    template.setPlainText("a\r\n" + "long " * 900 + "\nc\nd")
    app.settle()
    assert template.blockCount() > 4
    assert [number for number, _top in template.line_numbers.in_view()] == [1, 2]
    template.go_to_line(4)
    app.settle()
    assert [number for number, _top in template.line_numbers.in_view()] == [3, 4]


def test_export_on_vocabulary_writes_the_vocabulary(app, choose, tmp_path):
    app.press("Ctrl+3")
    choose(tmp_path / "out.csv")
    app.press("Ctrl+E")
    assert (tmp_path / "out.csv").read_text("utf-8").count("\n") > len(app.session.opened.pipeline.vocabulary)


def test_export_names_what_has_the_focus(app):
    assert items(app, 0)["Export “Text”…"]
    app.inspect.show_view("Table")
    table = app.inspect.views["Table"]
    table.setFocus()
    assert items(app, 0)[f"Export “{table.accessibleName()}”…"]
    assert app.window.router.exporter() is table


def test_export_falls_back_to_the_pages_main_thing(app):
    app.press("Ctrl+7")
    page = app.window.page("chat")
    page.editor.role.setFocus()
    assert page.isAncestorOf(app.window.router.exporter())


def test_the_edit_menu_enables_what_the_focus_can_do(app, template):
    preview = app.window.page("chat").preview.text
    preview.setFocus()
    enabled = items(app, 1)
    assert [enabled[title] for title in ("Cut", "Copy", "Paste", "Select All")] == [False, False, False, True]
    app.menu("Select All")
    assert items(app, 1)["Copy"]


def test_keys_that_a_button_cannot_use_go_to_the_main_thing(app):
    app.show("the text")
    app.inspect.whitespace.setFocus()
    app.press("Ctrl+A")
    app.press("Ctrl+C")
    assert QGuiApplication.clipboard().text() == "the text"


def test_the_edit_menu_never_changes_a_text_that_is_not_shown(app):
    app.show("the text")
    QGuiApplication.clipboard().setText("pasted")
    app.press("Ctrl+5")
    assert not items(app, 1)["Paste"]
    app.menu("Paste")
    app.menu("Undo")
    assert app.document.text == "the text"
