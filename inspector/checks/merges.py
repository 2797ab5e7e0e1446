"""Checks on BPE's merges."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from inspector.analysis.merge_graph import MergeGraph
from inspector.checks.codes import Case, token_case
from inspector.display import shortened
from inspector.engine.arrays import indices, offsets
from inspector.engine.arrays.pair_table import pair_keys
from inspector.engine.models.bpe.merging import merge_segments
from inspector.engine.models.bpe.model import Bpe
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.added_tokens import PLACEHOLDER
from inspector.engine.stages.word_marks import UserSymbols
from inspector.findings import Example


def _merge_case(code: str, graph: MergeGraph, rule: int, more: str) -> Case:
    parts = " + ".join(shortened(graph.vocabulary.label(part), 20) for part in graph.parts(rule))
    return Case(code, Example(f"merge #{rule + 1} ({parts}), {more}", merge=rule))


def _duplicates(pipeline: Pipeline) -> Iterator[Case]:
    graph = MergeGraph(pipeline)
    _, firsts, kinds = np.unique(
        pair_keys(graph.table.lefts, graph.table.rights), return_index=True, return_inverse=True
    )
    for rule in np.flatnonzero(firsts[kinds] != np.arange(len(kinds))).tolist():
        yield _merge_case("duplicate-merge", graph, rule, f"which repeats #{firsts[kinds[rule]] + 1}")


def _order(pipeline: Pipeline) -> Iterator[Case]:
    """A list that was converted from ranks or scores has every way to make each token, in the tokens' order."""
    model, graph = pipeline.model, MergeGraph(pipeline)
    table, made = graph.table, graph.first_rules
    if not isinstance(model, Bpe) or model.settings.derived_from or model.settings.whole_pieces:
        return
    further_ways = len(np.unique(pair_keys(table.lefts, table.rights))) - np.count_nonzero(made >= 0)
    ready = np.maximum(made[table.lefts], made[table.rights])
    for rule in (
        np.flatnonzero(ready > np.arange(len(table))).tolist()
        if further_ways <= max(len(table) / 20, 20)
        else ()
    ):
        if graph.vocabulary.spelling(int(table.results[rule])).strip(
            "▁"
        ):  # SentencePiece's runs of spaces tie.
            yield _merge_case("merge-order", graph, rule, f"whose part is made by #{ready[rule] + 1}")


def _base_symbols(graph: MergeGraph) -> dict[int, list[int]]:
    """Spell out every token that some merge makes. Parts are shorter than their token, so they come first."""
    rules, symbols = graph.first_rules, dict[int, list[int]]()
    parts = zip(
        *(
            column[rules[rules >= 0]].tolist()
            for column in (graph.table.results, graph.table.lefts, graph.table.rights)
        ),
        strict=True,
    )
    for token, left, right in sorted(parts, key=lambda row: len(graph.vocabulary.spelling(row[0]))):
        symbols[token] = (symbols.get(left, [left]) + symbols.get(right, [right]))[
            : len(graph.vocabulary.spelling(token))
        ]
    return symbols


def _overtaken(pipeline: Pipeline) -> Iterator[Case]:
    """No merge crosses a finished token's edge, so one that its own text does not give comes from no text."""
    model, graph = pipeline.model, MergeGraph(pipeline)
    if not isinstance(model, Bpe) or model.settings.whole_pieces:
        return
    symbols = {token: parts for token, parts in _base_symbols(graph).items() if parts}
    tokens, lengths = indices(list(symbols)), indices([len(parts) for parts in symbols.values()])
    is_last, firsts = np.zeros(lengths.sum(), bool), offsets(lengths)
    is_last[firsts + lengths - 1] = True
    merged = merge_segments(
        model.table, np.fromiter(chain.from_iterable(symbols.values()), np.int32), is_last
    )
    for row in np.flatnonzero(merged[firsts] != tokens).tolist():
        if tokens[row] not in graph.vocabulary.added:
            parts = [
                graph.vocabulary.label(part)
                for part in merged[firsts[row] :][: lengths[row]].tolist()
                if part >= 0
            ]
            yield token_case(
                "unreachable-token",
                graph.vocabulary,
                int(tokens[row]),
                f", which comes out as {shortened(' | '.join(parts), 60)}",
            )


def _unmerged(pipeline: Pipeline) -> Iterator[Case]:
    model, vocabulary, definition = pipeline.model, pipeline.vocabulary, pipeline.definition
    if not isinstance(model, Bpe) or model.settings.whole_pieces:
        return
    matched = {
        symbol.id for stage in definition.stages if isinstance(stage, UserSymbols) for symbol in stage.symbols
    }
    matched |= {
        *vocabulary.added,
        *definition.shadowed,
        *([] if model.unknown_id is None else [model.unknown_id]),
    }
    for token_id in vocabulary.ids[MergeGraph(pipeline).first_rules[vocabulary.ids] < 0].tolist():
        spelling = vocabulary.spelling(token_id)
        is_symbol = len(vocabulary.notation.parts(spelling)[1]) <= 1 or vocabulary.notation.is_fallback(
            spelling
        )
        if not is_symbol and token_id not in matched:
            harmless = PLACEHOLDER.fullmatch(spelling) or model.settings.derived_from
            yield token_case(
                "placeholder-token" if harmless else "unreachable-token",
                vocabulary,
                token_id,
                ", which no merge makes",
            )


CHECKS = (_duplicates, _order, _overtaken, _unmerged)
