import json
import sys
import threading
from itertools import pairwise

import numpy as np
import psutil
import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLabel

from inspector.gui import app as application
from inspector.gui import dialogs, theme
from inspector.gui.settings import Settings

from helpers import write


def test_dropped_files_are_told_apart_and_remembered(app, tmp_path):
    app.drop(write(tmp_path, {"mine/merges.txt": "o x"}))
    app.drop(write(tmp_path, {"notes.txt": "ox box"}))
    assert app.window.picker.name == "mine"
    assert app.ids[0] == 256
    assert app.session.settings.recent_tokenizers == [str(tmp_path / "mine" / "merges.txt")]
    assert app.session.settings.recent_texts == [str(tmp_path / "notes.txt")]


def test_a_bad_tokenizer_is_explained_and_the_open_one_stays(app, tmp_path, choose):
    before = app.ids
    choose(write(tmp_path, {"merges.txt": "o x\n<b>a b c"}))
    app.menu("Open Tokenizer…")
    assert 'merges.txt, line 2: "<b>a b c"' in app.message
    assert app.ids == before


def test_it_reopens_as_it_was_left(launch, tmp_path):
    first = launch(tokenizer=str(write(tmp_path, {"mine/merges.txt": "o x"})))
    first.show("ox\r\n\udcff")
    for title in ("Dark", "Zoom In", "Show Whitespace", "Tokens as Table", "Merges"):
        first.menu(title)
    first.window.close()
    second = launch()
    assert second.document.text == "ox\r\n\udcff"
    assert second.ids[0] == 256
    assert theme.current() == theme.DARK
    assert second.window.page("merges").isVisible()
    assert second.session.settings == first.session.settings
    assert not second.inspect.whitespace.isChecked()


def test_keeping_the_text_can_be_switched_off(launch, home):
    first = launch()
    first.show("secret")
    first.window.close()
    second = launch()
    second.menu("Keep the Text Between Runs")
    assert not any(b"secret" in path.read_bytes() for path in home.iterdir() if path.is_file())


def test_a_tokenizer_that_has_gone_falls_back_to_the_starter(launch, home):
    write(home, {"settings.json": {"version": 1, "tokenizer": str(home / "gone.json")}})
    app = launch()
    assert "gone.json" in app.message
    assert app.window.picker.name == "Starter"


def test_a_setting_of_the_wrong_type_gets_its_default(launch, home):
    write(home, {"settings.json": {"version": 1, "zoom": "big"}})
    assert launch().session.settings.zoom == Settings().zoom


def test_a_setting_from_a_later_release_is_kept(launch, home):
    write(home, {"settings.json": {"version": 1, "later": 1}})
    app = launch()
    app.menu("Dark")
    app.window.close()
    saved = json.loads((home / "settings.json").read_bytes())
    assert saved["theme"] == "dark"
    assert saved["later"] == 1


def test_damaged_settings_are_set_aside(launch, home):
    write(home, {"settings.json": "{oops"})
    assert "damaged" in launch().message
    assert (home / "settings.damaged.json").read_text() == "{oops"


def test_an_unexpected_exception_is_shown_and_the_text_survives(app, home, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    application.catch_exceptions(app.window)
    app.show("precious")
    sys.excepthook(ValueError, ValueError("<b>boom"), None)
    assert "ValueError: <b>boom" in app.window.findChild(dialogs.TextDialog).text.toPlainText()
    assert (home / "text-v1.txt").read_text() == app.document.text == "precious"


def test_closing_in_the_middle_of_work_is_clean(app):
    app.document.set_text("some words " * 400_000)
    assert app.document.jobs.busy
    assert app.window.close()


# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
VISION = {
    "usual": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])


def xyz(name, vision="usual"):
    linear = ((np.array(QColor(name).getRgbF()[:3]) + 0.055) / 1.055) ** 2.4
    return TO_XYZ @ np.clip(np.array(VISION[vision]) @ linear, 0, 1)


def lab(name, vision):
    x, y, z = np.cbrt(xyz(name, vision))
    return np.array([116 * y, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK], ids=["light", "dark"])
def test_neighbouring_tokens_differ_with_any_colour_vision(colours):
    for vision in VISION:
        for a, b in pairwise([*colours.tokens, colours.tokens[0]]):
            assert np.linalg.norm(lab(a, vision) - lab(b, vision)) > 10, (vision, a, b)


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK], ids=["light", "dark"])
def test_text_has_enough_contrast_with_its_ground(colours):
    inks = (colours.muted, colours.accent, colours.good, colours.bad, colours.warning)
    for pair in [
        *((colours.text, ground) for ground in colours.tokens),
        *((ink, colours.panel) for ink in inks),
    ]:
        dark, light = sorted(xyz(name)[1] + 0.05 for name in pair)
        assert light / dark > 4.5, pair


def test_garbage_is_collected_on_the_ui_thread_alone(app):
    class Cycle:
        def __init__(self):
            self.itself = self

        def __del__(self):
            collected_on.add(threading.current_thread())

    def make_garbage():
        for _ in range(200_000):
            Cycle()

    collected_on = set()
    worker = threading.Thread(target=make_garbage)
    worker.start()
    worker.join()
    app.bot.waitUntil(lambda: bool(collected_on))
    assert collected_on == {threading.main_thread()}


def test_a_file_with_an_error_in_it_is_not_kept_open(launch, tmp_path):
    path = write(tmp_path, {"rows.jsonl": '{"text": "Hi"}\n{oops\n'})
    app = launch(page="corpus")
    app.drop(path)
    assert any("line 2" in label.text() for label in app.window.findChildren(QLabel))
    assert str(path) not in [each.path for each in psutil.Process().open_files()]
