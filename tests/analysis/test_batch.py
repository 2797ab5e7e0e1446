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
    ours, theirs = bert
    texts = [*texts, "a"]
    theirs.enable_padding(direction=pad_side, length=length, pad_id=theirs.token_to_id("[PAD]"))
    theirs.enable_truncation(length or 9999, direction=truncate_side)
    expected = theirs.encode_batch(texts, add_special_tokens=add_special)
    rows = inspector.batch(
        ours, texts, length=length, pad_side=pad_side, truncate_side=truncate_side, add_special=add_special
    )
    assert rows.ids.tolist() == [each.ids for each in expected]
    assert rows.mask.tolist() == [each.attention_mask for each in expected]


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
        if part.opens:
            streamed.append([])
        streamed[-1] += part.ids.tolist()
    assert streamed == [ids(ours, text) for text in texts]


def test_special_tokens_are_found_among_hundreds_of_documents(starter):
    texts = ["a", "<|pad|>", "b <|pad|>", "<|", ""] * 60
    assert [each.ids.tolist() for each in starter._pipeline.encode_documents(texts)] == [
        ids(starter, text) for text in texts
    ]


@given(mixed_texts, st.integers(20, 30), st.integers(0, 19), st.integers(1, 99))
def test_chunks_cover_the_text_and_keep_their_limit(ours, text, limit, overlap, size):
    text = text * 3
    covered = 0
    previous = -1
    for chunk in chunks(ours._pipeline, [text], limit, overlap, read_size=size):
        assert previous < chunk.start <= covered < chunk.end
        assert overlap or chunk.start == covered
        assert chunk.text == text[chunk.start : chunk.end]
        assert chunk.ids.tolist() == ids(ours, chunk.text)
        assert len(chunk.ids) <= limit
        previous = chunk.start
        covered = chunk.end
    assert covered == len(text)


def chunk_texts(text, length, overlap=0):
    rows = inspector.batch("byte", [text], mode="chunk", length=length, overlap=overlap)
    return [text[start:end] for _, start, end in rows.chunks]


def test_chunks_end_at_paragraphs_and_then_at_sentences():
    text = "One two three.\n\nFour. Five six. Seven eight"
    assert chunk_texts(text, 24) == ["One two three.\n\n", "Four. Five six.", " Seven eight"]


def test_chunks_overlap_by_whole_words():
    assert chunk_texts("aaa bbb ccc ddd", 12, overlap=5) == ["aaa bbb ccc", " ccc ddd"]


@pytest.mark.parametrize(("graphemes", "length"), [(["e\u0301", "e\u0301"], 5), (["🇩🇪", "🇫🇷"], 12)])
def test_chunks_keep_a_grapheme_whole(graphemes, length):
    assert chunk_texts("".join(graphemes), length) == graphemes


def test_a_character_that_fits_no_chunk_is_refused():
    with pytest.raises(inspector.InspectorError, match="alone takes 4 tokens"):
        chunk_texts("🦉", 3)


@pytest.fixture
def run_batch(tmp_path):
    """Run the command on two documents, "the end" and "the", and return its exit status."""
    source = write(tmp_path, {"a.txt": "\ufeffthe end\r\n\r\nthe\r\n"})

    def run(mode, *options):
        return main(["batch", mode, str(source), "--documents", "line", *map(str, options)])

    return run


def test_the_command_reports_the_share_of_padding(run_batch, capsys):
    assert run_batch("pad", "--json") == 0
    assert json.loads(capsys.readouterr().out)["wasted"] == 0.25


def test_npy_holds_the_ids_in_a_small_type(run_batch, tmp_path, starter):
    assert run_batch("pad", "-o", tmp_path / "a.npy") == 0
    the, end, pad = ids(starter, "the end<|pad|>")
    padded = np.load(tmp_path / "a.npy")
    assert padded.tolist() == [[the, end], [the, pad]]
    assert padded.dtype == np.uint16


def test_npz_holds_the_masks_and_the_starts_of_documents(run_batch, tmp_path, starter):
    assert run_batch("pack", "--length", 3, "-o", tmp_path / "a.npz") == 0
    the, end, stop, pad = ids(starter, "the end<|endoftext|><|pad|>")
    with np.load(tmp_path / "a.npz") as packed:
        assert {name: array.tolist() for name, array in packed.items()} == {
            "input_ids": [[the, end, stop], [the, stop, pad]],
            "attention_mask": [[1, 1, 1], [1, 1, 0]],
            "document_starts": [[1, 0, 0], [1, 0, 0]],
        }


def test_json_lines_hold_each_chunks_place_in_its_file(run_batch, tmp_path):
    assert run_batch("chunk", "--length", 1, "-o", tmp_path / "a.jsonl") == 0
    rows = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    places = [(row["start"], row["end"], row["text"]) for row in rows]
    assert places == [(0, 3, "the"), (3, 7, " end"), (11, 14, "the")]


def test_an_existing_file_is_replaced_only_with_force(run_batch, tmp_path):
    output = write(tmp_path, {"a.npy": "old"})
    assert run_batch("pad", "-o", output) == 2
    assert output.read_text() == "old"
    assert run_batch("pad", "-o", output, "--force") == 0
    assert np.load(output).shape == (2, 2)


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
        ("a.jsonl", '{"messages": [{"role": "assistant", "content": "Yo"}]}', "messages.content", ["Yo"]),
        ("a.json", '[{"text": "one"}, {"text": "two"}]', "text", ["one", "two"]),
    ],
)
def test_rows_are_read_as_they_were_meant(tmp_path, name, content, field, expected):
    source = write(tmp_path, {name: content})
    output = tmp_path / "out.jsonl"
    options = ["--field", field] if field else []
    assert main(["batch", "chunk", str(source), "--length", "99", "-o", str(output), *options]) == 0
    assert [json.loads(line)["text"] for line in output.read_text().splitlines()] == expected


@pytest.mark.parametrize(("options", "is_told"), [([], True), (["--field", "text"], False)])
def test_a_field_that_was_guessed_is_named(tmp_path, capsys, options, is_told):
    source = write(tmp_path, {"a.jsonl": '{"text": "one"}'})
    assert main(["batch", "pad", str(source), *options]) == 0
    assert ('the text was taken from "text"' in capsys.readouterr().err) == is_told
