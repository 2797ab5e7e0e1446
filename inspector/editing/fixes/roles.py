"""Fixes for roles, stop tokens, and the IDs that configs give them."""

from collections.abc import Iterator

from inspector.checkpoint.whole import Checkpoint
from inspector.checks.templates import sample_prompts, varied_prompts
from inspector.display import listed, quoted
from inspector.editing import tokens
from inspector.editing.edits import AddStop, Edit, RemoveStop, SetRole
from inspector.editing.file_edits import SetKey
from inspector.editing.fixes import spare_tokens
from inspector.editing.fixes.fix import SAME_IDS, Fix, NoFix, at_once, is_gguf, tokens_of
from inspector.editing.surgery import AddToken
from inspector.findings import Example, Finding
from inspector.formats.gguf.tokenizer import PREFIX, ROLE_WORDS

_NEW_PADDING = "<|pad|>"
_USUAL_TOKENS = {
    "bos": ("<|begin_of_text|>", "<bos>", "<s>", "<|startoftext|>"),
    "eos": ("<|im_end|>", "<|eot_id|>", "<end_of_turn>", "</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>"),
    "unk": ("<unk>", "[UNK]"),
    "pad": ("<pad>", "[PAD]", "<|pad|>"),
    "sep": ("[SEP]",),
    "cls": ("[CLS]",),
    "mask": ("<mask>", "[MASK]"),
}


def usual_token(checkpoint: Checkpoint, role: str) -> str | None:
    """Return a token whose name says that it is for this role."""
    known = (text for text in _USUAL_TOKENS.get(role, ()) if checkpoint.definition.id_of(text) is not None)
    return next(known, None)


def _named(checkpoint: Checkpoint, ids: list[int]) -> str:
    return listed([quoted(tokens.text_of(checkpoint, token_id)) for token_id in ids])


def final_endings(checkpoint: Checkpoint) -> list[int]:
    """Return the added tokens with which the templates end the last reply. An earlier one may end otherwise."""
    ids = []
    for template in checkpoint.templates.values():
        for prompt in varied_prompts(checkpoint, template)[:1]:
            if ending := prompt.turns[-1].ending:
                ids.append(int(prompt.encoding.ids[prompt.tokens_in(*ending)[-1]]))
    return [each for each in dict.fromkeys(ids) if each in checkpoint.pipeline.vocabulary.added]


def _as_eos(checkpoint: Checkpoint, token_id: int) -> Fix:
    return Fix(
        name="eos",
        title=f"Make {_named(checkpoint, [token_id])} the EOS token",
        consequence="Programs that know only EOS stop there too, and whatever writes EOS now writes this token.",
        edits=[SetRole("eos", token_id)],
    )


def end_is_not_stop(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    ids = [each for each in tokens_of(finding) if each in checkpoint.pipeline.vocabulary.added]
    if not ids:
        raise NoFix("The reply's end is no token of its own. Make its marker a token first.")
    ends_every_reply = set(ids) <= set(final_endings(checkpoint))
    yield Fix(
        name="stop",
        title=f"Stop at {_named(checkpoint, ids)} too",
        consequence=SAME_IDS
        if ends_every_reply
        else "The checkpoint's template ends a last reply otherwise, so this may cut replies short.",
        edits=[AddStop(token_id) for token_id in ids],
        safe=ends_every_reply,
    )
    if len(ids) == 1:
        yield _as_eos(checkpoint, ids[0])


def eos_does_not_stop(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    eos = checkpoint.roles["eos"]
    yield Fix(
        name="stop", title=f"Stop at {quoted(eos)} too", consequence=SAME_IDS, edits=[AddStop(eos)], safe=True
    )


def stop_unknown(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    by_name = checkpoint.definition.id_of(usual_token(checkpoint, "eos"))
    token_id = next(iter(final_endings(checkpoint)), by_name)
    if token_id is None:
        raise NoFix("No token is known to end a reply. Give one the role EOS.")
    yield _as_eos(checkpoint, token_id)


def pad_is_eos(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    written = [template.text for template in checkpoint.templates.values()]
    is_written = any("pad_token" in text for text in written)
    if spare := spare_tokens.for_padding(checkpoint):
        yield Fix(
            name="unused",
            title=f"Pad with {quoted(spare[0])}, which nothing uses",
            consequence="The template writes pad_token, so prompts change." if is_written else SAME_IDS,
            edits=[SetRole("pad", spare[0])],
            safe=not is_written,
        )
    elif reserved := spare_tokens.reserved(checkpoint):
        yield Fix(
            name="reserved",
            title=f"Pad with the reserved token {quoted(reserved[-1])}",
            consequence="It becomes special, so a text that spells it out gets its ID.",
            edits=[SetRole("pad", reserved[-1])],
        )
    unknown = checkpoint.role_id("unk")
    is_in_prompts = any(checkpoint.roles.get("unk", "") in text for text in sample_prompts(checkpoint))
    if unknown is not None and unknown not in checkpoint.ending_ids and not is_in_prompts:
        yield Fix(
            name="unknown",
            title="Pad with the unknown token",
            consequence="A trainer that masks padding by its ID then masks unknown text too.",
            edits=[SetRole("pad", unknown)],
        )
    is_free = checkpoint.definition.id_of(_NEW_PADDING) is None
    if is_free and spare_tokens.has_rows_for(checkpoint, 1) and not is_gguf(checkpoint):
        yield Fix(
            name="add",
            title=f"Add {quoted(_NEW_PADDING)}, and pad with it",
            consequence=f"It takes the ID {checkpoint.definition.next_id}, which the model needs a row for.",
            edits=[AddToken(_NEW_PADDING), SetRole("pad", _NEW_PADDING)],
        )
    raise NoFix("Every special token is in use, and the embedding has no row for another. Mask by position.")


def _in_config(example: Example) -> bool:
    return bool(example.file and example.key and example.key[0] != "post_processor")


def ids_in_configs(finding: Finding, _checkpoint: Checkpoint) -> Iterator[Fix]:
    yield _corrected(_keys_set(finding))


def _keys_set(finding: Finding) -> list[Edit]:
    wrong = filter(_in_config, finding.examples)
    return at_once(SetKey(each.file, each.key, each.token) for each in wrong if each.file and each.key)


def _corrected(edits: list[Edit]) -> Fix:
    return Fix(
        name="correct",
        title="Give the configs the tokenizer's IDs",
        consequence=SAME_IDS,
        edits=edits,
        safe=True,
    )


def special_id_wrong(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    if is_gguf(checkpoint):
        yield _ids_by_name(finding, checkpoint)
        return
    edits = _keys_set(finding)
    if no_tokens := [each for each in checkpoint.stop_ids if each not in checkpoint.pipeline.vocabulary]:
        eos = checkpoint.role_id("eos")
        has_others = len(no_tokens) < len(checkpoint.stop_ids)
        # The stops go first, since correcting a key may take one away.
        stand_in = [] if has_others or eos is None else [AddStop(eos)]
        edits = [*stand_in, *map(RemoveStop, dict.fromkeys(no_tokens)), *edits]
    if edits:
        yield _corrected(edits)
    in_processor = [
        SetKey(each.file, each.key, [each.token])
        for each in finding.examples
        if each.file and each.key and not _in_config(each)
    ]
    if in_processor:
        yield Fix(
            name="post-processor",
            title="Correct the IDs that the post-processor adds",
            consequence="Every text that is encoded with special tokens gets other IDs around it.",
            edits=[*edits, *at_once(in_processor)],
        )


def _ids_by_name(finding: Finding, checkpoint: Checkpoint) -> Fix:
    """A GGUF has only the ID, so nothing but a token's name can say which was meant."""
    roles = {f"{PREFIX}{word}_token_id": role for role, word in ROLE_WORDS.items()}
    edits = []
    outcomes = []
    for example in finding.examples:
        if example.file and example.key:
            key = example.key[0]
            text = usual_token(checkpoint, roles.get(key, ""))
            if text is None and roles.get(key) in ("bos", "eos"):
                raise NoFix(f"No token's name says that it is {roles[key].upper()}. Give one that role.")
            edits.append(SetKey(example.file, example.key, checkpoint.definition.id_of(text)))
            outcomes.append(f"{key.removeprefix(PREFIX)} {f'names {quoted(text)}' if text else 'is removed'}")
    return Fix(
        name="by-name",
        title="Choose the tokens by their names",
        consequence=f"Then {listed(outcomes)}, and prompts that hold such a token change.",
        edits=at_once(edits),
    )
