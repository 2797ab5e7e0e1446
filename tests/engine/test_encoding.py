import subprocess
import sys
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector import paths
from inspector.engine import incremental
from inspector.engine.arrays.pair_table import ABSENT, PairTable
from inspector.engine.definition import Definition
from inspector.engine.incremental import Change
from inspector.engine.models.bpe import merge_grid, merging
from inspector.engine.models.bpe.derivation import with_derived_merges
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.patterns import NAMED
from inspector.engine.stages.pre_tokenizers import PrefixSpace
from inspector.library import catalog
from inspector.progress import finish

import naive
from helpers import SAMPLES, byte_vocabulary, ids, texts, valid_texts

SPLITS = [*NAMED, r"\w+|\s", "prefix"]


@cache
def pipeline_with(split):
    if split != "prefix":
        return Pipeline(catalog.read("starter", split))
    definition = catalog.read("starter")
    added = (
        AddedToken("a b", 20000, lstrip=True, rstrip=True),
        AddedToken("el", 20001, special=False, single_word=True),
    )
    stages = (PrefixSpace(), *definition.pre_tokenizers)
    return Pipeline(replace(definition, pre_tokenizers=stages, added_tokens=definition.added_tokens + added))


@pytest.mark.parametrize("split", SPLITS)
@given(text=texts, parse_special=st.booleans(), block_size=st.integers(1, 30))
def test_the_vectorised_path_equals_the_plain_one(split, text, parse_special, block_size):
    pipeline = pipeline_with(split)
    fast = finish(pipeline.encode_vectorised(text, parse_special=parse_special, block_size=block_size))
    assert fast == pipeline.encode_plainly(text, parse_special=parse_special)


@pytest.mark.parametrize("split", SPLITS)
def test_the_paths_agree_on_the_samples(split):
    text = "<|pad|>".join(path.read_bytes().decode() for path in sorted(SAMPLES.rglob("*.txt")))
    pipeline = pipeline_with(split)
    whole = pipeline.encode(text)
    assert whole == pipeline.encode_plainly(text)
    blocks = list(pipeline.splitter.recut(text[at : at + 300] for at in range(0, len(text), 300)))
    assert (len(blocks) > 10) == bool(pipeline.splitter.cuts)
    assert np.concatenate([pipeline.encode(block).ids for block in blocks]).tolist() == whole.ids.tolist()


@st.composite
def merge_lists(draw):
    """Merges in any order, duplicates included: the vectorised path must not rely on a sound list."""
    tokens, merges = list("abc"), []
    for _ in range(draw(st.integers(0, 12))):
        merges.append((draw(st.sampled_from(tokens)), draw(st.sampled_from(tokens))))
        tokens.append("".join(merges[-1]))
    return draw(st.permutations(merges))


def with_merges(merges):
    return Pipeline(
        Definition("", byte_vocabulary(*dict.fromkeys(map("".join, merges))), BpeSettings(merges))
    )


@given(merge_lists(), st.text("abc", max_size=60), st.sampled_from([1, 24]), st.sampled_from([6, 254]))
def test_both_paths_equal_the_textbook(merges, text, fewest, longest):
    pipeline = with_merges(merges)
    expected = [pipeline.definition.tokens[token] for token in naive.encode_bpe(text, merges)]
    assert pipeline.encode_plainly(text).ids.tolist() == expected
    with patch.object(merge_grid, "_FEWEST_COLUMNS", fewest), patch.object(merging, "LONGEST", longest):
        assert finish(pipeline.encode_vectorised(text)).ids.tolist() == expected


@given(
    merge_lists(),
    st.lists(st.text("abc", min_size=1, max_size=90), min_size=1, max_size=3),
    st.integers(2, 12),
)
def test_merging_by_windows_or_stretches_equals_merging_whole(merges, words, window):
    pipeline = with_merges(merges)
    table, segments = pipeline.model.table, [[pipeline.definition.tokens[c] for c in word] for word in words]
    is_last = np.concatenate([np.arange(len(word)) == len(word) - 1 for word in words])
    symbols, whole = np.concatenate(segments).astype(np.int32), [i for s in segments for i in table.merge(s)]
    assert merging.merge_by_windows(table, symbols, is_last, window).tolist() == whole
    assert merging.merge_segments(table, symbols, is_last, 3 * window).tolist() == whole


@pytest.mark.parametrize(("tokens", "count"), [(["ab", "abc"], 1), (["abc"], 1), (["ab", "bc"], 2)])
def test_a_ranked_token_is_taken_whole_even_if_no_merge_makes_it(tokens, count):
    ranks = byte_vocabulary(*tokens)
    pipeline = Pipeline(
        Definition("", ranks, with_derived_merges(BpeSettings((), whole_pieces=True), ranks, "ranks"))
    )
    assert len(finish(pipeline.encode_vectorised("abc"))) == count


pairs = st.tuples(*[st.integers(0, 9) | st.sampled_from([1 << 16, 1 << 30, (1 << 31) - 1])] * 2)


@given(st.lists(pairs, max_size=150), st.lists(pairs | st.sampled_from([(-1, 0), (0, -1), (-1, -1)])))
def test_the_pair_table_equals_a_dict(stored, asked):
    table = PairTable(*np.array(stored, np.int32).reshape(-1, 2).T, np.arange(len(stored)))
    values = {pair: value for value, pair in enumerate(stored)}
    with patch("inspector.engine.arrays._PART", 7):
        found = table.get(*np.array(stored + asked, np.int32).reshape(-1, 2).T)
    assert found.tolist() == [values.get(pair, ABSENT) for pair in stored + asked]


@pytest.fixture(scope="module")
def reference():
    folder = paths.resources() / "starter"
    theirs = tokenizers.Tokenizer(
        tokenizers.models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt"))
    )
    theirs.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    theirs.add_special_tokens(["<|endoftext|>", "<|pad|>"])
    return theirs


@given(text=valid_texts)
def test_ids_and_spans_equal_the_reference(starter, reference, text):
    ours, theirs = starter.encode(text), reference.encode(text)
    assert ours.ids.tolist() == theirs.ids
    assert list(map(tuple, ours.spans.tolist())) == theirs.offsets


@given(data=st.binary(max_size=60), times=st.sampled_from([1, 150]))
def test_any_bytes_round_trip(starter, data, times):
    assert starter.decode_bytes(starter.encode(data * times).ids) == data * times


@pytest.mark.parametrize("split", SPLITS)
@given(parts=st.lists(texts, min_size=3, max_size=3), new=texts)
def test_following_an_edit_equals_encoding_everything(split, parts, new):
    pipeline, (head, old, tail) = pipeline_with(split), parts
    head, tail = "one two 3 four five six " + head, tail + " one two 3 four five six"
    change = Change(len(head), len(head + old), len(head + new))
    before, text = pipeline.encode(head + old + tail), head + new + tail
    for stretch in filter(
        None,
        [
            incremental.affected(pipeline, text, change),
            incremental.affected_nearby(pipeline, text, change, 40),
        ],
    ):
        assert finish(
            incremental.reencode(pipeline, before, text, stretch, parse_special=True)
        ) == pipeline.encode(text)


def test_an_edit_reaches_only_a_short_way():
    stretch = incremental.affected(pipeline_with("gpt2"), "word " * 1000, Change(2500, 2500, 2501))
    assert stretch.new_end - stretch.start < 60


def test_bytes_that_the_vocabulary_lacks_are_dropped_as_the_reference_drops_them():
    pipeline = Pipeline(Definition("", {"a": 0, "b": 1, "ab": 2}, BpeSettings([("a", "b")])))
    for encoding in (pipeline.encode_plainly("xaxbx"), finish(pipeline.encode_vectorised("xaxbx"))):
        assert (encoding.ids.tolist(), encoding.spans.tolist()) == ([2], [[1, 4]])


def test_an_encoding_is_read_only(starter):
    with pytest.raises(ValueError, match="read-only"):
        starter.encode("a").ids[0] = 1


@pytest.mark.parametrize("wrong", [-1, 16384, 10**30, 1.5, "7"])
def test_decoding_names_an_unknown_id_and_its_place(starter, wrong):
    with pytest.raises(inspector.InspectorError, match="number 2 in the list"):
        starter.decode([5, wrong])


def test_the_starter_is_as_documented(starter):
    assert starter.vocab_size == 16_384
    assert ids(starter, "<|endoftext|><|pad|><|im_start|><|im_end|>") == [16380, 16381, 16382, 16383]
    assert "not those of any real model" in starter.notes[0]


@pytest.mark.parametrize(
    ("text", "expected"), [("#### Notes", [4242, 11822]), ("strawberry", [301, 1831, 8396]), (" the", [262])]
)
def test_gpt2(gpt2, text, expected):
    assert ids(gpt2, text) == expected


def test_importing_the_package_does_not_import_qt():
    subprocess.run(
        [sys.executable, "-c", "import sys, inspector.cli; assert 'PySide6' not in sys.modules"], check=True
    )
