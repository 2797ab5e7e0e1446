import json

import numpy as np
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.analysis.batching.chunks import chunks
from inspector.analysis.streaming import encoded
from inspector.cli import main
from inspector.corpus.documents import Document

from helpers import SAMPLES, ids, mixed_texts, sentencepiece_model, write

sides = st.sampled_from(["left", "right"])
documents = st.lists(mixed_texts, min_size=1, max_size=5)


@pytest.fixture(scope="module", params=["bpe", "wordpiece", "sentencepiece"])
def ours(request, tmp_path_factory):
    if request.param == "sentencepiece":
        return inspector.load(
            write(tmp_path_factory.mktemp("model"), {"m": sentencepiece_model(model_type="bpe")})
        )
    return inspector.train(
        SAMPLES / "corpus", model=request.param, vocab_size=500, special_tokens=["<|endoftext|>"]
    )


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    ours = inspector.train(SAMPLES / "corpus", model="wordpiece", vocab_size=500)
    ours.save(path := tmp_path_factory.mktemp("bert") / "tokenizer.json")
    return ours, tokenizers.Tokenizer.from_file(str(path))


@given(documents, st.none() | st.integers(3, 30), sides, sides, st.booleans())
def test_padding_and_masks_equal_tokenizers(bert, texts, length, pad_side, truncate_side, add_special):
    (ours, theirs), texts = bert, [*texts, "a"]
    theirs.enable_padding(direction=pad_side, length=length, pad_id=theirs.token_to_id("[PAD]"))
    theirs.enable_truncation(length or 9999, direction=truncate_side)
    expected = theirs.encode_batch(texts, add_special_tokens=add_special)
    rows = inspector.batch(
        ours, texts, length=length, pad_side=pad_side, truncate_side=truncate_side, add_special=add_special
    )
    assert (rows.ids.tolist(), rows.mask.tolist()) == (
        [e.ids for e in expected],
        [e.attention_mask for e in expected],
    )


@given(documents, st.integers(1, 20), sides)
def test_unpacking_gives_the_documents_back(ours, texts, length, side):
    rows = inspector.batch(ours, texts, mode="pack", length=length, end_token=2, pad_side=side)
    unpacked = np.split(rows.ids[rows.mask], np.flatnonzero(rows.starts[rows.mask]))[1:]
    assert [each.tolist() for each in unpacked] == [[*ids(ours, text), 2] for text in texts]
    assert rows.mask[:-1].all()


@given(documents, st.integers(1, 60))
def test_streaming_equals_encoding_each_document_whole(ours, texts, size):
    streamed = []
    for part in encoded(ours._pipeline, [Document("", 0, [text]) for text in texts], part_size=size):
        streamed += [[]] * part.opens
        streamed[-1] += part.ids.tolist()
    assert streamed == [ids(ours, text) for text in texts]


def test_special_tokens_are_found_among_hundreds_of_documents(starter):
    texts = ["a", "<|pad|>", "b <|pad|>", "<|", ""] * 60
    assert [each.ids.tolist() for each in starter._pipeline.encode_documents(texts)] == [
        ids(starter, text) for text in texts
    ]


@given(mixed_texts, st.integers(20, 30), st.integers(0, 19), st.integers(1, 99))
def test_chunks_cover_the_text_and_keep_their_limit(ours, text, limit, overlap, size):
    text, covered, previous = text * 3, 0, -1
    for chunk in chunks(ours._pipeline, [text], limit, overlap, read_size=size):
        assert previous < chunk.start <= covered < chunk.end
        assert overlap or chunk.start == covered
        assert chunk.text == text[chunk.start : chunk.end]
        assert chunk.ids.tolist() == ids(ours, chunk.text)
        assert len(chunk.ids) <= limit
        previous, covered = chunk.start, chunk.end
    assert covered == len(text)


def test_chunks_end_at_paragraphs_then_sentences_and_overlap_by_whole_words():
    def texts(text, length, overlap=0):
        return [
            text[a:b]
            for _, a, b in inspector.batch(
                "byte", [text], mode="chunk", length=length, overlap=overlap
            ).chunks
        ]

    assert texts("One two three.\n\nFour. Five six. Seven eight", 24) == [
        "One two three.\n\n",
        "Four. Five six.",
        " Seven eight",
    ]
    assert texts("aaa bbb ccc ddd", 12, 5) == ["aaa bbb ccc", " ccc ddd"]
    assert texts("e\u0301e\u0301", 5) == ["e\u0301", "e\u0301"]
    assert texts("🇩🇪🇫🇷", 12) == ["🇩🇪", "🇫🇷"]
    with pytest.raises(inspector.InspectorError, match="alone takes 4 tokens"):
        texts("🦉", 3)


def test_the_command_writes_each_format(tmp_path, starter, capsys):
    source = write(tmp_path, {"a.txt": "\ufeffthe end\r\n\r\nthe\r\n"})
    for mode, name, more in (
        ("pad", "a.npy", []),
        ("pack", "a.npz", ["--length", "3"]),
        ("chunk", "a.jsonl", ["--length", "1"]),
    ):
        assert (
            main(
                [
                    "batch",
                    mode,
                    str(source),
                    "--documents",
                    "line",
                    "-o",
                    str(tmp_path / name),
                    "--json",
                    *more,
                ]
            )
            == 0
        )
    assert json.loads(capsys.readouterr().out.splitlines()[0])["wasted"] == 0.25
    (the, end, stop, pad), padded = ids(starter, "the end<|endoftext|><|pad|>"), np.load(tmp_path / "a.npy")
    assert (padded.tolist(), padded.dtype) == ([[the, end], [the, pad]], np.uint16)
    with np.load(tmp_path / "a.npz") as packed:
        assert {name: array.tolist() for name, array in packed.items()} == {
            "input_ids": [[the, end, stop], [the, stop, pad]],
            "attention_mask": [[1, 1, 1], [1, 1, 0]],
            "document_starts": [[1, 0, 0], [1, 0, 0]],
        }
    rows = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert [(row["start"], row["end"], row["text"]) for row in rows] == [
        (0, 3, "the"),
        (3, 7, " end"),
        (11, 14, "the"),
    ]
    assert main(["batch", "pad", str(source), "-o", str(tmp_path / "a.npy")]) == 2


@pytest.mark.parametrize(
    ("name", "content", "field", "expected"),
    [
        (
            "a.csv",
            "text\nHello, world\nSecond\nThird, again\n",
            None,
            ["Hello, world", "Second", "Third, again"],
        ),
        ("a.tsv", 'id\ttext\n1\t"Hi" she said\n2\t"open\n3\tx\n', None, ['"Hi" she said', '"open', "x"]),
        ("a.tsv", 'id\ttext\n1\t"two\nlines"\n', None, ["two\nlines"]),
        ("a.jsonl", '{"messages": [{"role": "assistant", "content": "Yo"}]}', None, ["Yo"]),
        ("a.json", '[{"text": "one"}, {"text": "two"}]', "text", ["one", "two"]),
    ],
)
def test_rows_are_read_as_they_were_meant(tmp_path, capsys, name, content, field, expected):
    command = [
        "batch",
        "chunk",
        str(write(tmp_path, {name: content})),
        "--length",
        "99",
        "-o",
        str(tmp_path / "out.jsonl"),
    ]
    assert main(command + ["--field", field] * bool(field)) == 0
    assert [
        json.loads(line)["text"] for line in (tmp_path / "out.jsonl").read_text().splitlines()
    ] == expected
    assert ("the text was taken from" in capsys.readouterr().err) == (field is None)
