import json

import numpy as np
import pytest
import safetensors.numpy
from gguf import TokenType
from tokenizers.processors import TemplateProcessing

import inspector
from inspector.chat import sandbox
from inspector.checks.catalogue import CODES
from inspector.cli import main

from helpers import byte_vocabulary, sentencepiece_model, write, write_gguf

WORDS = byte_vocabulary("th", "the")


def pair(rules="t h\nth e\n", words=WORDS, **more):
    return {"vocab.json": words | more, "merges.txt": rules}


def whole(model=(), **more):
    model = {"type": "BPE", "vocab": WORDS, "merges": ["t h", "th e"], **dict(model)}
    return {
        "tokenizer.json": {
            "model": model,
            "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
            **more,
        }
    }


def config(**fields):
    return {"tokenizer_config.json": fields}


def zero_weights(rows):
    return {"model.safetensors": safetensors.numpy.save({"wte.weight": np.zeros((rows, 2), np.float32)})}


def without(symbol):
    return {text: number for text, number in WORDS.items() if text != symbol}


TURNS = "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}<e>\n{% endfor %}"
PROMPT = "{% if add_generation_prompt %}<s>assistant\n{% endif %}"


SPACE_AND_Y = {"vocab": byte_vocabulary("th", "Ġy"), "merges": ["t h", "Ġ y"]}


def chat(template=TURNS + PROMPT, model=(), **fields):
    """A chat model whose tokens <e>, <s> and <x> have the IDs 258 to 260. By default nothing is wrong with it."""
    added = [
        {"id": 258 + n, "content": text, "special": True} for n, text in enumerate(["<e>", "<s>", "<x>"])
    ]
    return whole(model, added_tokens=added) | config(
        **{"eos_token": "<e>", "chat_template": template} | fields
    )


def flagged(files, text, **flags):
    """Give a token of tokenizer.json these flags."""
    tokenizer = files["tokenizer.json"]
    added = [token | flags if token["content"] == text else token for token in tokenizer["added_tokens"]]
    return files | {"tokenizer.json": tokenizer | {"added_tokens": added}}


def adding(files, single):
    """Give tokenizer.json a post-processor, written as in `<s> $A`."""
    processor = TemplateProcessing(single=single, special_tokens=[("<e>", 258), ("<s>", 259), ("<x>", 260)])
    written = json.loads(processor.__getstate__())
    return files | {"tokenizer.json": files["tokenizer.json"] | {"post_processor": written}}


# These come of a user's own conversation, or another code names their fault in a checkpoint.
ONLY_IN_DATA = set(list(CODES)[list(CODES).index("nothing-trained") :])  # planted in tests/dataset
ONLY_IN_CHAT = {"bad-row", "control-in-content", "no-template", "templates-differ", "tools-missing"}
PLANTED = {
    "template-error": (chat("{% if messages %}"), "tokenizer_config.json, line 1"),
    "no-end-token": (
        chat(TURNS.replace("<e>", "").replace("<s>", "") + PROMPT.replace("<s>", "")),
        "message 2",
    ),
    "end-is-not-stop": (chat(TURNS.replace("<e>", "<x>") + PROMPT), "message 2"),
    "end-outside-mask": (
        chat(TURNS.replace("{{ m.content }}", "{% generation %}{{ m.content }}{% endgeneration %}") + PROMPT),
        "message 2",
    ),
    "content-missing": (chat(TURNS.replace("m.content", "m.text") + PROMPT), "message 1"),
    "unattributed": (chat(TURNS.replace("m.content", "m.content.encode().hex()") + PROMPT), "message 1"),
    "no-generation-prompt": (chat(TURNS), "the end of the prompt"),
    "template-ignored": (
        chat(None) | {"chat_template.json": {"chat_template": TURNS + PROMPT}},
        "chat_template.json",
    ),
    "double-bos": (adding(chat(bos_token="<s>"), "<s> $A"), "the start"),
    "marker-splits": (chat("{{ '<|' ~ 'begin|>' }}" + TURNS + PROMPT), "<|begin|>"),
    "boundary-shifts": (chat(TURNS + PROMPT.replace("\n", " "), model=SPACE_AND_Y), "the generation prompt"),
    "turns-rewritten": (chat("{{ messages | length }}" + TURNS + PROMPT), "message 3"),
    "mask-inferred": (chat(), "the template"),
    "stop-unknown": (chat(eos_token=None), "the tokenizer"),
    "unreadable": ({"tokenizer.json": '{"model": {'}, "line 1"),
    "merge-unknown-token": (pair("t h\nth e\nqq x\n"), "line 3"),
    "readers-differ": (
        whole() | config(tokenizer_class="GPT2Tokenizer", add_prefix_space=True),
        "GPT2Tokenizer",
    ),
    "reader-not-known": (whole() | config(tokenizer_class="NewTokenizer"), '"NewTokenizer"'),
    "vocab-size-wrong": (pair() | {"config.json": {"vocab_size": 300}} | zero_weights(258), "258 rows"),
    "untrained-token": (chat() | zero_weights(261), "all zeros"),
    "weights-unread": (pair() | {"model.safetensors": b"cut"}, "model.safetensors"),
    "duplicate-id": (pair(zz=257), '"the"'),
    "id-beyond-embedding": (pair() | {"config.json": {"vocab_size": 257}}, "the (257)"),
    "unknown-token-missing": (
        {"tokenizer.json": {"model": {"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "?"}}},
        '"?"',
    ),
    "special-id-wrong": (pair() | {"config.json": {"eos_token_id": 999}}, "stops at 999"),
    "duplicate-merge": (pair("t h\nth e\nt h\n"), "#3 (t + h), which repeats #1"),
    "duplicate-token": ({"vocab.txt": "[UNK]\na\nb\na\n"}, "a (1), which is also 3"),
    "merge-order": (pair("th e\nt h\n"), "#1 (th + e), whose part is made by #2"),
    "unreachable-token": (
        pair("t h\nth e\nh a\nt ha\n", ha=258, tha=259),
        "tha (259), which comes out as th | a",
    ),
    "missing-bytes": (pair(words=without("q")), "byte 71"),
    "files-disagree": (whole() | pair("t h\n"), 'merge #2 is "th e"'),
    "added-token-renumbered": (whole(added_tokens=[{"id": 300, "content": "<x>"}]), "gets 258"),
    "unknown-key": (whole(comment="mine"), '"comment"'),
    "needs-tokenizers-1": (whole(version="2.0"), "version 2.0"),
    "stored-truncation": (whole(truncation={"max_length": 4}), "max_length"),
    "stored-dropout": (whole({"dropout": 0.1}), "0.1"),
    "pad-is-eos": (whole() | config(eos_token="<e>", pad_token="<e>"), "<e> (258)"),
    "eos-does-not-stop": (chat() | {"config.json": {"eos_token_id": 3}}, "stops at 3"),
    "template-token-missing": (chat("{# <|old|> #}<|turn|>" + TURNS + PROMPT), '"<|turn|>"'),
    "token-not-matched": (flagged(chat(), "<s>", single_word=True), "<s> (259) has single_word on"),
    "token-swallows-text": (flagged(chat(), "<e>", rstrip=True), 'swallows the "↵" after it'),
    "expected-swallowing": (
        flagged(json.loads(json.dumps(chat()).replace("<e>", "<|end|>")), "<|end|>", rstrip=True),
        "<|end|> (258)",
    ),
    "eos-appended": (adding(chat(), "$A <e>"), "post_processor in tokenizer.json adds <e> (258)"),
    "bos-missing": (adding(chat(bos_token="<x>", add_bos_token=True), "$A"), "adds <x> (260)"),
    "repeated-bos": (chat("{{ bos_token }}" + TURNS + PROMPT, bos_token="<s>"), "<s> (259) twice"),
    "bos-outside-template": (adding(chat(bos_token="<x>"), "<x> $A"), "adds <x> (260)"),
    "padding-stand-in": (chat(pad_token="<x>") | {"config.json": {"pad_token_id": 258}}, "is <e> (258)"),
    "assumption": (pair(), "pattern"),
    "id-gaps": (pair(**{"<x>": 261}), "IDs 258 to 260"),
    "lossy-normalization": (whole(normalizer={"type": "Lowercase"}), "Lower case"),
    "placeholder-token": (pair(madeupword0001=258), "madeupword0001"),
    "missing-invalid-bytes": (pair(words=without("ÿ")), "byte FF"),
    "plain-marker": (chat("[INST]" + TURNS + PROMPT), "[INST]"),
    "stored-padding": (whole(padding={"strategy": "BatchLongest"}), "BatchLongest"),
}


def problems(source):
    return {finding.code for finding in inspector.check(source) if finding.severity != "note"}


@pytest.mark.parametrize(
    "code", sorted(CODES.keys() - ONLY_IN_DATA - ONLY_IN_CHAT - {"control-token-as-normal"})
)
def test_each_planted_fault_is_named_with_its_place(tmp_path, code):
    files, place = PLANTED[code]
    (finding,) = (each for each in inspector.check(write(tmp_path, files).parent) if each.code == code)
    assert place in finding.where
    assert problems(tmp_path) - {"unreachable-token"} <= {code}


def test_a_sound_chat_model_has_no_problem(tmp_path):
    assert problems(write(tmp_path, chat()).parent) == set()


@pytest.mark.parametrize(
    "template",
    [
        TURNS.replace("m.content", "m.content[0].text") + PROMPT,
        "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
        + TURNS
        + PROMPT,
        TURNS.replace("in messages", "in messages if m.role != 'system'") + PROMPT,
    ],
    ids=["content as parts", "refuses a system message", "leaves out a system message"],
)
def test_what_a_template_chooses_not_to_take_is_no_fault(tmp_path, template):
    assert problems(write(tmp_path, chat(template)).parent) == set()


def test_the_template_for_tools_is_tried_too(tmp_path):
    templates = {"default": TURNS + PROMPT, "tool_use": "{{ tools | length }}" + TURNS.replace("<e>", "<x>")}
    templates["tool_use"] += PROMPT
    assert problems(write(tmp_path, chat(templates)).parent) == {"end-is-not-stop"}


def test_two_codes_for_one_fault_show_it_once(tmp_path):
    write(tmp_path, chat("old" + TURNS + PROMPT) | {"chat_template.jinja": TURNS + PROMPT})
    assert problems(tmp_path) == {"files-disagree"}
    in_chat = inspector.render_chat(inspector.load(tmp_path), [{"role": "user", "content": "a"}]).findings
    assert "templates-differ" in {finding.code for finding in in_chat}


def test_an_endless_template_is_tried_only_once(tmp_path, monkeypatch):
    monkeypatch.setattr("inspector.limits.RENDERING_SECONDS", 0.1)
    endless = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    renderings = []
    render = sandbox.render
    monkeypatch.setattr(sandbox, "render", lambda *given: renderings.append(given) or render(*given))
    assert problems(write(tmp_path, chat(endless)).parent) == {"template-error"}
    assert len(renderings) == 1


def gguf_with_a_repeated_merge(folder, marker_type):
    tokens = [*WORDS, "<|im_start|>"]
    types = [TokenType.NORMAL] * len(WORDS) + [marker_type]
    merges = ["t h", "th e", "t h"]
    return write_gguf(folder / "a.gguf", "gpt2", tokens, types, tokenizer_pre="gpt-2", token_merges=merges)


def test_a_gguf_is_checked_for_what_its_reader_puts_right(tmp_path):
    findings = inspector.check(gguf_with_a_repeated_merge(tmp_path, marker_type=TokenType.NORMAL))
    assert {(finding.code, finding.token) for finding in findings if finding.severity != "note"} == {
        ("control-token-as-normal", 258),
        ("duplicate-merge", None),
    }


def test_a_marker_that_a_gguf_types_as_control_is_no_fault(tmp_path):
    assert problems(gguf_with_a_repeated_merge(tmp_path, marker_type=TokenType.CONTROL)) == {
        "duplicate-merge"
    }


def test_the_starter_has_no_problem(starter):
    assert problems(starter) == set()


def test_files_that_agree_have_no_problem(tmp_path):
    assert problems(write(tmp_path, whole() | pair()).parent) == set()


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_a_sound_sentencepiece_model_has_no_problem(tmp_path, kind):
    assert problems(write(tmp_path, {"tokenizer.model": sentencepiece_model(model_type=kind)})) == set()


def test_gpt2_has_no_problem(gpt2_folder):
    assert problems(gpt2_folder) == set()


def test_t5s_sentinels_are_numbered_from_the_top(tmp_path):
    sentinels = [f"<extra_id_{number}>" for number in range(3)]
    ours = inspector.load(
        write(tmp_path, {"spiece.model": sentencepiece_model()} | config(additional_special_tokens=sentinels))
    )
    assert ours.encode("<extra_id_0>").ids.tolist() == [ours.vocab_size - 1]


def test_the_command_gives_one_row_a_code_and_exits_with_1(tmp_path, capsys):
    assert main(["check", str(write(tmp_path, pair("t h\nth e\nqq x\nzz x\n"))), "--json"]) == 1
    first = json.loads(capsys.readouterr().out)["findings"][0]
    assert first["code"] == "merge-unknown-token"
    assert len(first["examples"]) == 2


def test_the_command_exits_with_0_for_a_sound_tokenizer():
    assert main(["check", "starter"]) == 0


def test_the_command_exits_with_2_for_a_missing_file(tmp_path):
    assert main(["check", str(tmp_path / "absent.json")]) == 2


def test_a_converted_sentencepiece_model_is_as_sound_as_its_source(tmp_path):
    pieces = {"<unk>": 0.0, "▁": -9.0, "▁▁": -1e9, "▁▁▁▁": -1e9, "▁▁▁": -1e9}
    source = write_gguf(
        tmp_path / "a.gguf",
        "llama",
        list(pieces),
        [2, 1, 1, 1, 1],
        token_scores=list(pieces.values()),
        eos_token_id=50,
    )
    assert problems(source) == {"special-id-wrong"}
    inspector.load(source).save(tmp_path / "out" / "tokenizer.json")
    assert problems(tmp_path / "out") == set()
