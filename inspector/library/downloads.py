"""Fetching a tokenizer's files, and nothing else of a model. This is the only code that uses the network."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from huggingface_hub import constants, get_session, get_token
from huggingface_hub.errors import OfflineModeIsEnabled

from inspector import files, limits, outputs
from inspector.checkpoint.file_names import DOWNLOAD_RECEIPT, MODEL_CONFIGS, TOKENIZER_CONFIGS
from inspector.display import file_size
from inspector.errors import InspectorError
from inspector.formats.source import MORE_TEMPLATES
from inspector.formats.table import USUAL_NAME_SETS
from inspector.library.remotes import Remote
from inspector.progress import Progress, Work

_NAMED_TEMPLATE = re.compile(rf"{MORE_TEMPLATES}/[\w-]+\.jinja")
_TIMEOUT_SECONDS = 15


class Offline(InspectorError):
    """The server cannot be reached."""


def _refusal(remote: Remote, response: Any) -> InspectorError:
    status = response.status_code
    code = response.headers.get("X-Error-Code", "")
    name = remote.repository or remote.url
    if code == "GatedRepo" or (status == 403 and remote.repository):
        return InspectorError(
            f"{name} is gated. Accept its licence on its page at huggingface.co, then sign in on this machine "
            'with "hf auth login" or by setting HF_TOKEN.'
        )
    if status in (401, 404):  # The hub answers 401 so as not to reveal which private repositories exist.
        return InspectorError(
            f"{name} was not found, here or on the hub. Check the spelling; if it is private, set HF_TOKEN."
        )
    return InspectorError(f"{name} could not be downloaded: the server answered {status}. Try again later.")


@contextmanager
def _reply(remote: Remote, url: str) -> Iterator[Any]:
    token = get_token() if remote.repository else None
    headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {token}"} if token else {})
    try:
        with get_session().stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_SECONDS
        ) as response:
            if response.status_code != 200:
                raise _refusal(remote, response)
            yield response
    except Exception as error:
        # Which HTTP library raised it depends on the version of huggingface_hub.
        if not (
            isinstance(error, OSError | OfflineModeIsEnabled) or type(error).__module__.startswith("http")
        ):
            raise
        raise Offline(
            f"{remote.name} is not downloaded yet, and the server cannot be reached ({error}). "
            "You seem to be offline: check the connection, or open a copy of its files."
        ) from None


def _announced_hash(response: Any) -> str:
    """The hub gives the SHA-256 of a large file before it redirects, and Git's own hash of a small one."""
    linked = [each.headers.get("X-Linked-ETag") for each in [*response.history, response]]
    tag = next(filter(None, linked), None)
    found = re.search(
        r'"([0-9a-f]{40}|[0-9a-f]{64})"' if tag else r'"([0-9a-f]{40})"',
        tag or response.headers.get("ETag", ""),
    )
    return found[1] if found else ""


def _fetch(remote: Remote, url: str, name: str, *, checked: bool = True) -> Work[bytes]:
    data = bytearray()
    with _reply(remote, url) as response:
        length = response.headers.get("Content-Length", "")
        total = int(length) if length.isdecimal() else 0
        expected = remote.sha256 or (_announced_hash(response) if checked else "")
        for chunk in response.iter_bytes():
            data += chunk
            if max(total, len(data)) > limits.TOKENIZER_FILE_BYTES:
                raise InspectorError(
                    f"{name} is over the limit of {file_size(limits.TOKENIZER_FILE_BYTES)} for a tokenizer file."
                )
            yield Progress(f"Downloading {name}", len(data), total, "bytes")
    digest = hashlib.sha1(b"blob %d\0" % len(data) + data) if len(expected) == 40 else hashlib.sha256(data)
    if expected and digest.hexdigest() != expected:
        raise InspectorError(
            f"{name} of {remote.name} arrived damaged: its hash is wrong. Nothing was kept. Try again."
        )
    return bytes(data)


def _urls(remote: Remote) -> Work[dict[str, str]]:
    if remote.url:
        return {remote.url.rpartition("/")[2]: remote.url}
    hub = os.environ.get("HF_ENDPOINT", constants.ENDPOINT).rstrip("/")
    listing = yield from _fetch(
        remote, f"{hub}/api/models/{remote.repository}", "the list of files", checked=False
    )
    try:
        present = [str(entry["rfilename"]) for entry in json.loads(listing)["siblings"]]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InspectorError(
            f"{hub} did not answer as the hub does. Is a sign-in page or a proxy in the way?"
        ) from None
    # Of the formats that the repository has in full, only the first is fetched.
    main = next((names for names in USUAL_NAME_SETS if set(names) <= set(present)), None)
    if main is None:
        raise InspectorError(
            f"{remote.repository} has no tokenizer files. For a GGUF or an adapter, name the model that it came from."
        )
    configs = [
        name
        for name in present
        if name in (*TOKENIZER_CONFIGS, *MODEL_CONFIGS) or _NAMED_TEMPLATE.fullmatch(name)
    ]
    return {name: f"{hub}/{remote.repository}/resolve/main/{name}" for name in [*main, *configs]}


def download(remote: Remote) -> Work[None]:
    yield Progress(f"Looking up {remote.name}", 0, 0)
    contents = {}
    for name, url in (yield from _urls(remote)).items():
        contents[remote.folder / name] = yield from _fetch(remote, url, name)
    receipt = files.json_bytes({"version": 1, "source": remote.repository or remote.url})
    outputs.write_files(contents)
    outputs.write_files({remote.folder / DOWNLOAD_RECEIPT: receipt})
