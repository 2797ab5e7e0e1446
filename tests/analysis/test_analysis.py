import csv
import io
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector import InspectorError
from inspector.analysis import export, statistics, web_page
from inspector.analysis.id_lists import parse_labels
from inspector.analysis.merge_graph import MergeGraph
from inspector.analysis.search import Mode, TokenSearch
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.pipeline import Pipeline
from inspector.progress import finish

import naive
from helpers import byte_vocabulary

MERGES = [
    ("a", "b"),
    ("b", "c"),
    ("a", "bc"),
    ("ab", "c"),
    ("ab", "ab"),
    ("c", "c"),
    ("abc", "abc"),
    ("Ġ", "a"),
]
SMALL = Pipeline(Definition(byte_vocabulary(*dict.fromkeys(map("".join, MERGES))), BpeSettings(MERGES)))


@given(st.text("abc", max_size=50))
def test_fires_and_places_equal_what_the_encoder_did(text):
    fired = []
    naive.encode_bpe(text, MERGES, fired)
    graph, encoding = MergeGraph(SMALL), SMALL.encode(text)
    fires = graph.fires(np.bincount(encoding.ids, minlength=300))
    for rule in range(len(MERGES)):
        expected = sorted([start, end] for rank, start, end in fired if rank == rule)
        assert (fires[rule], graph.places(rule, encoding).tolist()) == (len(expected), expected)


@pytest.mark.parametrize(
    ("query", "mode", "ranks"),
    [
        ("bc", Mode.ANY, [2, 3, 4, 7]),
        ("#5", Mode.ANY, [5]),
        ("256", Mode.ID, [1]),
        ("6", Mode.RANK, [6]),
        ("63 63", Mode.ANY, [6]),
        ("0x2061", Mode.HEX, [8]),
        (" a", Mode.TEXT, [8]),
        ("·a", Mode.ANY, [8]),
        ("Ġ", Mode.ANY, [8]),
        (r"^(.+)\1$", Mode.REGEX, [5, 6, 7]),
    ],
)
def test_search(query, mode, ranks):
    found = TokenSearch(SMALL.vocabulary).find(query, mode, SMALL.model.table.results, np.arange(len(MERGES)))
    assert (np.flatnonzero(found.matching) + 1).tolist() == ranks


def test_counts_do_not_depend_on_where_the_steps_fall():
    counts = finish(statistics.count("wörd\u00a0x " * 30_000, 90_000))
    assert (counts.words, counts.characters, counts.bytes, counts.bytes_per_token) == (
        60_000,
        210_000,
        270_000,
        3,
    )


def test_a_lossy_round_trip_says_where():
    pipeline = Pipeline(Definition({"a": 0, "Ã": 1, "©": 2}, BpeSettings([])))
    assert finish(statistics.round_trip(pipeline, "éa", pipeline.encode("éa"))) is None
    assert finish(statistics.round_trip(pipeline, "éaxa", pipeline.encode("éaxa"))).position == 2


@pytest.mark.parametrize(
    "text", ["1 2", "[1,2]", "1\r\n2\r\n", '{"input_ids": [[1, 2]]}', "array([1, 2], dtype=int32)"]
)
def test_ids_as_people_paste_them(text):
    assert parse_labels(text) == [1, 2]


@pytest.mark.parametrize("text", ["1 two", "1 -7", "1 2.5"])
def test_what_is_not_an_id_is_never_skipped(text):
    with pytest.raises(InspectorError, match="item 2"):
        parse_labels(text)


def test_exports_keep_text_as_text(starter):
    checkpoint = starter._checkpoint
    text = "=1\n<script>\x1b鯨@x"
    encoding = starter.encode(text)
    as_json, as_csv = ("".join(write(checkpoint, [encoding])) for write in (export.as_json, export.as_csv))
    as_html = "".join(web_page.as_html(checkpoint, text, encoding))
    data = json.loads(as_json)
    assert data["ids"] == [token["id"] for token in data["tokens"]] == encoding.ids.tolist()
    assert bytes.fromhex(" ".join(token["bytes"] for token in data["tokens"])) == text.encode()
    rows = list(csv.reader(io.StringIO(as_csv)))[1:]
    assert [int(row[1]) for row in rows] == data["ids"]
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)
    assert [int(i) for i in re.findall(r"ID (\d+)", as_html)] == data["ids"]
    assert ">鯨</span>" in as_html
    assert not any(raw in as_html for raw in ("<script", "\x1b", "\ufffd"))


def test_ids_are_taken_from_a_tokenizers_whole_output():
    assert parse_labels(
        "{'input_ids': tensor([[5, 6]], device='cuda:0'), 'attention_mask': tensor([[1, 1]])}"
    ) == [5, 6]
    assert parse_labels('{"attention_mask": [1], "input_ids": [7]}') == [7]
