"""Tokenizers that can be fetched by name, and where they are kept afterwards."""

import re
from dataclasses import dataclass
from pathlib import Path

from inspector import paths
from inspector.checkpoint.file_names import DOWNLOAD_RECEIPT
from inspector.formats.tiktoken.known_files import RANK_PRESETS

_HUB_ID = re.compile(r"(?:https://(?:huggingface\.co|hf\.co)/)?(\w[\w.-]{0,95}/\w[\w.-]{0,95})/?", re.ASCII)


@dataclass(frozen=True)
class Remote:
    """A tokenizer that is fetched by name."""

    name: str
    repository: str = ""  # on the Hugging Face hub
    url: str = ""  # or else one file
    sha256: str = ""
    preset: str = ""

    @property
    def folder(self) -> Path:
        key = self.repository.replace("/", "--") or self.url.rpartition("/")[2].partition(".")[0]
        return paths.user_data() / "downloads" / key

    @property
    def is_downloaded(self) -> bool:
        """The receipt is written last, so a folder that has it is complete."""
        return (self.folder / DOWNLOAD_RECEIPT).is_file()


def _openai(name: str, encoding: str, preset: str = "") -> Remote:
    url = f"https://openaipublic.blob.core.windows.net/encodings/{encoding}_base.tiktoken"
    return Remote(name, url=url, sha256=RANK_PRESETS[encoding].sha256, preset=preset)


WELL_KNOWN = (
    Remote("GPT-2", "openai-community/gpt2"),
    _openai("GPT-4", "cl100k"),
    _openai("GPT-4o", "o200k"),
    Remote("Llama 3", "meta-llama/Llama-3.1-8B-Instruct"),
    Remote("Qwen", "Qwen/Qwen2.5-7B-Instruct"),
    Remote("Mistral", "mistralai/Mistral-Nemo-Instruct-2407"),
    Remote("DeepSeek", "deepseek-ai/DeepSeek-V3"),
    Remote("Gemma", "google/gemma-2-2b-it"),
    Remote("BERT", "google-bert/bert-base-uncased"),
    Remote("T5", "google-t5/t5-small"),
)
ENCODINGS = (
    *(_openai(name, name) for name in ("r50k", "p50k", "cl100k", "o200k")),
    _openai("p50k_edit", "p50k", "p50k_edit"),
    _openai("o200k_harmony", "o200k", "o200k_harmony"),
)


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower().removesuffix("_base"))


def named(name: str) -> Remote | None:
    """Find a well-known name however it is written, or else read the name as a hub ID."""
    for remote in (*WELL_KNOWN, *ENCODINGS):
        if _plain(name) in (_plain(remote.name), _plain(remote.repository.partition("/")[2] or remote.name)):
            return remote
    match = _HUB_ID.fullmatch(name.strip())
    return Remote(match[1], match[1]) if match else None
