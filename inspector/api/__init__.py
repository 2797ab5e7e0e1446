"""The public face: a Tokenizer, and the functions that make one."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inspector.analysis.batching.in_memory import Batch
from inspector.analysis.batching.rows import Batcher, Plan
from inspector.analysis.comparing.on_text import Comparison, compare_in_steps
from inspector.analysis.explaining.explanation import explain
from inspector.analysis.explaining.trace_report import Trace
from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless
from inspector.engine.arrays import Indices, Mask
from inspector.engine.encoding import Encoding
from inspector.engine.text import to_text
from inspector.errors import InspectorError
from inspector.findings import Finding
from inspector.formats.templates import ChatTemplate
from inspector.library import catalog
from inspector.paths import StrPath
from inspector.progress import finish

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Tokenizer:
    """An immutable tokenizer. Get one from `load` or `train`.

    >>> tokenizer = load("starter")
    >>> encoding = tokenizer.encode("the end<|endoftext|>")
    >>> encoding.spans.tolist()
    [[0, 3], [3, 7], [7, 20]]
    >>> tokenizer.decode(encoding.ids)
    'the end<|endoftext|>'
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._pipeline = checkpoint.pipeline

    def __repr__(self) -> str:
        definition = self._pipeline.definition
        return f"<Tokenizer {self._checkpoint.name!r}: {definition.model.describe()}, {self.vocab_size:,} tokens>"

    @property
    def vocab_size(self) -> int:
        """The number of tokens, special ones included."""
        return len(self._pipeline.vocabulary)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed where the files are silent, and anything else that a user should know."""
        return self._checkpoint.notes

    def encode(self, text: str | bytes, *, parse_special: bool = True, add_special: bool = False) -> Encoding:
        """Return the tokens of a text. In bytes, each one that is not valid UTF-8 counts as a character.

        With `parse_special`, text that spells a special token becomes that token. With `add_special`,
        the tokenizer adds what it puts around every input, such as BOS or [CLS].
        """
        return self._pipeline.encode(_as_text(text), parse_special=parse_special, add_special=add_special)

    def sample(
        self,
        text: str | bytes,
        *,
        seed: int | None = None,
        dropout: float = 0.1,
        alpha: float = 1,
        parse_special: bool = True,
    ) -> Encoding:
        """Return one of the other ways to tokenize a text, at random.

        BPE passes over each merge with the probability `dropout`. Unigram draws a segmentation in step
        with its probability raised to the power `alpha`.
        """
        if not (0 <= dropout <= 1 and 0 <= alpha <= 1000):
            raise InspectorError("The dropout must be from 0 to 1, and alpha from 0 to 1,000.")
        strength = dropout if self._pipeline.definition.model.has_merges else alpha
        return self._pipeline.sample(_as_text(text), seed, strength, parse_special=parse_special)

    def explain(self, text: str | bytes, *, parse_special: bool = True) -> Trace:
        """Return what each stage does to a text, and the reason for every boundary.

        >>> load("starter").explain("the end").boundaries[0].kind
        'split'
        """
        return Trace(explain(self._pipeline, _as_text(text), parse_special=parse_special))

    def decode(self, ids: Iterable[int]) -> str:
        """Return the text of these IDs, special tokens included. Invalid UTF-8 becomes U+FFFD."""
        return self._pipeline.decode(ids)

    def decode_bytes(self, ids: Iterable[int]) -> bytes:
        """Return the exact bytes of these IDs, special tokens included."""
        return self._pipeline.decode_bytes(ids)

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        """Write the tokenizer to a file or a folder, with its configs and the other small files of its own folder.

        `format` is "tokenizer-json", "vocab-merges", "tiktoken" or "vocab-txt". Without it a file's name
        decides, and a folder gets tokenizer.json and vocab.json + merges.txt, or whichever can hold the
        tokenizer. Nothing is written unless the files give the same IDs on sample text. Files that are replaced
        go to a backup. Where that is, and whatever was not saved, is logged as a warning by the logger "inspector".
        """
        # Imported here so that programs that only encode start sooner.
        from inspector.checkpoint.saving.commit import commit
        from inspector.checkpoint.saving.plan import plan_save

        for note in commit(finish(plan_save(self._checkpoint, Path(path), format))):
            logging.getLogger("inspector").warning("%s", harmless(note))


def load(source: StrPath, *, preset: str | None = None) -> Tokenizer:
    """Open a file, a folder, a library name or a hub ID. `preset` settles what the files leave open."""
    return Tokenizer(catalog.read(source, preset))


def train(
    paths: StrPath | Iterable[StrPath],
    *,
    model: str = "bpe",
    vocab_size: int = 16_384,
    split: str | None = None,
    min_frequency: int = 2,
    special_tokens: Sequence[str] = (),
    max_token_length: int | None = None,
    end_of_word: str = "none",
    digits: int | None = None,
    indentation: bool = False,
    normalization: str | Sequence[str] = (),
    field: str | None = None,
    encoding: str | None = None,
    memory_mb: int | None = None,
    wordpiece_score: str = "likelihood",
    weights: Sequence[float] = (),
    temperature: float = 1,
    coverage: float | None = None,
    characters: str = "",
    scripts: str | Sequence[str] = (),
    delimiter: str = "",
    extend: Tokenizer | StrPath | None = None,
    new_merges: int = 1000,
    executor: "Executor | None" = None,
) -> Tokenizer:
    """Learn a tokenizer from files, folders and globs. docs/training.md describes the options.

    `vocab_size` includes the special tokens. Each model has its usual `split`: "gpt2" for "bpe".
    The result's `notes` say what was skipped, and why the run stopped early if it did.
    """
    # Imported here so that programs that only encode start sooner.
    from inspector.corpus.reading import Corpus
    from inspector.training import run
    from inspector.training.options import Options, usual_split

    options = Options(
        model=model,
        vocab_size=vocab_size,
        min_frequency=min_frequency,
        max_token_length=max_token_length,
        special_tokens=_several(special_tokens),
        end_of_word=end_of_word,
        split=usual_split(model) if split is None else split,
        digits=digits,
        indentation=indentation,
        normalization=tuple(name.lower() for name in _several(normalization) if name.lower() != "none"),
        memory_mb=memory_mb,
        wordpiece_score=wordpiece_score,
        temperature=temperature,
        coverage=coverage,
        characters=characters,
        scripts=_several(scripts),
        delimiter=delimiter,
        extend=None if extend is None else _opened(extend)._checkpoint,
        new_merges=new_merges,
    )
    learned = run.train(Corpus(_several(paths), (), field, encoding, tuple(weights)), options, executor)
    skipped = [f"Skipped {path}: {reason}." for path, reason in learned.corpus_counts.skipped]
    return Tokenizer(replace(learned.checkpoint("trained"), notices=(*learned.notes, *skipped)))


@dataclass(frozen=True, eq=False)
class Chat:
    """What a model sees of a conversation. From a template's text alone, only `text` is known."""

    text: str
    ids: Indices | None = None
    mask: Mask | None = None  # true for the tokens that training would learn from
    mask_is_inferred: bool = False  # The template has no `generation` block.
    findings: tuple[Finding, ...] = ()


def render_chat(
    template: str | Tokenizer,
    messages: Sequence[Mapping[str, Any]],
    *,
    tools: Sequence[Mapping[str, Any]] | None = None,
    add_generation_prompt: bool = False,
    now: datetime | None = None,
    chat_template: str | None = None,
    plain_content: bool = False,
    **variables: Any,
) -> Chat:
    r"""Render a conversation as `transformers` does, from a template's text or with a tokenizer's own template.

    With a tokenizer, `chat_template` replaces its template, and `plain_content` keeps text in the
    messages from becoming special tokens.

    >>> chat = render_chat(load("starter"), [{"role": "user", "content": "Hi"}], add_generation_prompt=True)
    >>> chat.text
    '<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n'
    """
    from inspector.chat import conversations, prompt
    from inspector.chat.setup import Setup
    from inspector.checks.prompts import diagnose

    conversation = conversations.Conversation(
        conversations.checked(messages), tools, variables, add_generation_prompt
    )
    if isinstance(template, str):
        text = prompt.render(ChatTemplate(template, "The template"), conversation, now or datetime.now(), {})
        return Chat(str.__str__(text))
    given = None if chat_template is None else ChatTemplate(chat_template, "The template")
    made = Setup(given, plain_content=plain_content, now=now).prompt(template._checkpoint, conversation)
    return Chat(made.text, made.encoding.ids, made.mask, made.mask_is_inferred, tuple(diagnose(made)))


def compare(
    tokenizers: Sequence[Tokenizer | StrPath], text: str | bytes, *, parse_special: bool = True
) -> Comparison:
    """Encode a text with two to six tokenizers, and say where and why each differs from the first.

    >>> comparison = compare(["starter", "byte"], "the")
    >>> comparison.counts, comparison.differences[0].stage
    ([1, 3], 'merges')
    """
    checkpoints = [_opened(each, _as_text(text))._checkpoint for each in tokenizers]
    return finish(compare_in_steps(checkpoints, _as_text(text), parse_special=parse_special))


def check(source: Tokenizer | StrPath, *, preset: str | None = None) -> list[Finding]:
    """Return what is wrong with a tokenizer, worst first. Its files may be too broken to load.

    >>> check("starter")
    []
    """
    from inspector.checks import run  # Programs that only encode start sooner without it.

    if not isinstance(source, Tokenizer):
        return finish(catalog.check(source, preset))
    return finish(run.check(source._checkpoint))


def batch(
    tokenizer: Tokenizer | StrPath,
    texts: Iterable[str | bytes],
    *,
    mode: str = "pad",
    length: int | None = None,
    overlap: int = 0,
    pad_side: str = "right",
    truncate_side: str = "right",
    pad_token: str | int | None = None,
    end_token: str | int | None = None,
    add_special: bool = False,
    parse_special: bool = True,
) -> Batch:
    """Turn texts into rows of equal length. `mode` is "chunk", "pad" or "pack".

    >>> batch("starter", ["the end", "the"], pad_side="left").mask.tolist()
    [[True, True], [False, True]]
    """
    pad, end = (None if token is None else str(token) for token in (pad_token, end_token))
    plan = Plan(mode, length, overlap, pad_side, truncate_side, pad, end, add_special, parse_special)
    return Batch.of(
        Batcher(_opened(tokenizer)._checkpoint, plan),
        list(map(_as_text, [texts] if isinstance(texts, str | bytes) else texts)),
    )


def _opened(source: Tokenizer | StrPath, text: str | None = None) -> Tokenizer:
    return source if isinstance(source, Tokenizer) else Tokenizer(catalog.read(source, text=text))


def _as_text(text: str | bytes) -> str:
    if not isinstance(text, str | bytes | bytearray | memoryview):
        raise InspectorError(f"A text must be str or bytes, and this one is {type(text).__name__}.")
    return text if isinstance(text, str) else to_text(bytes(text))


def _several(values: StrPath | Iterable[StrPath]) -> tuple[str, ...]:
    return tuple(
        os.fspath(value) for value in ([values] if isinstance(values, str | os.PathLike) else values)
    )
