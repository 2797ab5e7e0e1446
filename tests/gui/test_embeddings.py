"""The Embeddings page, on a small model whose table has a few faults planted in it."""

import json
from dataclasses import replace

import hub_mock
import numpy as np
import pytest
import safetensors.numpy
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

import inspector
from inspector.editing.edits import Rename
from inspector.gui.pages.embeddings import heat, matrix_art
from inspector.library import hub_weights
from inspector.progress import finish
from inspector.weights import embeddings

from checkpoints import INPUT, OUTPUT, chat_model, contents, table
from helpers import write

ZERO = 300
DAMAGED = 301
TWINS = (302, 303)
LEFT = Qt.MouseButton.LeftButton


def faulty_table():
    rows = table()
    rows[ZERO] = 0
    rows[DAMAGED, 3] = np.nan
    rows[TWINS[1]] = rows[TWINS[0]]
    return rows


def with_weights(folder, tensors):
    write(chat_model(folder), {"model.safetensors": safetensors.numpy.save(tensors)})
    return folder


@pytest.fixture
def model(tmp_path):
    return with_weights(tmp_path / "model", {INPUT: faulty_table()})


@pytest.fixture
def open_page(launch):
    def open_page(source):
        app = launch(tokenizer=str(source), page="embeddings")
        app.settle()
        return app, app.window.page("embeddings")

    return open_page


def press(app, prompt):
    assert prompt.button.isVisible()
    prompt.button.click()
    app.settle()


def drawn_map(app, page):
    page.views.show_tab("Map")
    press(app, page.map.prompt)
    return page.map.canvas


def listed(view):
    return list(view.rows.keys)


def test_without_weights_the_page_says_what_it_would_show(open_page, monkeypatch):
    app, page = open_page("starter")
    assert "a map of the whole vocabulary" in page.gate.prompt.text.text()
    assert not app.inspect.suspects.isVisibleTo(app.inspect)
    asked = []
    monkeypatch.setattr(app.session, "open_tokenizer", asked.append)
    page.gate.refresh()
    press(app, page.gate.prompt)
    assert asked == ["GPT-2"]


def test_nothing_is_read_until_it_is_asked_for(launch, model):
    app = launch(tokenizer=str(model))
    assert app.session.weights.embeddings is None
    app.window.show_page("embeddings")
    app.settle()
    assert app.session.weights.embeddings
    assert (app.session.weights.scan, app.window.page("embeddings").map.atlas) == (None, None)


def test_token_details_lead_to_the_row_and_its_neighbours_to_theirs(launch, model):
    app = launch(tokenizer=str(model))
    app.show("the")
    token_id = app.ids[0]
    details = app.inspect.details.token.facts["Embedding"]
    assert f"row:{token_id}" in details.text()
    details.linkActivated.emit(f"row:{token_id}")
    app.settle()
    view = app.window.page("embeddings").token
    assert view.isVisible()
    np.testing.assert_array_equal(view.strip.values, table()[token_id])
    assert float(view.length.text()) == pytest.approx(np.linalg.norm(table()[token_id]), rel=1e-3)
    expected = inspector.embeddings(model).neighbours(token_id, 30)
    assert list(view.neighbours.cosines.items()) == expected
    QTest.mouseClick(view.neighbours.viewport(), LEFT, pos=QPoint(20, 8))
    app.settle()
    assert view.token_id == expected[0][0]


def test_a_search_chooses_its_matches_in_turn(open_page, model):
    app, page = open_page(model)
    search = page.token.search
    QTest.keyClicks(search.field, "im_")
    app.settle()
    assert (page.token.token_id, search.count.text()) == (2, "1 of 2")
    QTest.keyClick(search.field, Qt.Key.Key_Return)
    assert page.token.token_id == 1
    search.field.setText("IM_END")
    app.settle()
    assert page.token.token_id == 2
    search.field.setText(f"#{ZERO}")
    app.settle()
    assert "near no other" in page.token.neighbours.empty_message
    search.field.setText("no such token")
    app.settle()
    assert search.count.text() == "0 matches"


def test_a_sum_gives_what_the_api_gives_and_a_bad_one_is_explained(open_page, model):
    app, page = open_page(model)
    page.details.show_tab("Arithmetic")
    page.sum.field.setText("the - a + #70")
    app.settle()
    expected = inspector.embeddings(model).neighbours("the - a + #70", 30)
    assert list(page.sum.neighbours.cosines.items()) == expected
    for text, reason in (
        ("the -", "A word is missing"),
        ("#999", "none for the ID"),
        ("a - a", "cancel out"),
    ):
        page.sum.field.setText(text)
        app.settle()
        assert reason in page.sum.neighbours.empty_message


def test_the_matrix_shows_any_part_of_a_long_text(open_page, model):
    app, page = open_page(model)
    app.show("one two three " * 200)
    matrix = page.text.matrix
    QTest.keyClick(matrix, Qt.Key.Key_End)
    app.settle()
    ids = matrix.excerpt.ids
    assert ids == app.ids[matrix.excerpt.first :]
    assert page.token.token_id == app.ids[-1]
    np.testing.assert_allclose(
        matrix.excerpt.similarities, app.session.weights.embeddings.similarities(ids), atol=1e-6
    )
    second_row = QPoint(50, matrix_art.HEADER_HEIGHT + matrix_art.ROW_HEIGHT + 5)
    QTest.mouseClick(matrix.viewport(), LEFT, pos=second_row)
    assert app.document.selection.current == matrix.excerpt.first + 1


def test_narrowing_a_row_keeps_its_outliers():
    row = np.array([[0.1, -9, 0.2, 0.3, 7]], np.float32)
    np.testing.assert_array_equal(heat.narrowed(row, 2), [[-9, 7]])


def test_tokens_without_a_row_are_shown_as_such(open_page, tmp_path):
    app, page = open_page(with_weights(tmp_path, {INPUT: table(rows=200)}))
    app.show(" the the")
    assert app.ids[0] >= 200
    assert np.isnan(page.text.matrix.excerpt.rows[0]).all()
    drawn_map(app, page)
    page.choose(319)
    app.settle()
    assert page.token.length.text() == "no row"
    assert "120 tokens" in page.map.note.text()


def test_the_map_is_worked_by_mouse(open_page, model):
    app, page = open_page(model)
    canvas = drawn_map(app, page)
    assert not canvas.cloud.atlas.has(ZERO)
    assert "rough" in page.map.note.text()
    before = canvas.frame().point_of(70)
    canvas.zoom_by(6, before)
    assert (canvas.frame().point_of(70) - before).manhattanLength() < 0.1
    QTest.mousePress(canvas, LEFT, pos=QPoint(100, 100))
    QTest.mouseMove(canvas, QPoint(130, 120))
    QTest.mouseRelease(canvas, LEFT, pos=QPoint(130, 120))
    assert (canvas.frame().point_of(70) - before - QPointF(30, 20)).manhattanLength() < 0.1
    canvas.bring_into_view(70, close=True)
    canvas.zoom_by(100)
    canvas.repaint()
    QTest.mouseClick(canvas, LEFT, pos=canvas.frame().point_of(70).toPoint())
    app.settle()
    assert (page.token.token_id, canvas.marked.chosen) == (70, 70)
    assert canvas.marked.neighbours == [each for each, _ in inspector.embeddings(model).neighbours(70)]
    assert set(canvas.marked.text) == set(app.ids)


def test_the_map_is_worked_by_keys(open_page, model):
    app, page = open_page(model)
    canvas = drawn_map(app, page)
    page.token.search.field.setText("#90")
    app.settle()
    assert 90 in canvas.frame().ids
    assert canvas.frame().named
    page.choose(90)
    QTest.keyClick(canvas, Qt.Key.Key_Right)
    QTest.keyClick(canvas, Qt.Key.Key_Left)
    assert "ID 90" in page.map.note.text()
    QTest.keyClick(canvas, Qt.Key.Key_Home)
    QTest.keyClick(canvas, Qt.Key.Key_Return)
    assert (canvas.camera.zoom, page.token.token_id) == (1, canvas.hover)


def test_a_point_has_the_colour_that_the_legend_gives_its_script(open_page, model):
    app, page = open_page(model)
    canvas = drawn_map(app, page)
    page.map.colour_by.choose("Script")
    app.show("")
    letter = app.document.pipeline.vocabulary.id_of["q"]
    canvas.bring_into_view(letter, close=True)
    canvas.zoom_by(100)
    shown = canvas.grab().toImage().pixelColor(canvas.frame().point_of(letter).toPoint())
    wanted = QColor.fromRgba(canvas.cloud.colouring.key["Latin"])
    assert abs(shown.hue() - wanted.hue()) < 5
    page.map.colour_by.choose("Score")
    app.settle()
    assert "suspect" in page.map.legend.accessibleDescription()


def test_the_scan_lists_each_kind_of_fault(open_page, model):
    app, page = open_page(model)
    view = page.suspects
    page.views.show_tab("Under-trained")
    press(app, view.prompt)
    assert inspector.embeddings(model).method in view.method.text()
    assert "cannot prove" in view.method.text()
    assert sum(series.y.sum() for series in view.chart.series) == 320
    lists = {"Zero rows": [ZERO], "Rows with a NaN or an infinity": [DAMAGED], "Equal rows": [*TWINS]}
    for name, ids in lists.items():
        view.which.choose(name)
        assert listed(view.table) == ids
    view.which.choose("Zero rows")
    view.table.choose(ZERO)
    assert page.token.suspicion.text() == "Its row is all zeros."


def test_the_scan_and_the_map_can_be_cancelled(open_page, model):
    app, page = open_page(model)
    for tab, prompt in (("Map", page.map.prompt), ("Under-trained", page.suspects.prompt)):
        page.views.show_tab(tab)
        prompt.button.click()
        assert prompt.button.text() == "Cancel"
        press(app, prompt)
        assert prompt.isVisible()
    assert (page.map.atlas, app.session.weights.scan) == (None, None)


def test_each_view_exports_a_figure(open_page, model, choose, tmp_path):
    app, page = open_page(model)
    for name, view in {"row": page.token, "rows": page.text.matrix, "map": page.map}.items():
        if view is page.map:
            drawn_map(app, page)
        choose(tmp_path / f"{name}.svg")
        view.export()
        app.save_figure()
        assert "<image" in (tmp_path / f"{name}.svg").read_text("utf-8")
    assert "Distances are rough" in (tmp_path / "map.svg").read_text("utf-8")


def test_an_edit_keeps_the_table_and_new_weights_do_not(open_page, model):
    app, page = open_page(model)
    weights = app.session.weights
    places = drawn_map(app, page).cloud.atlas.places
    held = weights.embeddings.held
    page.choose(70)
    app.session.editing.apply([Rename("<spare>", "<tool>")])
    app.settle()
    assert page.map.canvas.cloud.atlas.vocabulary.label(3) == "<tool>"
    assert page.token.token_id == 70
    weights.ask_for_scan()
    app.session.editing.undo()
    app.settle()
    assert weights.embeddings.held is held
    assert weights.embeddings.vocabulary is app.document.pipeline.vocabulary
    assert weights.scan
    assert page.map.canvas.cloud.atlas.places is places
    with_weights(model, {INPUT: table(rows=330, seed=1)})
    app.session.reload()
    app.settle()
    assert (weights.embeddings.table.rows, weights.scan, page.map.atlas) == (330, None, None)


def test_the_mean_follows_the_vocabulary_without_a_new_pass(tmp_path):
    fewer = inspector.load(with_weights(tmp_path, {INPUT: table(rows=330)}))._checkpoint
    more = replace(fewer, definition=fewer.definition.with_special_token("<new>"))
    vocabularies = [each.pipeline.vocabulary for each in (fewer, more)]
    old, new = (finish(embeddings.load(fewer.find_tables(), each)) for each in vocabularies)
    assert np.abs(old.mean - new.mean).max() > 1e-3
    np.testing.assert_allclose(old.for_vocabulary(new.vocabulary).mean, new.mean, atol=1e-5)
    np.testing.assert_allclose(new.for_vocabulary(old.vocabulary).mean, old.mean, atol=1e-5)


def test_inspect_marks_suspect_tokens_in_the_text(launch, tmp_path):
    rows = table()
    rows[2] = 0
    app = launch(tokenizer=str(with_weights(tmp_path, {INPUT: rows})))
    app.show("a<|im_end|>")
    toggle = app.inspect.suspects
    toggle.click()
    app.settle()
    assert app.document.marks.spans.tolist() == [[1, 11]]
    assert app.document.marks.notes == ["Its row is all zeros."]
    app.document.replace(0, 0, "b")
    app.settle()
    assert app.document.marks.spans.tolist() == [[2, 12]]
    app.inspect.marks.dismiss()
    assert not toggle.isChecked()
    toggle.click()
    assert app.document.marks
    app.session.open_tokenizer("starter")
    app.settle()
    assert (app.document.marks, toggle.isVisible()) == (None, False)


def unknown_type():
    header = json.dumps({INPUT: {"dtype": "F8_E4M3", "shape": [320, 2], "data_offsets": [0, 640]}}).encode()
    return len(header).to_bytes(8, "little") + header + bytes(640)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("pytorch_model.bin", b"never opened", "save_pretrained"),
        ("model.safetensors", unknown_type(), "F8_E4M3"),
        ("model.safetensors", safetensors.numpy.save({INPUT: table()})[:-9], "model.safetensors"),
    ],
    ids=["pickle", "type", "cut"],
)
def test_weights_that_cannot_be_read_are_explained(open_page, tmp_path, name, content, reason):
    write(chat_model(tmp_path), {name: content})
    app, page = open_page(tmp_path)
    assert reason in page.gate.prompt.problem.message.text()
    app.window.show_page("inspect")
    app.inspect.suspects.click()
    app.settle()
    assert reason in app.message
    assert not app.inspect.suspects.isChecked()


def test_in_an_unknown_layout_the_user_picks_the_tensor(open_page, tmp_path):
    app, page = open_page(with_weights(tmp_path, {"first": table(rows=400), "second": table()}))
    page.gate.tensors.choose("second")
    press(app, page.gate.prompt)
    assert page.facts.text().endswith("second")
    page.pick_again.click()
    app.settle()
    page.gate.tensors.choose("first")
    press(app, page.gate.prompt)
    assert page.facts.text().endswith("first")


@pytest.fixture
def hub(monkeypatch, tmp_path):
    rows = table()
    rows[2] = 0
    files = contents(with_weights(tmp_path / "model", {INPUT: rows, OUTPUT: table(seed=1)}))
    with hub_mock.serving(monkeypatch) as server:
        server.models["a/model"] = files
        server.models["a/odd"] = files | {"model.safetensors": safetensors.numpy.save({"odd": table()})}
        yield server


def test_a_download_says_its_size_first_resumes_and_is_checked(open_page, hub):
    def codes():
        return {finding.code for finding in app.session.checker.open_report.findings}

    app, page = open_page("a/model")
    prompt = page.gate.prompt
    assert "a download of 81.9 KB" in prompt.text.text()
    assert hub.sent < 1000
    assert "untrained-token" not in codes()
    partly = hub_weights.fetch_tables(
        finish(hub_weights.plan_fetch(hub_weights.to_fetch(app.session.checkpoint), 320))
    )
    done = next(partly).done
    partly.close()
    prompt.button.click()
    assert prompt.button.text() == "Cancel"
    press(app, prompt)
    assert prompt.button.text() == "Resume the download"
    hub.sent = 0
    press(app, prompt)
    assert hub.sent == 2 * table().nbytes - done
    assert page.token.isVisible()
    assert "untrained-token" in codes()
    app.session.editing.apply([Rename("<spare>", "<tool>")])
    app.settle()
    assert "untrained-token" in codes()


def test_an_unknown_layout_on_the_hub(open_page, hub):
    app, page = open_page("a/odd")
    assert page.gate.tensors.value == "odd"
    press(app, page.gate.prompt)
    assert page.gate.prompt.button.text() == "Download the tables"
    press(app, page.gate.prompt)
    assert page.facts.text().endswith("odd")
