"""Split patterns, and the search for safe cuts."""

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
from inspector.engine.text.characters import as_unicode_16

from helpers import dense_texts, valid_texts


def split(source, text):
    return [piece for _, piece in Split(Pattern(source)).apply(Pieces.whole(text))]


@pytest.mark.parametrize("name", NAMED)
@given(stretches=st.lists(dense_texts.filter(bool), min_size=1, max_size=8), gap=st.sampled_from(["", "s"]))
def test_masks_find_what_the_regex_finds(name, stretches, gap):
    text = ""
    starts = []
    ends = []
    for stretch in stretches:
        starts.append(len(text))
        ends.append(len(text) + len(stretch))
        text += stretch + gap
    pattern = Pattern(NAMED[name])
    found = pattern.find_by_masks(text, indices(starts), indices(ends))
    if found is None:  # The masks may give up only on a combining mark after a slash.
        assert name in ("o200k", "tekken")
        assert "/" in text
    else:
        expected = pattern.find_by_regex(text, indices(starts), indices(ends))
        assert [column.tolist() for column in found] == [column.tolist() for column in expected]


@pytest.mark.parametrize(
    ("name", "encoding"), [("gpt2", "r50k_base"), ("cl100k", "cl100k_base"), ("o200k", "o200k_base")]
)
def test_named_patterns_are_tiktokens(name, encoding, monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    source = getattr(openai_public, encoding)()["pat_str"]
    theirs = compiled(source.replace("$", r"\Z"))  # In Python, `$` also matches before a last newline.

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


@pytest.mark.parametrize("name", ["gpt2", "whitespace"])
@given(text=dense_texts, place=st.integers(0, 30))
def test_passing_over_a_run_misses_no_cut(name, text, place):
    splitter = Splitter(added_tokens=(), normalizers=(), pre_tokenizers=[Split(Pattern(NAMED[name]))])
    place = min(place, len(text))
    # The same searches, with nothing passed over.
    after = splitter._first_safe(text, splitter._cuts_forwards.finditer(text, place)) or len(text)
    before = splitter._first_safe(text, splitter._cuts_backwards.finditer(text, 0, place)) or 0
    assert splitter.cut_after(text, place) == after
    assert splitter.cut_before(text, place) == before
