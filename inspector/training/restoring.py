"""A saved run as a `TrainingResult` again: the tokens come from its tokenizer, and the rest from training.json."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from inspector.checkpoint.whole import Checkpoint
from inspector.corpus.finding import Skipped
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.models.unigram.model import UnigramSettings
from inspector.training.merges.bpe import Merge
from inspector.training.merges.parity import Language
from inspector.training.options import OPTIONAL_IN_RECORDS, Options
from inspector.training.result import (
    NOT_RECORDED,
    CorpusCounts,
    Ranking,
    Round,
    SourceSample,
    TextSize,
    TrainingResult,
    Transition,
)

Record = dict[str, Any]
_UNNAMED_FILE = Skipped("A file", "neither its name nor the reason was recorded")
_SHORTFALL_OPENING = "Stopped "
_MERGE_COUNTS = ("merge_counts", "merge_fired", "merge_fired_held_out")  # in the order of a Merge's fields


def restore(checkpoint: Checkpoint, record: Record) -> TrainingResult:
    """Raise ValueError, TypeError or a LookupError if the record is damaged, or is not this tokenizer's."""
    options = _options(record["options"])
    counts = [[int(count) for count in record[key]] for key in _MERGE_COUNTS]
    token_counts = [int(count) for count in record["token_counts"]]
    gained = len(counts[0]) + len(token_counts)
    spellings = [spelling or "" for spelling in checkpoint.pipeline.vocabulary.spellings]
    # Special tokens take the last IDs. Unless nothing was learned, what comes before them is a learned token.
    while spellings and spellings[-1] in options.reserved:
        spellings.pop()
    first_learned = len(spellings) - gained
    if first_learned < 0:
        raise ValueError("the record has more tokens than the tokenizer")
    if (base_name := record["options"]["base"]) is not None:
        options = replace(
            options, extend=_before_extending(checkpoint, str(base_name), first_learned, gained)
        )

    notes = [str(note) for note in record["notes"]]
    shortfall = notes.pop(0) if notes and notes[0].startswith(_SHORTFALL_OPENING) else ""
    learned = TrainingResult(options, recorded_shortfall=shortfall)
    learned.start_from(_corpus_counts(record, spellings[:first_learned], notes))
    learned.rounds = [_round(each) for each in record["rounds"]]
    model = checkpoint.definition.model
    if counts[0]:
        parts = _merge_parts(checkpoint, spellings, gained)
        merges = [Merge(*pair, *figures) for pair, *figures in zip(parts, *counts, strict=True)]
        learned.add_merges(merges, spellings[first_learned:])
    else:
        scores = model.scores[: len(spellings)] if isinstance(model, UnigramSettings) else ()
        learned.ranking = Ranking(spellings[first_learned:], token_counts, scores)
    _restore_savings(learned, record.get("language_savings", []))
    if "transition" in record:
        learned.transition = _transition(record["transition"], gained)
    if options.family.byte_level and options.guarantees_characters:
        learned.required = gained  # training.json does not say how many merges spell those characters.
    if learned.size != record["vocab_size"]:
        raise ValueError("the tokenizer is not of the recorded size")
    return learned


def _options(recorded: Record) -> Options:
    values = {}
    for each in fields(Options):
        if each.name != "extend" and (each.name in recorded or each.name not in OPTIONAL_IN_RECORDS):
            value = recorded[each.name]
            if each.name == "ratios":
                value = tuple(map(float, value))
            elif isinstance(each.default, tuple):
                value = tuple(map(str, value))
            elif isinstance(each.default, str):
                value = str(value)
            values[each.name] = value
    return Options(**values)


def _corpus_counts(record: Record, alphabet: Sequence[str], notes: Sequence[str]) -> CorpusCounts:
    """The samples of the sources are the user's text, so they were never saved."""
    return CorpusCounts(
        alphabet=tuple(alphabet),
        files=int(record["files"]),
        distinct_pieces=int(record["distinct_pieces"]),
        learned_from=_text_size(record["learned_from"]),
        held_out=_text_size(record["held_out"]),
        skipped=(_UNNAMED_FILE,) * int(record["files_skipped"]),
        notes=tuple(notes),
        sources=tuple(
            SourceSample(name="", share=float(share), text="") for share in record["source_shares"]
        ),
        languages=tuple(map(_language, record.get("languages", []))),
    )


def _language(recorded: Record) -> Language:
    ratio = recorded["ratio"]
    return Language(str(recorded["name"]), int(recorded["tokens"]), None if ratio is None else float(ratio))


def _restore_savings(learned: TrainingResult, by_language: Sequence[Sequence[int]]) -> None:
    for language, savings in zip(learned.corpus_counts.languages, by_language, strict=True):
        if len(savings) != len(learned.merges) or sum(savings) >= language.tokens:
            raise ValueError("a language's costs do not fit the merges")
    for savings in zip(*by_language, strict=True):
        learned.savings.extend(savings)


def _transition(recorded: Record, merge_count: int) -> Transition:
    if not 0 <= recorded["merges"] < merge_count:
        raise ValueError("the transition is not among the merges")
    return Transition(int(recorded["merges"]), int(recorded["tokens"]), int(recorded["held_out_tokens"]))


def _text_size(recorded: Record) -> TextSize:
    return TextSize(bytes=int(recorded["bytes"]), tokens=int(recorded["tokens"]))


def _round(recorded: Record) -> Round:
    return Round(
        tokens=int(recorded["tokens"]),
        likelihoods=tuple(map(float, recorded["likelihoods"])),
        length=int(recorded["length"]),
        held_out_length=int(recorded["held_out_length"]),
    )


def _merge_parts(checkpoint: Checkpoint, spellings: Sequence[str], count: int) -> list[tuple[int, int]]:
    """Return the IDs of the two parts of each of the last merges. WordPiece's files do not have them."""
    model = checkpoint.definition.model
    if not isinstance(model, BpeSettings):
        return [(NOT_RECORDED, NOT_RECORDED)] * count
    ids = {spelling: token_id for token_id, spelling in enumerate(spellings)}
    return [(ids[left], ids[right]) for left, right in model.merges[-count:]]


def _before_extending(checkpoint: Checkpoint, name: str, first_new_id: int, new_merges: int) -> Checkpoint:
    """Take the new tokens and merges off again, so that the old tokenizer's own files are not needed."""
    definition = checkpoint.definition
    model = definition.model
    if not isinstance(model, BpeSettings):
        raise ValueError("only BPE can have been extended")
    old_merges = len(model.merges) - new_merges
    base = replace(
        definition,
        tokens={spelling: token for spelling, token in definition.tokens.items() if token < first_new_id},
        added_tokens=tuple(added for added in definition.added_tokens if added.id < first_new_id),
        model=replace(model, merges=model.merges[:old_merges], ties=model.ties[:old_merges]),
    )
    return replace(checkpoint, name=name, definition=base)
