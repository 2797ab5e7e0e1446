"""Exporting charts and token views from the window, as the programs that read the files see them."""

import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from PySide6.QtGui import QImage

from inspector.gui.controls.chart import Chart
from inspector.gui.tokens.ladder import Ladder
from inspector.gui.tokens.merge_tree import MergeTree

from helpers import SAMPLES, write

CORPUS = {"texts/eng.txt": "the end", "texts/zho.txt": "你好世界"}


def texts(path):
    return [each.text for each in ElementTree.parse(path).findall(".//{*}text")]


@pytest.fixture
def save(tmp_path, choose):
    def save(app, name="figure.svg"):
        choose(tmp_path / name)
        app.save_figure()
        return tmp_path / name

    return save


def compare_page(app):
    app.window.show_page("compare")
    page = app.window.page("compare")
    page.tokenizer_list.add("byte")
    app.settle()
    return page


def files_view(app, tmp_path):
    page = compare_page(app)
    app.drop(write(tmp_path, CORPUS).parent)
    return page.files


def shown_page(app, name):
    app.window.show_page(name)
    app.settle()
    return app.window.page(name)


def trained_chart(app, _tmp_path):
    page = shown_page(app, "train")
    app.drop(SAMPLES / "prose.txt")
    page.start()
    app.settle()
    chart = next(each for each in page.findChildren(Chart) if each.plot.title == "Bytes per token")
    app.bot.waitUntil(lambda: not chart.plot.is_empty)
    return chart


# Each view, and a word that its figure must have.
VIEWS = {
    "text": (lambda app, _: app.pane, "the"),
    "cards": (lambda app, _: app.inspect.views["Cards"], "74 68 65"),
    "ladder": (lambda app, _: app.inspect.findChild(Ladder), "start"),
    "tree": (lambda app, _: app.inspect.findChild(MergeTree), "Merge tree of the"),
    "lanes": (lambda app, _: compare_page(app).text.lanes, "other boundaries"),
    "files": (files_view, "tokens per word"),
    "batch": (lambda app, _: shown_page(app, "batch").grid, "padding"),
    "chat": (lambda app, _: shown_page(app, "chat").preview, "the template"),
    "budget": (lambda app, _: shown_page(app, "chat").budget, "Context window of"),
    "train": (trained_chart, "vocabulary size"),
}


@pytest.mark.parametrize("name", VIEWS)
def test_each_view_is_saved_in_the_format_of_the_ending(launch, tmp_path, save, name):
    app = launch(theme="dark")
    app.show("the end")
    find_view, word = VIEWS[name]
    view = find_view(app, tmp_path)
    for ending in ("svg", "PDF", "png"):
        view.export()
        save(app, f"figure.{ending}")
    assert word in "".join(texts(tmp_path / "figure.svg"))
    assert "<image" not in (tmp_path / "figure.svg").read_text("utf-8")
    pdf = (tmp_path / "figure.PDF").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert b"/ToUnicode" in pdf
    assert b"/Subtype /Image" not in pdf
    picture = QImage(str(tmp_path / "figure.png"))
    margin = [(x, y) for x in range(picture.width()) for y in (30, picture.height() - 30)]
    assert {picture.pixelColor(x, y).name() for x, y in margin} == {"#ffffff"}


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
def test_a_reader_finds_the_text_in_a_pdf(app, save):
    app.show("the <b>end</b> & more")
    app.menu("Figure of the Text…")
    found = subprocess.run(["pdftotext", save(app, "a.pdf"), "-"], capture_output=True, text=True, check=True)
    assert "the <b>end</b> & more" in found.stdout


def test_a_users_text_stays_text(app, save):
    app.show('</text><a href="x">&amp;\x00\uffff\udcff')
    app.menu("Figure of the Text…")
    app.figure_dialog.fields["Title"].setText("</title>]]>&\x01\uffff")
    path = save(app)
    assert '</text><a href="x">&amp;' in "".join(texts(path))
    assert ElementTree.parse(path).find("{*}title").text == "</title>]]>&‹U+0001›‹U+FFFF›"


def test_words_are_kept_whole_for_shaping_and_say_their_direction(launch, save):
    app = launch(tokenizer="byte")
    app.show("مرحبا\nकिताब\n世界")
    app.menu("Figure of the Text…")
    runs = {each.text: each.get("direction") for each in ElementTree.parse(save(app)).findall(".//{*}text")}
    assert [runs[word] for word in ("مرحبا", "किताब", "世界")] == ["rtl", None, None]


def test_a_figure_says_which_tokens_it_has(launch, save):
    app = launch(tokenizer="byte")
    app.show("abc " * 500)
    app.menu("Figure of the Cards…")
    assert "Tokens 1 to 1,000 of 2,000." in texts(save(app))
    app.document.select_range(1, 3)
    app.menu("Figure of the Text…")
    assert texts(save(app))[1:] == ["b", "c", "Tokens 2 to 3 of 2,000."]


def test_a_loss_mask_is_shown_by_underlines_as_well_as_by_colour(app, save):
    preview = shown_page(app, "chat").preview
    preview.colouring.choose("mask")
    preview.export()
    path = save(app)
    assert {"trained on", "not trained on", "stop token"} <= set(texts(path))
    underlines = ElementTree.parse(path).findall(".//{*}rect[@height='2']")
    assert len(underlines) == preview.prompt.mask.sum() + 1  # The legend has one too.


def test_the_dialog_previews_and_saves_the_edits(app, tmp_path, save):
    files_view(app, tmp_path).chart.export_button.click()
    dialog = app.figure_dialog
    app.bot.waitUntil(lambda: not dialog.preview.pixmap().isNull())
    before = dialog.preview.pixmap().toImage()
    for field, text in {"Title": "Mine", "Axis 1": "per mot", "Series 2": "octets"}.items():
        dialog.fields[field].setText(text)
    dialog.width_box.setValue(400)
    dialog.height_box.setValue(300)
    app.bot.waitUntil(lambda: dialog.preview.pixmap().toImage() != before)
    path = save(app)
    assert {"Mine", "per mot", "octets"} <= set(texts(path))
    assert not {"Fertility", "Bytes"} & set(texts(path))
    assert ElementTree.parse(path).getroot().get("viewBox") == "0 0 400 300"


def test_an_unknown_ending_is_refused_and_none_takes_the_chosen_format(app, tmp_path, save):
    app.pane.export()
    assert not save(app, "figure.eps").exists()
    assert "cannot be saved as .eps" in app.figure_dialog.problem.message.text()
    app.figure_dialog.format.choose(".pdf")
    save(app, "figure")
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_an_empty_view_says_so(app):
    app.show("")
    app.pane.export()
    assert "nothing to export" in app.message
    assert not Chart(app.session, "Title").export_button.isEnabled()


@pytest.mark.parametrize("view", ["files", "batch"])
def test_a_figure_never_replaces_its_input(app, tmp_path, save, view):
    path = write(tmp_path, {"texts/drawing.svg": "the end"})
    if view == "files":
        page = compare_page(app)
        page.panel.show_tab("Files")
        exported = page.files
    else:
        exported = shown_page(app, "batch").grid
    app.drop(path)
    exported.export()
    assert save(app, "texts/drawing.svg").read_text() == "the end"
    assert "is also an input" in app.message


def test_compare_charts_the_chosen_measure_and_keeps_words_from_characters(app, tmp_path):
    files = files_view(app, tmp_path)
    panels = [(panel.y.title, panel.categories) for panel in files.chart.plot.panels]
    assert panels == [("tokens per word", ["eng"]), ("tokens per character", ["zho"])]
    files.measure.setCurrentText("Tokens")
    (panel,) = files.chart.plot.panels
    assert dict(zip(panel.categories, panel.series[1].y, strict=True)) == {"eng": 7, "zho": 12}


def test_compare_shows_the_cost_at_a_price_that_is_remembered(launch, tmp_path):
    app = launch()
    app.show("the end")
    files = files_view(app, tmp_path)
    files.price.setValue(2)
    assert files.chart.plot.title == "Cost"
    assert [column.text(0) for column in files.table.rows.columns] == ["eng.txt", "★ 0.000004", "0.000014"]
    app.window.close()
    app = launch(page="compare")
    text = app.window.page("compare").text
    assert text.price.value() == 2
    assert "Starter: 2 tokens, cost 0.000004" in text.counts.text()
    text.price.setValue(0)
    assert "cost" not in text.counts.text()
