"""The sidebar, zoom, the presentation and the theme."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontInfo
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QLineEdit, QTabBar

from inspector import paths
from inspector.gui import theme
from inspector.gui.page_table import PAGE_ROWS
from inspector.gui.tokens.chips import Chips
from inspector.gui.tokens.ladder import Ladder

from helpers import byte_vocabulary, write

NUMBERED = ["inspect", "merges", "vocabulary", "summary", "problems", "compare", "chat", "train", "batch"]


def current(app):
    (name,) = [name for name, button in app.window.sidebar.buttons.items() if button.isChecked()]
    assert app.window.page(name).isVisible()
    return name


def test_every_row_has_an_icon_and_each_group_is_in_one_place():
    groups = [row.group for row in PAGE_ROWS.values()]
    assert groups == sorted(groups, key=["Text", "Tokenizer", "Data", "Lab"].index)
    for row in PAGE_ROWS.values():
        assert QSvgRenderer(str(paths.resources() / "icons" / f"{row.icon}.svg")).isValid()


def test_the_numbers_keep_their_pages(app):
    for number, name in enumerate(NUMBERED, 1):
        app.press(f"Ctrl+{number}")
        assert current(app) == name


def test_the_sidebar_works_by_click_and_by_arrow_keys(app):
    buttons = app.window.sidebar.buttons
    app.bot.mouseClick(buttons["vocabulary"], Qt.MouseButton.LeftButton)
    assert current(app) == "vocabulary"
    assert app.window.page("vocabulary").search.hasFocus()
    buttons["vocabulary"].setFocus()
    app.press("Down")
    app.press("Down")
    assert current(app) == "embeddings"


def test_the_sidebar_folds_in_a_narrow_window(app):
    sidebar = app.window.sidebar
    assert sidebar.width() > 150
    app.window.resize(1000, 650)
    app.settle()
    assert sidebar.width() < 60
    assert "Merges (Ctrl+2)" in sidebar.buttons["merges"].toolTip()


def test_badges_show_problems_and_activity(app, tmp_path):
    buttons = app.window.sidebar.buttons
    assert buttons["problems"].badge == ""
    write(tmp_path, {"broken/merges.txt": "qq x", "broken/vocab.json": byte_vocabulary()})
    app.session.open_tokenizer(str(tmp_path / "broken"))
    app.settle()
    assert f"⚠ {buttons['problems'].badge} problem" in app.window.status.problems.text()
    app.session.activity_changed.emit("train", "running")
    assert buttons["train"].badge == "running"


def font_sizes(app):
    kinds = (QLabel, QAbstractButton, QComboBox, QLineEdit, QTabBar)
    widgets = [each for kind in kinds for each in app.window.findChildren(kind) if each.isVisible()]
    widgets += [app.window.menus, app.window.menus.actions()[0].menu()]
    for widget in widgets:
        widget.ensurePolished()
    return {widget: QFontInfo(widget.font()).pixelSize() for widget in widgets}


@pytest.mark.parametrize("name", PAGE_ROWS)
def test_zoom_enlarges_every_text_and_not_the_window(app, name):
    app.window.show_page(name)
    app.settle()
    before = font_sizes(app)
    app.session.zoom_by(10)
    app.settle()
    for widget, size in font_sizes(app).items():
        assert size >= 1.8 * before.get(widget, 0), widget
    assert app.window.width() == 1280
    app.menu("Actual Size")
    assert all(size == before.get(widget, size) for widget, size in font_sizes(app).items())


def test_zoom_enlarges_the_explanations(app):
    ladder = app.inspect.findChild(Ladder)
    before = ladder.height()
    app.session.zoom_by(10)
    app.settle()
    assert ladder.height() > 1.6 * before
    app.inspect.details.show_tab("Pipeline")
    app.settle()
    chips = next(each for each in app.inspect.findChildren(Chips) if each.isVisible())
    zoomed_height = chips.sizeHint().height()
    app.menu("Actual Size")
    assert chips.sizeHint().height() < 0.7 * zoomed_height


@pytest.mark.parametrize("way_out", ["F11", "Esc", "button", "desktop"])
def test_a_presentation_is_larger_and_barer_until_it_is_left(app, way_out):
    window = app.window
    usual_size = app.pane.font().pixelSize()
    app.press("F11")
    assert window.isFullScreen()
    assert window.sidebar.folded
    assert not window.menus.isVisible()
    assert app.pane.font().pixelSize() > usual_size
    app.press("Ctrl+5")
    assert current(app) == "problems"
    if way_out == "button":
        app.bot.mouseClick(window.header.leave, Qt.MouseButton.LeftButton)
    elif way_out == "desktop":
        window.showNormal()
    else:
        app.press(way_out)
    assert not window.isFullScreen()
    assert window.menus.isVisible()
    assert not window.header.leave.isVisible()
    assert app.pane.font().pixelSize() == usual_size


def test_the_next_run_is_no_presentation(launch):
    first = launch()
    usual_font = QApplication.font()
    first.press("F11")
    first.window.close()
    assert not launch().window.isFullScreen()
    assert QApplication.font() == usual_font


def contrast(one, other):
    """Return the ratio that WCAG defines."""

    def luminance(name):
        channels = QColor(name).getRgbF()[:3]
        red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    darker, lighter = sorted([luminance(one), luminance(other)])
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK])
def test_tokens_are_readable_and_disabled_text_is_plainly_so(colours):
    assert min(contrast(ground, colours.text) for ground in colours.tokens) >= 4.5
    assert contrast(colours.special, colours.special_text) >= 4.5
    assert contrast(colours.disabled, colours.muted) >= 2
