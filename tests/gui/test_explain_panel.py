from PySide6.QtCore import Qt

from inspector.gui import samples


def test_the_panel_says_why_and_steps_by_key(launch, gpt2_folder):
    app = launch(tokenizer=str(gpt2_folder))
    app.menu("Counting letters")
    why = app.inspect.details.why
    assert (why.title.text(), why.stepper.place.text()) == ("Why “strawberry” is 3 tokens", "step 7 of 7")
    assert "There is no rule for raw + berry" in why.boundaries.text()
    app.bot.keyClick(why.stepper.back, Qt.Key.Key_Home)
    app.bot.keyClick(why.stepper.back, Qt.Key.Key_Right)
    assert all(words in why.caption.text() for words in ("#8<", "(e + r) beats", "#46<"))
    why.ladder.rungs[1].link()
    app.settle()
    assert app.window.page("merges").table.current_key == 7


def test_the_slider_limits_the_merges_and_says_so(app):
    app.show("the end")
    usual = app.ids
    app.inspect.details.show_tab("What if")
    app.inspect.details.what_if.slider.setValue(0)
    app.settle()
    assert (len(app.ids), app.window.status.tokens.text()) == (7, "7 tokens")
    assert "Only the first 0" in app.inspect.experiment.message.text()
    app.inspect.experiment.findChildren(type(app.inspect.details.what_if.heal))[0].click()
    app.settle()
    assert (app.ids, app.inspect.experiment.isVisible()) == (usual, False)


def test_healing_offers_the_shorter_prompt(app):
    app.menu("Token healing")
    assert "://" in [chip.text for chip in app.inspect.details.what_if.longer.chips]
    app.inspect.details.what_if.heal.click()
    assert app.document.text == "The link is http"


def test_every_lesson_has_a_caption_and_fills_every_tab(app):
    details = app.inspect.details
    for lesson in samples.LESSONS:
        app.menu(lesson.title)
        assert (app.inspect.caption.message.text(), details.current) == (lesson.caption, lesson.tab)
        assert lesson.look_at in app.document.text
        for tab in ("Pipeline", "Characters", "What if", "Token"):
            details.show_tab(tab)
            app.settle()
        token = app.ids[app.document.selection.current]
        assert str(token) in [
            chip.text for _, view in details.stages.shown for chip in view.chips if chip.ringed
        ]
        assert "U+" in details.characters.text.text()


def test_training_step_by_step(app):
    app.menu("Training, step by step")
    lesson = app.window.page("train").lesson
    assert "e + s" in lesson.verdict.text()
    assert "tie" in lesson.verdict.text()
    lesson.stepper.forward.click()
    assert "es + t" in lesson.verdict.text()
    assert "n│e│w│es│t" in [chip.text for chip in lesson.corpus.chips]
    lesson.stepper.back.click()
    assert "n│e│w│e│s│t" in [chip.text for chip in lesson.corpus.chips]
    for model, words in (("wordpiece", "frequency"), ("unigram", "prune")):
        lesson.model.choose(model)
        app.settle()
        assert words in lesson.verdict.text()
    lesson.text.setPlainText("")
    app.settle()
    assert "empty" in lesson.verdict.text()
