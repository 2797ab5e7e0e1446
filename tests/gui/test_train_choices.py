"""The Train page's sources, held-out files and trainers of many languages or words."""

import pytest

from inspector.library import trained

from helpers import SAMPLES

CORPUS = SAMPLES / "corpus"


@pytest.fixture
def page(app):
    app.menu("Train")
    page = app.window.page("train")
    app.drop(CORPUS)
    page.options.vocab_size.setValue(400)
    app.settle()
    return page


def train(app, page):
    page.start_button.click()
    app.settle()


def test_a_chosen_split_outlives_a_change_of_model(page):
    options = page.options
    options.model.choose("wordpiece")
    assert (options.split.value, options.split_note.isVisible()) == ("bert", True)
    options.split.choose("llama3")
    assert not options.split_note.isVisible()
    options.model.choose("bpe")
    assert options.split.value == "llama3"
    assert "Your split is kept" in options.split_note.text()


def test_a_folder_opens_into_sources_that_a_temperature_acts_on(app, page):
    page.corpus.temperature.setValue(5)
    app.settle()
    assert "temperature has no effect" in page.preview.warnings.text()
    page.corpus.each_as_source.click()
    app.settle()
    assert page.corpus.sources == tuple(map(str, sorted(CORPUS.iterdir())))
    assert "no effect" not in page.preview.warnings.text()
    assert not page.corpus.each_as_source.isVisible()
    assert page.run_name.placeholderText() == "corpus-bpe-400"


def test_a_parity_run_plots_each_language_and_comes_back(app, page):
    options = page.options
    options.model.choose("parity-bpe")
    options.parity.parallel.choose([CORPUS])
    options.parity.global_merges.setValue(10)
    options.held_out_files.choose([SAMPLES / "prose.txt"])
    train(app, page)
    chart = page.progress.views.costs
    curves = {series.name: series.y.tolist() for series in chart.series}
    assert chart.isVisible()
    assert list(curves) == ["bread", "lighthouse", "words"]
    assert page.run.learned.corpus_counts.held_out.bytes == (SAMPLES / "prose.txt").stat().st_size

    options.parity.parallel.clear.click()
    options.held_out_files.clear.click()
    options.model.choose("bpe")
    page.run.reopen(trained.folders()[0])
    app.settle()
    assert {series.name: series.y.tolist() for series in chart.series} == curves
    assert (options.model.value, options.parity.parallel.paths) == ("parity-bpe", (str(CORPUS),))
    assert options.held_out_files.paths == (str(SAMPLES / "prose.txt"),)


def test_the_slider_takes_superbpe_back_before_its_transition(app, page):
    page.options.model.choose("superbpe")
    page.options.superwords.transition.setValue(320)
    train(app, page)
    assert "cross spaces after the first 320 tokens" in page.progress.summary.text()
    assert app.document.pipeline.definition.pre_tokenizers[0].pattern.is_loose
    page.progress.size_slider.setValue(320)
    app.settle()
    assert "ordinary BPE" in page.progress.summary.text()
    assert app.document.pipeline.definition.pre_tokenizers[0].pattern.name == "o200k"
