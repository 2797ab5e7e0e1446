"""Editing in the window: the controls, undo, the questions before edits are lost, and saving."""

import threading

import gguf
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QWidget

from inspector.editing import saving
from inspector.editing.edits import AddStop, SetPaddingSide, SetRole
from inspector.gui.editing.token_chooser import TokenChooser
from inspector.progress import Progress

from checkpoints import GGUF_TOKENS, auto, chat_model, contents, gguf_model, patch, read

CONTROL = Qt.KeyboardModifier.ControlModifier
PAD_WITH_SPARE = SetRole("pad", "<spare>")


@pytest.fixture
def folder(tmp_path):
    return chat_model(tmp_path / "model")


@pytest.fixture
def app(launch, folder):
    return launch(tokenizer=folder, page="summary")


def edit(app, *edits):
    app.session.editing.apply(edits)
    app.settle()


def padding(app):
    return app.session.checkpoint.roles.get("pad")


def control(app, name):
    widgets = app.window.findChildren(QWidget)
    return next(each for each in widgets if each.accessibleName() == name and each.isVisible())


def press(app, name):
    control(app, name).click()
    app.settle()


def choose_token(app, query):
    """Enter is pressed at once, before the search has its result."""
    chooser = next(each for each in app.window.findChildren(TokenChooser) if each.isVisible())
    chooser.search.setText(query)
    app.bot.keyClick(chooser.search, Qt.Key.Key_Return)
    app.settle()


def type_line(app, text):
    dialog = next(each for each in app.window.findChildren(QInputDialog) if each.isVisible())
    dialog.setTextValue(text)
    dialog.accept()
    app.settle()


def test_summary_edits_roles_stops_and_settings(app, folder):
    patch(folder / "tokenizer.json", truncation={"max_length": 2, "strategy": "LongestFirst", "stride": 0})
    app.menu("Reload")
    press(app, "Change the padding token")
    choose_token(app, "spare")
    press(app, "Add a stop token")
    choose_token(app, "<|endoftext|>")
    press(app, "BOS before")
    press(app, "Clear the stored truncation")
    control(app, "Pad").choose("left")
    app.save()
    theirs = auto(folder)
    assert (theirs.pad_token, theirs.padding_side) == ("<spare>", "left")
    assert theirs("a")["input_ids"][0] == theirs.bos_token_id
    assert sorted(read(folder / "generation_config.json")["eos_token_id"]) == [0, 2]
    assert read(folder / "tokenizer.json")["truncation"] is None

    press(app, "No longer stop at ID 0")
    press(app, "Clear the padding token")
    app.save()
    assert auto(folder).pad_token is None
    assert read(folder / "generation_config.json")["eos_token_id"] in (2, [2])


def test_summary_adds_flags_and_removes_a_token(app, folder):
    section = app.window.page("summary").added_tokens
    app.menu("A Special Token…")
    type_line(app, "<new>")
    section.table.choose(320)
    section.flags_menu.aboutToShow.emit()
    app.menu("lstrip: takes the spaces to its left")
    assert section.table.current_key == 320
    app.save()
    assert auto(folder).added_tokens_decoder[320].lstrip
    press(app, "Remove the chosen token")
    app.save()
    assert len(auto(folder)) == 320


def test_summary_edits_a_ggufs_split_and_types(launch, tmp_path):
    path = gguf_model(tmp_path / "model.gguf")
    app = launch(tokenizer=path, page="summary")
    press(app, "Change the split name")
    type_line(app, "qwen2")
    press(app, "Change a token's type")
    choose_token(app, "<spare>")
    type_line(app, "user_defined")
    app.save()
    fields = gguf.GGUFReader(path).fields
    assert fields["tokenizer.ggml.pre"].contents() == "qwen2"
    types = fields["tokenizer.ggml.token_type"].contents()
    assert types[GGUF_TOKENS.index("<spare>")] == gguf.TokenType.USER_DEFINED


def test_f2_renames_and_the_vocabulary_keeps_its_place(app):
    page = app.window.page("vocabulary")
    page.reveal(3)
    app.settle()
    page.table.verticalScrollBar().setValue(2)
    app.bot.keyClick(page.table, Qt.Key.Key_F2)
    type_line(app, "<tool>")
    assert (page.table.current_key, page.table.verticalScrollBar().value()) == (3, 2)
    assert page.token_text(3) == "<tool>"
    app.show("<tool>")
    assert app.ids == [3]

    page.table.choose(300)
    page.rename.click()
    assert "ordinary text" in app.message


def test_edits_run_in_order_and_a_refused_one_changes_nothing(app):
    for each in (SetRole("pad", "<|im_start|>"), PAD_WITH_SPARE):
        app.session.editing.apply([each])
    app.settle()
    assert padding(app) == "<spare>"
    checkpoint = app.session.checkpoint
    edit(app, SetPaddingSide("left"), AddStop("<nothing>"))
    assert "is no token" in app.message
    assert app.session.checkpoint is checkpoint


def test_undo_names_the_edit_and_leaves_the_key_to_a_focused_editor(app):
    edit(app, PAD_WITH_SPARE)
    assert "not saved" in app.window.windowTitle()
    menu = app.window.menus.actions()[1].menu()
    menu.aboutToShow.emit()
    assert menu.actions()[0].text().startswith('&Undo: Make "<spare>" the padding token')
    menu.aboutToHide.emit()

    app.window.show_page("inspect")
    app.show("")
    app.pane.setFocus()
    app.bot.keyClicks(app.pane, "a")
    app.bot.keyClick(app.pane, Qt.Key.Key_Z, CONTROL)
    app.settle()
    assert (app.document.text, padding(app)) == ("", "<spare>")

    app.window.show_page("summary")
    app.bot.keyClick(app.window.focusWidget(), Qt.Key.Key_Z, CONTROL)
    app.settle()
    assert padding(app) == "<|endoftext|>"
    assert "not saved" not in app.window.windowTitle()
    assert not app.window.header.unsaved.save.isVisible()
    app.window.header.unsaved.redo.click()
    app.settle()
    assert padding(app) == "<spare>"
    assert app.window.header.unsaved.save.isVisible()


def test_every_way_of_leaving_asks_first(app, folder, answer):
    checkpoint = app.session.checkpoint
    edit(app, PAD_WITH_SPARE)
    ways = [
        app.window.close,
        lambda: app.menu("Reload"),
        app.window.reload_offer.reload_button.click,
        lambda: app.drop(folder),
        lambda: app.session.open_tokenizer("starter"),
        lambda: app.session.adopt(lambda: checkpoint),
    ]
    for leave in ways:
        asked = answer(None)
        leave()
        app.settle()
        assert len(asked) == 1
        assert app.window.isVisible()
        assert padding(app) == "<spare>"

    answer("Discard")
    app.menu("Reload")
    assert padding(app) == "<|endoftext|>"
    assert not app.session.editing.undo_title


def test_the_window_closes_after_the_save_that_it_asked_for(app, folder, answer):
    edit(app, PAD_WITH_SPARE)
    answer("Save…")
    app.window.close()
    app.settle()
    assert app.window.isVisible()
    app.save_dialog.save.click()
    app.settle()
    assert not app.window.isVisible()
    assert auto(folder).pad_token == "<spare>"


def test_save_shows_the_difference_and_the_findings_before_it_writes(app, folder):
    before = contents(folder)
    edit(app, SetRole("pad", "<|im_end|>"))
    app.menu("Save…")
    dialog = app.save_dialog
    assert "pad-is-eos" in dialog.new.text()
    assert (
        'tokenizer_config.json · pad_token\n- "<|endoftext|>"\n+ "<|im_end|>"'
        in dialog.difference.toPlainText()
    )
    dialog.file.choose("config.json")
    assert dialog.difference.toPlainText().splitlines() == ["config.json · pad_token_id", "- 0", "+ 2"]
    dialog.cancel.click()
    assert contents(folder) == before


def test_restoring_the_backup_undoes_a_save(app, folder, answer):
    before = contents(folder)
    app.menu("Restore the Backup…")
    assert "has no backup" in app.message
    edit(app, PAD_WITH_SPARE)
    app.save()
    assert contents(folder) != before
    answer("Restore")
    app.menu("Restore the Backup…")
    assert contents(folder) == before
    assert padding(app) == "<|endoftext|>"


@pytest.mark.parametrize("during_review", [False, True])
def test_a_change_on_disk_is_never_overwritten(app, folder, choose, tmp_path, during_review):
    edit(app, PAD_WITH_SPARE)
    if during_review:
        app.menu("Save…")
    patch(folder / "config.json", theirs=1)
    theirs = contents(folder)
    if not during_review:
        app.menu("Save…")
    app.save_dialog.save.click()
    app.settle()
    assert "has changed config.json" in app.save_dialog.problem.message.text()
    assert contents(folder) == theirs

    choose(tmp_path / "copy")
    app.save_dialog.elsewhere.click()
    app.settle()
    app.save_dialog.save.click()
    app.settle()
    assert auto(tmp_path / "copy").pad_token == "<spare>"
    assert app.session.opened.source == str(tmp_path / "copy")
    assert not app.session.editing.is_modified
    assert contents(folder) == theirs


def test_an_edit_leaves_the_offer_to_reload_standing(app, folder):
    edit(app, PAD_WITH_SPARE)
    patch(folder / "generation_config.json", theirs=1)
    app.bot.waitUntil(app.window.reload_offer.isVisible)
    edit(app, SetPaddingSide("left"))
    assert app.window.reload_offer.message.text() == "On disk, generation_config.json has changed."


def test_what_cannot_be_saved_in_place_says_why_and_is_saved_as_a_copy(launch, answer, choose, tmp_path):
    app = launch()
    edit(app, SetPaddingSide("left"))
    asked = answer("Save As…")
    choose(tmp_path / "copy")
    app.save()
    assert "has no files of its own" in asked[0]
    assert auto(tmp_path / "copy").padding_side == "left"
    assert app.window.windowTitle() == "copy – Token Inspector"


def test_a_cancelled_save_keeps_the_files_and_the_edits(app, folder, monkeypatch):
    def slowly(planned):
        yield Progress("Copying", 0, 1)
        may_go_on.wait(30)
        yield Progress("Copying", 1, 1)
        return (yield from carry_out(planned))

    may_go_on = threading.Event()
    carry_out = saving.carry_out
    monkeypatch.setattr(saving, "carry_out", slowly)
    before = contents(folder)
    edit(app, PAD_WITH_SPARE)
    app.menu("Save…")
    app.save_dialog.save.click()
    app.save_dialog.cancel.click()
    may_go_on.set()
    app.settle()
    assert "cancelled" in app.message
    assert app.save_dialog is None
    assert contents(folder) == before
    assert app.session.editing.is_modified


def test_another_format_is_not_saved_under_unsaved_edits(app, folder, choose):
    before = contents(folder)
    edit(app, PAD_WITH_SPARE)
    choose(folder)
    app.menu("Folder with All Its Files…")
    assert "Save the edits first" in app.message
    assert contents(folder) == before
