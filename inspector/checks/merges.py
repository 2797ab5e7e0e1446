"""Checks on BPE's merges."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from inspector.analysis.merge_graph import MergeGraph
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.catalogue import token_case
from inspector.display import shortened
from inspector.engine.arrays import indices, offsets
from inspector.engine.arrays.pair_table import pair_keys
from inspector.engine.models.bpe.merging import merge_segments
from inspector.engine.models.bpe.model import Bpe
from inspector.engine.stages.added_tokens import PLACEHOLDER
from inspector.engine.stages.word_marks import UserSymbols
from inspector.findings import Case, Example


def _merge_case(code: str, graph: MergeGraph, rule: int, more: str) -> Case:
    parts = " + ".join(shortened(graph.vocabulary.label(part), 20) for part in graph.parts(rule))
    return Case(code, Example(f"merge #{rule + 1} ({parts}), {more}", merge=rule))


def _merging_model(checkpoint: Checkpoint) -> Bpe | None:
    """Return the model if its merges alone decide which tokens occur. One that takes whole pieces needs none."""
    model = checkpoint.pipeline.model
    return model if isinstance(model, Bpe) and not model.settings.whole_pieces else None


def _duplicates(checkpoint: Checkpoint) -> Iterator[Case]:
    graph = MergeGraph(checkpoint.pipeline)
    pairs = pair_keys(graph.table.lefts, graph.table.rights)
    _, first_places, which_pair = np.unique(pairs, return_index=True, return_inverse=True)
    first_copies = first_places[which_pair]
    for rule in np.flatnonzero(first_copies != np.arange(len(pairs))).tolist():
        yield _merge_case("duplicate-merge", graph, rule, f"which repeats #{first_copies[rule] + 1}")


def _order(checkpoint: Checkpoint) -> Iterator[Case]:
    model = _merging_model(checkpoint)
    if model is None or model.settings.derived_from:
        return
    graph = MergeGraph(checkpoint.pipeline)
    table = graph.table
    made_by = graph.first_rules
    # A list that was converted from ranks or scores has every way to make each token, in the tokens' order.
    # Parts that come late are normal there.
    further_ways = len(np.unique(pair_keys(table.lefts, table.rights))) - np.count_nonzero(made_by >= 0)
    if further_ways > max(len(table) / 20, 20):
        return
    parts_ready = np.maximum(made_by[table.lefts], made_by[table.rights])
    for rule in np.flatnonzero(parts_ready > np.arange(len(table))).tolist():
        is_run_of_spaces = not graph.vocabulary.spelling(int(table.results[rule])).strip("▁")
        if not is_run_of_spaces:  # In SentencePiece those tie, so their order is arbitrary.
            yield _merge_case("merge-order", graph, rule, f"whose part is made by #{parts_ready[rule] + 1}")


def _base_symbols(graph: MergeGraph) -> dict[int, list[int]]:
    """Spell out every token that some merge makes."""
    table = graph.table
    rules = graph.first_rules[graph.first_rules >= 0]
    merges = zip(
        table.results[rules].tolist(), table.lefts[rules].tolist(), table.rights[rules].tolist(), strict=True
    )

    def length(token: int) -> int:
        return len(graph.vocabulary.spelling(token))

    symbols: dict[int, list[int]] = {}
    # Parts are shorter than their token, so in this order they are spelled out first.
    for token, left, right in sorted(merges, key=lambda merge: length(merge[0])):
        joined = symbols.get(left, [left]) + symbols.get(right, [right])
        symbols[token] = joined[
            : length(token)
        ]  # Tokens that share an ID could otherwise double it each time.
    return symbols


def _never_reached(checkpoint: Checkpoint) -> Iterator[Case]:
    """No merge crosses a finished token's edge, so one that its own text does not give comes from no text."""
    model = _merging_model(checkpoint)
    if model is None:
        return
    graph = MergeGraph(checkpoint.pipeline)
    vocabulary = graph.vocabulary
    symbols = {token: parts for token, parts in _base_symbols(graph).items() if parts}
    tokens = indices(list(symbols))
    lengths = indices([len(parts) for parts in symbols.values()])
    firsts = offsets(lengths)
    is_last = np.zeros(lengths.sum(), bool)
    is_last[firsts + lengths - 1] = True
    merged = merge_segments(
        model.table, np.fromiter(chain.from_iterable(symbols.values()), np.int32), is_last
    )
    for row in np.flatnonzero(merged[firsts] != tokens).tolist():
        token_id = int(tokens[row])
        if token_id not in vocabulary.added:
            outcome = merged[firsts[row] : firsts[row] + lengths[row]].tolist()
            labels = " | ".join(vocabulary.label(part) for part in outcome if part >= 0)
            yield token_case(
                "unreachable-token", vocabulary, token_id, f", which comes out as {shortened(labels, 60)}"
            )


def _never_made(checkpoint: Checkpoint) -> Iterator[Case]:
    model = _merging_model(checkpoint)
    if model is None:
        return
    definition = checkpoint.definition
    vocabulary = checkpoint.pipeline.vocabulary
    notation = vocabulary.notation
    user_symbols = (
        symbol.id for stage in definition.stages if isinstance(stage, UserSymbols) for symbol in stage.symbols
    )
    need_no_merge = {*user_symbols, *vocabulary.added, *definition.shadowed, model.unknown_id}
    first_rules = MergeGraph(checkpoint.pipeline).first_rules
    for token_id in vocabulary.ids[first_rules[vocabulary.ids] < 0].tolist():
        spelling = vocabulary.spelling(token_id)
        _, body, _ = notation.parts(spelling)
        is_base_symbol = len(body) <= 1 or notation.is_fallback(spelling)
        if not is_base_symbol and token_id not in need_no_merge:
            is_harmless = PLACEHOLDER.fullmatch(spelling) or model.settings.derived_from
            code = "placeholder-token" if is_harmless else "unreachable-token"
            yield token_case(code, vocabulary, token_id, ", which no merge makes")


CHECKS = (_duplicates, _order, _never_reached, _never_made)
