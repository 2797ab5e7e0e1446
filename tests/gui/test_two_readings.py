"""The way from a folder's own IDs to those of `transformers`, and back."""

from checkpoints import auto, chat_model


def choose_finding(app, code):
    app.window.show_page("problems")
    page = app.window.page("problems")
    page.list.setCurrentRow([finding.code for finding in page.list.findings].index(code))
    return page


def test_one_click_gives_the_other_reading_and_another_goes_back(launch, tmp_path):
    folder = chat_model(tmp_path, add_prefix_space=True)
    app = launch(tokenizer=str(folder))
    app.show("the")
    own = app.ids
    choose_finding(app, "readers-differ").readings.switch.click()
    app.settle()
    assert app.ids == auto(folder)("the")["input_ids"] != own
    assert "GPT2Tokenizer" in app.window.notes.text()
    app.window.page("summary").readings.switch.click()
    app.settle()
    assert app.ids == own


def test_compare_holds_both_readings_and_keeps_them(launch, tmp_path):
    app = launch(tokenizer=str(chat_model(tmp_path / "model", add_prefix_space=True)))
    for _ in range(2):
        choose_finding(app, "readers-differ").readings.compare.click()
        app.settle()
    (verdict,) = app.window.page("compare").sameness.verdicts
    assert verdict.names == ("model (tokenizer.json)", "model (transformers)")
    assert not verdict.same
    app.window.close()
    again = launch()
    assert [each.as_transformers for each in again.window.page("compare").tokenizer_list.checkpoints] == [
        False,
        True,
    ]


def test_a_file_by_itself_has_no_other_reading(launch, tmp_path):
    lone = (chat_model(tmp_path / "model") / "tokenizer.json").rename(tmp_path / "mine.json")
    assert launch(tokenizer=str(lone)).window.page("summary").readings.isHidden()
