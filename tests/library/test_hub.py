import hashlib
import io
import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
from hub_mock import GOOD_TOKEN, MAIN, commit_of, tokenizer_json

import inspector
from inspector import InspectorError
from inspector.cli import main
from inspector.library import catalog, downloads, hub_files, remotes
from inspector.progress import finish

from helpers import byte_vocabulary, ids, rank_file, write, write_gguf


def requested(hub):
    return [path.rpartition("/")[2] for path in hub.requests]


def test_only_tokenizer_files_are_fetched(hub):
    assert ids(inspector.load("owner/model"), "aa") == [1]
    assert requested(hub) == ["model", "tokenizer.json", "chat_template.jinja"]


PASTED = {
    " owner/model/ ": 1,
    "owner/model@main": 1,
    "owner/model@v2": 3,
    "owner/model@refs/pr/7": 5,
    "owner/model@fix%2Feos": 8,
    "owner/model/tokenizer_2": 2,
    "owner/model@v2/tokenizer_2": 4,
    "owner/model/tokenizer_2@v2": 4,
    "hf.co/owner/model": 1,
    "hf.co/owner/model/tokenizer_2": 2,
    "hf://owner/model@v2/tokenizer_2": 4,
    "https://huggingface.co/owner/model?library=transformers#usage": 1,
    "https://huggingface.co/owner/model.git": 1,
    "https://huggingface.co/owner/model/discussions/3": 1,
    "https://www.huggingface.co/owner/model/tree/v2/": 3,
    "https://huggingface.co/owner/model/tree/refs%2Fpr%2F7": 5,
    "https://huggingface.co/owner/model/tree/main/run%201.best": 7,
    "https://huggingface.co/owner/model/blob/main/README.md": 1,
    "https://huggingface.co/owner/model/blob/main/vocab.txt": 6,
    "https://huggingface.co/owner/model/blob/v2/tokenizer_2/tokenizer_config.json": 4,
    "https://huggingface.co/owner/model/resolve/v2/tokenizer.json?download=true": 3,
    "https://huggingface.co/roberta-base/tree/v2": 3,
    "roberta-base": 1,
    "gpt2@v2": 3,
}


def test_what_people_paste_opens_and_then_needs_no_network(hub):
    def open_all():
        return {source: ids(inspector.load(source), "aa")[0] for source in PASTED}

    assert open_all() == PASTED
    assert "/api/models/FacebookAI/roberta-base" in hub.requests
    hub.requests.clear()
    assert open_all() == PASTED
    assert not hub.requests


def test_the_name_of_a_download_leads_back_to_it():
    for remote in map(remotes.named, PASTED):
        assert remotes.named(f"hf.co/{remote.name}") == remote


@pytest.mark.parametrize(
    ("source", "name", "folder"),
    [
        ("gpt2", "GPT-2", "openai-community--gpt2"),
        ("bert-base-uncased", "BERT", "google-bert--bert-base-uncased"),
        ("T5_small", "T5", "google-t5--t5-small"),
        ("cl100k_base", "cl100k", "cl100k_base"),
        ("roberta-base/large", "roberta-base/large", "roberta-base--large"),
        ("models/tree", "models/tree", "models--tree"),
        ("https://hf.co/o/m/", "o/m", "o--m"),
    ],
)
def test_released_names_keep_their_meaning(source, name, folder):
    remote = catalog.to_download(source)
    assert (remote.name, remote.folder.name) == (name, folder)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("llamas/typo", "no such file"),
        ("typo/vocab.json", "no such file"),
        ("typo", "no such file"),
        (Path("a/b"), "no such file"),
        ("gpt2/", "no such file"),
        ("gpt2/.hidden", "no such file"),
        ("owner/", "no such file"),
        ("owner/model@", "no such file"),
        ("owner/model@v2/../..", "no such file"),
        ("~/a/tokenizer", "no such file"),
        ("outputs/run/tokenizer", "no such file"),
        ("outputs/run@100", "write hf.co/outputs/run@100"),
        ("lamas/run/tokenizer", "no such file"),
        ("no/such/folder", "write hf.co/no/such/folder"),
        ("roberta-bas", r"Did you mean roberta-base\?"),
        ("hf.co/", "not the address of a model"),
        ("hf.co/owner", "not the address of a model"),
        ("https://huggingface.co/datasets/owner/rows", "not the address of a model"),
        ("https://huggingface.co.example/owner/model", "Only addresses on huggingface.co"),
        ("hf.co/owner/model/blob/main/q4.gguf", "holds weights"),
    ],
)
def test_a_mistyped_source_stays_off_the_network(hub, tmp_path, monkeypatch, source, message):
    write(tmp_path, {"llamas/a": ""})
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InspectorError, match=message):
        inspector.load(source)
    assert not hub.requests


def test_a_folder_on_disk_comes_before_a_name(hub, tmp_path, monkeypatch):
    write(tmp_path, {"roberta-base/tokenizer.json": tokenizer_json(9)})
    monkeypatch.chdir(tmp_path)
    assert ids(inspector.load("roberta-base"), "aa") == [9]


@pytest.mark.parametrize(
    ("name", "token", "message"),
    [
        ("gated", "", "is gated. Accept its licence"),
        ("gated", GOOD_TOKEN, "is gated, and your account has no access"),
        ("forbidden", GOOD_TOKEN, 'is forbidden: the server answered 403, "No read permission"'),
        ("model", "hf_expired", "did not accept your credentials"),
        ("model", "hf_“pasted”", "has characters that no token has"),
        ("missing", "", "was not found.*sign in"),
        ("missing@v2", GOOD_TOKEN, "missing was not found.*use a token that may read it"),
        ("model@v3", "", 'has no revision "v3"'),
        ("model@v2/other", "", "has no tokenizer files. These have: .*hf.co/owner/model@v2/tokenizer_2"),
        ("busy", "", "answered 429"),
        ("damaged", "", "hash is wrong"),
    ],
)
def test_each_failure_has_its_own_message_and_keeps_nothing(hub, home, monkeypatch, name, token, message):
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(InspectorError, match=message):
        inspector.load(f"owner/{name}")
    assert not list(home.iterdir())


def test_the_token_is_sent_unless_the_user_forbids_it(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", GOOD_TOKEN)
    inspector.load("owner/model")
    assert set(hub.tokens) == {f"Bearer {GOOD_TOKEN}"}
    hub.tokens.clear()
    # huggingface_hub read the variable when it was imported.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    with pytest.raises(InspectorError, match="unset HF_HUB_DISABLE_IMPLICIT_TOKEN"):
        inspector.load("owner/gated")
    assert set(hub.tokens) == {None}


def test_a_hub_that_cannot_be_reached_is_reported_as_offline(offline):
    with pytest.raises(InspectorError, match="offline"):
        inspector.load("BERT")


def test_a_known_hash_is_checked_and_no_token_goes_with_it(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", GOOD_TOKEN)
    remote = replace(remotes.named("gpt4"), url=os.environ["HF_ENDPOINT"] + "/x.tiktoken")
    with pytest.raises(InspectorError, match="hash is wrong"):
        finish(downloads.download(remote))
    finish(downloads.download(replace(remote, sha256=hashlib.sha256(rank_file(b"aa")).hexdigest())))
    assert remote.is_downloaded
    assert set(hub.tokens) == {None}


def test_a_cancelled_download_keeps_nothing(hub, home):
    work = downloads.download(remotes.named("owner/model"))
    next(progress for progress in work if "chat_template" in progress.phase)
    work.close()
    assert not list(home.iterdir())


SPEECH = {
    "vocab.json": json.dumps({"<pad>": 0, "<s>": 1, "</s>": 2, "<unk>": 3, "|": 4, "A": 5, "B": 6}),
    "config.json": json.dumps({"model_type": "wav2vec2"}),
}


@pytest.mark.parametrize("preset", [None, "transformers"])
def test_a_repository_with_only_a_vocabulary_opens(hub, preset):
    hub.models["owner/speech"] = SPEECH
    assert ids(inspector.load("owner/speech", preset=preset), "AB A") == [5, 6, 4, 5]


def test_the_file_that_the_class_reads_is_fetched_too(hub):
    hub.models["owner/speech"] = SPEECH | {"tokenizer.json": tokenizer_json()}
    assert ids(inspector.load("owner/speech"), "aa") == [1]
    assert ids(inspector.load("owner/speech", preset="transformers"), "AB") == [5, 6]


@pytest.mark.parametrize("preset", [None, "transformers"])
def test_a_repository_with_only_a_sentencepiece_model_is_read_by_its_class(hub, preset):
    sentencepiece = pytest.importorskip("sentencepiece")
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["the cat sat on the mat"] * 9),
        model_writer=model,
        vocab_size=15,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    hub.models["owner/pieces"] = {
        "sentencepiece.bpe.model": model.getvalue(),
        "config.json": json.dumps({"model_type": "xlm-roberta"}),
    }
    own_ids = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).encode("the cat")
    assert ids(inspector.load("owner/pieces", preset=preset), "the cat") == [each + 1 for each in own_ids]


def fill_cache(files, *, model="model", revision="main", absent=(), listing=None):
    """Lay files out as huggingface_hub does, and return the snapshot."""
    storage = Path(os.environ["HF_HUB_CACHE"], f"models--owner--{model}")
    commit = commit_of(revision)
    write(storage, {f"refs/{revision}": commit})
    write(storage, {f"snapshots/{commit}/{name}": content for name, content in files.items()})
    for name in absent:
        write(storage, {f".no_exist/{commit}/{name}": ""})
    if listing:
        write(
            storage, {f"trees/{commit}.json": {"format_version": 1, "files": {name: {} for name in listing}}}
        )
    return storage / "snapshots" / commit


LONE = {"tokenizer.json": tokenizer_json()}


@pytest.mark.parametrize("listing", [None, MAIN])
def test_a_partial_cache_is_completed_from_the_hub(hub, listing):
    snapshot = fill_cache(LONE, listing=listing)
    assert list(catalog.read("owner/model").templates) == ["default"]
    assert [path.name for path in snapshot.iterdir()] == ["tokenizer.json"]


@pytest.mark.parametrize("evidence", [{"listing": [*LONE, "README.md"]}, {"absent": hub_files.CONFIGS}])
def test_a_cache_that_is_known_to_be_complete_needs_no_network(hub, evidence):
    fill_cache(LONE, **evidence)
    assert not any("cache" in note for note in inspector.load("owner/model").notes)
    assert not hub.requests


def test_a_gguf_in_the_cache_is_complete(hub):
    snapshot = fill_cache({"README.md": ""})
    write_gguf(snapshot / "q4.gguf", "gpt2", [*byte_vocabulary(), "aa"], token_merges=["a a"])
    assert inspector.load("owner/model").vocab_size == 257
    assert not hub.requests


def test_offline_a_partial_cache_opens_and_says_what_it_lacks(offline, caplog):
    fill_cache(LONE, listing=MAIN)
    assert "may lack chat_template.jinja. The hub cannot be reached" in inspector.load("owner/model").notes[0]
    assert "may lack chat_template.jinja" in caplog.text


def test_a_partial_cache_opened_by_its_path_says_so(hub):
    assert "may lack tokenizer_config.json" in inspector.load(fill_cache(LONE)).notes[0]
    assert not hub.requests


@pytest.mark.parametrize("command", [["encode", "aa", "-t"], ["check"]])
def test_a_command_asks_the_hub_once_and_tells_why_the_copy_is_partial(hub, capsys, command):
    fill_cache(LONE, model="gated")
    assert main([*command, "owner/gated"]) != 2
    told = capsys.readouterr().err
    assert told.count("may lack") == told.count("is gated") == 1
    assert requested(hub) == ["gated", "tokenizer.json"]


def test_a_revision_is_never_taken_for_another_in_silence(offline):
    fill_cache({"tokenizer.json": tokenizer_json(3)}, revision="v2", absent=hub_files.CONFIGS)
    for revision in ("v2", commit_of("v2"), commit_of("v2")[:7]):
        assert catalog.to_download(f"owner/model@{revision}") is None
    assert "may be of another revision" in inspector.load("owner/model").notes[0]
    with pytest.raises(downloads.Offline):
        inspector.load("owner/model@v1")


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("openai-community/gpt2", "Hello world", [15496, 995]),
        ("https://huggingface.co/facebook/wav2vec2-base-960h/tree/main", "THE A", [6, 11, 5, 4, 7]),
    ],
)
def test_the_real_hub(source, text, expected):
    try:
        tokenizer = inspector.load(source)
    except downloads.Offline as error:
        pytest.skip(str(error))
    assert ids(tokenizer, text) == expected
