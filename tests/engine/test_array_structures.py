"""The structures that hold many things in arrays, against the plain Python that they stand for."""

from itertools import pairwise
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from inspector.engine.arrays import indices
from inspector.engine.arrays.pair_table import ABSENT, PairTable
from inspector.engine.pieces import Pieces
from inspector.engine.text import to_bytes
from inspector.engine.text.strings import Strings

from helpers import texts

numbers = st.integers(0, 9) | st.sampled_from([1 << 16, 1 << 30, (1 << 31) - 1])
pairs = st.tuples(numbers, numbers)
negative_pairs = st.sampled_from([(-1, 0), (0, -1), (-1, -1)])
# Zero bytes at the end of a string must not be taken for padding.
string_lists = st.lists(texts.filter(bool) | st.text("a\0", min_size=1, max_size=40), max_size=60)


def columns(rows):
    return np.array(rows, np.int32).reshape(-1, 2).T


@given(stored=st.lists(pairs, max_size=150), others=st.lists(pairs | negative_pairs))
def test_the_pair_table_equals_a_dict(stored, others):
    table = PairTable(*columns(stored), np.arange(len(stored)))
    values = {pair: value for value, pair in enumerate(stored)}
    asked = stored + others
    with patch("inspector.engine.arrays._PART_LENGTH", 7):
        found = table.get(*columns(asked))
    assert found.tolist() == [values.get(pair, ABSENT) for pair in asked]


@given(strings=string_lists)
def test_distinct_strings_equal_a_set(strings):
    distinct, places = Strings.of(strings).distinct()
    listed = distinct.tolist()
    assert sorted(listed) == sorted(set(strings))
    assert [listed[place] for place in places] == strings


@given(strings=st.lists(texts.filter(bool), max_size=5))
def test_raw_bytes_are_what_the_tokenizer_sees(strings):
    data, lengths, _ = Strings.of(strings).raw_bytes()
    expected = [to_bytes(string) for string in strings]
    assert data.tobytes() == b"".join(expected)
    assert lengths.tolist() == [len(each) for each in expected]


@given(strings=st.lists(texts, max_size=20), data=st.data(), bytes_at_once=st.integers(1, 30))
def test_any_choice_of_strings_is_packed_in_its_order(strings, data, bytes_at_once):
    rows = data.draw(st.lists(st.sampled_from(range(len(strings))))) if strings else []
    with patch("inspector.engine.text.strings._BYTES_COPIED_AT_ONCE", bytes_at_once):
        packed = Strings.of(strings)[indices(rows)].packed()
    assert packed.tolist() == [strings[row] for row in rows]
    assert len(packed.data) == packed.lengths.sum()


def characters_with_origins(text, edits):
    """Apply edits one character at a time. Return each character of the result with its range in the text."""
    result = []
    done = 0
    for start, end, replacement in [*edits, (len(text), len(text), "")]:
        result += [(text[place], [place, place + 1]) for place in range(done, start)]
        result += [(character, [start, end]) for character in replacement]
        done = end
    return result


@given(text=st.text("abc", min_size=1, max_size=12), data=st.data())
def test_edits_keep_each_character_pointing_at_its_origin(text, data):
    places = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=6)))
    ranges = list(pairwise(places))[::2]
    edits = [(start, end, data.draw(st.text("XY", max_size=3))) for start, end in ranges]
    edited = Pieces.whole(text).edited(edits)
    found = list(zip(edited.text, edited.all_origins().tolist(), strict=True))
    assert found == characters_with_origins(text, edits)
    assert "".join(piece for _, piece in edited) == edited.text
