"""Ollama's models. Each is a manifest that lists its layers, which are files named by their hashes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from inspector import files, limits, paths
from inspector.checkpoint import reading
from inspector.checkpoint.ollama_settings import OllamaSettings
from inspector.checkpoint.whole import Checkpoint
from inspector.display import listed, quoted
from inspector.errors import InspectorError
from inspector.formats.source import Folder, Source
from inspector.formats.table import TOKENIZER_JSON

PREFIX = "ollama:"  # of a source such as ollama:llama3.2:1b
SERVICE_STORE = Path("/usr/share/ollama/.ollama/models")  # where its service on Linux keeps models
_MEDIA_TYPE = "application/vnd.ollama.image."
_MANIFESTS = "manifests/*/*/*/*"  # by host, owner, model and tag
_REMEDY = "Pull or create the model again."


class Layer(NamedTuple):
    """One file of a model."""

    kind: str  # such as model, template, params, json or tensor
    name: str  # A model made from safetensors keeps the names of its JSON files.
    blob: Path


@dataclass(frozen=True)
class Manifest:
    """One model, under one tag."""

    path: Path
    layers: tuple[Layer, ...]
    config: Path | None

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        blobs = path.absolute().parents[4] / "blobs"

        def blob(entry: dict[str, str]) -> Path:
            return blobs / Path(entry["digest"].replace(":", "-")).name  # It never leads out of the folder.

        content = Source(path).json
        try:
            layers = tuple(
                Layer(entry["mediaType"].removeprefix(_MEDIA_TYPE), str(entry.get("name", "")), blob(entry))
                for entry in content["layers"] or ()
            )
            config = content.get("config") or {}
            return cls(path, layers, blob(config) if config.get("digest") else None)
        except (KeyError, TypeError, AttributeError):
            raise InspectorError(f"{path} does not list an Ollama model's layers. {_REMEDY}") from None

    @property
    def name(self) -> str:
        """The name that `ollama list` shows."""
        host, owner, model, tag = self.path.absolute().parts[-4:]
        if owner == "library":
            return f"{model}:{tag}"
        return f"{host}/{owner}/{model}:{tag}".removeprefix("registry.ollama.ai/")

    def blobs(self, *kinds: str) -> list[Path]:
        return [layer.blob for layer in self.layers if layer.kind in kinds]

    @property
    def json_files(self) -> dict[str, Path]:
        """Those in subfolders belong to other parts, such as a draft model."""
        layers = (layer for layer in self.layers if layer.kind == "json")
        return {layer.name: layer.blob for layer in layers if layer.name == Path(layer.name).name != ""}

    @property
    def tokenizer(self) -> Path | None:
        """The GGUF, or else tokenizer.json. A model that runs in the cloud has neither."""
        return next(iter(self.blobs("model")), None) or self.json_files.get(TOKENIZER_JSON.main_name)


def _manifests_in(store: Path) -> Iterator[Manifest]:
    with suppress(OSError):
        for path in sorted(store.glob(_MANIFESTS)):
            with suppress(InspectorError):
                yield Manifest.read(path)


def _stores() -> list[Path]:
    stores = (paths.from_environment("OLLAMA_MODELS"), Path.home() / ".ollama" / "models", SERVICE_STORE)
    return list(dict.fromkeys(store.resolve() for store in stores if store))


def models() -> Iterator[tuple[str, Path]]:
    """Yield the name and the manifest of each model whose tokenizer is on this machine."""
    for store in _stores():
        for manifest in _manifests_in(store):
            with suppress(OSError):
                if manifest.tokenizer and manifest.tokenizer.is_file():
                    yield manifest.name, manifest.path


def _named(name: str) -> Path:
    known = list(models())
    for each, path in known:
        if each.lower() in (name.lower(), f"{name.lower()}:latest"):
            return path
    others = (
        f"It has {listed([each for each, _ in known])}." if known else "None of its folders holds a model."
    )
    raise InspectorError(
        f"Ollama has no model {quoted(name)} on this machine. {others} "
        "Pull the model, or set OLLAMA_MODELS to the folder that holds it."
    )


def manifest_for(source: paths.StrPath) -> Path | None:
    """Find the model that is meant by a name, a manifest, or a GGUF that only one model uses."""
    if isinstance(source, str) and source.startswith(PREFIX):
        return _named(source.removeprefix(PREFIX))
    path = Path(source).expanduser().absolute()
    with files.reading(path):
        if path.match(_MANIFESTS) and path.is_file() and (path.parents[4] / "blobs").is_dir():
            return path
    if path.match("blobs/sha256-*"):
        users = [each.path for each in _manifests_in(path.parents[1]) if path in each.blobs("model")]
        return users[0] if len(users) == 1 else None
    return None


def _text(blobs: list[Path]) -> str:
    """Of several layers of one kind, Ollama takes the last."""
    if not blobs:
        return ""
    return files.read_bytes(blobs[-1], limits.RENDERED_BYTES, "a template").decode("utf-8", "replace")


def _settings(manifest: Manifest) -> OllamaSettings:
    stops: object = []
    for blob in manifest.blobs("params"):
        stops = Source(blob).json.get("stop", stops) or []
    if not (isinstance(stops, list) and all(isinstance(stop, str) for stop in stops)):
        raise InspectorError('its "stop" parameter must be a list of texts.')
    config = Source(manifest.config).json if manifest.config else {}
    return OllamaSettings(
        template=_text(manifest.blobs("template", "prompt")),
        renderer=str(config.get("renderer") or ""),
        system=_text(manifest.blobs("system")),
        stop_strings=tuple(filter(None, stops)),
    )


def _checkpoint(manifest: Manifest, preset: str | None, lenient: bool) -> Checkpoint:
    """Read the model's own files."""
    if manifest.tokenizer is None:
        raise InspectorError(f"{manifest.name} has no tokenizer on this machine. Open another model.")
    if manifest.blobs("model"):
        checkpoint = reading.read(manifest.tokenizer, preset, lenient=lenient)
    else:
        # The JSON files are put together in memory, as the folder that they were taken from.
        documents = {name: files.read_bytes(blob) for name, blob in manifest.json_files.items()}
        folder = Folder(manifest.path, {}).changed(documents)
        checkpoint = reading.read_in(folder, None, preset, lenient=lenient)
    assert checkpoint.origin is not None
    origin = replace(checkpoint.origin, files=(*checkpoint.files, manifest.path), owns_folder=False)
    return replace(checkpoint, name=manifest.name, origin=origin)


def read(path: Path, preset: str | None = None, *, lenient: bool = False) -> Checkpoint:
    """Read the model of this manifest."""
    manifest = Manifest.read(path)
    checkpoint = _checkpoint(manifest, preset, lenient)
    try:
        settings = _settings(manifest)
    except InspectorError as error:
        raise InspectorError(f"The settings of {manifest.name} cannot be read: {error} {_REMEDY}") from None
    # A stop string that is no single token is looked for in the text of each prompt.
    stop_ids = [
        token.id for token in checkpoint.definition.added_tokens if token.text in settings.stop_strings
    ]
    own_ids = checkpoint.stop_ids or sorted(checkpoint.ending_ids)
    reasons = {token_id: "Ollama has it as a stop string" for token_id in stop_ids if token_id not in own_ids}
    return replace(
        checkpoint,
        ollama=settings,
        stop_ids=(*own_ids, *reasons),
        stop_reasons={**checkpoint.stop_reasons, **reasons},
    )
