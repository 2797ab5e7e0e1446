import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.analysis import diffs
from inspector.analysis.rewrites.shortening import NAMES, offers_for
from inspector.cli import main
from inspector.progress import finish

STARTER = inspector.load("starter")


def offers(text):
    return finish(offers_for(STARTER._pipeline, text))


def rewritten(name, text):
    return offers(text).by_name[name].text


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "minify-json",
            '{ "b": 1.10, "a": 1E5, "b": -0, "s": "a  b" }',
            '{"b":1.10,"a":1E5,"b":-0,"s":"a  b"}',
        ),
        ("minify-json", '\ufeff[1, 2]\r\n{"a": [ ]}\r\n', '\ufeff[1,2]\r\n{"a":[]}\r\n'),
        ("minify-json", 'See [1, 2] and {"a": 1}.\n- [ ] do', 'See [1, 2] and {"a":1}.\n- [ ] do'),
        ("minify-json", '```JSON\r\n{\r\n  "a": 1\r\n}\r\n```\r\n', '```JSON\r\n{"a":1}\r\n```\r\n'),
        ("minify-json", '```python\nx = {"a": 1}\n```', None),
        ("minify-json", '{"a": {"b": 1}, "c": ...}', '{"a": {"b":1}, "c": ...}'),
        ("minify-json", '["a", 1 2] ["a", 01] {"a": 1,}', None),
        ("unescape", r'{"\u00e9": "\ud83d\ude00\u4E16"}', '{"é": "😀世"}'),
        ("unescape", r'["\u0022\u005c\u000a\ud83d \u200b\u2028\u00a0\\u00e9"]', None),
        ("unescape", r"What does \u00e9 mean?", None),
        ("nfc", "cafe\u0301", "café"),
        ("nfc", '{"e\u0301": "e\u0301\\n\u0301\\u00ee\u0301"}', '{"e\u0301": "é\\n\u0301\\u00ee\u0301"}'),
        ("plain", "“It’s”\u00a0`‘a’`", '"It\'s" `‘a’`'),
        ("plain", '{"’": "“a”"}', '{"’": "\\"a\\""}'),
        ("plain", '{"a": "“b”", // why\n}', None),
        ("whitespace", "a  b \t\r\n\r\n \r\n\r\n  c   d ", "a b\r\n\r\n  c d"),
        (
            "whitespace",
            "```\nif a:  \n    b  = 1\n\n\n\n```  \nc  d",
            "```\nif a:  \n    b  = 1\n\n\n\n```\nc d",
        ),
        ("whitespace", 'a\n    b  = 1\n\tc  = 2\n`d  e` "f  g" {"h":  "i  j"}', None),
        ("whitespace", "a\t\tb\t\t\nc\td\t", None),
    ],
)
def test_each_rewrite(name, text, expected):
    assert rewritten(name, text) == (expected or text)


STRINGS = st.text(st.sampled_from('"\\/\n un{}[],:`e\u0301“’\u00a0é😀\u2028') | st.characters(), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | STRINGS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(STRINGS, inner, max_size=4),
    max_leaves=10,
)


@given(VALUES, st.sampled_from([None, 0, 2, "\t"]), st.booleans())
def test_json_keeps_its_value(value, indent, ensure_ascii):
    found = offers(json.dumps(value, indent=indent, ensure_ascii=ensure_ascii))
    assert found.by_name["minify-json"].text == json.dumps(
        value, separators=(",", ":"), ensure_ascii=ensure_ascii
    )
    for name in ("minify-json", "unescape", "whitespace"):
        assert json.loads(found.by_name[name].text) == value
    for offer in (found.by_name["plain"], found.by_name["nfc"], found.together):
        assert type(json.loads(offer.text)) is type(value)


@given(st.lists(st.sampled_from([*' \t\n\r"`[]{},:1a“\u0301', "```", '"a"', "  ", "\\u00e9"])).map("".join))
def test_savings_are_real_and_only_whitespace_is_trimmed(text):
    found = offers(text)
    for offer in (*found.by_name.values(), found.together):
        assert len(STARTER.encode(text)) - len(STARTER.encode(offer.text)) == offer.saved
    assert found.by_name["whitespace"].text.split() == text.split()


def test_deep_or_unclosed_brackets_are_read():
    assert rewritten("minify-json", "[ " * 5000 + "]" * 5000) == "[" * 5000 + "]" * 5000
    assert rewritten("minify-json", "[ " * 5000) == "[ " * 5000


def test_no_special_token_is_made():
    text = r'["\u003c|endoftext|\u003e"]'
    assert offers(text).by_name["unescape"].alters_special
    assert STARTER.shorten(text).text == text


def test_the_api_and_the_command_agree(capsys):
    text = '{\n  "a": "caf\\u00e9"\n}   '
    result = STARTER.shorten(text)
    assert result.text == '{"a":"café"}'
    assert result.tokens_after == len(STARTER.encode(result.text)) < result.tokens_before
    assert tuple(result.savings) == NAMES
    assert main(["shorten", text, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["savings"] == result.savings
    assert main(["shorten", text, "--apply", "--only", "whitespace"]) == 0
    assert capsys.readouterr().out == STARTER.shorten(text, only="whitespace").text == text.rstrip()
    with pytest.raises(inspector.InspectorError, match="no rewrite named"):
        STARTER.shorten(text, only=["minify"])


def test_a_template_on_one_line_is_compared_by_statement():
    old = "{% if a %}x{% endif %}" * 20 + "{% if b %}old{% endif %}"
    lines = list(diffs.marked(diffs.of_templates(old, old.replace("old", "old\n"), "one", "two")))
    changed = [(line.sign, "".join(run.text for run in line.runs)) for line in lines if line.sign in "+-"]
    assert changed == [("-", "{% if b %}old"), ("+", "{% if b %}old↵")]


def test_a_removed_line_of_dashes_is_no_heading():
    lines = diffs.marked(["--- a\n", "+++ b\n", "@@ -1 +1 @@\n", "--- x\n", "+++ x\n"])
    assert [line.sign for line in lines] == ["@", "@", "@", "-", "+"]
