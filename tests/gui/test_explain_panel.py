import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QToolButton

from inspector.gui import samples
from inspector.library import catalog

from helpers import write


def test_the_panel_says_why_and_steps_by_key(launch, gpt2_folder):
    app = launch(tokenizer=str(gpt2_folder))
    app.menu("Counting letters")
    why = app.inspect.details.why
    assert why.title.text() == "Why “strawberry” is 3 tokens"
    assert why.stepper.place.text() == "step 7 of 7"
    assert "There is no rule for raw + berry" in why.boundaries.text()
    app.bot.keyClick(why.stepper.back, Qt.Key.Key_Home)
    app.bot.keyClick(why.stepper.back, Qt.Key.Key_Right)
    for words in ("#8<", "(e + r) beats", "#46<"):
        assert words in why.caption.text()
    why.ladder.rungs[1].link()
    app.settle()
    assert app.window.page("merges").table.current_key == 7


VOCABULARY = {"?": 0, "a": 1, "b": 2, "##b": 3}
MODELS = {
    "WordPiece": {"vocab": VOCABULARY, "unk_token": "?"},
    "Unigram": {"vocab": [["?", -9.0], ["a", -1.0], ["b", -1.0], ["ab", -3.0]], "unk_id": 0},
    "WordLevel": {"vocab": VOCABULARY, "unk_token": "?"},
}


@pytest.mark.parametrize(
    ("model", "rows", "caption", "can_sample"),
    [
        ("WordPiece", [["ab"], ["a"], ["b"]], "", False),
        ("Unigram", [["a", "b"], ["ab"]], "<b>-2.00 &nbsp; a | b</b> (best)<br>-3.00 &nbsp; ab", True),
        ("WordLevel", [], "", False),
    ],
)
def test_each_model_draws_its_own_working(launch, tmp_path, model, rows, caption, can_sample):
    path = write(tmp_path, {"tokenizer.json": {"model": {"type": model, **MODELS[model]}}})
    app = launch(tokenizer=str(path))
    app.show("ab")
    app.document.select_tokens(0, 0)
    app.settle()
    details = app.inspect.details
    assert [[cell.label for cell in rung.cells] for rung in details.why.ladder.rungs] == rows
    assert details.why.caption.text() == caption
    assert not details.why.stepper.isVisible()
    details.show_tab("What if")
    app.settle()
    assert details.what_if.actual.isVisible()
    assert details.what_if.greedy.isVisible()
    assert details.what_if.strength.isVisible() == can_sample
    assert not details.what_if.slider.isVisible()


def test_the_slider_limits_the_merges_and_says_so(app):
    app.show("the end")
    usual = app.ids
    app.inspect.details.show_tab("What if")
    app.inspect.details.what_if.slider.setValue(0)
    app.settle()
    assert len(app.ids) == 7
    assert app.window.status.tokens.text() == "7 tokens"
    assert "Only the first 0" in app.inspect.experiment.message.text()
    back_to_normal = app.inspect.experiment.findChild(QToolButton)
    back_to_normal.click()
    app.settle()
    assert app.ids == usual
    assert not app.inspect.experiment.isVisible()


def test_healing_offers_the_shorter_prompt(app):
    app.menu("Token healing")
    assert "://" in [chip.text for chip in app.inspect.details.what_if.longer.chips]
    app.inspect.details.what_if.heal.click()
    assert app.document.text == "The link is http"


@pytest.mark.parametrize(
    ("merges", "words"),
    [("a b", "which 1 longer token extends."), ("a b\na c", "which 2 longer tokens extend.")],
)
def test_healing_counts_the_longer_tokens_in_good_grammar(launch, tmp_path, merges, words):
    app = launch(tokenizer=str(write(tmp_path, {"merges.txt": merges})))
    app.show("xa")
    app.document.select_range(1, 2)
    app.inspect.details.show_tab("What if")
    app.settle()
    assert any(words in label.text() for label in app.inspect.details.what_if.findChildren(QLabel))


def test_other_splits_keep_their_own_labels_while_a_smaller_tokenizer_comes_in(app):
    app.show("the end")
    app.document.select_range(0, 3)
    app.inspect.details.show_tab("What if")
    app.settle()
    view = app.inspect.details.what_if
    app.document.pipeline = catalog.read("byte").pipeline  # The view has not heard of it yet.
    view.seed.setValue(1)
    assert [chip.text for chip in view.actual.chips] == ["the"]


def test_every_lesson_has_a_caption_and_fills_every_tab(app):
    details = app.inspect.details
    for lesson in samples.LESSONS:
        app.menu(lesson.title)
        assert app.inspect.caption.message.text() == lesson.caption
        assert details.current == lesson.tab
        assert lesson.look_at in app.document.text
        for tab in ("Pipeline", "Characters", "What if", "Token"):
            details.show_tab(tab)
            app.settle()
        token = app.ids[app.document.selection.current]
        ringed = [chip.text for _, view in details.stages.shown for chip in view.chips if chip.ringed]
        assert str(token) in ringed
        assert "U+" in details.characters.text.text()
