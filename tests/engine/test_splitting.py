from itertools import pairwise
from unittest.mock import patch

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from tiktoken_ext import openai_public

from inspector import InspectorError, limits
from inspector.engine.arrays import indices
from inspector.engine.pieces import Pieces
from inspector.engine.splitter import Splitter
from inspector.engine.stages.patterns import NAMED, Pattern, compiled
from inspector.engine.stages.pre_tokenizers import Split
from inspector.engine.text import to_bytes
from inspector.engine.text.characters import as_unicode_16
from inspector.engine.text.strings import Strings

from helpers import dense_texts, texts, valid_texts


def split(source, text):
    return [piece for _, piece in Split(Pattern(source)).apply(Pieces.whole(text))]


@pytest.mark.parametrize("name", NAMED)
@given(stretches=st.lists(dense_texts.filter(bool), min_size=1, max_size=8), gap=st.sampled_from(["", "s"]))
def test_masks_find_what_the_regex_finds(name, stretches, gap):
    text, starts = "", []
    for stretch in stretches:
        starts.append(len(text))
        text += stretch + gap
    where = text, indices(starts), indices(starts) + indices(list(map(len, stretches)))
    pattern = Pattern(NAMED[name])
    found = pattern.find_by_masks(*where)
    if found is None:
        assert name in ("o200k", "tekken")
        assert "/" in text
    else:
        assert [a.tolist() for a in found] == [a.tolist() for a in pattern.find_by_regex(*where)]


@pytest.mark.parametrize(
    ("name", "encoding"), [("gpt2", "r50k_base"), ("cl100k", "cl100k_base"), ("o200k", "o200k_base")]
)
def test_named_patterns_are_tiktokens(name, encoding, monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    theirs = compiled(getattr(openai_public, encoding)()["pat_str"].replace("$", r"\Z"))

    @given(dense_texts)
    def check(text):
        text = as_unicode_16(text)
        assert split(NAMED[name], text) == theirs.findall(text)

    check()


@given(valid_texts)
def test_characters_are_classed_as_the_reference_classes_them(text):
    theirs = tokenizers.pre_tokenizers.Split(tokenizers.Regex(NAMED["gpt2"]), "isolated")
    assert split(NAMED["gpt2"], text) == [piece for piece, _ in theirs.pre_tokenize_str(text)]


def test_text_that_a_pattern_skips_is_kept():
    assert split(r"\d+", "ab12cd") == ["ab", "12", "cd"]


def test_a_pattern_that_backtracks_without_end_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "pattern_seconds", lambda _: 0.05)
    with pytest.raises(InspectorError, match="time limit"):
        split(r"(a|aa)+$", "a" * 60 + "b")


@pytest.mark.parametrize(
    ("split_text", "words"),
    [("(", "not valid"), ("gpt3", "no split named"), ("(a{9999}){9999}", "too many repeats")],
)
def test_bad_splits_are_refused(split_text, words):
    with pytest.raises(InspectorError, match=words):
        Pattern.named_or_written(split_text)


@given(st.lists(texts.filter(bool) | st.text("a\0", min_size=1, max_size=40), max_size=60))
def test_distinct_strings_equal_a_set(strings):
    distinct, places = Strings.of(strings).distinct()
    listed = distinct.tolist()
    assert sorted(listed) == sorted(set(strings))
    assert [listed[place] for place in places] == strings
    assert Strings.of(strings).raw_bytes()[0].tobytes() == b"".join(map(to_bytes, strings))


@given(st.text("abc", min_size=1, max_size=12), st.data())
def test_edits_keep_each_character_pointing_at_its_origin(text, data):
    places = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=6)))
    edits = [(start, end, data.draw(st.text("XY", max_size=3))) for start, end in list(pairwise(places))[::2]]
    expected, done = [], 0
    for start, end, replacement in [*edits, (len(text), len(text), "")]:
        expected += [(text[i], [i, i + 1]) for i in range(done, start)] + [
            (c, [start, end]) for c in replacement
        ]
        done = end
    edited = Pieces.whole(text).edited(edits)
    assert list(zip(edited.text, edited.all_origins().tolist(), strict=True)) == expected
    assert "".join(piece for _, piece in edited) == edited.text


@given(st.lists(texts, max_size=20), st.data(), st.integers(1, 30))
def test_any_choice_of_strings_is_packed_in_its_order(strings, data, at_once):
    rows = data.draw(st.lists(st.sampled_from(range(len(strings))))) if strings else []
    with patch("inspector.engine.text.strings._COPIED_AT_ONCE", at_once):
        packed = Strings.of(strings)[indices(rows)].packed()
    assert packed.tolist() == [strings[row] for row in rows]
    assert len(packed.data) == packed.lengths.sum()


@pytest.mark.parametrize("name", ["gpt2", "whitespace"])
@given(text=dense_texts, place=st.integers(0, 30))
def test_passing_over_a_run_misses_no_cut(name, text, place):
    splitter, place = Splitter((), (), [Split(Pattern(NAMED[name]))]), min(place, len(text))
    after = splitter._first_safe(text, splitter._forwards.finditer(text, place)) or len(text)
    before = splitter._first_safe(text, splitter._backwards.finditer(text, 0, place)) or 0
    assert (splitter.cut_before(text, place), splitter.cut_after(text, place)) == (before, after)
