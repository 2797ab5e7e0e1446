"""Training a tokenizer."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from inspector.api.tokenizer import Tokenizer, opened
from inspector.display import harmless
from inspector.paths import StrPath

if TYPE_CHECKING:
    from concurrent.futures import Executor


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
    header: bool = True,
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
    roles: Mapping[str, str] | None = None,
    chat_template: StrPath | None = None,
) -> Tokenizer:
    """Learn a tokenizer from local text. docs/training.md says more about the options.

    The result's `notes` say what was skipped, and why the run stopped early if it did. If no usual format
    could hold the result, the logger "inspector" warns of that before the run.

    Args:
        paths: Files, folders and globs.
        model: "bpe", "char-bpe", "wordpiece", "unigram", "sentencepiece-bpe" or "sentencepiece-unigram",
            or one of the baselines "word", "character" and "byte".
        vocab_size: The number of tokens, base symbols and special tokens included.
        split: A named split, "bert", "words", "none" or a pattern. Each model has its usual one: "gpt2" for "bpe".
        min_frequency: A pair that occurs less often is never merged.
        special_tokens: They take the last IDs, and no merge crosses one in the corpus.
        max_token_length: The longest token, in base symbols: bytes or characters.
        end_of_word: How "char-bpe" marks the end of a word with </w>: "none", "attached" or "separate".
        digits: 1 or 3, to cut numbers into groups of that many digits.
        indentation: Whether runs of up to 32 spaces or 8 tabs are single tokens.
        normalization: Any of "nfc", "nfkc", "lowercase" and "whitespace".
        field: The field that holds the text in files of records. The default is the likeliest.
        encoding: For files that are not UTF-8: an encoding such as "cp1252", or "bytes" or "skip".
        header: Whether CSV and TSV files name their columns. If not, the fields are "column 1" and so on.
        memory_mb: Drop the rarest pieces to keep the counts within about this much.
        wordpiece_score: What WordPiece merges by: "likelihood" or "frequency".
        weights: How many times each of the paths counts, in order.
        temperature: From 1 to 100. Above 1, small sources count for more.
        coverage: The most frequent characters, up to this share of the text, are single tokens.
        characters: Characters that must be single tokens.
        scripts: Scripts, such as "Devanagari", whose characters must be single tokens.
        delimiter: What stands between the segments of text that is already cut. It is not learned.
        extend: A BPE tokenizer to add merges to. Every old ID keeps its meaning.
        new_merges: How many merges to add, with `extend`.
        executor: Where to count the corpus's blocks, in place of this process's threads.
        roles: The token for each role, such as {"pad": "<pad>"}. They become special tokens.
        chat_template: A .jinja file, or a built-in name such as "ChatML". Its markers become special tokens,
            and the one that ends a reply a stop token, and EOS if there is none.
    """
    from inspector.chat import built_in
    from inspector.corpus.reading import Corpus
    from inspector.editing.for_chat import ChatOptions
    from inspector.training import output, run
    from inspector.training.options import Options, usual_split

    template = None if chat_template is None else built_in.file_or_named(chat_template)
    for_chat = ChatOptions(roles or {}, template)
    own_tokens = _several(special_tokens)
    options = Options(
        model=model,
        vocab_size=vocab_size,
        min_frequency=min_frequency,
        max_token_length=max_token_length,
        special_tokens=(*own_tokens, *(text for text in for_chat.special_tokens if text not in own_tokens)),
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
        extend=None if extend is None else opened(extend)._checkpoint,
        new_merges=new_merges,
    )
    for warning in output.saving_warnings(options):
        logging.getLogger("inspector").warning("%s", harmless(warning))
    corpus = Corpus(
        sources=_several(paths), field=field, encoding=encoding, header=header, weights=tuple(weights)
    )
    learned = run.train(corpus, options, executor)
    skipped = [f"Skipped {path}: {reason}." for path, reason in learned.corpus_counts.skipped]
    return Tokenizer(
        replace(for_chat.of_trained(learned.checkpoint("trained")), notices=(*learned.notes, *skipped))
    )


def _several(values: StrPath | Iterable[StrPath]) -> tuple[str, ...]:
    """Let one string or path stand for a list of one."""
    if isinstance(values, str | os.PathLike):
        return (os.fspath(values),)
    return tuple(os.fspath(value) for value in values)
