import json

import pytest
from PySide6.QtWidgets import QLabel
from tokenizers import Tokenizer, models

from inspector.gui.controls.diff_view import DiffView
from inspector.gui.tokens.chips import Chips

TOKENS = ["a", "b", "ab", "мир", "42", "aя", "<s>", "</s>", "<|end|>"]


def words(section):
    return [label.text() for label in section.content.findChildren(QLabel)]


@pytest.fixture
def folder(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({token: i for i, token in enumerate(TOKENS)}, unk_token="a"))
    tokenizer.add_special_tokens(TOKENS[-3:])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    config = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": "<b>{{ messages }} old"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    (tmp_path / "generation_config.json").write_text('{"eos_token_id": [8, 99]}')
    (tmp_path / "chat_template.jinja").write_text("<b>{{ messages }} new")
    (tmp_path / "vocab.txt").write_text("a")
    (tmp_path / "model.safetensors").write_bytes(bytes(2000))
    return tmp_path


@pytest.fixture
def app(launch, folder):
    return launch(tokenizer=str(folder), page="summary")


@pytest.fixture
def page(app):
    return app.window.page("summary")


def test_each_file_has_its_size_and_its_use(page):
    _, *cells = words(page.files)
    rows = {cells[i]: cells[i + 1 : i + 3] for i in range(0, len(cells), 3)}
    assert rows["generation_config.json"] == ["25 bytes", "Read: stop tokens"]
    assert rows["vocab.txt"] == ["1 byte", "Not used: tokenizer.json is open instead"]
    assert rows["model.safetensors"] == ["2 KB", "Not used: weights"]


def test_roles_lead_to_their_tokens(app, page):
    chips = [each.chips[0] for each in page.roles.content.findChildren(Chips)]
    assert [chip.text for chip in chips] == ["<s>", "</s>", "a"]
    with app.bot.waitSignal(app.session.token_requested) as requested:
        chips[1].clicked()
    assert requested.args == [7]


def test_stop_tokens_have_reasons(page):
    assert words(page.stops) == [
        "ID 8 · eos_token_id in generation_config.json",
        "ID 99 is not in the vocabulary",
        "eos_token_id in generation_config.json",
        "ID 7 · only for programs that stop at EOS: no config lists it",
    ]


def test_the_vocabulary_is_counted_by_script_and_length(page):
    counted = page.vocabulary.composition
    assert counted.by_script == {
        "Latin": 3,
        "Special and added": 3,
        "Cyrillic": 1,
        "Digits, signs, spaces": 1,
        "Mixed scripts": 1,
    }
    assert counted.top_scripts(3) == {"Latin": 3, "Special and added": 3, "3 others": 3}
    assert counted.by_length == {"1": 2, "2": 2, "3": 1, "4": 0, "5": 0, "6": 1}


def test_a_template_that_lost_is_shown_as_a_diff(page):
    view = page.template.content.findChild(DiffView)
    assert view.toPlainText().endswith("- <b>{{ messages }} old\n+ <b>{{ messages }} new")
    assert [run.text for line in view.lines for run in line.runs if run.changed] == ["old", "new"]


def test_problems_lead_to_their_page(app, page):
    assert "warning" in words(page.problems)[0]
    page.problems.link.click()
    assert app.session.settings.page == "problems"


def test_the_page_follows_the_tokenizer(app, page):
    app.session.open_tokenizer("starter")
    app.settle()
    assert words(page.template)[0].endswith("of Jinja, built into the Starter.")
    assert sum(page.vocabulary.composition.by_script.values()) == len(app.session.opened.pipeline.vocabulary)


@pytest.mark.parametrize(("item", "word"), [("By Script…", "Cyrillic"), ("By Length…", "length in bytes")])
def test_each_chart_is_saved_as_a_figure(app, tmp_path, choose, item, word):
    app.menu(item)
    choose(tmp_path / "figure.svg")
    app.save_figure()
    assert word in (tmp_path / "figure.svg").read_text("utf-8")
