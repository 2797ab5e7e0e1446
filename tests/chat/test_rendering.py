import json
import tracemalloc

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from transformers import PreTrainedTokenizerFast

import inspector
from inspector.chat import built_in, conversations
from inspector.chat.conversations import Conversation
from inspector.chat.prompt import Prompt
from inspector.cli import main
from inspector.formats.templates import ChatTemplate

from helpers import write

CALL = {"type": "function", "function": {"name": "tide", "arguments": {"port": "Århus <1>"}}}
MESSAGES = [
    {"role": "system", "content": " Be brief. "},
    {"role": "user", "content": "Größe < 5?\n"},
    {"role": "assistant", "content": None, "tool_calls": [CALL], "reasoning": "hm"},
    {"role": "tool", "content": "low"},
    {"role": "assistant", "content": "Yes."},
]
FEATURES = """
  {% for m in messages %}
    {% if loop.index > 4 %}{% break %}{% endif %}
    {{ m | tojson(indent=1, sort_keys=true) }}{{ m.content is none }}
    {{ '<'|safe + m.role + '<' }}{{ 1 ~ (2, [3]) ~ m.absent }}
  {% endfor %}{{ tools }}{{ documents }}{{ extra * 2 }}{{ '%5s|{}'.format(7 % 4) % 2 ** 3 }}
  {{ messages|map(attribute='role')|join(',') }}
  {% set ns = namespace(a=1) %}{% set ns.a = 2 %}{{ ns.a }}
  {% for k, v in {'a': 1}.items() %}{{ k, v, loop.length }}{% endfor %}
"""


@pytest.mark.parametrize(
    "template",
    [FEATURES, *(built_in.read(name).text for name in built_in.NAMES)],
    ids=["features", *built_in.NAMES],
)
def test_rendering_and_the_mask_equal_transformers(starter, tmp_path, template):
    starter.save(tmp_path / "tokenizer.json")
    theirs = PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    )
    options = {"chat_template": template, "tools": [CALL], "add_generation_prompt": True, "extra": "é"}
    ours = inspector.render_chat(starter, MESSAGES, **options)
    assert ours.text == theirs.apply_chat_template(MESSAGES, tokenize=False, **options)
    expected = theirs.apply_chat_template(
        MESSAGES, return_assistant_tokens_mask=not ours.mask_is_inferred, **options
    )
    assert ours.ids.tolist() == expected["input_ids"]
    assert ours.mask_is_inferred or ours.mask.tolist() == list(map(bool, expected["assistant_masks"]))


STEPS = [
    "|trim",
    ".lstrip('a')",
    ".split('b')[-1]",
    ".rpartition(' ')[0]",
    "[1:-1]",
    "|safe",
    "|string",
    "|replace('a', '')",
    " ~ ''",
    "[::-1]",
    "|tojson",
]


@given(
    st.lists(st.text("ab <\n", max_size=8), min_size=1, max_size=3),
    st.lists(st.sampled_from(STEPS), max_size=3),
)
def test_attributed_text_is_the_messages_own(starter, contents, steps):
    expression = "(" * len(steps) + "m.content" + "".join(step + ")" for step in steps)
    template = (
        "{% macro turn(m) %}{{ 'ab|' + "
        + expression
        + " }}{% endmacro %}{% for m in messages %}{{ turn(m) }}{% endfor %}"
    )
    messages = [{"role": "user", "content": content} for content in contents]
    prompt = Prompt(starter._checkpoint, ChatTemplate(template, ""), Conversation(messages))
    assert prompt.text == inspector.render_chat(template, messages).text
    for start, end, origin in prompt.content:
        assert prompt.text[start:end] in contents[origin]
        assert prompt.text[:start].count("|") == origin + 1
    if set(steps) <= set(STEPS[:5]):
        assert sum(end - start for start, end, _ in prompt.content) == len(prompt.text) - 3 * len(contents)


GROW = "{% set n = namespace(v=['x']) %}{% for i in range(99) %}{% set n.v = @ %}{% endfor %}{{ n.v }}"


@pytest.mark.parametrize(
    "template",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% macro f(n) %}{{ f(n - 1) ~ f(n - 1) if n }}{% endmacro %}{{ f(99) }}",
        "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
        "{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}",
        "{% set s %}{% for a in range(99999) %}{{ 'x' * 999999 }}{% endfor %}{% endset %}",
        *(GROW.replace("@", step) for step in ("[n.v, n.v]", "n.v + n.v", "n.v ~ n.v", "dict(a=n.v, b=n.v)")),
        *(
            f"{{{{ {expression} }}}}"
            for expression in (
                "'x' * 10 ** 10",
                "10 ** 10 * [1]",
                "9 ** (9 ** 9)",
                "'x'.ljust(10 ** 10)",
                "'x'|center(10000000000)",
                "'%9999999999s' % 1",
                "'{:9999999999}'.format(1)",
                "'{:{}}'.format(1, 10 ** 10)",
                "'%*s'|format(10 ** 10, 1)",
                "('x' * 99999).replace('', 'y' * 99999)",
                "range(99999)|join('x' * 99999)",
                "('x' * 99999).join(['a'] * 99999)",
                "[[1]]|tojson(indent=10 ** 10)",
                "('\\n' * 99999)|indent(99999, blank=true)",
                "[1]|batch(10 ** 10, 0)|list",
                "(['x'] * 9999)|map('center', 9999999)|list",
                "'x'.__class__.__mro__",
                "messages.append(1)",
                "(" * 999 + ")" * 999,
            )
        ),
    ],
)
def test_a_runaway_template_is_stopped(monkeypatch, template):
    monkeypatch.setattr("inspector.limits.RENDERING_SECONDS", 0.3)
    tracemalloc.start()
    try:
        with pytest.raises(inspector.InspectorError, match=r"limit|too deeply|unsafe"):
            inspector.render_chat(template, [])
        assert tracemalloc.get_traced_memory()[1] < 700_000_000
    finally:
        tracemalloc.stop()


def test_text_just_within_the_limit_is_rendered():
    assert len(inspector.render_chat("{{ 'x' * 15999999 }}", []).text) == 15_999_999


@pytest.mark.parametrize(
    "broken", ["{% if %}", "{{ 1 + none }}", "{{ raise_exception('No') }}", "{{ a|nothing }}"]
)
def test_an_error_names_its_line(broken):
    with pytest.raises(inspector.InspectorError, match="line 3"):
        inspector.render_chat(f"a\n\n{broken}\nb", [])


ROW = {"messages": [{"role": "user", "content": "é"}, {"role": "assistant", "content": "b"}]}
SHAREGPT = {"Conversations": [{"from": "Human", "value": "é"}, {"from": "gpt", "value": "b"}]}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROW),
        json.dumps(ROW, indent=2).encode("utf-16"),
        json.dumps(ROW["messages"], indent=0),
        json.dumps([SHAREGPT, ROW], indent=1),
        "[\n" + json.dumps(ROW) + "\n]",
        "\ufeff\r\n" + json.dumps(SHAREGPT) + "\r\n\r\n" + json.dumps(ROW),
        json.dumps({"prompt": ROW["messages"][:1], "completion": ROW["messages"][1:]}),
    ],
)
def test_rows_as_people_keep_them(tmp_path, content):
    rows = [row.conversation() for row in conversations.rows_of(write(tmp_path, {"rows": content}))]
    assert rows
    assert all(row == Conversation(ROW["messages"]) for row in rows)


def test_the_command_gives_what_the_function_does(starter, tmp_path, capsys):
    path = write(
        tmp_path, {"rows.jsonl": "\n".join(["{oops", json.dumps(ROW), '{"messages": [1]}', json.dumps(ROW)])}
    )
    assert main(["chat", str(path), "--row", "2", "--json"]) == 0
    printed, chat = json.loads(capsys.readouterr().out), inspector.render_chat(starter, ROW["messages"])
    assert (printed["text"], printed["ids"], printed["mask"]) == (
        chat.text,
        chat.ids.tolist(),
        chat.mask.tolist(),
    )
    assert main(["chat", str(path), "--all", "--json"]) == 1
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [row["tokens"] for row in rows] == [None, len(chat.ids)] * 2
    assert rows[0]["findings"][0]["where"] == "rows.jsonl, line 1"
