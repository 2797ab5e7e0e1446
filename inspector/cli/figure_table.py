"""The table of figures that `audit` and `compare --corpus` both print."""

from collections.abc import Sequence

from inspector.analysis.auditing.figures import Figures
from inspector.analysis.auditing.measures import Measure
from inspector.cli import terminal
from inspector.display import harmless


def print_figures(figures: Figures, measures: Sequence[Measure], base: int) -> None:
    """Print each row, and if there are several, their mean, their worst and their inequality."""
    lanes = list(enumerate(figures.names))
    has_several = len(figures.rows) > 1
    table = [["Row", "Tokenizer", *(measure.title for measure in measures)]]
    for number, row in enumerate(figures.rows):
        for lane, name in lanes:
            table.append([row.name, name, *(figures.text(each, number, lane, base) for each in measures)])
    if has_several:
        for title, across in (("Mean", figures.mean), ("Worst", figures.worst)):
            for lane, name in lanes:
                table.append([title, name, *(each.text(across(each, lane, base)) for each in measures)])
    terminal.print_table(table, texts=2)
    if has_several:
        for lane, name in lanes:
            of_tokens = f"{figures.gini(lane):.3f} of tokens"
            print(
                harmless(
                    f"Gini with {name}: {of_tokens}, {figures.gini_per_byte(lane):.3f} of tokens per byte."
                )
            )
    for note in figures.notes():
        print(harmless(note))
