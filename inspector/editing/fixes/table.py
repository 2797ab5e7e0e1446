"""For every code in the catalogue, what mends it, or why nothing can."""

from collections.abc import Mapping
from typing import NamedTuple

from inspector.checkpoint.whole import Checkpoint
from inspector.checks.run import with_all_examples
from inspector.editing.fixes import automatic_tokens, disagreements, files, roles, rows, templates, vocabulary
from inspector.editing.fixes.fix import Fix, Fixer, NoFix
from inspector.errors import InspectorError
from inspector.findings import Finding

_NO_FAULT = "It is no fault, so there is nothing to mend."
_IN_THE_DATA = "The fault is in the conversation, and not in the checkpoint."
_IN_A_ROW = "The fault is in a row of the data set. Mend it there, or export the good rows."
_BY_DESIGN = "It lies in the template's own logic, which only its author can change rightly."

FIXERS: Mapping[str, Fixer | str] = {
    "unreadable": "What cannot be read cannot be edited. Mend the place that is named, or get the file again.",
    "merge-unknown-token": vocabulary.merge_unknown_token,
    "duplicate-id": "The files do not say which of the tokens the model learned, and the other would need a new row.",
    "id-beyond-embedding": rows.id_beyond_embedding,
    "vocab-size-wrong": rows.vocab_size_wrong,
    "unknown-token-missing": vocabulary.unknown_token_missing,
    "special-id-wrong": roles.special_id_wrong,
    "duplicate-merge": vocabulary.duplicate_merge,
    "duplicate-token": vocabulary.duplicate_token,
    "merge-order": vocabulary.merge_order,
    "unreachable-token": vocabulary.unreachable_token,
    "missing-bytes": "Each byte would need a new row, which the model has never been trained on.",
    "untrained-token": rows.untrained_token,
    "weights-unread": "Weights that cannot be read cannot be mended. Get the file again.",
    "files-disagree": disagreements.files_disagree,
    "readers-differ": files.readers_differ,
    "added-token-renumbered": files.added_token_renumbered,
    "unknown-key": files.unknown_key,
    "stored-truncation": files.stored,
    "stored-dropout": files.stored,
    "pad-is-eos": roles.pad_is_eos,
    "eos-does-not-stop": roles.eos_does_not_stop,
    "template-token-missing": vocabulary.missing_markers,
    "control-token-as-normal": vocabulary.control_token_as_normal,
    "reader-not-known": files.obey_the_files,
    "token-not-matched": vocabulary.harmful_flags,
    "token-swallows-text": vocabulary.harmful_flags,
    "eos-appended": automatic_tokens.eos_appended,
    "bos-missing": automatic_tokens.bos_missing,
    "repeated-bos": automatic_tokens.repeated_bos,
    "assumption": "Only you know the answer. Open it with the right preset and save that, or name a GGUF's split.",
    "needs-tokenizers-1": "An edit keeps the file's version. Take the tokenizer.json that it was converted from.",
    "id-gaps": "Closing a gap would move IDs that the model has learned.",
    "lossy-normalization": "The model was trained on normalized text, so the normalizer must stay.",
    "placeholder-token": _NO_FAULT,
    "missing-invalid-bytes": _NO_FAULT,
    "plain-marker": _NO_FAULT,
    "expected-swallowing": _NO_FAULT,
    "bos-outside-template": automatic_tokens.bos_outside_template,
    "padding-stand-in": roles.ids_in_configs,
    "stored-padding": files.stored,
    "template-error": templates.built_in_template,
    "no-end-token": templates.built_in_template,
    "end-is-not-stop": roles.end_is_not_stop,
    "end-outside-mask": templates.end_outside_mask,
    "content-missing": "Either the conversation or the template's logic must change, and only you know which.",
    "bad-row": _IN_THE_DATA,
    "no-generation-prompt": templates.no_generation_prompt,
    "double-bos": automatic_tokens.double_bos,
    "marker-splits": vocabulary.missing_markers,
    "control-in-content": _IN_THE_DATA,
    "boundary-shifts": _BY_DESIGN,
    "turns-rewritten": _BY_DESIGN,
    "tools-missing": "A model knows only the layout for tools that it was trained on, and this template has none.",
    "templates-differ": disagreements.files_disagree,
    "template-ignored": templates.template_ignored,
    "mask-inferred": templates.mask_inferred,
    "unattributed": _NO_FAULT,
    "stop-unknown": roles.stop_unknown,
    "no-template": templates.built_in_template,
    "nothing-trained": _IN_A_ROW,
    "labels-shifted": _IN_A_ROW,
    "padding-trained": _IN_A_ROW,
    "labels-differ": _IN_A_ROW,
    "end-cut-off": _IN_A_ROW,
    "empty-reply": _IN_A_ROW,
    "duplicate-row": _IN_A_ROW,
    "role-order": _IN_A_ROW,
    "escaped-arguments": _IN_A_ROW,
    "tool-schema-damaged": _IN_A_ROW,
    "chosen-is-rejected": _IN_A_ROW,
}
# Only these can have a safe fix, so "Fix all" need not work out the others'.
MAY_BE_SAFE = (
    "vocab-size-wrong",
    "special-id-wrong",
    "duplicate-merge",
    "pad-is-eos",
    "eos-does-not-stop",
    "padding-stand-in",
    "end-is-not-stop",
)


class Choices(NamedTuple):
    """The fixes for a finding, best first. If there is none, `why_not` says why."""

    fixes: list[Fix]
    why_not: str = ""


def has_fixes(code: str) -> bool:
    """Say at once whether such a finding can ever be mended. Whether this one can may take seconds to find."""
    return not isinstance(FIXERS[code], str)


def choices_for(finding: Finding, checkpoint: Checkpoint) -> Choices:
    """The finding is one of this checkpoint: from its check, or from a conversation that it rendered."""
    fixer = FIXERS[finding.code]
    if isinstance(fixer, str):
        return Choices([], fixer)
    fixes: list[Fix] = []
    reason = "No edit of the checkpoint's own files would mend this case."
    try:
        for fix in fixer(with_all_examples(finding, checkpoint), checkpoint):
            if fix.edits:
                fixes.append(fix)
    except (NoFix, InspectorError) as refusal:
        reason = str(refusal)
    return Choices(fixes, "" if fixes else reason)


def fixes_for(finding: Finding, checkpoint: Checkpoint) -> list[Fix]:
    return choices_for(finding, checkpoint).fixes
