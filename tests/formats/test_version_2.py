"""Version 2.0 of tokenizer.json gives the IDs of `tokenizers` 1.0, and is saved so that it still does."""

import json
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from hypothesis import assume, given, note
from hypothesis import strategies as st
from test_random_pipelines import any_tokenizer
from transformers import AutoTokenizer

import inspector
from inspector.engine.models.lookup import LookupSettings
from inspector.engine.stages.post_processors import PostProcessor
from inspector.formats.tokenizer_json.models import MODELS, plain_model
from inspector.progress import finish

from helpers import byte_vocabulary, ids, mixed_texts, write
from tokenizers_1 import Refused

TEXTS = [
    "",
    " ",
    "a b",
    "  a\t\n b ",
    "ab<s>a <s> b",
    "<s>a",
    "▁a ▁b▁▁",
    "12345 ab\n",
    "a²b\u200cé\n\n",
    "a<x>b-",
]
FLAGS = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
# A token for every two symbols, so that each cut shows in the IDs.
SYMBOLS = "ab12345▁ \t\n#"
PAIRS = list(product(SYMBOLS, repeat=2))
BY_CHARACTER = {
    "type": "BPE",
    "byte_level": False,
    "unk_token": "?",
    "vocab": {token: number for number, token in enumerate(["?", *SYMBOLS, *map("".join, PAIRS)])},
    "merges": PAIRS,
}
BY_BYTE = {
    "type": "BPE",
    "byte_level": True,
    "vocab": byte_vocabulary("ab", "34"),
    "merges": [["a", "b"], ["3", "4"]],
}
AT_MARKS = {"type": "Split", "pattern": {"String": "▁"}, "behavior": "MergedWithNext"}


def document(model=BY_BYTE, **more):
    added = [{"id": len(model["vocab"]), "content": "<s>", **FLAGS, "control": True}]
    return {"version": "2.0", "added_tokens": added, "model": model} | more


def saved(folder, content):
    return write(folder, {"tokenizer.json": content})


def all_ids(tokenizer):
    return [ids(tokenizer, text, add_special=True) for text in TEXTS]


def template(first):
    single = [{"ids": [first, 1]}, {"seq": "A"}]
    pair = [*single, {"ids": [2], "type_id": 1}, {"seq": "B", "type_id": 1}]
    return {"type": "TemplateProcessing", "single": single, "pair": pair}


@given(theirs=any_tokenizer(), texts=st.lists(mixed_texts, min_size=3, max_size=3))
def test_a_converted_pipeline_gives_the_ids_and_text_of_the_reference(newer, theirs, texts):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tokenizer.json")
        theirs.save(str(path))
        try:
            newer.convert(path, path)
        except Refused:  # Version 2.0 has no place for some orders of stages.
            assume(False)
        content = json.loads(path.read_bytes())
        model = content["model"]
        note(content | {"model": model | {"vocab": None}})
        # A known difference, for tokens that a byte-level vocabulary does not spell as bytes.
        assume(not (model.get("byte_level") and model["ignore_merges"]))
        ours = inspector.load(path)
        for parse_special in (True, False):
            expected = newer.encode(path, texts, encode_special_tokens=not parse_special)
            assert [
                ids(ours, text, parse_special=parse_special, add_special=True) for text in texts
            ] == expected
        added = theirs.get_added_tokens_decoder()
        ordinary = [[token for token in row if token not in added] for row in expected]
        assert list(map(ours.decode, ordinary)) == newer.decode(path, ordinary)


@pytest.mark.parametrize("prepend", ["always", "first", "never"])
@pytest.mark.parametrize("whitespace", ["only_space", "any_unicode"])
@pytest.mark.parametrize("split", [None, AT_MARKS], ids=["unsplit", "split"])
@pytest.mark.parametrize("normalizer", [None, {"type": "Strip", "strip_left": True, "strip_right": False}])
def test_every_metaspace(newer, tmp_path, prepend, whitespace, split, normalizer):
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend": prepend, "whitespace_match": whitespace}
    content = document(BY_CHARACTER, normalizer=normalizer, piece_normalizer=metaspace, pre_tokenizer=split)
    path = saved(tmp_path, content)
    ours = inspector.load(path)
    assert all_ids(ours) == newer.encode(path, TEXTS)
    pipeline = ours._pipeline
    text = " a b".join(TEXTS)
    assert finish(pipeline.encode_vectorised(text, block_size=3)) == pipeline.encode_plainly(text)


PATTERNS = r"""^ $ (?m)^. (?m).$ (?-m:b$)|^1 (?m:b.) (?s:b.) b\Z \z [[:alpha:]] [[:^alpha:]] [[:punct:]] \h \< \>
    \d{2}+ \d{2}?5 [a-c--b] [a-c~~b] [a||b] [\w&&[^b]] \b \B. \w \W \N \u{61} \x{62} (?i)A \pL""".split()  # noqa: SIM905


@pytest.mark.parametrize("syntax", ["oniguruma", "fancy_regex"])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_both_syntaxes_of_patterns(newer, tmp_path, pattern, syntax):
    regex = {"Regex": {"pattern": pattern, "syntax": syntax}}
    content = document(BY_CHARACTER, normalizer={"type": "Replace", "pattern": regex, "content": "#"})
    path = saved(tmp_path, content)
    texts = [text for text in TEXTS if text]
    ours = inspector.load(path)
    assert [ids(ours, text) for text in texts] == newer.encode(path, texts)


def test_a_byte_level_model_decodes_without_a_decoder(tmp_path):
    ours = inspector.load(saved(tmp_path, document(piece_normalizer={"type": "PrefixSpace"})))
    assert ours.decode(ids(ours, "é ab")) == " é ab"


def test_a_byte_level_model_has_no_byte_fallback(newer, tmp_path):
    model = {"type": "BPE", "byte_level": True, "byte_fallback": True, "unk_token": "?", "merges": []}
    path = saved(tmp_path, document(model | {"vocab": {"?": 0, "a": 1, "<0x62>": 2}}))
    assert [ids(inspector.load(path), "ab")] == newer.encode(path, ["ab"]) == [[1, 0]]


def test_a_template_adds_its_ids_once(tmp_path):
    ours = inspector.load(saved(tmp_path, document(post_processor=template(258))))
    assert ids(ours, "ab", add_special=True) == [258, 1, 256]


def test_wordpiece_can_have_no_limit_to_a_word(tmp_path):
    model = {"type": "WordPiece", "vocab": {"[UNK]": 0, "a": 1, "##a": 2}, "max_input_chars_per_word": None}
    assert ids(inspector.load(saved(tmp_path, document(model))), "a" * 200) == [1] + [2] * 199


def test_stated_roles_win_over_a_class_and_lose_to_a_config(tmp_path):
    content = document(role_to_token={"eos_token": "<s>", "bos_token": "<s>"})
    content["added_tokens"].append({"id": 259, "content": "<|endoftext|>", **FLAGS, "control": False})
    config = {"tokenizer_class": "GPT2Tokenizer", "bos_token": "<|endoftext|>"}
    write(tmp_path, {"tokenizer.json": content, "tokenizer_config.json": config})
    roles = inspector.load(tmp_path)._checkpoint.roles
    assert (roles["eos"], roles["bos"]) == ("<s>", "<|endoftext|>")


def test_an_unchanged_file_keeps_its_bytes(tmp_path):
    path = saved(tmp_path / "in", document(post_processor=template(258), role_to_token={"bos_token": "<s>"}))
    inspector.load(path).save(tmp_path / "out")
    assert (tmp_path / "out/tokenizer.json").read_bytes() == path.read_bytes()


def edited(path, change):
    return inspector.Tokenizer(change(inspector.load(path)._checkpoint))


def with_other_template(checkpoint):
    definition = replace(checkpoint.definition, post_processor=PostProcessor.around([], [3]))
    return replace(checkpoint, definition=definition)


EDITS = {
    "token": lambda path: edited(path, lambda checkpoint: checkpoint.with_special_token("<x>")),
    "template": lambda path: edited(path, with_other_template),
    "named split": lambda path: inspector.load(path, preset="cl100k"),
    "own split": lambda path: inspector.load(path, preset=r"(?s)\d{1,2}+|b.|a$"),
}
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend": "always", "whitespace_match": "any_unicode"}
ORIGINALS = {
    "bytes": document(piece_normalizer={"type": "PrefixSpace"}, post_processor=template(258)),
    "marks": document(BY_CHARACTER, piece_normalizer=METASPACE, pre_tokenizer=AT_MARKS),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("original", ORIGINALS)
def test_an_edited_file_is_still_version_2(newer, tmp_path, edit, original):
    before = saved(tmp_path / "in", ORIGINALS[original])
    ours = EDITS[edit](before)
    ours.save(tmp_path / "out")
    after = tmp_path / "out/tokenizer.json"
    assert newer.encode(after, TEXTS) == all_ids(ours) != newer.encode(before, TEXTS)
    content = json.loads(after.read_bytes())
    assert (content["version"], content["added_tokens"][0]["control"]) == ("2.0", True)
    # The reference mends whatever is spelled as in 1.0, so converting again would show any such part.
    converted = json.loads(newer.convert(after, tmp_path / "again.json").read_bytes())
    assert {key: converted[key] for key in content} == content


def test_a_changed_role_reaches_the_file(tmp_path):
    path = saved(tmp_path / "in", document(role_to_token={"eos_token": "<s>", "bos_token": "<s>"}))
    edited(path, lambda checkpoint: checkpoint.with_role("eos", "<x>")).save(tmp_path / "out")
    content = json.loads((tmp_path / "out/tokenizer.json").read_bytes())
    assert content["role_to_token"] == {"eos_token": "<x>", "bos_token": "<s>"}


def test_it_can_be_saved_as_a_pair(tmp_path):
    ours = inspector.load(saved(tmp_path / "in", ORIGINALS["bytes"]))
    ours.save(tmp_path / "out", format="vocab-merges")
    assert all_ids(inspector.load(tmp_path / "out")) == all_ids(ours)


def test_the_preset_transformers_says_that_auto_tokenizer_cannot_open_it(tmp_path):
    config = {"tokenizer_class": "PreTrainedTokenizerFast"}
    write(tmp_path, {"tokenizer.json": document(), "tokenizer_config.json": config})
    with pytest.raises(Exception, match="version"):
        AutoTokenizer.from_pretrained(tmp_path)
    with pytest.raises(inspector.InspectorError, match=r"version 2\.0, which AutoTokenizer cannot open"):
        inspector.load(tmp_path, preset="transformers")


OLD = {"version": "1.0", "model": {"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "a"}}


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (document(version="2.1"), '"2.1"'),
        (document(version=["2.0"]), "version"),
        (document(word_splitter={"type": "Thai"}), "word_splitter"),
        (document(BY_BYTE | {"merge_order": "longest"}), "merge_order"),
        (document(pre_tokenizer=AT_MARKS | {"keep_empty": False}), "keep_empty"),
        (document(piece_normalizer={"type": "SuffixSpace"}), "SuffixSpace"),
        (document(piece_normalizer=METASPACE | {"whitespace_match": "tabs"}), "tabs"),
        (
            document(pre_tokenizer=AT_MARKS | {"pattern": {"Regex": {"pattern": "a", "syntax": "pcre"}}}),
            "pcre",
        ),
        (document(added_tokens=[{"id": 258, "content": "<s>", "ignore_case": True}]), "ignore_case"),
        (document(pre_tokenizer=AT_MARKS | {"pattern": {"String": "a", "flags": "i"}}), "flags"),
        (document(post_processor=template(0) | {"single": [{"seq": "A", "repeat": 2}]}), "repeat"),
        (document(role_to_token={"eos_token": 2}), "eos_token"),
        (document(post_processor=template(999)), "999"),
        (OLD | {"piece_normalizer": {"type": "PrefixSpace"}}, "piece_normalizer"),
        (OLD | {"model": BY_BYTE}, "byte_level"),
        (OLD | {"post_processor": template(0)}, "ids"),
        (OLD | {"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFC", "fast": 1}]}}, "fast"),
    ],
)
def test_what_is_unknown_and_could_change_ids_is_refused_by_name(tmp_path, content, name):
    with pytest.raises(inspector.InspectorError, match=name):
        inspector.load(saved(tmp_path, content))


def test_a_key_that_one_models_row_names_is_known_for_that_model_alone(tmp_path, monkeypatch):
    monkeypatch.setitem(MODELS, "Toy", plain_model(LookupSettings, unknown="stand_in"))
    model = {"type": "Toy", "vocab": {"a": 0, "?": 1}, "stand_in": "?"}
    assert ids(inspector.load(saved(tmp_path / "toy", {"model": model})), "b") == [1]
    with pytest.raises(inspector.InspectorError, match="stand_in"):
        inspector.load(saved(tmp_path / "other", {"model": model | {"type": "WordLevel"}}))


@pytest.mark.parametrize("base", [OLD, document()], ids=["1.0", "2.0"])
def test_harmless_keys_open_and_survive_an_edit(tmp_path, base):
    model = base["model"] | {"_comment": 1, "why": "for the tests", "later": None, "cache_capacity": 5}
    path = saved(tmp_path / "in", base | {"model": model, "trained_on": {"rows": 3}})
    edited(path, lambda checkpoint: checkpoint.with_special_token("<x>")).save(tmp_path / "out")
    content = json.loads((tmp_path / "out/tokenizer.json").read_bytes())
    assert (content["model"], content["trained_on"]) == (model, {"rows": 3})
