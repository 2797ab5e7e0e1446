"""The front half of a pipeline: added tokens, normalizers and pre-tokenizers. Trainers use it alone."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

import regex

from inspector.engine.pieces import Pieces
from inspector.engine.stages.added_tokens import AddedToken, AddedTokenMatcher
from inspector.engine.stages.base import Cuts, Stage
from inspector.engine.stages.normalizers import NFC, NFD, Lowercase
from inspector.engine.stages.pre_tokenizers import Split, WhitespaceSplit
from inspector.engine.text.characters import as_unicode_16

# Arrays for this many characters stay in the processor's cache.
BLOCK_CHARACTERS = 1 << 19

# Left out are the letters that some normalizer removes or turns into a space.
_PLAIN = r"[\p{Ll}\p{Lu}\p{Lo}0-9](?<![\p{Default_Ignorable_Code_Point}\ufb50-\ufeff])"
_CUT_PATTERNS = {
    Cuts.BETWEEN_WORDS: rf"(?<={_PLAIN})(?= {_PLAIN})",
    # An apostrophe or a mark can continue a word.
    Cuts.AFTER_WORDS: r"(?<=\S)(?= )|(?<=\p{L})(?=[^\p{L}\p{M}'])|(?<=\p{N})(?=\P{N})",
}
# No cut lies inside such a run, and passing over one is fifty times quicker than searching it.
_RUN = r"\p{L}+|\p{N}+|\s+|[^\s\p{L}\p{N}]+"
_RUN_FORWARDS, _RUN_BACKWARDS = regex.compile(_RUN), regex.compile(_RUN, regex.REVERSE)

_LIKELY_CUTS = regex.compile(r"(?r)(?<=\n)|(?<=\S)(?=\s)")
_TRIAL_REACH, _TRIALS = 2000, 40


def _common_cuts(stages: Sequence[Stage]) -> Cuts:
    cuts, mark = max(Cuts), ""
    for number, stage in enumerate(stages):
        if mark and isinstance(stage, Split) and stage.pattern.literal == " " and not stage.invert:
            continue  # No space is left for it to find.
        if mark and stage.space_mark != mark:
            break
        cuts, mark = min(cuts, stage.tolerates), stage.space_mark
        if stage.separates:
            # An inserted token right at a cut could not be told from the last one before it.
            inserts = any(later.inserts for later in stages[number + 1 :])
            return Cuts.NOWHERE if inserts and not isinstance(stage, WhitespaceSplit) else cuts
    return Cuts.NOWHERE


def _could_hide(token: AddedToken, normalizers: Sequence[Stage]) -> bool:
    """Say whether a token that is matched after the normalizers could cover a cut without showing in the raw text."""
    # A cut has a single space, and these normalizers make no more of it.
    harmless = (
        len(token.text) > 1
        and token.text.isspace()
        and all(isinstance(s, NFC | NFD | Lowercase) for s in normalizers)
    )
    return token.rstrip or (not harmless and bool(regex.search(r"[\s▁]", token.text)))


class Splitter:
    def __init__(
        self,
        added_tokens: Sequence[AddedToken],
        normalizers: Sequence[Stage],
        pre_tokenizers: Sequence[Stage],
        shortcuts: Sequence[Stage] = (),
    ) -> None:
        """`shortcuts` cut further where that changes no token. Only the vectorised path takes them."""
        self._normalizers, self._pre_tokenizers, self.shortcuts = normalizers, pre_tokenizers, shortcuts
        self._raw = AddedTokenMatcher({t.text: t for t in added_tokens if not t.normalized})
        self._normalized = AddedTokenMatcher(
            {self.normalize(t.text): t for t in added_tokens if t.normalized}
        )
        self.cuts = _common_cuts([*normalizers, *pre_tokenizers, *shortcuts])
        if normalizers and any(
            token.normalized and _could_hide(token, normalizers) for token in added_tokens
        ):
            self.cuts = Cuts.NOWHERE
        source = _CUT_PATTERNS.get(self.cuts, "(*FAIL)")
        self._forwards, self._backwards = regex.compile(source), regex.compile(source, regex.REVERSE)
        # How far to each side the text decides whether a place is a safe cut.
        self.reach = max(self._raw.longest, self._normalized.longest) + 3

    def normalize(self, text: str) -> str:
        pieces = Pieces.whole(text)
        for stage in self._normalizers:
            pieces = stage.apply(pieces) if len(pieces) else pieces
        return "".join(piece for _, piece in pieces)

    def split(self, text: str, *, parse_special: bool = True, continued: bool = False) -> Pieces:
        return self.split_further(Pieces.whole(text, continued=continued), parse_special=parse_special)

    def split_further(self, pieces: Pieces, *, parse_special: bool = True) -> Pieces:
        return deque(self.steps(pieces, parse_special=parse_special), maxlen=1)[0][1]

    def steps(self, pieces: Pieces, *, parse_special: bool) -> Iterator[tuple[Stage | None, Pieces]]:
        """Yield each stage with what it made. None stands for the matching of added tokens."""
        for matcher, stages in ((self._raw, self._normalizers), (self._normalized, self._pre_tokenizers)):
            yield None, (pieces := matcher.take_from(pieces, parse_special=parse_special))
            for stage in stages:
                yield stage, (pieces := stage.apply(pieces) if len(pieces) else pieces)

    def _first_safe(self, text: str, candidates: Iterable[regex.Match[str]]) -> int | None:
        for candidate in candidates:
            place = candidate.start()
            pair = text[place - 1 : place + 2]
            touched = self._raw.touches(text, place) or self._normalized.touches(text, place)
            if not touched and as_unicode_16(pair) == pair:
                return place
        return None

    def cut_after(self, text: str, place: int) -> int:
        """Return the first place from here on where the text can be encoded in two halves, or its end."""
        if not self.cuts or place >= len(text):
            return len(text)
        if place and (run := _RUN_FORWARDS.match(text, place - 1)):
            place = run.end()
        return self._first_safe(text, self._forwards.finditer(text, place)) or len(text)

    def cut_before(self, text: str, place: int) -> int:
        """Return the last such place before this one, or 0."""
        if not self.cuts or place <= 0:
            return 0
        if run := _RUN_BACKWARDS.match(text, 0, place):
            place = min(place, run.start() + 2)  # A cut is judged by up to two characters after it.
        return self._first_safe(text, self._backwards.finditer(text, 0, place)) or 0

    def blocks(self, text: str, size: int = BLOCK_CHARACTERS) -> Iterator[tuple[int, str]]:
        """Yield parts of the text that can be encoded separately, each with its start."""
        start = 0
        while start < len(text):
            end = self.cut_after(text, start + size)
            yield start, text[start:end]
            start = end

    def tried_cut(self, text: str) -> int:
        """Return a cut near the end that changes no piece around it, or 0.

        This serves stages that promise no safe cuts. It is wrong only for a pattern whose matches
        depend on text more than `_TRIAL_REACH` characters away.
        """
        end = len(text) - _TRIAL_REACH
        for candidate in islice(_LIKELY_CUTS.finditer(text, _TRIAL_REACH, max(end, _TRIAL_REACH)), _TRIALS):
            left, right = text[: candidate.start()][-_TRIAL_REACH:], text[candidate.start() :][:_TRIAL_REACH]
            whole, *halves = (
                [piece for _, piece in self.split(part)] for part in (left + right, left, right)
            )
            if whole == halves[0] + halves[1] and not self._raw.touches(text, candidate.start()):
                return candidate.start()
        return 0

    def recut(self, parts: Iterable[str], *, by_trial: bool = False) -> Iterator[str]:
        """Yield a stream of text again, cut only where that is safe, or else if allowed where it seems so."""
        held: list[str] = []
        for part, following in pairwise(chain(filter(None, parts), [""])):
            cut = self.cut_before(part, len(part) - self.reach) if following else 0
            if cut <= self.reach and by_trial and following:
                cut = self.tried_cut(part)
            if cut > self.reach:
                yield "".join([*held, part[:cut]])
                held, part = [], part[cut:]
            held.append(part)
        if held:
            yield "".join(held)
