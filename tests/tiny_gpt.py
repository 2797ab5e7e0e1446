"""GPT-2's forward pass in numpy, and a tiny random model to run it on."""

import numpy as np
from safetensors.numpy import load_file, save_file

from checkpoints import gpt2_model, patch, read

WIDTH = 16


def tiny_model(folder, *, tied, rows=330):
    chance = np.random.default_rng(0)
    shapes = {
        "wte.weight": (rows, WIDTH),
        "wpe.weight": (64, WIDTH),
        "ln_f.weight": WIDTH,
        "ln_f.bias": WIDTH,
    }
    layers = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for name, (inputs, outputs) in layers.items():
        shapes |= {
            f"h.0.{name}.weight": (inputs * WIDTH, outputs * WIDTH),
            f"h.0.{name}.bias": outputs * WIDTH,
        }
    shapes |= {f"h.0.{name}.{part}": WIDTH for name in ("ln_1", "ln_2") for part in ("weight", "bias")}
    tensors = {f"transformer.{name}": chance.normal(0.1, 0.3, shape) for name, shape in shapes.items()}
    if not tied:
        tensors |= {
            "lm_head.weight": chance.normal(0.1, 0.3, (rows, WIDTH)),
            "lm_head.bias": chance.normal(size=rows),
        }
    gpt2_model(folder)
    save_file({name: each.astype(np.float32) for name, each in tensors.items()}, folder / "model.safetensors")
    patch(folder / "config.json", n_head=2, n_layer=1, vocab_size=rows, eos_token_id=0)
    return folder


def logits(folder, ids):
    stored = load_file(folder / "model.safetensors")
    weights = {name.removeprefix("transformer."): each.astype(np.float64) for name, each in stored.items()}
    config = read(folder / "config.json")

    def normed(x, name):
        centred = x - x.mean(axis=-1, keepdims=True)
        return (
            centred / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-5) * weights[f"{name}.weight"]
            + weights[f"{name}.bias"]
        )

    def linear(x, name):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def attended(x):
        query, key, value = x.reshape(len(ids), 3, config["n_head"], -1).transpose(1, 2, 0, 3)
        scores = query @ key.transpose(0, 2, 1) / np.sqrt(query.shape[-1])
        scores = np.where(np.tri(len(ids), dtype=bool), scores, -np.inf)
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return (shares / shares.sum(axis=-1, keepdims=True) @ value).transpose(1, 0, 2).reshape(len(ids), -1)

    x = weights["wte.weight"][ids] + weights["wpe.weight"][: len(ids)]
    for layer in (f"h.{number}" for number in range(config["n_layer"])):
        x = x + linear(
            attended(linear(normed(x, f"{layer}.ln_1"), f"{layer}.attn.c_attn")), f"{layer}.attn.c_proj"
        )
        hidden = linear(normed(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc")
        hidden *= (1 + np.tanh(np.sqrt(2 / np.pi) * (hidden + 0.044715 * hidden**3))) / 2
        x = x + linear(hidden, f"{layer}.mlp.c_proj")
    head = weights.get("lm_head.weight", weights["wte.weight"])
    return normed(x, "ln_f") @ head.T + weights.get("lm_head.bias", 0)
