"""An explanation as plain data and as text."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from inspector.analysis.explaining import what_if, workings
from inspector.analysis.explaining.explanation import Boundary, Explanation
from inspector.display import hex_bytes, text_label
from inspector.engine.arrays import Indices
from inspector.engine.models.bpe.model import Bpe, Merging
from inspector.engine.models.unigram.model import Choosing, Unigram
from inspector.engine.models.wordpiece import Trying
from inspector.engine.trace import Word


class Trace:
    """What each stage did to a text. `as_json` gives all of it as plain data, and `str` as text."""

    def __init__(self, explanation: Explanation) -> None:
        self._explanation = explanation

    @property
    def ids(self) -> Indices:
        return self._explanation.ids

    @property
    def boundaries(self) -> list[Boundary]:
        """Why each token ends where the next begins."""
        return self._explanation.boundaries

    def _working_as_json(self, word: Word) -> dict[str, Any]:
        model, working, text = self._explanation.pipeline.model, word.working, word.part.text
        if isinstance(model, Bpe) and isinstance(working, Merging):
            merges = [
                {"rank": rule + 1, "place": place, "merge": self._explanation.rule_text(rule)}
                for rule, place in working.steps
            ]
            return {
                "symbols": [symbol for symbol, _, _ in working.symbols],
                "merges": merges,
                "whole": working.whole,
            }
        if isinstance(working, Trying):
            return {"tries": [{"text": text[start:end], "id": found} for start, end, found in working.tries]}
        if isinstance(model, Unigram) and isinstance(working, Choosing):
            edges = [
                {"id": i if i >= 0 else None, "start": a, "end": b, "score": model.scores[i]}
                for i, a, b in working.edges
            ]
            paths = workings.best_paths(model.scores, working, 4)
            return {
                "lattice": edges,
                "paths": [
                    {"score": total, "tokens": [text[a:b] for _, a, b in path]} for total, path in paths
                ],
            }
        return {}

    def as_json(self) -> dict[str, Any]:
        vocabulary, spans = (
            self._explanation.pipeline.vocabulary,
            self._explanation.record.encoding.spans.tolist(),
        )
        tokens = [
            {
                "id": token_id,
                "label": vocabulary.label(token_id),
                "bytes": hex_bytes(vocabulary.bytes_of(token_id)),
            }
            | {
                "span": spans[index],
                "shortcut": self._explanation.shortcut(self._explanation.word_of(index), token_id),
            }
            | {"look_alikes": what_if.look_alikes(vocabulary, token_id)}
            for index, token_id in enumerate(self.ids.tolist())
        ]
        return {
            "version": 1,
            "ids": self.ids.tolist(),
            "stages": [
                {"stage": stage, "pieces": [part.text for part in parts]}
                for stage, parts in self._explanation.record.steps
            ],
            "words": [
                {"text": word.text, "ids": [t[0] for t in word.working.tokens], **self._working_as_json(word)}
                for word in self._explanation.words
            ],
            "tokens": tokens,
            "healing": asdict(healed)
            if (healed := what_if.healing(vocabulary, self._explanation.record.encoding))
            else None,
            "boundaries": [
                {key: value for key, value in vars(each).items() if value is not None}
                for each in self.boundaries
            ],
        }

    def _lines(self) -> Iterator[str]:
        facts = self.as_json()
        for stage in facts["stages"]:
            yield f"{stage['stage']}: {' | '.join(map(text_label, stage['pieces']))}"
        for word, known in zip(self._explanation.words, facts["words"], strict=True):
            yield f"\n{text_label(word.text)}"
            yield from (f"  merge {step['merge']}" for step in known.get("merges", []))
            yield from (
                f"  try {text_label(step['text'])}: {'no' if step['id'] is None else 'yes'}"
                for step in known.get("tries", [])
            )
            yield from (
                f"  path {' '.join(map(text_label, path['tokens']))}: {path['score']:.2f}"
                for path in known.get("paths", [])
            )
            for index in word.tokens:
                token = facts["tokens"][index]
                yield f"  → {token['label']}  ID {token['id']}  [{token['bytes']}]  {token['shortcut']}".rstrip()
                yield from (f"    | {each.reason}" for each in self.boundaries[index : index + 1])
        if healed := facts["healing"]:
            longer = " ".join(map(self._explanation.pipeline.vocabulary.label, healed["longer"][:10]))
            yield (
                f"\nLonger tokens extend the last one: {longer}. To heal a prompt, "
                f"end it at character {healed['prompt_end']:,}."
            )

    def __str__(self) -> str:
        return "\n".join(self._lines())
