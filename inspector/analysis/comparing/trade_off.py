"""What a vocabulary costs a model: a larger one takes more parameters, and a smaller one longer sequences."""

from collections.abc import Sequence
from typing import NamedTuple

from inspector.analysis.comparing.on_text import distinct_names
from inspector.checkpoint.whole import Checkpoint
from inspector.engine.losses import lost_share
from inspector.progress import Work


class Cost(NamedTuple):
    """One tokenizer's vocabulary size, and the number of tokens that it makes of a text."""

    name: str
    vocabulary: int  # V
    length: int  # T
    lost_share: float  # of the text's characters

    def record(self, width: int) -> dict[str, str | float]:
        """Return the costs for a model whose embeddings have this width."""
        return {
            "tokenizer": self.name,
            "vocabulary": self.vocabulary,
            "embedding_parameters": self.vocabulary * width,
            "tokens": self.length,
            "attention_pairs": self.length**2,
            "lost_share": self.lost_share,
        }


def costs(checkpoints: Sequence[Checkpoint], text: str, *, parse_special: bool = True) -> Work[list[Cost]]:
    found = []
    for checkpoint, name in zip(checkpoints, distinct_names(checkpoints), strict=True):
        encoding = yield from checkpoint.pipeline.encode_in_steps(text, parse_special=parse_special)
        lost = lost_share(checkpoint.pipeline, text, encoding)
        found.append(Cost(name, len(checkpoint.pipeline.vocabulary.spellings), len(encoding), lost))
    return found
