"""The simplest tokenizers, which need no training beyond a look at the text."""

from collections.abc import Sequence
from dataclasses import replace

from inspector import limits
from inspector.analysis.comparing.trade_off import Cost, costs
from inspector.engine.definition import Definition
from inspector.engine.pipeline import Pipeline
from inspector.progress import Progress, Work

TITLES = {"byte": "Bytes", "character": "Characters", "word": "Words"}


def fitted(kind: str, text: str) -> Definition:
    """Return a baseline whose vocabulary has every character, or every word, of this text."""
    from inspector.corpus.reading import Corpus
    from inspector.training import run  # slow to import, and seldom needed here
    from inspector.training.options import Options, usual_split

    options = Options(kind, limits.VOCABULARY_TOKENS, 1, split=usual_split(kind))
    texts = () if kind == "byte" else (text if text.strip() else "a",)
    notice = (
        "" if kind == "byte" else f"This baseline knows only the {kind}s of the text that it was fitted to."
    )
    return replace(run.train(Corpus(texts=texts), options).definition(TITLES[kind]), notice=notice)


def beside(pipelines: Sequence[Pipeline], text: str, *, parse_special: bool = True) -> Work[list[Cost]]:
    """Return what these tokenizers cost on a text, and then what each baseline does."""
    simple: list[Pipeline] = []
    for kind in TITLES:
        yield Progress("Fitting the baselines", len(simple), len(TITLES))
        simple.append(Pipeline(replace(fitted(kind, text), name=f"{TITLES[kind]} (baseline)")))
    return (yield from costs([*pipelines, *simple], text, parse_special=parse_special))
