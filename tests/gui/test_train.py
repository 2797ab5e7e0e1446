import multiprocessing

import pytest
from PySide6.QtCore import Qt

import inspector
from inspector.gui import dialogs
from inspector.library import trained
from inspector.training.counts.shard_counts import COUNTING
from inspector.training.counts.source_counter import PREPARING
from inspector.training.run import MERGING

from checkpoints import auto
from helpers import SAMPLES, ids, random_words, write
from tiny_gpt import logits, tiny_model

HINDI = (SAMPLES / "hindi.txt").read_text("utf-8")


@pytest.fixture
def page(app):
    app.menu("Train")
    return app.window.page("train")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return write(tmp_path_factory.mktemp("large"), {"words.txt": random_words(100_000) * 12})


def train(app, page, source, size=400):
    app.drop(source)
    page.options.vocab_size.setValue(size)
    app.bot.mouseClick(page.start_button, Qt.MouseButton.LeftButton)


def pause_in(app, page, phase):
    def pause(progress):
        reached = any(step.phase == phase for step in progress.steps)
        if reached and not page.run.paused and (phase != MERGING or page.run.learned.merges):
            page.run.progressed.disconnect(pause)
            page.progress.pause.click()

    page.run.progressed.connect(pause)
    app.bot.waitUntil(lambda: page.run.paused, timeout=60_000)


def test_a_dropped_folder_becomes_the_current_saved_tokenizer(app, page, tmp_path, choose):
    train(app, page, SAMPLES / "corpus")
    app.settle()
    (folder,) = trained.folders()
    assert app.window.picker.name == folder.name == "corpus-bpe-400"
    assert app.ids == ids(inspector.load(folder), app.document.text)
    assert (
        len(page.progress.views.merges.rows.keys) == len(page.progress.views.frequencies.series[0].y) == 143
    )
    page.progress.size_slider.setValue(300)
    app.settle()
    assert len(app.document.pipeline.vocabulary) == 300
    choose(tmp_path)
    page.progress.save_menu.actions()[0].trigger()
    app.settle()
    assert ids(inspector.load(tmp_path), app.document.text) == app.ids
    app.menu("Merges")
    column = next(
        each for each in app.window.page("merges").table.rows.columns if each.title == "In training"
    )
    assert column.text(0) == str(page.run.learned.merges[0].frequency)


def test_the_preview_follows_the_options(app, page, tmp_path):
    app.drop(write(tmp_path, {"hindi.txt": "किताब"}))
    assert (len(page.preview.pieces.chips), "cuts marks" in page.preview.warnings.text()) == (5, True)
    page.options.split.choose("o200k")
    app.settle()
    assert (len(page.preview.pieces.chips), "cuts marks" in page.preview.warnings.text()) == (1, False)
    page.options.split.choose("")
    page.options.pattern.setText("(")
    assert "not valid" in page.preview.warnings.text()


def test_the_preview_warns_of_a_tokenizer_that_cannot_be_saved(app, page):
    page.options.model.choose("word")
    page.options.split.choose("")
    page.options.pattern.setText(r"\X")
    app.settle()
    assert "not saved in a usual format" in page.preview.warnings.text()


def test_nothing_to_train_on(app, page, tmp_path):
    page.start_button.click()
    assert "nothing to train on" in app.message
    train(app, page, write(tmp_path, {"empty.txt": ""}))
    app.settle()
    assert "The corpus is empty" in page.progress.problem.message.text()


def test_another_encoding_is_offered(app, page, tmp_path):
    train(app, page, write(tmp_path, {"old.txt": b"caf\xe9 caf\xe9"}))
    app.settle()
    assert "byte 3" in page.progress.problem.message.text()
    assert page.corpus.encoding.isVisible()
    page.corpus.encoding.choose("cp1252")
    page.start_button.click()
    app.show("café")
    assert len(app.ids) == 1


def test_pause_then_stop_and_keep(app, page, large):
    train(app, page, large, 500_000)
    pause_in(app, page, MERGING)
    app.bot.wait(300)
    learned = len(page.run.learned.merges)
    app.bot.wait(300)
    assert len(page.run.learned.merges) == learned
    page.progress.stop.click()
    app.settle()
    assert inspector.load(trained.folders()[0]).vocab_size == 257 + learned


def test_cancel_keeps_nothing(app, page, large):
    train(app, page, large, 500_000)
    pause_in(app, page, MERGING)
    page.progress.cancel.click()
    app.settle()
    app.bot.waitUntil(lambda: not multiprocessing.active_children())
    assert (trained.folders(), app.window.picker.name) == ([], "Starter")


@pytest.mark.parametrize("phase", [COUNTING, PREPARING, MERGING])
def test_closing_asks_and_then_ends_cleanly(app, page, large, monkeypatch, phase):
    train(app, page, large, 500_000)
    pause_in(app, page, phase)
    page.progress.pause.click()
    monkeypatch.setattr(dialogs, "ask", lambda *_: None)
    assert not app.window.close()
    monkeypatch.setattr(dialogs, "ask", lambda _parent, _title, _question, *choices: choices[0])
    assert app.window.close()
    assert not multiprocessing.active_children()
    assert len(trained.folders()) == bool(page.run.learned.merges)


def test_a_failed_write_keeps_the_tokenizer_and_closing_asks(app, page, home, monkeypatch):
    (home / "trained").write_text("a file in the folder's place")
    train(app, page, SAMPLES / "corpus")
    app.settle()
    assert "cannot be written" in app.message
    assert len(app.document.pipeline.vocabulary) == 400
    monkeypatch.setattr(dialogs, "ask", lambda *_: None)
    assert not app.window.close()


@pytest.mark.parametrize("model", ["wordpiece", "unigram", "word", "extend"])
def test_the_other_models_train_and_report_each_source(app, page, model):
    app.drop(SAMPLES / "prose.txt")
    page.options.model.choose(model)
    app.drop(SAMPLES / "corpus")
    before = page.corpus.list.item(0).text()
    page.corpus.temperature.setValue(3)
    assert page.corpus.list.item(0).text() != before
    train(app, page, SAMPLES / "corpus")
    app.settle()
    assert app.ids == ids(inspector.load(trained.folders()[0]), app.document.text)
    assert len(page.progress.views.sources.rows.keys) == (5 if model == "extend" else 2)
    assert bool(page.progress.views.likelihood.series) == (model == "unigram")


def test_a_baseline_is_fitted_to_the_text(app):
    app.show("to be or not to be")
    app.menu("Words of the text")
    assert (len(app.ids), len(app.document.pipeline.vocabulary)) == (6, 5)


def test_an_extension_goes_into_the_model_with_a_row_for_each_token(app, page, tmp_path, choose):
    source = tiny_model(tmp_path / "model", tied=False)
    app.session.open_tokenizer(str(source))
    app.settle()
    old_size = app.session.definition.next_id
    assert not page.progress.extension.isVisible()
    page.options.model.choose("extend")
    page.options.new_merges.setValue(80)
    app.drop(SAMPLES / "hindi.txt")
    page.start_button.click()
    app.settle()
    page.progress.size_slider.setValue(old_size + 60)
    app.settle()
    trained_ids = ids(app.session.checkpoint.pipeline, HINDI)

    page.progress.extension.button.click()
    app.settle()
    assert app.session.editing.undo_title == "Extend by 60 merges"
    choose(tmp_path / "out")
    app.save("Save As…")

    assert auto(tmp_path / "out").encode(HINDI) == trained_ids
    assert logits(tmp_path / "out", trained_ids[:8]).shape[-1] == old_size + 60
