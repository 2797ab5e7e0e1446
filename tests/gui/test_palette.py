import threading

from PySide6.QtCore import QPoint, Qt

from inspector.gui.palette import entries


def ask(app, query):
    app.press("Ctrl+K")
    palette = app.window.command_palette
    app.bot.keyClicks(palette.field, query)
    app.settle()
    return [(entry.kind, entry.title) for entry in palette.shown]


def test_it_goes_to_a_page_by_its_title_or_description(app):
    assert ask(app, "voc")[0] == ("Page", "Vocabulary")
    app.press("Return")
    assert app.session.settings.page == "vocabulary"
    assert not app.window.command_palette.isVisible()
    assert ask(app, "pack documents") == [("Page", "Batch")]


def test_it_offers_the_menus_items_and_runs_them(app):
    offered = {title for _kind, title in ask(app, "")}
    assert offered >= {
        "Open Tokenizer…",
        "Folder with All Its Files…",
        "CSV…",
        "Zoom In",
        "Glossary",
        "Select All",
    }
    assert ask(app, "zoom") == [("Command", "Zoom In"), ("Command", "Zoom Out")]
    app.press("Down")
    app.press("Return")
    assert app.session.settings.zoom == -1


def test_a_command_acts_on_what_had_the_focus(app):
    app.show("some text")
    ask(app, "select all")
    app.press("Return")
    assert app.pane.hasFocus()
    assert app.pane.selected_range() == (0, 9)


def test_it_opens_a_tokenizer(app):
    assert ask(app, "gpt2")[0] == ("Tokenizer", "GPT-2")
    assert ask(app, "baseline byte")[0][0] == "Tokenizer"
    app.press("Return")
    assert app.session.opened.source == "byte"


def test_it_finds_tokens_by_text_off_the_ui_thread(app, monkeypatch):
    threads = set()
    find_tokens = entries.find_tokens

    def noting_the_thread(*arguments):
        threads.add(threading.current_thread())
        return find_tokens(*arguments)

    monkeypatch.setattr(entries, "find_tokens", noting_the_thread)
    assert [title for kind, title in ask(app, "the") if kind == "Token"][:2] == ["the", "·the"]
    assert threads
    assert threading.main_thread() not in threads


def test_enter_waits_for_the_token_with_that_id(app):
    app.press("Ctrl+K")
    app.bot.keyClicks(app.window.command_palette.field, "1045\r")
    app.settle()
    assert app.session.settings.page == "vocabulary"
    assert app.window.page("vocabulary").table.current_key == 1045


def test_it_says_when_nothing_matches_and_closes_in_each_usual_way(app):
    palette = app.window.command_palette
    assert ask(app, "qqq zzz (") == []
    assert "No page" in palette.hint.text()
    app.press("Return")
    app.press("Esc")
    assert not palette.isVisible()
    assert app.pane.hasFocus()
    for close in (
        lambda: app.bot.mouseClick(palette, Qt.MouseButton.LeftButton, pos=QPoint(3, 3)),
        lambda: app.press("Ctrl+3"),
    ):
        app.bot.mouseClick(app.window.header.search, Qt.MouseButton.LeftButton)
        assert palette.isVisible()
        close()
        assert not palette.isVisible()
