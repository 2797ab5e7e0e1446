"""Whole pipelines: encoding by each path, following edits, and decoding."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector import paths
from inspector.engine import incremental
from inspector.engine.incremental import Change
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.patterns import NAMED
from inspector.engine.stages.pre_tokenizers import PrefixSpace
from inspector.library import catalog
from inspector.progress import finish

from helpers import SAMPLES, ids, texts, valid_texts

PREFIX_SPACE = "prefix"  # no split, but the starter with a leading space and awkward added tokens
SPLITS = [*NAMED, r"\w+|\s", PREFIX_SPACE]


@cache
def pipeline_with(split):
    if split != PREFIX_SPACE:
        return catalog.read("starter", split).pipeline
    definition = catalog.read("starter").definition
    added_tokens = (
        *definition.added_tokens,
        AddedToken("a b", 20000, lstrip=True, rstrip=True),
        AddedToken("el", 20001, special=False, single_word=True),
    )
    pre_tokenizers = (PrefixSpace(), *definition.pre_tokenizers)
    return Pipeline(replace(definition, pre_tokenizers=pre_tokenizers, added_tokens=added_tokens))


@pytest.fixture(scope="module")
def samples():
    return "<|pad|>".join(path.read_bytes().decode() for path in sorted(SAMPLES.rglob("*.txt")))


@pytest.mark.parametrize("split", SPLITS)
@given(text=texts, parse_special=st.booleans(), block_size=st.integers(1, 30))
def test_the_vectorised_path_equals_the_plain_one(split, text, parse_special, block_size):
    pipeline = pipeline_with(split)
    fast = finish(pipeline.encode_vectorised(text, parse_special=parse_special, block_size=block_size))
    assert fast == pipeline.encode_plainly(text, parse_special=parse_special)


@pytest.mark.parametrize("split", SPLITS)
def test_the_paths_agree_on_the_samples(split, samples):
    pipeline = pipeline_with(split)
    assert pipeline.encode(samples) == pipeline.encode_plainly(samples)


@pytest.mark.parametrize("split", SPLITS)
def test_a_recut_stream_gives_the_ids_of_the_whole(split, samples):
    pipeline = pipeline_with(split)
    stream = (samples[start : start + 300] for start in range(0, len(samples), 300))
    blocks = list(pipeline.splitter.recut(stream))
    assert (len(blocks) > 10) == bool(pipeline.splitter.cuts)
    block_ids = np.concatenate([pipeline.encode(block).ids for block in blocks])
    assert block_ids.tolist() == pipeline.encode(samples).ids.tolist()


@pytest.fixture(scope="module")
def reference():
    folder = paths.resources() / "starter"
    model = tokenizers.models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt"))
    theirs = tokenizers.Tokenizer(model)
    theirs.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    theirs.add_special_tokens(["<|endoftext|>", "<|pad|>"])
    return theirs


@given(text=valid_texts)
def test_ids_and_spans_equal_the_reference(starter, reference, text):
    ours = starter.encode(text)
    theirs = reference.encode(text)
    assert ours.ids.tolist() == theirs.ids
    assert list(map(tuple, ours.spans.tolist())) == theirs.offsets


@given(data=st.binary(max_size=60), times=st.sampled_from([1, 150]))
def test_any_bytes_round_trip(starter, data, times):
    assert starter.decode_bytes(starter.encode(data * times).ids) == data * times


@pytest.mark.parametrize("split", SPLITS)
@given(head=texts, old=texts, new=texts, tail=texts)
def test_following_an_edit_equals_encoding_everything(split, head, old, new, tail):
    pipeline = pipeline_with(split)
    # Plain words on both sides give the edit safe cuts to stop at.
    head = "one two 3 four five six " + head
    tail = tail + " one two 3 four five six"
    change = Change(start=len(head), old_end=len(head + old), new_end=len(head + new))
    old_encoding = pipeline.encode(head + old + tail)
    text = head + new + tail

    stretches = [incremental.affected(pipeline, text, change)]
    if nearby := incremental.affected_nearby(pipeline, text, change, distance=40):
        stretches.append(nearby)
    for stretch in stretches:
        followed = finish(incremental.reencode(pipeline, old_encoding, text, stretch, parse_special=True))
        assert followed == pipeline.encode(text)


def test_an_edit_reaches_only_a_short_way():
    change = Change(start=2500, old_end=2500, new_end=2501)
    stretch = incremental.affected(pipeline_with("gpt2"), "word " * 1000, change)
    assert stretch.new_end - stretch.start < 60


def test_an_encoding_is_read_only(starter):
    with pytest.raises(ValueError, match="read-only"):
        starter.encode("a").ids[0] = 1


@pytest.mark.parametrize("wrong", [-1, 16384, 10**30, 1.5, "7", [7, 8]])
def test_decoding_names_an_unknown_id_and_its_place(starter, wrong):
    with pytest.raises(inspector.InspectorError, match="number 2 in the list"):
        starter.decode([5, wrong])


def test_the_starter_has_its_documented_size(starter):
    assert starter.vocab_size == 16_384


def test_the_starters_special_tokens_come_last(starter):
    assert ids(starter, "<|endoftext|><|pad|><|im_start|><|im_end|>") == [16380, 16381, 16382, 16383]


def test_the_starter_says_that_it_is_no_real_model(starter):
    assert "not those of any real model" in starter.notes[0]


@pytest.mark.parametrize(
    ("text", "expected"), [("#### Notes", [4242, 11822]), ("strawberry", [301, 1831, 8396]), (" the", [262])]
)
def test_gpt2_gives_its_well_known_ids(gpt2, text, expected):
    assert ids(gpt2, text) == expected


def test_importing_the_package_does_not_import_qt():
    script = "import sys, inspector.cli; assert 'PySide6' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
