"""Each option of `apply_chat_template`, and each way in which a folder can hold templates and name tokens."""

import base64
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers.utils.chat_template_utils import render_jinja_template

import inspector
from inspector.chat import built_in
from inspector.chat.budget import budget_of
from inspector.chat.conversations import Conversation
from inspector.chat.prompt import TEMPLATE as FROM_TEMPLATE
from inspector.chat.setup import Setup
from inspector.cli import main
from inspector.engine.stages.patterns import NAMED as PATTERNS
from inspector.formats.templates import ChatTemplate

from checkpoints import TEMPLATE, auto, chat_model, patch, read
from helpers import write

ASK = {"role": "user", "content": "Colour?"}
TRIMMING = TEMPLATE.replace("m.content", "m.content | trim")
IN_PARTS = TEMPLATE.replace(
    "{{ m.content }}", "{% for p in m.content %}{{ p.text or '[image]' }}{% endfor %}"
)
THINKING = TEMPLATE.replace("{{ m.content }}", "({{ m.thinking }}){{ m.content }}")
WITH_BLOCK = TEMPLATE.replace(
    "{{ m.content }}<|im_end|>",
    "{% if m.role == 'user' %}{{ m.content }}<|im_end|>{% else %}"
    "{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}{% endif %}",
)
IMAGE = {"type": "image"}


def reply(content, **more):
    return {"role": "assistant", "content": content, **more}


def part(text):
    return {"type": "text", "text": text}


def codes(chat):
    return {finding.code for finding in chat.findings}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder = chat_model(tmp_path_factory.mktemp("model"))
    return inspector.load(folder), auto(folder)


@pytest.mark.parametrize(
    ("template", "final", "field", "trained"),
    [
        (TEMPLATE, reply("It is"), True, "It is"),
        (TEMPLATE, reply("It is\n"), True, "It is\n"),
        (TEMPLATE, reply(""), True, ""),
        (TEMPLATE, reply("Colour?"), "content", "Colour?"),
        (TRIMMING, reply(" It is \n"), True, "It is"),
        (TRIMMING, reply(" "), True, ""),
        (WITH_BLOCK, reply("It is"), True, "It is"),
        (IN_PARTS, reply([part("It"), part(" is"), IMAGE]), True, "It is"),
        (THINKING, reply("", reasoning="So"), "reasoning_content", "(So"),
        (THINKING, reply("It", reasoning_content="So"), True, "(So)It"),
    ],
)
def test_a_continued_reply_is_left_open(both, template, final, field, trained):
    ours, theirs = both
    messages = [{"role": "user", "content": [part("Colour?")]} if template == IN_PARTS else ASK, final]
    before = json.dumps(messages)
    options = {"chat_template": template, "continue_final_message": field}
    chat = inspector.render_chat(ours, messages, **options)
    assert chat.text == theirs.apply_chat_template(messages, tokenize=False, **options)
    assert chat.ids.tolist() == theirs.apply_chat_template(messages, **options)["input_ids"]
    assert ours.decode(chat.ids[chat.mask]) == trained
    assert codes(chat) <= {"mask-inferred"}
    assert json.dumps(messages) == before


@given(
    st.sampled_from([TEMPLATE, TRIMMING, *(built_in.read(name).text for name in built_in.NAMES)]),
    st.lists(st.text("ab \n", max_size=5), min_size=1, max_size=4),
)
def test_any_text_is_continued_as_in_transformers_and_keeps_its_origin(starter, template, contents):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(contents)]
    checkpoint = starter._checkpoint
    (expected,), _ = render_jinja_template(
        [messages], chat_template=template, continue_final_message=True, **checkpoint.token_variables
    )
    prompt = Setup(ChatTemplate(template, "")).prompt(
        checkpoint, Conversation(messages, continue_final_message=True)
    )
    assert prompt.text == expected
    last = "".join(
        expected[start:end] for start, end, origin in prompt.content if origin == len(contents) - 1
    )
    assert last.strip() == contents[-1].strip()
    assert (prompt.origins[-1] != FROM_TEMPLATE) >= bool(last)
    assert sum(map(sum, prompt.counts)) == len(prompt.encoding)
    assert min(budget_of(prompt, 100, 0).parts.values()) >= 0


@pytest.mark.parametrize(
    ("final", "options", "message"),
    [
        (reply("a"), {"add_generation_prompt": True}, "Choose one"),
        (reply(None), {}, 'no "content"'),
        (reply([IMAGE]), {"chat_template": IN_PARTS}, "no text"),
        (reply(7), {}, "no text"),
        (reply("a", note="b"), {"continue_final_message": "note"}, 'never reads "note"'),
        (reply("a"), {"chat_template": "{{ messages[0].content }}"}, "leaves out"),
        (reply("zz"), {"chat_template": "{{ messages[1].content | upper }}"}, "rewrites"),
        (reply("a"), {"tools": ["tide"]}, "The tools must be"),
        (reply("a"), {"documents": ["text"]}, "The documents must be"),
    ],
)
def test_what_transformers_refuses_is_refused(both, final, options, message):
    ours, theirs = both
    options = {"continue_final_message": True} | options
    with pytest.raises((ValueError, TypeError)):
        theirs.apply_chat_template([ASK, final], **options)
    with pytest.raises(inspector.InspectorError, match=message):
        inspector.render_chat(ours, [ASK, final], **options)


def test_only_the_continued_reply_may_lack_its_end(both):
    unended = TEMPLATE.replace("<|im_end|>", "").replace("<|im_start|>", "")
    messages = [ASK, reply("Teal."), ASK, reply("It")]
    chat = inspector.render_chat(both[0], messages, chat_template=unended, continue_final_message=True)
    assert [each.where for each in chat.findings if each.code == "no-end-token"] == ["message 2 (assistant)"]


def test_a_space_at_the_end_of_a_continued_message_is_reported(starter):
    chat = inspector.render_chat(starter, [ASK, reply("It is ")], continue_final_message=True)
    assert codes(chat) == {"boundary-shifts"}


SHOWING = "{{ tools }} {{ documents }}"
NAMED = [{"name": name, "template": f"{name} {SHOWING}"} for name in ("default", "tool_use", "rag")]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tools": []},
        {"tools": ({"name": "tide"},)},
        {"documents": []},
        {"chat_template": "rag", "tools": [], "documents": [{"title": "a"}]},
        {"chat_template": "default", "tools": []},
        {"chat_template": "no name"},
    ],
    ids=str,
)
def test_a_template_is_chosen_by_name_or_by_tools(tmp_path, options):
    folder = chat_model(tmp_path, chat_template=NAMED)
    expected = auto(folder).apply_chat_template([ASK], tokenize=False, **options)
    assert inspector.render_chat(inspector.load(folder), [ASK], **options).text == expected


def test_the_command_takes_names_empty_lists_and_continuing(tmp_path, capsys):
    def chat(row, *flags):
        path = write(tmp_path, {"row.json": row})
        status = main(["chat", "-t", str(folder), str(path), *flags])
        printed = capsys.readouterr()
        return printed.err if status == 2 else printed.out

    folder = chat_model(tmp_path / "model", chat_template=[*NAMED, {"name": "think", "template": THINKING}])
    assert chat({"messages": [ASK], "tools": [], "documents": []}) == "tool_use [] []"
    assert chat({"messages": [ASK], "documents": ["a.pdf"]}, "--template", "rag") == "rag None None"
    assert "tool_use, rag, think, ChatML" in chat({"messages": [ASK]}, "--template", "rug")
    row = {"messages": [ASK, reply("It", thinking="So")]}
    think = ("--template", "think")
    assert chat(row, *think, "--continue-final-message").endswith("(So)It")
    assert chat(row | {"continue_final_message": True}, *think).endswith("(So)It")
    assert chat(row, *think, "--continue-field", "thinking").endswith("(So")
    assert chat({"messages": [ASK]}, *think, "--continue-final-message").endswith("Colour?")
    assert "only one" in chat(row, "--continue-final-message", "--generation-prompt")
    whole, continued = (
        json.loads(chat(row, *think, "--all", "--json", *flags))["tokens"]
        for flags in ([], ["--continue-final-message"])
    )
    assert continued == whole - 2


PLACES = {
    "chat_template.jinja": "file",
    "additional_chat_templates/tool_use.jinja": "named file",
    "chat_template.json": {"chat_template": "for processors"},
    "tokenizer_config.json": None,
}


@pytest.mark.parametrize("present", range(1, 16))
def test_the_same_place_wins_and_what_transformers_would_ignore_is_said(tmp_path, present):
    places = {name: content for bit, (name, content) in enumerate(PLACES.items()) if present >> bit & 1}
    folder = chat_model(tmp_path, chat_template="config" if "tokenizer_config.json" in places else None)
    (folder / "additional_chat_templates").mkdir()
    for name, content in places.items():
        if content:
            (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    theirs = auto(folder)
    for tools in (None, []):
        chat = inspector.render_chat(inspector.load(folder), [ASK], tools=tools)
        if "template-ignored" in codes(chat):
            with pytest.raises(ValueError, match="template"):
                theirs.apply_chat_template([ASK], tools=tools)
        else:
            assert chat.text == theirs.apply_chat_template([ASK], tools=tools, tokenize=False)
    shadows = len(places) > (2 if present & 3 == 3 else 1)
    assert ("files-disagree" in {finding.code for finding in inspector.check(folder)}) == shadows


NAMES = ("bos_token", "pad_token", "image_token", "audio_token", "image")
SPELLINGS = ("<|endoftext|>", "<|im_start|>", "<|im_end|>", "<spare>")


def some_names(chance, *, groups, marker):
    """Return a config's worth of names for tokens, in any of the forms that `transformers` takes."""
    fields = {}
    for name in NAMES[:4]:
        text = chance.choice(SPELLINGS)
        if chance.random() < 0.35:
            forms = [text, {"content": text} | marker]
            fields[name] = chance.choice([*forms, None] if name in NAMES[:2] else forms)
    for group in groups:
        if chance.random() < 0.35:
            fields[group] = {name: chance.choice(SPELLINGS) for name in chance.sample(NAMES[1:], 2)}
    return fields


@pytest.mark.parametrize("seed", range(60))
def test_special_tokens_are_variables_however_the_configs_name_them(tmp_path, seed):
    chance = random.Random(seed)
    template = "".join(f"{name}={{{{ {name} }}}} " for name in NAMES)
    folder = chat_model(tmp_path, chat_template=template)
    kept = ("chat_template", "tokenizer_class", *["added_tokens_decoder"][: seed % 2])
    config = {key: read(folder / "tokenizer_config.json")[key] for key in kept}
    groups = ("extra_special_tokens", "additional_special_tokens", "model_specific_special_tokens")
    config |= some_names(chance, groups=groups, marker={"__type": "AddedToken"})
    older = some_names(chance, groups=groups[:1], marker={})
    write(folder, {"tokenizer_config.json": config, "special_tokens_map.json": older})
    expected = auto(folder).apply_chat_template([ASK], tokenize=False)
    for preset in (None, "transformers"):
        assert inspector.render_chat(inspector.load(folder, preset=preset), [ASK]).text == expected


def test_a_variable_wins_over_a_token_of_its_name(both):
    options = {"chat_template": "{{ eos_token }}", "eos_token": "mine"}
    assert inspector.render_chat(both[0], [ASK], **options).text == "mine"
    assert both[1].apply_chat_template([ASK], tokenize=False, **options) == "mine"


def test_a_role_in_a_file_that_transformers_ignores_is_reported(tmp_path):
    folder = chat_model(tmp_path)
    patch(folder / "special_tokens_map.json", mask_token="<spare>")
    assert auto(folder).mask_token is None
    (found,) = (each for each in inspector.check(folder) if each.code == "files-disagree")
    assert 'mask_token is "<spare>" in special_tokens_map.json, but `transformers` ignores' in found.where


MISTRAL = "{{ bos_token }}[INST]{{ messages[0].content }}[/INST]"


def tekken():
    vocabulary = [{"rank": n, "token_bytes": base64.b64encode(bytes([n])).decode()} for n in range(256)]
    config = {"pattern": PATTERNS["tekken"], "default_vocab_size": 286, "default_num_special_tokens": 30}
    return {"config": config, "vocab": vocabulary}


@pytest.mark.parametrize(
    "beside",
    [{"chat_template.jinja": MISTRAL}, {"tokenizer_config.json": {"chat_template": MISTRAL}}],
    ids=str,
)
def test_a_template_beside_a_tekken_file_counts_and_is_saved(tmp_path, beside):
    write(tmp_path / "in", {"tekken.json": tekken()} | beside)
    for path in (tmp_path / "in", tmp_path / "in" / "tekken.json"):
        chat = inspector.render_chat(inspector.load(path), [ASK])
        assert chat.text == "<s>[INST]Colour?[/INST]"
    inspector.load(tmp_path / "in").save(tmp_path / "out", format="tokenizer-json")
    assert auto(tmp_path / "out").apply_chat_template([ASK])["input_ids"] == chat.ids.tolist()


def test_a_tekken_file_does_not_take_another_tokenizers_template(tmp_path):
    path = write(chat_model(tmp_path), {"other.json": tekken()})
    with pytest.raises(inspector.InspectorError, match="no chat template"):
        inspector.render_chat(inspector.load(path), [ASK])
