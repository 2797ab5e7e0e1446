import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog

import inspector
from inspector.chat.conversations import Conversation

from checkpoints import TEMPLATE, chat_model
from helpers import ids, write

ROW = {"messages": [{"role": "user", "content": "Say <|im_end|>"}, {"role": "assistant", "content": "No."}]}


@pytest.fixture
def page(app):
    app.menu("Chat")
    return app.window.page("chat")


def codes(page):
    return [finding.code for finding in page.findings.findings]


def test_the_first_launch_shows_a_sound_example_in_the_starters_template(page):
    assert codes(page) == []
    assert page.preview.prompt.template.source == "built into the Starter"


def test_the_preview_follows_typing(app, page):
    page.editor.table.choose(1)
    app.bot.keyClicks(page.editor.content, "So: ")
    app.settle()
    assert "user\nSo: What" in page.preview.text.toPlainText()


def test_tokens_are_coloured_by_origin_or_by_loss_mask(page):
    assert set(page.preview.document.looks.colours.tolist()) == {-1, 0, 2, 3}
    page.preview.colouring.choose("mask")
    assert (page.preview.document.looks.colours >= 0).tolist() == page.preview.prompt.mask.tolist()


def test_messages_are_added_moved_and_removed(app, page):
    app.menu("Tool call")
    page.editor.up.click()
    page.editor.table.choose(0)
    page.editor.remove.click()
    app.settle()
    has_calls = [bool(message.get("tool_calls")) for message in page.editor.conversation.messages]
    assert has_calls == [False, True, False]


def test_the_json_tab_catches_up_with_changes_to_the_messages(app, page):
    app.menu("Tool call")
    page.left.show_tab("JSON")
    assert json.loads(page.editor.json.text)["messages"] == page.editor.conversation.messages


def paste_row(app, page):
    page.left.show_tab("JSON")
    page.editor.json.setPlainText(json.dumps(ROW))
    app.settle()


def test_a_pasted_row_shows_its_finding_in_place(app, page):
    paste_row(app, page)
    row = page.findings.visualItemRect(page.findings.item(codes(page).index("control-in-content")))
    app.bot.mouseClick(page.findings.viewport(), Qt.MouseButton.LeftButton, pos=row.topLeft() + QPoint(9, 9))
    assert page.preview.text.textCursor().selectedText() == "<|im_end|>"


def test_content_as_plain_text_clears_the_finding_of_a_control_token(app, page):
    paste_row(app, page)
    assert "control-in-content" in codes(page)
    page.plain_content.click()
    app.settle()
    assert codes(page) == []


def type_template(app, page, text):
    page.left.show_tab("Template")
    page.templates.edit.setPlainText(text)
    app.settle()


def test_an_error_in_the_template_points_to_its_line(app, page):
    type_template(app, page, "a\n{% if %}")
    assert "line 2" in page.preview.stale.message.text()
    (marked,) = page.templates.edit.extraSelections()
    assert marked.cursor.selectedText() == "{% if %}"


def test_the_preview_is_kept_as_stale_until_the_template_is_mended(app, page):
    before = page.preview.document.text
    type_template(app, page, "a\n{% if %}")
    assert "stale" in page.preview.stale.message.text()
    assert page.preview.document.text == before
    type_template(app, page, "ok")
    assert not page.preview.stale.isVisible()
    assert page.preview.document.text == "ok"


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
    page.templates.put_in.click()
    app.save("Save As…")
    copy = inspector.load(tmp_path / "copy")
    assert ids(copy, inspector.render_chat(copy, []).text) == [16384]


def test_a_file_is_stepped_through_and_leads_to_the_whole_set(app, page, tmp_path):
    rows = [json.dumps({"messages": [{"role": "user", "content": "a " * length}]}) for length in (1, 200)]
    app.drop(write(tmp_path, {"d.jsonl": "\n".join([rows[0], "{bad", rows[1], json.dumps(ROW)])}))
    page.row.setValue(4)
    app.settle()
    assert page.editor.conversation.messages == ROW["messages"]
    page.templates.choice.setCurrentText("Built in: Llama 3")
    page.whole_set.click()
    app.settle()
    data = app.window.page("data")
    assert data.isVisible()
    assert (data.counts.counts["All rows"], data.counts.counts["bad-row"]) == (4, 1)
    assert "<|start_header_id|>" in data.row.sides[0].document.text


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
    assert len(page.editor.conversation.messages) == 1
    assert page.budget.budget.spare >= 0


def test_another_token_can_become_the_padding(app, page):
    page.templates.tokens.choose(app.session.definition.id_of("<|im_end|>"))
    page.templates.as_padding.click()
    app.settle()
    assert "pad-is-eos" in codes(page)


def test_the_last_message_is_continued_or_answered_but_never_both(app, page):
    page.generation_prompt.setChecked(True)
    app.bot.keyClick(page.continue_final, Qt.Key.Key_Space)
    app.settle()
    assert page.preview.text.toPlainText().endswith("Mostly brown.")
    assert codes(page) == []
    assert not page.generation_prompt.isChecked()
    page.left.show_tab("JSON")
    assert json.loads(page.editor.json.text)["continue_final_message"] is True
    page.generation_prompt.setChecked(True)
    app.settle()
    assert not page.continue_final.isChecked()
    assert page.preview.prompt.text.endswith("assistant\n")


def test_a_template_is_chosen_by_name_or_by_an_empty_list_of_tools(app, page, tmp_path):
    named = [{"name": name, "template": name} for name in ("default", "tool_use", "rag")]
    app.drop(chat_model(tmp_path, chat_template=named))
    app.menu("Chat")
    assert page.preview.prompt.text == "default"
    page.left.show_tab("Tools")
    app.bot.keyClicks(page.editor.tools, "[]")
    app.settle()
    assert page.preview.prompt.text == page.templates.template.text == "tool_use"
    choice = page.templates.choice
    choice.setCurrentIndex(choice.findText("rag", Qt.MatchFlag.MatchStartsWith))
    app.settle()
    assert page.preview.prompt.text == "rag"


def test_a_template_that_autotokenizer_ignores_is_marked(app, page, tmp_path):
    assert not page.preview.ignored.isVisible()
    write(chat_model(tmp_path, chat_template=None), {"chat_template.json": {"chat_template": TEMPLATE}})
    app.drop(tmp_path)
    app.menu("Chat")
    assert page.preview.ignored.isVisible()
    assert "chat_template.json: `AutoTokenizer` ignores" in page.preview.ignored.message.text()
