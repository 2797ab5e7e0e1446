"""What a user chooses for a training run, and the pipeline stages that follow from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from inspector import limits
from inspector.display import quoted
from inspector.engine import normalizers
from inspector.engine.added_tokens import AddedToken
from inspector.engine.patterns import Pattern
from inspector.engine.pre_tokenizers import Split, WhitespaceSplit
from inspector.engine.splitter import Splitter
from inspector.engine.stages import Stage
from inspector.errors import InspectorError

MODELS = ("bpe", "char-bpe")
END_OF_WORD_MARKS = ("none", "separate", "attached")
NORMALIZATIONS: dict[str, Stage] = {
    "nfc": normalizers.NFC(),
    "nfkc": normalizers.NFKC(),
    "lowercase": normalizers.Lowercase(),
    "whitespace": normalizers.Replace(Pattern(r"\s+"), " "),
}
UNKNOWN = "<unk>"


def usual_split(model: str) -> str:
    return "gpt2" if model == "bpe" else "whitespace"


def _one_of(value: object, choices: tuple[object, ...], what: str) -> None:
    if value not in choices:
        raise InspectorError(
            f"{quoted(str(value))} is no {what}. Choose one of {', '.join(map(str, choices))}."
        )


@dataclass(frozen=True)
class Options:
    model: str = "bpe"
    vocab_size: int = 16_384
    min_frequency: int = 2
    max_token_length: int | None = None  # in bytes, or for "char-bpe" in characters
    special_tokens: tuple[str, ...] = ()
    end_of_word: str = "none"
    split: str = "gpt2"
    digits: int | None = None
    indentation: bool = False  # dedicated tokens for runs of spaces and tabs
    normalization: tuple[str, ...] = ()
    held_out: float = 0  # the share of the text that is only measured, not learned from
    memory_mb: int | None = None

    def __post_init__(self) -> None:
        _one_of(self.model, MODELS, "model")
        _one_of(self.end_of_word, END_OF_WORD_MARKS, "end-of-word mark")
        _one_of(self.digits, (None, 1, 3), "size for groups of digits")
        for name in self.normalization:
            _one_of(name, tuple(NORMALIZATIONS), "normalization")
        if advice := next(self._objections(), None):
            raise InspectorError(advice)
        _ = self.pre_tokenizers  # A bad pattern is refused now, not in the middle of a run.

    def _objections(self) -> Iterator[str]:
        smallest = len(self.reserved) + (256 if self.byte_level else 1)
        if not smallest <= self.vocab_size <= limits.VOCABULARY_TOKENS:
            yield f"The vocabulary size must be from {smallest:,} to the limit of {limits.VOCABULARY_TOKENS:,}."
        if self.min_frequency < 0:
            yield "The minimum frequency cannot be negative."
        if self.max_token_length is not None and self.max_token_length < 1:
            yield "The longest token must be at least 1."
        if self.memory_mb is not None and self.memory_mb < 1:
            yield "The memory budget must be at least 1 MB."
        if not 0 <= self.held_out <= 0.5:
            yield "At most half of the text can be held out."
        if not all(self.special_tokens):
            yield "A special token cannot be empty."
        if self.end_of_word != "none" and not self.drops_whitespace:
            yield (
                "An end-of-word mark stands for the space after a word, "
                "so it needs character-level BPE and the whitespace split."
            )
        if self.end_of_word != "none" and self.digits:
            yield "An end-of-word mark would end a word at every group of digits. Choose one of the two."
        if self.indentation and self.drops_whitespace:
            yield (
                "Character-level BPE drops the whitespace that it splits at, "
                "so it cannot have tokens for indentation. Choose another split."
            )
        if self.indentation and "whitespace" in self.normalization:
            yield "Collapsed whitespace leaves no indentation to make tokens for. Choose one of the two."

    @property
    def byte_level(self) -> bool:
        return self.model == "bpe"

    @property
    def drops_whitespace(self) -> bool:
        """Byte-level BPE keeps even the whitespace that it splits at, so that any text round-trips."""
        return not self.byte_level and self.split.lower() == "whitespace"

    @property
    def reserved(self) -> tuple[str, ...]:
        """The special tokens, which take the last IDs."""
        return tuple(dict.fromkeys([*self.special_tokens, *[UNKNOWN] * (not self.byte_level)]))

    @property
    def normalizers(self) -> tuple[Stage, ...]:
        return tuple(stage for name, stage in NORMALIZATIONS.items() if name in self.normalization)

    @property
    def pre_tokenizers(self) -> tuple[Stage, ...]:
        numbers = (Split(Pattern(r"\p{N}" if self.digits == 1 else r"\p{N}{1,3}")),) if self.digits else ()
        if self.split.lower() == "none":
            return numbers
        if self.drops_whitespace:
            return (WhitespaceSplit(), *numbers)
        pattern = Pattern.named_or_written(self.split)
        # One pattern rather than two stages where possible, since tiktoken has room for only one.
        combined = pattern.with_digits(self.digits) if self.digits else None
        return (Split(combined),) if combined else (Split(pattern), *numbers)


@lru_cache(maxsize=4)
def splitter_for(options: Options) -> Splitter:
    return Splitter(
        [AddedToken(text, 0) for text in options.reserved], options.normalizers, options.pre_tokenizers
    )
