"""How the model arrived at the selected token's word, and why its boundaries are where they are."""

import html
from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from inspector.analysis.explaining import workings
from inspector.analysis.explaining.workings import Frame
from inspector.display import counted, shortened, text_label
from inspector.engine.models.base import Token
from inspector.engine.models.bpe.model import Bpe, Merging
from inspector.engine.models.unigram.model import Choosing, Unigram
from inspector.engine.models.wordpiece import Trying
from inspector.gui.controls import basics
from inspector.gui.controls.stepper import Stepper
from inspector.gui.pages.inspect.focus import Focus
from inspector.gui.session import Session
from inspector.gui.tokens.ladder import Cell, Ladder, Rung
from inspector.gui.tokens.links import linked_label, with_merge_links

_MOST_RUNGS, _MOST_SYMBOLS, _MOST_LOSERS = 14, 200, 4
_SHORTCUTS = {
    "special token": "It is a special token: the text is matched whole, and the model never sees it.",
    "added token": "It is an added token: the text is matched whole, and the model never sees it.",
    "unknown": "The vocabulary cannot spell this text, so the unknown token stands in for it.",
    "byte fallback": "The vocabulary lacks this character, so it falls back to one token for each of its bytes.",
    "whole-piece match": "The whole piece is a token, so merging is skipped. Below is what merging would do.",
}


def _packed(edges: Sequence[Token]) -> list[list[Token]]:
    """Put edges into as few rows as leaves none overlapping, shortest first."""
    rows: list[list[Token]] = []
    for edge in sorted(edges, key=lambda edge: (edge[2] - edge[1], edge[1])):
        row = next(
            (row for row in rows if all(other[2] <= edge[1] or other[1] >= edge[2] for other in row)), None
        )
        if row is None:
            rows.append(row := [])
        row.append(edge)
    return rows


class Why(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._frames, self._first_shown = session, list[Frame](), 0
        self._focus: Focus | None = None
        self.title, self.intro = basics.label(role="title", wrap=True), basics.label(role="muted", wrap=True)
        self.ladder, self.stepper, self.caption = (
            Ladder("The model's working"),
            Stepper(),
            linked_label(session),
        )
        self.boundary_title, self.boundaries = (
            basics.label("Why the boundaries?", "title"),
            linked_label(session),
        )
        basics.column(
            self,
            self.title,
            self.intro,
            self.ladder,
            self.stepper,
            self.caption,
            self.boundary_title,
            self.boundaries,
            spacing=5,
        )
        self.stepper.moved.connect(self._show_step)
        self.ladder.clicked.connect(lambda row: self.stepper.go_to(self._first_shown + row))

    def show_focus(self, focus: Focus | None) -> None:
        self._focus, self._frames = focus, []
        self.setVisible(focus is not None)
        if focus is None:
            return
        word, model = focus.word, focus.pipeline.model
        self.title.setText(
            f"Why “{shortened(text_label(word.text), 30)}” is {counted(len(word.tokens), 'token')}"
        )
        self.ladder.show_rungs([])
        self.caption.clear()
        intro = ""
        if len(word.text) > _MOST_SYMBOLS:
            intro = "This piece is too long to draw."
        elif isinstance(model, Bpe) and isinstance(word.working, Merging):
            self._frames = list(workings.frames(model.table, word.working))
            intro = "Of all merges that fit, the lowest rank always goes first." * (len(self._frames) > 1)
            self.stepper.reset(len(self._frames) - 1, len(self._frames) - 1)
        elif isinstance(word.working, Trying):
            intro = "WordPiece tries the longest stretch first, and shortens it until it is a token."
            self._show_tries(word.part.text, word.working)
        elif isinstance(model, Unigram) and isinstance(word.working, Choosing):
            intro = "Every token that fits, with its score. The path whose scores add up highest wins."
            self._show_lattice(word.part.text, model, word.working)
        self.intro.setText(
            _SHORTCUTS.get(focus.explanation.shortcut(word, int(focus.explanation.ids[focus.current])), intro)
        )
        self._show_boundaries(focus)
        for widget, shown in (
            (self.stepper, len(self._frames) > 1),
            (self.ladder, self.ladder.rungs),
            (self.intro, self.intro.text()),
            (self.caption, self.caption.text()),
        ):
            widget.setVisible(bool(shown))

    def _show_step(self) -> None:
        if not (self._focus and self._frames):
            return
        step, label = self.stepper.step, self._focus.pipeline.vocabulary.label
        self._first_shown = max(min(step - _MOST_RUNGS // 2, len(self._frames) - _MOST_RUNGS), 0)
        rungs = []
        for number, frame in list(enumerate(self._frames))[self._first_shown :][:_MOST_RUNGS]:
            cells = [
                Cell(label(i), start, end, bool(frame.made and frame.made.place == start))
                for i, start, end in frame.cells
            ]
            note, link = (
                (f"#{frame.made.rule + 1}", partial(self._session.merge_requested.emit, frame.made.rule))
                if frame.made
                else ("start", None)
            )
            rungs.append(Rung(cells, note, link, number > step))
        self.ladder.show_rungs(rungs)
        self.caption.setText(self._step_caption(self._focus, self._frames[step]))

    def _step_caption(self, focus: Focus, frame: Frame) -> str:
        describe, lost = focus.explanation.rule_text, [each.rule for each in frame.lost[:_MOST_LOSERS]]
        text = f"It starts as {counted(len(frame.cells), 'base symbol')}."
        if frame.made:
            text = f"Merge {describe(frame.made.rule)} " + (
                f"beats {', '.join(map(describe, lost))}." if lost else "is the only one that fits."
            )
        if frame is self._frames[-1] and len(frame.cells) > 1:
            text += " It stops here: no rule joins any two of these."
        return with_merge_links(text, frame.made.rule if frame.made else None, *lost)

    def _show_tries(self, text: str, trying: Trying) -> None:
        """A long run of misses is shown by its first and its last."""
        rungs = []
        for number, (start, end, found) in enumerate(trying.tries):
            near = [each[2] is not None for each in trying.tries[max(number - 1, 0) : number + 3]]
            if (
                len(trying.tries) <= _MOST_RUNGS
                or number == 0
                or any(near)
                or number == len(trying.tries) - 1
            ):
                cell = Cell(text_label(text[start:end]), start, end, found is not None)
                rungs.append(
                    Rung(
                        [cell],
                        "no" if found is None else str(found),
                        None if found is None else partial(self._session.token_requested.emit, found),
                    )
                )
        self.ladder.show_rungs(rungs[: 3 * _MOST_RUNGS])

    def _show_lattice(self, text: str, model: Unigram, choosing: Choosing) -> None:
        first = choosing.path[0][1]

        def cells(edges: Sequence[Token]) -> list[Cell]:
            return [
                Cell(
                    text_label(text[a:b]),
                    a - first,
                    b - first,
                    (i, a, b) in choosing.path,
                    f"{model.scores[i]:.1f}",
                )
                for i, a, b in edges
            ]

        self.ladder.show_rungs([Rung(cells(row)) for row in _packed(choosing.edges)[:_MOST_RUNGS]])
        best = workings.ScoredPath(
            sum(model.scores[token[0]] for token in choosing.path), tuple(choosing.path)
        )
        others = [
            path for path in workings.best_paths(model.scores, choosing, 4) if path.tokens != best.tokens
        ][:3]
        lines = [
            f"{total:.2f} &nbsp; {html.escape(' | '.join(text_label(text[a:b]) for _, a, b in path))}"
            for total, path in (best, *others)
        ]
        self.caption.setText("<br>".join([f"<b>{lines[0]}</b> (best)", *lines[1:]]))

    def _show_boundaries(self, focus: Focus) -> None:
        explanation, lines = focus.explanation, []
        for index in range(max(focus.current - 1, 0), min(focus.current + 1, len(explanation.ids) - 1)):
            names = (
                html.escape(shortened(focus.pipeline.vocabulary.label(int(i)), 16))
                for i in explanation.ids[index : index + 2]
            )
            boundary = explanation.boundary(index)
            lines.append(
                f"<b>{'&lrm; | '.join(names)}&lrm;</b> "
                f"&nbsp;{with_merge_links(boundary.reason, boundary.rule, boundary.taken_by)}"
            )
        self.boundaries.setText("".join(f'<p style="margin:0 0 4px">{line}</p>' for line in lines))
        self.boundary_title.setVisible(bool(lines))
