"""Telling, of each tensor that is as long as the vocabulary, what a change of the vocabulary must do to it."""

from collections.abc import Mapping
from dataclasses import replace

from inspector.display import listed
from inspector.errors import InspectorError
from inspector.weights.row_plan import PlannedTensor, RowPlan
from inspector.weights.tables import BIAS_NAMES, INPUT_NAMES, OUTPUT_NAMES, Tables
from inspector.weights.tensor import Tensor

# Some models have a table for each layer, or a layer that predicts further tokens, with tables of its own.
_INPUT_ENDINGS = tuple(f".{name}" for name in (*INPUT_NAMES, "embed_tokens_per_layer"))
_OUTPUT_ENDINGS = tuple(f".{name}" for name in (*OUTPUT_NAMES, *BIAS_NAMES))


def planned_tensors(tensors: Mapping[str, Tensor], tables: Tables, plan: RowPlan) -> dict[str, PlannedTensor]:
    """Return the tensors that change, by name. Refuse a model with one whose rows we cannot account for."""
    heights = {tensor.rows for tensor in (tables.input, tables.output) if tensor}
    is_tied = tables.are_tied()
    planned = {}
    unplaced = []
    for name, tensor in tensors.items():
        if not heights & set(tensor.shape):
            continue
        ending = f".{name.removesuffix('.weight')}"
        is_input = ending.endswith(_INPUT_ENDINGS)
        # BART keeps its bias as one row.
        by_token = replace(tensor, shape=tensor.shape[1:]) if tensor.shape[:-1] == (1,) else tensor
        if by_token.rows in heights and (is_input or ending.endswith(_OUTPUT_ENDINGS)):
            # A tied head that the file stores a second time must stay equal to the input table.
            is_copy = is_tied and tensor.shape == tables.input.shape
            _ = by_token.number_type  # An unknown type is refused now, and not in the middle of a save.
            planned[name] = PlannedTensor.of(by_token, plan, is_input=is_input or is_copy)
        else:
            unplaced.append(name)
    if unplaced:
        raise InspectorError(
            f"{listed(unplaced)} has a dimension as long as the vocabulary, and what it is for is not known, so "
            "the model cannot be rewritten safely. Resize it in its own framework, or edit a copy of the tokenizer "
            "without the weights."
        )
    return planned


def planned_tables(tensors: Mapping[str, Tensor], tables: Tables, plan: RowPlan) -> Tables:
    planned = planned_tensors(tensors, tables, plan)
    output, bias = (planned.get(each.name) if each else None for each in (tables.output, tables.bias))
    return Tables(planned[tables.input.name], output, bias)
