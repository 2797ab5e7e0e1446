"""The edits that change a vocabulary together with the model's rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted, quoted
from inspector.editing import tokens
from inspector.editing.draft import Draft
from inspector.editing.edits import Edit
from inspector.engine.arrays import Indices
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.pipeline import Pipeline
from inspector.engine.stages.added_tokens import AddedToken
from inspector.errors import InspectorError
from inspector.weights.row_plan import RowPlan

Merges = Sequence[tuple[str, str]]


def _plan_of(checkpoint: Checkpoint) -> RowPlan:
    return checkpoint.row_plan or RowPlan.unchanged(checkpoint.definition.next_id)


def _pieces_of(pipeline: Pipeline, text: str) -> list[int]:
    """Return the tokens that a text has as ordinary text. There are none if the tokenizer refuses it."""
    try:
        ids: list[int] = pipeline.encode(text, parse_special=False).ids.tolist()
    except InspectorError:
        return []
    return [token_id for token_id in ids if token_id != pipeline.model.unknown_id]


def _merges_of(definition: Definition) -> Merges:
    return definition.model.merges if isinstance(definition.model, BpeSettings) else ()


def _result_of(merge: tuple[str, str], definition: Definition) -> str:
    left, right = merge
    return left + right[len(definition.notation.prefix) :]


@dataclass(frozen=True)
class AddToken(Edit):
    """Add a token, with the next free ID. It takes a spare row if the model has one."""

    text: str
    special: bool = True

    def describe(self) -> str:
        return f"Add the token {quoted(self.text)}"

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        tokens.refuse_new_text(checkpoint, self.text)
        token_id = checkpoint.definition.next_id
        draft.set_added(AddedToken(self.text, token_id, special=self.special, normalized=not self.special))

    def planned_rows(self, checkpoint: Checkpoint) -> RowPlan:
        size = checkpoint.definition.next_id
        return _plan_of(checkpoint).starting({size: _pieces_of(checkpoint.pipeline, self.text)}, size)

    def is_in(self, checkpoint: Checkpoint) -> bool:
        return checkpoint.definition.id_of(self.text) is not None

    def cautions(self, checkpoint: Checkpoint) -> list[str]:
        if not (self.text[:1].isalnum() or self.text[-1:].isalnum()):
            return []
        wanted = self.text.encode()
        longer = (
            data
            for data in checkpoint.pipeline.vocabulary.all_bytes
            if wanted in data and data.strip() != wanted
        )
        example = next(longer, b"").decode(errors="ignore").strip()
        return [
            f"{quoted(self.text)} also matches inside other words{f', such as {quoted(example)}' if example else ''}, "
            "and splits them. Switch its flag single_word on, or extend the vocabulary by merges instead."
        ]


@dataclass(frozen=True)
class StartRows(Edit):
    """Give tokens new rows, made as an added token's are. It is for those that have none, or untrained ones."""

    ids: tuple[int, ...]

    def describe(self) -> str:
        return f"Start the rows of {counted(len(self.ids), 'token')} from the mean"

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        draft.refuse_new_rows()
        if not checkpoint.has_whole_weights:
            raise InspectorError(
                f"{checkpoint.name} has no safetensors weights beside it. Open the folder of the whole model."
            )

    def planned_rows(self, checkpoint: Checkpoint) -> RowPlan:
        # Each text is encoded as if these tokens had never been added.
        definition = checkpoint.definition
        ids = {tokens.id_of(checkpoint, token_id) for token_id in self.ids}
        others = tuple(token for token in definition.added_tokens if token.id not in ids)
        without = Pipeline(replace(definition, added_tokens=others))
        vocabulary = checkpoint.pipeline.vocabulary
        pieces = {}
        for token_id in sorted(ids):
            text = vocabulary.bytes_of(token_id).decode(errors="ignore")
            pieces[token_id] = [piece for piece in _pieces_of(without, text) if piece not in ids]
        return _plan_of(checkpoint).starting(pieces, definition.next_id)


@dataclass(frozen=True)
class SetVocabSize(Edit):
    """Make config.json say how many rows the weights have."""

    rows: int

    def describe(self) -> str:
        return f"Set vocab_size to {self.rows:,}"

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        draft.set_vocab_size(checkpoint.embedding_rows or 0, self.rows)


@dataclass(frozen=True, eq=False)
class KeepTokens(Edit):
    """Take every other token out, and number these from 0. `pruning.pruning_order` says which can go."""

    ids: Indices  # in order

    def describe(self) -> str:
        return f"Prune to {counted(len(self.ids), 'token')}"

    def _keeps_all(self, checkpoint: Checkpoint) -> bool:
        return len(self.ids) == checkpoint.definition.next_id

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        draft.refuse_new_rows()
        if self._keeps_all(checkpoint):
            return
        definition = checkpoint.definition
        new_id_of = {old: new for new, old in enumerate(self.ids.tolist())}
        kept = {text for text, token_id in definition.tokens.items() if token_id in new_id_of}
        draft.renumber(new_id_of)
        if merges := _merges_of(definition):
            whole = [merge for merge in merges if kept.issuperset((*merge, _result_of(merge, definition)))]
            draft.set_merges(whole)

    def planned_rows(self, checkpoint: Checkpoint) -> RowPlan | None:
        return checkpoint.row_plan if self._keeps_all(checkpoint) else _plan_of(checkpoint).keeping(self.ids)

    def is_in(self, checkpoint: Checkpoint) -> bool:
        return checkpoint.definition.next_id == len(self.ids)


@dataclass(frozen=True, eq=False)
class AddMerges(Edit):
    """Append merges, and a token for each. Every old ID keeps its meaning."""

    merges: Merges

    @classmethod
    def between(cls, base: Definition, extended: Definition) -> "AddMerges":
        """`extended` is what continued training made of `base`."""
        return cls(_merges_of(extended)[len(_merges_of(base)) :])

    def describe(self) -> str:
        return f"Extend by {counted(len(self.merges), 'merge')}"

    def _new_tokens(self, definition: Definition) -> dict[str, int]:
        results = dict.fromkeys(_result_of(merge, definition) for merge in self.merges)
        known = {*definition.tokens, *(token.text for token in definition.added_tokens)}
        new = [text for text in results if text not in known]
        return {text: token_id for token_id, text in enumerate(new, definition.next_id)}

    def apply(self, draft: Draft, checkpoint: Checkpoint) -> None:
        draft.refuse_new_rows()
        if not self.merges:
            return
        definition = checkpoint.definition
        # `tokenizers` numbers added tokens on from the model's own, so they must join those to keep their IDs.
        outside = {
            each.text: each.id for each in definition.added_tokens if each.text not in definition.tokens
        }
        draft.append_tokens(
            dict(sorted(outside.items(), key=lambda item: item[1])) | self._new_tokens(definition)
        )
        draft.set_merges([*_merges_of(definition), *self.merges])

    def planned_rows(self, checkpoint: Checkpoint) -> RowPlan | None:
        if not self.merges:
            return checkpoint.row_plan
        definition = checkpoint.definition
        new_tokens = self._new_tokens(definition)
        pieces: dict[str, list[int]] = {}
        for merge in self.merges:
            in_old_tokens = [pieces.get(part) or [tokens.id_of(checkpoint, part)] for part in merge]
            if (result := _result_of(merge, definition)) in new_tokens:
                pieces.setdefault(result, [piece for half in in_old_tokens for piece in half])
        by_id: Mapping[int, list[int]] = {token_id: pieces[text] for text, token_id in new_tokens.items()}
        return _plan_of(checkpoint).starting(by_id, definition.next_id)

    def is_in(self, checkpoint: Checkpoint) -> bool:
        return not self._new_tokens(checkpoint.definition)
