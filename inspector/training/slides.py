"""A lesson as a class sees it: one slide a step. The window and the exported page both show these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from inspector import colours, paths
from inspector.display import counted, listed, text_label
from inspector.engine.pipeline import Pipeline
from inspector.engine.text import SURROGATE
from inspector.errors import InspectorError
from inspector.training.lesson import MODELS, Candidate, LessonMerge, LessonStep, lesson

MAX_UNSEEN_CHARACTERS = 60
# Places among the colours of tokens.
NEXT_COLOUR = 1  # amber
NEW_COLOUR = 3  # green
_LEGENDS = {
    "char-bpe": "Every pair of neighbours, with how often it occurs.",
    "wordpiece": "Score: the pair's count, divided by the counts of both its parts.",
    "unigram": "Least useful first. Score: the log-likelihood that would be lost without the token.",
}
_CANDIDATES_ON_PAGE = 8
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}]")


class Token(NamedTuple):
    """One token on a slide."""

    label: str
    new: bool = False  # The last merge made it.


class Group(NamedTuple):
    """A token by itself, or the two that are merged next."""

    tokens: tuple[Token, ...]
    marked: bool = False  # to be merged or pruned next


class Word(NamedTuple):
    """A word's tokens, with its count if it is from the corpus."""

    groups: tuple[Group, ...]
    caption: str = ""

    @property
    def labels(self) -> list[str]:
        return [token.label for group in self.groups for token in group.tokens]


@dataclass(frozen=True)
class Slide:
    """All that is shown at one step."""

    done: str  # what the last step did
    upcoming: str  # what the next one does; empty at the end
    verdict: str  # why
    corpus_title: str
    corpus: list[Word]
    unseen: list[Word]
    unseen_note: str  # how it came to be split so
    vocabulary_title: str
    vocabulary: list[Word]
    merges: list[LessonMerge]  # so far, in order
    candidates: list[Candidate]


@dataclass(frozen=True)
class Deck:
    """The slides of one lesson."""

    model: str
    slides: list[Slide]

    @property
    def title(self) -> str:
        name = next(title for title, model in MODELS.items() if model == self.model)
        return f"{name}, step by step"

    @property
    def legend(self) -> str:
        """What the candidates' figures mean."""
        return _LEGENDS[self.model]

    @property
    def has_merges(self) -> bool:
        return self.model != "unigram"

    @property
    def has_scores(self) -> bool:
        return self.model != "char-bpe"

    def html(self) -> bytes:
        """Return one page that holds every slide, and needs no other file."""
        from jinja2 import Environment  # slow to import, and only the export needs it

        environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters["in_order"] = _in_order
        template = environment.from_string((paths.resources() / "lesson.html").read_text("utf-8"))
        page = template.render(
            deck=self,
            most_candidates=_CANDIDATES_ON_PAGE,
            light=colours.LIGHT_TOKENS,
            dark=colours.DARK_TOKENS,
            new=NEW_COLOUR,
            next=NEXT_COLOUR,
        )
        return page.encode()


def _in_order(sentence: str) -> str:
    """Keep a browser from reordering what stands beside a right-to-left token, such as a merge's other part."""
    mark = "\N{LEFT-TO-RIGHT MARK}"
    words = sentence.split(" ")  # A token's label has no spaces.
    return " ".join(f"{mark}{word}{mark}" if _RIGHT_TO_LEFT.search(word) else word for word in words)


def make_deck(text: str, model: str, *, end_of_word: str = "none", unseen: str = "") -> Deck:
    """Train on a list of words. `unseen` is encoded at each step, with the tokenizer as it is by then."""
    if len(unseen) > MAX_UNSEEN_CHARACTERS:
        raise InspectorError(f"The word to encode has over {MAX_UNSEEN_CHARACTERS} characters. Shorten it.")
    if invalid := SURROGATE.search(unseen):
        raise InspectorError(
            f"The word to encode holds {text_label(invalid[0])}, which is no character. Take it out."
        )
    return Deck(model, list(_slides(lesson(text, model, end_of_word), model, unseen.split())))


def _slides(steps: list[LessonStep], model: str, unseen: list[str]) -> Iterator[Slide]:
    merges: list[LessonMerge] = []
    applied: list[int] = []  # the numbers of the merges that have changed the unseen words
    encoded_before = None
    for number, step in enumerate(steps):
        new = merges[-1].token if merges else None
        pruned = {each.label for each in step.candidates if each.chosen and not step.next_merge}
        encoded, has_unknown = _encode(step, unseen)
        if encoded_before not in (None, encoded):
            applied.append(number)
        encoded_before = encoded
        yield Slide(
            done=_done(steps, number),
            upcoming=_upcoming(step, pruned),
            verdict=step.verdict,
            corpus_title=f"The corpus: {counted(step.length, 'token')}",
            corpus=[
                Word(tuple(_groups(labels, new, step.next_merge, pruned)), f"×{count:,}")
                for labels, count in step.words
            ],
            unseen=[Word(tuple(_groups(labels, new, None, set()))) for labels in encoded],
            unseen_note=_unseen_note(model, encoded, applied, has_unknown=has_unknown),
            vocabulary_title=f"The vocabulary: {counted(len(step.vocabulary), 'token')}",
            vocabulary=[Word(tuple(_groups([label], new, None, pruned))) for label in step.vocabulary],
            merges=list(merges),
            candidates=step.candidates,
        )
        if step.next_merge:
            merges.append(step.next_merge)


def _groups(
    labels: Sequence[str], new: str | None, next_merge: LessonMerge | None, pruned: set[str]
) -> Iterator[Group]:
    """Mark the next pair where it will be merged: from the left, so in `a a a` only the first two."""
    tokens = [Token(label, new=label == new) for label in labels]
    place = 0
    while place < len(tokens):
        if next_merge and tuple(labels[place : place + 2]) == (next_merge.left, next_merge.right):
            yield Group((tokens[place], tokens[place + 1]), marked=True)
            place += 2
        else:
            yield Group((tokens[place],), marked=labels[place] in pruned)
            place += 1


def _done(steps: list[LessonStep], number: int) -> str:
    step = steps[number]
    if number == 0:
        is_pruning = step.candidates and not step.next_merge
        return "Start: many substrings are tokens" if is_pruning else "Start: each character is a token"
    before = steps[number - 1]
    if before.next_merge:
        return f"Merged {before.next_merge.label}"
    return f"Pruned {counted(len(before.vocabulary) - len(step.vocabulary), 'token')}"


def _upcoming(step: LessonStep, pruned: set[str]) -> str:
    if merge := step.next_merge:
        return f"Next: {merge.left} + {merge.right}"
    return f"Next: prune {counted(len(pruned), 'token')}" if pruned else ""


def _encode(step: LessonStep, words: list[str]) -> tuple[list[list[str]], bool]:
    """Return each word's tokens from the real encoder, and whether any is the unknown token."""
    pipeline = Pipeline(step.definition)
    vocabulary = pipeline.vocabulary
    encodings = [pipeline.encode(word, parse_special=False).ids.tolist() for word in words]
    labels = [[text_label(vocabulary.spelling(token)) for token in ids] for ids in encodings]
    return labels, any(vocabulary.unknown_id in ids for ids in encodings)


def _unseen_note(model: str, encoded: list[list[str]], applied: list[int], *, has_unknown: bool) -> str:
    if not encoded:
        return ""
    if model == "wordpiece":
        how = "WordPiece takes the longest token that fits, from the left"
    elif model == "unigram":
        how = "Unigram takes the likeliest split"
    elif len(applied) > 1:
        how = f"merges {listed([str(number) for number in applied], most=12)} apply, in that order"
    else:
        how = f"merge {applied[0]} applies" if applied else "no merge applies yet"
    note = f"{counted(sum(map(len, encoded)), 'token')}: {how}."
    return f"{note} What the vocabulary cannot spell becomes the unknown token." if has_unknown else note
