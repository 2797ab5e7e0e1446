"""A model hub on this machine's loopback address."""

import hashlib
import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

from helpers import rank_file

GOOD_TOKEN = "hf_good"


def tokenizer_json(merged_id=1):
    return json.dumps({"model": {"vocab": {"a": 0, "aa": merged_id}, "merges": ["a a"]}})


# Each tokenizer gives "aa" an ID of its own, which tells which of them was opened.
MAIN = {
    "tokenizer.json": tokenizer_json(1),
    "chat_template.jinja": "{{ messages }}",
    "vocab.txt": "[UNK]\n[CLS]\n[SEP]\na\n##a\nb\naa\n",
    "model.safetensors": "weights",
    "additional_chat_templates/../../evil.jinja": "",
    "tokenizer_2/tokenizer.json": tokenizer_json(2),
    "run 1.best/tokenizer.json": tokenizer_json(7),
}
REVISIONS = {
    "main": MAIN,
    "v2": {"tokenizer.json": tokenizer_json(3), "tokenizer_2/tokenizer.json": tokenizer_json(4)},
    "refs/pr/7": {"tokenizer.json": tokenizer_json(5)},
    "fix/eos": {"tokenizer.json": tokenizer_json(8)},
}


def commit_of(revision):
    return hashlib.sha1(revision.encode()).hexdigest()


class Hub(BaseHTTPRequestHandler):
    """A model's name picks how it fails. Any other has `REVISIONS`, unless `server.models` gives its files."""

    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.tokens.append(self.headers.get("Authorization"))
        status, headers, body = self.refusal() or self.content()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def refusal(self):
        token = self.headers.get("Authorization")
        if token not in (None, f"Bearer {GOOD_TOKEN}"):
            return 401, {"X-Error-Message": "Invalid credentials in Authorization header"}, b""
        if "/gated/" in self.path:
            return 403 if token else 401, {"X-Error-Code": "GatedRepo"}, b""
        if "/forbidden" in self.path:
            return 403, {"X-Error-Message": "No read permission"}, b""
        if "/missing" in self.path and token:
            return 404, {"X-Error-Code": "RepoNotFound"}, b""
        if "/missing" in self.path:
            return 401, {"X-Error-Message": "Invalid username or password."}, b""
        return (429, {}, b"") if "/busy" in self.path else None

    def content(self):
        if self.path.endswith(".tiktoken"):
            return 200, {}, rank_file(b"aa")
        owner, model, *rest = map(unquote, self.path.removeprefix("/api/models").split("/")[1:])
        own_files = self.server.models.get(f"{owner}/{model}")
        revisions = {"main": own_files} if own_files else REVISIONS
        if self.path.startswith("/api/"):
            revision = rest[1] if rest else "main"
            if revision not in revisions:
                return 404, {"X-Error-Code": "RevisionNotFound"}, b""
            siblings = [{"rfilename": name} for name in revisions[revision]]
            return 200, {}, json.dumps({"sha": commit_of(revision), "siblings": siblings}).encode()
        files = next(files for revision, files in revisions.items() if commit_of(revision) == rest[1])
        body = files["/".join(rest[2:])]
        body = body if isinstance(body, bytes) else body.encode()
        if (asked := self.headers.get("Range")) and model != "whole":
            first, last = map(int, asked.removeprefix("bytes=").split("-"))
            part = body[first : last + 1]
            self.server.sent += len(part)
            return 206, {"Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(body)}"}, part
        git_hash = hashlib.sha1(b"blob %d\0" % len(body) + body).hexdigest()
        return 200, {"ETag": f'"{git_hash}"'}, body + b" " if model == "damaged" else body

    def log_message(self, *_):
        pass


@contextmanager
def serving(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        server.tokens = []
        server.models = {}
        server.sent = 0  # bytes, in parts of files
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@contextmanager
def unreachable(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        yield
