import json
import math
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.analysis import characters
from inspector.analysis.explaining import what_if, workings
from inspector.analysis.explaining.explanation import explain, explain_around
from inspector.cli import main
from inspector.engine.models.bpe.model import Merging
from inspector.engine.models.unigram.model import Choosing
from inspector.engine.models.wordpiece import Trying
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
    name, folder = request.param, tmp_path_factory.mktemp("model")
    if name == "ranks":
        return inspector.load(
            write(folder, {name: rank_file(b"at", b"ha", b"hats", b" a", b" the")}), preset="cl100k"
        )._pipeline
    if name.endswith(".model"):
        return inspector.load(
            write(folder, {name: sentencepiece_model(model_type=name.removesuffix(".model"))})
        )._pipeline
    return inspector.train(SAMPLES, model=name, vocab_size=1500, special_tokens=["<|pad|>"])._pipeline


def replayed(pipeline, word):
    model, working = pipeline.model, word.working
    if isinstance(working, Merging) and not working.whole:
        return [token_id for token_id, _, _ in [*workings.frames(model.table, working)][-1].cells]
    if isinstance(working, Trying):
        found = [token_id for _, _, token_id in working.tries if token_id is not None]
        return found if working.tries and working.tries[-1][2] is not None else [model.unknown_id]
    if isinstance(working, Choosing):
        assert set(working.path) <= set(working.edges)
        best = workings.best_paths(model.scores, working, 1)[0].total
        assert sum(model.scores[token[0]] for token in working.path) == pytest.approx(best, abs=1e-3)
        return [token_id for token_id, _, _ in model.with_unknowns(word.part.text, working.path)]
    return [working.tokens[0][0]]


@given(text=mixed_texts)
def test_replaying_the_trace_gives_the_ids(pipeline, text):
    explanation = explain(pipeline, text)
    assert [i for word in explanation.words for i in replayed(pipeline, word)] == pipeline.encode(
        text
    ).ids.tolist()


@given(text=mixed_texts)
def test_every_boundary_has_a_true_reason(pipeline, text):
    explanation, spelling = explain(pipeline, text), pipeline.vocabulary.spelling
    assert len(explanation.boundaries) == max(len(explanation.ids) - 1, 0)
    merges = getattr(pipeline.definition.model, "merges", [])
    for index, boundary in enumerate(explanation.boundaries):
        left, right = (spelling(token) for token in explanation.ids[index : index + 2])
        assert boundary.reason
        if boundary.kind in ("no-rule", "taken"):
            assert (left, right) not in merges
        if boundary.kind == "taken":
            assert boundary.taken_by <= boundary.rule
            assert (left.endswith(merges[boundary.rule][0]), right.startswith(merges[boundary.rule][1])) == (
                True,
                True,
            )
        if boundary.kind == "split":
            assert explanation.word_of(index).part != explanation.word_of(index + 1).part
    json.dumps(inspector.Trace(explanation).as_json())


@given(text=mixed_texts, place=st.integers(0, 999))
def test_a_token_in_a_long_text_is_explained_from_its_neighbourhood(pipeline, text, place):
    text = "the hats " * 90 + text + "hats" * 200
    encoding = pipeline.encode(text)
    index = place % len(encoding)
    explanation, tokens = explain_around(pipeline, text, encoding, range(index, index + 1))
    assert explanation.ids[tokens[0]] == encoding.ids[index]


def test_strawberry(gpt2, gpt2_folder, capsys):
    trace = gpt2.explain("strawberry")
    assert [step["rank"] for step in trace.as_json()["words"][0]["merges"]] == [
        8,
        46,
        175,
        272,
        308,
        1576,
        8141,
    ]
    assert "(w + b) could have joined across here, but #272 (b + er)" in trace.boundaries[1].reason
    pipeline = gpt2._pipeline
    assert list(
        map(pipeline.vocabulary.spelling, what_if.greedy(pipeline, explain(pipeline, "strawberry").words[0]))
    ) == ["stra", "wb", "erry"]
    assert what_if.look_alikes(pipeline.vocabulary, 8396) == [25215, 20165]
    assert main(["explain", "-t", str(gpt2_folder), "strawberry", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == trace.as_json()


def test_token_healing(gpt2):
    healing = what_if.healing(gpt2._pipeline.vocabulary, gpt2.encode("The link is http:"))
    assert (ids(gpt2, "://")[0] in healing.longer, healing.prompt_end) == (True, len("The link is http"))


def test_each_byte_has_its_bits_and_its_token(gpt2):
    (whale,) = characters.characters(gpt2._pipeline.vocabulary, " 鯨", gpt2.encode(" 鯨"), 1, 2)
    assert [(b.marker, b.payload, b.token) for b in whale.bytes] == [
        ("1110", "1001", 0),
        ("10", "101111", 1),
        ("10", "101000", 2),
    ]


@given(text=mixed_texts, count=st.integers(0, 400))
def test_the_first_merges_equal_a_smaller_tokenizer(starter, text, count):
    whole, model = starter._pipeline, starter._pipeline.definition.model
    smaller = Pipeline(replace(whole.definition, model=replace(model, merges=model.merges[:count])))
    assert whole.with_first_merges(count).encode(text) == smaller.encode(text)
    assert finish(whole.with_first_merges(count).encode_vectorised(text)) == smaller.encode(text)


@given(text=mixed_texts)
def test_dropout_runs_from_the_usual_tokens_to_the_bytes(starter, text):
    assert starter.sample(text, dropout=0) == starter.encode(text)
    assert len(starter.sample(text, dropout=1, parse_special=False)) == len(text.encode())
    sample = starter.sample(text, dropout=0.5, seed=1)
    assert (starter.decode(sample.ids), sample) == (text, starter.sample(text, dropout=0.5, seed=1))


def test_unigram_samples_follow_the_lattice(tmp_path):
    scores = {"?": -9.0, "a": -1.0, "b": -1.5, "ab": -2.0, "ba": -3.0, "aba": -4.0}
    tokenizer = inspector.load(
        write(tmp_path, {"t.json": {"model": {"unk_id": 0, "vocab": list(scores.items())}}})
    )
    paths = [("a", "b", "a"), ("ab", "a"), ("a", "ba"), ("aba",)]
    assert spellings(tokenizer, "aba") == ["ab", "a"]
    for alpha in (1, 0.3):
        weights = [math.exp(alpha * sum(map(scores.get, path))) for path in paths]
        seen = Counter(
            tuple([*scores][i] for i in tokenizer.sample("aba", seed=seed, alpha=alpha).ids)
            for seed in range(3000)
        )
        assert [seen[path] / 3000 for path in paths] == pytest.approx(
            [weight / sum(weights) for weight in weights], abs=0.03
        )
