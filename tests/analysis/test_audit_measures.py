"""The measures equal values that their reference implementations gave for these texts with the Starter."""

import pytest

import inspector

from helpers import write

TEXTS = {
    "eng": "In 1948, 48 of the 58 members voted for the text. It has 1773 words, and the 8100000000 people "
    "of the world can read the text in 562 languages; 1234567 is just a number, like 100 and 007.",
    "deu": "Über 83000000 Menschen können den Text lesen, für den 1948 die Völker stimmten – größtenteils.",
    "rus": "В 1948 году за текст проголосовали 48 стран из 58, и его читают на 562 языках.",
    "zho": "1948年，58个成员中有48个投票赞成。它有562种语言的版本。",
}


@pytest.fixture(scope="module")
def audit(starter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("languages")
    write(folder, TEXTS)
    return inspector.audit(starter, [folder / name for name in TEXTS])


def column(audit, key):
    return [row[key] for row in audit.figures]


def test_renyi_efficiency(audit):
    # tokenization-scorer 1.1.8: score(the IDs, metric="renyi", power=2.5)
    assert column(audit, "renyi_efficiency") == pytest.approx(
        [0.8984750411416755, 0.9894329704078378, 0.9897828009837782, 0.9615269521833786], rel=1e-12
    )


def test_digit_alignment(audit):
    # TokEval (cimeister/tokenizer-intrinsic-evals, 1e6a307): the mean F1 of DigitBoundaryMetrics._score_boundaries
    assert column(audit, "digit_alignment") == pytest.approx(
        [0.34074074074074073, 0.25, 0.25, 0.5], rel=1e-12
    )


def test_split_characters(audit):
    # TokEval: UTF8IntegrityMetrics._count_split_characters, the split ones over the multi-byte ones
    assert column(audit, "split_characters") == [None, 2 / 7, 0 / 50, 3 / 22]


def test_gini(audit):
    # TokEval: compute_tokenizer_fairness_gini, with each text as one line, and then by bytes
    assert [audit.summary["gini"], audit.summary["gini_per_byte"]] == pytest.approx(
        [0.12741935483870967, 0.06469238284250173], rel=1e-12
    )


def test_single_token_words(starter, tmp_path):
    # TokLens 0.1.2: compute_strr. It encodes each word alone, so here each is a document.
    rows = "".join(f'{{"text": "{word}"}}\n' for word in TEXTS["eng"].split())
    figures = inspector.audit(starter, write(tmp_path, {"words.jsonl": rows})).figures[0]
    assert figures["single_token_words"] == pytest.approx(0.631578947368421, rel=1e-12)
    assert figures["fertility"] == pytest.approx(1.5, rel=1e-12)  # compute_fertility
