"""A save that is killed or fails at any step leaves the folder wholly old or wholly new."""

import errno
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from inspector import InspectorError, outputs
from inspector.checkpoint import reading
from inspector.checkpoint.saving.commit import commit
from inspector.checkpoint.saving.plan import plan_save
from inspector.progress import finish

from checkpoints import backed_up, chat_model, contents, gpt2_model

STEPS = ("replace", "symlink", "unlink", "rmdir", "fsync")


@pytest.fixture
def plan_for(tmp_path):
    """Plan to save GPT-2 over a fresh chat model, one of whose files is a link."""
    gpt2 = reading.read(gpt2_model(tmp_path / "gpt2"))

    def plan_for(name, *, fresh=True):
        folder = tmp_path / name / "model"
        if fresh:
            (chat_model(folder) / "merges.txt").rename(folder.parent / "shared.txt")
            (folder / "merges.txt").symlink_to("../shared.txt")
        return finish(plan_save(gpt2, folder))

    return plan_for


@pytest.fixture
def states(plan_for):
    plan = plan_for("undisturbed")
    old = contents(plan.folder)
    commit(plan)
    return old, contents(plan.folder)


def commit_until(plan, step_number, trouble, monkeypatch):
    """Call `trouble` just before the numbered change to the disk. Say whether the save got that far."""
    steps = count()

    def troubled(function):
        def call(*arguments, **named):
            if next(steps) == step_number:
                trouble()
            return function(*arguments, **named)

        return call

    with monkeypatch.context() as patching:
        for name in STEPS:
            patching.setattr(os, name, troubled(getattr(os, name)))
        commit(plan)
    return next(steps) > step_number


def test_a_kill_at_any_step_leaves_one_whole_state_and_the_next_save_tidies_up(
    plan_for, states, tmp_path, monkeypatch
):
    old, new = states
    seen = []
    for step in count():
        # A copy of everything at that moment is just what a kill would have left.
        killed = tmp_path / f"killed-{step}"
        plan = plan_for(f"run-{step}")
        freeze = lambda: shutil.copytree(plan.folder.parent, killed, symlinks=True)  # noqa: B023, E731
        if not commit_until(plan, step, freeze, monkeypatch):
            break
        folder = killed / "model"
        assert contents(folder) in (old, new), f"at step {step}"
        seen.append(contents(folder) == new)

        commit(plan_for(killed.name, fresh=False))
        assert contents(folder) == new
        assert {path.name for path in folder.iterdir() if path.is_symlink()} <= {"merges.txt"}
        assert all(path.name.startswith("backup-") for path in (folder / ".token-inspector").iterdir())
        assert backed_up(folder)["tokenizer.json"] == old["tokenizer.json"]
    assert seen == sorted(seen)
    assert set(seen) == {False, True}


def test_a_full_disk_leaves_the_old_state_and_nothing_else(plan_for, states, monkeypatch):
    def fail():
        raise OSError(errno.ENOSPC, "No space left on device")

    plan = plan_for("full")
    with pytest.raises(InspectorError, match="No space left"):
        commit_until(plan, 2, fail, monkeypatch)
    assert contents(plan.folder) == states[0]
    assert not list(plan.folder.glob(".*"))


def test_a_file_system_without_links_gets_the_same_result(plan_for, states, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    plan = plan_for("fat")
    monkeypatch.setattr(Path, "symlink_to", refuse)
    commit(plan)
    assert contents(plan.folder) == states[1]
    assert backed_up(plan.folder)["tokenizer.json"] == states[0]["tokenizer.json"]


def test_what_a_killed_export_left_is_cleared_by_the_next(tmp_path):
    script = (
        "import os, sys, pathlib; from inspector import outputs; os.fsync = lambda _: os._exit(9)\n"
        "outputs.write_files({pathlib.Path(sys.argv[1]): b'new'})"
    )
    path = tmp_path / "a[1].csv"
    path.write_bytes(b"old")
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert (path.read_bytes(), len(list(tmp_path.iterdir()))) == (b"old", 2)
    outputs.write_files({path: b"new"})
    assert contents(tmp_path) == {path.name: b"new"}
