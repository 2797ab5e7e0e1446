"""Stencils give what the plain path gives, and both give what `transformers` does."""

import json
import random

import pytest
from data_sets import SOUND, WITH_BLOCK, checked
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.chat import built_in
from inspector.chat.setup import Setup
from inspector.corpus.rows import Record
from inspector.dataset.examining import Examiner
from inspector.dataset.samples import Sampler
from inspector.dataset.source import Entry
from inspector.formats.templates import ChatTemplate

from checkpoints import TEMPLATE, auto
from helpers import download

TEMPLATES = [
    TEMPLATE,
    WITH_BLOCK,
    WITH_BLOCK.replace("m.content", "m.content | trim"),
    WITH_BLOCK.replace(
        "{% generation %}",
        "{% if '🦉' in m.content %}{% generation %}{% endgeneration %}{% endif %}{% generation %}",
    ),
    TEMPLATE.replace("m.content", "m.content.split('</think>')[-1]"),
    TEMPLATE.replace("\n{{ m.content }}", ": {{ m.content }}"),
    *(built_in.read(name).text for name in built_in.NAMES),
]
_PIECES = ["the", " the", "a", "\n", " ", "é", "🦉", "<|im_end|>", "<spare>", "</think>", "<|", "assistant\n"]
contents = st.lists(st.sampled_from(_PIECES), min_size=1, max_size=4).map("".join)


@st.composite
def rows(draw):
    roles = draw(st.sampled_from([[], ["system"]])) + ["user", "assistant"] * draw(st.integers(1, 2))
    weights = st.sampled_from([{}, {}, {}, {"weight": 0}])
    return {"messages": [{"role": role, "content": draw(contents), **draw(weights)} for role in roles]}


def outcome(row):
    tokens = [(sample.ids.tolist(), sample.mask.tolist()) for sample in row.samples]
    return tokens, {each.code for each in row.findings()}


def examiner_for(tokenizer, template):
    return Examiner(Sampler(tokenizer._checkpoint, Setup(ChatTemplate(template, "The template"))), {})


def entries(values):
    return [Entry(0, Record("rows", number, value)) for number, value in enumerate(values, 1)]


@given(st.sampled_from(TEMPLATES), st.lists(rows(), min_size=1, max_size=6))
def test_stencils_equal_the_plain_path(chat_tokenizer, template, values):
    examiner = examiner_for(chat_tokenizer, template)
    fast = [outcome(row) for group in examiner.groups(entries(values)) for row in group]
    assert fast == [outcome(examiner.one(entry)) for entry in entries(values)]


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_usual_row_takes_the_fast_path(chat_tokenizer, template):
    ((row,),) = examiner_for(chat_tokenizer, template).groups(
        entries([{"messages": [m | {"content": "Hi"} for m in SOUND["messages"]]}])
    )
    assert row.samples[0].prompt is None


@pytest.fixture(scope="module")
def smollm3(tmp_path_factory):
    names = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
    return download("HuggingFaceTB/SmolLM3-3B", names, tmp_path_factory.mktemp("smollm3"))


def assert_as_transformers(folder, template, tmp_path):
    chance = random.Random(0)
    words = ["The", " tide", " is", " out", ".", "\n", " ", " naïve", " 你好", " 2024"]
    conversations = [
        [
            {"role": role, "content": "".join(chance.choices(words, k=6)) + "."}
            for role in ["system"] * (number % 2) + ["user", "assistant"] * (1 + number % 3)
        ]
        for number in range(60)
    ]
    report = checked(
        inspector.load(folder, preset="transformers"), tmp_path, conversations, chat_template=template
    )
    report.save(tmp_path / "ids.jsonl", tokenized=True)
    report.save(tmp_path / "rest.jsonl", rows="rejected", tokenized=True)
    saved = [json.loads(line) for line in (tmp_path / "ids.jsonl").read_text().splitlines()]
    for row in map(json.loads, (tmp_path / "rest.jsonl").read_text().splitlines()):
        saved.insert(row["rejected_row"] - 1, row)
    theirs = auto(folder).apply_chat_template(
        conversations, chat_template=template, return_dict=True, return_assistant_tokens_mask=True
    )
    assert [row["input_ids"] for row in saved] == theirs["input_ids"]
    assert [[label != -100 for label in row["labels"]] for row in saved] == theirs["assistant_masks"]


def test_ids_and_masks_equal_those_of_transformers(chat_folder, tmp_path):
    assert_as_transformers(chat_folder, WITH_BLOCK, tmp_path)


def test_ids_and_masks_equal_those_of_transformers_for_a_real_template(smollm3, tmp_path):
    assert_as_transformers(smollm3, None, tmp_path)
