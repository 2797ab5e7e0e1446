"""Which of a model's files hold its weights, and the tensors in them. Only headers are read."""

from collections.abc import Sequence
from pathlib import Path

from inspector.display import listed
from inspector.errors import InspectorError
from inspector.formats.gguf.header import MAGIC
from inspector.formats.source import Source
from inspector.weights import gguf_file, safetensors_file
from inspector.weights.safetensors_file import ENDING, INDEX_ENDING
from inspector.weights.tensor import Tensor

_PICKLE_ENDINGS = (".bin", ".pt", ".pth", ".ckpt")
# In the order in which `transformers` looks for them. The last is Mistral's own.
_USUAL_NAMES = ("model.safetensors", "model.safetensors.index.json", "consolidated.safetensors")
_NOT_WEIGHTS = ("training_args.bin", "optimizer.pt", "scheduler.pt", "rng_state.pth", "scaler.pt")


class NoWeights(InspectorError):
    """There is no file of weights that we can open."""


def main_name(names: Sequence[str]) -> str | None:
    """Choose among a folder's files the safetensors file, or the index, that stands for the model."""
    usual = [name for wanted in _USUAL_NAMES for name in names if name.lower() == wanted]
    indexes = [name for name in names if name.lower().endswith(INDEX_ENDING)]
    others = [name for name in names if name.lower().endswith(ENDING)]
    return next(iter([*usual, *indexes, *others]), None)


def pickle_advice(names: Sequence[str]) -> str:
    """Return what to say if there are pickles among these files, and otherwise nothing."""
    pickles = [name for name in names if name.lower().endswith(_PICKLE_ENDINGS) and name not in _NOT_WEIGHTS]
    if not pickles:
        return ""
    return (
        f"The weights are pickled ({listed(pickles, most=2)}), and opening a pickle can run any code, so it is "
        "never done here. If you trust the model, load it in transformers and call save_pretrained, which writes "
        "safetensors."
    )


def safetensors_paths(paths: Sequence[Path]) -> list[Path]:
    """Return the model's safetensors files, of all those that lie in its folder."""
    by_name = {path.name: path for path in paths}
    name = main_name(list(by_name))
    if name is None:
        return []
    main = by_name[name]
    if name.lower() in _USUAL_NAMES and name.lower().endswith(ENDING):
        return [main]
    if not name.lower().endswith(INDEX_ENDING):
        return [path for path in paths if path.name.lower().endswith(ENDING)]
    return [main.with_name(shard) for shard in sorted(set(safetensors_file.shards_in(Source(main)).values()))]


def tensors_in(paths: Sequence[Path]) -> dict[str, Tensor]:
    """`paths` are the files of weights in a model's folder, or one GGUF."""
    if shards := safetensors_paths(paths):
        return _in_shards(shards)
    ggufs = [
        path for path in paths if path.suffix.lower() in (".gguf", "") and Source(path).head.startswith(MAGIC)
    ]
    if ggufs:
        return gguf_file.tensors_in(ggufs[0])
    names = [path.name for path in paths]
    others = f"Only safetensors and GGUF can be read, and not {listed(names)}." if names else ""
    raise NoWeights(pickle_advice(names) or others or "There are no weights beside this tokenizer.")


def _in_shards(shards: Sequence[Path]) -> dict[str, Tensor]:
    tensors: dict[str, Tensor] = {}
    for shard in shards:
        if not shard.is_file():
            raise InspectorError(
                f"{shard.name} is missing. Put every shard of the model into {shard.parent}."
            )
        tensors |= safetensors_file.read_header(shard).tensors
    return tensors
