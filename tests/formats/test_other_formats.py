import base64
import json
import tempfile
import tracemalloc
from pathlib import Path

import pytest
import tiktoken
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector import InspectorError
from inspector.cli import main
from inspector.engine.stages.patterns import NAMED
from inspector.engine.text import byte_level
from inspector.formats.tiktoken.known_files import RANK_PRESETS

import naive
from helpers import byte_vocabulary, ids, mixed_texts, rank_file, spellings, write, write_gguf

BERT = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "play", "##ing", "the", "a", "##b", ".", "e", "世"]
words = st.text("abc", min_size=2, max_size=6)


@given(st.lists(words, unique=True, max_size=25), st.lists(words, max_size=5))
def test_any_ranks_encode_as_in_tiktoken(tokens, texts):
    ranks = {bytes([byte]): byte for byte in range(256)} | {
        token.encode(): n for n, token in enumerate(tokens, 256)
    }
    theirs = tiktoken.Encoding("", pat_str=NAMED["gpt2"], mergeable_ranks=ranks, special_tokens={})
    with tempfile.TemporaryDirectory() as folder:
        ours = inspector.load(write(Path(folder), {"r": rank_file(*map(str.encode, tokens))}), preset="gpt2")
    for text in [*texts, *tokens, "".join(texts), "\n".join(tokens * 200)]:
        assert ids(ours, text) == theirs.encode(text)


@given(st.dictionaries(words, st.integers(-3, -1), max_size=20), st.text("abc", max_size=30))
def test_equal_scores_merge_leftmost_first(scores, text):
    with tempfile.TemporaryDirectory() as folder:
        path = write_gguf(
            Path(folder, "m"),
            "llama",
            [*"abc", *scores],
            token_scores=[0.0] * 3 + [*map(float, scores.values())],
            add_space_prefix=False,
        )
        ours = inspector.load(path)
    assert spellings(ours, text) == naive.merge_by_score(text, scores)
    assert ours._pipeline.encode(text * 100) == ours._pipeline.encode_plainly(text * 100)


def test_a_rank_file_is_known_by_its_tokens(gpt2, tmp_path):
    gpt2.save(tmp_path / "x.tiktoken")
    content = (tmp_path / "x.tiktoken").read_bytes().replace(b"\n", b"\r\n")
    known = inspector.load(write(tmp_path, {"cache/0a1b": content}))
    assert "r50k" in repr(known)
    assert ids(known, " the<|endoftext|>") == [262, 50256]


@pytest.fixture
def unknown_ranks(tmp_path):
    return write(tmp_path, {"mine": rank_file(b"ab")})


def test_an_unknown_rank_file_needs_a_preset(unknown_ranks):
    with pytest.raises(InspectorError, match="Choose a preset"):
        inspector.load(unknown_ranks)


def test_a_preset_brings_its_special_tokens(unknown_ranks):
    assert ids(inspector.load(unknown_ranks, preset="o200k_harmony"), "ab<|start|>") == [256, 200006]


def test_a_preset_can_leave_its_special_tokens_out(unknown_ranks):
    assert ids(inspector.load(unknown_ranks, preset="no-special+llama3"), "<|eot_id|>")[0] == ord("<")


@pytest.mark.parametrize(
    ("preset", "count", "end_of_turn", "token_id"),
    [("llama3", 256, "<|eot_id|>", 128009), ("llama4", 2048, "<|eot|>", 200008)],
)
def test_llamas_special_tokens(preset, count, end_of_turn, token_id):
    special_tokens = RANK_PRESETS[preset].special_tokens
    assert len(special_tokens) == count
    assert special_tokens[end_of_turn] == token_id


def test_tekken_shifts_and_cuts_its_ranks(tmp_path):
    tokens = [*(bytes([byte]) for byte in range(256)), b"ab", b"abc"]
    config = {"pattern": NAMED["tekken"], "default_vocab_size": 287, "default_num_special_tokens": 30}
    entries = [
        {"rank": rank, "token_bytes": base64.b64encode(token).decode()} for rank, token in enumerate(tokens)
    ]
    tokenizer = inspector.load(write(tmp_path, {"x.json": {"config": config, "vocab": entries}}).parent)
    assert ids(tokenizer, "[INST]abc<SPECIAL_29>", add_special=True) == [1, 3, 286, 129, 29]


@given(mixed_texts, st.booleans())
def test_vocab_txt_implies_berts_pipeline(text, cased):
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder), {"vocab.txt": "\n".join([*BERT, "The"] if cased else BERT)})
        ours = inspector.load(path)
        theirs = tokenizers.BertWordPieceTokenizer(str(path), lowercase=not cased)
    assert ids(ours, f"Playing [MASK]{text}", add_special=True) == theirs.encode(f"Playing [MASK]{text}").ids
    assert ("assumed to be cased" in ours.notes[0]) == cased


@pytest.mark.parametrize(
    "content",
    ["\r\n\r\n".join(BERT), "\n" + " \n".join(BERT) + "\n\n", "\r\n".join(BERT).encode("utf-16")],
    ids=["double spaced", "stray whitespace", "utf-16"],
)
def test_vocab_txt_as_people_save_it(tmp_path, content):
    assert ids(inspector.load(write(tmp_path, {"words": content})), "Playing") == [5, 6]


@pytest.fixture
def with_blank_line(tmp_path):
    return write(tmp_path, {"words": "\n".join([*BERT[:3], "", *BERT[3:]])})


def test_a_blank_line_in_vocab_txt_takes_an_id_and_is_noted(with_blank_line):
    tokenizer = inspector.load(with_blank_line)
    assert "line 4 is blank" in tokenizer.notes[0]
    assert ids(tokenizer, "play") == [6]


def test_a_blank_line_in_vocab_txt_can_be_skipped(with_blank_line):
    assert ids(inspector.load(with_blank_line, preset="skip-blank"), "play") == [5]


def test_vocab_txt_can_be_read_as_cased(tmp_path):
    path = write(tmp_path, {"words": "\n".join(BERT)})
    assert ids(inspector.load(path, preset="cased"), "Play") == [1]


def test_spans_cover_marks_that_were_stripped(tmp_path):
    tokenizer = inspector.load(write(tmp_path, {"vocab.txt": "\n".join(BERT)}))
    assert tokenizer.encode("The\u0301 世").spans.tolist() == [[0, 4], [5, 6]]


def whole(tokens, merges, **model):
    return {"model": {"vocab": tokens, "merges": merges, **model}}


@pytest.mark.parametrize(("ignore", "expected"), [(True, [4]), (False, [3, 2])])
def test_ignore_merges_looks_a_whole_word_up_first(tmp_path, ignore, expected):
    tokens = {"f": 0, "o": 1, "x": 2, "fo": 3, "fox": 4}
    path = write(tmp_path, {"t.json": whole(tokens, ["f o"], ignore_merges=ignore)})
    assert ids(inspector.load(path), "fox") == expected


def test_a_named_pair_never_reads_the_tokenizer_json_beside_it(tmp_path):
    tokens = byte_vocabulary("ĊĊ")
    digits_first = [
        {"type": "Digits", "individual_digits": True},
        {"type": "ByteLevel", "add_prefix_space": False},
    ]
    stages = {"pre_tokenizer": {"type": "Sequence", "pretokenizers": digits_first}}
    write(
        tmp_path,
        {"tokenizer.json": whole(tokens, ["Ċ Ċ"]) | stages, "vocab.json": tokens, "merges.txt": "Ċ Ċ"},
    )
    assert len(ids(inspector.load(tmp_path), ":\n\n1")) == 3
    assert len(ids(inspector.load(tmp_path / "vocab.json"), ":\n\n1")) == 4


def test_stored_settings_never_change_what_is_counted(tmp_path):
    content = whole({"a": 0, "aa": 1}, ["a a"], dropout=1.0) | {
        "truncation": {"max_length": 1},
        "padding": {"strategy": {"Fixed": 9}},
    }
    tokenizer = inspector.load(write(tmp_path, {"tokenizer.json": content}))
    assert ids(tokenizer, "aaaa") == [1, 1]
    assert list(tokenizer._checkpoint.stored_settings) == ["truncation", "padding", "dropout"]


@pytest.mark.parametrize("part", ["normalizer", "pre_tokenizer", "post_processor", "decoder", "model"])
def test_an_unknown_component_is_refused_by_name(tmp_path, part):
    with pytest.raises(InspectorError, match=f'{part}: the type "Novel"'):
        inspector.load(write(tmp_path, {"t.json": whole({"a": 0}, []) | {part: {"type": "Novel"}}}))


def test_a_pattern_that_backtracks_without_end_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("inspector.limits.pattern_seconds", lambda _: 0.1)
    split = {"type": "Split", "pattern": {"Regex": "(a|aa)+b"}, "behavior": "Isolated"}
    tokenizer = inspector.load(write(tmp_path, {"t.json": whole({"a": 0}, []) | {"pre_tokenizer": split}}))
    with pytest.raises(InspectorError, match="backtracks"):
        tokenizer.encode("a" * 90 + "cb")


@pytest.fixture
def llama_gguf(tmp_path):
    """A GGUF whose token <e> (258) is a control token and BOS, and whose <u> (259) is user-defined."""
    tokens = [*byte_level.ALPHABET, "12", "123", "<e>", "<u>"]
    types = [1] * 258 + [3, 4]
    return write_gguf(
        tmp_path / "m",
        "gpt2",
        tokens,
        types,
        token_merges=["1 2"],
        tokenizer_pre="llama-bpe",
        bos_token_id=258,
    )


def test_gguf_reads_only_its_header(llama_gguf):
    with llama_gguf.open("ab") as file:
        file.truncate(300_000_000)
    tracemalloc.start()
    tokenizer = inspector.load(llama_gguf)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50_000_000
    assert ids(tokenizer, "123<e><u>", add_special=True) == [258, 257, 258, 259]


def test_a_ggufs_user_defined_tokens_are_parsed_when_its_control_tokens_are_not(llama_gguf):
    assert ids(inspector.load(llama_gguf), "<e><u>", parse_special=False)[3:] == [259]


def test_an_unknown_gguf_split_warns_and_can_be_chosen(tmp_path):
    path = write_gguf(
        tmp_path / "m", "gpt2", [*byte_level.ALPHABET, "12"], token_merges=["1 2"], tokenizer_pre="novel"
    )
    assert '"novel" is not known' in inspector.load(path).notes[0]
    assert [len(ids(inspector.load(path, preset=preset), "12")) for preset in (None, "qwen2")] == [1, 2]


def test_gguf_wordpiece(tmp_path):
    bert = write_gguf(
        tmp_path / "b",
        "bert",
        ["[UNK]", "[CLS]", "[SEP]", "▁to", "s"],
        [3, 3, 3, 1, 1],
        unk_token_id=0,
        bos_token_id=1,
        sep_token_id=2,
    )
    assert ids(inspector.load(bert), "Tos x", add_special=True) == [1, 3, 4, 0, 2]


def test_gguf_unigram(tmp_path):
    scores = [0.0, 0.0, 0.0, -1.0, -1.0, -3.0]
    t5 = write_gguf(
        tmp_path / "t",
        "t5",
        ["<pad>", "</s>", "<unk>", "▁a", "b", "▁ab"],
        [3, 3, 2, 1, 1, 1],
        token_scores=scores,
        add_space_prefix=True,
    )
    assert ids(inspector.load(t5), "abxy", add_special=True) == [3, 4, 2, 1]


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ("#version: 0.2\nl o\nlo w</w>\n", ["low</w>", "lo", "w", "<unk>"]),
        ("l o 9\nlo w</w> 5\n", ["low</w>", "lo", "w", "<unk>"]),
        ("l o\nlo w\nlow </w>\n", ["low</w>", "low", "<unk>", "</w>"]),
    ],
)
def test_subword_nmt(tmp_path, codes, expected):
    assert spellings(inspector.load(write(tmp_path, {"anything": codes})), "low lowé") == expected


@pytest.mark.parametrize(("pattern", "expected"), [("", [257, 300]), (r"\w+|\s", [256, 32, 300])])
def test_minbpe(tmp_path, pattern, expected):
    path = write(tmp_path, {"m.model": f"minbpe v1\n{pattern}\n1\n<|e|> 300\n97 98\n256 32\n"})
    assert ids(inspector.load(path), "ab <|e|>") == expected


@pytest.fixture
def vocab_txt(tmp_path):
    return str(write(tmp_path, {"in/vocab.txt": "\n".join(BERT)}))


def test_convert_writes_a_file_that_tokenizers_reads(tmp_path, vocab_txt):
    target = str(tmp_path / "a" / "tokenizer.json")
    assert main(["convert", vocab_txt, target]) == 0
    assert tokenizers.Tokenizer.from_file(target).encode("Playing").ids == [2, 5, 6, 3]


def test_convert_there_and_back_gives_the_same_vocab_txt(tmp_path, vocab_txt):
    assert main(["convert", vocab_txt, str(tmp_path / "a" / "tokenizer.json")]) == 0
    assert main(["convert", str(tmp_path / "a"), "-o", str(tmp_path / "b"), "--format", "vocab-txt"]) == 0
    assert (tmp_path / "b" / "vocab.txt").read_text("utf-8").split() == BERT


def test_convert_does_not_overwrite_without_force(tmp_path, vocab_txt, capsys):
    assert main(["convert", vocab_txt, str(tmp_path / "a" / "tokenizer.json")]) == 0
    assert main(["convert", vocab_txt, str(tmp_path / "a")]) == 2
    assert "--force" in capsys.readouterr().err


def test_convert_refuses_a_format_that_cannot_hold_the_model(tmp_path, vocab_txt, capsys):
    assert main(["convert", vocab_txt, str(tmp_path / "x.tiktoken")]) == 2
    assert "it is WordPiece" in capsys.readouterr().err


def test_files_that_read_back_differently_are_not_saved(tmp_path):
    content = {"model": {"type": "WordPiece", "vocab": {token: n for n, token in enumerate(BERT)}}}
    content |= {"normalizer": {"type": "BertNormalizer"}, "pre_tokenizer": {"type": "BertPreTokenizer"}}
    tokenizer = inspector.load(
        write(tmp_path, {"t.json": json.dumps(content)})
    )  # It adds no [CLS], and vocab.txt would.
    with pytest.raises(InspectorError, match="would give other IDs"):
        tokenizer.save(tmp_path / "out", format="vocab-txt")
    assert not (tmp_path / "out").exists()


@given(st.floats(-20, -1, width=32), st.floats(-20, -1, width=32))
def test_unigram_breaks_ties_as_tokenizers_does(one, three):
    content = json.dumps(
        {"model": {"type": "Unigram", "unk_id": 0, "vocab": [["?", 0.0], ["-", one / 3], ["---", three / 3]]}}
    )
    with tempfile.TemporaryDirectory() as folder:
        ours = inspector.load(write(Path(folder), {"t.json": content}))
    for text in ("-" * length for length in range(4, 17)):
        assert ids(ours, text) == tokenizers.Tokenizer.from_str(content).encode(text).ids
