"""The kinds of tokenizer that can be trained, and what sets each apart."""

from dataclasses import dataclass
from typing import Literal

UNKNOWN = "<unk>"
BERT_TOKENS = ("[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]")


@dataclass(frozen=True)
class Family:
    title: str
    trainer: Literal["merges", "unigram", "words", "none"]
    split: str  # the usual one
    special_tokens: tuple[str, ...] = (UNKNOWN,)  # The first is the unknown token.
    byte_level: bool = False
    marks_spaces: bool = False  # as ▁
    byte_fallback: bool = False
    prefix: str = ""
    keeps_whitespace: bool = True


FAMILIES = {
    "bpe": Family("Byte-level BPE", "merges", "gpt2", (), byte_level=True),
    "char-bpe": Family("Character-level BPE", "merges", "whitespace", keeps_whitespace=False),
    "wordpiece": Family("WordPiece", "merges", "bert", BERT_TOKENS, prefix="##", keeps_whitespace=False),
    "unigram": Family("Unigram", "unigram", "whitespace", marks_spaces=True),
    "sentencepiece-bpe": Family(
        "SentencePiece-style BPE", "merges", "whitespace", marks_spaces=True, byte_fallback=True
    ),
    "sentencepiece-unigram": Family(
        "SentencePiece-style Unigram", "unigram", "whitespace", marks_spaces=True, byte_fallback=True
    ),
    "word": Family("Baseline: words", "words", "words", keeps_whitespace=False),
    "character": Family("Baseline: characters", "none", "whitespace"),
    "byte": Family("Baseline: bytes", "none", "whitespace", (), byte_level=True),
}
