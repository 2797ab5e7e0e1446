"""One pass over a corpus: its pieces counted and weighed by source, with the held-out text apart."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace

from inspector.corpus.finding import Listing, Skipped, find_files
from inspector.corpus.opening import check_fallback
from inspector.corpus.reading import Corpus
from inspector.display import counted
from inspector.errors import InspectorError
from inspector.progress import Progress, Work
from inspector.training.counts import held_out, sources
from inspector.training.counts.counting import PieceCounter, PieceCounts
from inspector.training.counts.shard_counts import CountingJob, count_shards
from inspector.training.options import Options, SplitterStages
from inspector.training.result import SourceSample

PREPARING = "Indexing"
_MIN_HELD_OUT_BYTES = 200  # A curve from less would be noise.


class SourceCounter:
    """The running piece counts of a corpus, with the size and a sample of each of its sources.

    Sources share one counter unless they are weighted, or are languages. With a counter each, a piece that
    occurs in several of them takes memory in every one.
    """

    def __init__(
        self, corpus: Corpus, options: Options, stages: SplitterStages, executor: Executor | None
    ) -> None:
        source_count = len(corpus.names)
        self._corpus = corpus
        self._options = options
        self._stages = stages
        self._executor = executor
        self._temperature = 1 if options.balances_languages else options.temperature
        self._weighted = source_count > 1 and (self._temperature != 1 or len(set(corpus.weights)) > 1)
        self._apart = self._weighted or options.balances_languages
        counter_count = max(source_count, 1) if self._apart else 1
        self._memory_mb = max(options.memory_mb // counter_count, 1) if options.memory_mb else None
        self.own = [PieceCounter(self._memory_mb) for _ in range(counter_count)]
        self._held = [PieceCounter() for _ in range(counter_count)]
        self._held_files: PieceCounts | None = None  # of the user's own held-out files
        self._sizes = [0] * source_count
        self._samplers = [sources.Sampler() for _ in range(source_count)]
        self.files_read = 0
        self.held_files_in_corpus = 0
        self.fields: set[str] = set()  # that the text was taken from
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []

    def count(self, listing: Listing, held_share: float) -> Work[None]:
        """Count the corpus's own files and texts."""
        # SuperBPE reads twice. With the same blocks both times, the same text is held out.
        cut_by = self._options.loose_splitter_stages if self._options.crosses_spaces else self._stages
        job = CountingJob(
            corpus=self._corpus,
            stages=self._stages,
            cut_by=cut_by,
            held_share=held_share,
            delimiter=self._options.delimiter,
            keeps_sources_apart=self._apart,
            memory_mb=self._memory_mb,
        )
        counts = yield from count_shards(job, listing, self._executor)
        self.own = [counts.own.get(number, empty) for number, empty in enumerate(self.own)]
        self._held = [counts.held.get(number, empty) for number, empty in enumerate(self._held)]
        self._sizes = [counts.sizes[source] for source in range(len(self._sizes))]
        self._samplers = [counts.samplers.get(source, empty) for source, empty in enumerate(self._samplers)]
        self.files_read = counts.files_read
        self.fields |= counts.fields
        self.skipped += counts.skipped
        if held_share:
            self._take_back_a_tiny_share()

    def count_others(self, paths: Sequence[str], what: str) -> Work[PieceCounts]:
        """Count files that are not learned from, such as held-out ones. They are read as the corpus is."""
        corpus = replace(self._corpus, sources=tuple(paths), texts=(), weights=())
        options = replace(self._options, temperature=1, memory_mb=None)
        other = SourceCounter(corpus, options, self._stages, self._executor)
        yield from other.count((yield from find_files(paths)), held_share=0)
        self.skipped += other.skipped
        counts, _ = other.totals()
        if not len(counts.pieces):
            raise InspectorError(
                f"{', '.join(paths[:3])} has no text to serve as {what}.{first_skipped(other.skipped)} "
                "Choose other files."
            )
        return counts

    def count_held_out_files(self) -> Work[None]:
        self._held_files = yield from self.count_others(self._corpus.held_out, "held-out text")

    def _take_back_a_tiny_share(self) -> None:
        if sum(counter.total().text_bytes for counter in self._held) >= _MIN_HELD_OUT_BYTES:
            return
        for own, held in zip(self.own, self._held, strict=True):
            own.add(held.total())
        self._held = [PieceCounter() for _ in self._held]
        self.notes.append(
            f"Nothing was held out: that share of this text is under {_MIN_HELD_OUT_BYTES} bytes."
        )

    def totals(self) -> tuple[PieceCounts, PieceCounts]:
        """Return the weighted counts of the text that is learned from, and of the held-out text."""
        return self._total(self.own), self._held_files or self._total(self._held)

    def samples(self) -> tuple[SourceSample, ...]:
        """Return a sample of each source, without the delimiter, which the tokenizer will never see."""
        delimiter = self._options.delimiter.strip()
        texts = (sampler.text.replace(delimiter, "") for sampler in self._samplers)
        return tuple(map(SourceSample, self._corpus.names, self._shares, texts))

    def budget_notes(self, kept: PieceCounts) -> Iterator[str]:
        if pieces := sum(counter.dropped_pieces for counter in self.own):
            occurrences = sum(counter.dropped_occurrences for counter in self.own)
            share = occurrences / (occurrences + int(kept.counts.sum()))
            yield (
                f"To stay within the memory budget, {counted(pieces, 'rare piece')} were dropped: "
                f"{share:.2%} of all occurrences. Counts and bytes per token are estimates."
            )

    @property
    def _shares(self) -> list[float]:
        return sources.shares(self._sizes, self._corpus.weights, self._temperature)

    def _total(self, counters: list[PieceCounter]) -> PieceCounts:
        if not self._apart:
            return counters[0].total()
        if not self._weighted:  # Each language keeps its own pieces.
            return PieceCounts.end_to_end([counter.total() for counter in counters])
        repeats = zip(counters, sources.repeats(self._sizes, self._shares), strict=True)
        return PieceCounts.summed([sources.repeated(counter.total(), times) for counter, times in repeats])


def read_corpus(
    corpus: Corpus, options: Options, stages: SplitterStages, executor: Executor | None
) -> Work[SourceCounter]:
    """Count the pieces that these stages cut. The blocks are counted on the executor, or else on threads."""
    check_fallback(corpus.encoding)
    sources.check_weights(corpus.weights, len(corpus.names))
    listing = yield from find_files(corpus.sources)
    counter = SourceCounter(corpus, options, stages, executor)
    if corpus.held_out:
        yield from counter.count_held_out_files()
        counter.held_files_in_corpus = held_out.leave_out(listing, (yield from find_files(corpus.held_out)))
    yield from counter.count(listing, held_share=0 if corpus.held_out else options.held_out)
    yield Progress(PREPARING, 0, 0)
    return counter


def first_skipped(skipped: Sequence[Skipped]) -> str:
    return "".join(f" {path} was skipped: {reason}." for path, reason in skipped[:3])
