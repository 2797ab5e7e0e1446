"""Training step by step, on the Train page."""

import pytest
from PySide6.QtCore import Qt

from inspector.gui import theme
from inspector.training.slides import NEW_COLOUR


def open_lesson(app):
    app.menu("Training, step by step")
    return app.window.page("train").lesson


@pytest.fixture
def lesson(app):
    return open_lesson(app)


def spelled(boxes):
    return [" ".join(word.labels) for word in boxes.words]


def pixels_in(widget, colour):
    picture = widget.grab().toImage()
    places = ((x, y) for x in range(picture.width()) for y in range(0, picture.height(), 2))
    return sum(picture.pixelColor(x, y).name() == colour for x, y in places)


def test_it_steps_forward_and_back(app, lesson):
    stage = lesson.stage
    green = theme.current().tokens[NEW_COLOUR]
    assert stage.upcoming.text() == "Next: e + s"
    assert "tie" in stage.verdict.text()
    assert pixels_in(stage.corpus, theme.current().warning) > 0
    assert pixels_in(stage.corpus, green) == 0
    app.bot.keyClick(lesson.stepper.forward, Qt.Key.Key_PageDown)
    assert (stage.done.text(), stage.upcoming.text()) == ("Merged e + s → es", "Next: es + t")
    assert "n e w es t" in spelled(stage.corpus)
    assert pixels_in(stage.corpus, green) > 0
    lesson.stepper.back.click()
    assert "n e w e s t" in spelled(stage.corpus)


def test_it_lists_its_merges_and_encodes_a_word_with_them(app, lesson):
    lesson.stepper.go_to(4)
    merge = lesson.merges.rows.columns[1].text
    listed = [merge(key) for key in lesson.merges.rows.keys]
    assert listed == ["e + s → es", "es + t → est", "l + o → lo", "lo + w → low"]
    assert spelled(lesson.stage.unseen) == ["low est"]
    lesson.stage.word.clear()
    app.bot.keyClicks(lesson.stage.word, "slowz")
    app.settle()
    assert (lesson.stepper.step, spelled(lesson.stage.unseen)) == (4, ["s low <unk>"])
    assert "merges 3, 4 apply" in lesson.stage.unseen_note.text()


def test_it_speaks_of_the_chosen_model(app, lesson):
    for model, words in (("wordpiece", "frequency"), ("unigram", "prune")):
        lesson.model.choose(model)
        app.settle()
        assert words in lesson.stage.verdict.text()
        assert lesson.merges.isVisible() == (model == "wordpiece")


def test_it_says_when_its_text_is_empty(app, lesson):
    lesson.text.setPlainText("")
    app.settle()
    assert "empty" in lesson.stage.problem.message.text()
    assert not lesson.export_button.isEnabled()
    lesson.example.setCurrentIndex(1)
    app.settle()
    assert lesson.stage.problem.isHidden()
    assert spelled(lesson.stage.unseen) == ["p u g s"]


def test_it_comes_back_after_a_restart(launch):
    app = launch()
    lesson = open_lesson(app)
    lesson.model.choose("wordpiece")
    lesson.text.setPlainText("banana×3 bandana")
    lesson.stage.word.clear()
    app.bot.keyClicks(lesson.stage.word, "nab")
    app.settle()
    lesson.stepper.go_to(3)
    slide = lesson.deck.slides[3]
    assert app.window.close()

    again = launch().window.page("train").lesson
    assert again.isVisible()
    assert (again.text.text, again.stage.word.text()) == ("banana×3 bandana", "nab")
    assert again.deck.slides[again.stepper.step] == slide


def test_all_of_it_follows_zoom_and_still_fits(app, lesson):
    def sizes():
        stage = lesson.stage
        texts = (stage.done, stage.verdict, stage.word, stage.unseen_note, lesson.stepper.place, lesson.model)
        boxes = (stage.corpus, stage.unseen, stage.vocabulary)
        return [each.fontMetrics().height() for each in texts] + [each.sizeHint().height() for each in boxes]

    app.window.resize(1000, 650)
    before = sizes()
    app.session.zoom_by(5)
    app.settle()
    assert all(1.35 < new / old < 1.65 for old, new in zip(before, sizes(), strict=True))
    assert (app.window.width(), app.window.height()) == (1000, 650)


def test_it_is_exported_as_it_is_shown(app, lesson, choose, tmp_path):
    lesson.text.setPlainText("<b>×2 <i>")
    app.settle()
    choose(tmp_path / "class.html")
    lesson.export_button.click()
    app.settle()
    assert (tmp_path / "class.html").read_bytes() == lesson.deck.html()
    assert "class.html" in app.message
