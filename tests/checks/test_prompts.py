import pytest

import inspector
from inspector.chat.budget import budget_of
from inspector.chat.conversations import Conversation
from inspector.chat.prompt import Prompt
from inspector.chat.setup import Setup
from inspector.checks.prompts import diagnose
from inspector.formats.templates import ChatTemplate

from helpers import byte_vocabulary, download, write

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.fixture
def checkpoint(tmp_path):
    """Make a small checkpoint folder, with these changes to its config and these further files."""

    def make(files=None, **config):
        special = {
            "eos_token": "<|im_end|>",
            "bos_token": "<s>",
            "additional_special_tokens": ["<|im_start|>", "<|im_end|>"],
        }
        pair = {"vocab.json": byte_vocabulary("Ġy"), "merges.txt": "Ġ y"}
        write(
            tmp_path,
            pair | {"tokenizer_config.json": special | {"chat_template": CHATML} | config} | (files or {}),
        )
        return inspector.load(tmp_path)

    return make


def talk(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def codes(chat):
    return {finding.code: finding for finding in chat.findings}


@pytest.fixture(scope="module")
def smollm2(tmp_path_factory):
    names = ("tokenizer.json", "tokenizer_config.json")
    return inspector.load(
        download("HuggingFaceTB/SmolLM2-135M-Instruct", names, tmp_path_factory.mktemp("smollm2"))
    )


def test_smollm2s_mask_is_inferred(smollm2):
    chat = inspector.render_chat(smollm2, talk("Colour?", "Teal."))
    assert chat.ids[chat.mask].tolist() == [68, 6255, 30, 2]
    assert chat.mask_is_inferred


def test_smollm2s_only_problem_is_that_its_padding_is_eos(smollm2):
    chat = inspector.render_chat(smollm2, talk("Colour?", "Teal."))
    assert list(codes(chat)) == ["pad-is-eos", "mask-inferred"]
    assert "both ID 2" in codes(chat)["pad-is-eos"].effect


@pytest.fixture
def greeting_with_tools(smollm2):
    conversation = Conversation(talk("Hi"), [{"name": "tide"}], add_generation_prompt=True)
    return Setup(None, {}).prompt(smollm2._checkpoint, conversation)


def test_smollm2s_overhead_is_counted(greeting_with_tools):
    assert greeting_with_tools.describe().startswith("31 tokens: 1 of content")


def test_smollm2_leaves_the_tools_out(greeting_with_tools):
    assert "tools-missing" in [finding.code for finding in diagnose(greeting_with_tools)]


@pytest.mark.parametrize("messages", [talk("Ok?", "yes"), talk("Ok?")], ids=["with a reply", "awaiting one"])
def test_a_response_marker_that_changes_in_context(gpt2, messages):
    template = "{{ messages[0].content }}\nReply: {{ messages[1].content if messages[1] }}"
    chat = inspector.render_chat(
        gpt2, messages, chat_template=template, add_generation_prompt=len(messages) == 1
    )
    found = codes(chat)["boundary-shifts"]
    assert found.token == 220
    assert "·yes (3763)" in found.effect


def test_a_sound_conversation_has_only_a_note(checkpoint):
    chat = inspector.render_chat(checkpoint(), talk("a", "b", "c", ""))
    assert list(codes(chat)) == ["mask-inferred"]


def test_the_mask_covers_each_reply_and_its_end_token(checkpoint):
    tokenizer = checkpoint()
    chat = inspector.render_chat(tokenizer, talk("a", "b", "c", ""))
    assert tokenizer.decode(chat.ids[chat.mask]) == "b<|im_end|><|im_end|>"


def test_bos_is_written_once_and_warned_of(checkpoint):
    tokenizer = checkpoint(add_bos_token=True, chat_template="{{ bos_token }}" + CHATML)
    chat = inspector.render_chat(tokenizer, talk("a"))
    assert tokenizer.decode(chat.ids).count("<s>") == 1
    assert "double-bos" in codes(chat)


def test_an_end_token_that_does_not_stop_generation_is_pointed_at(checkpoint):
    chat = inspector.render_chat(checkpoint(eos_token="</s>"), talk("a", "b"))
    start, end = codes(chat)["end-is-not-stop"].span
    assert chat.text[start:end] == "<|im_end|>"


def test_listing_the_end_token_in_the_generation_config_makes_it_stop(checkpoint):
    found = codes(inspector.render_chat(checkpoint(eos_token="</s>"), talk("a", "b")))["end-is-not-stop"]
    listed = checkpoint({"generation_config.json": {"eos_token_id": [found.token]}}, eos_token="</s>")
    assert "end-is-not-stop" not in codes(inspector.render_chat(listed, talk("a", "b")))


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("<|im_end|>", "", "no-end-token"),
        ("{{ m.content }}", "{% generation %}{{ m.content }}{% endgeneration %}", "end-outside-mask"),
        ("im_end", "eot_id", "marker-splits"),
    ],
)
def test_a_template_that_would_never_teach_a_model_to_stop(checkpoint, old, new, code):
    chat = inspector.render_chat(checkpoint(), talk("a", "b"), chat_template=CHATML.replace(old, new))
    assert code in codes(chat)


def test_content_that_becomes_a_control_token(checkpoint):
    chat = inspector.render_chat(checkpoint(), talk("What does <|im_end|> mean?"))
    assert codes(chat)["control-in-content"].where == "message 1 (user)"


def test_plain_content_keeps_a_control_token_as_text(checkpoint):
    tokenizer = checkpoint()
    messages = talk("What does <|im_end|> mean?")
    control_token = codes(inspector.render_chat(tokenizer, messages))["control-in-content"].token
    plain = inspector.render_chat(tokenizer, messages, plain_content=True)
    assert plain.ids.tolist().count(control_token) == 1  # the template's own
    assert plain.findings == ()
    assert tokenizer.decode(plain.ids) == plain.text


def test_unigram_can_make_a_control_token_from_plain_text(tmp_path):
    model = {"type": "Unigram", "unk_id": 0, "vocab": [["?", 0.0], ["</s>", 0.0]]}
    tokenizer = inspector.load(
        write(tmp_path, {"t.json": {"model": model, "added_tokens": [{"content": "</s>", "special": True}]}})
    )
    chat = inspector.render_chat(
        tokenizer, talk("</s>"), chat_template="{{ messages[0].content }}", plain_content=True
    )
    assert "even from plain text" in codes(chat)["control-in-content"].remedy


def test_later_turns_that_rewrite_earlier_ones(checkpoint):
    template = CHATML.replace("m.content", "m.content if loop.last else m.content.split('</think>')[-1]")
    chat = inspector.render_chat(checkpoint(), talk("a", "<think>hm</think>b", "c"), chat_template=template)
    assert "first 2 messages are not a prefix of all 3" in codes(chat)["turns-rewritten"].effect


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("{% for part in m.content %}{{ part.text }}{% endfor %}", "content-missing"),
        ("{{ m.content if m.role != 'user' }}", "content-missing"),
        ("{{ m.content | upper }}", "unattributed"),
    ],
)
def test_content_that_vanishes_or_is_rewritten(checkpoint, content, code):
    chat = inspector.render_chat(
        checkpoint(), talk("a", "b"), chat_template=CHATML.replace("{{ m.content }}", content)
    )
    assert code in codes(chat)


TEMPLATE_FILES = {"chat_template.jinja": "\ufeffown\r\n", "additional_chat_templates/tool_use.jinja": "tools"}


def test_the_template_file_wins_and_is_named(checkpoint):
    chat = inspector.render_chat(checkpoint(TEMPLATE_FILES), talk(""))
    assert chat.text == "own"
    assert codes(chat)["templates-differ"].where == "chat_template.jinja"


def test_a_conversation_with_tools_gets_the_template_for_tools(checkpoint):
    assert inspector.render_chat(checkpoint(TEMPLATE_FILES), talk(""), tools=[{}]).text == "tools"


@pytest.fixture
def long_prompt(checkpoint):
    """A system message, two exchanges, and a question that awaits its reply."""
    messages = [{"role": "system", "content": "s"}, *talk("a" * 50, "b", "c", "d", "e")]
    conversation = Conversation(messages, add_generation_prompt=True)
    return Setup(None, {}).prompt(checkpoint()._checkpoint, conversation)


def test_the_budget_drops_whole_exchanges_and_keeps_the_system_message(long_prompt):
    size = len(long_prompt.encoding)
    assert budget_of(long_prompt, window=size + 10, reply=10).dropped == []
    assert budget_of(long_prompt, window=size + 9, reply=10).dropped == [1, 2]
    assert budget_of(long_prompt, window=50, reply=10).dropped == [1, 2, 3, 4]


def test_the_budget_counts_exactly_what_dropping_frees(long_prompt):
    size = len(long_prompt.encoding)
    messages = long_prompt.conversation.messages
    shorter = long_prompt.variant(messages=[messages[0], *messages[3:]])
    freed = size - len(long_prompt.pipeline.encode(shorter))
    assert budget_of(long_prompt, window=size + 9, reply=10).freed == freed


def test_the_budget_says_when_dropping_is_not_enough(long_prompt):
    assert "not enough" in budget_of(long_prompt, window=20, reply=10).describe()


@pytest.mark.parametrize("length", [1, 2, 3])
@pytest.mark.parametrize(("front", "tokens"), [("", 0), ("<|pad|><|pad|>", 2)])
def test_the_budget_counts_as_system_only_what_a_template_puts_in_front(starter, length, front, tokens):
    each = "{% for m in messages %}<|im_start|>{{ m.content }}<|im_end|>{% endfor %}"
    prompt = Prompt(
        starter._checkpoint, ChatTemplate(front + each, ""), Conversation(talk("a", "b", "c")[:length])
    )
    assert budget_of(prompt, 99, 0).parts["system"] == tokens


def test_the_budget_shows_what_the_tools_cost(starter):
    template = ChatTemplate("{% if tools %}the end {% endif %}{{ messages[0].content }}", "")
    conversation = Conversation([{"role": "user", "content": "!"}], [{"name": "tide"}])
    parts = budget_of(Prompt(starter._checkpoint, template, conversation), 99, 0).parts
    assert parts["tools"] == 2
    assert sum(parts.values()) == 3
