import random
import tempfile
from functools import cache
from pathlib import Path

import pytest
import sentencepiece
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.progress import finish

from helpers import SAMPLES, ids, mixed_texts, sentencepiece_model, write

LLAMA = {
    "model_type": "bpe",
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "allow_whitespace_only_pieces": True,
}
OPTIONS = [
    {},
    {"model_type": "bpe"},
    {"model_type": "char"},
    LLAMA,
    {"byte_fallback": True, "add_dummy_prefix": False},
    {"user_defined_symbols": "xx,ﬁ,▁b", "normalization_rule_name": "nmt_nfkc_cf"},
    {"user_defined_symbols": "xx,ﬁ,▁b", "model_type": "bpe"},
    {"treat_whitespace_as_suffix": True},
    {"split_by_whitespace": False},
    {"split_by_whitespace": False, "model_type": "bpe"},
]


@cache
def both(number):
    model = sentencepiece_model(**OPTIONS[number])
    with tempfile.TemporaryDirectory() as folder:
        return inspector.load(write(Path(folder), {"anything": model})), sentencepiece.SentencePieceProcessor(
            model_proto=model
        )


@pytest.mark.parametrize("number", range(len(OPTIONS)))
@given(text=mixed_texts, block_size=st.integers(1, 30))
def test_ids_and_decoding_equal_the_reference(number, text, block_size):
    (ours, theirs), text = both(number), text + "a"
    expected = theirs.encode(text)
    assert ids(ours, text, parse_special=False) == expected
    assert ours.decode(expected) == theirs.decode(expected)
    assert finish(ours._pipeline.encode_vectorised(text, block_size=block_size)) == ours.encode(text)


def test_rounding_in_a_long_text_decides_ties_as_in_the_reference():
    ours, theirs = both(0)
    words = (SAMPLES / "prose.txt").read_text("utf-8").split() + [c * n for c in "s0.l" for n in range(2, 9)]
    text = " ".join(random.Random(0).choices(words, k=30_000))
    assert ids(ours, text, parse_special=False) == theirs.encode(text)


def test_control_pieces_match_only_when_parsed():
    ours, _ = both(3)
    assert ids(ours, "<s>a")[0] == 1
    assert 1 not in ids(ours, "<s>a", parse_special=False)
    assert ours.decode(ids(ours, "<s>the end")) == "<s>the end"


def test_a_llama_model_converts_exactly_and_a_unigram_one_is_refused(tmp_path):
    ours, theirs = both(3)
    ours.save(tmp_path / "tokenizer.json")
    text = (SAMPLES / "code.txt").read_text("utf-8")
    assert tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")).encode(text).ids == theirs.encode(
        text
    )
    with pytest.raises(inspector.InspectorError, match="own format"):
        both(0)[0].save(tmp_path / "other.json")


def test_a_config_adds_bos(tmp_path):
    path = write(
        tmp_path,
        {"tokenizer.model": sentencepiece_model(**LLAMA), "tokenizer_config.json": {"add_bos_token": True}},
    )
    encoding = inspector.load(path.parent).encode("a", add_special=True)
    assert (encoding.ids[0], encoding.spans[0].tolist()) == (1, [0, 0])
