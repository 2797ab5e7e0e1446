"""Inputs that could take far longer than their size: a long Unigram piece, runs of marks, growing normalizers."""

import random
import unicodedata

import numpy as np
import pytest
import sentencepiece
from hypothesis import given, settings
from hypothesis import strategies as st

import inspector
from inspector import InspectorError
from inspector.engine.models.unigram import long_pieces, model, paths
from inspector.engine.models.unigram.model import UnigramSettings
from inspector.engine.pieces import Pieces
from inspector.engine.stages import charsmap, normalizers
from inspector.engine.text.strings import Strings
from inspector.library import catalog

from helpers import SAMPLES, byte_vocabulary, ids, sentencepiece_model, write

SPELLINGS = ["<unk>", "▁", "a", "b", "▁a", "ab", "ba", "▁ab", "aa", "b▁a"]
# Few digits make ties, and sums that fall halfway between two 32-bit numbers.
SCORES = st.builds(lambda whole, fine: -whole + fine / 2**10, st.integers(0, 12), st.integers(-9, 9))


@settings(max_examples=25)
@given(st.lists(SCORES, min_size=10, max_size=10), st.booleans(), st.booleans(), st.integers(0, 99))
def test_a_long_piece_gets_the_tokens_of_the_plain_path(scores, single_precision, has_unknown_piece, seed):
    tokens = {text: number for number, text in enumerate(SPELLINGS)}
    hidden = frozenset() if has_unknown_piece else frozenset([0])
    built = UnigramSettings(
        scores, 0, hidden=hidden, unknown_score=-900, single_precision=single_precision
    ).build(tokens)
    piece = "".join(random.Random(seed).choices([*"▁ab?", "<unk>"], [20, 40, 30, 5, 1], k=4000))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model, "_MIN_VECTORISED_CHARACTERS", 0)
        patch.setattr(long_pieces, "_PART_CHARACTERS", 700)
        fast = built.encode_many(Strings.of(["ab", piece, "?▁?"])).tolist()
    precision = paths.SINGLE if single_precision else paths.DOUBLE
    assert fast[1] == built.with_unknowns(piece, built.paths.viterbi(piece, 0, precision).tokens)
    assert [fast[0], fast[2]] == [built.encode_piece("ab"), built.encode_piece("?▁?")]


def test_a_long_text_gets_the_ids_of_sentencepiece_and_can_be_cancelled(tmp_path, monkeypatch):
    monkeypatch.setattr(long_pieces, "_PART_CHARACTERS", 20_000)
    monkeypatch.setattr(charsmap, "_PART_CHARACTERS", 101)
    proto = sentencepiece_model(model_type="unigram")
    words = " ".join(path.read_text("utf-8") for path in sorted(SAMPLES.rglob("*.txt"))).split(" ")
    text = " ".join(random.Random(0).choices([*words, "ｶﾞ", "e\u0301"], k=15_000))
    path = write(tmp_path, {"spiece.model": proto})
    expected = sentencepiece.SentencePieceProcessor(model_proto=proto).encode(text)
    assert ids(inspector.load(path), text, parse_special=False) == expected
    reached = [progress.done for progress in catalog.read(path).pipeline.encode_in_steps(text)]
    assert np.diff([*sorted(reached), len(text)]).max() < 25_000


@given(
    st.text(alphabet="ae\u0301\u0323\u0344\u0f73\u1100\u1161\uff9e\u0345", min_size=10),
    st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]),
)
def test_long_runs_of_marks_are_normalized_as_python_does(text, form):
    assert getattr(normalizers, form)().apply(Pieces.whole(text)).text == unicodedata.normalize(form, text)


@pytest.mark.parametrize(("count", "is_refused"), [(2, False), (10, True)])
@pytest.mark.parametrize("pattern", [{"String": "a"}, {"Regex": "[a]"}])
def test_normalizers_may_make_a_text_only_a_hundred_times_as_long(tmp_path, pattern, count, is_refused):
    tenfold = {"type": "Replace", "pattern": pattern, "content": "a" * 10}
    file = {
        "model": {"type": "BPE", "vocab": byte_vocabulary(), "merges": []},
        "normalizer": {"type": "Sequence", "normalizers": [tenfold] * count},
    }
    tokenizer = inspector.load(write(tmp_path, {"tokenizer.json": file}))
    if is_refused:
        with pytest.raises(InspectorError, match="over 100 times as long"):
            tokenizer.encode("a" * 50)
    else:
        assert len(tokenizer.encode("a" * 50)) == 5000
