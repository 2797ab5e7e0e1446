"""The kinds of tokenizer that can be trained, and what sets each apart."""

from dataclasses import dataclass
from typing import Literal

UNKNOWN = "<unk>"
BERT_TOKENS = ("[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]")


@dataclass(frozen=True)
class Family:
    """A kind of tokenizer that can be trained: its trainer, and how it writes text as base symbols."""

    title: str
    trainer: Literal["merges", "unigram", "words", "none"]
    split: str  # the default one
    special_tokens: tuple[str, ...] = (UNKNOWN,)  # The first is the unknown token.
    byte_level: bool = False
    marks_spaces: bool = False  # as ▁
    byte_fallback: bool = False
    prefix: str = ""  # of a token that continues a word
    keeps_whitespace: bool = True  # even when the text is split at whitespace


FAMILIES = {
    "bpe": Family("Byte-level BPE", trainer="merges", split="gpt2", special_tokens=(), byte_level=True),
    "parity-bpe": Family(
        "Parity-aware BPE", trainer="merges", split="o200k", special_tokens=(), byte_level=True
    ),
    "superbpe": Family("SuperBPE", trainer="merges", split="o200k", special_tokens=(), byte_level=True),
    "char-bpe": Family("Character-level BPE", trainer="merges", split="whitespace", keeps_whitespace=False),
    "wordpiece": Family(
        "WordPiece",
        trainer="merges",
        split="bert",
        special_tokens=BERT_TOKENS,
        prefix="##",
        keeps_whitespace=False,
    ),
    "unigram": Family("Unigram", trainer="unigram", split="whitespace", marks_spaces=True),
    "sentencepiece-bpe": Family(
        "SentencePiece-style BPE", trainer="merges", split="whitespace", marks_spaces=True, byte_fallback=True
    ),
    "sentencepiece-unigram": Family(
        "SentencePiece-style Unigram",
        trainer="unigram",
        split="whitespace",
        marks_spaces=True,
        byte_fallback=True,
    ),
    "word": Family("Baseline: words", trainer="words", split="words", keeps_whitespace=False),
    "character": Family("Baseline: characters", trainer="none", split="whitespace"),
    "byte": Family("Baseline: bytes", trainer="none", split="whitespace", special_tokens=(), byte_level=True),
}
