"""Whatever keys and files a checkpoint has, a save changes only what was edited."""

import json
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.checkpoint import reading
from inspector.checkpoint.saving.commit import commit
from inspector.checkpoint.saving.plan import plan_save
from inspector.formats.templates import ChatTemplate
from inspector.progress import finish

from checkpoints import TEMPLATE, auto, chat_model, contents, patch, read
from helpers import write

JSON_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "config.json",
    "generation_config.json",
)
NEW_TEMPLATE = "é" + TEMPLATE
FLAGS = {"lstrip": False, "rstrip": False, "single_word": False, "normalized": False, "special": True}


def _set(key, value):
    return lambda config: config.update({key: value})


# For each edit, how it is made, and all that it should do to each file.
EDITS = {
    "padding": (
        lambda checkpoint: checkpoint.with_role("pad", "<spare>"),
        {
            "tokenizer_config.json": _set("pad_token", "<spare>"),
            "special_tokens_map.json": _set("pad_token", "<spare>"),
            "config.json": _set("pad_token_id", 3),
            "generation_config.json": _set("pad_token_id", 3),
        },
    ),
    "template": (
        lambda checkpoint: checkpoint.with_template(ChatTemplate(NEW_TEMPLATE, "")),
        {"tokenizer_config.json": _set("chat_template", NEW_TEMPLATE)},
    ),
    "token": (
        lambda checkpoint: checkpoint.with_special_token("<new>"),
        {
            "tokenizer.json": lambda root: root["added_tokens"].append(
                {"id": 320, "content": "<new>"} | FLAGS
            ),
            "tokenizer_config.json": lambda config: config["added_tokens_decoder"].update(
                {"320": {"content": "<new>"} | FLAGS}
            ),
        },
    ),
}

words = st.text(st.characters(codec="utf-8"), max_size=6)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)
extra_keys = st.dictionaries(words.map("x-{}-x".format), values, max_size=3)
layouts = st.fixed_dictionaries(
    {
        "indent": st.sampled_from([None, 1, 2, 4, "\t"]),
        "ensure_ascii": st.booleans(),
        "newline": st.sampled_from(["\n", "\r\n"]),
        "end": st.sampled_from(["", "\n"]),
    }
)
file_names = st.from_regex(r"(sub/)?x[a-z]{1,5}\.(md|py|json|txt)", fullmatch=True)


def laid_out(value, layout):
    text = json.dumps(value, indent=layout["indent"], ensure_ascii=layout["ensure_ascii"]) + layout["end"]
    return text.replace("\n", layout["newline"]).encode()


def save(checkpoint, folder):
    commit(finish(plan_save(checkpoint, folder)))


@settings(max_examples=settings.default.max_examples // 2)
@given(
    extras=st.fixed_dictionaries(dict.fromkeys(JSON_FILES, extra_keys)),
    in_model=extra_keys,
    layout=layouts,
    other_files=st.dictionaries(file_names, st.binary(max_size=20), max_size=3),
    edits=st.lists(st.sampled_from(sorted(EDITS)), unique=True),
    in_place=st.booleans(),
)
def test_nothing_that_was_not_edited_differs(extras, in_model, layout, other_files, edits, in_place):
    with tempfile.TemporaryDirectory() as scratch:
        source = chat_model(Path(scratch, "in"), note="é")
        documents = {name: extras[name] | read(source / name) | {"x-last": "é"} for name in JSON_FILES}
        documents["tokenizer.json"]["model"] |= in_model
        write(source, {name: laid_out(value, layout) for name, value in documents.items()} | other_files)
        expected = contents(source)

        checkpoint = reading.read(source)
        for name in edits:
            edit, effects = EDITS[name]
            checkpoint = edit(checkpoint)
            for file, effect in effects.items():
                effect(documents[file])
                expected[file] = laid_out(documents[file], layout)
        target = source if in_place else Path(scratch, "out")
        save(checkpoint, target)
        assert contents(target) == expected


def test_a_first_list_of_added_tokens_does_not_hide_the_special_tokens_map(tmp_path):
    source = chat_model(tmp_path / "in")
    (source / "tokenizer_config.json").unlink()
    patch(source / "tokenizer_config.json", tokenizer_class="GPT2Tokenizer")
    commit(finish(plan_save(reading.read(source), tmp_path / "out", "vocab-merges")))
    assert auto(tmp_path / "out").special_tokens_map == auto(source).special_tokens_map


def test_one_of_several_templates_changes_alone(tmp_path):
    several = [{"name": "default", "template": "a", "x": 1}, {"name": "rag", "template": "b"}]
    chat_model(tmp_path, chat_template=several)
    save(reading.read(tmp_path).with_template(ChatTemplate("c", "")), tmp_path)
    assert auto(tmp_path).chat_template == {"default": "c", "rag": "b"}
    assert read(tmp_path / "tokenizer_config.json")["chat_template"][0]["x"] == 1


def test_an_id_changes_in_the_text_section_and_not_in_the_one_for_sound(tmp_path):
    patch(
        chat_model(tmp_path) / "config.json",
        text_config={"pad_token_id": 0},
        audio_config={"pad_token_id": 0},
    )
    save(reading.read(tmp_path).with_role("pad", "<spare>"), tmp_path)
    config = read(tmp_path / "config.json")
    assert (config["text_config"], config["audio_config"]) == ({"pad_token_id": 3}, {"pad_token_id": 0})
