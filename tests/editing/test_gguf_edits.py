"""Each edit of a GGUF, judged by what `gguf` reads afterwards."""

import gguf
import numpy as np
import pytest

import inspector
from inspector import InspectorError

from checkpoints import GGUF_TOKENS, TEMPLATE, gguf_model

SPARE = GGUF_TOKENS.index("<spare>")


def values(path):
    fields = gguf.GGUFReader(path).fields
    return {key.removeprefix("tokenizer.ggml."): field.contents() for key, field in fields.items()}


def tensors(path):
    return {tensor.name: tensor.data.tobytes() for tensor in gguf.GGUFReader(path).tensors}


def with_item(items, place, value):
    return [*items[:place], value, *items[place + 1 :]]


@pytest.mark.parametrize("order", [gguf.GGUFEndian.LITTLE, gguf.GGUFEndian.BIG])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda editor: editor.set_role("eos", "<spare>"), lambda _: {"eos_token_id": SPARE}),
        (lambda editor: editor.set_role("pad", SPARE), lambda _: {"padding_token_id": SPARE}),
        (lambda editor: editor.set_role("bos", None), lambda _: {"bos_token_id": None}),
        (lambda editor: editor.add_stop("<spare>"), lambda _: {"eom_token_id": SPARE}),
        (lambda editor: editor.set_automatic(bos=True), lambda _: {"add_bos_token": True}),
        (lambda editor: editor.set_template("é" * 99), lambda _: {"tokenizer.chat_template": "é" * 99}),
        (
            lambda editor: editor.set_template("a", name="rag"),
            lambda _: {"tokenizer.chat_template.rag": "a", "tokenizer.chat_templates": ["rag"]},
        ),
        (lambda editor: editor.set_split_name("qwen2"), lambda _: {"pre": "qwen2"}),
        (
            lambda editor: editor.rename("<spare>", "<a longer name>"),
            lambda old: {"tokens": with_item(old["tokens"], SPARE, "<a longer name>")},
        ),
        (
            lambda editor: editor.set_token_type("<spare>", "normal"),
            lambda old: {"token_type": with_item(old["token_type"], SPARE, 1)},
        ),
        (
            lambda editor: editor.set_flags("<spare>", special=False),
            lambda old: {"token_type": with_item(old["token_type"], SPARE, 4)},
        ),
        (
            lambda editor: editor.remove_token("<spare>"),
            lambda old: {
                "tokens": with_item(old["tokens"], SPARE, f"[PAD{SPARE}]"),
                "token_type": with_item(old["token_type"], SPARE, 5),
            },
        ),
    ],
)
def test_an_edit_changes_its_keys_and_nothing_else(tmp_path, change, expected, order):
    source = gguf_model(tmp_path / "in.gguf", order=order)
    editor = inspector.edit(source)
    change(editor)
    editor.save(tmp_path / "out.gguf")
    old = values(source)
    new = values(tmp_path / "out.gguf")
    differing = {key: new.get(key) for key in old | new if old.get(key) != new.get(key)}
    differing.pop("GGUF.kv_count", None)
    assert differing == expected(old)
    assert tensors(tmp_path / "out.gguf") == tensors(source)


@pytest.mark.parametrize("rows", [0, len(GGUF_TOKENS)])
def test_with_no_edit_the_copy_is_identical(tmp_path, rows):
    source = gguf_model(tmp_path / "in.gguf", rows=rows)
    inspector.edit(source).save(tmp_path / "copies")
    assert (tmp_path / "copies" / "in.gguf").read_bytes() == source.read_bytes()


def test_the_alignment_of_the_file_is_kept(tmp_path):
    source = gguf_model(tmp_path / "in.gguf", custom_alignment=256)
    before = tensors(source)
    editor = inspector.edit(source)
    editor.set_template(TEMPLATE + "x" * 70)
    editor.save(source)
    assert tensors(source) == before
    assert gguf.GGUFReader(source).tensors[0].data_offset % 256 == 0


def test_a_token_that_has_no_row_is_removed_outright(tmp_path):
    source = gguf_model(tmp_path / "in.gguf", rows=SPARE)
    editor = inspector.edit(source)
    editor.remove_token("<spare>")
    editor.save(source)
    assert values(source)["tokens"] == GGUF_TOKENS[:SPARE]
    assert np.size(values(source)["token_type"]) == SPARE


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda editor: editor.set_padding_side("left"), "no place for a padding side"),
        (lambda editor: editor.set_flags("<spare>", lstrip=True), "no place for the flag lstrip"),
        (lambda editor: editor.add_token("<new>"), "no row for"),
        (lambda editor: editor.set_split_name("llama3-bpe"), "such as llama-bpe"),
        (lambda editor: editor.set_token_type("<spare>", "special"), "control"),
        (lambda editor: editor.remove_stop("<|endoftext|>"), "knows it by name"),
        (lambda editor: editor.save("tokenizer.json"), "does not end in .gguf"),
    ],
)
def test_what_a_gguf_cannot_hold_is_refused(tmp_path, change, reason):
    editor = inspector.edit(gguf_model(tmp_path / "in.gguf"))
    with pytest.raises(InspectorError, match=reason):
        change(editor)
