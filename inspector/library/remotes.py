"""Tokenizers that can be fetched by name, and where they are kept afterwards."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from inspector import paths
from inspector.checkpoint.file_names import DOWNLOAD_RECEIPT, is_weights
from inspector.formats.table import TOKENIZER_JSON
from inspector.formats.tiktoken.known_files import RANK_PRESETS
from inspector.library import hub_files, hub_names
from inspector.library.hub_names import MAIN, Place

# A folder's name may have a dot too, so only these endings mark a file.
_OTHER_FILE_ENDINGS = (".json", ".jinja", ".md", ".txt", ".py", ".yaml")


@dataclass(frozen=True)
class Remote:
    """A tokenizer that is fetched by name."""

    name: str
    repository: str = ""  # on the Hugging Face hub
    url: str = ""  # or else one file
    sha256: str = ""
    preset: str = ""
    revision: str = MAIN
    subfolder: str = ""
    file: str = ""  # the one to open, if not the folder as a whole

    @property
    def folder(self) -> Path:
        key = self.repository.replace("/", "--") or self.url.rpartition("/")[2].partition(".")[0]
        within = (self.revision, self.subfolder, self.file)
        if within != (MAIN, "", ""):
            # A hash is a valid file name, and keeps `v1` from `V1` on a disk that ignores case.
            key += "@" + hashlib.sha256(repr(within).encode()).hexdigest()[:12]
        return paths.user_data() / "downloads" / key

    @property
    def tables_file(self) -> Path:
        """Where its embedding tables are kept. Beside the tokenizer, they would pass for the whole model."""
        return paths.user_data() / "embeddings" / self.folder.name / "tables.safetensors"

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
    """Find a well-known name however it is written, or else read the name as a hub ID or address."""
    for remote in (*WELL_KNOWN, *ENCODINGS):
        if _plain(name) in (_plain(remote.name), _plain(remote.repository.partition("/")[2] or remote.name)):
            return remote
    place = hub_names.parse(name)
    return _at(place) if place else None


def _at(place: Place) -> Remote:
    """A file that is no tokenizer, such as a config or the model card, stands for its folder."""
    subfolder, _, file = place.path.rpartition("/")
    if not (hub_files.is_tokenizer(file) or is_weights(file) or file.endswith(_OTHER_FILE_ENDINGS)):
        subfolder = place.path
        file = ""
    elif file == TOKENIZER_JSON.main_name or not hub_files.is_tokenizer(file):
        file = ""
    name = str(Place(place.repository, place.revision, f"{subfolder}/{file}".strip("/")))
    return Remote(name, place.repository, revision=place.revision, subfolder=subfolder, file=file)
