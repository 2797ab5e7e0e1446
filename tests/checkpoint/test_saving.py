"""Saving, judged by what `transformers` and `tokenizers` read afterwards."""

import json
import stat

import pytest
import tokenizers

import inspector
from inspector import InspectorError
from inspector.cli import main

from checkpoints import (
    CORPUS,
    MODELS,
    TEMPLATE,
    TEXTS,
    as_transformers_sees,
    auto,
    backed_up,
    bert_model,
    chat_model,
    contents,
    gpt2_model,
    patch,
    read,
)
from helpers import byte_vocabulary, ids, sentencepiece_model, write, write_gguf
from saving_cases import CASES


def convert(*arguments):
    return main(["convert", *map(str, arguments)])


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_command(case, tmp_path, capsys):
    def save(source, target, format):
        assert convert(source, target, "--force", *(["--format", format] if format else [])) == 0
        return capsys.readouterr().out

    case(tmp_path, save)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_api(case, tmp_path, caplog):
    def save(source, target, format):
        inspector.load(source).save(target, format=format)
        return caplog.text

    case(tmp_path, save)


@pytest.mark.parametrize("model", MODELS)
def test_roles_survive_without_the_models_config(model, tmp_path):
    source = MODELS[model](tmp_path / "in")
    inspector.load(source).save(tmp_path / "out" / "tokenizer.json")
    assert not (tmp_path / "out" / "config.json").exists()
    assert as_transformers_sees(tmp_path / "out") == as_transformers_sees(source)


@pytest.mark.parametrize(("model", "format"), [("bert", "vocab-txt"), ("chat", "vocab-merges")])
def test_one_format_alone_is_the_same_to_transformers(model, format, tmp_path):
    source = MODELS[model](tmp_path / "in")
    inspector.load(source).save(tmp_path / "out", format=format)
    assert not (tmp_path / "out" / "tokenizer.json").exists()
    assert as_transformers_sees(tmp_path / "out") == as_transformers_sees(source)


def test_a_pair_written_beside_the_users_config_opens_exactly_and_leaves_that_alone(tmp_path):
    source = chat_model(tmp_path / "in")
    for name in ("vocab.json", "merges.txt"):
        (source / name).unlink()
    ours = inspector.load(source)
    ours.save(tmp_path / "out")
    assert contents(source).items() <= contents(tmp_path / "out").items()
    pair = inspector.load(tmp_path / "out" / "vocab.json")
    assert pair.notes == ()
    assert [ids(pair, text) for text in TEXTS] == [ids(ours, text) for text in TEXTS]


def test_a_file_beside_a_checkpoint_leaves_it_alone_and_opens_as_itself(tmp_path):
    before = contents(chat_model(tmp_path / "ck"))
    source = bert_model(tmp_path / "bert")
    assert convert(source, tmp_path / "ck" / "bert.json", "--force") == 0
    assert contents(tmp_path / "ck") == before | {"bert.json": (source / "tokenizer.json").read_bytes()}
    assert inspector.load(tmp_path / "ck" / "bert.json").vocab_size == inspector.load(source).vocab_size


@pytest.mark.parametrize("format", ["vocab-merges", "tiktoken"])
def test_training_over_a_folder_leaves_no_old_tokenizer_in_force(format, tmp_path):
    old = contents(gpt2_model(tmp_path))
    assert (
        main(["train", *CORPUS, "-o", str(tmp_path), "--vocab-size", "270", "--force", "--format", format])
        == 0
    )
    assert inspector.load(tmp_path).vocab_size == 270
    assert backed_up(tmp_path)["tokenizer.json"] == old["tokenizer.json"]


def test_training_never_replaces_its_own_corpus(tmp_path, capsys):
    corpus = write(tmp_path, {"vocab.txt": "one\ntwo\n" * 9})
    assert main(["train", str(corpus), "-o", str(tmp_path), "--model", "wordpiece", "--force"]) == 2
    assert "is also an input" in capsys.readouterr().err
    assert contents(tmp_path) == {"vocab.txt": b"one\ntwo\n" * 9}


def test_an_extension_keeps_the_checkpoint_and_says_to_resize(tmp_path, caplog):
    source = chat_model(tmp_path / "in", padding_side="left")
    extended = inspector.train(CORPUS, extend=source, new_merges=20)
    extended.save(tmp_path / "out")
    theirs = auto(tmp_path / "out")
    assert (len(theirs), theirs.padding_side, theirs.chat_template) == (340, "left", TEMPLATE)
    assert len(read(tmp_path / "out" / "vocab.json")) == 340
    assert "Resize the model's embeddings" in caplog.text


def test_a_chosen_split_is_saved_and_no_class_undoes_it(tmp_path):
    ours = inspector.load(gpt2_model(tmp_path / "in"), preset="whitespace")
    ours.save(tmp_path / "out")
    theirs = auto(tmp_path / "out")
    assert [theirs(text)["input_ids"] for text in TEXTS] == [ids(ours, text) for text in TEXTS]
    assert theirs.eos_token == "<|endoftext|>"


def test_a_gguf_brings_its_template_roles_and_stops(tmp_path):
    tokens = [*byte_vocabulary("th"), "<|im_start|>", "<|im_end|>", "<e>"]
    header = {"token_merges": ["t h"], "chat_template": TEMPLATE, "eos_token_id": 259, "eot_token_id": 258}
    source = write_gguf(
        tmp_path / "a.gguf", "gpt2", tokens, [1] * 257 + [3] * 3, tokenizer_pre="gpt-2", **header
    )
    inspector.load(source).save(tmp_path / "out")
    assert (auto(tmp_path / "out").chat_template, auto(tmp_path / "out").eos_token) == (TEMPLATE, "<e>")
    assert sorted(read(tmp_path / "out" / "generation_config.json")["eos_token_id"]) == [258, 259]


def test_a_model_that_only_its_own_format_holds_is_saved_in_that(tmp_path, caplog):
    write(tmp_path / "in", {"spiece.model": sentencepiece_model(), "tokenizer_config.json": {"extra_ids": 0}})
    inspector.load(tmp_path / "in").save(tmp_path / "out")
    assert contents(tmp_path / "out") == contents(tmp_path / "in")
    assert "saved as spiece.model alone" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_copy_of_files_from_windows_is_readable_by_others(encoding, tmp_path, caplog):
    source = chat_model(tmp_path / "in")
    expected = as_transformers_sees(source)
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (source / name).write_text((source / name).read_text("utf-8"), encoding, newline="\r\n")
    (source / "tokenizer.json").rename(source / "Tokenizer.JSON")
    inspector.load(source).save(tmp_path / "out")
    assert as_transformers_sees(tmp_path / "out") == expected
    assert "plain UTF-8" in caplog.text


def test_a_copy_is_as_private_as_its_original(tmp_path):
    (chat_model(tmp_path / "in") / "tokenizer_config.json").chmod(0o600)
    inspector.load(tmp_path / "in").save(tmp_path / "out")
    assert stat.S_IMODE((tmp_path / "out" / "tokenizer_config.json").stat().st_mode) == 0o600


def test_a_link_out_of_the_source_is_not_followed(tmp_path, caplog):
    (chat_model(tmp_path / "in") / "notes.txt").symlink_to(write(tmp_path, {"private.txt": "secret"}))
    inspector.load(tmp_path / "in").save(tmp_path / "out")
    assert not (tmp_path / "out" / "notes.txt").exists()
    assert "notes.txt" in caplog.text


def test_a_lone_file_brings_no_neighbours(tmp_path):
    lone = (gpt2_model(tmp_path / "model") / "tokenizer.json").read_bytes()
    source = write(tmp_path / "downloads", {"tokenizer.json": lone, "letter.txt": "Dear"})
    inspector.load(source).save(tmp_path / "out")
    assert "letter.txt" not in contents(tmp_path / "out")
    assert (tmp_path / "out" / "tokenizer.json").read_bytes() == lone


def test_a_hub_cache_is_never_a_target(tmp_path):
    snapshot = chat_model(tmp_path / "models--o--m" / "snapshots" / "1")
    before = contents(snapshot)
    for target in (snapshot, snapshot / "other.json"):
        with pytest.raises(InspectorError, match="Hugging Face's cache"):
            inspector.load("starter").save(target)
    assert contents(snapshot) == before


@pytest.mark.parametrize("name", ["config.json", "tokenizer_config.json", "model.safetensors"])
def test_no_other_part_of_a_model_is_a_target(name, tmp_path):
    write(chat_model(tmp_path), {"model.safetensors": b"\0"})
    before = contents(tmp_path)
    assert convert("starter", tmp_path / name, "--format", "tokenizer-json", "--force") == 2
    assert contents(tmp_path) == before


def test_a_source_is_not_replaced_by_another_format(tmp_path, capsys):
    source = write(
        tmp_path, {"mine.model": sentencepiece_model(model_type="bpe", normalization_rule_name="identity")}
    )
    before = contents(tmp_path)
    assert convert(source, source, "--format", "tokenizer-json", "--force") == 2
    assert "is also an input" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_a_stale_file_alone_needs_force(tmp_path):
    write(tmp_path, {"special_tokens_map.json": {"eos_token": "<gone>"}})
    assert convert("starter", tmp_path) == 2
    assert convert("starter", tmp_path, "--force") == 0
    assert "<gone>" not in auto(tmp_path).get_vocab()


def test_a_patch_keeps_the_settings_that_tokenizers_stores(tmp_path):
    source = gpt2_model(tmp_path / "in")
    truncation = {"direction": "Left", "max_length": 4, "strategy": "LongestFirst", "stride": 0}
    patch(source / "tokenizer.json", truncation=truncation)
    inspector.train(CORPUS, extend=source, new_merges=5).save(tmp_path / "out")
    theirs = tokenizers.Tokenizer.from_file(str(tmp_path / "out" / "tokenizer.json"))
    assert (theirs.get_vocab_size(), json.loads(theirs.to_str())["truncation"]) == (335, truncation)
