"""Bringing a GGUF into line with the folder that it was converted from, one aspect at a time."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from inspector.analysis.comparing import contents
from inspector.analysis.comparing.contents import Side
from inspector.checkpoint.probes import outcome, probes
from inspector.checkpoint.whole import Checkpoint
from inspector.display import counted, quoted
from inspector.editing import tokens
from inspector.editing.edits import (
    AddStop,
    Edit,
    Rename,
    SetAutomatic,
    SetRole,
    SetSplitName,
    SetTemplate,
    SetTokenType,
)
from inspector.editing.file_edits import RemoveKey, SetMerges, Together
from inspector.editing.fixes.fix import NoFix, at_once, is_gguf
from inspector.editing.history import History
from inspector.engine.definition import Definition
from inspector.engine.models.bpe.model import BpeSettings
from inspector.engine.splitter import Splitter
from inspector.engine.stages.patterns import NAMED, Pattern
from inspector.engine.stages.pre_tokenizers import Split
from inspector.errors import InspectorError
from inspector.formats.gguf import bpe
from inspector.formats.gguf.tokenizer import ROLE_WORDS, TEMPLATE_KEY
from inspector.progress import Progress, Work

_MOST_OTHER_TOKENS = 1 / 10  # With a greater share of differing tokens, it is another tokenizer altogether.
_SPLIT_PROBES = 20  # random texts, besides the fixed ones


class Offer(NamedTuple):
    """An aspect in which a GGUF differs from its source: the edits that would end that, or why none can."""

    aspect: str
    edits: Sequence[Edit]
    why_not: str = ""


def _other_tokens(gguf: Side, source: Side) -> list[int]:
    return [token_id for token_id, key in source.keys.items() if gguf.keys.get(token_id, key)[0] != key[0]]


def _type_in(side: Side, token_id: int) -> str:
    added = side.pipeline.vocabulary.added.get(token_id)
    if added is None:
        return "normal"
    return "control" if added.special else "user_defined"


def _names(gguf: Side, source: Side) -> list[Edit]:
    edits: list[Edit] = []
    for token_id in _other_tokens(gguf, source):
        text = source.pipeline.vocabulary.spelling(token_id)
        tokens.refuse_renaming(gguf.checkpoint, token_id)
        tokens.refuse_new_text(gguf.checkpoint, text)
        edits += [Rename(token_id, text), SetTokenType(token_id, _type_in(source, token_id))]
    return at_once(edits)


def _size(gguf: Side, source: Side) -> list[Edit]:
    if lacking := [token_id for token_id in source.keys if token_id >= gguf.checkpoint.definition.next_id]:
        raise NoFix(
            f"It lacks {counted(len(lacking), 'token')} at the end, and has no rows for them. Convert it again."
        )
    return []


def _types(gguf: Side, source: Side) -> list[Edit]:
    added = gguf.pipeline.vocabulary.added.keys() | source.pipeline.vocabulary.added.keys()
    shared = (added & gguf.keys.keys() & source.keys.keys()) - set(_other_tokens(gguf, source))
    differing = (each for each in sorted(shared) if _type_in(gguf, each) != _type_in(source, each))
    return at_once(SetTokenType(token_id, _type_in(source, token_id)) for token_id in differing)


def _roles(gguf: Side, source: Side) -> list[Edit]:
    """Converters often leave the lesser roles out, which changes nothing in llama.cpp."""
    mine = gguf.checkpoint
    wanted = {
        role: source.checkpoint.role_id(role)
        for role in ROLE_WORDS
        if role in mine.roles or role in ("bos", "eos")
    }
    return [
        SetRole(role, token_id)
        for role, token_id in wanted.items()
        if token_id not in (None, mine.role_id(role))
    ]


def _stops(gguf: Side, source: Side) -> list[Edit]:
    """The source's EOS comes with the roles. llama.cpp has further stops of its own, which stay."""
    others = source.checkpoint.ending_ids - {source.checkpoint.role_id("eos")}
    return [AddStop(each) for each in sorted(others - gguf.checkpoint.ending_ids) if each in source.keys]


def _automatic(gguf: Side, source: Side) -> list[Edit]:
    mine, theirs = (side.checkpoint.definition.post_processor.sides for side in (gguf, source))
    edits: list[Edit] = []
    for role, own, wanted in zip(("bos", "eos"), mine, theirs, strict=True):
        if own != wanted and wanted not in ([], [source.checkpoint.role_id(role)]):
            raise NoFix("The source puts tokens around a text that are not BOS or EOS, and a GGUF cannot.")
        if bool(own) != bool(wanted):
            edits.append(SetAutomatic(role, on=bool(wanted)))
    return edits


def _templates(gguf: Side, source: Side) -> list[Edit]:
    mine = gguf.checkpoint.templates
    theirs = source.checkpoint.templates
    if mine and not theirs:
        raise NoFix("The source has no template, so the GGUF's is kept.")
    edits: list[Edit] = [
        SetTemplate(template.text, name)
        for name, template in theirs.items()
        if name not in mine or mine[name].normalized_text != template.normalized_text
    ]
    extra = [name for name in mine if name not in theirs]
    edits += [RemoveKey(TEMPLATE_KEY if name == "default" else f"{TEMPLATE_KEY}.{name}") for name in extra]
    return edits


def _merges(gguf: Side, source: Side) -> list[Edit]:
    aspect, _ = contents.of_merges(gguf, source)
    if aspect.same:
        return []
    mine, theirs = (side.checkpoint.definition.model for side in (gguf, source))
    if (
        not (isinstance(mine, BpeSettings) and isinstance(theirs, BpeSettings))
        or mine.derived_from
        or theirs.derived_from
    ):
        raise NoFix("One of the two has scores in place of a list of merges. Convert it again.")
    if any(mine.missing_from(gguf.checkpoint.definition.tokens, *merge) for merge in theirs.merges):
        raise NoFix("The source's merges need tokens that the GGUF lacks. Convert it again.")
    return [SetMerges(theirs.merges)]


def _pieces(splitter: Splitter, texts: Sequence[str]) -> list[list[str]]:
    return [[piece for _, piece in splitter.split(text)] for text in texts]


def _fits(split: bpe.NamedSplit, source: Definition) -> bool:
    whole_pieces = isinstance(source.model, BpeSettings) and source.model.whole_pieces
    return (
        split.symbols == "bytes"
        and not (split.replace or split.lowercase)
        and split.ignore_merges == whole_pieces
    )


def _split(gguf: Side, source: Side) -> list[Edit]:
    """Find the name whose patterns cut the probe texts as the source's stages do. Normalizing is another matter."""
    mine, theirs = (side.checkpoint.definition for side in (gguf, source))
    if not (mine.notation.byte_level and theirs.notation.byte_level):
        return []
    texts = list(probes(source.pipeline, _SPLIT_PROBES))
    wanted = _pieces(Splitter((), (), theirs.pre_tokenizers), texts)
    if _pieces(Splitter((), (), mine.pre_tokenizers), texts) == wanted:
        return []
    for split in {each.names[0]: each for each in bpe.known_splits().values()}.values():
        if _fits(split, theirs):
            splitter = Splitter((), (), [Split(Pattern(NAMED.get(each, each))) for each in split.patterns])
            if all(_pieces(splitter, [text]) == [pieces] for text, pieces in zip(texts, wanted, strict=True)):
                # A name may also switch BOS on, so that is stated.
                is_changed = split.add_bos != gguf.checkpoint.adds("bos")
                keep_bos = [SetAutomatic("bos", gguf.checkpoint.adds("bos"))] if is_changed else []
                return [Together([SetSplitName(split.names[0]), *keep_bos])]
    raise NoFix("No split that llama.cpp knows cuts text as the source does.")


# Each may build on those before it.
ASPECTS: dict[str, Callable[[Side, Side], list[Edit]]] = {
    "Token names": _names,
    "Size": _size,
    "Token types": _types,
    "Merges": _merges,
    "Split": _split,
    "Roles": _roles,
    "Stop tokens": _stops,
    "Automatic tokens": _automatic,
    "Chat template": _templates,
}


def _sides(gguf: Checkpoint, source: Checkpoint) -> tuple[Side, Side]:
    if not is_gguf(gguf):
        raise InspectorError(f"{gguf.name} is no GGUF, so it has no source to follow. Edit the GGUF.")
    mine = Side(gguf, gguf.name)
    theirs = Side(source, source.name)
    if (count := len(_other_tokens(mine, theirs))) > len(theirs.keys) * _MOST_OTHER_TOKENS:
        raise InspectorError(
            f"{count:,} IDs stand for other tokens in {source.name}, so it is not the source of {gguf.name}. "
            "Give the folder that was converted."
        )
    return mine, theirs


def _offer(aspect: str, gguf: Side, source: Side) -> Offer | None:
    try:
        edits = ASPECTS[aspect](gguf, source)
    except (NoFix, InspectorError) as refusal:
        return Offer(aspect, [], str(refusal))
    return Offer(aspect, edits) if edits else None


def offers(gguf: Checkpoint, source: Checkpoint) -> Work[list[Offer]]:
    """Return one for each aspect that differs. `History.edited` carries its edits out."""
    yield Progress("Comparing the vocabularies", 0, 0)
    mine, theirs = _sides(gguf, source)
    found = []
    for number, aspect in enumerate(ASPECTS):
        yield Progress("Comparing", number, len(ASPECTS), "aspects")
        if offer := _offer(aspect, mine, theirs):
            found.append(offer)
    return found


def take_all(history: History, source: Checkpoint) -> Work[tuple[History, list[str]]]:
    """Take every aspect that can be taken, as one step. Also return a line on each that differed."""
    mine, theirs = _sides(history.checkpoint, source)
    edited = history
    notes = []
    for aspect in ASPECTS:
        offer = _offer(aspect, mine, theirs)
        if offer is None:
            continue
        why_not = offer.why_not
        try:
            edited = yield from edited.edited(offer.edits)
        except InspectorError as error:
            why_not = str(error)
        if why_not:
            notes.append(f"{aspect}: not taken. {why_not}")
            continue
        mine = Side(edited.checkpoint, mine.name)
        is_overruled = _offer(aspect, mine, theirs) is not None
        notes.append(
            f"{aspect}: taken from the source{', but llama.cpp overrules some by name' if is_overruled else ''}."
        )
    for text in probes(source.pipeline, _SPLIT_PROBES):
        if outcome(mine.pipeline, text) != outcome(theirs.pipeline, text):
            notes.append(f"{quoted(text)} still gives other IDs than in the source. `compare` says why.")
            break
    done = history.followed_by(edited.current, "Take it from the source")
    return done, notes or [f"{mine.name} already agrees with {source.name}."]
