"""Checks on the BOS and the EOS that a tokenizer adds by itself."""

from collections.abc import Iterator, Sequence

from inspector.checkpoint import file_names as names
from inspector.checkpoint.whole import Checkpoint
from inspector.checks.catalogue import named_token
from inspector.checks.files import config_of
from inspector.findings import Case, Example
from inspector.formats.table import GGUF


def around_prompts(checkpoint: Checkpoint, prompts: Sequence[str]) -> list[Case]:
    """`prompts` are what the chat template writes, and there are none if it cannot."""
    start = checkpoint.pipeline.encode(prompts[0]).ids[:2].tolist() if prompts else []
    cases = [*_bos(checkpoint, start), *_appended_eos(checkpoint)]
    explained = {case.example.key for case in cases}
    return cases + [case for case in _switches(checkpoint) if case.example.key not in explained]


def _added(checkpoint: Checkpoint) -> tuple[Sequence[int | None], Sequence[int | None]]:
    """Return the IDs that the tokenizer puts before a text, and those after it."""
    template = checkpoint.definition.post_processor.template
    text = template.index(None) if None in template else len(template)
    return template[:text], template[text + 1 :]


def _setting(checkpoint: Checkpoint, role: str) -> tuple[str | None, tuple[str, ...] | None]:
    """Return the file and the key that decide whether this token is added."""
    if checkpoint.origin is None:
        return None, None
    if checkpoint.format == GGUF.title:
        return checkpoint.origin.main.name, (f"tokenizer.ggml.add_{role}_token",)
    if checkpoint.definition.post_processor.original:
        return checkpoint.origin.main.name, ("post_processor",)
    return names.TOKENIZER_CONFIG, (f"add_{role}_token",)


def _added_by_tokenizer(checkpoint: Checkpoint, code: str, role: str, token_id: int, how: str) -> Case:
    file, key = _setting(checkpoint, role)
    cause = f"{'.'.join(key)} in {file}" if key else "the tokenizer"
    text = f"{cause} adds {named_token(checkpoint.pipeline.vocabulary, token_id)} {how}"
    return Case(code, Example(text, token_id, file=file, key=key))


def _bos(checkpoint: Checkpoint, start: list[int]) -> Iterator[Case]:
    """`start` is the first two IDs of a prompt as the template writes it."""
    bos = checkpoint.role_id("bos")
    if bos is None:
        return
    name = named_token(checkpoint.pipeline.vocabulary, bos)
    before, _ = _added(checkpoint)
    if before.count(bos) > 1:
        yield _added_by_tokenizer(checkpoint, "repeated-bos", "bos", bos, "more than once")
    if start == [bos, bos]:
        yield Case("repeated-bos", Example(f"the chat template starts with {name} twice", bos))
    if not start or start[0] == bos:
        return
    if bos in before:
        # llama.cpp adds it to chat prompts too.
        if checkpoint.format != GGUF.title:
            how = "to a text, and the chat template does not write it"
            yield _added_by_tokenizer(checkpoint, "bos-outside-template", "bos", bos, how)
    elif config_of(checkpoint, names.TOKENIZER_CONFIG).get("add_bos_token") is True:
        text = (
            f"add_bos_token is on in {names.TOKENIZER_CONFIG}, "
            f"but neither the post-processor nor the chat template adds {name}"
        )
        yield Case("bos-missing", Example(text, bos, file=names.TOKENIZER_CONFIG, key=("add_bos_token",)))


def _appended_eos(checkpoint: Checkpoint) -> Iterator[Case]:
    # An encoder's input rightly ends in EOS, since the reply is a sequence of its own.
    if not checkpoint.templates or config_of(checkpoint, names.MODEL_CONFIG).get("is_encoder_decoder"):
        return
    _, after = _added(checkpoint)
    for token_id in sorted(checkpoint.ending_ids.intersection(after)):
        yield _added_by_tokenizer(checkpoint, "eos-appended", "eos", token_id, "after every prompt")


def _switches(checkpoint: Checkpoint) -> Iterator[Case]:
    """`tokenizers` and `transformers` 5 go by the post-processor, and some classes of version 4 by the config."""
    if not (checkpoint.origin and checkpoint.definition.post_processor.original):
        return
    config = config_of(checkpoint, names.TOKENIZER_CONFIG)
    for role, added in zip(("bos", "eos"), _added(checkpoint), strict=True):
        key = f"add_{role}_token"
        is_asked = config.get(key)
        token_id = checkpoint.role_id(role)
        if token_id is None or not isinstance(is_asked, bool) or is_asked == (token_id in added):
            continue
        text = (
            f"{key} is {'on' if is_asked else 'off'} in {names.TOKENIZER_CONFIG}, but the post-processor in "
            f"{checkpoint.origin.main.name} {'does not add' if is_asked else 'adds'} "
            f"{named_token(checkpoint.pipeline.vocabulary, token_id)}"
        )
        yield Case("files-disagree", Example(text, token_id, file=names.TOKENIZER_CONFIG, key=(key,)))
