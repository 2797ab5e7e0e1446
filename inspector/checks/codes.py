"""Every code that the checker can report: how serious it is, what it causes, and how to mend it."""

from typing import NamedTuple

from inspector.display import shortened
from inspector.engine.vocabulary import Vocabulary
from inspector.findings import Example, Severity


class Case(NamedTuple):
    code: str
    example: Example


def named(vocabulary: Vocabulary, token_id: int) -> str:
    return f"{shortened(vocabulary.label(token_id), 40)} ({token_id})"


def token_case(code: str, vocabulary: Vocabulary, token_id: int, more: str = "") -> Case:
    return Case(code, Example(named(vocabulary, token_id) + more, token_id))


CODES: dict[str, tuple[Severity, str, str]] = {
    "unreadable": (
        "error",
        "The tokenizer cannot be opened, so it cannot be checked any further.",
        "Mend this, and check again.",
    ),
    "merge-unknown-token": (
        "error",
        "A merge needs a token that the vocabulary lacks, so libraries refuse to load the tokenizer.",
        "Take the vocabulary and the merges from the same tokenizer, or remove the merge.",
    ),
    "duplicate-id": (
        "error",
        "The model cannot tell these tokens apart, and decoding gives only one of them.",
        "Give each token an ID of its own.",
    ),
    "id-beyond-embedding": (
        "error",
        "The model has no row for this ID, so it fails with an index error when the token occurs.",
        "Resize the model's embeddings and save it again, or remove the token.",
    ),
    "unknown-token-missing": (
        "error",
        "Encoding fails on any text that the vocabulary cannot spell.",
        "Add the unknown token to the vocabulary.",
    ),
    "special-id-wrong": (
        "error",
        "A setting names a special token by an ID that is not that token's, "
        "so the model gets the wrong one or never stops.",
        "Correct the ID: it was probably copied from another tokenizer.",
    ),
    "duplicate-merge": (
        "warning",
        "`tokenizers` goes by the last copy and llama.cpp by the first, so they can split text differently.",
        "Remove the later copy.",
    ),
    "duplicate-token": (
        "warning",
        "A later entry has the same text, so this ID never comes out of encoding.",
        "Rename it. Removing it would move every later ID.",
    ),
    "merge-order": (
        "warning",
        "The merge comes before the one that makes its part, which no trainer writes. "
        "Encoders that go through the list once never apply it.",
        "Restore the trained order: the file may have been sorted, or joined with another.",
    ),
    "unreachable-token": (
        "warning",
        "No text encodes to this token, so it wastes a row and the model never learns it.",
        "Add a merge for the parts that it does come out as, or make it an added token.",
    ),
    "missing-bytes": (
        "warning",
        "A character that holds such a byte is dropped in silence, damaged or made unknown.",
        "Clean such characters from the text, or add the bytes and resize the embeddings.",
    ),
    "files-disagree": (
        "warning",
        "Programs read different files, so they get different tokens or templates.",
        "Save the tokenizer again into an empty folder, or delete the stale file.",
    ),
    "added-token-renumbered": (
        "warning",
        "`tokenizers` numbers added tokens on from the vocabulary, whatever the file lists. "
        "Other programs go by the list.",
        "Fill the gap with placeholder tokens, or put the token into the model's vocabulary too.",
    ),
    "stored-truncation": (
        "warning",
        "`tokenizers` cuts every longer input short in silence. Nothing counted here is cut.",
        'Set "truncation" to null in tokenizer.json.',
    ),
    "stored-dropout": (
        "warning",
        "`tokenizers` skips merges at random, so one text gives other IDs each time.",
        'Set "dropout" to null in tokenizer.json, except for training.',
    ),
    "pad-is-eos": (
        "warning",
        "A trainer that masks padding by its ID also masks every EOS, so a fine-tuned model may never learn to stop.",
        "Give padding a token of its own, or mask by position.",
    ),
    "eos-does-not-stop": (
        "warning",
        "A chat model's config does not stop at the tokenizer's EOS, so generation runs on past the end of a reply.",
        "List it under eos_token_id in generation_config.json.",
    ),
    "template-token-missing": (
        "warning",
        "The chat template writes this marker, but it is no token, so it splits into ordinary pieces.",
        "Use the model's own template, or add it as a special token and resize the embeddings.",
    ),
    "control-token-as-normal": (
        "warning",
        "The GGUF types it as a normal token, so its text splits into pieces and the model sees no marker.",
        "Convert the model again with the token listed as special, which makes its type CONTROL.",
    ),
    "assumption": (
        "note",
        "The files leave this open.",
        "Review or change it on the Summary page, or give a preset.",
    ),
    "id-gaps": (
        "note",
        "No token has these IDs, so the embedding needs more rows than there are tokens.",
        "Size it by the highest ID.",
    ),
    "lossy-normalization": (
        "note",
        "Decoding does not always give the text back.",
        "Keep the original text, and use the spans, where exact text matters.",
    ),
    "placeholder-token": (
        "note",
        "No text encodes to this token. It seems to hold a place, or was left over in training.",
        "",
    ),
    "missing-invalid-bytes": (
        "note",
        "Valid UTF-8 never has these bytes, so only raw binary input is affected.",
        "",
    ),
    "plain-marker": (
        "note",
        "The chat template writes this as ordinary text, as Llama 2 and early Mistral models expect.",
        "",
    ),
    "stored-padding": (
        "note",
        "`tokenizers` pads its results, so their lengths are not token counts.",
        'Set "padding" to null in tokenizer.json.',
    ),
}
