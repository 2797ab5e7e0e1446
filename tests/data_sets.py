"""Rows, and ways to check them, that the tests of data sets share."""

import json

import inspector
from inspector.chat.setup import Setup
from inspector.dataset.source import DataSet
from inspector.formats.templates import ChatTemplate

from checkpoints import TEMPLATE
from helpers import write

WITH_BLOCK = TEMPLATE.replace(
    "{{ m.content }}<|im_end|>",
    "{% if m.role != 'assistant' %}{{ m.content }}<|im_end|>{% else %}"
    "{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}{% endif %}",
)
WITH_TOOLS = "{{ tools | tojson if tools }}" + TEMPLATE.replace(
    "{{ m.content }}",
    "{{ m.content }}{% for call in m.tool_calls %}{{ call.function.arguments | tojson }}{% endfor %}",
)


def user(text):
    return {"role": "user", "content": text}


def reply(text, **more):
    return {"role": "assistant", "content": text, **more}


ASK = user("Hue?")
RED = reply("Red.")
SOUND = {"messages": [ASK, RED]}


def jsonl(folder, rows, name="rows.jsonl"):
    lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
    return write(folder, {name: "".join(f"{line}\n" for line in lines)})


def checked(model, folder, rows, **options):
    return inspector.check_data(model, jsonl(folder, rows), **options)


def flagged(report):
    return {each.code: list(each.rows) for each in report.findings}


def trained(model, report, number=1):
    return [model.decode(side.ids[side.mask]) for side in report.row(number)]


def data_set(model, path, template=None):
    setup = Setup(ChatTemplate(template, "The template") if template else None)
    return DataSet(checkpoint=model._checkpoint, setup=setup, paths=(str(path),))
