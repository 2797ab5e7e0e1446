"""Faults of any of a checkpoint's templates, in a folder and in a GGUF."""

import pytest
from gguf import TokenType

import inspector

from checkpoints import TEMPLATE, chat_model
from helpers import byte_vocabulary, write_gguf

TURNS, _, _ = TEMPLATE.partition("{% if add_generation_prompt %}")
HEADER = "<|im_start|>assistant\n"
FAULTS = {"template-error", "no-generation-prompt"}


def in_a_gguf(folder, templates):
    words = list(byte_vocabulary("th"))
    return write_gguf(
        folder / "a.gguf",
        "gpt2",
        [*words, "<|im_start|>", "<|im_end|>"],
        [TokenType.NORMAL] * len(words) + [TokenType.CONTROL] * 2,
        tokenizer_pre="gpt-2",
        token_merges=["t h"],
        eos_token_id=len(words) + 1,
        chat_template=templates,
    )


@pytest.fixture(
    params=[lambda folder, named: chat_model(folder, chat_template=named), in_a_gguf], ids=["folder", "gguf"]
)
def faults(request, tmp_path):
    def faults(**templates):
        named = [
            {"name": name, "template": text} for name, text in ({"default": TEMPLATE} | templates).items()
        ]
        found = inspector.check(request.param(tmp_path, named))
        return {each.code: each for each in found if each.code in FAULTS}

    return faults


@pytest.mark.parametrize("name", ["default", "tool_use", "rag"])
@pytest.mark.parametrize(
    ("template", "code"),
    [
        ("{% if messages %}", "template-error"),
        (TURNS + "{% if add_generation_prompt %}{{ 'a' | absent }}{% endif %}", "template-error"),
        (TURNS, "no-generation-prompt"),
        (TEMPLATE.replace("add_generation_prompt", "add_generation_promt"), "no-generation-prompt"),
        (TURNS + "{% if not add_generation_prompt %}<|im_end|>{% endif %}", "no-generation-prompt"),
        ("{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}", "no-generation-prompt"),
    ],
    ids=["syntax", "fails to prompt", "no prompt", "misspelled", "only an end", "no markers"],
)
def test_each_named_template_is_checked(faults, name, template, code):
    found = faults(**{name: template})
    assert set(found) == {code}
    assert (f'"{name}"' in found[code].where) == (name != "default")


def test_every_broken_template_is_a_case(faults):
    assert len(faults(default="{{", rag="{%")["template-error"].examples) == 2


def instructions(before_reply):
    return (
        "{% for m in messages %}{% if m.role == 'user' %}[INST] {{ m.content }} [/INST]"
        "{% else %}" + before_reply + "{{ m.content }}<|im_end|>{% endif %}{% endfor %}"
    )


@pytest.mark.parametrize(
    "templates",
    [
        {"default": instructions(" ")},
        {"default": instructions("<think></think>")},
        {"default": TURNS + HEADER},
        {
            "default": TURNS.replace("{{ m.content }}", "{{ '<say>' if m.role != 'user' }}{{ m.content }}")
            + HEADER
        },
        {"rag": "{{ documents[0].title }}" + TEMPLATE},
        {"rag": "{{ citations.mode }}" + TEMPLATE},
        {"rag": "{{ raise_exception('Give a citation mode') }}"},
    ],
    ids=["INST", "thinks", "always", "always, in part", "documents", "a variable", "refuses"],
)
def test_sound_templates_raise_no_alarm(faults, templates):
    assert faults(**templates) == {}
