"""The preset `transformers`, and what a folder takes from its class, held against `AutoTokenizer` itself."""

import json
from functools import cache

import pytest
import tokenizers
from tokenizers import models, pre_tokenizers, processors, trainers

import inspector
from inspector import InspectorError
from inspector.checkpoint.auto_tokenizer.recipes import known_classes
from inspector.cli import main

from checkpoints import CORPUS, auto, bert_model, chat_model, gpt2_model, patch, read, roberta_model
from helpers import download, ids, sentencepiece_model, write

TEXTS = [
    *("", " ", "Hello world", " Hello  World ", "a\n\n1. b", "x\t\ty\r\n", "I'M 12345, we'll"),
    *("café cafe\u0301", "ﬁ Ａ ①", "किताब 世界 🦉", "a\u00a0b\u200bc"),
    *("<s> a </s> b", "a <mask> b", "a<|im_end|> b", "[MASK] [mask]", "<extra_id_0>x", "<|endoftext|>"),
]


@cache
def _pieces(kind):
    options = {"model_type": kind, "vocab_size": 600}
    if kind == "bpe":
        options |= {"byte_fallback": True, "normalization_rule_name": "identity", "vocab_size": 900}
    return sentencepiece_model(**options)


def _of_class(folder, name, **config):
    patch(folder / "tokenizer_config.json", tokenizer_class=name, **config)
    return folder


def _without_tokenizer_json(folder):
    (folder / "tokenizer.json").unlink()
    return folder


def _sentencepiece(name, kind):
    def make(folder):
        write(folder, {name: _pieces(kind)})
        return folder

    return make


def _t5(folder):
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    write(folder, {"spiece.model": sentencepiece_model(model_type="unigram", vocab_size=600, **ids)})
    return folder


def _clip(folder):
    tokenizer = tokenizers.Tokenizer(models.BPE(end_of_word_suffix="</w>"))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    special_tokens = ["<|startoftext|>", "<|endoftext|>"]
    trainer = trainers.BpeTrainer(vocab_size=400, end_of_word_suffix="</w>", special_tokens=special_tokens)
    tokenizer.train(CORPUS, trainer)
    write(folder, {"tokenizer.json": tokenizer.to_str()})
    return folder


def _whisper(folder):
    chat_model(folder)
    markers = [
        "<|startoftranscript|>",
        "<|en|>",
        "<|zh|>",
        "<|translate|>",
        "<|transcribe|>",
        "<|notimestamps|>",
    ]
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.add_special_tokens(markers)
    tokenizer.save(str(folder / "tokenizer.json"))
    for name in ("tokenizer_config.json", "special_tokens_map.json", "config.json"):
        (folder / name).unlink()
    return folder


def _characters(folder):
    symbols = ["<pad>", "<s>", "</s>", "<unk>", "|", *"ETAOINHLWRD'"]
    write(folder, {"vocab.json": {symbol: number for number, symbol in enumerate(symbols)}})
    return folder


def _unnamed(make):
    """The model's type must not overrule the class that a test gives."""

    def without_config(folder):
        (make(folder) / "config.json").unlink()
        return folder

    return without_config


BYTE_LEVEL = _unnamed(chat_model)
ROBERTA = _unnamed(roberta_model)
BERT = _unnamed(bert_model)
# For each class, a folder that it can read, and configs that change its IDs.
PREFIX = {"add_prefix_space": True}
CLASSES = {
    "TokenizersBackend": (BYTE_LEVEL, [{"add_bos_token": True}]),
    "GPT2Tokenizer": (BYTE_LEVEL, [PREFIX, {"add_bos_token": True}]),
    "RobertaTokenizer": (ROBERTA, [PREFIX]),
    "BartTokenizer": (ROBERTA, []),
    "DebertaTokenizer": (ROBERTA, [PREFIX]),
    "GPTNeoXTokenizer": (BYTE_LEVEL, [PREFIX]),
    "WhisperTokenizer": (_whisper, [{"language": "chinese", "task": "translate"}]),
    "Qwen2Tokenizer": (BYTE_LEVEL, [PREFIX]),
    "Qwen3_5Tokenizer": (BYTE_LEVEL, [PREFIX]),
    "CLIPTokenizer": (_clip, []),
    "BertTokenizer": (BERT, [{"do_lower_case": False}, {"strip_accents": False}]),
    "DistilBertTokenizer": (BERT, [{"tokenize_chinese_chars": False}]),
    "MPNetTokenizer": (BERT, [{"do_lower_case": False}]),
    "T5Tokenizer": (_t5, [{"extra_ids": 3}]),
    "XLMRobertaTokenizer": (
        _sentencepiece("sentencepiece.bpe.model", "unigram"),
        [{"add_prefix_space": False}],
    ),
    "LlamaTokenizer": (
        _sentencepiece("tokenizer.model", "bpe"),
        [{"legacy": True}, {"add_prefix_space": False}, {"add_bos_token": True, "add_eos_token": True}],
    ),
    "GemmaTokenizer": (_sentencepiece("tokenizer.model", "bpe"), [{"add_bos_token": True}]),
    "Wav2Vec2CTCTokenizer": (_characters, [{"do_lower_case": True}]),
}
FOLDERS = [
    pytest.param(name, make, config, id=f"{name}-{'-'.join(config) or 'defaults'}")
    for name, (make, configs) in CLASSES.items()
    for config in ({}, *configs)
]


def assert_as_auto_tokenizer(folder, texts=TEXTS):
    ours = inspector.load(folder, preset="transformers")
    theirs = auto(folder)
    assert [ids(ours, text, add_special=True) for text in texts] == [
        theirs(text)["input_ids"] for text in texts
    ]
    return theirs


def finding(folder, code):
    return next((each for each in inspector.check(folder) if each.code == code), None)


def test_every_class_in_the_table_is_tried():
    assert set(known_classes()) <= set(CLASSES)


@pytest.mark.parametrize(("name", "make", "config"), FOLDERS)
def test_the_preset_gives_the_ids_of_auto_tokenizer(tmp_path, name, make, config):
    folder = _of_class(make(tmp_path / "in"), name, **config)
    assert_as_auto_tokenizer(folder).save_pretrained(tmp_path / "saved")
    assert_as_auto_tokenizer(tmp_path / "saved")


@pytest.mark.parametrize("make", [chat_model, gpt2_model, bert_model])
def test_the_preset_reads_the_older_files_where_there_is_no_tokenizer_json(tmp_path, make):
    assert_as_auto_tokenizer(_without_tokenizer_json(make(tmp_path)))


def test_flags_in_the_config_win_over_those_in_the_file(tmp_path):
    listed = read(chat_model(tmp_path) / "tokenizer_config.json")["added_tokens_decoder"]
    listed["2"] |= {"lstrip": True, "rstrip": True}
    patch(tmp_path / "tokenizer_config.json", added_tokens_decoder=listed)
    assert_as_auto_tokenizer(tmp_path, ["a <|im_end|>\nb"])
    assert len(ids(inspector.load(tmp_path, preset="transformers"), "a <|im_end|>\nb")) == 3
    assert len(ids(inspector.load(tmp_path), "a <|im_end|>\nb")) == 5


@pytest.mark.parametrize(
    ("repository", "names"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", ["tokenizer.json", "tokenizer_config.json"]),
        ("FacebookAI/xlm-roberta-base", ["sentencepiece.bpe.model", "tokenizer_config.json"]),
        ("facebook/wav2vec2-base-960h", ["vocab.json", "tokenizer_config.json", "special_tokens_map.json"]),
    ],
)
def test_the_preset_on_published_models(tmp_path, repository, names):
    assert_as_auto_tokenizer(download(repository, ["config.json", *names], tmp_path))


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"tokenizer_class": "NewTokenizer"}, '"NewTokenizer"'),
        ({"auto_map": {"AutoTokenizer": ["own.Tokenizer", None]}}, "code of its own"),
    ],
)
def test_another_class_or_remote_code_is_said_to_be_not_known(tmp_path, config, reason):
    patch(BYTE_LEVEL(tmp_path) / "tokenizer_config.json", **config)
    with pytest.raises(InspectorError, match=f"not known: .*{reason}"):
        inspector.load(tmp_path, preset="transformers")
    assert reason in finding(tmp_path, "reader-not-known").where
    assert not finding(tmp_path, "readers-differ")


def test_the_preset_goes_with_no_other_and_needs_a_folder(tmp_path):
    chat_model(tmp_path)
    with pytest.raises(InspectorError, match="Give it alone"):
        inspector.load(tmp_path, preset="transformers+llama3")
    lone = (tmp_path / "tokenizer.json").rename(tmp_path / "mine.json")
    with pytest.raises(InspectorError, match="a file by itself"):
        inspector.load(lone, preset="transformers")


def test_a_folder_takes_shifted_ids_from_its_class_but_a_named_file_does_not(tmp_path):
    folder = _of_class(CLASSES["XLMRobertaTokenizer"][0](tmp_path), "XLMRobertaTokenizer")
    whole = inspector.load(folder)
    assert ids(whole, "the", add_special=True) == auto(folder)("the")["input_ids"]
    assert "XLMRobertaTokenizer" in " ".join(whole.notes)
    alone = inspector.load(folder / "sentencepiece.bpe.model")
    assert [token_id + 1 for token_id in ids(alone, "the")] == ids(whole, "the")


def test_a_pair_takes_its_special_tokens_from_its_class_and_guesses_no_others(tmp_path):
    tokenizer = tokenizers.Tokenizer.from_file(str(roberta_model(tmp_path) / "tokenizer.json"))
    tokenizer.model.save(str(_without_tokenizer_json(tmp_path)))
    patch(tmp_path / "vocab.json", **{"<|endoftext|>": 320})
    text = "a<|endoftext|><pad>"
    assert ids(inspector.load(tmp_path), text, add_special=True) == auto(tmp_path)(text)["input_ids"]


def test_a_role_that_the_class_supplies_reaches_the_template(tmp_path):
    tokenizer = inspector.load(gpt2_model(tmp_path))
    messages = [{"role": "user", "content": "a"}]
    assert inspector.render_chat(tokenizer, messages, chat_template="{{ eos_token }}").text == "<|endoftext|>"


def test_a_character_vocabulary_opens_with_only_vocab_json(tmp_path):
    tokenizer = inspector.load(_characters(tmp_path))
    assert ids(tokenizer, "HE  ATE?") == [11, 5, 4, 4, 7, 6, 5, 3]
    assert tokenizer.decode([11, 5, 4, 7, 6, 5]) == "HE ATE"


def test_the_warning_shows_a_text_from_which_nothing_can_be_cut(tmp_path):
    folder = chat_model(tmp_path, add_prefix_space=True)
    file = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    found = finding(folder, "readers-differ")
    text = found.examples[0].sample
    assert len(text) == 1
    assert f"{file.encode(text).ids} by tokenizer.json" in found.where
    assert f"{auto(folder)(text)['input_ids']} by AutoTokenizer" in found.where


def test_the_warning_covers_the_tokens_around_a_text(tmp_path):
    tokenizer = tokenizers.Tokenizer.from_file(str(roberta_model(tmp_path) / "tokenizer.json"))
    assert not finding(tmp_path, "readers-differ")
    tokenizer.post_processor = processors.ByteLevel()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    assert "with its special tokens" in finding(tmp_path, "readers-differ").where


def test_the_remedy_of_the_warning_works(tmp_path):
    folder = chat_model(tmp_path, add_prefix_space=True, tokenizer_class="PreTrainedTokenizerFast")
    file = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert [auto(folder)(text)["input_ids"] for text in TEXTS] == [file.encode(text).ids for text in TEXTS]
    assert not finding(folder, "readers-differ")


def test_a_chosen_split_is_no_difference_between_readers(tmp_path):
    codes = [each.code for each in inspector.check(gpt2_model(tmp_path), preset="whitespace")]
    assert "readers-differ" not in codes


def test_saving_that_reading_makes_the_file_agree_with_it(tmp_path):
    folder = chat_model(tmp_path / "in", add_prefix_space=True)
    inspector.load(folder, preset="transformers").save(tmp_path / "out")
    file = tokenizers.Tokenizer.from_file(str(tmp_path / "out" / "tokenizer.json"))
    assert [file.encode(text).ids for text in TEXTS] == [auto(folder)(text)["input_ids"] for text in TEXTS]
    assert not finding(tmp_path / "out", "readers-differ")


def test_the_command_compares_both_readings(tmp_path, capsys):
    folder = chat_model(tmp_path / "model", add_prefix_space=True)
    assert main(["compare", str(folder), f"transformers:{folder}", "--text", "the", "--json"]) == 1
    results = json.loads(capsys.readouterr().out)["tokenizers"]
    assert [each["name"] for each in results] == ["model (tokenizer.json)", "model (transformers)"]
    assert results[1]["ids"] == auto(folder)("the")["input_ids"]
