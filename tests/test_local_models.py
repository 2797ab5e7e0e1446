"""The models that Ollama and LM Studio keep on this machine."""

import json
from pathlib import Path

import pytest

import inspector
from inspector.cli import main
from inspector.library import catalog, found, ollama
from inspector.progress import finish

from helpers import byte_vocabulary, ids, write, write_gguf
from ollama_store import EOS, GO, JINJA, KNOWN, SHUT, TALK, add_model, gguf_bytes


def listed():
    return [(each.program, each.name) for each in finish(found.scan())]


def problems(source):
    return {finding.code for finding in inspector.check(source) if finding.severity != "note"}


@pytest.fixture
def safetensors_files(tmp_path):
    inspector.load("starter").save(tmp_path / "starter")
    return {
        "tokenizer.json": (tmp_path / "starter" / "tokenizer.json").read_bytes(),
        "tokenizer_config.json": {"eos_token": "<|endoftext|>", "chat_template": JINJA},
        "config.json": {"vocab_size": 20_000},
        "draft/tokenizer.json": "{",
        "../outside.json": {},
    }


def test_all_of_ollamas_folders_are_listed(tmp_path, safetensors_files):
    model = gguf_bytes(tmp_path)
    add_model("hf.co/maker/repo/Q4", model=model)
    add_model("registry.ollama.ai/me/own/v1", store=Path.home() / ".ollama/models", model=model)
    add_model(store=ollama.SERVICE_STORE, tensor=b"weights", files=safetensors_files)
    add_model("registry.ollama.ai/library/remote/cloud")
    names = ["hf.co/maker/repo:Q4", "me/own:v1", "tiny:latest"]
    assert listed() == [("Ollama", name) for name in names]
    assert [catalog.read(each.path).name for each in finish(found.scan())] == names
    assert [catalog.to_download(f"ollama:{name}") for name in names] == [None] * 3
    assert [catalog.read(f"ollama:{name}").name for name in names] == names


def test_a_safetensors_model_opens_with_its_configs_and_saves(tmp_path, safetensors_files):
    add_model(tensor=b"weights", files=safetensors_files, params={"stop": ["<|im_end|>"]})
    starter = inspector.load("starter")
    tokenizer = inspector.load("ollama:tiny")
    assert ids(tokenizer, "the end<|im_end|>") == ids(starter, "the end<|im_end|>")
    tokenizer.save(tmp_path / "out")
    for checkpoint in (catalog.read("ollama:tiny"), catalog.read(tmp_path / "out")):
        assert checkpoint.templates["default"].text == JINJA
        assert checkpoint.ending_ids == set(ids(starter, "<|endoftext|><|im_end|>"))


def test_stop_strings_stop_a_reply(tmp_path):
    model = gguf_bytes(tmp_path)
    add_model("h/library/bare/latest", model=model)
    add_model(model=model, params={"stop": ["<|shut|>"], "temperature": 0.7})
    assert problems("ollama:bare") == {"end-is-not-stop"}
    assert problems("ollama:tiny") == set()
    assert catalog.read("ollama:tiny").stop_ids == (EOS, KNOWN, SHUT)


def test_a_stop_string_may_be_several_tokens(tmp_path):
    add_model(
        model=gguf_bytes(tmp_path, JINJA.replace("<|shut|>", "<|done|>")), params={"stop": ["<|done|>"]}
    )
    assert problems("ollama:tiny") == {"template-token-missing"}


def test_a_blob_stands_for_its_model_unless_several_share_it(tmp_path):
    blob = ollama.Manifest.read(add_model(model=gguf_bytes(tmp_path), template=GO)).tokenizer
    assert catalog.read(blob).ollama.template == GO
    add_model("h/library/other/latest", model=blob.read_bytes())
    assert catalog.read(blob).ollama is None


@pytest.mark.parametrize(
    ("jinja", "more", "words"),
    [
        (JINJA, {"template": GO}, ["has a Go template", "preview is of the model's Jinja template"]),
        (JINJA, {"template": GO, "config": {"renderer": "gemma4"}}, ["gemma4 renderer", "model's Jinja"]),
        (JINJA, {}, ["has no Go template"]),
        ("", {"template": GO}, ["has no Jinja template"]),
    ],
)
def test_the_command_says_what_it_previews(tmp_path, capsys, jinja, more, words):
    add_model(model=gguf_bytes(tmp_path, jinja), **more)
    main(["chat", "-t", "ollama:tiny", str(write(tmp_path, {"talk.json": json.dumps(TALK)}))])
    told = capsys.readouterr().err
    assert all(each in told for each in words)


def test_the_command_prints_the_go_template_and_the_api_tells_of_it(tmp_path, capsys):
    add_model(model=gguf_bytes(tmp_path), template=GO, params={"stop": ["User:"]})
    assert main(["chat", "-t", "ollama:tiny", "--ollama-template"]) == 0
    assert tuple(capsys.readouterr()) == (GO, 'Stop strings: "User:".\n')
    assert main(["chat", "-t", "starter", "--ollama-template"]) == 2
    assert "Go template" in inspector.render_chat(inspector.load("ollama:tiny"), TALK).notes[0]


@pytest.mark.parametrize("params", ["{", {"stop": "one"}, {"stop": [1]}])
def test_damaged_parameters_are_named(tmp_path, params):
    add_model(model=gguf_bytes(tmp_path), params=params)
    with pytest.raises(inspector.InspectorError, match=r"settings of tiny:latest .* Pull or create"):
        inspector.load("ollama:tiny")


def test_an_unknown_name_lists_the_known_ones(tmp_path):
    add_model(model=gguf_bytes(tmp_path))
    with pytest.raises(inspector.InspectorError, match=r'no model "huge" .* It has tiny:latest'):
        inspector.load("ollama:huge")


def test_lm_studios_chosen_folder_and_subfolders_are_listed_once(tmp_path):
    write(Path.home(), {".lmstudio-home-pointer": f"{tmp_path / 'home'}\n", ".lmstudio/settings.json": "{"})
    write(tmp_path, {"home/settings.json": {"downloadsFolder": str(tmp_path / "disk")}})
    for folder in ("disk/maker/large/Q4_K_M", "disk/maker/small", "home/models/maker/old"):
        (tmp_path / folder).mkdir(parents=True)
        write_gguf(tmp_path / folder / "m.gguf", "gpt2", list(byte_vocabulary()))
    (tmp_path / "disk/maker/small/circle").symlink_to(tmp_path / "disk")
    assert listed() == [("LM Studio", name) for name in ("maker/large/Q4_K_M", "maker/small", "maker/old")]
