"""Every fault that has a fix goes by its button and Save, as another program sees it."""

from fix_cases import (
    CASES,
    END,
    ONLY_ON_THE_CHAT_PAGE,
    OTHER_END,
    RESERVED,
    WORDS,
    a_gguf,
    folder,
    header,
    merges,
    stops,
)
from PySide6.QtWidgets import QLabel, QPushButton

import inspector

from checkpoints import TEMPLATE, auto, contents
from helpers import write


def codes(findings):
    return [finding.code for finding in findings.findings]


def words(widget):
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def choose_finding(app, code, page_name="problems"):
    app.window.show_page(page_name)
    app.settle()
    page = app.window.page(page_name)
    findings = page.list if page_name == "problems" else page.findings
    findings.setCurrentRow(codes(findings).index(code))
    app.settle()
    return page.fixes


def test_each_planted_fault_is_fixed_by_its_button_and_saved(app, answer, choose, tmp_path):
    for number, case in enumerate(CASES):
        source = case.plant(tmp_path / str(number))
        app.session.open_tokenizer(str(source))
        app.settle()
        fixes = choose_finding(app, case.code, "chat" if case.code in ONLY_ON_THE_CHAT_PAGE else "problems")
        fixes.buttons[case.choice or next(iter(fixes.buttons))].click()
        app.settle()
        assert app.session.editing.is_modified, (str(case), app.message)
        asked = answer("Save As…")  # A fix of the weights is saved only as a copy.
        choose(copy := tmp_path / f"copy of {number}")
        app.save()
        assert bool(asked) != case.in_place, str(case)
        assert case.is_sound(source if case.in_place else copy), str(case)
        assert case.code not in [each.code for each in app.session.checker.report.findings], str(case)
        assert not app.window.reload_offer.isVisible(), str(case)


def test_fix_all_applies_the_safe_fixes_as_one_step(launch, tmp_path):
    source = folder(config=OTHER_END | {"pad_token": "<|im_end|>"})(tmp_path)
    app = launch(tokenizer=source, page="problems")
    page = app.window.page("problems")
    before = codes(page.list)
    assert "✓ Safe" in words(choose_finding(app, "end-is-not-stop"))
    assert "✓ Safe" not in words(choose_finding(app, "mask-inferred"))
    page.fix_all.click()
    app.settle()
    assert codes(page.list) == ["mask-inferred"]
    assert not page.fix_all.isEnabled()
    app.menu("Undo")
    assert codes(page.list) == before
    app.menu("Redo")
    app.save()
    assert auto(source).pad_token_id == RESERVED
    assert END in stops(source)


def test_a_finding_with_no_fix_says_why(launch, tmp_path):
    app = launch(tokenizer=write(tmp_path, {"tokenizer.json": '{"model": {'}))
    fixes = choose_finding(app, "unreadable")
    assert not fixes.buttons
    assert words(fixes).startswith("There is no fix. What cannot be read")


def test_a_file_that_did_not_open_opens_once_it_is_fixed(app, tmp_path):
    source = folder(model={"merges": ["t h", "qq x", "th e"]})(tmp_path)
    before = contents(source)
    app.drop(source)
    assert app.session.tokenizer_name == "Starter"
    next(iter(choose_finding(app, "merge-unknown-token").buttons.values())).click()
    app.settle()
    app.show("the")
    assert app.ids == [WORDS["the"]]
    assert contents(source) == before

    app.session.editing.undo()
    app.settle()
    assert app.session.tokenizer_name == "Starter"
    assert "merge-unknown-token" in codes(app.window.page("problems").list)
    app.session.editing.redo()
    app.save()
    assert merges(source) == ["t h", "th e"]


def test_a_template_on_trial_is_put_in_before_its_marker_is_made_a_token(launch, tmp_path):
    source = folder()(tmp_path / "model")
    app = launch(tokenizer=source, page="chat")
    app.drop(write(tmp_path, {"mine.jinja": "<|turn|>" + TEMPLATE}))
    fixes = choose_finding(app, "marker-splits", "chat")
    assert not fixes.buttons
    next(button for button in fixes.findChildren(QPushButton) if button.isVisible()).click()
    app.settle()
    next(iter(choose_finding(app, "marker-splits", "chat").buttons.values())).click()
    app.settle()
    assert app.window.page("chat").preview.prompt.encoding.ids[0] == RESERVED
    app.save()
    assert auto(source).convert_tokens_to_ids("<|turn|>") == RESERVED


def test_a_gguf_takes_its_template_from_the_source(launch, tmp_path):
    converted = a_gguf(template="old" + TEMPLATE)(tmp_path / "gguf")
    source = tmp_path / "source"
    inspector.load(a_gguf()(tmp_path / "sound")).save(source)
    app = launch(tokenizer=str(source))
    app.session.comparison_requested.emit(str(converted))
    view = app.window.page("compare").sameness
    app.window.page("compare").panel.show_tab("Are they the same?")
    app.bot.waitUntil(view.offer.open_gguf.isVisible, timeout=30_000)
    view.offer.open_gguf.click()
    app.bot.waitUntil(view.offer.take.isVisible, timeout=30_000)
    assert "chat template" in view.offer.message.text()
    view.offer.take.click()
    app.save()
    assert header(converted, "tokenizer.chat_template") == TEMPLATE
    assert not view.offer.isVisible()
