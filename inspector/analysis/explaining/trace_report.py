"""An explanation as plain data and as text."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from inspector.analysis.explaining import what_if
from inspector.analysis.explaining.explanation import Explanation
from inspector.analysis.explaining.reasons import Boundary
from inspector.display import hex_bytes, text_label
from inspector.engine.arrays import Indices
from inspector.engine.trace import Word

_MAX_LONGER_TOKENS = 10  # that the text names when it suggests healing


class Trace:
    """What each stage did to a text. `as_json` gives all of it as plain data, and `str` as text."""

    def __init__(self, explanation: Explanation) -> None:
        self._explanation = explanation
        self._vocabulary = explanation.pipeline.vocabulary

    @property
    def ids(self) -> Indices:
        return self._explanation.ids

    @property
    def boundaries(self) -> list[Boundary]:
        """Why each token ends where the next begins."""
        return self._explanation.boundaries

    def as_json(self) -> dict[str, Any]:
        record = self._explanation.record
        healing = what_if.healing(self._vocabulary, record.encoding)
        return {
            "version": 1,
            "ids": self.ids.tolist(),
            "stages": [
                {"stage": stage, "pieces": [part.text for part in parts]} for stage, parts in record.steps
            ],
            "words": [self._word_as_json(word) for word in self._explanation.words],
            "tokens": [self._token_as_json(index) for index in range(len(self.ids))],
            "healing": asdict(healing) if healing else None,
            "boundaries": [_boundary_as_json(boundary) for boundary in self.boundaries],
        }

    def _word_as_json(self, word: Word) -> dict[str, Any]:
        return {
            "text": word.text,
            "ids": [token_id for token_id, _, _ in word.working.tokens],
            **self._explanation.explainer_of(word).as_json(word),
        }

    def _token_as_json(self, index: int) -> dict[str, Any]:
        token_id = int(self.ids[index])
        shortcut = self._explanation.shortcut(index)
        return {
            "id": token_id,
            "label": self._vocabulary.label(token_id),
            "bytes": hex_bytes(self._vocabulary.bytes_of(token_id)),
            "span": self._explanation.record.encoding.spans[index].tolist(),
            "shortcut": shortcut.name if shortcut else "",
            "look_alikes": what_if.look_alikes(self._vocabulary, token_id),
        }

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        report = self.as_json()
        for stage in report["stages"]:
            yield f"{stage['stage']}: {' | '.join(map(text_label, stage['pieces']))}"
        for word, entry in zip(self._explanation.words, report["words"], strict=True):
            yield f"\n{text_label(word.text)}"
            for line in self._explanation.explainer_of(word).text_lines(entry):
                yield f"  {line}"
            for index in word.tokens:
                token = report["tokens"][index]
                yield f"  → {token['label']}  ID {token['id']}  [{token['bytes']}]  {token['shortcut']}".rstrip()
                if index < len(self.boundaries):
                    yield f"    | {self.boundaries[index].reason}"
        if healing := report["healing"]:
            longer = " ".join(map(self._vocabulary.label, healing["longer"][:_MAX_LONGER_TOKENS]))
            yield (
                f"\nLonger tokens extend the last one: {longer}. To heal a prompt, "
                f"end it at character {healing['prompt_end']:,}."
            )


def _boundary_as_json(boundary: Boundary) -> dict[str, Any]:
    return {key: value for key, value in vars(boundary).items() if value is not None}
