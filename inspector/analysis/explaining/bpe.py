"""The explanation of BPE: merge by merge, with the merges that lost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from inspector.analysis.explaining.diagram import MAX_ROWS, Box, BoxRow, Diagram, Picture
from inspector.analysis.explaining.plain import Explainer
from inspector.analysis.explaining.reasons import Boundary, Shortcut
from inspector.display import counted
from inspector.engine.models.base import Token
from inspector.engine.models.bpe.merge_table import MergeTable
from inspector.engine.models.bpe.model import Bpe, BpeWorking
from inspector.engine.pipeline import Pipeline
from inspector.engine.trace import Word

_MAX_GREEDY_SYMBOLS = 200  # Longest match looks no further ahead, so that a long piece stays quick.
_MAX_RIVALS_NAMED = 4
_WHOLE_PIECE = Shortcut(
    "whole-piece match", "The whole piece is a token, so merging is skipped. Below is what merging would do."
)


class MergeCandidate(NamedTuple):
    """A rule that fits two neighbouring tokens."""

    rule: int
    place: int  # of its left part's first symbol


@dataclass(frozen=True)
class MergeState:
    """A piece between two merges."""

    tokens: list[Token]  # Their ranges count base symbols, not characters.
    made: MergeCandidate | None  # the merge that led here
    rivals: list[MergeCandidate]  # the others that could have been made in its place, best first


class BlockedMerge(NamedTuple):
    """A merge that would have joined across a boundary, had an earlier one not taken one of its parts."""

    rule: int
    taken_by: int  # the earlier merge
    part: int  # the ID of the token that both wanted


def _base_tokens(working: BpeWorking) -> list[Token]:
    """Return the base symbols, with ranges that count symbols."""
    return [(symbol, place, place + 1) for place, (symbol, _, _) in enumerate(working.symbols)]


def _candidates(table: MergeTable, tokens: Sequence[Token]) -> list[MergeCandidate]:
    candidates = []
    for (left, place, _), (right, _, _) in pairwise(tokens):
        rule = table.rule_for(left, right)
        if rule < table.limit:
            candidates.append(MergeCandidate(rule, place))
    return sorted(candidates)


def merge_states(table: MergeTable, working: BpeWorking) -> Iterator[MergeState]:
    """Replay the recorded merges. Yield the base symbols, and then the piece after each merge."""
    tokens = _base_tokens(working)
    yield MergeState(tokens, made=None, rivals=[])
    for rule, place in working.steps:
        made = MergeCandidate(rule, place)
        rivals = [candidate for candidate in _candidates(table, tokens) if candidate != made]
        left = next(index for index, (_, start, _) in enumerate(tokens) if start == place)
        _, _, end = tokens[left + 1]
        merged = (int(table.results[rule]), place, end)
        tokens = [*tokens[:left], merged, *tokens[left + 2 :]]
        yield MergeState(tokens, made, rivals)


def blocked_merges(table: MergeTable, working: BpeWorking) -> list[BlockedMerge | None]:
    """For each boundary that merging leaves, return the last merge that could have closed it, if any could."""
    tokens = _base_tokens(working)
    starting_at = {start: (token_id, end) for token_id, start, end in tokens}
    ending_at = {end: token_id for token_id, _, end in tokens}
    blocked: dict[int, BlockedMerge] = {}
    for rule, start in working.steps:
        left, middle = starting_at[start]
        right, end = starting_at.pop(middle)
        del ending_at[middle]
        # This merge uses up both of its parts, so neither can join its outer neighbour any more.
        for boundary, part in ((start, left), (end, right)):
            if boundary in ending_at and boundary in starting_at:
                after, _ = starting_at[boundary]
                rival = table.rule_for(ending_at[boundary], after)
                if rival < table.limit:
                    blocked[boundary] = BlockedMerge(rival, taken_by=rule, part=part)
        result = int(table.results[rule])
        starting_at[start] = (result, end)
        ending_at[end] = result
    boundaries = sorted(starting_at)[1:]
    return [blocked.get(boundary) for boundary in boundaries]


class BpeExplainer(Explainer[Bpe, BpeWorking]):
    """Explains a word by the merges that were made in it, and those that were not."""

    working_type = BpeWorking
    split_title = "By merge rank"
    strength_title = "Dropout"

    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__(pipeline)
        self._table = self.model.table
        self._blocked_by_word: dict[range, list[BlockedMerge | None]] = {}

    def _rule_text(self, rule: int) -> str:
        left = self.label(int(self._table.lefts[rule]))
        right = self.label(int(self._table.rights[rule]))
        return f"#{rule + 1} ({left} + {right})"

    def boundary(self, word: Word, position: int, next_id: int) -> Boundary:
        token_id, _, _ = word.working.tokens[position]
        no_rule = f"There is no rule for {self.label(token_id)} + {self.label(next_id)}"
        if self._table.limit < len(self._table):
            no_rule += f" among the first {self._table.limit:,}"
        blocked = self._blocked_after(word, position)
        if blocked is None:
            return Boundary("no-rule", f"{no_rule}.")
        reason = (
            f"{no_rule}. Merge {self._rule_text(blocked.rule)} could have joined across here, "
            f"but {self._rule_text(blocked.taken_by)} came first and took {self.label(blocked.part)}."
        )
        return Boundary("taken", reason, rule=blocked.rule, taken_by=blocked.taken_by)

    def _blocked_after(self, word: Word, position: int) -> BlockedMerge | None:
        if position == len(word.tokens) - 1:
            return None
        if word.tokens not in self._blocked_by_word:
            self._blocked_by_word[word.tokens] = blocked_merges(self._table, self.working_of(word))
        return self._blocked_by_word[word.tokens][position]

    def shortcut(self, word: Word) -> Shortcut | None:
        return _WHOLE_PIECE if self.working_of(word).whole else None

    def as_json(self, word: Word) -> dict[str, Any]:
        working = self.working_of(word)
        return {
            "symbols": [symbol for symbol, _, _ in working.symbols],
            "merges": [
                {"rank": rule + 1, "place": place, "merge": self._rule_text(rule)}
                for rule, place in working.steps
            ],
            "whole": working.whole,
        }

    def text_lines(self, entry: dict[str, Any]) -> Iterator[str]:
        for step in entry["merges"]:
            yield f"merge {step['merge']}"

    def greedy(self, word: Word) -> list[int]:
        tokens = self.pipeline.definition.tokens
        symbols = [
            self.pipeline.vocabulary.spelling(symbol) for symbol, _, _ in self.working_of(word).symbols
        ]
        ids = []
        start = 0
        while start < len(symbols):
            prefixes = accumulate(symbols[start : start + _MAX_GREEDY_SYMBOLS], self.model.settings.result_of)
            matches = [(length, prefix) for length, prefix in enumerate(prefixes, 1) if prefix in tokens]
            length, longest = matches[-1]
            ids.append(tokens[longest])
            start += length
        return ids

    def diagram(self, word: Word) -> Diagram:
        states = list(merge_states(self._table, self.working_of(word)))
        merge_count = len(states) - 1
        intro = "Of all merges that fit, the lowest rank always goes first." if merge_count else ""
        return Diagram(intro, partial(self._picture, states), last_step=merge_count)

    def _picture(self, states: Sequence[MergeState], step: int) -> Picture:
        """Show the rows around one step, and say why its merge won."""
        first = max(min(step - MAX_ROWS // 2, len(states) - MAX_ROWS), 0)
        shown = range(first, min(first + MAX_ROWS, len(states)))
        rows = [self._row(states[number], number) for number in shown]

        state = states[step]
        if state.made is None:
            rules = []
            caption = f"It starts as {counted(len(state.tokens), 'base symbol')}."
        else:
            rivals = [rival.rule for rival in state.rivals[:_MAX_RIVALS_NAMED]]
            rules = [state.made.rule, *rivals]
            caption = self._why_it_won(state.made.rule, rivals)
        if step == len(states) - 1 and len(state.tokens) > 1:
            caption += " It stops here: no rule joins any two of these."
        return Picture(rows, caption, rules)

    def _why_it_won(self, rule: int, rivals: Sequence[int]) -> str:
        if not rivals:
            return f"Merge {self._rule_text(rule)} is the only one that fits."
        return f"Merge {self._rule_text(rule)} beats {', '.join(map(self._rule_text, rivals))}."

    def _row(self, state: MergeState, step: int) -> BoxRow:
        made = state.made
        boxes = [
            Box(self.label(token_id), start, end, highlighted=made is not None and made.place == start)
            for token_id, start, end in state.tokens
        ]
        if made is None:
            return BoxRow(boxes, "start", step=step)
        return BoxRow(boxes, f"#{made.rule + 1}", rule=made.rule, step=step)
