"""What a run has learned so far. It is built from the run's progress, so stopping early loses nothing."""

from dataclasses import asdict, dataclass, field

import numpy as np
from numpy.typing import NDArray

from inspector import files
from inspector.display import counted
from inspector.engine import byte_level, decoders
from inspector.engine.added_tokens import AddedToken
from inspector.engine.definition import Definition
from inspector.engine.models.alphabets import END_OF_WORD, CharacterRules
from inspector.engine.models.bpe import BpeSettings
from inspector.progress import Progress
from inspector.training.bpe import Merge
from inspector.training.corpus.finding import Skipped
from inspector.training.options import UNKNOWN, Options

_RECORD_VERSION = 1
_ROLES = {
    "eos": ("<|endoftext|>", "</s>", "<eos>"),
    "bos": ("<s>", "<bos>"),
    "pad": ("<|pad|>", "<pad>", "[PAD]"),
    "unk": (UNKNOWN,),
}


@dataclass(frozen=True)
class Measure:
    """A text's size, and its tokens before any merge."""

    bytes: int = 0
    tokens: int = 0


@dataclass(frozen=True)
class Census:
    """What counting found."""

    alphabet: tuple[str, ...] = ()
    files: int = 0
    distinct_pieces: int = 0
    learned_from: Measure = Measure()
    held_out: Measure = Measure()
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Learning(Progress):
    census: Census | None = None  # given once, before the first merges
    merges: tuple[Merge, ...] = ()


@dataclass
class Learned:
    options: Options
    census: Census = Census()
    merges: list[Merge] = field(default_factory=list)
    spellings: list[str] = field(default_factory=list)
    ran_to_the_end: bool = False

    @classmethod
    def before_any_run(cls, options: Options) -> "Learned":
        """Return a result with no merges, which is enough to tell whether a format could hold the real one."""
        alphabet = byte_level.ALPHABET if options.byte_level else []
        return cls(options, Census(tuple(alphabet)), spellings=list(alphabet))

    def take(self, progress: Progress) -> None:
        if not isinstance(progress, Learning):
            return
        if progress.census:
            self.census, self.spellings = progress.census, list(progress.census.alphabet)
        # Spellings first: if Ctrl-C comes in between, the merges still have all that they need.
        for merge in progress.merges:
            self.spellings.append(self.spellings[merge.left] + self.spellings[merge.right])
        self.merges += progress.merges

    @property
    def smallest_size(self) -> int:
        return len({*self.census.alphabet, *self.options.reserved})

    @property
    def size(self) -> int:
        return self.smallest_size + len(self.merges)

    @property
    def shortfall(self) -> str:
        """Why the vocabulary is smaller than was asked for, if it is."""
        if self.size >= self.options.vocab_size:
            return ""
        stopped = f"Stopped at {self.size:,} of {self.options.vocab_size:,} tokens"
        if not self.ran_to_the_end:
            return f"{stopped}, on request."
        within = " within the longest token" * bool(self.options.max_token_length)
        if self.options.min_frequency > 1:
            times = counted(self.options.min_frequency, "time")
            return f"{stopped}: no pair is left{within} that occurs {times}. Add text, or lower the minimum frequency."
        return f"{stopped}: no pair is left to merge{within}. Add text to learn more."

    @property
    def notes(self) -> list[str]:
        return list(filter(None, [self.shortfall, *self.census.notes]))

    def compression(self, size: int | None = None) -> str:
        merges = (size or self.size) - self.smallest_size
        own, held = self.bytes_per_token(), self.bytes_per_token(held_out=True)
        return f"{own[merges]:.2f} bytes per token" + (
            f", {held[merges]:.2f} on held-out text." if len(held) else "."
        )

    def bytes_per_token(self, *, held_out: bool = False) -> NDArray[np.float64]:
        """Return the figure before any merge and after each. It is empty if there is no such text."""
        measure = self.census.held_out if held_out else self.census.learned_from
        fired = [merge.fired_held_out if held_out else merge.fired for merge in self.merges]
        return measure.bytes / (measure.tokens - np.cumsum([0, *fired])) if measure.tokens else np.empty(0)

    def definition(self, name: str, size: int | None = None) -> Definition:
        """Return the tokenizer at any size up to the one reached. Fewer merges are just an earlier stop."""
        options = self.options
        merges = self.merges[: max((size or self.size) - self.smallest_size, 0)]
        spellings = self.spellings[: len(self.census.alphabet) + len(merges)]
        tokens = {spelling: token_id for token_id, spelling in enumerate(spellings)}
        numbered = dict(tokens)
        added = tuple(AddedToken(text, numbered.setdefault(text, len(numbered))) for text in options.reserved)
        pairs = [(spellings[merge.left], spellings[merge.right]) for merge in merges]
        return Definition(
            name,
            tokens if options.byte_level else tokens | {UNKNOWN: numbered[UNKNOWN]},
            self._settings(pairs),
            added,
            options.normalizers,
            options.pre_tokenizers,
            self._decoders(),
            roles={
                role: text
                for role, texts in _ROLES.items()
                for text in texts[::-1]
                if text in options.reserved
            },
            merge_counts=[merge.frequency for merge in merges],
        )

    def record(self, size: int | None = None) -> bytes:
        """Return training.json. It has no dates or paths, so equal runs give equal files."""
        census, merges = self.census, self.merges[: (size or self.size) - self.smallest_size]
        fields = {
            "version": _RECORD_VERSION,
            "options": asdict(self.options),
            "vocab_size": self.smallest_size + len(merges),
            "notes": [*census.notes, *filter(None, [self.shortfall if size in (None, self.size) else ""])],
            "files": census.files,
            "files_skipped": len(census.skipped),
            "distinct_pieces": census.distinct_pieces,
            "learned_from": asdict(census.learned_from),
            "held_out": asdict(census.held_out),
            "merge_counts": [merge.frequency for merge in merges],
            "merge_fired": [merge.fired for merge in merges],
            "merge_fired_held_out": [merge.fired_held_out for merge in merges],
        }
        return files.json_bytes(fields, indent=None)

    def label(self, token_id: int) -> str:
        return self._settings([]).notation.label(self.spellings[token_id])

    def _settings(self, pairs: list[tuple[str, str]]) -> BpeSettings:
        mark = self.options.end_of_word
        rules = CharacterRules(
            UNKNOWN, suffix=END_OF_WORD * (mark != "none"), suffix_apart=mark == "separate"
        )
        return BpeSettings(pairs, None if self.options.byte_level else rules)

    def _decoders(self) -> tuple[decoders.Decoder, ...]:
        if self.options.byte_level:
            return (decoders.ByteLevel(),)
        return (decoders.Fuse(),) if self.options.end_of_word == "none" else (decoders.BPEDecoder(),)
