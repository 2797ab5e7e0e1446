"""Fixes for tokens, their flags and the merges."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from inspector.checkpoint.whole import Checkpoint
from inspector.checks.settings import split_markers
from inspector.display import counted, listed, quoted
from inspector.editing import tokens
from inspector.editing.edits import Edit, Rename, SetFlags, SetRole, SetTokenType
from inspector.editing.file_edits import RemoveLastTokens, SetKey, SetMerges
from inspector.editing.fixes import spare_tokens
from inspector.editing.fixes.fix import SAME_IDS, Fix, NoFix, at_once, is_gguf, tokens_of
from inspector.editing.fixes.roles import usual_token
from inspector.editing.surgery import AddToken
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.stages.added_tokens import MARKER
from inspector.findings import Finding
from inspector.formats.gguf.header import read_header
from inspector.formats.table import TOKENIZER_JSON

Merge = tuple[str, str]

_NAMES_THAT_SET_FLAGS = re.compile(r"(?i)(phi|modern)-?(3|bert)")


def _merges(checkpoint: Checkpoint) -> Sequence[Merge]:
    model = checkpoint.definition.model
    if not isinstance(model, BpeSettings) or model.derived_from:
        raise NoFix("This format has no list of merges. Convert it to tokenizer.json first.")
    return model.merges


def merge_unknown_token(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    yield Fix(
        name="remove",
        title=f"Remove {counted(len(finding.examples), 'broken merge')}",
        consequence="The tokenizer loads, but if its files come from two tokenizers it still splits text wrongly.",
        edits=[SetMerges(_merges(checkpoint))],  # Reading has left them out.
    )


def duplicate_merge(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    merges = _merges(checkpoint)
    is_sound = all(case.code != "merge-unknown-token" for case in checkpoint.cases)
    is_safe = is_gguf(checkpoint) and is_sound
    yield Fix(
        name="first",
        title="Keep the first copy of each merge",
        consequence=SAME_IDS if is_safe else "Every program then splits text as llama.cpp did.",
        edits=[SetMerges(list(dict.fromkeys(merges)))],
        safe=is_safe,
    )
    if not is_gguf(checkpoint):
        yield Fix(
            name="last",
            title="Keep the last copy of each merge",
            consequence="Every program then splits text as `tokenizers` did.",
            edits=[SetMerges(list(dict.fromkeys(reversed(merges)))[::-1])],
        )


def _refuse_marked_words(checkpoint: Checkpoint) -> None:
    """Where tokens mark a word's inside, a merge's result is not just its two parts in a row."""
    definition = checkpoint.definition
    if any(left + right not in definition.tokens for left, right in _merges(checkpoint)):
        raise NoFix("Its merges join marked parts of words. Take the merges from the original tokenizer.")


def merge_order(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    _refuse_marked_words(checkpoint)
    merges = _merges(checkpoint)
    unmade = {left + right for left, right in merges}
    waiting: dict[str, list[Merge]] = defaultdict(list)  # by the part that each waits for
    ordered = []
    for merge in merges:
        ready = [merge]
        while ready:
            left, right = ready.pop()
            if missing := next((part for part in (left, right) if part in unmade), None):
                waiting[missing].append((left, right))
                continue
            ordered.append((left, right))
            unmade.discard(left + right)
            ready += reversed(waiting.pop(left + right, []))
    yield Fix(
        name="reorder",
        title="Move each such merge to just after its parts",
        consequence="Some texts may split otherwise, and the trained order cannot be known.",
        edits=[SetMerges(ordered)],
    )


def _parts(spelling: str, ranks: Mapping[Merge, int]) -> list[str]:
    parts = list(spelling)
    while known := [(ranks[pair], place) for place, pair in enumerate(pairwise(parts)) if pair in ranks]:
        _, place = min(known)
        parts[place : place + 2] = [parts[place] + parts[place + 1]]
    return parts


def unreachable_token(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    _refuse_marked_words(checkpoint)
    merges = _merges(checkpoint)
    ranks = {merge: rank for rank, merge in enumerate(merges)}
    spellings = [checkpoint.pipeline.vocabulary.spelling(token_id) for token_id in tokens_of(finding)]
    new: list[Merge] = []
    for spelling in sorted(spellings, key=len):  # A short one may be a part of a longer.
        parts = _parts(spelling, ranks)
        if len(parts) == 2 and all(part in checkpoint.definition.tokens for part in parts):
            ranks[parts[0], parts[1]] = len(merges) + len(new)
            new.append((parts[0], parts[1]))
    if not new:
        raise NoFix("Each comes out as more than two parts, so no one merge would make it.")
    rest = len(spellings) - len(new)
    left_over = f", and {counted(rest, 'token')} of more than two parts stay unreachable" if rest else ""
    yield Fix(
        name="merge",
        title=f"Add {counted(len(new), 'merge')} at the end",
        consequence=f"Texts then get tokens that a trained model has never seen{left_over}.",
        edits=[SetMerges([*merges, *new])],
    )


def duplicate_token(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    shadowed = checkpoint.definition.shadowed
    if not shadowed:
        raise NoFix(
            "A JSON file has the key twice, and only its maker knows which token the first ID was for."
        )
    yield Fix(
        name="rename",
        title=f"Rename {counted(len(shadowed), 'earlier copy', 'earlier copies')} to a placeholder",
        consequence="No ID moves, but such an ID now decodes to its placeholder.",
        edits=at_once(Rename(token_id, f"[duplicate{token_id}]") for token_id in shadowed),
    )


def id_beyond_embedding(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    rows = checkpoint.row_count or 0
    vocabulary = checkpoint.pipeline.vocabulary
    beyond = vocabulary.ids[vocabulary.ids >= rows].tolist()
    definition = checkpoint.definition
    in_use = {
        *checkpoint.ending_ids,
        *definition.post_processor.ids,
        *map(checkpoint.role_id, checkpoint.roles),
    }
    pad = checkpoint.role_id("pad")
    edits: list[Edit] = []
    others = {checkpoint.role_id(role) for role in checkpoint.roles if role != "pad"} | checkpoint.ending_ids
    if pad in beyond and pad not in others:  # This is how most tokens come to lack a row.
        in_use.discard(pad)
        edits.append(SetRole("pad", next(iter(spare_tokens.for_padding(checkpoint)), None)))
    if any(token_id not in vocabulary.added or token_id in in_use for token_id in beyond):
        raise NoFix(
            "The tokenizer needs such a token, so the model must get more rows. Open a folder that has its "
            "safetensors weights."
        )
    yield Fix(
        name="remove",
        title=f"Remove {listed([quoted(vocabulary.spelling(token_id)) for token_id in beyond], most=3)}",
        consequence="Such a text splits into ordinary tokens"
        + (", and padding goes to an unused special token if there is one." if edits else "."),
        edits=[*edits, RemoveLastTokens(rows)],
    )


def unknown_token_missing(_finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    definition = checkpoint.definition
    consequence = "Text that the vocabulary cannot spell gets that token, in place of an error."
    other = usual_token(checkpoint, "unk")
    if other and other in definition.tokens:
        yield Fix(
            name="existing",
            title=f"Make {quoted(other)} the unknown token",
            consequence=consequence,
            edits=[SetRole("unk", other)],
        )
    text = definition.model.unknown_token or ""
    # One more token in the model would move the added tokens that come after it.
    moves_none = all(
        token.text in definition.tokens or token.text == text for token in definition.added_tokens
    )
    known_id = definition.id_of(text)
    has_row = known_id is not None or spare_tokens.has_rows_for(checkpoint, 1)
    if checkpoint.format == TOKENIZER_JSON.title and moves_none and has_row:
        token_id = definition.next_id if known_id is None else known_id
        yield Fix(
            name="add",
            title=f"Add {quoted(text)} to the vocabulary, as ID {token_id}",
            consequence=consequence,
            edits=[SetKey(checkpoint.files[0].name, ("model", "vocab", text), token_id)],
        )
    raise NoFix("Adding it would move other IDs, or need a new row. Make another token the unknown one.")


def missing_markers(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    if finding.code == "marker-splits":
        places = [finding.where, *(example.text for example in finding.examples)]
        markers = list(dict.fromkeys(match[0] for match in map(MARKER.match, places) if match))
    else:
        markers = [marker for marker in split_markers(checkpoint) if not marker.startswith("[")]
    known = [marker for marker in markers if checkpoint.definition.id_of(marker) is not None]
    new = [marker for marker in markers if marker not in known]
    matching = [
        SetFlags(marker, {"special": True, "single_word": False, "normalized": False}) for marker in known
    ]
    names = listed([quoted(marker) for marker in markers], most=3)
    untrained = "Prompts get one token for each marker, which means nothing to the model until it is trained."
    if not new:
        yield Fix(
            name="special", title=f"Make {names} special", consequence=untrained, edits=at_once(matching)
        )
        return
    reserved = spare_tokens.reserved(checkpoint)
    if len(reserved) >= len(new):
        renaming = [Rename(old, marker) for old, marker in zip(reserved, new, strict=False)]
        yield Fix(
            name="rename",
            title=f"Give reserved tokens the names {names}",
            consequence=untrained,
            edits=at_once([*matching, *renaming]),
        )
    if spare_tokens.has_rows_for(checkpoint, len(new)) and not is_gguf(checkpoint):
        yield Fix(
            name="add",
            title=f"Add {names}",
            consequence=untrained,
            edits=[*at_once(matching), *map(AddToken, new)],
        )
    raise NoFix("There are too few reserved tokens and spare rows. Use the model's own template.")


def control_token_as_normal(finding: Finding, _checkpoint: Checkpoint) -> Iterator[Fix]:
    ids = tokens_of(finding)
    yield Fix(
        name="control",
        title=f"Give {counted(len(ids), 'marker')} the type control",
        consequence="Prompts get one token for each marker, in place of its pieces.",
        edits=at_once(SetTokenType(token_id, "control") for token_id in ids),
    )


def harmful_flags(finding: Finding, checkpoint: Checkpoint) -> Iterator[Fix]:
    consequence = "Prompts get other IDs, which harms a model that was trained with the flag on."
    if is_gguf(checkpoint):
        yield _model_renamed(checkpoint, consequence)
        return
    edits = []
    for token_id in tokens_of(finding):
        stated = [each.key[0] for each in finding.examples if each.token == token_id and each.key]
        token = tokens.as_added(checkpoint, token_id)
        flags = stated or [flag for flag in ("single_word", "normalized") if getattr(token, flag)]
        if flags:
            edits.append(SetFlags(token_id, dict.fromkeys(flags, False)))
    if not edits:
        raise NoFix("No flag is at fault: another added token overlaps this one.")
    bundled = at_once(edits)
    yield Fix(name="off", title=bundled[0].describe(), consequence=consequence, edits=bundled)


def _model_renamed(checkpoint: Checkpoint, consequence: str) -> Fix:
    path = checkpoint.files[0]
    header, _ = read_header(path)
    name = str(header.values.get("general.name", ""))
    if not _NAMES_THAT_SET_FLAGS.search(name):
        raise NoFix("llama.cpp sets this flag by the model's architecture or split, which must stay.")
    other = _NAMES_THAT_SET_FLAGS.sub(r"\1 \2", name)
    edit = SetKey(path.name, ("general.name",), other)
    return Fix(name="off", title=f"Name the model {quoted(other)}", consequence=consequence, edits=[edit])
