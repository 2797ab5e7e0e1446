"""What the status bar and the Problems page say about a checkpoint."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QPalette

from inspector.findings import Finding
from inspector.gui import theme
from inspector.gui.tokens.finding_list import FindingList

from helpers import byte_vocabulary, write

TEMPLATE = (
    "{% for m in messages %}<start>{{ m.role }}\n{{ m.content }}<end>\n{% endfor %}"
    "{% if add_generation_prompt %}<start>assistant\n{% endif %}"
)
SPECIAL_IDS = {"<start>": 258, "<end>": 259, "<eos>": 260, "<pad>": 261}
MERGES = ["t h", "th e"]
REPEATED_MERGES = [*MERGES, "t h"]


def chat_model(folder, *, merges=MERGES, eos="<end>", pad="<pad>", more_files=None):
    """Write a checkpoint whose turns end in <end>, and return its folder. By default it has no problem."""
    tokenizer = {
        "model": {"type": "BPE", "vocab": byte_vocabulary("th", "the"), "merges": merges},
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
        "added_tokens": [
            {"id": number, "content": text, "special": True} for text, number in SPECIAL_IDS.items()
        ],
    }
    config = {"eos_token": eos, "pad_token": pad, "chat_template": TEMPLATE}
    write(folder, {"tokenizer.json": tokenizer, "tokenizer_config.json": config, **(more_files or {})})
    return str(folder)


def listed_problems(app):
    findings = app.window.page("problems").list.findings
    return {finding.code for finding in findings if finding.severity != "note"}


@pytest.mark.parametrize(
    ("faults", "severities", "colour"),
    [
        ({}, {"note"}, theme.LIGHT.good),
        ({"pad": "<end>"}, {"note", "warning"}, theme.LIGHT.warning),
        ({"pad": "<eos>", "eos": "<eos>"}, {"note", "warning", "error"}, theme.LIGHT.bad),
    ],
    ids=["note", "warning", "error"],
)
def test_the_status_bar_takes_the_colour_of_the_worst_finding(launch, tmp_path, faults, severities, colour):
    app = launch(tokenizer=chat_model(tmp_path, **faults), theme="light")
    assert {finding.severity for finding in app.session.checker.report.findings} == severities
    assert app.window.status.problems.palette().color(QPalette.ColorRole.ButtonText).name() == colour


def test_problems_shows_that_turns_end_in_a_token_that_does_not_stop(launch, tmp_path):
    app = launch(tokenizer=chat_model(tmp_path, eos="<eos>"), page="problems")
    assert listed_problems(app) == {"end-is-not-stop"}
    assert "<end>" in app.window.page("problems").list.currentItem().text()


def test_an_end_token_that_is_listed_as_a_stop_is_no_problem(launch, tmp_path):
    stops = {"generation_config.json": {"eos_token_id": [SPECIAL_IDS["<eos>"], SPECIAL_IDS["<end>"]]}}
    app = launch(tokenizer=chat_model(tmp_path, eos="<eos>", more_files=stops), page="problems")
    assert listed_problems(app) == set()


def test_choosing_another_padding_token_keeps_unrelated_findings(launch, tmp_path):
    # One fault is in the tokenizer itself, and two show only in the files beside it.
    more_files = {"config.json": {"vocab_size": 261}, "chat_template.jinja": "Hello. " + TEMPLATE}
    unrelated = {"duplicate-merge", "id-beyond-embedding", "files-disagree"}
    folder = chat_model(tmp_path, merges=REPEATED_MERGES, pad="<end>", more_files=more_files)
    app = launch(tokenizer=folder, page="chat")
    assert listed_problems(app) == unrelated | {"pad-is-eos"}

    templates = app.window.page("chat").templates
    templates.tokens.choose(SPECIAL_IDS["<eos>"])
    templates.as_padding.click()
    app.settle()
    assert listed_problems(app) == unrelated


def test_a_list_that_is_cut_short_says_so_and_copies_all(qtbot):
    findings = FindingList("Findings")
    qtbot.addWidget(findings)
    findings.show_findings([Finding("bad-row", "error", f"row {n}", "", "") for n in range(230)], "")
    assert "30 not shown" in findings.item(findings.count() - 1).text()
    qtbot.keyClick(findings, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert len(QGuiApplication.clipboard().text().splitlines()) == 230
