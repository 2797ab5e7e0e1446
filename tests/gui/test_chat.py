import json

import pytest
from PySide6.QtWidgets import QInputDialog

import inspector
from inspector.chat.conversations import Conversation

from helpers import ids, write

ROW = {"messages": [{"role": "user", "content": "Say <|im_end|>"}, {"role": "assistant", "content": "No."}]}


@pytest.fixture
def page(app):
    app.menu("Chat")
    return app.window.page("chat")


def codes(page):
    return [finding.code for finding in page.findings.findings]


def test_it_works_at_first_launch_and_follows_typing(app, page):
    assert (codes(page), page.preview.prompt.template.source) == ([], "built into the Starter")
    page.editor.table.choose(1)
    app.bot.keyClicks(page.editor.content, "So: ")
    app.settle()
    assert "user\nSo: What" in page.preview.text.toPlainText()
    assert set(page.preview.document.looks.colours.tolist()) == {-1, 0, 1, 2}
    page.preview.colouring.choose("mask")
    assert (page.preview.document.looks.colours >= 0).tolist() == page.preview.prompt.mask.tolist()


def test_messages_are_added_moved_and_removed(app, page):
    app.menu("Tool call")
    page.editor.up.click()
    page.editor.table.choose(0)
    page.editor.remove.click()
    app.settle()
    assert [bool(message.get("tool_calls")) for message in page.editor.conversation.messages] == [
        False,
        True,
        False,
    ]
    page.left.show_tab("JSON")
    assert json.loads(page.editor.json.text)["messages"] == page.editor.conversation.messages


def test_a_pasted_row_shows_its_finding_in_place(app, page):
    page.left.show_tab("JSON")
    page.editor.json.setPlainText(json.dumps(ROW))
    app.settle()
    page.findings.setCurrentRow(codes(page).index("control-in-content"))
    assert page.preview.text.textCursor().selectedText() == "<|im_end|>"
    page.plain_content.click()
    app.settle()
    assert codes(page) == []


def test_an_error_points_to_its_line_and_the_preview_stays(app, page):
    page.left.show_tab("Template")
    before = page.preview.document.text
    page.templates.edit.setPlainText("a\n{% if %}")
    app.settle()
    assert all(words in page.preview.stale.message.text() for words in ("line 2", "stale"))
    (marked,) = page.templates.edit.extraSelections()
    assert (page.preview.document.text, marked.cursor.selectedText()) == (
        before,
        "{% if %}",
    )
    page.templates.edit.setPlainText("ok")
    app.settle()
    assert (page.preview.stale.isVisible(), page.preview.document.text) == (False, "ok")


def test_a_token_is_added_to_a_copy_and_saved(app, page, tmp_path, choose):
    app.drop(write(tmp_path, {"t.jinja": "<|new|>"}))
    assert "marker-splits" in codes(page)
    page.templates.add_token.click()
    dialog = page.findChild(QInputDialog)
    dialog.setTextValue("<|new|>")
    dialog.accept()
    app.settle()
    assert page.preview.prompt.encoding.ids.tolist() == [16384]
    choose(tmp_path / "copy")
    page.templates.save_copy.actions()[0].trigger()
    app.settle()
    copy = inspector.load(tmp_path / "copy")
    assert ids(copy, inspector.render_chat(copy, []).text) == [16384]


def test_a_data_set_is_checked_and_a_row_opened(app, page, tmp_path):
    rows = [json.dumps({"messages": [{"role": "user", "content": "a " * length}]}) for length in (1, 200)]
    app.drop(write(tmp_path, {"d.jsonl": "\n".join([rows[0], "{bad", rows[1], json.dumps(ROW)])}))
    page.budget.size_box.setValue(100)
    page.below.show_tab("Data set")
    page.dataset.check.click()
    app.settle()
    assert page.dataset.table.rows.keys.tolist() == [1, 2, 3]
    assert page.dataset.lengths.series[0].y.sum() == 3
    page.dataset.table.choose(3)
    app.settle()
    assert page.editor.conversation.messages == ROW["messages"]


def test_the_conversation_is_kept_between_runs(launch):
    first = launch(page="chat")
    first.window.page("chat").editor.content.setPlainText("kept\u00a0\r\n")
    first.window.close()
    assert "kept\u00a0\r\n" in launch().window.page("chat").preview.document.text


def test_the_budgets_advice_can_be_applied(app, page):
    page.editor.set(
        Conversation([{"role": role, "content": "a " * 30} for role in ("user", "assistant", "user")])
    )
    page.budget.size_box.setValue(50)
    app.settle()
    page.budget.drop.click()
    app.settle()
    assert (len(page.editor.conversation.messages), page.budget.budget.spare >= 0) == (1, True)


def test_another_token_can_become_the_padding(app, page):
    page.templates.tokens.choose(app.session.definition.id_of("<|im_end|>"))
    page.templates.as_padding.click()
    app.settle()
    assert "pad-is-eos" in codes(page)
