"""The well-known rank files: how to tell them, and the patterns and special tokens that they lack."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

_END = "<|endoftext|>"


@dataclass(frozen=True)
class RankPreset:
    """What tiktoken or Meta's code supplies for one well-known rank file."""

    split: str
    sha256: str = ""  # of the published file
    special_tokens: Mapping[str, int] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=lambda: {"eos": _END})


def _numbered(first: int, names: Iterable[str]) -> dict[str, int]:
    return {f"<|{name}|>": token_id for token_id, name in enumerate(names, first)}


def _reserved(kind: str, start: int, stop: int) -> list[str]:
    return [f"{kind}reserved_special_token_{number}" for number in range(start, stop)]


def _llama3() -> list[str]:
    named = "finetune_right_pad_id step_id start_header_id end_header_id eom_id eot_id python_tag image"
    return ["begin_of_text", "end_of_text", *_reserved("", 0, 2), *named.split(), *_reserved("", 2, 246)]


def _llama4() -> list[str]:
    text = "text_post_train_"
    vision = "vision_"
    names = [
        *("begin_of_text", "end_of_text", "fim_prefix", "fim_middle", "fim_suffix"),
        *("header_start", "header_end", "eom", "eot", "step", *_reserved(text, 0, 6)),
        *("python_start", "python_end", "finetune_right_pad", *_reserved(text, 8, 69)),
        *("image_start", "image_end", *_reserved(vision, 0, 2), "tile_x_separator", "tile_y_separator"),
        *(*_reserved(vision, 2, 6), "image", *_reserved(vision, 6, 7), "patch", *_reserved(vision, 7, 1048)),
        *(*_reserved("reasoning_", 0, 8), "reasoning_thinking_start", "reasoning_thinking_end"),
    ]
    return names + _reserved("", 0, 2048 - len(names))


def _harmony() -> dict[str, int]:
    named = {200002: "return", 200003: "constrain", 200005: "channel", 200006: "start", 200007: "end"}
    named |= {199998: "startoftext", 199999: "endoftext", 200008: "message", 200012: "call"}
    names = (named.get(token_id, f"reserved_{token_id}") for token_id in range(199998, 201088))
    return _numbered(199998, names) | {"<|endofprompt|>": 200018}


_FIM = ("fim_prefix", "fim_middle", "fim_suffix")
_LLAMA_ROLES = {"bos": "<|begin_of_text|>", "eos": "<|end_of_text|>"}
RANK_PRESETS = {
    "r50k": RankPreset(
        "gpt2", "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930", {_END: 50256}
    ),
    "p50k": RankPreset(
        "gpt2", "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069", {_END: 50256}
    ),
    "p50k_edit": RankPreset("gpt2", "", {_END: 50256} | _numbered(50281, _FIM)),
    "cl100k": RankPreset(
        "cl100k",
        "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
        _numbered(100257, ["endoftext", *_FIM]) | {"<|endofprompt|>": 100276},
    ),
    "o200k": RankPreset(
        "o200k",
        "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
        {_END: 199999, "<|endofprompt|>": 200018},
    ),
    "o200k_harmony": RankPreset("o200k", "", _harmony(), {"bos": "<|startoftext|>", "eos": "<|return|>"}),
    "llama3": RankPreset(
        "llama3",
        "82e9d31979e92ab929cd544440f129d9ecd797b69e327f80f17e1c50d5551b55",
        _numbered(128000, _llama3()),
        _LLAMA_ROLES,
    ),
    "llama4": RankPreset(
        "o200k",
        "d0bdbaf59b0762c8c807617e2d8ea51420eb1b1de266df2495be755c8e0ed6ed",
        _numbered(200000, _llama4()),
        _LLAMA_ROLES,
    ),
}
