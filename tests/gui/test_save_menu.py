"""The window's Save does all that the command does."""

import pytest
from PySide6.QtWidgets import QMessageBox

from inspector.formats.table import WRITABLE

from checkpoints import TEMPLATE, auto, chat_model, contents, gpt2_model, read
from helpers import write
from saving_cases import CASES

WHOLE_FOLDER = "Folder with All Its Files…"


def open_tokenizer(app, source):
    app.session.open_tokenizer(str(source))
    app.settle()


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_window_saves_as_the_command_does(case, app, choose, answer, tmp_path):
    def save(source, target, format):
        open_tokenizer(app, source)
        choose(target)
        answer("Replace")
        app.menu(f"{WRITABLE[format].title}…" if format else WHOLE_FOLDER)
        return " ".join([app.message, *(box.text() for box in app.window.findChildren(QMessageBox))])

    case(tmp_path, save)


def test_nothing_is_replaced_without_leave(app, choose, answer, tmp_path):
    before = contents(gpt2_model(tmp_path))
    choose(tmp_path)
    answer(None)
    app.menu(WHOLE_FOLDER)
    assert contents(tmp_path) == before


def test_a_template_and_a_padding_token_from_the_chat_page_reach_every_file(app, tmp_path):
    folder = chat_model(tmp_path / "model")
    edited = "Hello. " + TEMPLATE
    write(tmp_path, {"model/chat_template.jinja": TEMPLATE, "mine.jinja": edited})
    open_tokenizer(app, folder)
    app.window.show_page("chat")
    templates = app.window.page("chat").templates
    templates.open_file(tmp_path / "mine.jinja")
    templates.tokens.choose(3)
    templates.as_padding.click()
    app.settle()
    templates.put_in.click()
    app.save()

    assert (auto(folder).chat_template, auto(folder).pad_token) == (edited, "<spare>")
    assert read(folder / "tokenizer_config.json")["chat_template"] == edited
    assert read(folder / "special_tokens_map.json")["pad_token"] == "<spare>"
    assert read(folder / "config.json")["pad_token_id"] == 3
    assert read(folder / "generation_config.json")["pad_token_id"] == 3
