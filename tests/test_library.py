import hashlib
import os
from pathlib import Path

from hub_mock import tokenizer_json

from inspector.library import found, remotes
from inspector.progress import finish

from helpers import byte_vocabulary, rank_file, write, write_gguf


def fill_hugging_face_cache():
    files = {
        "models--o--m/snapshots/1/tokenizer.json": tokenizer_json(),
        "models--o--weights/snapshots/1/x.bin": "",
    }
    write(Path(os.environ["HF_HUB_CACHE"]), files)


def fill_tiktoken_cache():
    name = hashlib.sha1(remotes.named("cl100k").url.encode()).hexdigest()
    write(Path(os.environ["TIKTOKEN_CACHE_DIR"]), {name: rank_file()})


def fill_ollama_models():
    layers = [{"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:ab"}]
    files = {
        "manifests/host/library/tiny/1b": {"layers": layers},
        "manifests/host/library/bad/1": "{",
        "blobs/sha256-ab": "",
    }
    write(Path(os.environ["OLLAMA_MODELS"]), files)


def fill_lm_studio_models():
    folder = Path.home() / ".lmstudio/models/maker/model"
    write(folder, {"mmproj.gguf": ""})
    write_gguf(folder / "q4.gguf", "gpt2", list(byte_vocabulary()))


def test_other_programs_tokenizers_are_found():
    fill_hugging_face_cache()
    fill_tiktoken_cache()
    fill_ollama_models()
    fill_lm_studio_models()
    assert [(each.program, each.name, each.path.name[:9]) for each in finish(found.scan())] == [
        ("Hugging Face", "o/m", "tokenizer"),
        ("tiktoken", "cl100k", "9b5ad71b2"),
        ("Ollama", "tiny:1b", "1b"),
        ("LM Studio", "maker/model", "q4.gguf"),
    ]
