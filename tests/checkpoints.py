"""Small checkpoints as `transformers` lays them out, and that library's view of a folder."""

import json
from functools import cache

import gguf
import numpy as np
import safetensors.numpy
import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers, processors, trainers

from helpers import SAMPLES, byte_vocabulary, write

TEXTS = ["Hello world", "trailing ", "a\n\n1. b", "naïve ½ 你好 😀", "def f(x):\n    return 2024\n"]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
CHAT_TOKENS = ("<|endoftext|>", "<|im_start|>", "<|im_end|>", "<spare>")
CORPUS = [str(path) for path in sorted((SAMPLES / "corpus").iterdir())]


def read(path):
    return json.loads(path.read_text("utf-8"))


def patch(path, **keys):
    path.write_text(json.dumps((read(path) if path.exists() else {}) | keys, indent=2), "utf-8")


def contents(folder):
    """Return the files that other programs see, by their paths from the folder."""
    paths = (path for path in sorted(folder.rglob("*")) if ".token-inspector" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.is_file()}


def backed_up(folder):
    return {
        path.name: path.read_bytes() for path in folder.glob(".token-inspector/backup-*/*") if path.is_file()
    }


def auto(folder):
    from transformers import AutoTokenizer  # slow to import

    return AutoTokenizer.from_pretrained(folder)


def as_transformers_sees(folder):
    theirs = auto(folder)
    return {
        "class": type(theirs).__name__,
        "roles": theirs.special_tokens_map,
        "special tokens": sorted(theirs.all_special_tokens),
        "size": len(theirs),
        "template": theirs.chat_template,
        "sides": (theirs.padding_side, theirs.truncation_side),
        "encodings": [dict(theirs(text)) for text in TEXTS],
        "pair": dict(theirs("one", "two")),
    }


@cache
def _byte_level(special_tokens, size, *, digits=False, roberta=False):
    tokenizer = tokenizers.Tokenizer(models.BPE())
    split = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.pre_tokenizer = (
        pre_tokenizers.Sequence([pre_tokenizers.Digits(True), split]) if digits else split
    )
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=[*special_tokens], initial_alphabet=alphabet
    )
    tokenizer.train(CORPUS, trainer)
    if roberta:
        tokenizer.post_processor = processors.RobertaProcessing(
            ("</s>", 2), ("<s>", 0), add_prefix_space=False
        )
    return tokenizer


def _with_pair(folder, tokenizer):
    write(folder, {"tokenizer.json": tokenizer.to_str(pretty=True)})
    tokenizer.model.save(str(folder))
    return folder


def chat_model(folder, **tokenizer_config):
    """Like SmolLM2: every file that a chat model has, all in agreement, under a class that ignores its digit split."""
    _with_pair(folder, _byte_level(CHAT_TOKENS, 320, digits=True))
    roles = {"bos_token": "<|im_start|>", "eos_token": "<|im_end|>", "pad_token": "<|endoftext|>"}
    roles["additional_special_tokens"] = ["<|im_start|>", "<|im_end|>"]
    flags = {"lstrip": False, "normalized": False, "rstrip": False, "single_word": False, "special": True}
    listed = {str(number): {"content": text} | flags for number, text in enumerate(CHAT_TOKENS)}
    usual = {"added_tokens_decoder": listed, "chat_template": TEMPLATE, "tokenizer_class": "GPT2Tokenizer"}
    ids = {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
    patch(folder / "tokenizer_config.json", **usual | roles | tokenizer_config)
    patch(folder / "special_tokens_map.json", **roles)
    patch(folder / "config.json", model_type="llama", vocab_size=320, **ids)
    patch(folder / "generation_config.json", do_sample=True, temperature=0.6, **ids)
    return folder


def _named_only_by_model_type(folder, model_type, size):
    patch(folder / "config.json", model_type=model_type, vocab_size=size)
    patch(folder / "tokenizer_config.json", model_max_length=512)
    return folder


def gpt2_model(folder):
    _with_pair(folder, _byte_level(("<|endoftext|>",), 330))
    return _named_only_by_model_type(folder, "gpt2", 330)


def roberta_model(folder):
    tokenizer = _byte_level(("<s>", "<pad>", "</s>", "<unk>", "<mask>"), 320, roberta=True)
    write(folder, {"tokenizer.json": tokenizer.to_str()})
    return _named_only_by_model_type(folder, "roberta", 320)


@cache
def _wordpiece():
    tokenizer = tokenizers.Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    special_tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokenizer.train(CORPUS, trainers.WordPieceTrainer(vocab_size=200, special_tokens=special_tokens))
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return tokenizer


def bert_model(folder):
    return _named_only_by_model_type(_with_pair(folder, _wordpiece()), "bert", 200)


GGUF_TOKENS = [*byte_vocabulary("th", "the"), *CHAT_TOKENS]


def gguf_model(path, *, template=TEMPLATE, rows=len(GGUF_TOKENS), order=gguf.GGUFEndian.LITTLE, **more):  # noqa: B008
    """A chat model with two tensors, or with no rows none. `more` names the writer's methods, less their `add_`."""
    writer = gguf.GGUFWriter(path, "llama", endianess=order)
    keys = {
        "tokenizer_model": "gpt2",
        "tokenizer_pre": "gpt-2",
        "token_list": GGUF_TOKENS,
        "token_types": [3 if text in CHAT_TOKENS else 1 for text in GGUF_TOKENS],
        "token_merges": ["t h", "th e"],
        "bos_token_id": GGUF_TOKENS.index("<|im_start|>"),
        "eos_token_id": GGUF_TOKENS.index("<|im_end|>"),
        "chat_template": template,
    }
    for name, value in (keys | more).items():
        getattr(writer, f"add_{name}")(value)
    if rows:
        chance = np.random.default_rng(0)
        writer.add_tensor("token_embd.weight", chance.normal(size=(rows, 6)).astype(np.float32))
        writer.add_tensor("output_norm.weight", np.arange(6, dtype=np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    if rows:
        writer.write_tensors_to_file()
    writer.close()
    return path


INPUT = "model.embed_tokens.weight"
OUTPUT = "lm_head.weight"


def table(rows=320, seed=0):
    """Random rows whose mean is far from zero, as a trained table's is."""
    return (np.random.default_rng(seed).normal(size=(rows, 32)) + 0.5).astype(np.float32)


def save_bf16(path, tensors):
    """numpy has no such type, so the upper halves are saved as integers, and the header is then corrected."""
    halves = {name: (values.view(np.uint32) >> 16).astype(np.uint16) for name, values in tensors.items()}
    data = safetensors.numpy.save(halves)
    end = 8 + int.from_bytes(data[:8], "little")
    header = data[8:end].replace(b'"U16"', b'"BF16"')
    path.write_bytes(len(header).to_bytes(8, "little") + header + data[end:])


MODELS = {"chat": chat_model, "gpt2": gpt2_model, "roberta": roberta_model, "bert": bert_model}
