"""What a run has learned so far. It is built from the run's progress, so stopping early loses nothing."""

from array import array
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector import files
from inspector.checkpoint.saving.plan import SavePlan, plan_save
from inspector.checkpoint.whole import Checkpoint
from inspector.corpus.finding import Skipped
from inspector.display import counted
from inspector.engine.definition import Definition
from inspector.engine.text import byte_level
from inspector.processes import Steps
from inspector.progress import Progress, Work
from inspector.training import definitions
from inspector.training.merges.bpe import Merge
from inspector.training.merges.parity import Language, costs_of
from inspector.training.options import Options

_RECORD_VERSION = 1
NOT_RECORDED = -1  # in place of a merge's parts, in a WordPiece run that is read back from its files
# Where each of a merge's counts lies in `TrainingResult._merge_counts`.
_FREQUENCY = 0
_FIRED = 1
_FIRED_HELD_OUT = 2
_COUNTS_PER_MERGE = 3
_CANDIDATE_NOUNS = {"merges": "pair", "unigram": "substring", "words": "word"}  # by trainer
Curve = tuple[NDArray[np.int_], NDArray[np.float64]]


@dataclass(frozen=True)
class TextSize:
    """A text's size, and its tokens before anything is learned."""

    bytes: int = 0
    tokens: int = 0


class SourceSample(NamedTuple):
    """Some text from one source of a corpus, to measure a tokenizer on."""

    name: str
    share: float  # of what was learned from, after weighting
    text: str  # stretches from all over it


@dataclass(frozen=True)
class CorpusCounts:
    """What counting found."""

    alphabet: tuple[str, ...] = ()
    files: int = 0
    distinct_pieces: int = 0
    learned_from: TextSize = TextSize()
    held_out: TextSize = TextSize()
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    sources: tuple[SourceSample, ...] = ()
    languages: tuple[Language, ...] = ()  # for parity-aware BPE


class Transition(NamedTuple):
    """Where SuperBPE's merges begin to cross spaces."""

    merges: int  # the ordinary ones before it
    tokens: int  # of the corpus, by those merges and the loose split
    held_out_tokens: int
    notes: tuple[str, ...] = ()


class Round(NamedTuple):
    """One round of Unigram training."""

    tokens: int  # beyond the alphabet
    likelihoods: tuple[float, ...]  # before each step of EM
    length: int  # of the corpus, in tokens
    held_out_length: int


@dataclass(frozen=True)
class Ranking:
    """The best tokens so far of a model without merges, best first."""

    spellings: Sequence[str] = ()
    counts: Sequence[int] = ()
    scores: Sequence[float] = ()  # for Unigram: the alphabet's, and then these tokens'
    usefulness: Sequence[float] = ()


@dataclass(frozen=True, kw_only=True)
class Learning(Progress):
    """Progress that carries what has been learned since the last."""

    corpus_counts: CorpusCounts | None = None  # given once, before anything else
    merges: tuple[Merge, ...] = ()
    required: bool = False  # No smaller size may leave these merges out.
    ranking: Ranking | None = None
    round: Round | None = None
    savings: tuple[int, ...] = ()  # merge by merge, the tokens that it saved in each language
    transition: Transition | None = None


class Finished(Progress):
    """The last progress of a run that was not stopped."""


@dataclass
class TrainingResult:
    """All that a run has learned, from which a tokenizer of any size up to the one reached can be made."""

    options: Options
    corpus_counts: CorpusCounts = CorpusCounts()
    merges: list[Merge] = field(default_factory=list)
    spellings: list[str] = field(default_factory=list)  # the alphabet, and the merges' results
    ranking: Ranking = Ranking()
    rounds: list[Round] = field(default_factory=list)
    transition: Transition | None = None
    savings: "array[int]" = field(default_factory=lambda: array("q"))  # all those of `Learning`
    required: int = 0  # how many of the first merges every size must keep
    base_size: int = 0  # the size before anything is learned
    ran_to_the_end: bool = False
    recorded_shortfall: str | None = None  # of a run that is read back, which may be a smaller size of itself
    # Each merge's three counts once more, since the charts read them all several times a second.
    _merge_counts: "array[int]" = field(default_factory=lambda: array("q"))

    @classmethod
    def before_any_run(cls, options: Options) -> "TrainingResult":
        """Return an empty result, which is enough to tell whether a format could hold the real one."""
        alphabet = tuple(byte_level.ALPHABET) if options.family.byte_level else ()
        result = cls(options)
        result.start_from(CorpusCounts(alphabet))
        return result

    def start_from(self, corpus_counts: CorpusCounts) -> None:
        """Take in what counting found, which comes before anything is learned."""
        self.corpus_counts = corpus_counts
        self.spellings = list(corpus_counts.alphabet)
        self.base_size = len({*self.spellings, *self.options.reserved} - {""})

    def take(self, progress: Progress) -> None:
        """Take in a run's progress, whether it comes step by step or in batches from another process."""
        if isinstance(progress, Steps):
            for step in progress.steps:
                self.take(step)
        elif isinstance(progress, Learning):
            self._take_learning(progress)
        elif isinstance(progress, Finished):
            self.ran_to_the_end = True

    def _take_learning(self, learning: Learning) -> None:
        if learning.corpus_counts:
            self.start_from(learning.corpus_counts)
        prefix_length = len(definitions.prefix_of(self.options))
        for merge in learning.merges:
            self.spellings.append(self.spellings[merge.left] + self.spellings[merge.right][prefix_length:])
            self._merge_counts.extend((merge.frequency, merge.fired, merge.fired_held_out))
        self.savings.extend(learning.savings)
        self.transition = learning.transition or self.transition
        # The merges go in after their spellings and counts, so that Ctrl-C cannot leave one without them.
        self.merges += learning.merges
        if learning.required:
            self.required += len(learning.merges)
        if learning.ranking:
            self.ranking = learning.ranking
        if learning.round:
            self.rounds.append(learning.round)

    def add_merges(self, merges: Sequence[Merge], spellings: Sequence[str]) -> None:
        """Take in the merges of a run that is read back, with the tokens that they made."""
        self.spellings += spellings
        for merge in merges:
            self._merge_counts.extend((merge.frequency, merge.fired, merge.fired_held_out))
        self.merges += merges

    @property
    def gained(self) -> int:
        """How many tokens have been learned."""
        return len(self.merges) + len(self.ranking.spellings)

    @property
    def smallest_size(self) -> int:
        return self.base_size + self.required

    @property
    def size(self) -> int:
        return self.base_size + self.gained

    @property
    def counts(self) -> Sequence[int]:
        """How often each learned token occurred in training."""
        return self._column(_FREQUENCY) if self.merges else self.ranking.counts

    def _column(self, number: int) -> Sequence[int]:
        return self._merge_counts[number : _COUNTS_PER_MERGE * len(self.merges) : _COUNTS_PER_MERGE]

    def describe(self, rank: int) -> tuple[str, int]:
        """Return a learned token as people read it, and its count."""
        label = definitions.notation_of(self.options).label
        if not self.merges:
            return label(self.ranking.spellings[rank]), self.ranking.counts[rank]
        merge = self.merges[rank]
        if merge.left == NOT_RECORDED:
            return label(self.spellings[len(self.corpus_counts.alphabet) + rank]), merge.frequency
        left = label(self.spellings[merge.left])
        right = label(self.spellings[merge.right])
        return f"{left} + {right}", merge.frequency

    @property
    def shortfall(self) -> str:
        """Why the vocabulary is smaller than was asked for, if it is."""
        if self.recorded_shortfall is not None:
            return self.recorded_shortfall
        options = self.options
        wanted = self.base_size + options.new_merges if options.base else options.vocab_size
        if self.rounds and not self.ran_to_the_end:
            return "Stopped on request, before the pruning was done: these are the most useful tokens so far."
        if self.size >= wanted or options.family.trainer == "none":
            return ""
        stopped = f"Stopped at {self.size:,} of {wanted:,} tokens"
        if not self.ran_to_the_end:
            return f"{stopped}, on request."
        reason = f"no {_CANDIDATE_NOUNS[options.family.trainer]} is left"
        if options.max_token_length:
            reason += " within the longest token"
        if options.min_frequency > 1:
            times = counted(options.min_frequency, "time")
            return f"{stopped}: {reason} that occurs {times}. Add text, or lower the minimum frequency."
        return f"{stopped}: {reason}. Add text to learn more."

    @property
    def notes(self) -> list[str]:
        return list(filter(None, [self.shortfall, *self._counting_notes(self.gained)]))

    def _counting_notes(self, kept: int) -> tuple[str, ...]:
        transition = self._transition_within(kept)
        return (*self.corpus_counts.notes, *(transition.notes if transition else ()))

    def _transition_within(self, kept: int) -> Transition | None:
        """A SuperBPE vocabulary that ends before its transition is ordinary BPE, with the ordinary split."""
        return self.transition if self.transition and kept > self.transition.merges else None

    def _savings_by_merge(self, kept: int) -> NDArray[np.int64]:
        language_count = len(self.corpus_counts.languages)
        merge_count = min(kept, len(self.merges))
        return np.array(self.savings[: merge_count * language_count], np.int64).reshape(-1, language_count)

    def language_costs(self) -> Curve:
        """For parity-aware BPE: return vocabulary sizes, and at each a row of the languages' costs."""
        languages = self.corpus_counts.languages
        if not languages:
            return np.empty(0, int), np.empty((0, 0))
        steps = np.vstack([[each.tokens for each in languages], -self._savings_by_merge(self.gained)])
        return self.base_size + np.arange(len(steps)), costs_of(languages, steps.cumsum(axis=0))

    def particulars(self, size: int | None = None) -> str:
        """Return a sentence on what parity-aware BPE or SuperBPE has done by this size, or nothing."""
        kept = self._kept(size)
        if transition := self._transition_within(kept):
            return f"Merges may cross spaces after the first {self.base_size + transition.merges:,} tokens."
        if self.options.crosses_spaces:
            return "No merge crosses a space at this size, so this is ordinary BPE."
        languages = self.corpus_counts.languages
        if len(languages) < 2:
            return ""
        costs = self.language_costs()[1][kept]
        return (
            f"Of {len(languages)} languages, {languages[costs.argmax()].name} costs most: "
            f"{costs.max() / costs.min() - 1:.1%} more than {languages[costs.argmin()].name}."
        )

    def bytes_per_token(self, *, held_out: bool = False) -> Curve:
        """Return vocabulary sizes, and the figure at each. They are empty if there is no such text."""
        text_size = self.corpus_counts.held_out if held_out else self.corpus_counts.learned_from
        if not text_size.tokens:
            return np.empty(0, int), np.empty(0)
        if self.rounds:
            gained = np.array([each.tokens for each in self.rounds], int)
            lengths = np.array([each.held_out_length if held_out else each.length for each in self.rounds])
        else:
            gained = np.arange(len(self.merges) + 1)
            # Each time that a merge fires, the text gets one token shorter.
            fired = self._column(_FIRED_HELD_OUT if held_out else _FIRED)
            lengths = text_size.tokens - np.append(0, np.cumsum(fired))
            if transition := self._transition_within(self.gained):
                # The loose split changes the length of the text by itself.
                recounted = transition.held_out_tokens if held_out else transition.tokens
                lengths[transition.merges + 1 :] += recounted - lengths[transition.merges]
        return self.base_size + gained, text_size.bytes / lengths

    def compression(self, size: int | None = None) -> str:
        """Return a sentence on the bytes per token at this size, or nothing if they are not known.

        Unigram's figure is known only at the size of each round, and WordPiece's only as merged.
        """
        figures = []
        for held_out, suffix in ((False, " bytes per token"), (True, " on held-out text")):
            sizes, values = self.bytes_per_token(held_out=held_out)
            figures += [f"{value:.2f}{suffix}" for value in values[sizes == (size or self.size)].tolist()]
        if not figures:
            return ""
        caveat = " (as merged; longest match differs a little)" if self.options.family.prefix else ""
        return f"{', '.join(figures)}{caveat}."

    def _kept(self, size: int | None) -> int:
        """Return how many of the learned tokens a vocabulary of this size has."""
        return max(size or self.size, self.smallest_size) - self.base_size

    def definition(self, size: int | None = None) -> Definition:
        """Return the tokenizer at any size up to the one reached. Fewer merges are just an earlier stop."""
        kept = self._kept(size)
        alphabet_size = len(self.corpus_counts.alphabet)
        spellings = [
            *self.spellings[: alphabet_size + min(kept, len(self.merges))],
            *self.ranking.spellings[:kept],
        ]
        pairs = [(spellings[merge.left], spellings[merge.right]) for merge in self.merges[:kept]]
        if self.options.base:
            return definitions.extended(self.options, self.options.base, spellings, pairs)
        definition = definitions.trained(
            self.options, spellings, pairs, self.ranking.scores[: len(spellings)]
        )
        if self._transition_within(kept):
            return replace(definition, pre_tokenizers=self.options.loose_pre_tokenizers)
        return definition

    def checkpoint(self, name: str, size: int | None = None) -> Checkpoint:
        """An extension is an edit of the checkpoint that it extends, so it keeps the configs and the template."""
        definition = self.definition(size)
        if extended := self.options.extend:
            return replace(
                extended, definition=definition, name=name, is_extension=True, merge_counts=(), notices=()
            )
        counts = list(self.counts[: self._kept(size)]) if definition.model.has_merges else []
        return Checkpoint(
            definition, name=name, roles=definitions.roles_of(self.options), merge_counts=counts
        )

    def plan_save(
        self, folder: Path, *, size: int | None = None, format_id: str | None = None
    ) -> Work[SavePlan]:
        """Plan to save the tokenizer together with the record of its run."""
        return plan_save(self.checkpoint(folder.name, size), folder, format_id, self.record(size))

    def record(self, size: int | None = None) -> bytes:
        """Return training.json. It has no dates or paths, so equal runs give equal files."""
        corpus_counts = self.corpus_counts
        kept = self._kept(size)
        fields: dict[str, object] = {
            "version": _RECORD_VERSION,
            "options": self.options.as_json(),
            "vocab_size": self.base_size + kept,
            "notes": self.notes if kept == self.gained else self._counting_notes(kept),
            "files": corpus_counts.files,
            "files_skipped": len(corpus_counts.skipped),
            "source_shares": [source.share for source in corpus_counts.sources],
            "distinct_pieces": corpus_counts.distinct_pieces,
            "learned_from": asdict(corpus_counts.learned_from),
            "held_out": asdict(corpus_counts.held_out),
            "merge_counts": [merge.frequency for merge in self.merges[:kept]],
            "merge_fired": [merge.fired for merge in self.merges[:kept]],
            "merge_fired_held_out": [merge.fired_held_out for merge in self.merges[:kept]],
            "token_counts": self.ranking.counts[:kept],
            "rounds": [each._asdict() for each in self.rounds],
        }
        if corpus_counts.languages:
            fields["languages"] = [each._asdict() for each in corpus_counts.languages]
            fields["language_savings"] = self._savings_by_merge(kept).T.tolist()
        if transition := self._transition_within(kept):
            fields["transition"] = {
                "merges": transition.merges,
                "tokens": transition.tokens,
                "held_out_tokens": transition.held_out_tokens,
            }
        return files.json_bytes(fields, indent=None)
