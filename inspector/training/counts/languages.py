"""The languages of a parity-aware run: one for each source, with the text that its cost is measured on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from inspector.corpus.reading import Corpus
from inspector.display import counted, quoted
from inspector.errors import InspectorError
from inspector.training.counts import sources
from inspector.training.counts.counting import PieceCounts
from inspector.training.merges.parity import Language, LanguageWords
from inspector.training.options import Options


def name_of(source: str) -> str:
    """Return a source's name without its folder and endings.

    >>> name_of("corpus/hin.jsonl.gz"), name_of("corpus/tha/**/*.txt")
    ('hin', 'tha')
    """
    plain = [part for part in Path(source).parts if not any(mark in part for mark in "*?[")]
    return (plain[-1].partition(".")[0] if plain else "") or Path(source).name or "text"


def by_language(corpus: Corpus, options: Options) -> Corpus:
    """Return the corpus as the run will read it. For parity, a lone folder stands for the languages in it."""
    if not options.balances_languages:
        return corpus
    corpus = replace(corpus, weights=())
    if len(corpus.names) == 1:
        corpus = sources.each_as_source(corpus)
    if options.ratios and len(options.ratios) != len(corpus.names):
        raise InspectorError(
            f"There are {counted(len(corpus.names), 'language')} and {counted(len(options.ratios), 'ratio')}. "
            "Give one ratio for each source, in order."
        )
    return replace(corpus, parallel=_parallel_in_order(corpus.parallel, corpus.names))


def _parallel_in_order(parallel: Sequence[str], languages: Sequence[str]) -> tuple[str, ...]:
    """Pair the parallel texts with the languages by name, or else in the order in which they were given."""
    if not parallel:
        return ()
    given_in_order = len(parallel) == len(languages)
    entries = (
        parallel if given_in_order else [entry for path in parallel for entry in sources.entries_of(path)]
    )
    by_name = {name_of(entry): entry for entry in entries}
    names = [name_of(language) for language in languages]
    if len(set(names)) == len(names) and len(by_name) == len(entries) and by_name.keys() >= set(names):
        return tuple(by_name[name] for name in names)
    if given_in_order:
        return tuple(parallel)
    unmatched = next((name for name in names if name not in by_name), names[0])
    raise InspectorError(
        f"It is not clear which parallel text is that of {quoted(unmatched)}. Give one for each of the "
        f"{counted(len(names), 'source')} in order, or a folder whose files are named as the sources are."
    )


def lay_out(
    names: Sequence[str],
    by_source: Sequence[PieceCounts],
    held: PieceCounts,
    parallel: Sequence[PieceCounts],
    options: Options,
) -> tuple[tuple[Language, ...], LanguageWords, PieceCounts]:
    """Return the languages, how the run's words belong to them, and the words that are not learned from.

    The words are each source's own, then the held-out ones, and then those of each source's parallel text.
    A source without text is no language.
    """
    with_text = [source for source, counts in enumerate(by_source) if len(counts.pieces)]
    own = [by_source[source] for source in with_text]
    translations = [parallel[source] for source in with_text] if parallel else []
    short_names = [name_of(names[source]) for source in with_text]
    found = []
    for source, name, measured in zip(with_text, short_names, translations or own, strict=True):
        _, byte_counts, _ = measured.pieces.raw_bytes()
        found.append(
            Language(
                name=name if short_names.count(name) == 1 else f"{name} ({source + 1})",
                tokens=int(np.dot(measured.counts, byte_counts)),
                ratio=options.ratios[source] if options.ratios and not parallel else None,
            )
        )

    def uncounted(part: PieceCounts) -> PieceCounts:
        return replace(part, counts=np.zeros_like(part.counts))

    # No cost is measured on the held-out words, so any language will do for them.
    owners = [*range(len(own)), 0, *range(len(translations))]
    parts = [*(map(uncounted, own) if parallel else own), uncounted(held), *translations]
    words = LanguageWords(
        languages=np.repeat(owners, [len(part.pieces) for part in parts]),
        measured_counts=np.concatenate([part.counts for part in parts]),
    )
    return tuple(found), words, PieceCounts.end_to_end([held, *map(uncounted, translations)])
