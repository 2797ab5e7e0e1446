"""Faults in flags, IDs, automatic tokens and stale files, each shown to be real by the program that reads them."""

import json

import pytest
import tokenizers
from gguf import TokenType
from tokenizers import normalizers, processors

import inspector

from checkpoints import CHAT_TOKENS, TEMPLATE, auto, bert_model, chat_model, gpt2_model, patch, read
from helpers import byte_vocabulary, write, write_gguf

EXCHANGE = [{"role": "user", "content": "Colour"}, {"role": "assistant", "content": "Teal"}]


@pytest.fixture
def folder(tmp_path):
    """A sound chat model, whose class runs tokenizer.json as it is."""
    return chat_model(tmp_path, tokenizer_class="PreTrainedTokenizerFast")


def problems(source):
    return {finding.code for finding in inspector.check(source) if finding.severity != "note"}


def cases(source, code):
    return [example for each in inspector.check(source) if each.code == code for example in each.examples]


def places(source, code):
    return [(example.file, example.key, example.token) for example in cases(source, code)]


def reference(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


def set_stages(folder, **stages):
    tokenizer = reference(folder)
    for name, stage in stages.items():
        setattr(tokenizer, name, stage)
    tokenizer.save(str(folder / "tokenizer.json"))


def add_automatically(folder, single):
    special_tokens = [(text, number) for number, text in enumerate(CHAT_TOKENS)]
    set_stages(folder, post_processor=processors.TemplateProcessing(single, special_tokens=special_tokens))


def set_role(folder, role, token_id):
    for name in ("tokenizer_config.json", "special_tokens_map.json"):
        patch(folder / name, **{f"{role}_token": CHAT_TOKENS[token_id]})
    for name in ("config.json", "generation_config.json"):
        patch(folder / name, **{f"{role}_token_id": token_id})


def flag_in_config(folder, token_id, **flags):
    listed = read(folder / "tokenizer_config.json")["added_tokens_decoder"]
    listed[str(token_id)] |= flags
    patch(folder / "tokenizer_config.json", added_tokens_decoder=listed)


def flag_in_tokenizer(folder, token_id, **flags):
    added = read(folder / "tokenizer.json")["added_tokens"]
    added[token_id] |= flags
    patch(folder / "tokenizer.json", added_tokens=added)


def flag_everywhere(folder, token_id, **flags):
    flag_in_config(folder, token_id, **flags)
    flag_in_tokenizer(folder, token_id, **flags)


def chat_ids(folder):
    return auto(folder).apply_chat_template(EXCHANGE, return_dict=False)


def chat_gguf(folder, *more_tokens, **keys):
    """Its tokens from 257 on are the chat tokens, and then the others, which are typed as normal."""
    words = [*byte_vocabulary("th")]
    types = [TokenType.NORMAL] * len(words) + [TokenType.CONTROL] * len(CHAT_TOKENS)
    usual = {"tokenizer_pre": "gpt-2", "token_merges": ["t h"], "chat_template": TEMPLATE}
    usual |= {"bos_token_id": 257, "eos_token_id": 259}
    given = {key: value for key, value in (usual | keys).items() if value is not None}
    tokens = [*words, *CHAT_TOKENS, *more_tokens]
    return write_gguf(
        folder / "a.gguf", "gpt2", tokens, types + [TokenType.NORMAL] * len(more_tokens), **given
    )


def test_the_models_are_sound_before_a_fault_is_planted(folder):
    assert problems(folder) == set()
    assert problems(chat_gguf(folder)) == set()


# Flags


@pytest.mark.parametrize(
    ("flag", "text"), [("lstrip", "a <spare>"), ("rstrip", "<spare> a"), ("single_word", "a<spare>")]
)
def test_a_flag_that_only_the_config_has(folder, flag, text):
    flag_in_config(folder, 3, **{flag: True})
    assert auto(folder).encode(text) != reference(folder).encode(text).ids
    assert places(folder, "files-disagree") == [
        ("tokenizer_config.json", ("added_tokens_decoder", "3", flag), 3)
    ]


def test_a_flag_that_only_the_special_tokens_map_has(folder):
    patch(folder / "special_tokens_map.json", eos_token={"content": "<|im_end|>", "rstrip": True})
    assert places(folder, "files-disagree") == [("special_tokens_map.json", ("eos_token", "rstrip"), 2)]


def test_normalized_may_differ_unless_a_normalizer_changes_the_token(folder):
    flag_in_config(folder, 3, normalized=True)
    set_stages(folder, normalizer=normalizers.NFC())
    assert not cases(folder, "files-disagree")
    set_stages(folder, normalizer=normalizers.Prepend("_"))
    assert 3 in reference(folder).encode("a<spare>").ids
    assert 3 not in auto(folder).encode("a<spare>")
    assert [example.token for example in cases(folder, "files-disagree")] == [3]


@pytest.mark.parametrize(("token_id", "flag"), [(1, "lstrip"), (2, "rstrip")])
def test_a_flag_swallows_a_line_break_of_the_template(folder, token_id, flag):
    flag_everywhere(folder, token_id, **{flag: True})
    assert "<|im_end|><|im_start|>" in auto(folder).decode(chat_ids(folder))
    assert problems(folder) == {"token-swallows-text"}
    assert places(folder, "token-swallows-text") == [(None, (flag,), token_id)]


def test_a_flag_with_nothing_to_swallow_is_no_fault(folder):
    before = chat_ids(folder)
    flag_everywhere(folder, 1, rstrip=True)
    assert chat_ids(folder) == before
    assert problems(folder) == set()


def test_a_gguf_named_like_phi_3_swallows_line_breaks(tmp_path):
    source = chat_gguf(tmp_path, name="Tuned from Phi-3")
    assert places(source, "token-swallows-text") == [("a.gguf", ("general.name",), 259)]


def test_single_word_keeps_eos_from_matching_after_a_word(folder):
    flag_everywhere(folder, 2, single_word=True)
    assert 2 not in chat_ids(folder)
    assert places(folder, "token-not-matched") == [(None, ("single_word",), 2)]
    assert "marker-splits" not in problems(folder)
    in_chat = inspector.render_chat(inspector.load(folder), EXCHANGE).findings
    assert "token-not-matched" in {finding.code for finding in in_chat}


def test_a_normalized_eos_needs_the_prefix_of_its_normalizer(tmp_path):
    set_stages(gpt2_model(tmp_path), normalizer=normalizers.Prepend("_"))
    assert not cases(tmp_path, "token-not-matched")
    flag_in_tokenizer(tmp_path, 0, normalized=True)
    assert 0 not in reference(tmp_path).encode("Hello<|endoftext|>").ids
    assert places(tmp_path, "token-not-matched") == [(None, ("normalized",), 0)]


def test_a_normalized_token_that_still_matches_is_no_fault(folder):
    set_stages(folder, normalizer=normalizers.Lowercase())
    flag_everywhere(folder, 2, normalized=True)
    assert chat_ids(folder).count(2) == 2
    assert problems(folder) == set()


def test_a_gguf_types_a_tag_of_its_template_as_normal(tmp_path):
    template = TEMPLATE.replace("{{ m.content }}", "<think>{{ m.content }}")
    source = chat_gguf(tmp_path, "<think>", "<unwritten>", chat_template=template)
    assert places(source, "control-token-as-normal") == [("a.gguf", ("tokenizer.ggml.token_type",), 261)]


def test_a_tag_of_the_template_is_in_the_vocabulary_but_not_added(folder):
    patch(folder / "tokenizer.json", added_tokens=read(folder / "tokenizer.json")["added_tokens"][:3])
    template = TEMPLATE.replace("{{ m.content }}", "<spare><b>{{ m.content }}")
    patch(folder / "tokenizer_config.json", added_tokens_decoder={}, chat_template=template)
    assert 3 not in chat_ids(folder)
    (case,) = cases(folder, "template-token-missing")
    assert "<spare>" in case.text


# IDs


@pytest.mark.parametrize("name", ["config.json", "generation_config.json"])
@pytest.mark.parametrize(("role", "wrong_id"), [("bos", 3), ("bos", 100), ("pad", 100), ("pad", 9999)])
def test_a_config_has_another_id_for_a_role(folder, name, role, wrong_id):
    key = f"{role}_token_id"
    patch(folder / name, **{key: wrong_id})
    assert places(folder, "special-id-wrong") == [(name, (key,), getattr(auto(folder), key))]


def test_a_nested_config_has_another_eos(folder):
    from transformers import AutoConfig

    write(folder, {"config.json": {"model_type": "llava", "text_config": {"eos_token_id": 100}}})
    assert AutoConfig.from_pretrained(folder).get_text_config().eos_token_id != auto(folder).eos_token_id
    assert places(folder, "special-id-wrong") == [("config.json", ("text_config", "eos_token_id"), 2)]


def test_a_model_with_no_template_stops_at_an_ordinary_token(tmp_path):
    patch(gpt2_model(tmp_path) / "config.json", eos_token_id=100)
    assert places(tmp_path, "special-id-wrong") == [
        ("config.json", ("eos_token_id",), auto(tmp_path).eos_token_id)
    ]


def test_ids_that_published_models_have_are_no_fault(folder):
    patch(folder / "generation_config.json", eos_token_id=[0, 2], pad_token_id=2)
    patch(folder / "config.json", eos_token_id=0, pad_token_id=-1, bos_token_id=None, mask_token_id=7)
    assert problems(folder) == set()


def test_the_ids_that_clip_is_known_to_have_wrong_are_no_fault(tmp_path):
    ids = {"model_type": "clip_text_model", "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    patch(gpt2_model(tmp_path) / "config.json", text_config=ids)
    assert not cases(tmp_path, "special-id-wrong")


@pytest.mark.parametrize(
    ("method", "role", "wrong_id"),
    [
        ("bos", "bos", 256),
        ("eos", "eos", 11),
        ("eos", "eos", 258),
        ("eot", "eot", 256),
        ("pad", "padding", 0),
    ],
)
def test_a_gguf_has_an_id_that_cannot_have_its_role(tmp_path, method, role, wrong_id):
    source = chat_gguf(tmp_path, **{f"{method}_token_id": wrong_id})
    assert places(source, "special-id-wrong") == [("a.gguf", (f"tokenizer.ggml.{role}_token_id",), wrong_id)]


# Automatic BOS and EOS


def test_eos_is_appended_to_prompts(folder):
    add_automatically(folder, "$A <|im_end|>")
    theirs = auto(folder)
    prompt = theirs.apply_chat_template(EXCHANGE[:1], add_generation_prompt=True, tokenize=False)
    assert theirs.encode(prompt)[-1] == theirs.eos_token_id
    assert places(folder, "eos-appended") == [("tokenizer.json", ("post_processor",), 2)]
    patch(folder / "config.json", is_encoder_decoder=True)
    assert problems(folder) == set()


def test_a_gguf_appends_eos_to_prompts(tmp_path):
    source = chat_gguf(tmp_path, add_eos_token=True)
    assert places(source, "eos-appended") == [("a.gguf", ("tokenizer.ggml.add_eos_token",), 259)]


def test_nothing_adds_the_bos_that_the_config_asks_for(folder):
    set_role(folder, "bos", 3)
    add_automatically(folder, "$A")
    patch(folder / "tokenizer_config.json", add_bos_token=True)
    assert 3 not in auto(folder).encode("a") + chat_ids(folder)
    assert problems(folder) == {"bos-missing"}


def test_a_gguf_asks_for_a_bos_that_it_does_not_name(tmp_path):
    assert "bos-missing" in problems(chat_gguf(tmp_path, add_bos_token=True, bos_token_id=None))


def test_a_bos_that_only_the_tokenizer_adds_is_noted_but_for_a_gguf(folder):
    set_role(folder, "bos", 3)
    add_automatically(folder, "<spare> $A")
    assert 3 in auto(folder).encode("a")
    assert 3 not in chat_ids(folder)
    assert cases(folder, "bos-outside-template")
    assert not cases(chat_gguf(folder, add_bos_token=True), "bos-outside-template")


def test_the_template_writes_bos_twice(folder):
    patch(folder / "tokenizer_config.json", chat_template="{{ bos_token }}" + TEMPLATE)
    assert chat_ids(folder)[:2] == [1, 1]
    assert problems(folder) == {"repeated-bos"}
    assert problems(chat_gguf(folder, chat_template="{{ bos_token * 2 }}" + TEMPLATE)) == {"repeated-bos"}


def test_the_post_processor_adds_bos_twice(folder):
    set_role(folder, "bos", 3)
    add_automatically(folder, "<spare> <spare> $A")
    assert auto(folder).encode("a")[:2] == [3, 3]
    assert problems(folder) == {"repeated-bos"}


@pytest.mark.parametrize(
    ("single", "key", "value"),
    [
        ("$A", "add_bos_token", True),
        ("<|im_start|> $A", "add_bos_token", False),
        ("$A", "add_eos_token", True),
    ],
)
def test_a_switch_of_the_config_against_the_post_processor(folder, single, key, value):
    add_automatically(folder, single)
    patch(folder / "tokenizer_config.json", **{key: value})
    assert (len(auto(folder).encode("a")) == 2) != value
    assert [example.key for example in cases(folder, "files-disagree")] == [(key,)]


# Repeated keys and stale files


def repeat_key(path, token, token_id):
    """Put another entry for a token before the one that it has."""
    entry = f'"{token}":'
    path.write_text(path.read_text("utf-8").replace(entry, f"{entry} {token_id}, {entry}", 1), "utf-8")


def test_a_key_twice_in_vocab_json(tmp_path):
    (gpt2_model(tmp_path) / "tokenizer.json").unlink()
    repeat_key(tmp_path / "vocab.json", "q", 330)
    theirs = auto(tmp_path)
    assert theirs.convert_ids_to_tokens(330) is None
    assert places(tmp_path, "duplicate-token") == [("vocab.json", ("q",), theirs.convert_tokens_to_ids("q"))]


def test_a_key_twice_in_tokenizer_json(folder):
    repeat_key(folder / "tokenizer.json", "q", 320)
    theirs = reference(folder)
    assert theirs.id_to_token(320) is None
    assert places(folder, "duplicate-token") == [
        ("tokenizer.json", ("model", "vocab", "q"), theirs.token_to_id("q"))
    ]


def test_a_key_twice_with_one_id_loses_nothing(folder):
    repeat_key(folder / "vocab.json", "q", reference(folder).token_to_id("q"))
    assert problems(folder) == set()


def test_a_token_twice_in_a_gguf(tmp_path):
    (case,) = cases(chat_gguf(tmp_path, "th"), "duplicate-token")
    assert case.token == 256
    assert "llama.cpp" in case.text


def with_special_tokens_swapped(vocabulary):
    return vocabulary | {"<|im_start|>": 2, "<|im_end|>": 1}


def with_a_token_under_its_old_name(vocabulary):
    return {text.replace("<spare>", "<reserved>"): number for text, number in vocabulary.items()}


def with_a_token_less(vocabulary):
    return {text: number for text, number in vocabulary.items() if number != 319}


@pytest.mark.parametrize("has_merges", [True, False])
@pytest.mark.parametrize(
    "stale", [with_special_tokens_swapped, with_a_token_under_its_old_name, with_a_token_less]
)
def test_a_stale_vocab_json(folder, stale, has_merges):
    write(folder, {"vocab.json": stale(read(folder / "vocab.json"))})
    if not has_merges:
        (folder / "merges.txt").unlink()
    assert auto(folder).get_vocab() != read(folder / "vocab.json")
    assert {example.file for example in cases(folder, "files-disagree")} == {"vocab.json"}


@pytest.mark.parametrize("name", ["vocab.json", "merges.txt"])
def test_half_of_a_pair_that_agrees_is_no_fault(folder, name):
    (folder / name).unlink()
    assert problems(folder) == set()


def test_a_stale_merges_txt_with_no_vocabulary(folder):
    (folder / "vocab.json").unlink()
    write(folder, {"merges.txt": "\n".join((folder / "merges.txt").read_text("utf-8").split("\n")[:-2])})
    assert [example.file for example in cases(folder, "files-disagree")] == ["merges.txt"]


def test_a_stale_vocab_txt(tmp_path):
    path = bert_model(tmp_path) / "vocab.txt"
    assert problems(tmp_path) == set()
    write(tmp_path, {path.name: path.read_text("utf-8").replace("[CLS]\n[SEP]", "[SEP]\n[CLS]")})
    assert tokenizers.models.WordPiece.read_file(str(path))["[CLS]"] != auto(tmp_path).cls_token_id
    assert places(tmp_path, "files-disagree") == [("vocab.txt", None, 2), ("vocab.txt", None, 3)]


def test_json_gives_the_place_of_a_case(folder):
    patch(folder / "config.json", bos_token_id=100)
    (example,) = json.loads(json.dumps(inspector.check(folder)[0].as_json()))["examples"]
    assert (example["file"], example["key"], example["token"]) == ("config.json", ["bos_token_id"], 1)
