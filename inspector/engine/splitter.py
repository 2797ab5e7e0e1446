"""The front half of a pipeline: added tokens, normalizers and pre-tokenizers. Trainers use it alone.

It also finds safe cuts: places where a text can be encoded in two halves with the same tokens as
the whole. They let long texts be encoded in blocks, streams in parts, and edits without the rest.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

import regex

from inspector import files, limits
from inspector.engine.pieces import Pieces
from inspector.engine.stages.added_tokens import AddedToken, AddedTokenMatcher
from inspector.engine.stages.base import Cuts, Stage
from inspector.engine.stages.normalizers import NFC, NFD, Lowercase
from inspector.engine.stages.pre_tokenizers import Split, WhitespaceSplit
from inspector.engine.text.characters import as_unicode_16

# Arrays for this many characters stay in the processor's cache.
BLOCK_CHARACTERS = 1 << 19

# A letter or digit, less those that some normalizer removes or turns into a space.
_PLAIN = r"[\p{Ll}\p{Lu}\p{Lo}0-9](?<![\p{Default_Ignorable_Code_Point}\ufb50-\ufeff])"
_CUT_PATTERNS = {
    Cuts.NOWHERE: "(*FAIL)",
    Cuts.BETWEEN_WORDS: rf"(?<={_PLAIN})(?= {_PLAIN})",
    Cuts.BETWEEN_PHRASES: r"(?<=\p{N})(?=\P{N})|(?<=\p{L})(?=[^\s\p{L}\p{M}\p{N}']{2})",
    # An apostrophe or a combining mark can continue a word.
    Cuts.AFTER_WORDS: r"(?<=\S)(?= )|(?<=\p{L})(?=[^\p{L}\p{M}'])|(?<=\p{N})(?=\P{N})",
}
# How many characters on each side of a cut these patterns read.
_LOOKBEHIND = 1
_LOOKAHEAD = 2

# No cut lies inside such a run, and passing over one is fifty times quicker than searching it.
_RUN = r"\p{L}+|\p{N}+|\s+|[^\s\p{L}\p{N}]+"
_RUN_FORWARDS = regex.compile(_RUN)
_RUN_BACKWARDS = regex.compile(_RUN, regex.REVERSE)

# Where no cut is known to be safe, those after a line or before whitespace are tried, from the end.
_LIKELY_CUTS = regex.compile(r"(?r)(?<=\n)|(?<=\S)(?=\s)")
_TRIAL_REACH = 2000  # characters on each side
_MAX_TRIALS = 40


def _splits_at_spaces(stage: Stage) -> bool:
    return isinstance(stage, Split) and stage.pattern.literal == " " and not stage.invert


def _common_cuts(stages: Sequence[Stage]) -> Cuts:
    """Return the cuts that are safe for these stages together.

    One stage must separate the text there, and it and all before it must tolerate the cut.
    """
    cuts = Cuts.AFTER_WORDS
    space_mark = ""
    for number, stage in enumerate(stages):
        if space_mark and _splits_at_spaces(stage):
            continue  # No space is left for it to find.
        if space_mark and stage.space_mark != space_mark:
            return Cuts.NOWHERE  # What it promises about spaces does not hold for their mark.
        cuts &= stage.tolerates
        space_mark = stage.space_mark
        if stage.separates:
            # An inserted token right at a cut could not be told from the last one before it,
            # unless dropped whitespace lies between the two.
            later_inserts = any(later.inserts for later in stages[number + 1 :])
            if later_inserts and not isinstance(stage, WhitespaceSplit):
                return Cuts.NOWHERE
            return cuts
    return Cuts.NOWHERE


def _could_hide_across_a_cut(token: AddedToken, normalizers: Sequence[Stage]) -> bool:
    """Say whether a token that is matched after the normalizers could cover a cut without showing in the raw text."""
    if not normalizers or not token.normalized:
        return False
    if token.rstrip:
        return True
    # A run of whitespace cannot: a cut has a single space, and these normalizers make no more of it.
    is_whitespace_run = len(token.text) > 1 and token.text.isspace()
    if is_whitespace_run and all(isinstance(stage, NFC | NFD | Lowercase) for stage in normalizers):
        return False
    return bool(regex.search(r"[\s▁]", token.text))


def _applied(stage: Stage, pieces: Pieces) -> Pieces:
    """Stages may take it for granted that there is at least one piece."""
    return stage.apply(pieces) if len(pieces) else pieces


class Splitter:
    """The stages that turn a text into the pieces that a model encodes, and the cuts that are safe for them."""

    def __init__(
        self,
        added_tokens: Sequence[AddedToken],
        normalizers: Sequence[Stage],
        pre_tokenizers: Sequence[Stage],
        shortcuts: Sequence[Stage] = (),
    ) -> None:
        """`shortcuts` cut further where that changes no token. They run only in `take_shortcuts`."""
        self._normalizers = normalizers
        self._pre_tokenizers = pre_tokenizers
        self.shortcuts = shortcuts
        self._raw_matcher = AddedTokenMatcher(
            {token.text: token for token in added_tokens if not token.normalized}
        )
        self._normalized_matcher = AddedTokenMatcher(
            {self.normalize(token.text): token for token in added_tokens if token.normalized}
        )

        self.cuts = _common_cuts([*normalizers, *pre_tokenizers, *shortcuts])
        if any(_could_hide_across_a_cut(token, normalizers) for token in added_tokens):
            self.cuts = Cuts.NOWHERE
        self._cuts_forwards = regex.compile(_CUT_PATTERNS[self.cuts])
        self._cuts_backwards = regex.compile(_CUT_PATTERNS[self.cuts], regex.REVERSE)
        # How far to each side the text decides whether a place is a safe cut.
        longest_token = max(self._raw_matcher.longest, self._normalized_matcher.longest)
        self.reach = longest_token + _LOOKBEHIND + _LOOKAHEAD

    def normalize(self, text: str) -> str:
        pieces = Pieces.whole(text).with_growth_limit()
        for stage in self._normalizers:
            pieces = _applied(stage, pieces)
        return "".join(piece for _, piece in pieces)

    def split(self, text: str, *, parse_special: bool = True, continued: bool = False) -> Pieces:
        return self.split_further(Pieces.whole(text, continued=continued), parse_special=parse_special)

    def split_further(self, pieces: Pieces, *, parse_special: bool = True) -> Pieces:
        """Like `split`, for text that is in pieces already."""
        for _, result in self.steps(pieces, parse_special=parse_special):
            pieces = result
        return pieces

    def steps(self, pieces: Pieces, *, parse_special: bool) -> Iterator[tuple[Stage | None, Pieces]]:
        """Yield each stage with what it made. None stands for the matching of added tokens."""
        pieces = self._raw_matcher.take_from(pieces.with_growth_limit(), parse_special=parse_special)
        yield None, pieces
        for stage in self._normalizers:
            pieces = _applied(stage, pieces)
            yield stage, pieces
        pieces = self._normalized_matcher.take_from(pieces, parse_special=parse_special)
        yield None, pieces
        for stage in self._pre_tokenizers:
            pieces = _applied(stage, pieces)
            yield stage, pieces

    def take_shortcuts(self, pieces: Pieces) -> Pieces:
        """Cut finished pieces into smaller ones that give the same tokens."""
        for stage in self.shortcuts:
            pieces = stage.apply(pieces)
        return pieces

    def _first_safe(self, text: str, candidates: Iterable[regex.Match[str]]) -> int | None:
        """Return the first of these cuts that no added token touches."""
        for candidate in candidates:
            place = candidate.start()
            if self._raw_matcher.touches(text, place) or self._normalized_matcher.touches(text, place):
                continue
            # The search classes characters by the latest Unicode and the stages by Unicode 16: both must agree.
            context = text[place - _LOOKBEHIND : place + _LOOKAHEAD]
            if as_unicode_16(context) == context:
                return place
        return None

    def cut_after(self, text: str, place: int) -> int:
        """Return the first place from here on where the text can be encoded in two halves, or its end."""
        if self.cuts == Cuts.NOWHERE or place >= len(text):
            return len(text)
        if place and (run := _RUN_FORWARDS.match(text, place - 1)):
            place = run.end()
        return self._first_safe(text, self._cuts_forwards.finditer(text, place)) or len(text)

    def cut_before(self, text: str, place: int) -> int:
        """Return the last such place before this one, or 0."""
        if self.cuts == Cuts.NOWHERE or place <= 0:
            return 0
        if run := _RUN_BACKWARDS.match(text, 0, place):
            place = min(place, run.start() + _LOOKAHEAD)
        return self._first_safe(text, self._cuts_backwards.finditer(text, 0, place)) or 0

    def blocks(self, text: str, size: int = BLOCK_CHARACTERS) -> Iterator[tuple[int, str]]:
        """Yield parts of the text that can be encoded separately, each with its start."""
        start = 0
        while start < len(text):
            end = self.cut_after(text, start + size)
            yield start, text[start:end]
            start = end

    def _piece_texts(self, text: str) -> list[str]:
        return [piece for _, piece in self.split(text)]

    def _cut_by_trial(self, text: str) -> int:
        """Return a cut near the end that changes no piece around it, or 0.

        This serves stages that promise no safe cuts. It is wrong only for a pattern whose matches
        depend on text more than `_TRIAL_REACH` characters away.
        """
        end = max(len(text) - _TRIAL_REACH, _TRIAL_REACH)
        for candidate in islice(_LIKELY_CUTS.finditer(text, _TRIAL_REACH, end), _MAX_TRIALS):
            place = candidate.start()
            left = text[place - _TRIAL_REACH : place]
            right = text[place : place + _TRIAL_REACH]
            together = self._piece_texts(left + right)
            apart = self._piece_texts(left) + self._piece_texts(right)
            if together == apart and not self._raw_matcher.touches(text, place):
                return place
        return 0

    def last_cut(self, part: str, *, by_trial: bool) -> int:
        """Return a cut in a part of a stream, far enough from both its ends to be judged without the rest, or 0."""
        cut = self.cut_before(part, len(part) - self.reach)
        if cut <= self.reach and by_trial:
            cut = self._cut_by_trial(part)
        return cut if cut > self.reach else 0

    def recut(self, parts: Iterable[str], *, by_trial: bool = False, name: str = "") -> Iterator[str]:
        """Yield a stream of text again, cut only where that is safe, or with `by_trial` where it seems so.

        `name` is the text's file, for the refusal of a stretch that is too long to encode in one piece.
        """
        held: list[str] = []
        held_bytes = 0
        start = 0  # of what is held
        non_empty = (part for part in parts if part)
        for part, following in pairwise(chain(non_empty, [""])):
            cut = self.last_cut(part, by_trial=by_trial) if following else 0
            if cut:
                stretch = "".join([*held, part[:cut]])
                yield stretch
                start += len(stretch)
                held = []
                held_bytes = 0
            held.append(part[cut:])
            held_bytes += files.utf8_size(held[-1])
            if held_bytes > limits.RECORD_BYTES:
                where = f"{name or 'The text'}, from character {start:,}"
                raise files.too_long(where, "a stretch that this tokenizer cannot safely cut")
        if held:
            yield "".join(held)
