import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest

import inspector
from inspector.cli import main
from inspector.corpus.reading import Corpus
from inspector.training import preview, run, workers
from inspector.training.options import Options
from inspector.training.result import TrainingResult

from helpers import SAMPLES, ids, random_words, write

PROSE = (SAMPLES / "prose.txt").read_text("utf-8")


def learn(*texts, **options):
    return run.train(Corpus(texts=texts), Options(**options))


def steps(learned):
    return [(learned.spellings[m.left], learned.spellings[m.right], m.frequency) for m in learned.merges]


@pytest.mark.parametrize(
    ("text", "mark", "expected"),
    [
        (
            "low " * 5 + "lower " * 2 + "newest " * 6 + "widest " * 3,
            "none",
            [("e", "s", 9), ("es", "t", 9), ("l", "o", 7)],
        ),
        ("hug " * 10 + "pug " * 5 + "pun " * 12 + "hugs " * 5, "none", [("u", "g", 20), ("h", "ug", 15)]),
        ("low low low lower lowest", "separate", [("l", "o", 5), ("lo", "w", 5), ("low", "</w>", 3)]),
        ("low low low lower lowest", "attached", [("l", "o", 5), ("lo", "w</w>", 3)]),
    ],
)
def test_worked_examples(text, mark, expected):
    learned = learn(text, model="char-bpe", split="whitespace", end_of_word=mark)
    assert steps(learned)[: len(expected)] == expected


def test_marks_cut_from_their_letters_are_warned_of():
    assert len(preview.pieces_of("किताब", Options())) == 5
    assert "किताब becomes 5 pieces" in next(preview.warnings(Options(), ["किताब"], 0))


def test_a_split_that_keeps_marks_with_their_letters_is_not_warned_of():
    assert len(preview.pieces_of("किताब", Options(split="o200k"))) == 1
    assert not list(preview.warnings(Options(split="o200k"), ["किताब"], 0))


def test_lossy_normalization_is_warned_of():
    (warning,) = preview.warnings(Options(normalization=("lowercase",)), ["An owl"], 0)
    assert "An· becomes an·" in warning


def test_too_little_text_is_warned_of():
    (warning,) = preview.warnings(Options(), ["An owl"], 6)
    assert "too little for 16,384" in warning


def test_running_out_of_pairs_stops_and_says_why(tmp_path):
    tokenizer = inspector.train(write(tmp_path, {"a.txt": "hoho"}), vocab_size=1000, min_frequency=1)
    assert tokenizer.vocab_size == 258
    assert "no pair is left" in tokenizer.notes[0]


@pytest.mark.parametrize("content", ["", "<s><s>", b"\0\xff\x01binary"])
def test_an_empty_corpus_is_refused(tmp_path, content):
    with pytest.raises(inspector.InspectorError, match="The corpus is empty"):
        inspector.train(write(tmp_path, {"a.txt": content}), special_tokens=["<s>"])


def test_no_merge_crosses_a_document():
    assert not learn("a", "b", "a", "b", split="none").merges


def test_no_merge_crosses_a_special_token():
    assert not learn("a<s>b<s>a<s>b", split="none", special_tokens=("<s>",)).merges


def test_a_file_that_vanishes_is_listed(tmp_path):
    write(tmp_path, {"a.txt": PROSE, "b.txt": PROSE})
    learned = TrainingResult(Options())
    for _ in run.recording(run.train_in_steps(Corpus((str(tmp_path),)), learned.options), learned):
        (tmp_path / "b.txt").unlink(missing_ok=True)
    assert [path for path, _ in learned.corpus_counts.skipped] == [str(tmp_path / "b.txt")]
    assert learned.merges == learn(PROSE).merges


def test_a_smaller_size_equals_a_shorter_run():
    assert learn(PROSE, vocab_size=400).definition(300) == learn(PROSE, vocab_size=300).definition()


def test_bytes_per_token_is_what_encoding_gives():
    learned = learn(PROSE, vocab_size=330)
    tokens = len(inspector.Tokenizer(learned.checkpoint("")).encode(PROSE))
    assert learned.bytes_per_token()[1][-1] == len(PROSE.encode()) / tokens


def test_held_out_text_is_measured_and_not_learned_from():
    learned = learn("ab " * 900 + "xy " * 80, held_out=0.1)
    assert "xy" not in learned.spellings
    assert 1 < learned.bytes_per_token(held_out=True)[1][-1] < learned.bytes_per_token()[1][-1]


def test_indentation_gets_tokens_even_if_the_corpus_has_none():
    tokenizer = inspector.Tokenizer(learn("no runs here", indentation=True).checkpoint(""))
    indents = ["".ljust(width) for width in range(1, 33)] + ["\t" * 7]
    assert {len(ids(tokenizer, indent)) for indent in indents} == {1}


def test_the_memory_budget_drops_the_rarest_pieces_and_says_so():
    learned = learn(" common" * 999 + random_words(20_000), memory_mb=1, vocab_size=270)
    assert learned.corpus_counts.distinct_pieces < 5000
    assert "were dropped" in learned.notes[-1]
    assert "Ġcommon" in learned.spellings


def test_any_executor_gives_the_same_merges():
    corpus = Corpus(texts=(random_words(150_000),))
    options = Options(vocab_size=400)
    with ThreadPoolExecutor(1) as one, ProcessPoolExecutor(2, get_context("spawn")) as several:
        assert run.train(corpus, options, one).merges == run.train(corpus, options, several).merges


def test_the_same_input_gives_the_same_files(tmp_path):
    for name in "ab":
        assert main(["train", str(SAMPLES / "corpus"), "-o", str(tmp_path / name), "--held-out", "0.1"]) == 0
    first, second = ({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()} for name in "ab")
    assert first == second


def test_a_saved_run_opens_with_its_merge_counts(tmp_path):
    assert main(["train", str(SAMPLES / "corpus"), "-o", str(tmp_path), "--vocab-size", "300"]) == 0
    assert inspector.load(tmp_path)._checkpoint.merge_counts[0] > 2


def test_a_failed_write_does_not_lose_the_run(tmp_path, home, capsys):
    blocked = write(tmp_path, {"file": ""}) / "out"
    assert main(["train", str(SAMPLES / "corpus"), "-o", str(blocked), "--vocab-size", "300"]) == 2
    assert "The run is not lost" in capsys.readouterr().err
    assert inspector.load(home / "trained" / "out-bpe-300").vocab_size == 300


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process there")
def test_ctrl_c_keeps_what_is_learned(tmp_path):
    corpus = write(tmp_path, {"a.txt": random_words(100_000)})
    script = (
        "import os, sys; from inspector.cli import main; from inspector.training.result import TrainingResult\n"
        # A shell that starts the tests in the background makes them ignore Ctrl-C.
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "take = TrainingResult.take\n"
        "def interrupt(self, step):\n"
        "    take(self, step)\n"
        f"    if len(self.merges) > 50: os.kill(os.getpid(), {signal.SIGINT:d})\n"
        "TrainingResult.take = interrupt\n"
        "sys.exit(main())"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "train", corpus, "-o", tmp_path / "out"], capture_output=True
    )
    assert b"on request" in done.stderr
    assert 306 < inspector.load(tmp_path / "out").vocab_size < 1000


def test_a_worker_that_dies_gives_a_message(monkeypatch):
    def kill_a_worker(_corpus, _options, executor):
        yield executor.submit(os._exit, 1).result()

    monkeypatch.setattr(workers, "CORES", 2)
    monkeypatch.setattr(workers, "train_in_steps", kill_a_worker)
    with pytest.raises(inspector.InspectorError, match="lack of memory"):
        list(workers.train_on_all_cores(Corpus(sources=("any.txt",)), Options(normalization=("nfc",))))
