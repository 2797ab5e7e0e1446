"""The Tokenizer class, and opening one."""

import logging
import operator
from collections.abc import Iterable
from pathlib import Path
from typing import SupportsIndex

from inspector.analysis.explaining.explanation import explain
from inspector.analysis.explaining.trace_report import Trace
from inspector.analysis.rewrites.shortening import Shortened, offers_for
from inspector.checkpoint.whole import Checkpoint
from inspector.display import harmless
from inspector.engine.encoding import Encoding
from inspector.engine.text import to_text
from inspector.errors import InspectorError
from inspector.library import catalog
from inspector.paths import StrPath
from inspector.progress import finish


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

    def token_to_id(self, token: str) -> int | None:
        """Return the ID of a token as its file spells it, such as "Ġthe", or None if there is no such token.

        A rank file holds bytes, which are spelled as in GPT-2's vocab.json.

        >>> load("starter").token_to_id(" the") is None
        True
        """
        if not isinstance(token, str):
            raise InspectorError(f"A token must be str, and this one is {type(token).__name__}.")
        return self._pipeline.vocabulary.id_of.get(token)

    def id_to_token(self, id: SupportsIndex) -> str | None:
        """Return a token as its file spells it, or None if no token has this ID. `decode` gives its text."""
        try:
            token_id = operator.index(id)
        except TypeError:
            raise InspectorError(f"An ID must be an integer, and this one is {type(id).__name__}.") from None
        vocabulary = self._pipeline.vocabulary
        return vocabulary.spelling(token_id) if token_id in vocabulary else None

    def encode(self, text: str | bytes, *, parse_special: bool = True, add_special: bool = False) -> Encoding:
        """Return the tokens of a text. In bytes, each one that is not valid UTF-8 counts as a character.

        Args:
            text: A string, or bytes.
            parse_special: Whether text that spells a special token becomes that token.
            add_special: Whether to add what the tokenizer puts around every input, such as BOS or [CLS].
        """
        return self._pipeline.encode(as_text(text), parse_special=parse_special, add_special=add_special)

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

        Args:
            text: A string, or bytes as in `encode`.
            seed: The same seed gives the same tokens. With none, each call draws anew.
            dropout: For BPE, the probability that a merge is passed over.
            alpha: For Unigram. A segmentation is drawn in step with its probability raised to this power.
            parse_special: Whether text that spells a special token becomes that token.
        """
        if not (0 <= dropout <= 1 and 0 <= alpha <= 1000):
            raise InspectorError("The dropout must be from 0 to 1, and alpha from 0 to 1,000.")
        strength = dropout if self._pipeline.definition.model.has_merges else alpha
        return self._pipeline.sample(as_text(text), seed, strength, parse_special=parse_special)

    def explain(self, text: str | bytes, *, parse_special: bool = True) -> Trace:
        """Return what each stage does to a text, and the reason for every boundary.

        Args:
            text: A string, or bytes as in `encode`.
            parse_special: Whether text that spells a special token becomes that token.

        >>> load("starter").explain("the end").boundaries[0].kind
        'split'
        """
        return Trace(explain(self._pipeline, as_text(text), parse_special=parse_special))

    def shorten(
        self, text: str | bytes, *, only: Iterable[str] | None = None, parse_special: bool = True
    ) -> Shortened:
        """Apply each rewrite that saves tokens, and say what each would save by itself.

        Args:
            text: A string, or bytes as in `encode`.
            only: The rewrites to try, of "minify-json", "unescape", "nfc", "plain" and "whitespace".
            parse_special: Whether text that spells a special token becomes that token.

        >>> load("starter").shorten('{ "a": [1.0, 2] }').text
        '{"a":[1.0,2]}'
        """
        names = None if only is None else [only] if isinstance(only, str) else list(only)
        work = offers_for(self._pipeline, as_text(text), names=names, parse_special=parse_special)
        return Shortened.of(finish(work))

    def decode(self, ids: Iterable[int]) -> str:
        """Return the text of the tokens in `ids`, special tokens included. Invalid UTF-8 becomes U+FFFD."""
        return self._pipeline.decode(ids)

    def decode_bytes(self, ids: Iterable[int]) -> bytes:
        """Return the exact bytes of the tokens in `ids`, special tokens included."""
        return self._pipeline.decode_bytes(ids)

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        """Write the tokenizer to a file or a folder, with its configs and the other small files of its own folder.

        Nothing is written unless the files give the same IDs on sample text. Files that are replaced go to a
        backup. Where that is, and whatever was not saved, is logged as a warning by the logger "inspector".

        Args:
            path: A file or a folder.
            format: "tokenizer-json", "vocab-merges", "tiktoken" or "vocab-txt". Without it a file's name decides,
                and a folder gets tokenizer.json and vocab.json + merges.txt, or whichever can hold the tokenizer.
        """
        from inspector.checkpoint.saving.commit import commit
        from inspector.checkpoint.saving.plan import plan_save

        for note in commit(finish(plan_save(self._checkpoint, Path(path), format))):
            logging.getLogger("inspector").warning("%s", harmless(note))


def load(source: StrPath, *, preset: str | None = None) -> Tokenizer:
    """Open a tokenizer.

    Args:
        source: A file, a folder, a library name, a hub ID such as "owner/model@revision", or a hub address.
        preset: "transformers", for the IDs that `AutoTokenizer` gives for a folder. Or what the files
            leave open: a split by name or pattern, "cased" or "uncased".
    """
    return Tokenizer(catalog.read(source, preset))


def opened(source: Tokenizer | StrPath, text: str | None = None) -> Tokenizer:
    """Open a source, unless it is a Tokenizer already. A baseline is fitted to `text`."""
    return source if isinstance(source, Tokenizer) else Tokenizer(catalog.read(source, text=text))


def as_text(text: str | bytes) -> str:
    """Return a caller's text as a string, with no byte lost."""
    if not isinstance(text, str | bytes | bytearray | memoryview):
        raise InspectorError(f"A text must be str or bytes, and this one is {type(text).__name__}.")
    return text if isinstance(text, str) else to_text(bytes(text))
