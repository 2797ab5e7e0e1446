"""Fixes, judged by what other programs read afterwards."""

from contextlib import suppress

import pytest
from fix_cases import (
    ASK,
    BOS,
    CASES,
    END,
    ONLY_ON_THE_CHAT_PAGE,
    OTHER_END,
    REPLY,
    RESERVED,
    WORDS,
    a_gguf,
    folder,
    header,
    masked,
    prompt,
)

import inspector
from inspector import InspectorError
from inspector.checkpoint.probes import outcome, probes
from inspector.checks.catalogue import CODES
from inspector.checks.templates import varied_prompts
from inspector.editing.fixes import applying, table
from inspector.progress import finish

from checkpoints import GGUF_TOKENS, TEMPLATE, auto, contents
from helpers import write


def codes(source):
    return {finding.code for finding in inspector.check(source)}


def choices(source, code):
    checkpoint = inspector.edit(source)._history.checkpoint
    (finding,) = (each for each in finish(applying.findings_of(checkpoint)) if each.code == code)
    return table.choices_for(finding, checkpoint)


def test_every_code_has_a_fix_or_a_reason():
    assert table.FIXERS.keys() == CODES.keys()


def test_every_code_with_a_fix_is_planted():
    assert {case.code for case in CASES} == set(filter(table.has_fixes, CODES))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_another_program_sees_the_fault_go(tmp_path, case):
    source = case.plant(tmp_path / "in")
    target = source if case.in_place else tmp_path / "out"
    was_sound = False
    with suppress(Exception):  # Some faults make the other program fail.
        was_sound = case.is_sound(source)
    assert not was_sound
    editor = inspector.edit(source)
    assert editor.fix(case.request)[0].startswith("Fixed")
    editor.save(target)
    assert case.is_sound(target)
    assert case.code not in codes(target)


def all_ids(checkpoint, texts):
    prompts = [
        each for template in checkpoint.templates.values() for each in varied_prompts(checkpoint, template)
    ]
    return [outcome(checkpoint.pipeline, text) for text in texts], [
        each.encoding.ids.tolist() for each in prompts
    ]


@pytest.mark.parametrize("case", [case for case in CASES if case.code not in ONLY_ON_THE_CHAT_PAGE], ids=str)
def test_fix_all_changes_no_id_and_leaves_nothing_to_do(tmp_path, case):
    source = case.plant(tmp_path)
    before = inspector.edit(source)._history
    fixed = finish(applying.fix_all(before))
    if any(fix.safe for fix in choices(source, case.code).fixes):
        assert case.code in [each.code for each in fixed.applied]
    if fixed.applied:
        texts = list(probes(before.checkpoint.pipeline, 10))
        assert all_ids(fixed.history.checkpoint, texts) == all_ids(before.checkpoint, texts)
        assert finish(applying.fix_all(fixed.history)).applied == []
        assert not fixed.history.undone().is_modified
    else:
        assert not fixed.history.is_modified


def test_one_safe_fix_brings_out_the_next(tmp_path):
    editor = inspector.edit(folder(config=OTHER_END | {"pad_token": "<|im_end|>"})(tmp_path))
    editor.fix()
    editor.save(tmp_path)
    assert auto(tmp_path).pad_token_id == RESERVED
    assert codes(tmp_path) == {"mask-inferred"}


def test_padding_is_no_safe_fix_if_the_template_writes_it(tmp_path):
    source = folder(config={"pad_token": "<|im_end|>"}, template="{{ pad_token }}" + TEMPLATE)(tmp_path)
    assert [fix.safe for fix in choices(source, "pad-is-eos").fixes] == [False, False]


def test_padding_never_gets_a_token_without_a_row(tmp_path):
    source = folder(config={"pad_token": "<|im_end|>"}, more={"config.json": {"vocab_size": BOS}})(tmp_path)
    assert "no row" in choices(source, "pad-is-eos").why_not


def test_a_token_that_ends_only_earlier_replies_is_no_safe_stop(tmp_path):
    template = TEMPLATE.replace("<|im_end|>", "{{ '<|im_end|>' if loop.last else '<bos>' }}")
    assert not any(fix.safe for fix in choices(folder(template=template)(tmp_path), "end-is-not-stop").fixes)


def test_a_new_token_moves_none_that_only_a_config_lists(tmp_path):
    editor = inspector.edit(folder(config={"pad_token": "<only>"})(tmp_path))
    editor.add_token("<new>")
    editor.save(tmp_path)
    assert auto(tmp_path).convert_tokens_to_ids(["<only>", "<new>"]) == [RESERVED + 1, RESERVED + 2]


def test_a_fix_mends_more_cases_than_a_finding_lists(tmp_path):
    tokens = [*GGUF_TOKENS, *(f"<|marker_{number}|>" for number in range(150))]
    source = a_gguf(token_list=tokens, token_types=[1] * len(tokens), rows=len(tokens))(tmp_path)
    editor = inspector.edit(source)
    editor.fix("control-token-as-normal")
    editor.save(source)
    assert header(source, "token_type")[-150:] == [3] * 150


@pytest.mark.parametrize(
    ("plant", "code"),
    [
        (folder(config=OTHER_END), "end-is-not-stop"),
        (folder(template="<|turn|>" + TEMPLATE), "marker-splits"),
        (folder(flags={"<|im_start|>": {"single_word": True}}), "token-not-matched"),
        (folder(template="old" + TEMPLATE, more={"chat_template.jinja": TEMPLATE}), "templates-differ"),
    ],
)
def test_a_finding_on_the_users_own_conversation(tmp_path, plant, code):
    def found(tokenizer):
        return [each for each in inspector.render_chat(tokenizer, [ASK, REPLY]).findings if each.code == code]

    editor = inspector.edit(plant(tmp_path))
    fix, *_ = table.fixes_for(found(editor.tokenizer)[0], editor._history.checkpoint)
    editor._apply(*fix.edits)
    assert found(editor.tokenizer) == []


def test_findings_go_and_come_in_a_checkpoint_that_cannot_be_opened(tmp_path):
    editor = inspector.edit(write(tmp_path, {"vocab.json": WORDS, "merges.txt": "t h\nqq x\nth e\n"}).parent)
    editor.fix("merge-unknown-token")
    editor.add_token("<e>")
    editor.set_role("eos", "<e>")
    editor.set_role("pad", "<e>")
    gone, new, _ = finish(applying.finding_changes(editor._history))
    assert "merge-unknown-token" in [each.code for each in gone]
    assert "pad-is-eos" in [each.code for each in new]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ("pad-is-eso", "Did you mean pad-is-eos"),
        ("id-gaps", "has no fix"),
        ("mask-inferred:x", "mask-inferred:generation"),
    ],
)
def test_a_request_that_cannot_be_met_is_an_error(tmp_path, request_, message):
    editor = inspector.edit(folder()(tmp_path))
    with pytest.raises(InspectorError, match=message):
        editor.fix(request_)


def test_an_absent_finding_is_said_to_be_absent(tmp_path):
    before = contents(folder()(tmp_path))
    editor = inspector.edit(tmp_path)
    assert "has no finding pad-is-eos" in editor.fix("pad-is-eos")[0]
    editor.save(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "template",
    [
        "{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\\n' + m['content'] | trim"
        " + '<|im_end|>\\n' }}{% endfor %}"
        "{{ '<|im_start|>assistant\\n' if add_generation_prompt }}",
        "{{ raise_exception('No tools') if tools }}"
        "{# {% for x in y %} #}\n{%- for m in messages -%}\n  {%- if m.role == 'user' -%}"
        "\n {{ 'Q:' + m.content + '<bos>' }}"
        "{%- else -%} {{ m.content + eos_token }} {%- endif -%}\n{%- endfor -%}",
        "  {% for m in messages %}\n<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n  {% endfor %}\n"
        "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}".replace("\n", "\r\n"),
    ],
    ids=["one expression", "no header", "whitespace"],
)
def test_a_generation_block_keeps_the_text(tmp_path, template):
    before = prompt(folder(template=template)(tmp_path))
    editor = inspector.edit(tmp_path)
    editor.fix("mask-inferred")
    editor.save(tmp_path)
    assert prompt(tmp_path) == before
    assert masked(tmp_path) == "So<|im_end|>"
    assert END in before


def test_a_generation_block_that_would_miss_the_end_is_refused(tmp_path):
    turn = "{{ '<|im_end|>' if not loop.first }}{{ m.role }}:{{ m.content }}"
    template = "{% for m in messages %}" + turn + "{% endfor %}<|im_end|>"
    assert "the mask would" in choices(folder(template=template)(tmp_path), "mask-inferred").why_not


@pytest.mark.parametrize(
    ("start", "is_error"),
    [
        ("{% for tool in tools %}{{ tool.type }}{% endfor %}", False),
        ("{{ 'Functions: ' + functions }}", False),
        ("{{ 'a' + bos_token }}", True),
        ("{{ mesages[0] }}", True),
    ],
)
def test_a_template_may_need_tools_or_a_variable_of_its_own(tmp_path, start, is_error):
    assert ("template-error" in codes(folder(template=start + TEMPLATE)(tmp_path))) == is_error


def test_an_html_tag_in_a_gguf_is_no_marker(tmp_path):
    source = a_gguf(token_list=[*GGUF_TOKENS[:-1], "<s>"], token_types=[1] * 258 + [3, 3, 3, 1])(tmp_path)
    assert "control-token-as-normal" not in codes(source)
