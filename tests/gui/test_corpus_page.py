"""The Corpus page, and what other pages show of an audit."""

import csv

import pytest
import safetensors.numpy
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import inspector
from inspector.editing import edits

from checkpoints import INPUT, chat_model, table
from helpers import write

TEXTS = {
    "eng/a.txt": "the people of the world\nsay antidisestablishmentarianism, the end",
    "eng/rows.jsonl": '{"text": "one"}\n{"text": "in the <b> world"}',
    "rus/a.txt": "мир и свобода",
}


@pytest.fixture
def corpus(tmp_path):
    write(tmp_path / "corpus", TEXTS)
    return tmp_path / "corpus"


@pytest.fixture
def lossy(tmp_path):
    return str(write(tmp_path, {"bert/vocab.txt": "[PAD]\n[UNK]\n[CLS]\n[SEP]\nthe\n##s\na\n"}))


def opened_on(launch, corpus, **request):
    app = launch(page="corpus", **request)
    app.drop(corpus)
    return app, app.window.page("corpus")


def show_tab(app, page, title):
    page.panel.show_tab(title)
    app.settle()


def cells(view):
    return [[column.text(int(key)) for column in view.shown_columns.values()] for key in view.rows.keys]


def test_the_page_has_the_figures_of_the_function(launch, corpus, tmp_path, choose):
    app, page = opened_on(launch, corpus)
    expected = inspector.audit("starter", corpus)
    choose(tmp_path / "out.csv")
    page.figures.table.export()
    app.settle()
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["Row"], float(row["Fertility"])) for row in rows] == [
        (each["row"], each["fertility"]) for each in expected.figures
    ]
    worst = expected.summary["worst"]["fertility"]
    assert cells(page.figures.summary)[2][2:] == [f"{worst:.2f}", expected.summary["worst_row"]["fertility"]]
    assert page.figures.chart.plot.title == "Fertility"
    page.by_folder.choose(True)
    app.settle()
    assert [row[0] for row in cells(page.figures.table)] == ["eng", "rus"]


def test_an_export_cannot_replace_a_file_of_the_corpus(launch, tmp_path, choose):
    path = write(tmp_path, {"rows.csv": "text\nthe end of it\n"})
    app, page = opened_on(launch, path)
    choose(path)
    page.figures.table.export()
    app.settle()
    assert (path.read_text(), "rows.csv" in app.message) == ("text\nthe end of it\n", True)


def test_a_token_leads_to_its_places_by_file(launch, corpus):
    app, page = opened_on(launch, corpus)
    show_tab(app, page, "Tokens")
    assert cells(page.tokens.table)[0][1:3] == ["·the", "3"]
    assert [(row[0], row[2], row[3][:6]) for row in cells(page.places.table)] == [
        ("eng/a.txt:1", "·the", "·world"),
        ("eng/a.txt:2", "·the", "·end"),
        ("eng/rows.jsonl #2", "·the", "·<b>·w"),
    ]
    page.places.file.setCurrentText("1 in eng/rows.jsonl")
    assert [row[1] for row in cells(page.places.table)] == ["in"]
    page.tokens.which.choose(False)
    app.settle()
    assert list(page.tokens.table.rows.keys) == page.audit.unused.tolist()
    assert "does not occur" in page.places.table.empty_message
    token = page.tokens.table.current_key
    QTest.keyClick(page.tokens.table, Qt.Key.Key_Return)
    app.settle()
    assert app.window.page("vocabulary").table.current_key == token


def test_a_listed_or_a_typed_word_leads_to_its_places(launch, corpus):
    app, page = opened_on(launch, corpus)
    show_tab(app, page, "Words")
    word, count, tokens, _, split = cells(page.words.table)[0]
    assert (word, count, float(tokens)) == ("antidisestablishmentarianism,", "1", split.count("│") + 1)
    assert [row[2] for row in cells(page.places.table)] == [word]
    app.press("Ctrl+F")
    QTest.keyClicks(page.words.search, "world")
    app.settle()
    assert page.places.file.currentText() == "2 places in 2 files"
    page.words.search.setText("worl")
    app.settle()
    assert page.places.table.empty_message == "It does not occur in the corpus."


def test_lost_text_is_shown_wherever_a_figure_is(launch, corpus, lossy):
    app, page = opened_on(launch, corpus / "rus", tokenizer=lossy)
    assert "84.6% lost" in page.headline.text()
    assert "flatters" in page.figures.notes.text()
    show_tab(app, page, "Characters")
    assert cells(page.characters.table)[0][:3] == ["и", "2", "Cyrillic"]
    assert [row[1] for row in cells(page.places.table)] == ["м", "мир·"]

    app.window.show_page("inspect")
    app.show("the мир")
    assert app.window.status.figures.text().startswith("42.9% lost")
    app.window.show_page("compare")
    compare = app.window.page("compare")
    compare.tokenizer_list.add("byte")
    app.settle()
    assert "2 tokens with 42.9% lost" in compare.text.counts.text()
    app.drop(corpus)
    assert cells(compare.files.table)[2] == ["rus/a.txt", "1.00", "84.62%", "★ 8.00"]
    assert [row[0] for row in cells(compare.files.summary)][:2] == ["Mean", "Worst"]


def test_the_counts_show_on_vocabulary_and_merges_until_the_tokenizer_changes(launch, corpus):
    app, page = opened_on(launch, corpus)
    the = app.session.opened.pipeline.vocabulary.id_of["Ġthe"]
    for name in ("merges", "vocabulary"):
        app.window.show_page(name)
        browser = app.window.page(name)
        titles = [column.title for column in browser.table.rows.columns]
        browser.table.sort_by(titles.index("In corpus"))
        app.settle()
        first = int(browser.table.rows.keys[0])
        counts = [
            browser.table.rows.columns[titles.index("In corpus")].exact(int(key))
            for key in browser.table.rows.keys[:50]
        ]
        assert counts == sorted(counts, reverse=True)
        assert counts[0] >= 3
    assert first == the
    browser.to_corpus.click()
    app.settle()
    assert (page.isVisible(), page.tokens.table.current_key, len(page.places.table.rows.keys)) == (
        True,
        the,
        3,
    )
    app.window.show_page("vocabulary")
    app.session.open_tokenizer("byte")
    app.settle()
    assert "In corpus" not in [column.title for column in browser.table.shown_columns.values()]
    assert page.audit is None
    app.window.show_page("corpus")
    app.settle()
    assert page.audit.whole.tokens == page.audit.whole.bytes


def test_the_empty_the_failed_and_the_cancelled_state(launch, tmp_path):
    app = launch(page="corpus")
    page = app.window.page("corpus")
    assert page.message.isVisible()
    assert page.message.text().startswith("Choose or drop files")
    app.drop(write(tmp_path, {"old.txt": "café".encode("cp1252")}))
    assert "old.txt: byte 3 is not valid" in page.message.text()
    page.sources.encoding.choose("cp1252")
    assert page.progress.isVisible()
    page.cancel.click()
    app.settle()
    assert (page.audit, page.progress.isVisible(), "cancelled" in page.message.text()) == (None, False, True)
    page.again.click()
    app.settle()
    assert page.audit.whole.characters == 4


def test_the_slider_says_what_pruning_then_does(launch, corpus):
    app, page = opened_on(launch, corpus)
    before = page.audit.whole.tokens
    show_tab(app, page, "Prune")
    pruning = page.pruning
    assert pruning.added.text() == "0 tokens added (+0.0%)"
    pruning.slider.setValue(280)
    pruning.width_box.setValue(10)
    pruning.untied.setChecked(True)
    assert pruning.saved.text() == "322,080 parameters saved (16,104 × 10 × 2)"
    added = int(pruning.added.text().split()[0])
    pruning.prune.click()
    app.settle()
    assert (len(page.audit.vocabulary), page.audit.whole.tokens) == (280, before + added)
    assert added > 0
    app.session.editing.undo()
    app.settle()
    assert page.audit.whole.tokens == before


def test_the_width_comes_from_the_weights_and_an_edit_keeps_the_audit(launch, corpus, tmp_path):
    rows = table(rows=310)
    folder = chat_model(tmp_path / "model")
    write(folder, {"model.safetensors": safetensors.numpy.save({INPUT: rows, "lm_head.weight": rows + 1})})
    app, page = opened_on(launch, corpus, tokenizer=str(folder))
    show_tab(app, page, "Prune")
    assert (page.pruning.width_box.value(), page.pruning.untied.isChecked()) == (rows.shape[1], True)
    audit = page.audit
    app.session.editing.apply([edits.SetTemplate("{{ messages }}")])
    app.settle()
    assert page.audit is audit


def test_an_address_that_is_cleared_and_entered_again_is_used(launch, corpus):
    app, page = opened_on(launch, corpus)
    page.sources.cluster.link.click()
    field = page.sources.cluster.field
    for _ in range(2):
        QTest.keyClicks(field, "no address")
        QTest.keyClick(field, Qt.Key.Key_Return)
        app.settle()
        assert page.audit is None
        field.clear()
        app.drop(corpus)
        assert page.audit.corpus.scheduler == ""
