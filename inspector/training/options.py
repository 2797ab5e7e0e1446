"""What a user chooses for a training run, and the pipeline stages that follow from it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

from inspector import limits
from inspector.checkpoint.whole import Checkpoint
from inspector.display import quoted
from inspector.engine.definition import Definition
from inspector.engine.pipeline import Pipeline
from inspector.engine.splitter import Splitter
from inspector.engine.stages import normalizers
from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.base import Stage
from inspector.engine.stages.class_splits import BertPreTokenizer, Whitespace
from inspector.engine.stages.patterns import KNOWN, LOOSE, NAMED, Pattern
from inspector.engine.stages.pre_tokenizers import Behavior, Metaspace, PrependScheme, Split, WhitespaceSplit
from inspector.engine.stages.word_marks import MarksAsSpaces
from inspector.engine.text.scripts import script_named
from inspector.errors import InspectorError
from inspector.training.families import FAMILIES, Family

END_OF_WORD_MARKS = ("none", "separate", "attached")
WORDPIECE_SCORES = ("likelihood", "frequency")
NORMALIZATIONS: dict[str, Stage] = {
    "nfc": normalizers.NFC(),
    "nfkc": normalizers.NFKC(),
    "lowercase": normalizers.Lowercase(),
    "whitespace": normalizers.Replace(Pattern(r"\s+"), " "),
}
_SPLITS_THAT_DROP_WHITESPACE: dict[str, Stage] = {"bert": BertPreTokenizer(), "words": Whitespace()}
# The paper's best model has 180,000 ordinary tokens among 200,000.
_USUAL_TRANSITION_SHARE = 0.9
# These end a piece wherever the loose split can be cut safely, so both stages can read the same blocks.
_FIRST_SPLITS_OF_SUPERBPE = tuple(name for name in NAMED if name != "whitespace")
# These are recorded only where they are set, so that the records of other runs do not depend on them.
OPTIONAL_IN_RECORDS = ("ratios", "global_merges", "parity_window", "transition", "max_words")


def usual_split(model: str) -> str:
    return FAMILIES[model].split if model in FAMILIES else "gpt2"


def _require_one_of(value: object, choices: tuple[object, ...], what: str) -> None:
    if value not in choices:
        raise InspectorError(
            f"{quoted(str(value))} is no {what}. Choose one of {', '.join(map(str, choices))}."
        )


class SplitterStages(NamedTuple):
    """What a Splitter is made from. Unlike the options, it is small enough to send with every block of text."""

    added_tokens: tuple[AddedToken, ...]
    normalizers: tuple[Stage, ...]
    pre_tokenizers: tuple[Stage, ...]

    @property
    def splitter(self) -> Splitter:
        return _splitter(self)


@lru_cache(maxsize=4)
def _splitter(stages: SplitterStages) -> Splitter:
    return Splitter(*stages)


@dataclass(frozen=True)
class Options:
    """The choices for one training run. Making one refuses any that are out of range or in conflict."""

    model: str = "bpe"
    vocab_size: int = 16_384
    min_frequency: int = 2
    max_token_length: int | None = None  # in base symbols: bytes or characters
    special_tokens: tuple[str, ...] = ()
    end_of_word: str = "none"
    split: str = "gpt2"
    digits: int | None = None
    indentation: bool = False  # dedicated tokens for runs of spaces and tabs
    normalization: tuple[str, ...] = ()
    held_out: float = 0  # the share of the text that is only measured, not learned from
    memory_mb: int | None = None
    wordpiece_score: str = "likelihood"
    temperature: float = 1  # Each source's share goes with its size to the power of one over this.
    coverage: float | None = None  # The most frequent characters, up to this share of the text, are tokens.
    characters: str = ""  # characters that must be tokens
    scripts: tuple[str, ...] = ()  # scripts whose characters must be tokens
    delimiter: str = ""  # between the segments of text that is already cut
    # A BPE tokenizer to add merges to. It brings its own stages.
    extend: Checkpoint | None = field(default=None, repr=False)
    new_merges: int = 1000
    # For parity-aware BPE:
    ratios: tuple[float, ...] = ()  # each source's target compression, in place of a parallel text
    global_merges: int = 0  # This many come first, and go by the counts of all languages together.
    parity_window: int = 0  # Of this many merges in a row, a language gets about twice its share at most.
    # For SuperBPE:
    transition: int | None = None  # the size of the vocabulary from which merges may cross spaces
    max_words: int = 4  # in one token

    def __post_init__(self) -> None:
        _require_one_of(self.model, tuple(FAMILIES), "model")
        _require_one_of(self.end_of_word, END_OF_WORD_MARKS, "end-of-word mark")
        _require_one_of(self.digits, (None, 1, 3), "size for groups of digits")
        _require_one_of(self.wordpiece_score, WORDPIECE_SCORES, "score for WordPiece")
        for name in self.normalization:
            _require_one_of(name, tuple(NORMALIZATIONS), "normalization")
        for name in self.scripts:
            script_named(name)
        if advice := next(chain(self._out_of_range(), self._conflicts()), None):
            raise InspectorError(advice)
        _ = self.pre_tokenizers  # A bad pattern is refused now, not in the middle of a run.

    @property
    def base(self) -> Definition | None:
        """The definition that is being extended, if one is."""
        return self.extend.definition if self.extend else None

    @property
    def wanted_size(self) -> int:
        """About how many tokens a run ends with, if the corpus has enough to learn from."""
        if not self.base:
            return self.vocab_size
        added_only = sum(added.text not in self.base.tokens for added in self.base.added_tokens)
        return len(self.base.tokens) + added_only + self.new_merges

    def _out_of_range(self) -> Iterator[str]:
        smallest = len(self.reserved) + (256 if self.family.byte_level else 1)
        if self.family.byte_fallback:
            smallest += 256
        if not (self.base or smallest <= self.vocab_size <= limits.VOCABULARY_TOKENS):
            yield f"The vocabulary size must be from {smallest:,} to the limit of {limits.VOCABULARY_TOKENS:,}."
        if self.base and not 0 < self.new_merges <= limits.VOCABULARY_TOKENS - len(self.base.tokens):
            yield f"There must be at least one new merge, and at most {limits.VOCABULARY_TOKENS:,} tokens in all."
        if self.min_frequency < 0:
            yield "The minimum frequency cannot be negative."
        if self.max_token_length is not None and self.max_token_length < 1:
            yield "The longest token must be at least 1."
        if self.memory_mb is not None and self.memory_mb < 1:
            yield "The memory budget must be at least 1 MB."
        if not 0 <= self.held_out <= 0.5:
            yield "At most half of the text can be held out."
        if not 1 <= self.temperature <= 100:
            yield "The temperature must be from 1, which leaves the sources as they are, to 100."
        if self.coverage is not None and not 0 < self.coverage <= 1:
            yield "The character coverage must be a share above 0 and up to 1, such as 0.9995."
        if not all(self.special_tokens):
            yield "A special token cannot be empty."
        if not all(0 < ratio < math.inf for ratio in self.ratios):
            yield "Each target ratio must be a number above 0."
        if not all(
            0 <= count <= limits.VOCABULARY_TOKENS for count in (self.global_merges, self.parity_window)
        ):
            yield f"The global merges and the moving window must be from 0 to {limits.VOCABULARY_TOKENS:,}."
        if (
            self.crosses_spaces
            and self.transition is not None
            and not smallest <= self.transition < self.vocab_size
        ):
            yield f"The transition must be at least {smallest:,}, and below the vocabulary size of {self.vocab_size:,}."
        if self.max_words < 1:
            yield "A token must be allowed at least one word."

    def _conflicts(self) -> Iterator[str]:
        if self.end_of_word != "none" and not (self.model == "char-bpe" and self.drops_whitespace):
            yield (
                "An end-of-word mark stands for the space after a word, "
                "so it needs character-level BPE and the whitespace split."
            )
        if self.end_of_word != "none" and self.digits:
            yield "An end-of-word mark would end a word at every group of digits. Choose one of the two."
        if self.indentation and (
            self.drops_whitespace or self.family.trainer != "merges" or self.family.prefix
        ):
            yield "Tokens for indentation need BPE and a split that keeps whitespace. Choose another model or split."
        if self.indentation and "whitespace" in self.normalization:
            yield "Collapsed whitespace leaves no indentation to make tokens for. Choose one of the two."
        if self.crosses_spaces and self.split.lower() not in _FIRST_SPLITS_OF_SUPERBPE:
            yield f"SuperBPE's ordinary merges need one of these splits: {', '.join(_FIRST_SPLITS_OF_SUPERBPE)}."
        if self.extend and self.base and not self.base.model.has_merges:
            yield f"Only BPE can be extended with merges, and {self.extend.name} is {self.base.model.describe()}."
        own_stages = self.normalization or self.digits or self.indentation or self.guarantees_characters
        if self.base and (own_stages or self.model != "bpe"):
            yield (
                "An extended tokenizer keeps its own model, normalization, split and characters. "
                "Leave those options out."
            )

    @property
    def family(self) -> Family:
        return FAMILIES[self.model]

    @property
    def balances_languages(self) -> bool:
        return self.model == "parity-bpe"

    @property
    def crosses_spaces(self) -> bool:
        return self.model == "superbpe"

    @property
    def transition_size(self) -> int:
        return self.transition or int(self.vocab_size * _USUAL_TRANSITION_SHARE)

    @property
    def guarantees_characters(self) -> bool:
        return bool(self.coverage or self.characters or self.scripts)

    @property
    def drops_whitespace(self) -> bool:
        """Models that can spell a space keep even the whitespace that they split at, so that text round-trips."""
        split = self.split.lower()
        return split in _SPLITS_THAT_DROP_WHITESPACE or (
            split == "whitespace" and not self.family.keeps_whitespace
        )

    @property
    def reserved(self) -> tuple[str, ...]:
        """The special tokens, which take the last IDs."""
        return tuple(dict.fromkeys([*self.special_tokens, *self.family.special_tokens]))

    @property
    def normalizers(self) -> tuple[Stage, ...]:
        chosen = {name: stage for name, stage in NORMALIZATIONS.items() if name in self.normalization}
        if self.split.lower() == "bert":  # as vocab.txt implies it
            chosen["lowercase"] = normalizers.BertNormalizer(
                strip_accents=False, lowercase="lowercase" in chosen
            )
        return tuple(chosen.values())

    def _split_stages(self) -> tuple[Stage, ...]:
        numbers: tuple[Stage, ...] = ()
        if self.digits:
            numbers = (Split(Pattern(r"\p{N}" if self.digits == 1 else r"\p{N}{1,3}")),)
        if self.split.lower() == "none":
            return numbers
        if self.drops_whitespace:
            return (_SPLITS_THAT_DROP_WHITESPACE.get(self.split.lower(), WhitespaceSplit()), *numbers)
        pattern = Pattern.named_or_written(self.split)
        # One pattern rather than two stages where possible, since tiktoken has room for only one.
        combined = pattern.with_digits(self.digits) if self.digits else None
        return (Split(combined),) if combined else (Split(pattern), *numbers)

    @property
    def pre_tokenizers(self) -> tuple[Stage, ...]:
        stages = self._split_stages()
        if not self.family.marks_spaces:
            return stages
        if stages and not self.drops_whitespace:
            # `tokenizers` 1.0 marks spaces before it splits, so it cannot tell a ▁ in the text from a space.
            stages = (MarksAsSpaces(), *stages)
        # No mark is put in front of the first word: a leading space could not be told from it.
        return (*stages, Metaspace(prepend_scheme=PrependScheme.NEVER, split=False))

    @property
    def loose_pre_tokenizers(self) -> tuple[Stage, ...]:
        """SuperBPE's second split. It cuts numbers as the first does, so that their tokens stay in use."""
        digits = self.digits or KNOWN[NAMED[self.split.lower()]].digits
        return (Split(Pattern(LOOSE[digits])),)

    @property
    def loose_splitter_stages(self) -> SplitterStages:
        return self.splitter_stages._replace(pre_tokenizers=self.loose_pre_tokenizers)

    @cached_property
    def splitter_stages(self) -> SplitterStages:
        """The stages that training counts with. The delimiter is for the corpus only, not for the tokenizer."""
        added = tuple(AddedToken(text, 0) for text in self.reserved)
        at_delimiter = (Split(Pattern.of_text(self.delimiter), Behavior.REMOVED),) if self.delimiter else ()
        base = self.base
        if not base:
            return SplitterStages(
                added_tokens=added,
                normalizers=(*at_delimiter, *self.normalizers),
                pre_tokenizers=self.pre_tokenizers,
            )
        kept = base.normalizers
        if self.delimiter:
            # A mark in front of every segment would be learned as if it were in the text.
            kept = tuple(stage for stage in kept if not isinstance(stage, normalizers.Prepend))
        return SplitterStages(
            added_tokens=(*base.added_tokens, *added),
            normalizers=(*at_delimiter, *kept),
            pre_tokenizers=(*base.pre_tokenizers, *Pipeline(base).splitter.shortcuts),
        )

    def as_json(self) -> dict[str, Any]:
        values = {}
        for each in fields(self):
            value = getattr(self, each.name)
            if each.name != "extend" and not (each.name in OPTIONAL_IN_RECORDS and value == each.default):
                values[each.name] = value
        return values | {"base": self.extend.name if self.extend else None}
