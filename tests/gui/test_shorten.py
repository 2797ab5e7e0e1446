import pytest
from PySide6.QtCore import Qt

from inspector.cli import main
from inspector.gui.controls.basics import TabPanel
from inspector.gui.controls.diff_view import DiffView

CASES = [
    (1, '{\n  "<b>": 1.0\n}', '{"<b>":1.0}'),
    (2, '["caf\\u00e9"]', '["café"]'),
    (3, "cafe\u0301", "café"),
    (4, "“it’s”", '"it\'s"'),
    (5, "a   b  \r\n", "a b\r\n"),
    (0, 'a   {"b":  1}', 'a {"b":1}'),
]


@pytest.fixture
def panel(app):
    app.menu("Shorten the Text")
    return app.inspect.shorten


@pytest.mark.parametrize(("row", "text", "expected"), CASES)
def test_a_rewrite_is_shown_applied_and_undone(app, panel, row, text, expected):
    app.show(text)
    before = len(app.ids)
    panel.table.choose(row)
    promised = panel.outcome.text()
    assert "\n- " in panel.difference.toPlainText()
    assert not panel.undo.isEnabled()
    panel.apply.click()
    app.settle()
    assert app.document.text == expected
    assert promised == f"{before} → {len(app.ids)} tokens"
    assert not panel.apply.isEnabled()
    panel.undo.click()
    assert app.document.text == text


def test_markup_stays_text_and_removed_spaces_are_seen(app, panel):
    app.show('{ "<b>": 1 }')
    panel.table.choose(1)
    assert panel.difference.toPlainText() == 'Line 1\n- {·"<b>":·1·}\n+ {"<b>":1}'


def test_an_offer_is_never_applied_to_a_newer_text(app, panel):
    app.show("a   b")
    app.document.replace(0, 0, "new ")
    panel.apply.click()
    assert app.document.text == "new a   b"
    app.settle()
    app.bot.keyClick(panel.table, Qt.Key.Key_Return)
    assert app.document.text == "new a b"


def test_a_pinned_text_is_counted_with_each_tokenizer(app):
    pin = app.inspect.pin
    app.show("the end")
    pin.button.click()
    app.show("the")
    assert pin.message.text() == "Pinned: 2 tokens, 7 characters. Now: 1 token, 1 fewer (-50%)."
    app.session.open_tokenizer("byte")
    app.settle()
    pin.swap.click()
    app.settle()
    assert app.document.text == "the end"
    assert pin.message.text() == "Pinned: 3 tokens, 3 characters. Now: 7 tokens, 4 more (+133%)."
    pin.button.click()
    assert pin.isHidden()


def test_templates_that_differ_are_shown_as_a_diff(app, tmp_path, capsys):
    folder = tmp_path / "other"
    assert main(["convert", "starter", "-o", str(folder)]) == 0
    template = app.session.checkpoint.templates["default"].text
    (folder / "chat_template.jinja").write_text(template.replace("assistant", "model"))
    assert main(["compare", "starter", str(folder)]) == 1
    assert "    +++ other: default\n    @@ " in capsys.readouterr().out
    app.session.comparison_requested.emit(str(folder))
    page = app.window.page("compare")
    page.findChild(TabPanel).show_tab("Are they the same?")
    app.settle()
    view = page.findChild(DiffView)
    assert view.isVisible()
    marked = {(line.sign, run.text) for line in view.lines for run in line.runs if run.changed}
    assert {(sign, text[-5:]) for sign, text in marked} == {("-", "stant"), ("+", "model")}


def test_undo_takes_back_the_rewrite_and_not_a_keystroke(app, panel):
    app.show("a   b")
    panel.apply.click()
    app.document.replace(0, 0, "x")
    assert not panel.undo.isEnabled()
    app.document.replace(0, 1, "")
    panel.undo.click()
    assert app.document.text == "a   b"
