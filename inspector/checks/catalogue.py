"""Every code that a check can report: how serious it is, what it causes, and how to mend it."""

from typing import NamedTuple

from inspector.display import shortened
from inspector.engine.vocabulary import Vocabulary
from inspector.findings import Case, Example, Finding, Severity


class Code(NamedTuple):
    """One row of the catalogue."""

    severity: Severity
    effect: str
    remedy: str


CODES = {
    # Of a checkpoint's files, tokens and merges.
    "unreadable": Code(
        "error",
        "The tokenizer cannot be opened, so it cannot be checked any further.",
        "Mend this, and check again.",
    ),
    "merge-unknown-token": Code(
        "error",
        "A merge needs a token that the vocabulary lacks, so libraries refuse to load the tokenizer.",
        "Take the vocabulary and the merges from the same tokenizer, or remove the merge.",
    ),
    "duplicate-id": Code(
        "error",
        "The model cannot tell these tokens apart, and decoding gives only one of them.",
        "Give each token an ID of its own.",
    ),
    "id-beyond-embedding": Code(
        "error",
        "The model has no row for this ID, so it fails with an index error when the token occurs.",
        "Resize the model's embeddings and save it again, or remove the token.",
    ),
    "vocab-size-wrong": Code(
        "error",
        "The config and the weights disagree on the number of rows, so the model does not load.",
        "Set vocab_size to the number of rows, or resize the model's embeddings and save it again.",
    ),
    "unknown-token-missing": Code(
        "error",
        "Encoding fails on any text that the vocabulary cannot spell.",
        "Add the unknown token to the vocabulary.",
    ),
    "special-id-wrong": Code(
        "error",
        "A setting names a special token by an ID that is not that token's, so the model gets the wrong "
        "one or never stops.",
        "Correct the ID: it was probably copied from another tokenizer.",
    ),
    "duplicate-merge": Code(
        "warning",
        "`tokenizers` goes by the last copy and llama.cpp by the first, so they can split text differently.",
        "Remove the later copy.",
    ),
    "duplicate-token": Code(
        "warning",
        "A later entry has the same text, so this ID never comes out of encoding.",
        "Rename it. Removing it would move every later ID.",
    ),
    "merge-order": Code(
        "warning",
        "The merge comes before the one that makes its part, which no trainer writes. Encoders that go "
        "through the list once never apply it.",
        "Restore the trained order: the file may have been sorted, or joined with another.",
    ),
    "unreachable-token": Code(
        "warning",
        "No text encodes to this token, so it wastes a row and the model never learns it.",
        "Add a merge for the parts that it does come out as, or make it an added token.",
    ),
    "missing-bytes": Code(
        "warning",
        "A character that holds such a byte is dropped in silence, damaged or made unknown.",
        "Clean such characters from the text, or add the bytes and resize the embeddings.",
    ),
    "untrained-token": Code(
        "warning",
        "The model has learned nothing about this token, as when a base model is given an instruct template. "
        "Tuning may diverge, or never teach it to stop.",
        "Train the embeddings too, start the row from the mean, or use a template that the model knows.",
    ),
    "weights-unread": Code(
        "warning",
        "The weights could not be checked, and other programs may not load them either.",
        "",
    ),
    "files-disagree": Code(
        "warning",
        "Programs read different files, so they get different tokens or templates.",
        "Make them agree, delete the stale file, or save the tokenizer again into an empty folder.",
    ),
    "readers-differ": Code(
        "warning",
        "`transformers` builds its own stages from the folder's class, so it gives other IDs than programs "
        "that go by the files.",
        'Count with the preset transformers, or set "tokenizer_class" to "PreTrainedTokenizerFast" in '
        "tokenizer_config.json so that tokenizer.json is obeyed.",
    ),
    "added-token-renumbered": Code(
        "warning",
        "`tokenizers` numbers added tokens on from the vocabulary, whatever the file lists. Other "
        "programs go by the list.",
        "Fill the gap with placeholder tokens, or put the token into the model's vocabulary too.",
    ),
    "unknown-key": Code(
        "warning",
        "It changes no ID here, but `tokenizers` refuses a file with a top-level key that it does not know.",
        "Move the key to tokenizer_config.json, or remove it.",
    ),
    "stored-truncation": Code(
        "warning",
        "`tokenizers` cuts every longer input short in silence. Nothing counted here is cut.",
        'Set "truncation" to null in tokenizer.json.',
    ),
    "stored-dropout": Code(
        "warning",
        "`tokenizers` skips merges at random, so one text gives other IDs each time.",
        'Set "dropout" to null in tokenizer.json, except for training.',
    ),
    "pad-is-eos": Code(
        "warning",
        "A trainer that masks padding by its ID also masks every EOS, so a fine-tuned model may never "
        "learn to stop.",
        "Give padding a token of its own, or mask by position.",
    ),
    "eos-does-not-stop": Code(
        "warning",
        "A chat model's config does not stop at the tokenizer's EOS, so generation runs on past the end "
        "of a reply.",
        "List it under eos_token_id in generation_config.json.",
    ),
    "template-token-missing": Code(
        "warning",
        "The chat template writes this marker, but it is no token, so it splits into ordinary pieces.",
        "Use the model's own template, or add it as a special token and resize the embeddings.",
    ),
    "control-token-as-normal": Code(
        "warning",
        "The GGUF types it as a normal token, so its text splits into pieces and the model sees no marker.",
        "Convert the model again with the token listed as special, which makes its type CONTROL.",
    ),
    "reader-not-known": Code(
        "note",
        "We cannot say whether `AutoTokenizer` gives the IDs that the files give.",
        "Encode a few texts with it, and hold them against these.",
    ),
    "token-not-matched": Code(
        "warning",
        "A flag keeps the token from matching where it is used, so its text splits into ordinary pieces "
        "and the model sees no marker.",
        "Switch that flag off in every file that lists the token.",
    ),
    "token-swallows-text": Code(
        "warning",
        "Whitespace that the chat template writes never reaches the model, so the prompt is not the one "
        "that it shows.",
        "Switch that flag off, unless the model was trained with it. For a GGUF, change general.name.",
    ),
    "eos-appended": Code(
        "warning",
        "A prompt that is encoded with special tokens ends in EOS, so the model takes the text as "
        "finished and does not answer it.",
        "Stop adding EOS, unless the model only makes embeddings. The template ends each reply itself.",
    ),
    "bos-missing": Code(
        "warning",
        "A setting asks for BOS, but prompts do not start with it, so a model that was trained with it "
        "answers worse.",
        "Make the template write BOS, name the token in a GGUF, or switch the setting off.",
    ),
    "repeated-bos": Code(
        "warning",
        "Prompts start with two BOS tokens, even if only the template or only the tokenizer adds any.",
        "Remove one.",
    ),
    "assumption": Code(
        "note",
        "The files leave this open.",
        "Review or change it on the Summary page, or give a preset.",
    ),
    "needs-tokenizers-1": Code(
        "note",
        "Only `tokenizers` 1.0 and later can open this file. `transformers` 5.27 runs on 0.23, so its "
        "AutoTokenizer fails on the folder.",
        "For those, keep the tokenizer.json that it was converted from.",
    ),
    "id-gaps": Code(
        "note",
        "No token has these IDs, so the embedding needs more rows than there are tokens.",
        "Size it by the highest ID.",
    ),
    "lossy-normalization": Code(
        "note",
        "Decoding does not always give the text back.",
        "Keep the original text, and use the spans, where exact text matters.",
    ),
    "placeholder-token": Code(
        "note",
        "No text encodes to this token. It seems to hold a place, or was left over in training.",
        "",
    ),
    "missing-invalid-bytes": Code(
        "note",
        "Valid UTF-8 never has these bytes, so only raw binary input is affected.",
        "",
    ),
    "plain-marker": Code(
        "note",
        "The chat template writes this as ordinary text, as Llama 2 and early Mistral models expect.",
        "",
    ),
    "expected-swallowing": Code(
        "note",
        "The whitespace that the chat template writes after this token is dropped, as Phi-3 models expect.",
        "",
    ),
    "bos-outside-template": Code(
        "note",
        "`apply_chat_template` gives prompts with no BOS, while encoding their text gives one.",
        "Train and serve the same way, or make the template write BOS.",
    ),
    "padding-stand-in": Code(
        "note",
        "The model's config pads with BOS, EOS or the unknown token, and the tokenizer with another. A "
        "model that finds padding by its ID misses it.",
        "Set it to the ID of the tokenizer's padding.",
    ),
    "stored-padding": Code(
        "note",
        "`tokenizers` pads its results, so their lengths are not token counts.",
        'Set "padding" to null in tokenizer.json.',
    ),
    # Of a rendered conversation.
    "template-error": Code(
        "error",
        "The chat template cannot render even one question and its reply.",
        "Mend the template, or take the model's own again.",
    ),
    "no-end-token": Code(
        "error",
        "No end token follows this reply, so a model trained on it never learns to stop.",
        "Make the template end each reply with EOS.",
    ),
    "end-is-not-stop": Code(
        "error",
        "A reply ends with a token at which generation does not stop, so the model runs on.",
        "Make it the EOS token, or list it under eos_token_id in generation_config.json.",
    ),
    "end-outside-mask": Code(
        "error",
        "The reply's end token is outside the loss mask, so the model is never taught to stop.",
        "Move it inside the generation block.",
    ),
    "content-missing": Code(
        "error",
        "A message's content or tool calls never reach the prompt.",
        "Check what the template expects: a role, an order of turns, or content as a list of parts.",
    ),
    "bad-row": Code(
        "error",
        "A row of a data set cannot be read or rendered.",
        "",
    ),
    "no-generation-prompt": Code(
        "warning",
        "Replies have a header, but the template does not write it when asked for a generation prompt, so "
        "the model may go on as the user.",
        "End the template with that header, inside {% if add_generation_prompt %}.",
    ),
    "double-bos": Code(
        "warning",
        "The template writes BOS and the tokenizer adds it too, so encoding the text again gives two.",
        "Encode the rendered text with add_special_tokens=False.",
    ),
    "marker-splits": Code(
        "warning",
        "The prompt has a marker that is no token, so it splits into ordinary ones.",
        "Use the model's own template, or add it as a special token and resize the embeddings.",
    ),
    "control-in-content": Code(
        "warning",
        "Text in a message becomes a control token, as if the template had written it.",
        "Encode content as plain text, or take it out of the data.",
    ),
    "boundary-shifts": Code(
        "warning",
        "The prompt's last token changes once the reply follows, so the model is prompted with tokens "
        "that it never trained on.",
        "End the prompt at a token's edge: with no space, say.",
    ),
    "turns-rewritten": Code(
        "warning",
        "The template rewrites earlier turns, so caches miss, and earlier replies train on other text "
        "than they were given.",
        "Train on one row for each reply, or use a template that keeps earlier turns as they are.",
    ),
    "tools-missing": Code(
        "warning",
        "They never reached the prompt: this template does not use them.",
        "Use a template for tools, or describe them in the system message.",
    ),
    "templates-differ": Code(
        "warning",
        "A config has another template than the file beside it. The file wins, but older programs read "
        "only the config.",
        "Make them equal, or remove one. The Summary page shows how they differ.",
    ),
    "template-ignored": Code(
        "note",
        "`AutoTokenizer` ignores this file, and so has no chat template. Only `AutoProcessor` reads it.",
        "Save the template as chat_template.jinja, which both read.",
    ),
    "mask-inferred": Code(
        "note",
        "It has no generation block, so `transformers` would give an empty loss mask. The mask here is "
        "inferred.",
        "To train on replies only, wrap each one and its end token in {% generation %}.",
    ),
    "unattributed": Code(
        "note",
        "The template rewrites a message's text, so its tokens count as the template's.",
        "",
    ),
    "stop-unknown": Code(
        "note",
        "Its files name no EOS token, so whether replies end in a stop token cannot be checked.",
        "Open the model's whole folder.",
    ),
    "no-template": Code(
        "note",
        "Its files have no chat template, so a built-in one is shown.",
        "Choose another, or open a .jinja file.",
    ),
    # Of the rows of a data set.
    "nothing-trained": Code(
        "error",
        "The loss covers no token of this row, so it teaches nothing, and a batch of such rows gives a loss"
        " of NaN.",
        "Give it a reply, raise the limit, or leave it out.",
    ),
    "labels-shifted": Code(
        "error",
        "The labels are the IDs moved by one place. `transformers` shifts them itself, so the model learns "
        "the wrong token.",
        "Make the labels a copy of input_ids, with -100 where there is to be no loss.",
    ),
    "padding-trained": Code(
        "error",
        "Padding has labels, so the model is taught to write padding.",
        "Set the labels to -100 wherever attention_mask is 0.",
    ),
    "labels-differ": Code(
        "warning",
        "A label is neither -100 nor the ID in its place, so the model is taught other text than it is "
        "shown.",
        "Build the labels from input_ids after truncating and padding.",
    ),
    "end-cut-off": Code(
        "warning",
        "Truncation takes the row's last end token, so the row teaches the model not to stop.",
        "Raise the limit, shorten the row, or leave it out.",
    ),
    "empty-reply": Code(
        "warning",
        "A reply has no text, so the model is taught to answer with nothing.",
        "Write the reply, or leave the row out.",
    ),
    "duplicate-row": Code(
        "warning",
        "An earlier row has the same tokens and mask, so they count twice in training.",
        "Keep one copy.",
    ),
    "role-order": Code(
        "warning",
        "The roles do not take turns. Many templates refuse that, and LLaMA-Factory skips the row.",
        "Put any system message first, and then let the user and the assistant alternate.",
    ),
    "escaped-arguments": Code(
        "warning",
        "A tool call's arguments are JSON text, which the template writes as JSON again. The model learns "
        "to escape its calls.",
        "Store the arguments as an object, not as a string.",
    ),
    "tool-schema-damaged": Code(
        "warning",
        "A tool has null entries, as a table format leaves them when it gives every row the fields of all "
        "the others. The model sees parameters that do not exist.",
        "Store the tools as JSON text, or keep the data set in JSON Lines.",
    ),
    "chosen-is-rejected": Code(
        "warning",
        "The chosen and the rejected side have the same tokens, so the pair teaches no preference.",
        "Mend one side, or leave the row out.",
    ),
}

# Codes from a rendered conversation, each with the codes from the files that name the same fault.
SAME_FAULT = {
    "end-is-not-stop": ("eos-does-not-stop",),
    "marker-splits": ("template-token-missing", "plain-marker", "control-token-as-normal"),
    "templates-differ": ("files-disagree",),
}


def finding(
    code: str,
    where: str,
    *,
    effect: str = "",
    remedy: str = "",
    span: tuple[int, int] | None = None,
    token: int | None = None,
) -> Finding:
    """A check that knows the particular case may word the effect or the remedy for it."""
    row = CODES[code]
    return Finding(code, row.severity, where, effect or row.effect, remedy or row.remedy, span, token)


def named_token(vocabulary: Vocabulary, token_id: int) -> str:
    label = shortened(vocabulary.label(token_id), 40) if token_id in vocabulary else "no token"
    return f"{label} ({token_id})"


def token_case(code: str, vocabulary: Vocabulary, token_id: int, more: str = "") -> Case:
    return Case(code, Example(named_token(vocabulary, token_id) + more, token_id))
