"""Which explainer goes with which model."""

from collections.abc import Iterable
from typing import Any

from inspector.analysis.explaining.bpe import BpeExplainer
from inspector.analysis.explaining.plain import Explainer
from inspector.analysis.explaining.unigram import UnigramExplainer
from inspector.analysis.explaining.wordpiece import WordPieceExplainer
from inspector.engine.models.base import Model
from inspector.engine.models.bpe.model import Bpe
from inspector.engine.models.unigram.model import Unigram
from inspector.engine.models.wordpiece import WordPiece
from inspector.engine.pipeline import Pipeline
from inspector.engine.trace import Word

AnyExplainer = Explainer[Any, Any]

# A model that records no working needs no row: it gets the plain `Explainer`.
EXPLAINERS: dict[type[Model], type[AnyExplainer]] = {
    Bpe: BpeExplainer,
    WordPiece: WordPieceExplainer,
    Unigram: UnigramExplainer,
}


def explainer_for(pipeline: Pipeline, words: Iterable[Word]) -> AnyExplainer:
    """Return the explainer of the pipeline's model, after checking that it can read these words' workings.

    To fall back to the plain explainer would silently drop what the model recorded.
    """
    model_type = type(pipeline.model)
    explainer_type = EXPLAINERS.get(model_type, Explainer)
    for word in words:
        working_type = type(word.working)
        if word.part.added is None and working_type is not explainer_type.working_type:
            raise NotImplementedError(
                f"The model {model_type.__name__} records a {working_type.__name__}, which nothing explains. "
                f"Write an Explainer with that working_type, and add it to EXPLAINERS in {__name__}."
            )
    return explainer_type(pipeline)
