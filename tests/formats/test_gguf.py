"""What llama.cpp makes of a GGUF beyond its header. The expected values follow its src/llama-vocab.cpp."""

import pytest

import inspector
from inspector.formats.gguf.bpe import known_splits
from inspector.library import catalog

from helpers import byte_vocabulary, ids, spellings, write_gguf

TALK = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def model(folder, *names, pre="gpt-2", token_type=3, **header):
    """The EOS token <e> is 257, and the names follow it."""
    tokens = [*byte_vocabulary("th"), "<e>", *names]
    types = [1] * 257 + [3] + [token_type] * len(names)
    header = {"token_merges": ["t h"], "tokenizer_pre": pre, "eos_token_id": 257} | header
    return write_gguf(folder / "m.gguf", "gpt2", tokens, types, **header)


def stops(path):
    checkpoint = catalog.read(path)
    return {checkpoint.pipeline.vocabulary.spelling(token_id) for token_id in checkpoint.stop_ids} - {"<e>"}


@pytest.mark.parametrize(
    ("stopping", "others"),
    [
        (["<|end|>", "<|endoftext|>", "</s>"], ["<|user|>"]),
        (["<|im_end|>", "<|fim_pad|>", "<|repo_name|>", "<|file_sep|>"], ["<|fim_prefix|>"]),
        (["<|return|>", "<|call|>"], ["<|end|>"]),
        (["<|flush|>", "<|calls|>"], ["<|end|>"]),
        (["<|return|>", "<|end|>"], []),
        (["<eos>", "<turn|>", "<|tool_response>"], ["</s>"]),
        ([], ["</s>", '<rfl:parameter name="']),
    ],
)
def test_generation_stops_at_known_names(tmp_path, stopping, others):
    assert stops(model(tmp_path, *stopping, *others)) == set(stopping)


def test_flint_also_stops_at_the_next_turn(tmp_path):
    assert stops(model(tmp_path, "<|user|>", pre="flint")) == {"<|user|>"}


def test_each_stop_has_its_reason(tmp_path):
    assert catalog.read(model(tmp_path, "<x>", "<|im_end|>", eot_token_id=258)).stop_reasons == {
        257: "it is the EOS token",
        258: "it is the file's end-of-turn token",
        259: "llama.cpp knows it by name",
    }


def test_an_end_of_turn_id_that_is_no_token_is_reported(tmp_path):
    assert "special-id-wrong" in {each.code for each in inspector.check(model(tmp_path, eot_token_id=999))}


def test_with_no_eos_a_bpe_file_stops_at_id_11(tmp_path):
    path = write_gguf(tmp_path / "m", "gpt2", list(byte_vocabulary("th")), token_merges=["t h"])
    assert catalog.read(path).stop_ids == (11,)


def test_known_names_get_their_types_whatever_the_file_says(tmp_path):
    tokenizer = inspector.load(model(tmp_path, "<|im_end|>", "<|start|>", "<|other|>", token_type=1))
    assert ids(tokenizer, "<|im_end|><|start|>") == [258, 259]
    assert 260 not in ids(tokenizer, "<|other|>")
    assert [i for i in ids(tokenizer, "<|im_end|><|start|>", parse_special=False) if i > 256] == [259]


def test_a_sound_chat_model_has_no_warning(tmp_path):
    """Like Phi-3, it writes BOS itself, and ends its turns with a token that is not EOS."""
    template = "{{ bos_token }}{% for m in messages %}{{ m.content }}<|end|>{% endfor %}"
    header = {"bos_token_id": 258, "pad_token_id": 260, "add_bos_token": True, "chat_template": template}
    chat = inspector.render_chat(inspector.load(model(tmp_path, "<s>", "<|end|>", "[PAD]", **header)), TALK)
    assert {each.code: each.severity for each in chat.findings} == {
        "double-bos": "note",
        "mask-inferred": "note",
    }


@pytest.mark.parametrize(("pre", "expected"), [("gemma4", [258]), ("sarvam-moe", []), ("chameleon", [])])
def test_only_gemma_4_gets_bos_against_its_header(tmp_path, pre, expected):
    tokenizer = inspector.load(model(tmp_path, "<bos>", pre=pre, bos_token_id=258, add_bos_token=False))
    assert ids(tokenizer, "", add_special=True) == expected
    assert any("always adds it" in note for note in tokenizer.notes) == bool(expected)


@pytest.mark.parametrize("pre", known_splits())
def test_every_split_encodes(tmp_path, pre):
    tokenizer = inspector.load(model(tmp_path, pre=pre))
    assert (spellings(tokenizer, "th"), tokenizer.notes) == (["th"], ())


@pytest.mark.parametrize(
    ("pre", "pieces"),
    [
        ("flint", ["aB's", " ", "123", "4", "中", "x"]),
        ("jais-2", ["a", " " * 8, " " * 2, " b"]),
        ("spark2_5", ["a", ".", "\n", "\n", "1", "2"]),
        ("tekken-num3", ["ПриветМир", " a", "B", "1", "234", "567"]),
        ("chameleon", ["a", "    ", "  ", "b", ".", ".", "1", "2", "IMGIMGABZ"]),
        ("superbpe", ["a b ", "1", "234", " c"]),
        ("afmoe", ["a", " ", " ", "12", "345", "中文", "b"]),
        ("zonos3", ["a b. c", "123", "4", " ?!\n"]),
    ],
)
def test_splits_cut_as_llama_cpp_does(tmp_path, pre, pieces):
    text = "".join(pieces)
    cut = catalog.read(model(tmp_path, pre=pre)).pipeline.splitter.split(text)
    assert [cut.text[start:end] for start, end in zip(cut.starts, cut.ends, strict=True)] == pieces


def test_nemotron_drops_a_non_joiner_after_a_bracket(tmp_path):
    tokenizer = inspector.load(model(tmp_path, pre="nemotron-3.5-embed"))
    assert ids(tokenizer, "[\u200ca<\u200c") == ids(tokenizer, "[a<")


@pytest.mark.parametrize(
    ("kind", "pre", "text", "expected"),
    [
        ("gpt2", "mmbert", "a a\n a\na<e>a", ["▁a", "▁a", "\n", "▁a", "\n", "▁a", "<e>", "▁a"]),
        ("gpt2", "soprano", "A \n a??", ["a", " ", "a", "<unk>", "<unk>"]),
        ("whitespace", "whitespace", "a \n A", ["a", "A"]),
    ],
)
def test_splits_over_characters(tmp_path, kind, pre, text, expected):
    tokens = ["<unk>", "<e>", "a", "A", " ", "\n", "▁", "▁a"]
    header = {"token_merges": ["▁ a"], "tokenizer_pre": pre, "unk_token_id": 0}
    path = write_gguf(tmp_path / "m", kind, tokens, [2, 3] + [1] * 6, **header)
    assert spellings(inspector.load(path), text) == expected
