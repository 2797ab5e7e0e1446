"""Checks that the IDs in a model's configs are those of the tokens that the tokenizer has in each role."""

from collections.abc import Iterator
from typing import Any

from inspector.checkpoint import file_names as names
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.catalogue import named_token
from inspector.checks.files import config_of
from inspector.findings import Case, Example
from inspector.formats.table import SENTENCEPIECE

# Where a model of several parts keeps the config of the one that reads or writes text.
_TEXT_SECTIONS = ("text_config", "llm_config", "language_config", "decoder")
_FAIRSEQ_IDS = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}


def _ids_in_configs(checkpoint: Checkpoint) -> Iterator[Case]:
    for name in names.MODEL_CONFIGS:
        for path, section in _sections(config_of(checkpoint, name)):
            if _has_ids_of_its_own(checkpoint, section):
                continue
            for role in checkpoint.roles:
                for key in (f"{role}_token_id", f"{role}_token_index"):
                    yield from _compared(checkpoint, role, section, file=name, key=(*path, key))


def _sections(config: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    yield (), config
    for name in _TEXT_SECTIONS:
        if isinstance(config.get(name), dict):
            yield (name,), config[name]


def _has_ids_of_its_own(checkpoint: Checkpoint, section: dict[str, Any]) -> bool:
    """Say whether a config has fairseq's IDs where they are not meant to be the tokenizer's.

    Such a model's class moves the pieces of its SentencePiece file along. The first CLIP models have these
    IDs by mistake, and `transformers` knows to ignore them.
    """
    if any(section.get(key) != token_id for key, token_id in _FAIRSEQ_IDS.items()):
        return False
    return checkpoint.format == SENTENCEPIECE.title or str(section.get("model_type")).startswith("clip")


def _compared(
    checkpoint: Checkpoint, role: str, section: dict[str, Any], *, file: str, key: tuple[str, ...]
) -> Iterator[Case]:
    value = section.get(key[-1])
    # A negative ID is how some configs say that there is none.
    ids = [
        each for each in (value if isinstance(value, list) else [value]) if type(each) is int and each >= 0
    ]
    own_id = checkpoint.role_id(role)
    if own_id is None or not ids or own_id in ids:
        return
    if role == "eos" and all(_is_judged_as_a_stop(checkpoint, token_id) for token_id in ids):
        return
    if role == "bos" and ids == [section.get("decoder_start_token_id")]:
        return
    vocabulary = checkpoint.pipeline.vocabulary
    stand_ins = {*checkpoint.ending_ids, checkpoint.role_id("bos"), checkpoint.role_id("unk")}
    code = "padding-stand-in" if role == "pad" and stand_ins.issuperset(ids) else "special-id-wrong"
    found = " and ".join(named_token(vocabulary, token_id) for token_id in ids[:5])
    text = (
        f"{'.'.join(key)} in {file} is {found}, "
        f"where the tokenizer's {role}_token is {named_token(vocabulary, own_id)}"
    )
    yield Case(code, Example(text, own_id, file=file, key=key))


def _is_judged_as_a_stop(checkpoint: Checkpoint, token_id: int) -> bool:
    """A model may have several stop tokens, and the checks on those name what is wrong with them."""
    if token_id not in checkpoint.stop_ids:
        return False
    is_no_token = token_id not in checkpoint.pipeline.vocabulary
    return is_no_token or bool(checkpoint.templates) or checkpoint.role_id("eos") in checkpoint.stop_ids


CHECKS = (_ids_in_configs,)
