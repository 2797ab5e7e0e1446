"""What pruning saves a model in parameters, against what it costs a corpus in tokens."""

from dataclasses import dataclass

import numpy as np

from inspector.analysis.plots import Axis, Panel, Plot, Series
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.files import config_of
from inspector.editing.pruning import PruningOrder
from inspector.errors import InspectorError

_USUAL_WIDTH = 768
_WIDTH_KEYS = ("hidden_size", "n_embd", "d_model", "dim")
_PLOTTED_SIZES = 400


@dataclass(frozen=True, kw_only=True)
class TableShape:
    """The size of one token's rows in a model."""

    width: int
    is_tied: bool  # The input table also gives the logits, so a token has one row and not two.
    source: str = ""  # where this was read. It is empty for a guess.

    def parameters(self, rows: int) -> int:
        return rows * self.width * (1 if self.is_tied else 2)


def table_shape(checkpoint: Checkpoint) -> TableShape:
    """Go by the weights if they can be read, or else by the config, or else guess."""
    try:
        tables = checkpoint.find_tables()
        return TableShape(width=tables.input.shape[1], is_tied=tables.are_tied(), source="the weights")
    except InspectorError:
        config = config_of(checkpoint, "config.json")
    for key in _WIDTH_KEYS:
        if isinstance(width := config.get(key), int) and width > 0:
            is_tied = config.get("tie_word_embeddings") is not False
            return TableShape(width=width, is_tied=is_tied, source="config.json")
    return TableShape(width=_USUAL_WIDTH, is_tied=True)


def pruning_plot(order: PruningOrder, shape: TableShape, corpus_tokens: int, size: int) -> Plot:
    """Chart every size that can be had, with a line at this one."""
    removed = np.unique(np.linspace(0, len(order.removed), _PLOTTED_SIZES).astype(np.int64))
    added = np.append(0, np.cumsum(order.costs))[removed]
    panel = Panel(
        series=[Series("", removed * shape.parameters(1), added / max(corpus_tokens, 1))],
        x=Axis("parameters saved"),
        y=Axis("tokens added", format=".1%"),
        marked=shape.parameters(len(order.ids) - size),
    )
    return Plot("Tokens added against parameters saved", [panel])
