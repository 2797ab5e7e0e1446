"""Each finding names its row and no other, and the numbers for a limit are those of the rows cut by hand."""

import json
import multiprocessing

import numpy as np
import pyarrow.parquet
import pytest
from data_sets import (
    ASK,
    RED,
    SOUND,
    WITH_BLOCK,
    WITH_TOOLS,
    checked,
    data_set,
    flagged,
    jsonl,
    reply,
    trained,
    user,
)

import inspector
from inspector.checks.catalogue import CODES
from inspector.cli import main
from inspector.dataset import checking
from inspector.dataset.report import Report
from inspector.processes import in_process
from inspector.progress import finish

from checkpoints import TEMPLATE

LONG = "word " * 80
TOKENS = {
    "input_ids": [1, 70, 71, 2, 0],
    "attention_mask": [1, 1, 1, 1, 0],
    "labels": [-100, -100, 71, 2, -100],
}


def talk(*messages, **more):
    return {"messages": list(messages), **more}


def call(arguments):
    return reply("", tool_calls=[{"type": "function", "function": {"name": "tide", "arguments": arguments}}])


def tool(**properties):
    return {"type": "function", "function": {"name": "tide", "parameters": {"properties": properties}}}


PLANTED = [
    ("nothing-trained", talk(ASK)),
    ("nothing-trained", talk(ASK, reply("Blue.", weight=0))),
    ("nothing-trained", talk(user(LONG), RED)),
    ("nothing-trained", TOKENS | {"labels": [-100] * 5}),
    ("end-cut-off", talk(ASK, reply(LONG))),
    ("end-cut-off", {"prompt": [ASK], "chosen": [RED], "rejected": [reply(LONG)]}),
    ("empty-reply", talk(ASK, reply(" "))),
    ("empty-reply", {"prompt": "Hue?", "completion": ""}),
    ("duplicate-row", {"id": 7, "instruction": "Hue?", "output": "Red."}),
    ("role-order", talk(ASK, ASK, RED)),
    ("role-order", talk(ASK, {"role": "system", "content": "S"}, RED)),
    ("role-order", talk(RED)),
    ("escaped-arguments", talk(ASK, call('{"port": "Hull"}'))),
    ("tool-schema-damaged", talk(ASK, RED, tools=[tool(port=None)])),
    ("chosen-is-rejected", {"prompt": [ASK], "chosen": [RED], "rejected": [RED]}),
    ("control-in-content", talk(ASK, reply("Red.<|endoftext|>"))),
    ("boundary-shifts", {"prompt": "Hue? ", "completion": "the red"}),
    ("id-beyond-embedding", TOKENS | {"input_ids": [1, 320, 71, 2, 0]}),
    ("id-beyond-embedding", TOKENS | {"input_ids": [1, 70, 71, 2, -100]}),
    ("padding-trained", TOKENS | {"labels": [-100, -100, 71, 2, 0]}),
    ("padding-trained", {"input_ids": [70, 2, 0, 0], "labels": [70, 2, 0, 0]}),
    ("labels-shifted", TOKENS | {"labels": [-100, 71, 2, -100, -100]}),
    ("labels-differ", TOKENS | {"labels": [-100, 99, 71, 2, -100]}),
    ("end-outside-mask", TOKENS | {"labels": [-100, -100, 71, -100, -100]}),
    ("no-end-token", {"input_ids": [1, 70, 71], "labels": [-100, -100, 71]}),
    ("double-bos", TOKENS | {"input_ids": [1, 1, 71, 2, 0]}),
]
SOUND_ROWS = [
    SOUND,
    TOKENS,
    talk(ASK, call({"port": "Hull"}), {"role": "tool", "content": "Low"}, RED),
    talk(ASK, RED, tools=[tool(port={"default": None})]),
]


@pytest.mark.parametrize(("code", "row"), PLANTED)
def test_each_planted_fault_names_its_row(chat_tokenizer, tmp_path, code, row):
    report = checked(chat_tokenizer, tmp_path, [*SOUND_ROWS, row], max_tokens=150, chat_template=WITH_TOOLS)
    assert flagged(report) == {code: [5]}
    assert code in {each.code for side in report.row(5) for each in side.findings}


@pytest.mark.parametrize("role", ["USER", " user ", "narrator"])
def test_an_unknown_role_is_called_that(chat_tokenizer, tmp_path, role):
    report = checked(chat_tokenizer, tmp_path, [talk({"role": role, "content": "Hue?"}, RED)])
    assert flagged(report) == {"role-order": [1]}
    (found,) = report.row(1)[0].findings
    assert "none of the usual roles" in found.effect


@pytest.mark.parametrize("message", [{"role": "user"}, {"role": "user", "content": None}])
def test_a_message_whose_content_the_template_misses_is_named(tmp_path, capsys, message):
    assert main(["data", "--template", "ChatML", str(jsonl(tmp_path, [talk(ASK, RED, message, RED)]))]) == 1
    assert "missing or null in message 3." in capsys.readouterr().out


@pytest.mark.parametrize("title", ["# Exported: 2022-01-05\n# Source: the shop\n", "Values,\n", "My rows\n"])
@pytest.mark.parametrize("header", ["instruction,output", "Prompt,Completion"])
def test_a_title_over_a_data_sets_columns_is_no_row(chat_tokenizer, tmp_path, title, header):
    path = tmp_path / "rows.csv"
    path.write_text(f"{title}{header}\nHue?,Red.\nSize?,Big.\n")
    report = inspector.check_data(chat_tokenizer, path)
    assert "bad-row" not in flagged(report)
    assert "Red." in trained(chat_tokenizer, report, 1)[0]
    assert "Big." in trained(chat_tokenizer, report, 2)[0]


def test_every_code_for_data_sets_is_planted():
    codes = list(CODES)
    assert set(codes[codes.index("nothing-trained") :]) <= {code for code, _ in PLANTED}


def test_arguments_as_text_are_sound_where_the_template_writes_them_as_they_are(chat_tokenizer, tmp_path):
    template = WITH_TOOLS.replace("arguments | tojson", "arguments")
    assert not checked(
        chat_tokenizer, tmp_path, [talk(ASK, call('{"a": 1}'))], chat_template=template
    ).findings


def test_parquet_damages_tools_that_differ(chat_tokenizer, tmp_path):
    rows = [talk(ASK, RED, tools=[tool(**{name: {"type": "string"}})]) for name in ("port", "day")]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet")
    report = inspector.check_data(chat_tokenizer, tmp_path / "a.parquet", chat_template=WITH_TOOLS)
    assert flagged(report) == {"tool-schema-damaged": [1, 2]}


@pytest.mark.parametrize(
    ("code", "template"),
    [
        ("end-is-not-stop", TEMPLATE.replace("<|im_end|>", "<spare>")),
        (
            "end-outside-mask",
            WITH_BLOCK.replace("<|im_end|>{% endgeneration %}", "{% endgeneration %}<|im_end|>"),
        ),
        ("marker-splits", "<|nothing|>" + TEMPLATE),
        ("turns-rewritten", TEMPLATE.replace("{{ m.content }}", "{{ '!' if loop.last }}{{ m.content }}")),
    ],
)
def test_a_fault_of_the_template_is_told_once_and_buries_no_row(chat_tokenizer, tmp_path, code, template):
    rows = [talk(user(f"{n}"), RED, ASK, RED) for n in range(20)] + [talk(ASK, RED, ASK, reply(""))]
    report = checked(chat_tokenizer, tmp_path, rows, chat_template=template)
    assert flagged(report) == {"empty-reply": [21]}
    assert [each.code for each in report.general_findings].count(code) == 1


@pytest.mark.parametrize("when", ["true", "add_generation_prompt"])
def test_a_template_that_times_out_stops_the_run(chat_folder, tmp_path, monkeypatch, capsys, when):
    monkeypatch.setattr("inspector.limits.RENDERING_SECONDS", 0.2)
    loop = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    template = write_template(
        tmp_path, "{% if messages[0].content == 'Slow' and " + when + " %}" + loop + "{% endif %}" + TEMPLATE
    )
    path = str(jsonl(tmp_path, [SOUND, *[talk(user("Slow"), reply("Red.", name="a"))] * 5]))
    for command in (["data", path], ["chat", path, "--all"]):
        assert main([*command, "-t", str(chat_folder), "--template", template]) == 2
        assert "line 2: " in capsys.readouterr().err


def write_template(folder, text):
    (folder / "t.jinja").write_text(text)
    return str(folder / "t.jinja")


def test_a_broken_template_is_refused_once_and_only_if_a_row_needs_it(chat_tokenizer, tmp_path):
    assert not checked(chat_tokenizer, tmp_path, [TOKENS], chat_template="{% if %}").findings
    with pytest.raises(inspector.InspectorError, match="The template, line 1"):
        checked(chat_tokenizer, tmp_path, [SOUND], chat_template="{% if %}")


def test_totals_for_every_limit_are_those_of_the_rows_cut_by_hand(chat_tokenizer, tmp_path, monkeypatch):
    monkeypatch.setattr("inspector.dataset.examining._GROUP_ROWS", 2)
    rows = [*SOUND_ROWS[:2], talk(ASK), talk(ASK, RED, ASK, reply("Deep red.")), {"text": "Hue"}]
    rows.append({"prompt": [ASK], "chosen": [RED], "rejected": [reply("Very loud.")]})
    public = checked(chat_tokenizer, tmp_path, rows)
    report = finish(checking.report_on(data_set(chat_tokenizer, tmp_path / "rows.jsonl")))
    sides = [public.row(number + 1) for number in range(len(rows))]
    for limit in range(1, int(report.lengths.max()) + 2):
        untrained = [any(not side.mask[:limit].any() for side in row) for row in sides]
        lose_end = [any(((side.ids == 2) & side.mask)[limit:].any() for side in row) for row in sides]
        totals = report.totals(limit)
        assert totals.cut == sum(any(len(side.ids) > limit for side in row) for row in sides)
        assert totals.nothing_trained == sum(untrained)
        assert totals.lose_end == sum(np.array(lose_end) & ~np.array(untrained))
        assert totals.tokens == sum(len(side.ids[:limit]) for row in sides for side in row)
        assert totals.trained_tokens == sum(side.mask[:limit].sum() for row in sides for side in row)
    for share, length in report.percentiles().items():
        assert length == np.percentile(report.lengths, share, method="inverted_cdf")
    assert report.histogram().series[0].y.sum() == len(rows)


def test_the_check_runs_in_another_process_and_can_be_cancelled(chat_tokenizer, tmp_path):
    path = jsonl(tmp_path, [talk(user(f"{n}"), RED) for n in range(50_000)])
    work = in_process(checking.check, data_set(chat_tokenizer, path))
    report = Report()
    while not len(report):
        for step in next(work).steps:
            if isinstance(step, checking.Checked):
                report.add(step.part)
    work.close()
    assert 0 < len(report) < 50_000
    assert not multiprocessing.active_children()


def test_the_command_gives_what_the_function_does(chat_tokenizer, chat_folder, tmp_path, capsys):
    report = checked(chat_tokenizer, tmp_path, [SOUND, talk(ASK, reply(LONG)), "{"], max_tokens=64)
    command = ["data", "-t", str(chat_folder), str(tmp_path / "rows.jsonl"), "--max-tokens", "64"]
    assert main([*command, "--json", "--figure", str(tmp_path / "a.svg")]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert {each["code"]: each["rows"] for each in printed["findings"]} == flagged(report)
    assert (printed["rows"], printed["good"], printed["cut"], printed["lose_end"]) == (3, 1, 1, 1)
    assert "Rows by length" in (tmp_path / "a.svg").read_text()
    assert main([*command, "--row", "1"]) == 0
    assert "assistant\n⟦Red.<|im_end|>⟧" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["chat", "data"])
@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--row", "100000000000000000000"], "no row 100,000,000,000,000,000,000"),
        (["--row", "0"], "no row 0"),
        (["--row", "2"], "no row 2"),
        (["--var", "a=" + "[" * 1000 + "]" * 1000], "nests more than"),
        (["--var", "a=" + "[" * 500 + "]" * 500], "nests more than"),
    ],
    ids=["huge row", "row 0", "past the end", "deep", "less deep"],
)
def test_clear_refusals(tmp_path, capsys, command, flags, reason):
    assert main([command, str(jsonl(tmp_path, [SOUND])), *flags]) == 2
    assert reason in capsys.readouterr().err
