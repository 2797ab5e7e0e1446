"""Finding a model's input table, its output table and that one's bias among its tensors, by their names."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from inspector.display import listed, quoted
from inspector.errors import InspectorError
from inspector.weights.tensor import Tensor

# The ends of the names, less `.weight`, in the order of preference.
INPUT_NAMES = (
    *("shared", "embed_tokens", "token_embd", "wte", "word_embeddings", "embed_in", "tok_embeddings"),
    *("token_embedding", "backbone.embeddings", "backbone.embedding", "rwkv.embeddings"),
)
OUTPUT_NAMES = (
    *("lm_head", "output", "embed_out", "output_layer", "head", "transformer.ff_out", "proj_out"),
    *("predictions.decoder", "lm_head.decoder", "vocab_projector", "output_projection"),
)
BIAS_NAMES = (*(f"{name}.bias" for name in OUTPUT_NAMES), "predictions.bias", "final_logits_bias")

_IN_A_LAYER = re.compile(r"(^|\.)\d+\.")
_ROWS_COMPARED = 16
# A tokenizer may have some tokens more than its model has rows, which is a finding. With many more, it is
# another table, such as that of the positions.
_MIN_ROW_SHARE = 1 / 2


class UnknownLayout(InspectorError):
    """No tensor has a name that we know for an input table. The user can pick one of `candidates`."""

    def __init__(self, message: str, candidates: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.candidates = list(candidates)


@dataclass(frozen=True)
class Tables:
    """The tensors that have a row for each token."""

    input: Tensor
    output: Tensor | None = None  # None if the file has none of its own
    bias: Tensor | None = None

    @property
    def tensors(self) -> list[Tensor]:
        return [tensor for tensor in (self.input, self.output, self.bias) if tensor]

    def are_tied(self) -> bool:
        """Say whether the input table also gives the logits. Some files store it a second time for that."""
        output = self.output
        if output is None:
            return True
        if (output.shape, output.type_name) != (self.input.shape, self.input.type_name):
            return False
        rows = np.linspace(0, output.rows - 1, _ROWS_COMPARED).astype(int).tolist()
        return all(output.stored_rows(row, row + 1) == self.input.stored_rows(row, row + 1) for row in rows)


def has_name(tensor: str, endings: Iterable[str]) -> bool:
    name = f".{tensor.removesuffix('.weight')}"
    return not _IN_A_LAYER.search(tensor) and any(name.endswith(f".{ending}") for ending in endings)


def _named(tensors: Iterable[Tensor], endings: Iterable[str]) -> Tensor | None:
    listed_tensors = list(tensors)
    found = (tensor for ending in endings for tensor in listed_tensors if has_name(tensor.name, [ending]))
    return next(found, None)


def find_tables(tensors: Mapping[str, Tensor], token_count: int, chosen: str | None = None) -> Tables:
    """`chosen` names the input table, where its name is none that we know."""
    least_rows = token_count * _MIN_ROW_SHARE
    matrices = [tensor for tensor in tensors.values() if len(tensor.shape) == 2 and min(tensor.shape) > 0]
    tall = [tensor for tensor in matrices if tensor.rows >= least_rows]
    if chosen is None:
        # A table by a known name counts even if it is short, since the tokenizer may be the wrong one.
        table = _named(tall, INPUT_NAMES) or _named(matrices, INPUT_NAMES)
    else:
        table = next((tensor for tensor in matrices if tensor.name == chosen), None)
    if table is None:
        raise _not_found(tall or matrices, chosen)
    # An output table may be padded otherwise, but it is never much shorter.
    least_rows = table.rows * _MIN_ROW_SHARE
    others = [tensor for tensor in matrices if tensor is not table and tensor.rows >= least_rows]
    output = _named(others, OUTPUT_NAMES)
    rows = (output or table).rows
    biases = (tensor for tensor in tensors.values() if tensor.shape in ((rows,), (1, rows)))
    return Tables(table, output, _named(biases, BIAS_NAMES))


def _not_found(candidates: list[Tensor], chosen: str | None) -> UnknownLayout:
    names = [tensor.name for tensor in sorted(candidates, key=lambda tensor: -tensor.rows)]
    problem = (
        f"There is no table named {quoted(chosen)}" if chosen else "No tensor has the name of an input table"
    )
    advice = f"Choose one, such as {listed(names, most=4)}." if names else "The file holds no tables at all."
    return UnknownLayout(f"{problem}. {advice}", names)
