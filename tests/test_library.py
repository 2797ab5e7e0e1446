import hashlib
import json
import os
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import inspector
from inspector import InspectorError
from inspector.library import catalog, downloads, found, remotes
from inspector.progress import finish

from helpers import byte_vocabulary, ids, rank_file, write, write_gguf

REPOSITORY = {
    "tokenizer.json": json.dumps({"model": {"vocab": {"a": 0, "aa": 1}, "merges": ["a a"]}}).encode(),
    "chat_template.jinja": b"{{ messages }}",
    "model.safetensors": b"weights",
    "additional_chat_templates/../../evil.jinja": b"",
}


class Hub(BaseHTTPRequestHandler):
    """A model hub on this machine. A model's name picks how it fails: gated, missing or damaged."""

    def do_GET(self):
        self.server.requests.append(self.path)
        body = REPOSITORY.get(self.path.partition("/main/")[2], rank_file(b"aa"))
        status = 200
        headers = {}
        if "/gated/" in self.path:
            status = 401
            headers["X-Error-Code"] = "GatedRepo"
        elif "missing" in self.path:
            status = 401
        elif self.path.startswith("/api/"):
            body = json.dumps({"siblings": [{"rfilename": name} for name in REPOSITORY]}).encode()
        else:
            headers["ETag"] = '"{}"'.format(hashlib.sha1(b"blob %d\0" % len(body) + body).hexdigest())
            if "/damaged/" in self.path:
                body += b" "
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        (thread := threading.Thread(target=server.serve_forever, args=(0.01,))).start()
        yield server
        server.shutdown()
        thread.join()


def requested(hub):
    return [path.rpartition("/")[2] for path in hub.requests]


def test_only_tokenizer_files_are_fetched(hub):
    assert ids(inspector.load("owner/model"), "aa") == [1]
    assert requested(hub) == ["model", "tokenizer.json", "chat_template.jinja"]


def test_a_download_opens_again_without_the_network(hub):
    inspector.load("owner/model")
    hub.requests.clear()
    assert ids(inspector.load("owner/model"), "aa") == [1]
    assert requested(hub) == []


@pytest.mark.parametrize(
    ("name", "message"), [("gated", "is gated"), ("missing", "not found"), ("damaged", "hash is wrong")]
)
def test_each_failure_has_its_own_message_and_keeps_nothing(hub, home, name, message):
    with pytest.raises(InspectorError, match=message):
        inspector.load(f"owner/{name}")
    assert not list(home.iterdir())


def test_a_hub_that_cannot_be_reached_is_reported_as_offline(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(InspectorError, match="offline"):
            inspector.load("BERT")


def test_a_known_hash_is_checked(hub):
    remote = replace(remotes.named("gpt4"), url=os.environ["HF_ENDPOINT"] + "/x.tiktoken")
    with pytest.raises(InspectorError, match="hash is wrong"):
        finish(downloads.download(remote))
    finish(downloads.download(replace(remote, sha256=hashlib.sha256(rank_file(b"aa")).hexdigest())))
    assert remote.is_downloaded


def test_a_cancelled_download_keeps_nothing(hub, home):
    work = downloads.download(remotes.named("owner/model"))
    next(progress for progress in work if "chat_template" in progress.phase)
    work.close()
    assert not list(home.iterdir())


def test_a_mistyped_path_stays_off_the_network(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"models/a": ""}).parent.parent)
    for source in ("models/typo", "typo/vocab.json", "typo", Path("a/b")):
        with pytest.raises(InspectorError, match="no such file"):
            inspector.load(source)
    assert not hub.requests


def test_gpt2_from_the_hub():
    try:
        tokenizer = inspector.load("openai-community/gpt2")
    except downloads.Offline as error:
        pytest.skip(str(error))
    assert ids(tokenizer, "Hello world") == ids(inspector.load("GPT-2"), "Hello world") == [15496, 995]


def fill_hugging_face_cache():
    files = {
        "models--o--m/snapshots/1/tokenizer.json": REPOSITORY["tokenizer.json"],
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


def test_a_model_in_the_hugging_face_cache_needs_no_download():
    assert catalog.to_download("o/m") is not None
    fill_hugging_face_cache()
    assert catalog.to_download("o/m") is None
