"""Work on a Dask cluster of two local workers gives what this machine gives, to the byte."""

import json
import os
import random
import socket
import subprocess
import sys
import threading
from dataclasses import replace

import psutil
import pyarrow
import pyarrow.parquet
import pytest

import inspector
from inspector import InspectorError
from inspector.cli import main
from inspector.cluster import client, tasks
from inspector.corpus import shards
from inspector.corpus.documents import Documents
from inspector.corpus.reading import Corpus
from inspector.progress import finish
from inspector.training import run
from inspector.training.options import Options
from inspector.training.result import TrainingResult

from checkpoints import bert_model, chat_model, contents
from helpers import SAMPLES, write

distributed = pytest.importorskip("distributed")
SHARD_BYTES = 20_000
WORDS = " ".join(path.read_text("utf-8") for path in sorted(SAMPLES.rglob("*.txt"))).split(" ")


def text_of(words, seed=0):
    return " ".join(random.Random(seed).choices(WORDS, k=words))


def free_address():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{closed.getsockname()[1]}"


def start(folder, *arguments):
    """The commands that the manual gives, on the loopback address alone."""
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
    return psutil.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    address = free_address()
    port = address.rpartition(":")[2]
    processes = [start(folder, "scheduler", "--port", port, "--dashboard-address", "127.0.0.1:0")]
    processes += [start(folder, "worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with distributed.Client(address, timeout=120, set_as_default=False) as connection:
            connection.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            if process.poll() is None:
                process.kill()
            process.wait()


@pytest.fixture(autouse=True)
def _no_leaked_threads():
    """Dask keeps the threads of its event loop for the next connection."""


@pytest.fixture(autouse=True)
def _small_shards(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", SHARD_BYTES)


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """Every kind of file that is divided, some that are not, and some that are skipped, by a relative path."""
    rows = [{"text": text_of(20, seed)} if seed % 100 else {"other": 1} for seed in range(1, 500)]
    files = {
        "corpus/long.txt": "\ufeff" + text_of(12_000),
        "corpus/rows.jsonl": "".join(json.dumps(row) + "\r\n" for row in rows),
        "corpus/wide.txt": text_of(3000).encode("utf-16"),
        "corpus/small/a.txt": text_of(50),
        "corpus/small/b.bin": bytes(range(256)) * 9,
    }
    write(tmp_path, files)
    table = pyarrow.table({"text": [text_of(20, seed) for seed in range(500)]})
    pyarrow.parquet.write_table(
        table, tmp_path / "corpus/rows.parquet", row_group_size=50, compression="none"
    )
    monkeypatch.chdir(tmp_path)
    return "corpus"


@pytest.mark.parametrize("unit", ["whole", "paragraph", "line"])
def test_the_shards_hold_all_the_text_in_order(corpus, starter, unit):
    whole = finish(Documents.find(Corpus((corpus,)), unit))
    splitter = starter._pipeline.splitter
    find_cut = shards.inside_documents(splitter) if unit == "whole" else shards.between_documents(unit)
    divided = list(shards.shards_of(whole.corpus, whole.listing, find_cut))
    assert {path.name for shard in divided for path in shard.listing.ranges} == {
        "long.txt",
        "rows.jsonl",
        "rows.parquet",
    }
    texts = []
    for shard in divided:
        for document in whole.over(whole.corpus, shard.listing):
            texts.append((texts.pop() if document.previous else "") + "".join(document.parts))
    assert texts == ["".join(document.parts) for document in whole]


def test_shards_change_no_merge(corpus, monkeypatch):
    divided = inspector.train(corpus, vocab_size=500)
    monkeypatch.setattr(shards, "SHARD_BYTES", 10**9)
    whole = inspector.train(corpus, vocab_size=500)
    assert divided._pipeline.definition == whole._pipeline.definition
    assert divided.notes == whole.notes


@pytest.mark.parametrize(("fault", "reason"), [(b"{broken\n", "line 3,001"), (b"\xff\n", "byte 42,000")])
def test_a_fault_in_a_later_shard_is_named_by_its_place_in_the_file(tmp_path, fault, reason):
    path = write(tmp_path, {"rows.jsonl": b'{"text": "a"}\n' * 3000 + fault})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("inspector.corpus.opening.DataFile.__init__.__defaults__", (4096,))
        with pytest.raises(InspectorError, match=reason):
            inspector.train(path, vocab_size=300)


@pytest.mark.parametrize(
    "options",
    [
        [],
        [
            "--model",
            "unigram",
            "--held-out",
            "0.1",
            "--each-as-source",
            "--temperature",
            "3",
            "--memory-mb",
            "1",
        ],
    ],
    ids=["bpe", "whatever-depends-on-order"],
)
def test_training(cluster, corpus, tmp_path, options):
    for name, more in (("here", []), ("there", ["--scheduler", cluster[0]])):
        assert main(["train", corpus, "-o", name, "--vocab-size", "900", *options, *more]) == 0
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


@pytest.mark.parametrize(
    "command",
    [
        ["audit", "corpus", "-t", "bert"],
        ["audit", "corpus", "--by", "folder"],
        ["compare", "starter", "bert", "--corpus", "corpus"],
    ],
)
def test_auditing_and_comparing(cluster, corpus, tmp_path, capsys, command):
    command = [str(bert_model(tmp_path / "model")) if word == "bert" else word for word in command]
    printed = []
    for more in ([], ["--scheduler", cluster[0]]):
        main([*command, "--json", *more])
        printed.append(json.loads(capsys.readouterr().out))
    assert printed[1] == printed[0]


@pytest.mark.parametrize("unit", ["whole", "paragraph"])
def test_packing(cluster, corpus, tmp_path, capsys, unit):
    conversation = {
        "messages": [{"role": "user", "content": text_of(99)}, {"role": "assistant", "content": "a"}]
    }
    write(tmp_path, {"corpus/chat.jsonl": (json.dumps(conversation) + "\n") * 60})
    asked = [
        "batch",
        "pack",
        corpus,
        "-t",
        str(chat_model(tmp_path / "model")),
        "--length",
        "99",
        "--documents",
        unit,
    ]
    notes = []
    for name, more in (("here.npz", []), ("there.npz", ["--scheduler", cluster[0]])):
        assert main([*asked, "-o", name, *more]) == 0
        notes.append(
            [line for line in capsys.readouterr().err.splitlines() if line.startswith(("Note", "Skipped"))]
        )
    assert (tmp_path / "there.npz").read_bytes() == (tmp_path / "here.npz").read_bytes()
    assert notes[1] == notes[0] != []


def test_the_window_takes_an_address(cluster, corpus, qtbot):
    from inspector.gui.settings import Store
    from inspector.gui.startup import Request
    from inspector.gui.window import Window

    window = Window(Store.for_user(), Request(page="batch"))
    qtbot.addWidget(window, before_close_func=Window.shut_down)
    window.show()
    page = window.page("batch")
    page.sources.choose([corpus])
    page.form.mode.choose("pack")
    totals = []
    for address in ("", cluster[0], "tcp://127.0.0.1:1x"):
        page.sources.cluster.link.click()
        page.sources.cluster.field.selectAll()
        page.sources.cluster.field.insert(address)
        page.sources.cluster.field.editingFinished.emit()
        qtbot.waitUntil(lambda: not window.busy, timeout=60_000)
        totals.append(page.result and page.result.totals)
    assert totals == [totals[0], totals[0], None]


def test_a_scheduler_that_does_not_answer(corpus, monkeypatch):
    monkeypatch.setattr("inspector.cluster.dask_client.CONNECT_SECONDS", 0.2)
    before = set(threading.enumerate())
    with pytest.raises(InspectorError, match="No Dask scheduler answers") as _held:
        inspector.audit("starter", corpus, scheduler=free_address())
    assert "IO loop" not in {thread.name for thread in set(threading.enumerate()) - before}


@pytest.mark.parametrize("address", ["7", "host", "tcp://", ":8786"])
def test_what_is_no_address_is_refused_at_once(corpus, address):
    with pytest.raises(InspectorError, match="is no address"):
        inspector.audit("starter", corpus, scheduler=address)


def test_a_worker_with_another_version(cluster, corpus, monkeypatch):
    monkeypatch.setattr(tasks, "fingerprint", lambda: "other")
    with pytest.raises(InspectorError, match="has another version"):
        inspector.audit("starter", corpus, scheduler=cluster[0])


def test_a_file_that_a_worker_lacks(cluster, corpus, tmp_path):
    work = run.train_in_steps(Corpus((corpus,), scheduler=cluster[0]), Options(vocab_size=300))
    while next(work).phase != "Counting":
        pass
    (tmp_path / "corpus/small/a.txt").unlink()
    with pytest.raises(InspectorError, match=r"has no .*a\.txt"):
        finish(work)


def test_killing_a_worker_changes_no_merge_and_killing_both_is_said(cluster, tmp_path, monkeypatch):
    """This comes last, since it leaves the cluster with no workers."""
    address, (first, second) = cluster
    corpus = Corpus((str(write(tmp_path, {"long.txt": text_of(150_000)})),))
    options = Options(vocab_size=600)
    result = TrainingResult(options)
    for progress in run.recording(run.train_in_steps(replace(corpus, scheduler=address), options), result):
        if (
            progress.phase == "Counting"
            and progress.total / 3 < progress.done < progress.total
            and first.poll() is None
        ):
            first.kill()
            first.wait()
    assert first.poll() is not None
    assert result.merges == run.train(corpus, options).merges
    second.kill()
    monkeypatch.setattr(client, "WORKERLESS_SECONDS", 0.5)
    with pytest.raises(InspectorError, match="has no workers"):
        run.train(replace(corpus, scheduler=address), options)
