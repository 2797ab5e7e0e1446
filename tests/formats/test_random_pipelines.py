"""Random pipelines, built with `tokenizers`, give its IDs and its decoded text."""

import json
import tempfile
from functools import cache
from pathlib import Path

from hypothesis import assume, given, note, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

import inspector
from inspector.engine import incremental
from inspector.engine.incremental import Change
from inspector.formats.sentencepiece.protobuf import Message
from inspector.progress import finish

from helpers import ids, mixed_texts, sentencepiece_model

flag = st.booleans()
behaviors = st.sampled_from(["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"])
schemes = st.sampled_from(["always", "first", "never"])
patterns = st.sampled_from([" ", "e", "ab"]) | st.sampled_from(
    [r"\s+", r"\d{1,3}+", r"\p{N}{1,2}", "[a-e&&[^b]]+", r"\w+$", " {2,}"]
).map(Regex)


def plain(module, names):
    return st.sampled_from(names.split()).map(lambda name: getattr(module, name)())


@cache
def charsmap():
    return Message(Message(sentencepiece_model()).data(3)).data(2)


any_normalizer = st.one_of(
    plain(normalizers, "NFC NFD NFKC NFKD Lowercase StripAccents Nmt"),
    st.builds(normalizers.BertNormalizer, flag, flag, st.none() | flag, flag),
    st.builds(normalizers.Strip, flag, flag),
    st.builds(normalizers.Prepend, st.just("▁")),
    st.builds(normalizers.Replace, patterns, st.sampled_from([" ", "▁", "xy"])),
    st.builds(lambda: normalizers.Precompiled(charsmap())),
)
any_pre_tokenizer = st.one_of(
    plain(pre_tokenizers, "BertPreTokenizer Whitespace WhitespaceSplit UnicodeScripts"),
    st.builds(pre_tokenizers.ByteLevel, add_prefix_space=flag, use_regex=flag),
    st.builds(pre_tokenizers.Metaspace, prepend_scheme=schemes, split=flag),
    st.builds(pre_tokenizers.Split, patterns, behaviors, flag),
    st.builds(pre_tokenizers.Punctuation, behaviors),
    st.builds(pre_tokenizers.Digits, flag),
    st.builds(pre_tokenizers.CharDelimiterSplit, st.just("e")),
    st.builds(pre_tokenizers.FixedLength, st.integers(1, 4)),
)
any_decoder = st.one_of(
    plain(decoders, "ByteLevel ByteFallback Fuse BPEDecoder CTC"),
    st.builds(decoders.WordPiece, cleanup=flag),
    st.builds(decoders.Metaspace, prepend_scheme=schemes),
    st.builds(decoders.Replace, patterns, st.just("_")),
    st.builds(decoders.Strip, st.just(" "), st.integers(0, 2)),
)
SYMBOLS = ["<unk>", *"abehstx12 ▁Ġ'.é世\n", *(f"<0x{byte:02X}>" for byte in range(256))]


@st.composite
def any_model(draw):
    tokens, merges, parts = list(SYMBOLS), [], SYMBOLS[1:17]
    for _ in range(draw(st.integers(0, 25))):
        pair = draw(st.sampled_from(parts)), draw(st.sampled_from(parts))
        if "".join(pair) not in tokens and len("".join(pair)) < 9:
            tokens, merges, parts = [*tokens, "".join(pair)], [*merges, pair], [*parts, "".join(pair)]
    kind = draw(st.sampled_from(["BPE", "BPE", "Unigram", "WordPiece", "WordLevel"]))
    if kind == "Unigram":
        chance = draw(st.randoms(use_true_random=True))
        return models.Unigram(
            [(token, -chance.choice([1.5, 2.25, 3.0, 0.5])) for token in tokens], 0, draw(flag)
        )
    vocabulary = {
        token: n for n, token in enumerate(tokens + [f"##{part}" for part in parts] * (kind == "WordPiece"))
    }
    if kind == "BPE":
        options = {name: draw(flag) for name in ("fuse_unk", "byte_fallback", "ignore_merges")}
        return models.BPE(vocabulary, merges, unk_token=draw(st.sampled_from(["<unk>", None])), **options)
    if kind == "WordPiece":
        return models.WordPiece(
            vocabulary, unk_token="<unk>", max_input_chars_per_word=draw(st.integers(1, 20))
        )
    return models.WordLevel(vocabulary, "<unk>")


@st.composite
def any_tokenizer(draw):
    tokenizer = Tokenizer(draw(any_model()))
    tokenizer.normalizer = normalizers.Sequence(draw(st.lists(any_normalizer, max_size=3)))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(draw(st.lists(any_pre_tokenizer, max_size=3)))
    if steps := draw(st.lists(any_decoder, max_size=3)):
        tokenizer.decoder = decoders.Sequence(steps)
    for text in draw(st.lists(st.sampled_from(["<|pad|>", "<s>", "The", "xx"]), unique=True)):
        flags = {name: draw(flag) for name in ("single_word", "lstrip", "rstrip", "normalized", "special")}
        tokenizer.add_tokens([AddedToken(text, **flags)])
    # Between added tokens that a normalizer makes equal, the reference chooses at random.
    added = [token.content for token in tokenizer.get_added_tokens_decoder().values() if token.normalized]
    assume(len(set(map(tokenizer.normalizer.normalize_str, added))) == len(added))
    if draw(flag):
        tokenizer.post_processor = processors.TemplateProcessing(
            "b $A a", special_tokens=[("a", 1), ("b", 2)]
        )
    return tokenizer


def ours_from(theirs):
    with tempfile.TemporaryDirectory() as folder:
        theirs.save(str(Path(folder, "tokenizer.json")))
        note(json.loads(theirs.to_str()) | {"model": type(theirs.model).__name__})
        return inspector.load(folder)


@given(any_tokenizer(), st.lists(mixed_texts, min_size=3, max_size=3))
def test_ids_and_decoding_equal_the_reference(theirs, texts):
    ours, added = ours_from(theirs), theirs.get_added_tokens_decoder()
    for text in texts:
        for parse_special in (True, False):
            theirs.encode_special_tokens = not parse_special
            expected = theirs.encode(text).ids
            assert ids(ours, text, parse_special=parse_special, add_special=True) == expected
        ordinary = [token for token in expected if token not in added]
        assert ours.decode(ordinary) == theirs.decode(ordinary)


@given(any_tokenizer(), mixed_texts, mixed_texts, mixed_texts, st.integers(1, 30))
def test_the_fast_paths_equal_the_plain_one(theirs, head, middle, tail, block_size):
    pipeline, text = ours_from(theirs)._pipeline, head + middle + tail
    expected = pipeline.encode_plainly(text)
    assert finish(pipeline.encode_vectorised(text, block_size=block_size)) == expected
    documents = [head, middle, "", tail]
    assert pipeline.encode_documents(documents) == list(map(pipeline.encode_plainly, documents))
    for token in pipeline.definition.added_tokens:
        opened = [token.text + document for document in documents]
        assert pipeline.encode_documents(opened) == list(map(pipeline.encode_plainly, opened))
    starts, ends = expected.spans.T.tolist()
    assert (sorted(starts), sorted(ends)) == (starts, ends)
    assert all(0 <= start <= end <= len(text) for start, end in expected.spans)
    stretch = incremental.affected(pipeline, text, Change(len(head), len(head), len(head + middle)))
    assert (
        finish(
            incremental.reencode(pipeline, pipeline.encode(head + tail), text, stretch, parse_special=True)
        )
        == expected
    )


@settings(max_examples=12)
@given(any_tokenizer(), mixed_texts)
def test_saving_loses_nothing_for_the_reference(theirs, text):
    with tempfile.TemporaryDirectory() as folder:
        ours_from(theirs).save(folder, format="tokenizer-json")
        again = Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
    assert again.encode(text, text).ids == theirs.encode(text, text).ids
