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
    def do_GET(self):
        self.server.requests.append(self.path)
        body, status, headers = REPOSITORY.get(self.path.partition("/main/")[2], rank_file(b"aa")), 200, {}
        if "/gated/" in self.path:
            status, headers = 401, {"X-Error-Code": "GatedRepo"}
        elif "missing" in self.path:
            status = 401
        elif self.path.startswith("/api/"):
            body = json.dumps({"siblings": [{"rfilename": name} for name in REPOSITORY]}).encode()
        else:
            headers["ETag"] = '"{}"'.format(hashlib.sha1(b"blob %d\0" % len(body) + body).hexdigest())
            body += b" " * ("/damaged/" in self.path)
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


def test_only_tokenizer_files_are_fetched_and_only_once(hub):
    for _ in range(2):
        assert ids(inspector.load("owner/model"), "aa") == [1]
    assert [path.rpartition("/")[2] for path in hub.requests] == [
        "model",
        "tokenizer.json",
        "chat_template.jinja",
    ]


@pytest.mark.parametrize(
    ("name", "message"), [("gated", "is gated"), ("missing", "not found"), ("damaged", "hash is wrong")]
)
def test_each_failure_has_its_own_message_and_keeps_nothing(hub, home, name, message):
    with pytest.raises(InspectorError, match=message):
        inspector.load(f"owner/{name}")
    assert not list(home.iterdir())


def test_offline(monkeypatch):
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


def test_other_programs_tokenizers_are_found():
    hub, ollama = Path(os.environ["HF_HUB_CACHE"]), Path(os.environ["OLLAMA_MODELS"])
    write(
        hub,
        {
            "models--o--m/snapshots/1/tokenizer.json": REPOSITORY["tokenizer.json"],
            "models--o--weights/snapshots/1/x.bin": "",
        },
    )
    write(
        Path(os.environ["TIKTOKEN_CACHE_DIR"]),
        {hashlib.sha1(remotes.named("cl100k").url.encode()).hexdigest(): rank_file()},
    )
    layers = [{"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:ab"}]
    write(
        ollama,
        {
            "manifests/host/library/tiny/1b": {"layers": layers},
            "manifests/host/library/bad/1": "{",
            "blobs/sha256-ab": "",
        },
    )
    write(Path.home(), {".lmstudio/models/maker/model/mmproj.gguf": ""})
    write_gguf(Path.home() / ".lmstudio/models/maker/model/q4.gguf", "gpt2", list(byte_vocabulary()))
    assert [(each.program, each.name, each.path.name[:9]) for each in finish(found.scan())] == [
        ("Hugging Face", "o/m", "tokenizer"),
        ("tiktoken", "cl100k", "9b5ad71b2"),
        ("Ollama", "tiny:1b", "sha256-ab"),
        ("LM Studio", "maker/model", "q4.gguf"),
    ]
    assert catalog.to_download("o/m") is None
