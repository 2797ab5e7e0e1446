"""`check --fix`, `edit`, and the roles and templates of `train` and `convert`."""

import json

import pytest
from fix_cases import (
    BOS,
    DOUBLED,
    END,
    OTHER_END,
    RESERVED,
    START,
    file_of,
    folder,
    generating,
    header,
    masked,
    stops,
)

import inspector
from inspector.cli import main

from checkpoints import CORPUS, GGUF_TOKENS, TEMPLATE, auto, chat_model, contents, gguf_model, read

NEVER_STOPS = folder(config=OTHER_END, more=generating(eos_token_id=BOS))


def run(*words):
    return main(list(map(str, words)))


def test_a_dry_run_tells_all_and_writes_nothing(tmp_path, capsys):
    before = contents(NEVER_STOPS(tmp_path))
    assert run("check", tmp_path, "--fix", "--dry-run") == 0
    out = capsys.readouterr().out
    assert f"generation_config.json, eos_token_id, {BOS} → [{BOS}, {END}]" in out
    assert "Gone: error [end-is-not-stop]" in out
    assert contents(tmp_path) == before


def test_fixing_in_place_and_restoring(tmp_path, capsys):
    before = contents(NEVER_STOPS(tmp_path))
    assert run("check", tmp_path, "--fix", "--in-place", "--json") == 0
    report = json.loads(capsys.readouterr().out)
    assert (
        [fix["code"] for fix in report["fixes"]]
        == [each["code"] for each in report["gone"]]
        == ["end-is-not-stop"]
    )
    assert stops(tmp_path) == {BOS, END}
    assert run("edit", tmp_path, "--restore") == 0
    assert contents(tmp_path) == before


def test_a_choice_is_left_until_it_is_named(tmp_path, capsys):
    assert run("check", DOUBLED(tmp_path), "--fix", "--dry-run") == 1
    assert "--fix double-bos:template" in capsys.readouterr().out
    assert run("check", tmp_path, "--fix", "double-bos", "--dry-run") == 0
    assert "Or double-bos:template" in capsys.readouterr().out


def test_an_existing_target_needs_force(tmp_path):
    command = ("check", NEVER_STOPS(tmp_path / "in"), "--fix", "-o", tmp_path / "out")
    assert [run(*command), run(*command), run(*command, "--force")] == [0, 2, 0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("check --fix", "--dry-run"),
        ("check --in-place", "for --fix"),
        ("check --fix nothing --dry-run", "no finding with the code"),
        ("edit --dry-run", "No edit"),
        ("edit --role eos --dry-run", "has no token"),
        ("edit --automatic bos maybe --dry-run", "on or off"),
        ("edit --template nothing --dry-run", "ChatML"),
        ("edit --like starter --dry-run", "no GGUF"),
        ("edit --restore", "no backup"),
    ],
)
def test_bad_input_is_explained(tmp_path, capsys, words, message):
    command, *flags = words.split()
    assert run(command, folder()(tmp_path), *flags) == 2
    assert message in capsys.readouterr().err


def test_edits_are_made_in_order(tmp_path):
    edits = (
        f"--rename {RESERVED} <pad> --role pad=<pad> --role bos=<bos> --automatic bos on --padding-side left "
        "--add-token <a> --add-word word --add-token <b> --remove-token <b> --flag <a> lstrip on "
        "--add-stop <a> --add-stop <bos> --remove-stop <a> --template chatml --named-template rag gemma --clear padding"
    )
    assert run("edit", folder()(tmp_path / "in"), *edits.split(), "-o", tmp_path / "out") == 0
    theirs = auto(tmp_path / "out")
    assert (theirs.pad_token_id, theirs.padding_side, sorted(theirs.chat_template)) == (
        RESERVED,
        "left",
        ["default", "rag"],
    )
    assert theirs(" <a>word")["input_ids"] == [BOS, RESERVED + 1, RESERVED + 2]
    assert stops(tmp_path / "out") == {END, BOS}


def converted(source, path, **faults):
    """Write a GGUF of a folder, as a converter would but for the faults."""
    file = file_of(source)
    tokens = sorted(file.get_vocab(), key=file.token_to_id)
    merges = [" ".join(merge) for merge in read(source / "tokenizer.json")["model"]["merges"]]
    keys = {"token_list": tokens, "token_types": [3] * 4 + [1] * (len(tokens) - 4), "token_merges": merges}
    keys |= {"tokenizer_pre": "smollm", "bos_token_id": 1, "eos_token_id": 2}
    return gguf_model(
        path, rows=len(tokens), **keys | {name: fault(keys.get(name)) for name, fault in faults.items()}
    )


def test_a_gguf_takes_every_aspect_from_its_source(tmp_path, capsys):
    source = chat_model(tmp_path / "source")
    editor = inspector.edit(source)
    editor.add_stop("<spare>")
    editor.save(source)
    sound = converted(source, tmp_path / "sound.gguf")
    path = converted(
        source,
        tmp_path / "faulty.gguf",
        token_list=lambda tokens: [*tokens[:3], "[PAD3]", *tokens[4:]],
        token_types=lambda types: [3, 1, 3, 5, *types[4:]],
        token_merges=lambda merges: merges[:-3],
        tokenizer_pre=lambda _: "llama-bpe",
        eos_token_id=lambda _: 0,
        add_bos_token=lambda _: True,
        chat_template=lambda _: "old",
    )
    assert run("edit", path, "--like", source, "--in-place") == 0
    assert capsys.readouterr().out.count("taken from the source.") == 8
    for key in ("tokens", "token_type", "merges", "eos_token_id", "tokenizer.chat_template"):
        assert header(path, key) == header(sound, key)
    assert (header(path, "add_bos_token"), header(path, "eom_token_id")) == (False, 3)
    assert run("compare", path, source) == 0
    assert "already agrees" in inspector.edit(path).take_from(source)[0]


def test_another_tokenizer_is_no_source(tmp_path):
    with pytest.raises(inspector.InspectorError, match="not the source"):
        inspector.edit(gguf_model(tmp_path / "a.gguf")).take_from(chat_model(tmp_path / "other"))


def test_a_ggufs_own_edits(tmp_path):
    path = gguf_model(tmp_path / "a.gguf")
    assert run("edit", path, "--split-name", "qwen2", "--token-type", "<spare>", "unused", "--in-place") == 0
    assert (header(path, "pre"), header(path, "token_type")[GGUF_TOKENS.index("<spare>")]) == ("qwen2", 5)


def test_a_trained_tokenizer_is_ready_for_chat(tmp_path):
    assert (
        run(
            "train",
            *CORPUS,
            "--vocab-size",
            300,
            "--template",
            "ChatML",
            "--role",
            "pad=<pad>",
            "-o",
            tmp_path / "a",
        )
        == 0
    )
    inspector.train(CORPUS, vocab_size=300, chat_template="ChatML", roles={"pad": "<pad>"}).save(
        tmp_path / "b"
    )
    for path in (tmp_path / "a", tmp_path / "b"):
        theirs = auto(path)
        assert (len(theirs), theirs.eos_token, theirs.pad_token) == (300, "<|im_end|>", "<pad>")
        assert masked(path) == "So<|im_end|>"
        assert run("check", path) == 0


def test_convert_takes_roles_and_a_template(tmp_path):
    source = folder(template=None, config=OTHER_END, more=generating(eos_token_id=BOS, pad_token_id=0))(
        tmp_path / "in"
    )
    (tmp_path / "own.jinja").write_text(TEMPLATE)
    assert (
        run(
            "convert",
            source,
            tmp_path / "out",
            "--template",
            tmp_path / "own.jinja",
            "--role",
            "pad=<|im_start|>",
        )
        == 0
    )
    assert (auto(tmp_path / "out").chat_template, stops(tmp_path / "out")) == (TEMPLATE, {BOS, END})
    assert read(tmp_path / "out/generation_config.json")["pad_token_id"] == START


@pytest.mark.parametrize(
    ("flag", "option", "size"), [("--prune", "--vocab-size=300", 300), ("--extend", "--new-merges=5", 325)]
)
def test_edits_from_a_corpus(tmp_path, flag, option, size):
    assert run("edit", chat_model(tmp_path / "in"), flag, *CORPUS, option, "-o", tmp_path / "out") == 0
    assert file_of(tmp_path / "out").get_vocab_size() == size
