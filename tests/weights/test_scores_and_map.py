"""Neighbours, scores and the map, on tables with known structure."""

import numpy as np
import pytest
from safetensors.numpy import save_file

import inspector
from inspector import InspectorError
from inspector.library import catalog
from inspector.progress import finish
from inspector.weights import embeddings, scan, tensor, token_map

from checkpoints import INPUT, OUTPUT, chat_model, patch, table


def model(folder, rows, output=None):
    tensors = {INPUT: rows} if output is None else {INPUT: rows, OUTPUT: output}
    save_file(tensors, chat_model(folder) / "model.safetensors")
    patch(folder / "config.json", vocab_size=len(rows))
    return folder


def loaded(folder):
    checkpoint = catalog.read(folder)
    return finish(embeddings.load(checkpoint.find_tables(), checkpoint.pipeline.vocabulary))


def findings(folder):
    return {finding.code: finding for finding in inspector.check(folder)}


def invalid_bytes(folder):
    tokenizer = inspector.load(chat_model(folder))
    return [int(tokenizer.encode(bytes([byte])).ids[0]) for byte in range(0xF5, 0x100)]


@pytest.mark.parametrize("is_held", [True, False])
def test_neighbours_are_those_of_the_centred_rows(tmp_path, monkeypatch, is_held):
    monkeypatch.setattr(tensor, "_BLOCK_VALUES", 32 * 50)
    if not is_held:
        monkeypatch.setattr(embeddings, "_MOST_HELD_VALUES", 0)
    rows = table(330)
    rows[325] = rows[9]  # It has no token.
    rows[7, 0] = np.nan
    sound = np.delete(np.arange(320), 7)
    centred = rows[sound] - rows[sound].mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    cosines = centred @ centred[8]
    best = np.argsort(-cosines)[1:6]
    found = inspector.embeddings(model(tmp_path, rows)).neighbours(9, count=5)
    assert [token_id for token_id, _ in found] == sound[best].tolist()
    assert [cosine for _, cosine in found] == pytest.approx(cosines[best], abs=1e-5)


def test_words_can_be_added_and_subtracted(tmp_path):
    tokenizer = inspector.load(chat_model(tmp_path))
    a, minus = (tokenizer.token_to_id(text) for text in "x-")
    rows = table()
    rows[300] = rows[a] - rows[minus] + rows[5]
    found = inspector.embeddings(model(tmp_path, rows))
    assert found.neighbours('x - "-" + #5', count=1)[0][0] == 300
    for expression in ("", "x +", 'x + "y'):
        with pytest.raises(InspectorError, match="A word is missing"):
            found.neighbours(expression)


@pytest.mark.parametrize("token_id", [-1, 320, 10**30, 1.5])
def test_an_id_with_no_row_is_refused(tmp_path, token_id):
    with pytest.raises(InspectorError, match="ID"):
        inspector.embeddings(model(tmp_path, table())).row(token_id)


def test_a_tied_table_is_scored_against_the_bytes_that_no_text_has(tmp_path):
    unused = invalid_bytes(tmp_path)
    rows = table()
    rows[[*unused, 300]] = rows[0] + table()[:12] / 100
    found = inspector.embeddings(model(tmp_path, rows))
    reference = rows[unused].mean(axis=0)
    expected = 1 - rows @ reference / np.linalg.norm(rows, axis=1) / np.linalg.norm(reference)
    assert dict(found.under_trained()) == pytest.approx(dict(enumerate(expected)), abs=1e-5)
    assert set(finish(scan.scan(loaded(tmp_path))).probable) >= {0, 300, *unused}
    assert "bytes that no text has" in found.method


@pytest.mark.parametrize(("shrinking", "method"), [(0.01, "length of the input"), (1, "output row")])
def test_an_untied_table_is_scored_by_length_only_if_it_had_weight_decay(tmp_path, shrinking, method):
    untrained = [*invalid_bytes(tmp_path), 300]
    rows = table()
    rows[untrained] *= shrinking
    output = table(seed=1)
    output[untrained] = output[300]
    found = inspector.embeddings(model(tmp_path, rows, output))
    assert method in found.method
    assert {token_id for token_id, _ in found.under_trained()[:12]} == set(untrained)


def test_zero_damaged_and_equal_rows_are_listed(tmp_path):
    rows = table(330)
    rows[[10, 11, 325]] = 0
    rows[12, 3] = np.inf
    rows[[14, 15]] = rows[13]
    rows[17] = -rows[16]
    found = finish(scan.scan(loaded(model(tmp_path, rows))))
    assert (found.zero.tolist(), found.damaged.tolist(), found.duplicates) == ([10, 11], [12], [[13, 14, 15]])
    assert found.order[:3].tolist() == [10, 11, 12]
    assert len(found.order) == 320


def test_the_map_keeps_groups_together(tmp_path):
    groups = np.arange(320) % 8
    rows = table(8, seed=1)[groups] * 3 + table()
    rows[0] = 0
    places = finish(token_map.token_map(loaded(model(tmp_path, rows))))
    assert np.isnan(places[0]).all()
    distances = np.linalg.norm(places[1:, None] - places[1:], axis=2)
    nearest = np.argsort(distances, axis=1)[:, 1]
    assert (groups[1:][nearest] == groups[1:]).mean() > 0.95


@pytest.mark.parametrize("rows", [np.zeros((320, 4), np.float32), np.ones((320, 1), np.float32), table(2)])
def test_a_table_with_nothing_to_show_is_no_error(tmp_path, rows):
    found = loaded(model(tmp_path, rows))
    assert finish(token_map.token_map(found)).shape == (len(rows), 2)
    assert len(finish(scan.scan(found)).order) == len(rows)


def test_the_weights_say_how_many_rows_there_are(tmp_path):
    assert not {"id-beyond-embedding", "vocab-size-wrong", "untrained-token"} & set(
        findings(model(tmp_path, table()))
    )
    patch(model(tmp_path, table(318)) / "config.json", vocab_size=320)
    found = findings(tmp_path)
    assert [example.token for example in found["id-beyond-embedding"].examples] == [318, 319]
    assert "318 rows" in found["vocab-size-wrong"].where


@pytest.mark.parametrize(
    ("side", "factor", "reason"),
    [
        (0, 0, "input row is all zeros"),
        (1, 0, "output row is all zeros"),
        (0, np.nan, "NaN"),
        (0, 0.01, "length"),
    ],
)
def test_an_untrained_token_matters_only_if_it_is_used(tmp_path, side, factor, reason):
    tables = [table(), table(seed=1)]
    tables[0][invalid_bytes(tmp_path)] *= 0.01
    tables[side][3] *= factor
    assert "untrained-token" not in findings(model(tmp_path, *tables))
    tables[side][1] *= factor
    (example,) = findings(model(tmp_path, *tables))["untrained-token"].examples
    assert example.token == 1
    assert reason in example.text


def test_markers_that_training_never_parted_are_untrained(tmp_path):
    rows = table()
    rows[invalid_bytes(tmp_path)] = 0
    rows[1:4] = rows[1] + table()[:3] / 1000
    assert [example.token for example in findings(model(tmp_path, rows))["untrained-token"].examples] == [
        1,
        2,
    ]
