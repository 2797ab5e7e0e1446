"""A save of edits loses nothing: not to a full disk, a cancel or another program, and it can be undone."""

import errno
import itertools
import os

import pytest

import inspector
from inspector import InspectorError, outputs
from inspector.editing import edits, history, restoring, saving
from inspector.library import catalog
from inspector.progress import finish

from checkpoints import TEMPLATE, auto, chat_model, contents, gguf_model, patch, read
from helpers import SAMPLES, write


@pytest.fixture(params=["folder", "gguf"])
def source(request, tmp_path):
    return chat_model(tmp_path) if request.param == "folder" else gguf_model(tmp_path / "model.gguf")


def with_padding(source, token="<spare>"):
    editor = inspector.edit(source)
    editor.set_role("pad", token)
    return editor


def test_restoring_steps_back_through_the_saves(tmp_path, source):
    states = [contents(tmp_path)]
    for token in ("<spare>", "<|im_start|>"):
        with_padding(source, token).save(source)
        states.append(contents(tmp_path))
    for earlier in states[-2::-1]:
        restoring.restore(restoring.last_save(source))
        assert contents(tmp_path) == earlier
    with pytest.raises(InspectorError):
        restoring.last_save(source)


def test_restoring_takes_away_a_file_that_the_save_made(tmp_path):
    for name in set(contents(chat_model(tmp_path))) - {"tokenizer.json"}:
        (tmp_path / name).unlink()
    with_padding(tmp_path).save(tmp_path)
    assert read(tmp_path / "tokenizer_config.json") == {"pad_token": "<spare>"}
    restoring.restore(restoring.last_save(tmp_path))
    assert list(contents(tmp_path)) == ["tokenizer.json"]


def test_restoring_does_not_overwrite_later_work(tmp_path):
    with_padding(chat_model(tmp_path)).save(tmp_path)
    patch(tmp_path / "config.json", mine=True)
    with pytest.raises(InspectorError, match="not as any save left them"):
        restoring.last_save(tmp_path)


def test_a_record_that_leads_out_of_its_folder_is_passed_over(tmp_path):
    write(tmp_path, {"outside.txt": "kept"})
    record = {"version": 1, "written": {"../outside.txt": None}, "large_file": ""}
    write(tmp_path / "model" / ".token-inspector", {"backup-1.json": record, "backup-1/a": ""})
    with pytest.raises(InspectorError, match="has no backup"):
        restoring.last_save(tmp_path / "model")


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda folder: patch(folder / "tokenizer_config.json", mine=True),
        lambda folder: write(folder, {"chat_template.jinja": TEMPLATE}),
        lambda folder: (folder / "config.json").unlink(),
    ],
    ids=["changed", "appeared", "deleted"],
)
def test_files_that_changed_meanwhile_are_not_overwritten(tmp_path, meanwhile):
    begun = finish(history.begin(catalog.read(chat_model(tmp_path))))
    planned = finish(saving.plan(finish(begun.edited([edits.SetRole("pad", "<spare>")]))))
    meanwhile(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(InspectorError, match="since it was opened"):
        finish(saving.carry_out(planned))
    assert contents(tmp_path) == before


def test_a_gguf_that_changed_meanwhile_is_not_overwritten(tmp_path):
    editor = with_padding(gguf_model(tmp_path / "model.gguf"))
    gguf_model(tmp_path / "model.gguf", template="other")
    before = contents(tmp_path)
    with pytest.raises(InspectorError, match="since it was opened"):
        editor.save(tmp_path / "model.gguf")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_refuses_loses_nothing(tmp_path, source, monkeypatch, number):
    def refuse(_):
        raise OSError(number, os.strerror(number))

    editor = with_padding(source)
    before = contents(tmp_path)
    with monkeypatch.context() as patched:
        patched.setattr(outputs, "to_disk", refuse)
        with pytest.raises(InspectorError, match=os.strerror(number)):
            editor.save(source)
    assert contents(tmp_path) == before
    editor.save(source)
    assert contents(tmp_path) != before


@pytest.mark.parametrize("failing_call", [1, 2])
def test_a_write_that_fails_behind_the_copy_is_reported(tmp_path, monkeypatch, failing_call):
    """The system tells of such a failure once, and the next sync succeeds."""
    calls = itertools.count(1)

    def sync(_):
        if next(calls) == failing_call:
            raise OSError(errno.EIO, os.strerror(errno.EIO))

    source = gguf_model(tmp_path / "model.gguf")
    editor = with_padding(source)
    before = contents(tmp_path)
    monkeypatch.setattr(outputs, "_BYTES_PER_SYNC", 1)
    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(InspectorError, match=os.strerror(errno.EIO)):
        editor.save(source)
    assert contents(tmp_path) == before


def test_a_gguf_that_is_cut_short_while_it_is_copied_is_not_saved(tmp_path):
    source = gguf_model(tmp_path / "model.gguf")
    edited = finish(finish(history.begin(catalog.read(source))).edited([edits.SetRole("pad", "<spare>")]))
    work = saving.carry_out(finish(saving.plan(edited, tmp_path / "copy.gguf")))
    next(work)
    os.truncate(source, source.stat().st_size - 1)
    with pytest.raises(InspectorError, match=r"model\.gguf ends at byte"):
        finish(work)
    assert [path.name for path in tmp_path.iterdir()] == ["model.gguf"]


def test_a_cancel_leaves_the_gguf_and_nothing_else(tmp_path):
    begun = finish(history.begin(catalog.read(gguf_model(tmp_path / "model.gguf"))))
    before = contents(tmp_path)
    work = saving.carry_out(finish(saving.plan(finish(begun.edited([edits.SetRole("pad", "<spare>")])))))
    assert next(work).phase == "Copying the tensors"
    work.close()
    assert contents(tmp_path) == before
    assert [path.name for path in tmp_path.iterdir()] == ["model.gguf"]


def test_the_hubs_cache_is_only_saved_as_a_copy(tmp_path):
    folder = chat_model(tmp_path / "models--a--b" / "snapshots" / "0")
    editor = with_padding(folder)
    with pytest.raises(InspectorError, match="cache"):
        editor.save(folder)
    editor.save(tmp_path / "copy")
    assert set(contents(tmp_path / "copy")) == set(contents(folder))


def test_a_copy_has_the_formats_of_its_source_and_no_others(tmp_path):
    (chat_model(tmp_path / "in") / "tokenizer.json").unlink()
    with_padding(tmp_path / "in").save(tmp_path / "out")
    assert set(contents(tmp_path / "out")) == set(contents(tmp_path / "in"))


@pytest.mark.parametrize("preset", [None, "transformers"])
def test_an_extension_is_neither_checked_against_its_bases_files_nor_saved_from_them(tmp_path, preset):
    base = inspector.load(chat_model(tmp_path / "base"), preset=preset)
    extension = inspector.train(SAMPLES / "hindi.txt", extend=base, new_merges=20)
    assert "files-disagree" not in {each.code for each in inspector.check(extension)}
    inspector.edit(extension).save(tmp_path / "copy")
    assert len(auto(tmp_path / "copy")) == len(auto(tmp_path / "base")) + 20
