"""Reading tables from safetensors and GGUF, held against those formats' own libraries."""

import json

import gguf
import numpy as np
import pytest
from safetensors.numpy import save_file

import inspector
from inspector import InspectorError
from inspector.library import catalog
from inspector.weights import gguf_file
from inspector.weights.number_types import NUMBER_TYPES

from checkpoints import GGUF_TOKENS, INPUT, OUTPUT, chat_model, gguf_model, patch, save_bf16, table
from helpers import write


def model(folder, **tensors):
    save_file(tensors or {INPUT: table()}, chat_model(folder) / "model.safetensors")
    return folder


@pytest.mark.parametrize("name", NUMBER_TYPES)
def test_each_type_decodes_random_blocks_as_gguf_does(name):
    kind = NUMBER_TYPES[name]
    data = np.random.default_rng(0).integers(0, 256, (50, kind.size(512)), np.uint8)
    with np.errstate(all="ignore"):
        expected = gguf.quants.dequantize(data, gguf.GGMLQuantizationType[name])
    np.testing.assert_array_equal(kind.decode(data.tobytes()).reshape(50, 512), expected)


def test_each_of_ggmls_types_has_its_name():
    known = [kind for kind in gguf.GGMLQuantizationType if not gguf_file.type_name(kind).startswith("type")]
    assert [gguf_file.type_name(kind) for kind in known] == [kind.name for kind in known]
    assert set(NUMBER_TYPES) <= {kind.name for kind in known}


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_rows_of_a_single_file(tmp_path, dtype):
    values = table().astype(dtype)
    found = inspector.embeddings(model(tmp_path, **{"a.weight": values[:7], INPUT: values}))
    assert found.shape == (320, 32)
    np.testing.assert_array_equal(found.row(319), values[319])


def test_rows_of_bf16_shards(tmp_path):
    shards = {"model.norm.weight": "a.safetensors", INPUT: "b.safetensors"}
    save_bf16(chat_model(tmp_path) / "a.safetensors", {"model.norm.weight": table()[0]})
    save_bf16(tmp_path / "b.safetensors", {INPUT: table()})
    save_file({INPUT: table(seed=1)}, tmp_path / "adapter_model.safetensors")
    patch(tmp_path / "model.safetensors.index.json", weight_map=shards)
    np.testing.assert_allclose(inspector.embeddings(tmp_path).row(5), table()[5], rtol=2**-7)


def test_rows_of_a_quantised_gguf_in_several_parts(tmp_path):
    kind = gguf.GGMLQuantizationType.Q4_0
    stored = gguf.quants.quantize(table(len(GGUF_TOKENS)), kind)
    first = gguf_model(tmp_path / "m-00001-of-00002.gguf", rows=0)
    with pytest.raises(InspectorError, match=r"m-00002-of-00002\.gguf is missing"):
        inspector.embeddings(first)
    writer = gguf.GGUFWriter(tmp_path / "m-00002-of-00002.gguf", "llama")
    writer.add_tensor("output_norm.weight", np.ones(3, np.float32))
    writer.add_tensor("token_embd.weight", stored, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    np.testing.assert_array_equal(inspector.embeddings(first).row(9), gguf.quants.dequantize(stored, kind)[9])


@pytest.mark.parametrize(
    "names",
    [
        ("transformer.wte.weight", "lm_head.weight", "lm_head.bias"),
        ("gpt_neox.embed_in.weight", "embed_out.weight", None),
        ("bert.embeddings.word_embeddings.weight", None, "cls.predictions.bias"),
        ("model.shared.weight", None, "final_logits_bias"),
        ("language_model.model.embed_tokens.weight", "language_model.lm_head.weight", None),
        ("tok_embeddings.weight", "output.weight", None),
        ("backbone.embeddings.weight", None, None),
    ],
)
def test_the_tables_of_each_family_are_told_from_other_tensors(tmp_path, names):
    others = (
        "encoder.layer.0.output.weight",
        "embeddings.position_embeddings.weight",
        "h.1.embed_tokens.weight",
    )
    tensors = dict.fromkeys(others, table(seed=2))
    bias = table()[:, 0].copy().reshape((1, 320) if names[2] == "final_logits_bias" else 320)
    tensors |= {
        name: values for name, values in zip(names, (table(), table(seed=1), bias), strict=True) if name
    }
    tables = catalog.read(model(tmp_path, **tensors)).find_tables()
    assert tuple(each and each.name for each in (tables.input, tables.output, tables.bias)) == names
    assert tables.are_tied() == (names[1] is None)


def test_a_head_that_repeats_the_input_is_tied(tmp_path):
    assert inspector.embeddings(model(tmp_path, **{INPUT: table(), OUTPUT: table()})).tied


def test_an_unknown_layout_lets_the_user_pick(tmp_path):
    model(tmp_path, mine=table(), small=table()[:3])
    with pytest.raises(InspectorError, match="such as mine"):
        inspector.embeddings(tmp_path)
    assert inspector.embeddings(tmp_path, tensor="mine").shape == (320, 32)
    with pytest.raises(InspectorError, match='no table named "other"'):
        inspector.embeddings(tmp_path, tensor="other")


def test_an_unknown_type_is_refused_by_name(tmp_path):
    with pytest.raises(InspectorError, match='"U32"'):
        inspector.embeddings(model(tmp_path, **{INPUT: np.ones((320, 4), np.uint32)}))
    assert "weights-unread" not in [finding.code for finding in inspector.check(tmp_path)]


def test_a_pickle_is_never_opened(tmp_path):
    write(chat_model(tmp_path), {"pytorch_model.bin": b"cos\nabort\n(tR."})
    with pytest.raises(InspectorError, match="save_pretrained"):
        inspector.embeddings(tmp_path)


def with_header(**fields):
    entry = {"dtype": "F32", "shape": [320, 32], "data_offsets": [0, 40960]} | fields
    text = json.dumps({INPUT: entry}).encode()
    return len(text).to_bytes(8, "little") + text + bytes(40960)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (with_header()[:30], "ends within its header"),
        (with_header()[:-1], "its header describes"),
        ((2**40).to_bytes(8, "little") + b"{}", "over the limit"),
        ((2).to_bytes(8, "little") + b"{]", "in its header"),
        (with_header(shape=[10**9, 10**9]), "does not fit its shape"),
        (with_header(shape=[-320, -32]), "no valid shape"),
        (with_header(data_offsets="a"), "no valid shape"),
    ],
)
def test_a_cut_lying_or_oversized_header_gets_a_clear_error(tmp_path, content, reason):
    write(chat_model(tmp_path), {"model.safetensors": content})
    with pytest.raises(InspectorError, match=rf"model\.safetensors.*{reason}"):
        inspector.embeddings(tmp_path)
    assert "weights-unread" in [finding.code for finding in inspector.check(tmp_path)]


def test_a_gguf_that_is_cut_short(tmp_path):
    path = gguf_model(tmp_path / "model.gguf")
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InspectorError, match="ends in the middle"):
        inspector.embeddings(path)


def test_an_index_never_leads_out_of_its_folder(tmp_path):
    model(tmp_path)
    patch(
        chat_model(tmp_path / "in") / "model.safetensors.index.json",
        weight_map={INPUT: "../model.safetensors"},
    )
    with pytest.raises(InspectorError, match="no safetensors file beside it"):
        inspector.embeddings(tmp_path / "in")
