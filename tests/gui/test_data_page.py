import json
from dataclasses import replace

import numpy as np
import pyarrow.parquet
import pytest
import safetensors.numpy
from data_sets import ASK, SOUND, jsonl, reply, user
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from inspector.checkpoint.whole import Checkpoint
from inspector.gui.dialogs import TextDialog
from inspector.gui.pages.data import row_view
from inspector.gui.tokens.masks import GREEN, RED

from checkpoints import INPUT, chat_model, table
from helpers import write

LONG = {"messages": [ASK, reply("Red. " * 30)]}
ROWS = [SOUND, "{oops", LONG, SOUND, {"messages": [ASK, reply("")]}]


@pytest.fixture
def app(launch, tmp_path):
    return launch(tokenizer=str(chat_model(tmp_path / "model", pad_token="<|im_end|>")), page="data")


@pytest.fixture
def page(app):
    return app.window.page("data")


def listed(page):
    return [int(key) + 1 for key in page.table.rows.keys]


def painted(side, colour):
    spans = side.document.encoding.spans[side.document.looks.colours == colour]
    return "".join(side.document.text[start:end] for start, end in spans)


def row_codes(page):
    return [each.code for each in page.row.findings.findings]


def export(app, page, menu, item):
    page.exports.actions()[menu].menu().actions()[item].trigger()
    app.settle()


def test_the_sample_has_its_planted_faults(app, page):
    page.prompt.button.click()
    app.settle()
    planted = [
        "bad-row",
        "nothing-trained",
        "empty-reply",
        "duplicate-row",
        "role-order",
        "control-in-content",
    ]
    assert page.counts.counts == {"All rows": 24, "Good": 18, "Rejected": 6} | dict.fromkeys(planted, 1)
    assert page.shape.text() == "Shape: messages"


def test_findings_filter_the_rows_which_sort_and_show_their_mask(app, page, tmp_path):
    app.drop(jsonl(tmp_path, ROWS))
    assert painted(page.row.sides[0], GREEN) == "Red.<|im_end|>"
    page.table.sort_by(1)
    app.settle()
    assert listed(page) == [3, 1, 4, 5, 2]
    page.counts.want("Rejected")
    app.settle()
    assert (listed(page), page.row.number) == ([4, 5, 2], 4)
    page.counts.want("bad-row")
    app.settle()
    assert (listed(page), row_codes(page)) == ([2], ["bad-row"])
    assert "{oops" in page.row.raw.text()


def test_the_limit_is_typed_dragged_and_moved_by_keys(app, page, tmp_path):
    app.drop(jsonl(tmp_path, [SOUND, LONG]))
    histogram = page.lengths.histogram
    short, long = page.run.report.lengths.tolist()

    def costs():
        app.settle()
        return [int(label.text()) for label in page.lengths.costs.numbers.values()]

    page.lengths.limit.setValue(short)
    assert costs() == [1, 1, 0]
    assert page.lengths.tokens.text().startswith(f"{2 * short} tokens")
    QTest.keyClick(histogram, Qt.Key.Key_Left)
    assert costs() == [2, 1, 0]
    assert painted(page.row.sides[0], RED) == "\n"
    QTest.keyClick(histogram, Qt.Key.Key_Left)
    assert (costs(), row_codes(page)) == ([2, 2, 0], ["end-cut-off"])
    QTest.mousePress(histogram, Qt.MouseButton.LeftButton, pos=QPoint(round(histogram.x_of(long // 2)), 20))
    assert page.lengths.limit.value() == pytest.approx(long // 2, abs=1)
    QTest.mouseMove(histogram, QPoint(1, 20))
    QTest.mouseRelease(histogram, Qt.MouseButton.LeftButton, pos=QPoint(1, 20))
    assert costs() == [2, 0, 2]
    QTest.keyClick(histogram, Qt.Key.Key_End)
    assert costs() == [0, 0, 0]


def test_a_fault_of_the_tokenizer_is_listed_once_and_goes_when_it_is_fixed(app, page, tmp_path):
    app.drop(jsonl(tmp_path, [SOUND, LONG]))
    page.table.choose(1)
    page.fault_count.click()
    app.settle()
    assert [each.code for each in page.faults.list.findings].count("pad-is-eos") == 1
    assert page.counts.counts["Good"] == 2
    next(iter(page.faults.fixes.buttons.values())).click()
    app.settle()
    assert "pad-is-eos" not in [each.code for each in page.faults.list.findings]
    assert page.fault_count.isHidden()
    assert page.row.number == 2


def test_a_pair_is_side_by_side_and_a_side_opens_in_chat(app, page, tmp_path):
    app.drop(jsonl(tmp_path, [{"prompt": [ASK], "chosen": [reply("Red.")], "rejected": [reply("No.")]}]))
    assert [painted(side, GREEN) for side in page.row.sides] == ["Red.<|im_end|>", "No.<|im_end|>"]
    page.options.template.setCurrentText("Built in: Llama 3")
    app.settle()
    page.row.sides[1].open.click()
    app.settle()
    chat = app.window.page("chat")
    assert chat.isVisible()
    assert chat.editor.conversation.messages == [ASK, reply("No.")]
    assert chat.preview.prompt.text == page.row.sides[1].document.text


def test_other_columns_are_mapped(app, page, tmp_path):
    app.drop(write(tmp_path, {"qa.csv": "question,answer\nHue?,Red.\n"}))
    assert (page.details.current, page.counts.counts["bad-row"]) == ("Reading", 1)
    page.options.uses["question"].choose("instruction")
    page.options.uses["answer"].choose("output")
    app.settle()
    assert page.shape.text() == "Shape: Alpaca"
    assert painted(page.row.sides[0], GREEN) == "Red.<|im_end|>"


def test_a_pasted_batch_keeps_its_own_ids_and_labels(app, page):
    page.ask_for_rows()
    dialog = page.findChild(TextDialog)
    dialog.text.setPlainText("tensor([[1, 2, ..., 3]])")
    dialog.accept()
    assert "left out" in dialog.problem.message.text()
    dialog.reject()
    QGuiApplication.clipboard().setText(
        "{'input_ids': tensor([[70, 9999, 2], [70, 71, 2]]), 'labels': tensor([[-100, -100, 2], [-100, 71, 2]])}"
    )
    page.focus_main()
    app.press("Ctrl+V")
    assert (listed(page), row_codes(page)) == ([1, 2], ["id-beyond-embedding"])
    page.row.view.choose(True)
    assert [column.text(1) for column in page.row.sides[0].table.rows.columns] == [
        "2",
        "no token",
        "9999",
        "-100",
    ]
    assert not page.grab().isNull()


def test_token_files_have_their_type_and_their_array_chosen(app, page, tmp_path):
    app.drop(write(tmp_path, {"ids.bin": np.array([70, 71, 2], "<u4").tobytes()}))
    assert page.run.report.lengths.tolist() == [3]
    assert "uint32" in page.options.notes.text()
    page.options.dtype.choose("uint16")
    app.settle()
    assert page.run.report.lengths.sum() == 6
    np.savez(tmp_path / "two.npz", train=[[70, 2], [71, 2]], test=[[72, 2]])
    app.drop(tmp_path / "two.npz")
    assert "train" in page.notice.message.text()
    page.options.uses["train"].choose("input_ids")
    app.settle()
    assert listed(page) == [1, 2]


def test_folders_and_patterns_open_but_a_tokenizer_stays_one(app, page, tmp_path):
    for name in ("a", "b"):
        jsonl(tmp_path / "set", [{"text": name}], f"{name}.jsonl")
    app.drop(tmp_path / "set")
    assert listed(page) == [1, 2]
    page._ask_for_pattern()
    dialog = page.findChild(QInputDialog)
    dialog.setTextValue(str(tmp_path / "set/b*"))
    dialog.accept()
    app.settle()
    assert page.row.sides[0].document.text == "b<|im_end|>"
    app.drop(chat_model(tmp_path / "other"))
    assert page.run.data.checkpoint.name == "other"


def test_exports_follow_the_limit_and_spare_the_input(app, page, tmp_path, choose):
    source = jsonl(tmp_path, ROWS)
    app.drop(source)
    page.lengths.limit.setValue(40)
    app.settle()
    choose(tmp_path / "good.jsonl")
    export(app, page, 0, 0)
    assert (tmp_path / "good.jsonl").read_text() == json.dumps(SOUND) + "\n"
    choose(tmp_path / "rejected.jsonl")
    export(app, page, 1, 0)
    lines = (tmp_path / "rejected.jsonl").read_text().splitlines()
    assert [json.loads(line)["rejected_row"] for line in lines] == [2, 3, 4, 5]
    choose(tmp_path / "ids.parquet")
    export(app, page, 2, 1)
    side = page.row.sides[0].side
    expected = {"input_ids": side.sample.ids.tolist(), "labels": side.labels.tolist()}
    assert pyarrow.parquet.read_table(tmp_path / "ids.parquet").to_pylist() == [expected]
    before = source.read_bytes()
    choose(source)
    export(app, page, 0, 0)
    assert source.read_bytes() == before


def test_cancel_keeps_the_rows_so_far_and_an_export_of_them_says_so(app, page, tmp_path, choose, answer):
    total = 400_000
    app.drop(write(tmp_path, {"big.txt": "".join(f"row {n}\n" for n in range(total))}), wait=False)
    app.bot.waitUntil(lambda: page.run.summary is not None, timeout=60_000)
    page.cancel.click()
    app.settle()
    kept = len(page.table.rows.keys)
    assert 0 < kept < total
    assert f"after row {kept:,} " in page.notice.message.text()
    asked = answer("Export")
    choose(tmp_path / "part.jsonl")
    export(app, page, 0, 0)
    assert f"after row {kept:,} " in asked[0]
    assert len((tmp_path / "part.jsonl").read_text().splitlines()) == kept


def test_a_process_takes_over_and_counts_no_row_twice(app, page, tmp_path, monkeypatch):
    monkeypatch.setattr("inspector.gui.pages.data.run._HEAD_START_SECONDS", 0)
    monkeypatch.setattr("inspector.gui.pages.data.run._SMALL_BYTES", 0)
    monkeypatch.setattr(row_view, "_ROWS_COUNTED_IN_A_THREAD", 10)
    app.drop(write(tmp_path, {"rows.csv": "text\n" + "".join(f"row {n}\n" for n in range(5000))}))
    assert page.counts.counts == {"All rows": 5000, "Good": 5000, "Rejected": 0}
    page.table.choose(4999)
    app.settle()
    assert page.row.sides[0].document.text == "row 4999<|im_end|>"


def test_a_missing_template_and_a_changed_file_are_explained(app, page, tmp_path):
    app.session.open_tokenizer("byte")
    app.settle()
    source = jsonl(tmp_path, [SOUND, LONG])
    app.drop(source)
    assert "no chat template" in page.notice.message.text()
    page.options.template.setCurrentText("Built in: ChatML")
    app.settle()
    assert (listed(page), page.notice.isHidden()) == ([1, 2], True)
    jsonl(tmp_path, [SOUND])
    page.table.choose(1)
    app.settle()
    assert "has changed" in page.row.raw.text()


def test_suspect_tokens_are_marked_on_both_sides(app, page, tmp_path):
    model = chat_model(tmp_path / "weighted")
    app.drop(model)
    rows = table(rows=320)
    rows[app.session.opened.pipeline.encode("~").ids[0]] = 0
    write(model, {"model.safetensors": safetensors.numpy.save({INPUT: rows})})
    app.drop(model)
    app.drop(jsonl(tmp_path, [{"prompt": [user("~")], "chosen": "a", "rejected": "b ~"}] * 2))
    page.row.suspects.click()
    app.settle()
    page.table.choose(1)
    page.lengths.limit.setValue(5)
    app.settle()
    marked = [[side.document.text[a:b] for a, b in side.document.marks.spans] for side in page.row.sides]
    assert [each.count("~") for each in marked] == [1, 2]


def test_batch_takes_conversations_through_the_template(app, page, tmp_path):
    source = jsonl(tmp_path, [SOUND, SOUND])
    app.drop(source)
    ids = page.row.sides[0].side.sample.ids.tolist()
    app.window.show_page("batch")
    app.drop(source)
    rows = app.window.page("batch").result.sheet.rows
    assert [row.ids[: len(ids)].tolist() for row in rows] == [ids, ids]


def test_the_results_fit_the_smallest_window(app, page, tmp_path):
    app.window.resize(1000, 650)
    app.drop(
        jsonl(tmp_path, [{"instruction": "a", "chosen": "b", "rejected": "c"}, SOUND], "long" * 40 + ".jsonl")
    )
    for tab in range(page.details.tabs.count()):
        page.details.tabs.setCurrentIndex(tab)
        app.settle()
        assert not app.window.stack.overflows


def test_a_row_under_a_tokenizer_with_no_tokens_says_so(app, page):
    model = replace(app.session.definition.model, merges=())
    empty = Checkpoint(
        name="empty", definition=replace(app.session.definition, tokens={}, added_tokens=(), model=model)
    )
    app.session.adopt(lambda: empty)
    app.settle()
    page.open_data(text="{'input_ids': [1, 2]}")
    app.settle()
    assert "has no tokens" in page.row.raw.text()
