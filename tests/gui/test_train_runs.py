"""Naming runs on the Train page, and finding them again."""

import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QComboBox, QInputDialog, QLineEdit, QScrollArea

from inspector.editing.edits import AddStop, SetRole
from inspector.editing.surgery import AddToken
from inspector.gui import dialogs
from inspector.library import trained

from checkpoints import auto, chat_model, contents, gguf_model
from helpers import SAMPLES

RELEASED = Path(__file__).parents[1] / "released" / "864adf0"


def open_page(app):
    app.window.show_page("train")
    app.settle()
    return app.window.page("train")


@pytest.fixture
def page(app):
    return open_page(app)


def train(app, page, name=""):
    app.drop(SAMPLES / "corpus")
    page.options.vocab_size.setValue(400)
    page.run_name.setText(name)
    page.start_button.click()
    app.settle()


def names():
    return sorted(folder.name for folder in trained.folders())


def curves(page):
    views = page.progress.views
    charts = (views.compression, views.frequencies, views.likelihood)
    return [(series.x.tolist(), series.y.tolist()) for chart in charts for series in chart.series]


def pick(app, page, name):
    page.progress.picker.runs.setCurrentText(name)
    app.settle()


def rename(app, page, name):
    page.progress.picker.rename.trigger()
    dialog = next(each for each in page.findChildren(QInputDialog) if each.isVisible())
    dialog.setTextValue(name)
    dialog.accept()
    app.settle()


def test_default_names_tell_models_apart_and_choosing_one_brings_it_back(app, page):
    seen = {}
    for model in ("bpe", "unigram"):
        page.options.model.choose(model)
        train(app, page)
        seen[page.run.name] = (model, curves(page))
    assert names() == ["corpus-bpe-400", "corpus-unigram-400"]
    for name, expected in seen.items():
        pick(app, page, name)
        assert (page.options.model.value, curves(page)) == expected
    pick(app, page, "corpus-bpe-400")
    assert app.window.picker.name == "corpus-unigram-400"
    page.progress.picker.use.trigger()
    app.settle()
    assert app.window.picker.name == "corpus-bpe-400"


def test_a_named_run_comes_back_after_a_restart(launch):
    app = launch()
    page = open_page(app)
    page.options.split.choose("")
    page.options.digits.choose(3)
    page.options.lowercase.setChecked(True)
    page.options.longest.setValue(9)
    page.options.characters.setText("€")
    train(app, page, "Türkçe & co")
    before = (page.options.options(1), page.corpus.corpus(), curves(page), page.progress.summary.text())
    assert app.window.close()

    app = launch()
    page = open_page(app)
    assert page.progress.picker.runs.currentText() == "Türkçe & co"
    assert (
        page.options.options(1),
        page.corpus.corpus(),
        curves(page),
        page.progress.summary.text(),
    ) == before
    assert curves(page)
    page.progress.size_slider.setValue(300)
    page.progress.keep.click()
    app.settle()
    assert names() == ["Türkçe & co", "Türkçe & co-300"]
    assert len(app.document.pipeline.vocabulary) == 300


def test_a_run_is_renamed_and_deleted(app, page, monkeypatch):
    train(app, page, "first")
    page.run_name.setText("FIRST")
    page.start_button.click()
    assert "already" in app.message
    assert not page.run.active

    rename(app, page, "../outside")
    assert "cannot hold" in app.message
    rename(app, page, "second")
    assert names() == [app.window.picker.name] == [page.progress.picker.runs.currentText()] == ["second"]
    assert [Path(source).name for source in app.session.settings.recent_tokenizers] == ["second"]

    monkeypatch.setattr(dialogs, "ask", lambda *_: None)
    page.progress.picker.delete.trigger()
    app.settle()
    assert names() == ["second"]
    monkeypatch.setattr(dialogs, "ask", lambda *_: "Delete")
    page.progress.picker.delete.trigger()
    app.settle()
    assert (names(), curves(page), app.window.picker.name) == ([], [], "Starter")
    assert app.session.settings.recent_tokenizers == []


def test_a_released_run_is_shown_and_a_damaged_one_is_explained(app):
    for name in ("old", "damaged"):
        shutil.copytree(RELEASED / "trained", trained.root() / name)
    (trained.root() / "damaged" / "training.json").write_text('{"version": 1}')
    page = open_page(app)
    pick(app, page, "damaged")
    assert "training.json is damaged" in page.progress.problem.message.text()
    assert page.progress.picker.delete.isEnabled()
    pick(app, page, "old")
    assert page.progress.problem.isHidden()
    assert (page.options.split.value, page.options.unicode_form.value) == ("llama3", "nfkc")
    assert page.progress.views.frequencies.series[0].y[:3].tolist() == [134, 117, 89]


def test_an_export_does_not_replace_the_corpus(app, page, choose, tmp_path):
    corpus = tmp_path / "rows.csv"
    corpus.write_text("text\nlow lower lowest\n")
    app.drop(corpus)
    train(app, page)
    choose(corpus)
    page.progress.views.merges.export()
    app.settle()
    assert "also an input" in app.message
    assert corpus.read_text() == "text\nlow lower lowest\n"


def test_every_option_has_a_tooltip(page):
    for kind in (QComboBox, QAbstractSpinBox, QLineEdit, QCheckBox):
        for field in page.findChildren(kind):
            assert field.toolTip() or isinstance(field.parent(), QAbstractSpinBox), field.accessibleName()


def test_a_small_window_has_room_for_a_chart_and_no_message_covers_start(app, page):
    def place(widget):
        return QRect(widget.mapTo(app.window, QPoint()), widget.size())

    app.window.resize(1000, 650)
    train(app, page)
    views = page.progress.views
    assert not page.progress.findChildren(QScrollArea)
    assert views.compression.height() >= 220
    views.tabs.setCurrentIndex(1)
    assert (views.compression.isVisible(), views.frequencies.isVisible()) == (False, True)
    views.tabs.setCurrentIndex(2)
    assert views.sources.isVisible()
    app.session.told.emit("A long message. " * 20)
    assert not place(app.window.message).intersects(place(page.start_button))

    app.window.resize(1440, 900)
    app.settle()
    assert all(
        view.isVisible() for view in (views.compression, views.frequencies, views.sources, views.merges)
    )


def test_a_trained_tokenizer_gets_a_role_before_it_is_exported(app, page, choose, tmp_path):
    train(app, page, "first")
    app.menu("Give It Roles and a Template First…")
    assert app.session.settings.page == "summary"
    app.session.editing.apply([AddToken("<end>"), SetRole("eos", "<end>")])
    choose(tmp_path / "ready")
    app.save("Save As…")
    assert auto(tmp_path / "ready").eos_token == "<end>"


def test_nothing_can_be_exported_or_used_until_a_run_has_ended(app, page):
    before = app.session.checkpoint
    actions = [each for each in page.progress.save_menu.actions() if not each.isSeparator()]
    assert not any(each.isEnabled() for each in actions)
    page.run.use(0)
    app.settle()
    assert app.session.checkpoint is before
    train(app, page)
    assert all(each.isEnabled() for each in actions)


@pytest.mark.parametrize("new_tokens", [0, 20])
@pytest.mark.parametrize("is_gguf", [True, False])
def test_an_edited_extension_keeps_its_tokens_and_is_never_saved_over_its_base(
    app, page, tmp_path, monkeypatch, is_gguf, new_tokens
):
    folder = tmp_path / "base"
    folder.mkdir()
    base = gguf_model(folder / "model.gguf") if is_gguf else chat_model(folder)
    app.session.open_tokenizer(str(base))
    app.settle()
    before, base_size = contents(folder), len(app.session.checkpoint.pipeline.vocabulary)
    page.take_files([SAMPLES / "hindi.txt"])
    page.options.model.choose("extend")
    page.options.new_merges.setValue(20)
    page.start_button.click()
    app.settle()
    page.progress.size_slider.setValue(base_size + new_tokens)
    app.settle()
    app.session.editing.apply([AddStop(70)])
    app.settle()

    monkeypatch.setattr(dialogs, "ask", lambda *question: question[-1])
    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path / "copy")
    app.save()
    assert contents(folder) == before
    assert len(auto(tmp_path / "copy")) == base_size + new_tokens
