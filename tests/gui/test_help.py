import re

from PySide6.QtCore import QPoint, QUrl
from PySide6.QtGui import QTextDocument

from inspector import paths
from inspector.gui.help import manual


def top_line(dialog):
    return dialog.browser.cursorForPosition(QPoint(20, 8)).block().text()


def test_every_link_leads_to_a_section_of_the_manual():
    chapters = manual.read_manual()
    assert {path.name for path in chapters} >= {path.name for path in (paths.manual() / "docs").glob("*.md")}
    for chapter in chapters.values():
        for name, anchor in re.findall(r'<a href="(?!https?:)([^"#]*)#?([^"]*)"', chapter.html):
            target = chapters[(chapter.path.parent / name).resolve() if name else chapter.path]
            assert not anchor or anchor in [section.anchor for section in target.sections]


def test_f1_opens_the_manual_and_links_lead_there_and_back(app):
    app.press("F1")
    dialog = app.window.help
    assert dialog.isVisible()
    assert dialog.path.name == "window.md"
    dialog.browser.anchorClicked.emit(QUrl("glossary.md#fertility"))
    assert top_line(dialog) == "Fertility"
    assert dialog.topics.currentItem().text() == "Glossary"
    dialog.back.click()
    assert dialog.path.name == "window.md"


def test_search_leads_to_the_section_and_marks_the_words(app):
    app.menu("Glossary")
    dialog = app.window.help
    app.bot.keyClicks(dialog.search, "LOSS mask\r")
    assert top_line(dialog) == "Loss mask"
    assert {mark.cursor.selectedText().lower() for mark in dialog.browser.extraSelections()} == {
        "loss",
        "mask",
    }
    dialog.search.setText("qqqzzz")
    assert dialog.count.text() == "0 sections"


def test_pictures_load_and_fit(app):
    app.menu("Manual")
    browser = app.window.help.browser
    app.window.help.topics.setCurrentRow(0)
    picture = browser.document().resource(QTextDocument.ResourceType.ImageResource, QUrl("docs/window.png"))
    assert 300 < picture.width() <= browser.viewport().width()
