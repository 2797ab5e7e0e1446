"""Files that an earlier release wrote still open, whole."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

import inspector
from inspector.gui.settings import Store

from helpers import ids

RELEASE = Path(__file__).parent / "released" / "864adf0"
EXPECTED = json.loads((RELEASE / "expected.json").read_bytes())


@pytest.mark.parametrize("name", EXPECTED["tokenizers"])
def test_a_saved_tokenizer_gives_the_same_ids_roles_and_counts(name):
    tokenizer = inspector.load(RELEASE / name)
    assert EXPECTED["tokenizers"][name] == {
        "ids": ids(tokenizer, EXPECTED["text"], add_special=True),
        "roles": tokenizer._checkpoint.roles,
        "merge_counts": len(tokenizer._checkpoint.merge_counts),
    }


@pytest.mark.parametrize("name", EXPECTED["tokenizers"])
def test_a_saved_tokenizer_can_be_saved_again(name, tmp_path):
    inspector.load(RELEASE / name).save(tmp_path)
    again = inspector.load(tmp_path)
    assert ids(again, EXPECTED["text"], add_special=True) == EXPECTED["tokenizers"][name]["ids"]
    assert (tmp_path / "training.json").read_bytes() == (RELEASE / name / "training.json").read_bytes()


def test_settings_and_the_kept_text_open(home):
    shutil.copytree(RELEASE / "home", home, dirs_exist_ok=True)
    stored = json.loads((home / "settings.json").read_bytes())
    del stored["version"]
    assert stored.items() <= asdict(Store(home).load()).items()
    assert Store(home).load_text() == "\ufeffkept\r\ntext \udcff"


def test_a_download_opens_without_the_network(home, monkeypatch):
    shutil.copytree(RELEASE / "home", home, dirs_exist_ok=True)
    monkeypatch.setattr("inspector.library.catalog.download", None)
    assert ids(inspector.load("owner/model"), EXPECTED["text"]) == EXPECTED["tokenizers"]["trained"]["ids"]
