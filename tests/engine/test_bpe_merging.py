"""BPE's plain and vectorised merging, against each other and against the textbook."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.engine.definition import Definition
from inspector.engine.models.bpe import merge_grid, merging
from inspector.engine.models.bpe.derivation import with_derived_merges
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.pipeline import Pipeline
from inspector.progress import finish

import naive
from helpers import byte_vocabulary


def pipeline_of(tokens, model):
    return Pipeline(Definition(tokens=tokens, model=model))


def with_merges(merges):
    merged_tokens = dict.fromkeys(left + right for left, right in merges)
    return pipeline_of(byte_vocabulary(*merged_tokens), BpeSettings(merges))


@st.composite
def merge_lists(draw):
    """Merges in any order, duplicates included: the vectorised path must not rely on a sound list."""
    tokens = list("abc")
    merges = []
    for _ in range(draw(st.integers(0, 12))):
        left = draw(st.sampled_from(tokens))
        right = draw(st.sampled_from(tokens))
        merges.append((left, right))
        tokens.append(left + right)
    return draw(st.permutations(merges))


@given(
    merges=merge_lists(),
    text=st.text("abc", max_size=60),
    fewest_columns=st.sampled_from([1, 24]),
    longest=st.sampled_from([6, 254]),
)
def test_both_paths_equal_the_textbook(merges, text, fewest_columns, longest):
    pipeline = with_merges(merges)
    expected = [pipeline.definition.tokens[token] for token in naive.encode_bpe(text, merges)]
    assert pipeline.encode_plainly(text).ids.tolist() == expected
    # Low thresholds send even these short texts through each way of merging.
    with (
        patch.object(merge_grid, "_FEWEST_COLUMNS", fewest_columns),
        patch.object(merging, "LONGEST", longest),
    ):
        assert finish(pipeline.encode_vectorised(text)).ids.tolist() == expected


@given(
    merges=merge_lists(),
    words=st.lists(st.text("abc", min_size=1, max_size=90), min_size=1, max_size=3),
    window=st.integers(2, 12),
)
def test_merging_by_windows_or_stretches_equals_merging_whole(merges, words, window):
    pipeline = with_merges(merges)
    table = pipeline.model.table
    segments = [[pipeline.definition.tokens[character] for character in word] for word in words]
    symbols = np.concatenate(segments).astype(np.int32)
    is_last = np.concatenate([np.arange(len(word)) == len(word) - 1 for word in words])
    expected = [token_id for segment in segments for token_id in table.merge(segment)]
    assert merging.merge_by_windows(table, symbols, is_last, window).tolist() == expected
    assert merging.merge_segments(table, symbols, is_last, 3 * window).tolist() == expected


@pytest.mark.parametrize(("tokens", "count"), [(["ab", "abc"], 1), (["abc"], 1), (["ab", "bc"], 2)])
def test_a_ranked_token_is_taken_whole_even_if_no_merge_makes_it(tokens, count):
    ranks = byte_vocabulary(*tokens)
    model = with_derived_merges(BpeSettings((), whole_pieces=True), ranks, "ranks")
    assert len(finish(pipeline_of(ranks, model).encode_vectorised("abc"))) == count


def test_bytes_that_the_vocabulary_lacks_are_dropped_as_the_reference_drops_them():
    pipeline = pipeline_of({"a": 0, "b": 1, "ab": 2}, BpeSettings([("a", "b")]))
    plain = pipeline.encode_plainly("xaxbx")
    vectorised = finish(pipeline.encode_vectorised("xaxbx"))
    for encoding in (plain, vectorised):
        assert encoding.ids.tolist() == [2]
        assert encoding.spans.tolist() == [[1, 4]]
