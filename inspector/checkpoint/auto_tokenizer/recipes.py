"""The table of what each class builds, which is kept in resources/transformers-recipes.toml."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from inspector import paths
from inspector.checkpoint import classes

Component = Mapping[str, Any]  # as tokenizer.json writes one


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """One row of the table. A row that is `like` another has that one's values wherever it gives none."""

    file: str = ""  # where the vocabulary is, in a folder that has no tokenizer.json
    defaults: Mapping[str, Any] = field(default_factory=dict)  # for arguments that the config leaves out
    model: Component | None = None  # With none, the class keeps the model and the stages of the file.
    normalizer: Component | None = None
    pre_tokenizer: Component | None = None
    decoder: Component | None = None
    # The tokens around each text. With none, the file's post-processor or `add_bos_token` decides.
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    joins_pairs_like: str = ""  # the post-processor of tokenizer.json that does the same
    ignores_post_processor: bool = False
    # How the pieces of a SentencePiece model are renumbered: these many go, and others come in front and behind.
    dropped_pieces: int = 0
    first_pieces: Sequence[str] = ()
    last_pieces: Sequence[str] = ()
    has_sentinels: bool = False  # T5's <extra_id_0> and so on
    mask_swallows_space: bool = False
    resets_flags: bool = False  # It adds its special tokens a second time, with no lstrip or rstrip.


@cache
def _rows() -> dict[str, dict[str, Any]]:
    return tomllib.loads((paths.resources() / "transformers-recipes.toml").read_text("utf-8"))


def _row(name: str) -> dict[str, Any]:
    row = dict(_rows()[name])
    parent = row.pop("like", None)
    return _row(parent) | row if parent else row


def known_classes() -> list[str]:
    return list(_rows())


def recipe_for(tokenizer_class: str) -> Recipe | None:
    name = classes.real_name(tokenizer_class)
    return Recipe(**_row(name)) if name in _rows() else None
