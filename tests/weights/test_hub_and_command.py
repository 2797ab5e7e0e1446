"""Fetching only the tables from a mock of the hub, and the `embeddings` command."""

import json

import hub_mock
import numpy as np
import pytest
import safetensors.numpy

import inspector
from inspector import InspectorError
from inspector.cli import main
from inspector.library import catalog, hub_weights
from inspector.progress import finish

from checkpoints import INPUT, OUTPUT, chat_model, contents, table
from helpers import write

LARGE = np.zeros((9000, 32), np.float32)
BYTES_OF_A_TABLE = table().nbytes


@pytest.fixture
def hub(monkeypatch, tmp_path):
    files = contents(chat_model(tmp_path / "model"))
    single = {"model.safetensors": safetensors.numpy.save({"a.0.weight": LARGE, INPUT: table()})}
    shards = {INPUT: "a.safetensors", "h.0.weight": "b.safetensors", OUTPUT: "c.safetensors"}
    sharded = {
        "model.safetensors.index.json": json.dumps({"weight_map": shards}),
        "a.safetensors": safetensors.numpy.save({INPUT: table()}),
        "b.safetensors": safetensors.numpy.save({"h.0.weight": LARGE}),
        "c.safetensors": safetensors.numpy.save({OUTPUT: table(seed=1)}),
    }
    with hub_mock.serving(monkeypatch) as server:
        server.models["a/single"] = server.models["a/whole"] = files | single
        server.models["a/sharded"] = files | sharded
        server.models["a/cut"] = files | {"model.safetensors": single["model.safetensors"][:-9]}
        server.models["a/pickled"] = files | {"pytorch_model.bin": "never fetched"}
        yield server


def test_only_the_table_is_fetched_once_and_its_size_is_said_first(hub, caplog):
    np.testing.assert_array_equal(inspector.embeddings("a/single").row(319), table()[319])
    assert "a download of 41" in caplog.text
    assert hub.sent < BYTES_OF_A_TABLE + 1000
    hub.requests.clear()
    assert inspector.embeddings(inspector.load("a/single")).shape == (320, 32)
    assert not hub.requests


def test_of_several_shards_only_those_with_tables_are_asked_for(hub):
    assert not inspector.embeddings("a/sharded").tied
    assert not [path for path in hub.requests if path.endswith("b.safetensors")]


def test_a_cancelled_fetch_goes_on_from_where_it_stopped(hub):
    remote = hub_weights.to_fetch(catalog.read("a/sharded"))
    fetch = finish(hub_weights.plan_fetch(remote, 320))
    work = hub_weights.fetch_tables(fetch)
    done = next(work).done
    work.close()
    assert (fetch.fetched, remote.tables_file.exists()) == (done, False)
    assert "are left" in fetch.describe()
    hub.sent = 0
    kept = safetensors.numpy.load_file(finish(hub_weights.fetch_tables(fetch)))
    assert hub.sent == 2 * BYTES_OF_A_TABLE - done
    np.testing.assert_array_equal(kept[OUTPUT], table(seed=1))
    np.testing.assert_array_equal(kept[INPUT], table())


@pytest.mark.parametrize(
    ("name", "reason"),
    [("a/whole", "does not send parts"), ("a/cut", "ended in the middle"), ("a/pickled", "save_pretrained")],
)
def test_tables_that_cannot_be_fetched(hub, name, reason):
    with pytest.raises(InspectorError, match=reason):
        inspector.embeddings(name)
    assert not [path for path in hub.requests if path.endswith(".bin")]


def test_the_command_gives_what_the_api_gives(tmp_path, capsys):
    rows = table()
    rows[5] = np.nan
    write(chat_model(tmp_path), {"model.safetensors": safetensors.numpy.save({INPUT: rows})})
    asked = [
        "embeddings",
        str(tmp_path),
        "--row",
        "5",
        "--neighbours",
        "#9",
        "--under-trained",
        "--count",
        "3",
    ]
    assert main([*asked, "--json"]) == 0
    result = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    found = inspector.embeddings(tmp_path)
    assert [each["id"] for each in result["neighbours"]["tokens"]] == [
        each for each, _ in found.neighbours(9, 3)
    ]
    assert [
        (each["id"], each["score"]) for each in result["under_trained"]["tokens"]
    ] == found.under_trained()[:3]
    assert main(asked) == 0
    assert "Rows with a NaN or an infinity: 5" in capsys.readouterr().out


def test_the_command_says_when_there_are_no_weights(tmp_path, capsys):
    assert main(["embeddings", str(chat_model(tmp_path))]) == 2
    assert "no weights" in capsys.readouterr().err
