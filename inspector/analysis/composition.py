"""What a vocabulary is made of: how many of its tokens are in each script, and of each length."""

from collections import Counter
from dataclasses import dataclass

from inspector.analysis.plots import Axis, Kind, Panel, Plot, Series
from inspector.engine.arrays import indices
from inspector.engine.text.scripts import token_script
from inspector.engine.vocabulary import Vocabulary
from inspector.progress import Progress, Work

LONGEST = 20  # Longer tokens are counted with those of this length.
NO_SCRIPT = "Digits, signs, spaces"
_MAX_PLOTTED_SCRIPTS = 15
_TOKENS_PER_STEP = 2000


@dataclass(frozen=True)
class Composition:
    """Counts of tokens, each under the name of its bar."""

    by_script: dict[str, int]  # the commonest first
    by_length: dict[str, int]  # in bytes, from the shortest. Special and added tokens are left out.

    def top_scripts(self, most: int) -> dict[str, int]:
        """Return at most this many counts. The last stands for all the rest."""
        counts = list(self.by_script.items())
        if len(counts) <= most:
            return self.by_script
        rest = [count for _, count in counts[most - 1 :]]
        return dict(counts[: most - 1]) | {f"{len(rest)} others": sum(rest)}

    def script_plot(self, name: str) -> Plot:
        return _bars(f"{name}: tokens by script", self.top_scripts(_MAX_PLOTTED_SCRIPTS))

    def length_plot(self, name: str) -> Plot:
        return _bars(
            f"{name}: tokens by length in bytes", self.by_length, "Without special and added tokens."
        )


def _bars(title: str, counts: dict[str, int], caption: str = "") -> Plot:
    series = Series("", indices(list(range(len(counts)))), indices(list(counts.values())))
    panel = Panel(series=[series], kind=Kind.BARS, y=Axis("Tokens", format=",.0f"), categories=list(counts))
    return Plot(title, [panel], caption)


def script_group(vocabulary: Vocabulary, token_id: int) -> str:
    """Return the one name under which a token is counted."""
    if token_id in vocabulary.added:
        return "Special and added"
    data = vocabulary.all_bytes[token_id]
    try:
        data.decode()
    except UnicodeDecodeError:
        return "Partial characters"
    script = token_script(data)
    if script in ("Common", ""):
        return NO_SCRIPT
    return "Mixed scripts" if "+" in script else script


def composition_of(vocabulary: Vocabulary) -> Work[Composition]:
    scripts: Counter[str] = Counter()
    lengths: Counter[int] = Counter()
    for done, token_id in enumerate(vocabulary.ids.tolist()):
        if done % _TOKENS_PER_STEP == 0:
            yield Progress("Counting the vocabulary", done, len(vocabulary), "tokens")
        scripts[script_group(vocabulary, token_id)] += 1
        if token_id not in vocabulary.added:
            lengths[min(len(vocabulary.all_bytes[token_id]), LONGEST)] += 1
    return Composition(
        by_script=dict(scripts.most_common()),
        by_length={
            f"{length}+" if length == LONGEST else str(length): lengths[length]
            for length in range(min(lengths, default=1), max(lengths, default=0) + 1)
        },
    )
