import json
import os
import subprocess
import sys

import pytest

from inspector.cli import main

from helpers import SAMPLES, ids, write

TEXT = "a \x1b鯨"


def command(*arguments, stdin=b"", **environment):
    env = {key: value for key, value in (os.environ | environment).items() if value is not None}
    return subprocess.run(
        [sys.executable, "-m", "inspector", *map(str, arguments)], input=stdin, capture_output=True, env=env
    )


def encoded(capsys, *flags):
    assert main(["encode", TEXT, *flags]) == 0
    return capsys.readouterr().out


def test_encode_prints_the_ids(capsys, starter):
    assert encoded(capsys, "--ids") == " ".join(map(str, ids(starter, TEXT))) + "\n"


def test_encode_prints_the_count(capsys, starter):
    assert encoded(capsys, "--count") == f"{len(ids(starter, TEXT))}\n"


def test_encode_prints_json(capsys, starter):
    assert json.loads(encoded(capsys, "--json"))["ids"] == ids(starter, TEXT)


def test_the_table_names_a_control_character(capsys):
    assert "‹U+001B›" in encoded(capsys)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_no_control_character_reaches_the_terminal(capsys, flags):
    assert "\x1b" not in encoded(capsys, *flags)


def test_any_bytes_survive_a_pipe_in_any_locale():
    data = "a\r\n鯨".encode() + b"\xff\0"
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    listed = command("encode", "--ids", stdin=data, **locale).stdout
    assert command("decode", stdin=listed, **locale).stdout == data


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_is_not_text(tmp_path, capsys, starter, encoding):
    main(["encode", "--ids", "-f", str(write(tmp_path, {"text": "Grüße".encode(encoding)}))])
    assert list(map(int, capsys.readouterr().out.split())) == ids(starter, "Grüße")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["encode", "-f", "missing.txt", "--json"], "missing.txt: there is no such file"),
        (["encode", "-t", "missing.json", "a"], "missing.json"),
        (["decode", "1", "x"], "item 2"),
        (["decode", "99999"], "99999"),
        (["train", "missing", "-o", "out"], "missing"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(capsys, arguments, words):
    assert main(arguments) == 2
    output = capsys.readouterr()
    assert words in output.err
    assert not output.out


def test_train_then_encode(tmp_path, capsys):
    assert main(["train", str(SAMPLES / "corpus"), "-o", str(tmp_path), "--vocab-size", "300"]) == 0
    capsys.readouterr()
    main(["encode", "-t", str(tmp_path), "--count", " the"])
    assert capsys.readouterr().out == "1\n"


def test_a_screenshot_shows_coloured_tokens_and_leaves_no_settings(tmp_path, home):
    from PySide6.QtGui import QImage

    from inspector.colours import LIGHT_TOKENS

    result = command(
        "gui", "--theme", "light", "--screenshot", tmp_path / "shot.png", DISPLAY=None, QT_QPA_PLATFORM=None
    )
    assert result.returncode == 0, result.stderr
    image = QImage(str(tmp_path / "shot.png"))
    colours = {image.pixelColor(x, y).name() for x in range(0, 500, 3) for y in range(130, 300, 3)}
    assert colours >= set(LIGHT_TOKENS)
    assert not list(home.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
@pytest.mark.parametrize(("platform", "words"), [(None, b"no display"), ("missing", b"apt install")])
def test_when_qt_cannot_start_it_says_what_to_do(platform, words):
    result = command(DISPLAY=None, WAYLAND_DISPLAY=None, QT_QPA_PLATFORM=platform)
    assert result.returncode == 2
    assert words in result.stderr


def test_an_option_may_stand_between_the_source_and_the_target(tmp_path):
    assert main(["convert", "starter", "--format", "tokenizer-json", str(tmp_path)]) == 0
    assert (tmp_path / "tokenizer.json").exists()


def test_the_window_is_not_given_two_texts(tmp_path, capsys):
    (tmp_path / "a.txt").write_text("one")
    assert main(["gui", str(tmp_path / "a.txt"), "-f", "b.txt"]) == 2
    assert "-f names another" in capsys.readouterr().err
