import shutil
from functools import partial
from pathlib import Path

import pytest
from hub_mock import tokenizer_json
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog

from inspector.gui.saving import SaveMenu

from helpers import byte_vocabulary, write, write_gguf


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "out/model", {"tokenizer.json": tokenizer_json(1), "tokenizer_config.json": "{}"})
    return tmp_path / "out/model"


@pytest.fixture
def app(launch, folder):
    app = launch(tokenizer=str(folder))
    app.show("aa")
    return app


def offer(app):
    strip = app.window.reload_offer
    return strip.message.text() if strip.isVisible() else ""


def offer_after(app, change):
    """Make a change on disk, and wait until the window has noticed it and looked."""
    change()
    app.bot.waitUntil(lambda: app.window.reload_offer.busy)
    app.settle()
    return offer(app)


def save_by_renaming(path, text):
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


def press_f5(app):
    app.bot.keyClick(app.window, Qt.Key.Key_F5)
    app.settle()


def test_reload_keeps_the_text_the_page_the_preset_and_the_name(app, folder):
    app.session.open_tokenizer(str(folder), "gpt2", name="Mine")
    app.window.show_page("vocabulary")
    app.settle()
    write(folder, {"tokenizer.json": tokenizer_json(2)})
    press_f5(app)
    assert (app.document.text, app.ids) == ("aa", [2])
    assert (app.session.settings.page, app.session.opened.preset) == ("vocabulary", "gpt2")
    assert app.message == "Reloaded Mine."
    assert not offer(app)


def test_saves_by_renaming_and_in_place_are_noticed_again_and_again(app, folder):
    path = folder / "tokenizer.json"
    for merged_id, save in enumerate([save_by_renaming, save_by_renaming, Path.write_text], 2):
        change = partial(save, path, tokenizer_json(merged_id))
        assert offer_after(app, change) == "On disk, tokenizer.json has changed."
        app.window.reload_offer.reload_button.click()
        app.settle()
        assert (app.ids, offer(app)) == ([merged_id], "")


@pytest.mark.parametrize(
    "name", ["chat_template.jinja", "config.json", "additional_chat_templates/rag.jinja"]
)
def test_a_new_file_with_a_say_is_noticed(app, folder, name):
    assert offer_after(app, lambda: write(folder, {name: "{}"})).endswith(f"{Path(name).name} is new.")


def test_the_offer_goes_when_a_deleted_file_is_back(app, folder):
    config = folder / "tokenizer_config.json"
    assert offer_after(app, config.unlink) == "On disk, tokenizer_config.json was deleted."
    assert not offer_after(app, lambda: config.write_text("{}"))


def test_a_folder_that_is_written_anew_is_still_watched(app, folder):
    assert "was deleted" in offer_after(app, lambda: shutil.rmtree(folder))
    files = {"tokenizer.json": tokenizer_json(2), "tokenizer_config.json": "{}"}
    assert offer_after(app, lambda: write(folder, files)) == "On disk, tokenizer.json has changed."


def test_what_changes_no_byte_of_the_tokenizer_is_no_change(app, folder):
    assert not offer_after(app, (folder / "tokenizer.json").touch)
    assert not offer_after(app, lambda: save_by_renaming(folder / "tokenizer.json", tokenizer_json(1)))
    assert not offer_after(app, lambda: write(folder, {"notes.txt": "", "model.safetensors": ""}))


def test_a_gguf_is_compared_by_its_bytes(launch, tmp_path):
    path = tmp_path / "q4.gguf"

    def write_with(letter):
        write_gguf(path, "gpt2", [*byte_vocabulary(), letter * 2], token_merges=[f"{letter} {letter}"])

    write_with("a")
    app = launch(tokenizer=str(path))
    assert not offer_after(app, path.touch)
    assert "q4.gguf" in offer_after(app, lambda: write_with("b"))


def test_an_ollama_model_changes_with_its_manifest(launch, tmp_path):
    layer = {"mediaType": "application/vnd.ollama.image.json", "name": "tokenizer.json", "digest": "sha256:a"}
    name = "manifests/host/library/tiny/1b"
    manifest = write(tmp_path, {name: {"layers": [layer]}, "blobs/sha256-a": tokenizer_json(4)})
    app = launch(tokenizer=str(manifest))
    assert (app.window.picker.name, offer(app)) == ("tiny:1b", "")
    assert offer_after(app, lambda: write(tmp_path, {name: {"layers": []}})) == "On disk, 1b has changed."


def test_a_dismissed_offer_returns_only_with_a_further_change(app, folder):
    assert offer_after(app, lambda: write(folder, {"tokenizer.json": tokenizer_json(2)}))
    app.window.reload_offer.dismiss_button.click()
    assert not offer_after(app, (folder / "tokenizer.json").touch)
    assert offer_after(app, lambda: write(folder, {"tokenizer.json": tokenizer_json(3)}))


def test_our_own_save_is_no_change(app, folder, choose, monkeypatch):
    choose(folder)
    monkeypatch.setattr("inspector.gui.dialogs.may_replace", lambda *_: True)
    save = app.window.findChild(SaveMenu)
    as_pair = next(action for action in save.actions() if "merges.txt" in action.text())
    assert not offer_after(app, as_pair.trigger)
    assert (folder / "merges.txt").exists()
    assert offer_after(app, lambda: write(folder, {"merges.txt": ""})) == "On disk, merges.txt has changed."


def test_a_failed_reload_keeps_the_tokenizer_and_says_why(app, folder):
    assert offer_after(app, lambda: write(folder, {"tokenizer.json": '{"model": '}))
    press_f5(app)
    assert app.ids == [1]
    assert app.message.startswith("Not reloaded, so the tokenizer is as it was. tokenizer.json")
    assert offer(app)


def test_a_folder_that_is_gone_is_not_looked_for_on_the_hub(hub, launch, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = launch(tokenizer="out/model")
    shutil.rmtree(folder.parent)
    press_f5(app)
    assert "no such file" in app.message
    assert not hub.requests


def test_an_edited_copy_is_not_lost_to_a_reload(app):
    checkpoint = app.session.checkpoint
    app.session.adopt(lambda: checkpoint.with_special_token("<new>"))
    app.settle()
    press_f5(app)
    assert "no files to reload" in app.message
    assert app.session.definition.id_of("<new>") == 2


def test_the_picker_opens_a_pasted_address_once_it_is_entered(hub, app):
    app.menu("Open from the Hub…")
    dialog = app.window.findChild(QInputDialog)
    dialog.setTextValue("https://huggingface.co/owner/model/tree/v2")
    app.settle()
    assert not hub.requests
    dialog.accept()
    app.settle()
    assert (app.window.picker.name, app.ids) == ("owner/model@v2", [3])
