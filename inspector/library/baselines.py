"""The simplest tokenizers, which need no training beyond a look at the text."""

from collections.abc import Sequence
from dataclasses import replace

from inspector import limits
from inspector.analysis.comparing.trade_off import Cost, costs
from inspector.checkpoint.whole import Checkpoint
from inspector.progress import Progress, Work

TITLES = {"byte": "Bytes", "character": "Characters", "word": "Words"}


def fitted(kind: str, text: str) -> Checkpoint:
    """Return a baseline whose vocabulary has every character, or every word, of this text."""
    from inspector.corpus.reading import Corpus
    from inspector.training import run  # slow to import, and seldom needed here
    from inspector.training.options import Options, usual_split

    options = Options(
        model=kind, vocab_size=limits.VOCABULARY_TOKENS, min_frequency=1, split=usual_split(kind)
    )
    if kind == "byte":
        return run.train(Corpus(), options).checkpoint(TITLES[kind])
    corpus = Corpus(texts=(text if text.strip() else "a",))
    notice = f"This baseline knows only the {kind}s of the text that it was fitted to."
    return replace(run.train(corpus, options).checkpoint(TITLES[kind]), notices=(notice,))


def beside(checkpoints: Sequence[Checkpoint], text: str, *, parse_special: bool = True) -> Work[list[Cost]]:
    """Return what these tokenizers cost on a text, and then what each baseline does."""
    simple: list[Checkpoint] = []
    for kind in TITLES:
        yield Progress("Fitting the baselines", len(simple), len(TITLES))
        simple.append(replace(fitted(kind, text), name=f"{TITLES[kind]} (baseline)"))
    return (yield from costs([*checkpoints, *simple], text, parse_special=parse_special))
