"""A planted fault for every code that has a fix, and how another program sees whether it is there.

`plant(folder)` returns what to open. `is_sound(path)` asks `transformers`, `tokenizers` or `gguf`.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

import gguf
import numpy as np
import tokenizers
from safetensors.numpy import load_file, save_file
from tokenizers.processors import TemplateProcessing

from checkpoints import CHAT_TOKENS, GGUF_TOKENS, TEMPLATE, auto, gguf_model, read
from helpers import byte_vocabulary, write

WORDS = byte_vocabulary("th", "the")
SPECIAL = ("<|im_start|>", "<|im_end|>", "<bos>", "<|reserved_0|>")
START, END, BOS, RESERVED = range(258, 262)
ASK = {"role": "user", "content": "Why"}
REPLY = {"role": "assistant", "content": "So"}
NO_GENERATION_PROMPT = TEMPLATE.partition("{% if")[0]


class FixCase(NamedTuple):
    code: str
    plant: Callable
    is_sound: Callable
    choice: str = ""  # the fix's name, unless it is the first
    variant: str = ""
    in_place: bool = True  # A change to the weights is saved as a new folder.

    @property
    def request(self):
        return f"{self.code}:{self.choice}" if self.choice else self.code

    def __str__(self):
        return f"{self.request} {self.variant}".strip()


def folder(*, file=(), model=(), config=(), flags=(), adds="", more=(), template=TEMPLATE):
    """Return the function that writes a sound chat model, but for these changes."""

    def plant(path):
        off = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
        added = [
            {"id": START + number, "content": text, "special": True} | off | dict(flags).get(text, {})
            for number, text in enumerate(SPECIAL)
        ]
        split = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
        bpe = {"type": "BPE", "vocab": WORDS, "merges": ["t h", "th e"]} | dict(model)
        root = {
            "version": "1.0",
            "added_tokens": added,
            "pre_tokenizer": split,
            "decoder": split,
            "model": bpe,
        }
        if adds:
            processor = TemplateProcessing(single=adds, special_tokens=[("<bos>", BOS), ("<|im_end|>", END)])
            root["post_processor"] = json.loads(processor.__getstate__())
        usual = {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "eos_token": "<|im_end|>",
            "chat_template": template,
        }
        files = {"tokenizer.json": root | dict(file), "tokenizer_config.json": usual | dict(config)}
        return write(path, files | dict(more)).parent

    return plant


def with_rows(rows, zero=(), **changes):
    def plant(path):
        folder(**changes)(path)
        table = np.random.default_rng(0).normal(size=(rows, 8)).astype(np.float32)
        table[list(zero)] = 0
        save_file({"model.embed_tokens.weight": table}, path / "model.safetensors")
        return path

    return plant


def a_gguf(**changes):
    def plant(path):
        path.mkdir(exist_ok=True)
        return gguf_model(path / "model.gguf", **changes)

    return plant


def file_of(path):
    return tokenizers.Tokenizer.from_file(str(path / "tokenizer.json"))


def merges(path):
    return [" ".join(merge) for merge in json.loads(file_of(path).to_str())["model"]["merges"]]


def header(path, key):
    return gguf.GGUFReader(path).fields[key if "." in key else f"tokenizer.ggml.{key}"].contents()


def prompt(path, messages=(ASK, REPLY), **options):
    return auto(path).apply_chat_template(list(messages), return_dict=False, **options)


def encoded_again(path):
    return auto(path)(prompt(path, tokenize=False))["input_ids"]


def masked(path):
    theirs = auto(path)
    chat = theirs.apply_chat_template([ASK, REPLY], return_dict=True, return_assistant_tokens_mask=True)
    return theirs.decode(
        [each for each, on in zip(chat["input_ids"], chat["assistant_masks"], strict=True) if on]
    )


def generation(path):
    from transformers import GenerationConfig  # slow to import

    return GenerationConfig.from_pretrained(path)


def stops(path):
    return set(np.ravel(generation(path).eos_token_id).tolist())


def readers_agree(path):
    return auto(path)("the")["input_ids"] == file_of(path).encode("the").ids


def generating(**keys):
    return {"generation_config.json": keys}


WITH_BOS = {"bos_token": "<bos>"}
OTHER_END = {"eos_token": "<bos>"}
DOUBLED = folder(config=WITH_BOS, adds="<bos> $A", template="{{ bos_token }}" + TEMPLATE)
OWN_CLASS = folder(
    config={
        "tokenizer_class": "GPT2Tokenizer",
        "add_prefix_space": True,
        "bos_token": None,
        "unk_token": None,
    }
)
STALE_PAIR = folder(more={"vocab.json": byte_vocabulary("th"), "merges.txt": "#version: 0.2\nt h\n"})
STALE_TEMPLATE = folder(template="old" + TEMPLATE, more={"chat_template.jinja": TEMPLATE})
OTHER_FLAG = folder(
    config={"added_tokens_decoder": {BOS: {"content": "<bos>", "lstrip": True, "special": True}}}
)
RENUMBERED = folder(flags={"<|reserved_0|>": {"id": 300}})
REPEATED = folder(model={"merges": ["t h", "th e", "t h"]})
TRUNCATION = {"max_length": 2, "strategy": "LongestFirst", "stride": 0}
PADDING = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "!"}
WORD_LEVEL = {"model": {"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "?"}}
AS_NORMAL = [3 if text in CHAT_TOKENS and text != "<|im_start|>" else 1 for text in GGUF_TOKENS]
WITH_TWIN = [*GGUF_TOKENS[:-1], "<|im_start|>"]


def pair_agrees(path):
    vocabulary, rules = tokenizers.models.BPE.read_file(str(path / "vocab.json"), str(path / "merges.txt"))
    return vocabulary == WORDS and len(rules) == 2


def one_template(text):
    return lambda path: (
        auto(path).chat_template == read(path / "tokenizer_config.json")["chat_template"] == text
    )


def strips(path):
    return file_of(path).get_added_tokens_decoder()[BOS].lstrip, auto(path).added_tokens_decoder[BOS].lstrip


CASES = [
    FixCase(
        "untrained-token",
        with_rows(262, zero=[END], more={"config.json": {"vocab_size": 262}}),
        lambda path: load_file(path / "model.safetensors")["model.embed_tokens.weight"][END].any(),
        in_place=False,
    ),
    FixCase(
        "merge-unknown-token",
        folder(model={"merges": ["t h", "qq x", "th e"]}),
        lambda path: merges(path) == ["t h", "th e"],
    ),
    FixCase(
        "id-beyond-embedding",
        folder(more={"config.json": {"vocab_size": 260}}),
        lambda path: len(auto(path)) == 260,
    ),
    FixCase(
        "vocab-size-wrong",
        with_rows(262, more={"config.json": {"vocab_size": 300}}),
        lambda path: read(path / "config.json")["vocab_size"] == 262,
    ),
    FixCase(
        "unknown-token-missing",
        lambda path: write(path, {"tokenizer.json": WORD_LEVEL}).parent,
        lambda path: file_of(path).encode("b").ids == [1],
    ),
    FixCase(
        "special-id-wrong",
        folder(config=WITH_BOS, more=generating(bos_token_id=5, eos_token_id=999)),
        lambda path: (generation(path).bos_token_id, stops(path)) == (BOS, {END}),
    ),
    FixCase(
        "special-id-wrong",
        a_gguf(eos_token_id=5),
        lambda path: header(path, "eos_token_id") == GGUF_TOKENS.index("<|im_end|>"),
        variant="gguf",
    ),
    FixCase(
        "duplicate-merge",
        REPEATED,
        lambda path: read(path / "tokenizer.json")["model"]["merges"] == merges(path) == ["t h", "th e"],
    ),
    FixCase(
        "duplicate-merge",
        REPEATED,
        lambda path: read(path / "tokenizer.json")["model"]["merges"] == merges(path) == ["th e", "t h"],
        "last",
    ),
    FixCase(
        "duplicate-merge",
        a_gguf(token_merges=["t h", "th e", "t h"]),
        lambda path: header(path, "merges") == ["t h", "th e"],
        variant="gguf",
    ),
    FixCase(
        "duplicate-token",
        a_gguf(token_list=WITH_TWIN),
        lambda path: len(set(header(path, "tokens"))) == len(WITH_TWIN),
    ),
    FixCase(
        "merge-order", folder(model={"merges": ["th e", "t h"]}), lambda path: merges(path) == ["t h", "th e"]
    ),
    FixCase(
        "unreachable-token",
        folder(model={"merges": []}),
        lambda path: file_of(path).encode("the").tokens == ["the"],
    ),
    FixCase("files-disagree", STALE_PAIR, pair_agrees, variant="pair"),
    FixCase("files-disagree", STALE_TEMPLATE, one_template(TEMPLATE), variant="template"),
    FixCase("files-disagree", STALE_TEMPLATE, one_template("old" + TEMPLATE), "other", "template"),
    FixCase("files-disagree", OTHER_FLAG, lambda path: strips(path) == (False, False), variant="flag"),
    FixCase("files-disagree", OTHER_FLAG, lambda path: strips(path) == (True, True), "other", "flag"),
    FixCase(
        "files-disagree",
        folder(more={"special_tokens_map.json": OTHER_END}),
        lambda path: auto(path).eos_token_id == END,
        "other",
        "role",
    ),
    FixCase("readers-differ", OWN_CLASS, readers_agree),
    FixCase("readers-differ", OWN_CLASS, readers_agree, "transformers"),
    FixCase(
        "added-token-renumbered", RENUMBERED, lambda path: file_of(path).encode("<|reserved_0|>").ids == [300]
    ),
    FixCase(
        "added-token-renumbered",
        RENUMBERED,
        lambda path: (
            file_of(path).encode("<|reserved_0|>").ids
            == [read(path / "tokenizer.json")["added_tokens"][-1]["id"]]
        ),
        "renumbered",
    ),
    FixCase(
        "unknown-key",
        folder(file={"comment": "mine"}),
        lambda path: file_of(path) and auto(path).init_kwargs["comment"] == "mine",
    ),
    FixCase(
        "stored-truncation",
        folder(file={"truncation": TRUNCATION}),
        lambda path: len(file_of(path).encode("abcd")) == 4,
    ),
    FixCase(
        "stored-dropout",
        folder(model={"dropout": 1.0}),
        lambda path: file_of(path).encode("the").tokens == ["the"],
    ),
    FixCase(
        "stored-padding", folder(file={"padding": PADDING}), lambda path: len(file_of(path).encode("a")) == 1
    ),
    FixCase(
        "pad-is-eos",
        folder(config={"pad_token": "<|im_end|>"}, more=generating(pad_token_id=END)),
        lambda path: auto(path).pad_token_id == generation(path).pad_token_id == RESERVED,
    ),
    FixCase(
        "eos-does-not-stop", folder(more=generating(eos_token_id=BOS)), lambda path: stops(path) == {BOS, END}
    ),
    FixCase(
        "template-token-missing",
        folder(template="<|turn|>" + TEMPLATE),
        lambda path: prompt(path)[:2] == [RESERVED, START],
    ),
    FixCase(
        "control-token-as-normal",
        a_gguf(token_types=AS_NORMAL),
        lambda path: header(path, "token_type")[GGUF_TOKENS.index("<|im_start|>")] == gguf.TokenType.CONTROL,
    ),
    FixCase(
        "reader-not-known",
        folder(config={"tokenizer_class": "NewTokenizer"}),
        lambda path: (
            read(path / "tokenizer_config.json")["tokenizer_class"] != "NewTokenizer" and readers_agree(path)
        ),
    ),
    FixCase(
        "token-not-matched",
        folder(flags={"<|im_start|>": {"single_word": True}}),
        lambda path: prompt(path).count(START) == 2,
    ),
    FixCase(
        "token-swallows-text",
        folder(flags={"<|im_end|>": {"rstrip": True}}),
        lambda path: prompt(path)[-1] == WORDS["Ċ"],
    ),
    FixCase(
        "token-swallows-text",
        a_gguf(name="Phi-3 tuned"),
        lambda path: "phi-3" not in header(path, "general.name").lower(),
        variant="gguf",
    ),
    FixCase(
        "eos-appended", folder(adds="$A <|im_end|>"), lambda path: END not in auto(path)("a")["input_ids"]
    ),
    FixCase(
        "bos-missing",
        folder(config=WITH_BOS | {"add_bos_token": True}, adds="$A"),
        lambda path: prompt(path)[0] == BOS,
    ),
    FixCase(
        "repeated-bos",
        folder(config=WITH_BOS, template="{{ bos_token }}<bos>" + TEMPLATE),
        lambda path: prompt(path).count(BOS) == 1,
    ),
    FixCase(
        "bos-outside-template", folder(config=WITH_BOS, adds="<bos> $A"), lambda path: prompt(path)[0] == BOS
    ),
    FixCase(
        "padding-stand-in",
        folder(config={"pad_token": "<bos>"}, more=generating(pad_token_id=END)),
        lambda path: generation(path).pad_token_id == BOS,
    ),
    FixCase("template-error", folder(template="{% if messages %}"), lambda path: END in prompt(path)),
    FixCase(
        "no-end-token",
        folder(template="{% for m in messages %}{{ m.content }}\n{% endfor %}"),
        lambda path: END in prompt(path),
    ),
    FixCase(
        "end-is-not-stop",
        folder(config=OTHER_END, more=generating(eos_token_id=BOS)),
        lambda path: stops(path) == {BOS, END},
    ),
    FixCase("end-is-not-stop", folder(config=OTHER_END), lambda path: auto(path).eos_token_id == END, "eos"),
    FixCase(
        "end-outside-mask",
        folder(
            template=TEMPLATE.replace("{{ m.content }}", "{% generation %}{{ m.content }}{% endgeneration %}")
        ),
        lambda path: masked(path) == "So<|im_end|>",
    ),
    FixCase(
        "no-generation-prompt",
        folder(template=NO_GENERATION_PROMPT),
        lambda path: prompt(path, [ASK], tokenize=False, add_generation_prompt=True).endswith(
            "Why<|im_end|>\n<|im_start|>assistant\n"
        ),
    ),
    FixCase("double-bos", DOUBLED, lambda path: encoded_again(path).count(BOS) == 1),
    FixCase("double-bos", DOUBLED, lambda path: encoded_again(path).count(BOS) == 1, "template"),
    FixCase(
        "marker-splits",
        folder(template="{{ '<|' ~ 'turn|>' }}" + TEMPLATE),
        lambda path: prompt(path)[:2] == [RESERVED, START],
    ),
    FixCase("templates-differ", STALE_TEMPLATE, one_template(TEMPLATE)),
    FixCase(
        "template-ignored",
        folder(template=None, more={"chat_template.json": {"chat_template": TEMPLATE}}),
        lambda path: END in prompt(path),
    ),
    FixCase("mask-inferred", folder(), lambda path: masked(path) == "So<|im_end|>"),
    FixCase("stop-unknown", folder(config={"eos_token": None}), lambda path: auto(path).eos_token_id == END),
    FixCase("no-template", folder(template=None), lambda path: END in prompt(path)),
]
ONLY_ON_THE_CHAT_PAGE = ("templates-differ", "no-template")
