"""Each edit of a folder, judged by what `transformers`, `tokenizers` and `sentencepiece` read afterwards."""

import json

import pytest
import sentencepiece
import tokenizers

import inspector
from inspector import InspectorError

from checkpoints import (
    TEMPLATE,
    auto,
    bert_model,
    chat_model,
    contents,
    gpt2_model,
    patch,
    read,
    roberta_model,
)
from helpers import ids, sentencepiece_model, write


def edited(folder, change):
    """Edit a folder in place, and return the names of the files that changed."""
    before = contents(folder)
    editor = inspector.edit(folder)
    change(editor)
    assert contents(folder) == before
    editor.save(folder)
    after = contents(folder)
    return {name for name in before | after if before.get(name) != after.get(name)}


def file_of(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


def problems(folder):
    return {finding.code for finding in inspector.check(folder) if finding.severity != "note"}


def test_padding_reaches_every_file_that_holds_it(tmp_path):
    folder = chat_model(tmp_path)
    patch(folder / "config.json", text_config={"pad_token_id": 0}, vision_config={"pad_token_id": 0})
    file = file_of(folder)
    file.enable_padding(pad_id=0, pad_token="<|endoftext|>", length=3)
    file.save(str(folder / "tokenizer.json"))
    edited(folder, lambda editor: editor.set_role("pad", "<spare>"))
    model = read(folder / "config.json")
    assert auto(folder).pad_token_id == 3
    assert read(folder / "special_tokens_map.json")["pad_token"] == "<spare>"
    assert read(folder / "generation_config.json")["pad_token_id"] == 3
    assert [model["pad_token_id"], model["text_config"]["pad_token_id"]] == [3, 3]
    assert model["vision_config"]["pad_token_id"] == 0
    assert file_of(folder).encode("a").ids[1:] == [3, 3]


def test_each_change_prints_its_file_its_key_and_both_values(tmp_path):
    editor = inspector.edit(chat_model(tmp_path))
    editor.add_stop("<spare>")
    assert list(map(str, editor.changes)) == [
        "config.json, eos_token_id, 2 → [2, 3]",
        "generation_config.json, eos_token_id, 2 → [2, 3]",
    ]


def test_a_role_that_the_class_supplies_can_be_cleared(tmp_path):
    assert edited(gpt2_model(tmp_path), lambda editor: editor.set_role("unk", None)) == {
        "tokenizer_config.json"
    }
    assert (auto(tmp_path).unk_token, auto(tmp_path).eos_token) == (None, "<|endoftext|>")


@pytest.mark.parametrize(("before", "after"), [(2, 3), ([0, 2], [0, 2, 3]), (0, [0, 3])])
def test_a_new_eos_replaces_the_old_one_but_no_other_stop(tmp_path, before, after):
    patch(chat_model(tmp_path) / "generation_config.json", eos_token_id=before)
    edited(tmp_path, lambda editor: editor.set_role("eos", 3))
    assert read(tmp_path / "generation_config.json")["eos_token_id"] == after
    assert auto(tmp_path).eos_token == "<spare>"


def test_a_first_stop_token_keeps_eos_as_one(tmp_path):
    for name in ("config.json", "generation_config.json"):
        (chat_model(tmp_path / name) / name).unlink()
    folder = tmp_path / "config.json"
    (folder / "generation_config.json").unlink()
    edited(folder, lambda editor: editor.add_stop("<spare>"))
    assert read(folder / "generation_config.json")["eos_token_id"] == [2, 3]
    edited(folder, lambda editor: editor.remove_stop("<|im_end|>"))
    assert read(folder / "generation_config.json")["eos_token_id"] == [3]


def test_automatic_tokens_can_be_switched_on_and_off(tmp_path):
    plain = auto(chat_model(tmp_path))("a")["input_ids"]
    edited(tmp_path, lambda editor: editor.set_automatic(bos=True, eos=True))
    assert auto(tmp_path)("a")["input_ids"] == file_of(tmp_path).encode("a").ids == [1, *plain, 2]
    edited(tmp_path, lambda editor: editor.set_role("bos", "<spare>"))
    assert auto(tmp_path)("a")["input_ids"] == [3, *plain, 2]
    edited(tmp_path, lambda editor: editor.set_automatic(eos=False))
    assert auto(tmp_path)("a")["input_ids"] == [3, *plain]
    assert read(tmp_path / "tokenizer_config.json")["add_eos_token"] is False


def test_a_new_eos_leaves_the_same_token_in_front_as_bos(tmp_path):
    folder = chat_model(tmp_path)

    def change(editor):
        editor.set_role("bos", "<|im_end|>")
        editor.set_automatic(bos=True, eos=True)
        editor.set_role("eos", "<spare>")

    edited(folder, change)
    assert auto(folder)("")["input_ids"] == [2, 3]


def test_a_new_separator_keeps_the_rule_for_pairs(tmp_path):
    edited(roberta_model(tmp_path), lambda editor: editor.set_role("sep", "<mask>"))
    assert file_of(tmp_path).encode("", "").ids == [0, 4, 4, 4]
    assert auto(tmp_path)("")["input_ids"] == [0, 4]


def test_the_padding_side(tmp_path):
    edited(chat_model(tmp_path), lambda editor: editor.set_padding_side("left"))
    assert auto(tmp_path).padding_side == "left"


def test_a_template_reaches_every_copy(tmp_path):
    write(
        chat_model(tmp_path),
        {"chat_template.jinja": TEMPLATE, "chat_template.json": {"chat_template": TEMPLATE}},
    )
    changed = edited(tmp_path, lambda editor: editor.set_template("{{ messages }}"))
    assert changed == {"chat_template.jinja", "chat_template.json", "tokenizer_config.json"}
    assert auto(tmp_path).chat_template == "{{ messages }}"


def test_a_renamed_token_keeps_its_id_and_leaves_no_trace(tmp_path):
    edited(chat_model(tmp_path), lambda editor: editor.rename("<|im_end|>", "<|end|>"))
    theirs = auto(tmp_path)
    assert (theirs.eos_token, theirs("<|end|>")["input_ids"], len(theirs)) == ("<|end|>", [2], 320)
    assert theirs.apply_chat_template([{"role": "user", "content": ""}])["input_ids"][-2] == 2
    assert not [name for name, data in contents(tmp_path).items() if b"<|im_end|>" in data]


def test_renaming_a_token_whose_role_comes_from_the_class(tmp_path):
    edited(bert_model(tmp_path), lambda editor: editor.rename("[SEP]", "[END]"))
    theirs = auto(tmp_path)
    assert (theirs.sep_token, theirs("")["input_ids"], len(theirs)) == ("[END]", [2, 3], 200)
    assert file_of(tmp_path).encode("").tokens == ["[CLS]", "[END]"]
    assert (tmp_path / "vocab.txt").read_text("utf-8").split("\n")[3] == "[END]"


def test_renaming_reaches_a_sentencepiece_model(tmp_path):
    model = sentencepiece_model(model_type="bpe", byte_fallback=True, control_symbols="<unused0>")
    write(
        tmp_path, {"tokenizer.model": model, "tokenizer_config.json": {"tokenizer_class": "LlamaTokenizer"}}
    )
    before = sentencepiece.SentencePieceProcessor(model_proto=model)

    def change(editor):
        editor.rename("<unused0>", "<tool>")
        editor.rename("</s>", "<end>")

    edited(tmp_path, change)
    after = sentencepiece.SentencePieceProcessor(str(tmp_path / "tokenizer.model"))
    assert (after.piece_to_id("<tool>"), after.eos_id(), after.id_to_piece(2)) == (3, 2, "<end>")
    assert after.encode("the same text") == before.encode("the same text")
    assert (auto(tmp_path)("<tool>")["input_ids"], len(auto(tmp_path))) == ([3], len(before))


def test_flags_reach_both_lists(tmp_path):
    edited(chat_model(tmp_path), lambda editor: editor.set_flags("<spare>", rstrip=True))
    assert auto(tmp_path)("<spare>  ")["input_ids"] == file_of(tmp_path).encode("<spare>  ").ids == [3]
    assert "files-disagree" not in problems(tmp_path)


@pytest.mark.parametrize("has_tokenizer_json", [True, False])
def test_a_token_can_be_added_and_removed_again(tmp_path, has_tokenizer_json):
    chat_model(tmp_path)
    if not has_tokenizer_json:
        (tmp_path / "tokenizer.json").unlink()
    before = {name: read(tmp_path / name) for name in contents(tmp_path) if name.endswith(".json")}
    edited(tmp_path, lambda editor: editor.add_token("<new>"))
    assert auto(tmp_path)("<new>")["input_ids"] == [320]
    assert "id-beyond-embedding" in problems(tmp_path)
    edited(tmp_path, lambda editor: editor.remove_token("<new>"))
    assert {name: read(tmp_path / name) for name in before} == before


def test_stored_settings_can_be_cleared(tmp_path):
    file = file_of(chat_model(tmp_path))
    file.enable_truncation(2)
    file.enable_padding(length=99)
    file.model.dropout = 0.5
    file.save(str(tmp_path / "tokenizer.json"))
    assert edited(tmp_path, lambda editor: editor.clear_stored()) == {"tokenizer.json"}
    file = file_of(tmp_path)
    assert (file.truncation, file.padding, file.model.dropout) == (None, None, None)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda editor: editor.set_role("eos", "<missing>"), "is no token of"),
        (lambda editor: editor.set_role("eos", 10**30), "no token with the ID"),
        (lambda editor: editor.set_role("end", "<spare>"), 'no role "end"'),
        (lambda editor: editor.remove_stop("<spare>"), "does not stop at"),
        (lambda editor: editor.set_padding_side("top"), "left, right"),
        (lambda editor: editor.set_template(" "), "is empty"),
        (lambda editor: editor.set_template("a", name="../b"), "cannot name a template"),
        (lambda editor: editor.rename("a", "<b>"), "ordinary text"),
        (lambda editor: editor.rename("<spare>", "a"), "a token already"),
        (lambda editor: editor.rename("<spare>", "\udcff"), "not valid Unicode"),
        (lambda editor: editor.rename("<|im_end|>", "<'>"), "break the template"),
        (lambda editor: editor.set_flags("<spare>", strip=True), 'no flag "strip"'),
        (lambda editor: editor.set_flags("<|im_end|>", special=False), "has a role"),
        (lambda editor: editor.remove_token("<spare>"), "not the last"),
        (lambda editor: editor.set_split_name("qwen2"), "Only a GGUF"),
    ],
)
def test_an_edit_that_makes_no_sense_is_refused_and_changes_nothing(tmp_path, change, reason):
    editor = inspector.edit(chat_model(tmp_path))
    with pytest.raises(InspectorError, match=reason):
        change(editor)
    assert not editor.changes


def test_an_edit_that_the_class_would_overrule_is_refused(tmp_path):
    (bert_model(tmp_path) / "tokenizer.json").unlink()
    editor = inspector.edit(tmp_path)
    editor.set_role("eos", "[SEP]")
    with pytest.raises(InspectorError, match="BertTokenizer overrules"):
        editor.set_automatic(eos=False)


def test_a_tokenizer_with_no_configs_of_its_own_is_saved_as_a_new_folder(tmp_path, starter):
    starter.save(tmp_path / "in" / "ranks.tiktoken")
    editor = inspector.edit(tmp_path / "in" / "ranks.tiktoken")
    editor.set_role("eos", "<|im_end|>")
    editor.set_template(TEMPLATE)
    with pytest.raises(InspectorError, match="new place"):
        editor.save(tmp_path / "in")
    editor.save(tmp_path / "out")
    theirs = auto(tmp_path / "out")
    assert (theirs.eos_token, theirs.chat_template) == ("<|im_end|>", TEMPLATE)
    assert theirs("some text")["input_ids"] == ids(starter, "some text")


def test_a_file_beside_another_tokenizer_does_not_edit_that_ones_configs(tmp_path):
    chat_model(tmp_path)
    (tmp_path / "mine.json").write_text(json.dumps(read(tmp_path / "tokenizer.json")), "utf-8")
    editor = inspector.edit(tmp_path / "mine.json")
    editor.set_role("pad", "<spare>")
    with pytest.raises(InspectorError, match="new place"):
        editor.save(tmp_path / "mine.json")
