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
    held_out: float | StrPath | Iterable[StrPath] = 0,
    each_as_source: bool = False,
    parallel: StrPath | Iterable[StrPath] = (),
    ratios: Sequence[float] = (),
    global_merges: int = 0,
    parity_window: int = 0,
    transition: int | None = None,
    max_words: int = 4,
    executor: "Executor | None" = None,
    scheduler: str | None = None,
    roles: Mapping[str, str] | None = None,
    chat_template: StrPath | None = None,
) -> Tokenizer:
    """Learn a tokenizer from local text. docs/training.md says more about the options.

    The result's `notes` say what was skipped, why the run stopped early if it did, and how the held-out text
    fares. Before the run, the logger "inspector" warns of options that will have no effect, and if no usual
    format could hold the result.

    Args:
        paths: Files, folders and globs.
        model: "bpe", "parity-bpe", "superbpe", "char-bpe", "wordpiece", "unigram", "sentencepiece-bpe" or
            "sentencepiece-unigram", or one of the baselines "word", "character" and "byte".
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
        wordpiece_score: What WordPiece merges by: "likelihood", or "frequency", which compresses far better.
        weights: How many times each of the paths counts, in order.
        temperature: From 1 to 100. Above 1, small sources count for more.
        coverage: The most frequent characters, up to this share of the text, are single tokens.
        characters: Characters that must be single tokens.
        scripts: Scripts, such as "Devanagari", whose characters must be single tokens.
        delimiter: What stands between the segments of text that is already cut. It is not learned.
        extend: A BPE tokenizer to add merges to. Every old ID keeps its meaning.
        new_merges: How many merges to add, with `extend`.
        held_out: Text that is measured and not learned from: a share of every file, such as 0.02, or paths.
        each_as_source: Whether each file or subfolder in the paths is a source of its own.
        parallel: For "parity-bpe": one text in every language, as a path for each source or a folder of them.
        ratios: For "parity-bpe" without a parallel text: each source's target compression.
        global_merges: For "parity-bpe": how many merges first go by all languages together.
        parity_window: For "parity-bpe": pass over a language with over twice its share of this many last merges.
        transition: For "superbpe": the size from which merges may cross spaces. The default is 90% of `vocab_size`.
        max_words: For "superbpe": the most words in one token.
        executor: Where to count the corpus's blocks, in place of this process's threads.
        scheduler: The address of a Dask cluster whose workers are to read the files. It takes the executor's place.
        roles: The token for each role, such as {"pad": "<pad>"}. They become special tokens.
        chat_template: A .jinja file, or a built-in name such as "ChatML". Its markers become special tokens,
            and the one that ends a reply a stop token, and EOS if there is none.
    """
    from inspector.chat import built_in
    from inspector.corpus.reading import Corpus
    from inspector.editing.for_chat import ChatOptions
    from inspector.training import advice, output, run
    from inspector.training.counts import sources
    from inspector.training.options import Options, usual_split

    template = None if chat_template is None else built_in.file_or_named(chat_template)
    for_chat = ChatOptions(roles or {}, template)
    own_tokens = _several(special_tokens)
    held_share, held_paths = (
        (float(held_out), ()) if isinstance(held_out, int | float) else (0, _several(held_out))
    )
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
        held_out=held_share,
        ratios=tuple(map(float, ratios)),
        global_merges=global_merges,
        parity_window=parity_window,
        transition=transition,
        max_words=max_words,
    )
    corpus = Corpus(
        sources=_several(paths),
        field=field,
        encoding=encoding,
        header=header,
        weights=tuple(weights),
        held_out=held_paths,
        parallel=_several(parallel),
        scheduler=scheduler or "",
    )
    if each_as_source:
        corpus = sources.each_as_source(corpus)
    for warning in (
        *output.saving_warnings(options),
        *advice.about(corpus, options, split_was_given=bool(split)),
    ):
        logging.getLogger("inspector").warning("%s", harmless(warning))
    learned = run.train(corpus, options, executor)
    skipped = [f"Skipped {path}: {reason}." for path, reason in learned.corpus_counts.skipped]
    figures = [learned.compression() if learned.corpus_counts.held_out.bytes else "", learned.particulars()]
    return Tokenizer(
        replace(
            for_chat.of_trained(learned.checkpoint("trained")),
            notices=(*learned.notes, *skipped, *filter(None, figures)),
        )
    )


def _several(values: StrPath | Iterable[StrPath]) -> tuple[str, ...]:
    """Let one string or path stand for a list of one."""
    if isinstance(values, str | os.PathLike):
        return (os.fspath(values),)
    return tuple(os.fspath(value) for value in values)
