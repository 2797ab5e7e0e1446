"""Options that will have no effect, or not the one that a user may expect. None of these stops a run."""

from collections.abc import Iterator

from inspector.corpus.reading import Corpus
from inspector.training.options import Options

LIKELIHOOD_COST = (
    "1.4 bytes a token against 3.2 by frequency, with 16,000 tokens on the 10 MB benchmark corpus"
)
_USUAL = Options()
_TITLES = {
    "split": "split",
    "vocab_size": "vocabulary size",
    "new_merges": "number of new merges",
    "wordpiece_score": "WordPiece score",
    "min_frequency": "minimum frequency",
    "max_token_length": "longest token",
    "coverage": "character coverage",
    "characters": "list of characters",
    "scripts": "list of scripts",
    "temperature": "temperature",
    "held_out": "held-out share",
    "ratios": "list of target ratios",
    "global_merges": "number of global merges",
    "parity_window": "moving window",
    "transition": "transition",
    "max_words": "number of words in a token",
}
_ONE_SOURCE = "there is only one source. Name several, or make each file or subfolder a source"
_BALANCED = "parity-aware BPE balances the languages by their costs"


def about(corpus: Corpus, options: Options, *, split_was_given: bool = False) -> Iterator[str]:
    """Yield the warnings that need no look at the text. `split_was_given` says that even the usual one was chosen."""
    for names, reason in _without_effect(corpus, options):
        for name in names:
            if getattr(options, name) != getattr(_USUAL, name) or (name == "split" and split_was_given):
                yield f"The {_TITLES[name]} has no effect: {reason}."
    if any(weight != 1 for weight in corpus.weights) and (reason := _why_unweighted(corpus, options)):
        yield f"Weights have no effect: {reason}."
    if corpus.parallel and not options.balances_languages:
        yield "The parallel text has no effect: only parity-aware BPE uses it."
    if options.balances_languages and not (corpus.parallel or options.ratios):
        yield (
            "With no parallel text and no target ratios, a language's cost is all the tokens of its source. "
            "That is fair only if the sources are translations of one text."
        )
    if options.family.trainer == "words" and (options.held_out or corpus.held_out):
        yield "The held-out text is left out but not measured: the baseline of words has no curve."
    if options.model == "wordpiece" and options.wordpiece_score == "likelihood":
        yield (
            f"Merging by likelihood compresses far worse than by frequency: {LIKELIHOOD_COST}. "
            "It favours pairs of rare symbols, so common words are merged late. "
            "Hugging Face's trainer goes by frequency."
        )


def _why_unweighted(corpus: Corpus, options: Options) -> str:
    if options.balances_languages:
        return _BALANCED
    if options.model == "byte":
        return "the baseline of bytes learns nothing"
    return _ONE_SOURCE if len(corpus.names) == 1 else ""


def _without_effect(corpus: Corpus, options: Options) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield the names of options that this run does not use, with the reason."""
    if options.extend:
        yield ("split",), "an extended tokenizer keeps its own"
        yield ("vocab_size",), "an extended tokenizer grows by the number of new merges"
    else:
        yield ("new_merges",), "no tokenizer is being extended"
    if options.model != "wordpiece":
        yield ("wordpiece_score",), "the model is not WordPiece"
    if options.family.trainer == "none":
        yield ("min_frequency", "max_token_length"), "this baseline joins nothing"
    if options.model == "byte":
        yield ("vocab_size", "coverage", "characters", "scripts"), "the baseline of bytes learns nothing"
    if options.model == "word" and not (options.characters or options.scripts):
        yield ("coverage",), "the baseline of words has characters only if some are listed"
    if reason := _why_unweighted(corpus, options):
        yield ("temperature",), reason
    if corpus.held_out:
        yield ("held_out",), "the held-out files take its place"
    if not options.balances_languages:
        yield ("ratios", "global_merges", "parity_window"), "only parity-aware BPE uses it"
    elif corpus.parallel:
        yield ("ratios",), "the parallel text takes its place"
    if not options.crosses_spaces:
        yield ("transition", "max_words"), "only SuperBPE uses it"
