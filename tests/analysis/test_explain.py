import json
import math
from collections import Counter
from dataclasses import dataclass, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.analysis import characters
from inspector.analysis.explaining import dispatch, what_if
from inspector.analysis.explaining.bpe import merge_states
from inspector.analysis.explaining.explanation import explain, explain_around
from inspector.analysis.explaining.plain import Explainer
from inspector.analysis.explaining.reasons import Boundary
from inspector.analysis.explaining.unigram import best_paths
from inspector.cli import main
from inspector.engine.models.base import Model, ModelSettings, Working
from inspector.engine.models.bpe.model import BpeWorking
from inspector.engine.models.unigram.model import UnigramWorking
from inspector.engine.models.wordpiece import WordPieceWorking
from inspector.engine.pipeline import Pipeline
from inspector.progress import finish

from helpers import SAMPLES, ids, mixed_texts, rank_file, sentencepiece_model, spellings, write

MODELS = [
    "bpe",
    "char-bpe",
    "wordpiece",
    "unigram",
    "sentencepiece-bpe",
    "word",
    "ranks",
    "unigram.model",
    "bpe.model",
]


@pytest.fixture(scope="module", params=MODELS)
def pipeline(request, tmp_path_factory):
    name = request.param
    folder = tmp_path_factory.mktemp("model")
    if name == "ranks":
        ranks = rank_file(b"at", b"ha", b"hats", b" a", b" the")
        tokenizer = inspector.load(write(folder, {name: ranks}), preset="cl100k")
    elif name.endswith(".model"):
        model = sentencepiece_model(model_type=name.removesuffix(".model"))
        tokenizer = inspector.load(write(folder, {name: model}))
    else:
        tokenizer = inspector.train(
            SAMPLES / "**" / "*.txt", model=name, vocab_size=1500, special_tokens=["<|pad|>"]
        )
    return tokenizer._pipeline


def ids_of(tokens):
    return [token_id for token_id, _, _ in tokens]


def replayed(model, word):
    """Work a word's IDs out from the steps that the model recorded, not from its result."""
    working = word.working
    if isinstance(working, BpeWorking) and not working.whole:
        *_, last_state = merge_states(model.table, working)
        return ids_of(last_state.tokens)
    if isinstance(working, WordPieceWorking):
        if not working.attempts or working.attempts[-1].token_id is None:
            return [model.unknown_id]
        return [attempt.token_id for attempt in working.attempts if attempt.token_id is not None]
    if isinstance(working, UnigramWorking):
        assert set(working.path) <= set(working.edges)
        (best,) = best_paths(model.scores, working, 1)
        total = sum(model.scores[token_id] for token_id in ids_of(working.path))
        assert total == pytest.approx(best.total, abs=1e-3)
        return ids_of(model.with_unknowns(word.part.text, working.path))
    return ids_of(working.tokens[:1])


@given(text=mixed_texts)
def test_replaying_the_trace_gives_the_ids(pipeline, text):
    words = explain(pipeline, text).words
    replayed_ids = [token_id for word in words for token_id in replayed(pipeline.model, word)]
    assert replayed_ids == pipeline.encode(text).ids.tolist()


@given(text=mixed_texts)
def test_every_boundary_has_a_true_reason(pipeline, text):
    explanation = explain(pipeline, text)
    assert len(explanation.boundaries) == max(len(explanation.ids) - 1, 0)
    merges = getattr(pipeline.definition.model, "merges", [])
    for index, boundary in enumerate(explanation.boundaries):
        left, right = map(pipeline.vocabulary.spelling, explanation.ids[index : index + 2])
        assert boundary.reason
        if boundary.kind in ("no-rule", "taken"):
            assert (left, right) not in merges
        if boundary.kind == "taken":
            assert boundary.taken_by <= boundary.rule
            left_part, right_part = merges[boundary.rule]
            assert left.endswith(left_part)
            assert right.startswith(right_part)
        if boundary.kind == "split":
            assert explanation.word_of(index).part is not explanation.word_of(index + 1).part
    json.dumps(inspector.Trace(explanation).as_json())


@given(text=mixed_texts, place=st.integers(0, 999))
def test_a_token_in_a_long_text_is_explained_from_its_neighbourhood(pipeline, text, place):
    text = "the hats " * 90 + text + "hats" * 200
    encoding = pipeline.encode(text)
    index = place % len(encoding)
    explanation, tokens = explain_around(pipeline, text, encoding, range(index, index + 1))
    assert explanation.ids[tokens[0]] == encoding.ids[index]


@pytest.mark.parametrize(
    ("text", "steps", "cutters"),
    [
        ("…", ["Punctuation"], [0, 0]),
        ("a…a", ["Punctuation"], [0, 0, 0, 0]),
        ("½", ["Digits"], [0, 0]),
        ("⑴", ["Punctuation", "Digits"], [0, 0]),
        ("℀⒈", ["Digits", "Punctuation"], [1, 1, 0, 0]),
    ],
)
def test_a_cut_inside_an_expanded_character_names_its_step(tmp_path, text, steps, cutters):
    vocab = {token: number for number, token in enumerate("?.ac/12⁄()")}
    pre_tokenizers = [{"type": step, "individual_digits": True} for step in steps]
    content = {
        "normalizer": {"type": "NFKC"},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": pre_tokenizers},
        "model": {"type": "WordLevel", "vocab": vocab, "unk_token": "?"},
    }
    tokenizer = inspector.load(write(tmp_path, {"tokenizer.json": content}))
    names = [stage.describe() for stage in tokenizer._pipeline.definition.pre_tokenizers]
    boundaries = tokenizer.explain(text).boundaries
    for boundary, cutter in zip(boundaries, cutters, strict=True):
        assert boundary.kind == "split"
        assert names[cutter] in boundary.reason


class Letters(Model):
    """The least that a model can be: one token for each letter."""

    def __init__(self, tokens):
        self.tokens = tokens

    def encode_piece(self, piece):
        return [(self.tokens[letter], place, place + 1) for place, letter in enumerate(piece)]


class LetterWorking(Working):
    """A kind of working that no explainer of the product knows."""


class RecordingLetters(Letters):
    """The same model, but it records a working of its own."""

    def trace_piece(self, piece):
        return [LetterWorking(self.encode_piece(piece))]


@dataclass(frozen=True)
class LetterSettings(ModelSettings):
    """The settings of either model."""

    model_type: type

    def build(self, tokens):
        return self.model_type(tokens)

    def describe(self):
        return "Letters"


@pytest.fixture
def pipeline_of(starter):
    def pipeline_of(model_type):
        definition = starter._pipeline.definition
        tokens = {"a": 0, "b": 1}
        return Pipeline(replace(definition, tokens=tokens, model=LetterSettings(model_type), added_tokens=()))

    return pipeline_of


def test_a_model_that_records_no_working_has_the_plain_explanation(pipeline_of):
    trace = inspector.Trace(explain(pipeline_of(Letters), "ab"))
    assert trace.as_json()["words"] == [{"text": "ab", "ids": [0, 1]}]
    assert [boundary.kind for boundary in trace.boundaries] == ["model"]
    assert "It does not record why." in str(trace)


def test_the_plain_explanation_does_not_pass_its_tokens_off_as_longest_match(pipeline_of):
    explanation = explain(pipeline_of(Letters), "ab")
    assert what_if.greedy(explanation, explanation.words) is None


def test_a_working_that_nothing_explains_is_refused(pipeline_of):
    with pytest.raises(NotImplementedError, match=r"RecordingLetters records a LetterWorking.*EXPLAINERS"):
        explain(pipeline_of(RecordingLetters), "ab")


def test_one_row_gives_a_model_its_own_explanation(pipeline_of, monkeypatch):
    class LetterExplainer(Explainer):
        """Knows why letters stay apart."""

        working_type = LetterWorking

        def boundary(self, word, position, next_id):
            return Boundary("letter", "Each letter is a token.")

    monkeypatch.setitem(dispatch.EXPLAINERS, RecordingLetters, LetterExplainer)
    assert "| Each letter is a token." in str(inspector.Trace(explain(pipeline_of(RecordingLetters), "ab")))


def test_the_trace_lists_the_merges_in_order(gpt2):
    (word,) = gpt2.explain("strawberry").as_json()["words"]
    assert [step["rank"] for step in word["merges"]] == [8, 46, 175, 272, 308, 1576, 8141]


def test_a_boundary_names_the_merge_that_was_blocked(gpt2):
    boundary = gpt2.explain("strawberry").boundaries[1]
    assert "(w + b) could have joined across here, but #272 (b + er)" in boundary.reason


def test_longest_match_splits_differently_from_merging(gpt2):
    explanation = explain(gpt2._pipeline, "strawberry")
    greedy = what_if.greedy(explanation, explanation.words)
    assert list(map(gpt2._pipeline.vocabulary.spelling, greedy)) == ["stra", "wb", "erry"]


def test_look_alikes_differ_by_case_or_a_space(gpt2):
    assert what_if.look_alikes(gpt2._pipeline.vocabulary, 8396) == [25215, 20165]


def test_the_command_prints_the_same_json_as_the_api(gpt2, gpt2_folder, capsys):
    assert main(["explain", "-t", str(gpt2_folder), "strawberry", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == gpt2.explain("strawberry").as_json()


def test_token_healing(gpt2):
    healing = what_if.healing(gpt2._pipeline.vocabulary, gpt2.encode("The link is http:"))
    assert ids(gpt2, "://")[0] in healing.longer
    assert healing.prompt_end == len("The link is http")


def test_each_byte_has_its_bits_and_its_token(gpt2):
    (whale,) = characters.characters(gpt2._pipeline.vocabulary, " 鯨", gpt2.encode(" 鯨"), 1, 2)
    assert [(byte.marker, byte.payload, byte.token) for byte in whale.bytes] == [
        ("1110", "1001", 0),
        ("10", "101111", 1),
        ("10", "101000", 2),
    ]


@given(text=mixed_texts, count=st.integers(0, 400))
def test_the_first_merges_equal_a_smaller_tokenizer(starter, text, count):
    whole = starter._pipeline
    model = whole.definition.model
    smaller = Pipeline(replace(whole.definition, model=replace(model, merges=model.merges[:count])))
    assert whole.with_first_merges(count).encode(text) == smaller.encode(text)
    assert finish(whole.with_first_merges(count).encode_vectorised(text)) == smaller.encode(text)


@given(text=mixed_texts)
def test_dropout_runs_from_the_usual_tokens_to_the_bytes(starter, text):
    assert starter.sample(text, dropout=0) == starter.encode(text)
    assert len(starter.sample(text, dropout=1, parse_special=False)) == len(text.encode())


@given(text=mixed_texts)
def test_a_sample_spells_the_text_and_repeats_with_its_seed(starter, text):
    sample = starter.sample(text, dropout=0.5, seed=1)
    assert starter.decode(sample.ids) == text
    assert starter.sample(text, dropout=0.5, seed=1) == sample


def test_unigram_samples_follow_the_lattice(tmp_path):
    scores = {"?": -9.0, "a": -1.0, "b": -1.5, "ab": -2.0, "ba": -3.0, "aba": -4.0}
    tokenizer = inspector.load(
        write(tmp_path, {"t.json": {"model": {"unk_id": 0, "vocab": list(scores.items())}}})
    )
    paths = [("a", "b", "a"), ("ab", "a"), ("a", "ba"), ("aba",)]
    assert spellings(tokenizer, "aba") == ["ab", "a"]
    tokens = list(scores)
    draws = 3000
    for alpha in (1, 0.3):
        seen = Counter()
        for seed in range(draws):
            sample = tokenizer.sample("aba", seed=seed, alpha=alpha)
            seen[tuple(tokens[token_id] for token_id in sample.ids)] += 1
        weights = [math.exp(alpha * sum(map(scores.get, path))) for path in paths]
        expected = [weight / sum(weights) for weight in weights]
        assert [seen[path] / draws for path in paths] == pytest.approx(expected, abs=0.03)
