"""Fetching a tokenizer's files, and parts of other files. This is the only code that talks to the hub."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from huggingface_hub import constants, get_session
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from inspector import files, limits, outputs
from inspector.checkpoint.file_names import DOWNLOAD_RECEIPT, is_weights
from inspector.display import file_size, listed, quoted
from inspector.errors import InspectorError
from inspector.formats.source import Folder
from inspector.library import hub_files
from inspector.library.hub_names import MAIN, Place
from inspector.library.remotes import Remote
from inspector.progress import Progress, Work

_TIMEOUT_SECONDS = 15
_SIGN_IN = 'sign in with "hf auth login" or set HF_TOKEN'


class Offline(InspectorError):
    """The server cannot be reached."""


def _refusal(remote: Remote, response: Any, *, sent_token: bool) -> str:
    """Say why the server refused. The hub's headers tell more than its status does."""
    status = response.status_code
    code = response.headers.get("X-Error-Code", "")
    message = response.headers.get("X-Error-Message", "")
    answer = f"the server answered {status}" + (f", {quoted(message)}" if message else "")
    model = remote.repository
    sign_in = _SIGN_IN
    if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN:
        sign_in = "unset HF_HUB_DISABLE_IMPLICIT_TOKEN, which keeps your token from being sent"

    if not model or code == "EntryNotFound" or status not in (401, 403, 404):
        return f"{remote.name} could not be downloaded: {answer}. Try again later."
    if status == 401 and sent_token and re.search("credentials|token", message, re.IGNORECASE):
        return (
            f"The hub did not accept your credentials for {model}: the token is wrong or has expired. "
            'Replace or unset HF_TOKEN, or run "hf auth login" again.'
        )
    if code == "GatedRepo" and sent_token:
        return (
            f"{model} is gated, and your account has no access yet. Ask for it on its page at huggingface.co."
        )
    if code == "GatedRepo":
        return f"{model} is gated. Accept its licence on its page at huggingface.co, then {sign_in}."
    if code == "RevisionNotFound":
        return (
            f"{model} has no revision {quoted(remote.revision)}. "
            "Give a branch, a tag or a commit, with any / in its name written as %2F."
        )
    if status == 403:
        return (
            f"Access to {model} is forbidden: {answer}. "
            "Check your token's permissions, and whether a proxy is in the way."
        )
    # The hub answers 401 so as not to reveal which private repositories exist. A mirror may give no code,
    # and then either the model or its revision is missing.
    missing = model if code else Place(model, remote.revision)
    if_private = "use a token that may read it" if sent_token else sign_in
    return f"{missing} was not found, here or on the hub. Check the spelling; if it is private, {if_private}."


@contextmanager
def _reply(remote: Remote, url: str, byte_range: str = "") -> Iterator[Any]:
    headers = build_hf_headers(library_name="token-inspector") if remote.repository else {}
    headers["Accept-Encoding"] = "identity"
    if byte_range:
        headers["Range"] = f"bytes={byte_range}"
    authorization = headers.get("authorization", "")
    if not (authorization.isascii() and authorization.isprintable()):
        raise InspectorError(
            f"Your hub token has characters that no token has. Copy it again, and {_SIGN_IN}."
        )
    try:
        with get_session().stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_SECONDS
        ) as response:
            if response.status_code not in ((200, 206) if byte_range else (200,)):
                raise InspectorError(_refusal(remote, response, sent_token=bool(authorization)))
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


def fetch(remote: Remote, url: str, name: str, *, checked: bool = True) -> Work[bytes]:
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


def stream_range(remote: Remote, url: str, start: int, stop: int) -> Iterator[bytes]:
    """Yield some of a file's bytes. There are fewer if the file ends sooner."""
    with _reply(remote, url, f"{start}-{stop - 1}") as response:
        honoured = response.status_code == 206 and response.headers.get("Content-Range", "").startswith(
            f"bytes {start}-"
        )
        if start and not honoured:
            raise InspectorError(
                f"The server of {remote.name} does not send parts of a file. Download the model, and open its folder."
            )
        wanted = stop - start
        for chunk in response.iter_bytes():
            yield chunk[:wanted]
            wanted -= len(chunk)
            if wanted <= 0:
                return


def listing(remote: Remote) -> Work[tuple[str, list[str]]]:
    """Return the address of the model's folder, and the paths of all its repository's files."""
    hub = os.environ.get("HF_ENDPOINT", constants.ENDPOINT).rstrip("/")
    url = f"{hub}/api/models/{remote.repository}"
    if remote.revision != MAIN:
        url += f"/revision/{quote(remote.revision, safe='')}"
    reply = yield from fetch(remote, url, "the list of files", checked=False)
    try:
        model = json.loads(reply)
        paths = [str(entry["rfilename"]) for entry in model["siblings"]]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InspectorError(
            f"{hub} did not answer as the hub does. Is a sign-in page or a proxy in the way?"
        ) from None
    # Asking by commit keeps the files in step, should the branch move meanwhile.
    commit = quote(str(model.get("sha") or remote.revision), safe="")
    return f"{hub}/{remote.repository}/resolve/{commit}/{quote(remote.subfolder)}".rstrip("/"), paths


def _no_tokenizer(remote: Remote, paths: list[str]) -> InspectorError:
    if remote.file:
        return InspectorError(f"There is no file {remote.name} on the hub. Check the spelling.")
    subfolders = sorted({path.rpartition("/")[0] for path in paths})
    elsewhere = [
        f"hf.co/{Place(remote.repository, remote.revision, subfolder)}"
        for subfolder in subfolders
        if hub_files.main_files(hub_files.inside(subfolder, paths))
    ]
    advice = "For a GGUF or an adapter, name the model that it came from."
    if elsewhere:
        advice = f"These have: {listed(elsewhere)}."
    return InspectorError(f"{remote.name} has no tokenizer files. {advice}")


def _from_hub(remote: Remote) -> Work[dict[str, bytes]]:
    if is_weights(remote.file):
        raise InspectorError(
            f"{remote.file} holds weights, which are never fetched whole. "
            "Download it and open the file, or name the model that it came from."
        )
    folder_url, paths = yield from listing(remote)
    present = hub_files.inside(remote.subfolder, paths)
    main_files = hub_files.main_files(present, remote.file)
    if not main_files:
        raise _no_tokenizer(remote, paths)
    contents: dict[str, bytes] = {}

    def fetch_all(names: list[str]) -> Work[None]:
        for name in names:
            if name not in contents:
                contents[name] = yield from fetch(remote, f"{folder_url}/{quote(name)}", name)

    yield from fetch_all([*main_files, *hub_files.configs(present)])
    yield from fetch_all(hub_files.class_files(present, Folder(remote.folder, {}).changed(contents)))
    return contents


def download(remote: Remote) -> Work[None]:
    yield Progress(f"Looking up {remote.name}", 0, 0)
    if remote.url:
        name = remote.url.rpartition("/")[2]
        contents = {name: (yield from fetch(remote, remote.url, name))}
        source = remote.url
    else:
        contents = yield from _from_hub(remote)
        source = str(Place(remote.repository, remote.revision, remote.subfolder))
    outputs.write_files({remote.folder / name: data for name, data in contents.items()})
    outputs.write_files(
        {remote.folder / DOWNLOAD_RECEIPT: files.json_bytes({"version": 1, "source": source})}
    )
