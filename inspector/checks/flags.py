"""Checks that added tokens are matched where they are used, and take nothing else with them."""

from collections.abc import Iterator, Sequence

from inspector.checkpoint.whole import Checkpoint
from inspector.checks.catalogue import named_token
from inspector.display import quoted
from inspector.engine.stages.added_tokens import AddedToken, AddedTokenMatcher
from inspector.findings import Case, Example
from inspector.formats.table import GGUF

# How these tokens stand in training text, whether or not there is a template.
_USUAL_PLACES = {"bos": "{}Hello", "eos": "Hello{}", "mask": "a {}."}
# Phi-3 was trained with the line break after each of these swallowed.
_PHI_3_MARKERS = ("<|system|>", "<|user|>", "<|assistant|>", "<|end|>")
_CONTEXT = 8  # characters that are shown on each side of a token


def in_use(checkpoint: Checkpoint, prompts: Sequence[str]) -> list[Case]:
    """Return a case for each token and flag. `prompts` are what the chat template writes."""
    cases = []
    for prompt in prompts:
        cases += [*_swallowing(checkpoint, prompt), *_unmatched(checkpoint, prompt)]
    for role, place in _USUAL_PLACES.items():
        if role in checkpoint.roles:
            cases += _unmatched(checkpoint, place.format(checkpoint.roles[role]))
    first_cases: dict[object, Case] = {}
    for case in cases:
        first_cases.setdefault((case.code, case.example.token, case.example.key), case)
    return list(first_cases.values())


def _case(checkpoint: Checkpoint, code: str, token: AddedToken, flag: str, problem: str) -> Case:
    text = f"{named_token(checkpoint.pipeline.vocabulary, token.id)} has {flag} on, so it {problem}"
    if checkpoint.format != GGUF.title:
        return Case(code, Example(text, token.id, key=(flag,)))
    text += ". A GGUF has no such flag: llama.cpp sets it by the model's name"
    return Case(code, Example(text, token.id, file=checkpoint.files[0].name, key=("general.name",)))


def _swallowing(checkpoint: Checkpoint, prompt: str) -> Iterator[Case]:
    added = checkpoint.pipeline.vocabulary.added
    if not any(token.lstrip or token.rstrip for token in added.values()):
        return
    encoding = checkpoint.pipeline.encode(prompt)
    for token_id, (start, end) in zip(encoding.ids.tolist(), encoding.spans.tolist(), strict=True):
        token = added.get(token_id)
        if token is None or token.text not in prompt[start:end]:
            continue
        before, _, after = prompt[start:end].partition(token.text)
        if before and token.lstrip:
            problem = f"swallows the {quoted(before)} before it"
            yield _case(checkpoint, "token-swallows-text", token, "lstrip", problem)
        if after and token.rstrip:
            code = "expected-swallowing" if token.text in _PHI_3_MARKERS else "token-swallows-text"
            yield _case(checkpoint, code, token, "rstrip", f"swallows the {quoted(after)} after it")


def _unmatched(checkpoint: Checkpoint, text: str) -> Iterator[Case]:
    """Find where the tokens would be with no flags, and see whether the tokenizer has them there."""
    pipeline = checkpoint.pipeline
    written = [
        token for token in checkpoint.definition.added_tokens if token.text.strip() and token.text in text
    ]
    if not any(token.single_word or token.normalized for token in written):
        return
    plain = AddedTokenMatcher({token.text: AddedToken(token.text, token.id) for token in written})
    encoding = pipeline.encode(text)
    for start, end, token_id in plain.find(text, parse_special=True):
        token = pipeline.vocabulary.added[token_id]
        overlapping = (encoding.spans[:, 0] < end) & (encoding.spans[:, 1] > start)
        # A word that was added to the vocabulary is no marker, and may well be meant to match only by itself.
        is_marker = token.special or not token.text.isalnum()
        if (
            is_marker
            and (token.single_word or token.normalized)
            and token_id not in encoding.ids[overlapping]
        ):
            context = text[max(start - _CONTEXT, 0) : end + _CONTEXT]
            flag = "single_word" if token.single_word else "normalized"
            yield _case(checkpoint, "token-not-matched", token, flag, f"is not matched in {quoted(context)}")
