"""Changing a vocabulary with its weights, judged by `safetensors`, `transformers` and a forward pass."""

import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
import tokenizers
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import inspector
from inspector import InspectorError, outputs
from inspector.editing import history, pruning, saving, surgery
from inspector.library import catalog
from inspector.progress import finish
from inspector.weights import tensor
from inspector.weights.number_types import NUMBER_TYPES

from checkpoints import (
    CORPUS,
    INPUT,
    OUTPUT,
    TEXTS,
    auto,
    bert_model,
    chat_model,
    contents,
    gguf_model,
    gpt2_model,
    patch,
    read,
    roberta_model,
    save_bf16,
    table,
)
from helpers import ids, sentencepiece_model, write
from tiny_gpt import logits, tiny_model

TEXT = "the water in the river and the sea"


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(tensor, "_BLOCK_VALUES", 32 * 50)


@pytest.fixture
def corpus(tmp_path):
    return write(tmp_path, {"corpus.txt": TEXT})


def untied(folder, rows=320, **more):
    tensors = {INPUT: table(rows), OUTPUT: table(rows, seed=1), "model.norm.weight": table(1)[0]} | more
    save_file(tensors, chat_model(folder) / "model.safetensors", metadata={"format": "pt"})
    patch(folder / "config.json", vocab_size=rows)
    return folder


def saved(folder, change):
    before = contents(folder)
    editor = inspector.edit(folder)
    change(editor)
    editor.save(folder.with_name("out"))
    assert contents(folder) == before
    return folder.with_name("out")


def problems(source):
    return {finding.code for finding in inspector.check(source) if finding.severity != "note"}


@pytest.mark.parametrize(("rows", "new_rows"), [(320, 322), (321, 322), (384, 384)])
def test_a_token_takes_a_spare_row_first_and_a_padded_table_never_shrinks(tmp_path, rows, new_rows):
    pieces = ids(inspector.load(untied(tmp_path / "in", rows)), "<tool>")
    out = saved(tmp_path / "in", lambda editor: [editor.add_token(text) for text in ("<tool>", "<other>")])
    before = load_file(tmp_path / "in" / "model.safetensors")
    after = load_file(out / "model.safetensors")
    assert auto(out)("<tool><other>")["input_ids"] == [320, 321]
    assert read(out / "config.json")["vocab_size"] == len(after[INPUT]) == len(after[OUTPUT]) == new_rows
    np.testing.assert_allclose(after[INPUT][320], before[INPUT][pieces].mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(after[OUTPUT][320], before[OUTPUT][:320].mean(axis=0), atol=1e-6)
    for name in before:
        np.testing.assert_array_equal(after[name][:320], before[name][:320])
        np.testing.assert_array_equal(after[name][322:], before[name][322:])
    assert safe_open(out / "model.safetensors", "np").metadata() == {"format": "pt"}


@pytest.mark.parametrize("tied", [True, False])
def test_adding_a_token_changes_no_old_logit(tmp_path, tied):
    folder = tiny_model(tmp_path / "in", tied=tied)
    out = saved(folder, lambda editor: editor.add_token("<new>"))
    text_ids = auto(out)(TEXT)["input_ids"]
    np.testing.assert_allclose(logits(out, text_ids)[:, :330], logits(folder, text_ids), atol=1e-12)


@pytest.mark.parametrize("tied", [True, False])
def test_pruning_changes_no_kept_logit(tmp_path, corpus, tied):
    folder = tiny_model(tmp_path / "in", tied=tied)
    out = saved(folder, lambda editor: editor.prune(corpus))
    old, new = auto(folder), auto(out)
    kept = old.convert_tokens_to_ids(new.convert_ids_to_tokens(range(len(new))))
    assert 257 < len(kept) < 290
    assert new.tokenize(TEXT) == old.tokenize(TEXT)
    expected = logits(folder, old(TEXT)["input_ids"])[:, kept]
    np.testing.assert_allclose(logits(out, new(TEXT)["input_ids"]), expected, atol=1e-12)
    assert read(out / "token_id_map.json")["old_to_new"] == {
        str(each): place for place, each in enumerate(kept)
    }


def test_at_every_size_each_token_stays_reachable_and_the_cost_is_exact(tmp_path):
    checkpoint = catalog.read(chat_model(tmp_path))
    text = "".join(Path(path).read_text("utf-8") for path in CORPUS)
    counts = np.bincount(checkpoint.pipeline.encode(text).ids, minlength=320)
    order = finish(pruning.pruning_order(checkpoint, counts))
    assert order.smallest_size == 260
    for size in (260, 275, 300):
        pruned = finish(finish(history.begin(checkpoint)).edited([order.edit(size)])).checkpoint
        assert len(pruned.pipeline.vocabulary) == size
        assert problems(inspector.Tokenizer(pruned)) <= problems(tmp_path)
        assert len(pruned.pipeline.encode(text)) == counts.sum() + order.tokens_added(size)
    with pytest.raises(InspectorError, match="from 260"):
        order.edit(259)


def test_every_id_in_every_config_spells_the_same_token_afterwards(tmp_path, corpus):
    folder = untied(tmp_path / "in")
    editor = inspector.edit(folder)
    editor.add_token("<last>")
    editor.set_role("bos", "<last>")
    editor.set_automatic(bos=True)
    editor.save(tmp_path / "middle")
    folder = tmp_path / "middle"
    patch(folder / "config.json", text_config={"image_token_index": 319}, vision_config={"pad_token_id": 319})
    lists = {"suppress_tokens": [318], "forced_decoder_ids": [[317, 317]], "sequence_bias": [[[316], 316]]}
    patch(folder / "generation_config.json", lang_to_id={"en": 315}, **lists)
    out = saved(folder, lambda editor: editor.prune(corpus))
    old, new = auto(folder), auto(out)
    moved = {each: new.convert_tokens_to_ids(old.convert_ids_to_tokens(each)) for each in range(315, 321)}
    model, generation = read(out / "config.json"), read(out / "generation_config.json")
    assert new("")["input_ids"] == [model["bos_token_id"]] == [moved[320]] == [len(new) - 1]
    assert (model["text_config"], model["vision_config"]) == (
        {"image_token_index": moved[319]},
        {"pad_token_id": 319},
    )
    assert generation["suppress_tokens"] == [moved[318]]
    assert generation["forced_decoder_ids"] == [[317, moved[317]]]
    assert generation["sequence_bias"] == [[[moved[316]], 316]]
    assert generation["lang_to_id"] == {"en": moved[315]}
    assert problems(out) <= problems(folder)


def test_wordpiece_is_pruned_with_its_bias_and_every_copy_of_its_table(tmp_path, corpus):
    folder = bert_model(tmp_path / "in")
    size = len(auto(folder))
    names = ("bert.embeddings.word_embeddings.weight", "cls.predictions.decoder.weight")
    biases = dict.fromkeys(
        ("cls.predictions.bias", "cls.predictions.decoder.bias"), np.arange(size, dtype=np.float32)
    )
    save_file(dict.fromkeys(names, table(size)) | biases, folder / "model.safetensors")
    out = saved(folder, lambda editor: editor.prune(corpus))
    old, new = auto(folder), auto(out)
    kept = old.convert_tokens_to_ids(new.convert_ids_to_tokens(range(len(new))))
    after = load_file(out / "model.safetensors")
    assert new.tokenize(TEXT) == old.tokenize(TEXT)
    assert [after[name].tolist() for name in biases] == [kept, kept]
    assert all((after[name] == table(size)[kept]).all() for name in names)
    assert (out / "vocab.txt").read_text("utf-8").splitlines() == new.convert_ids_to_tokens(range(len(new)))


@pytest.mark.parametrize("has_tokenizer_json", [True, False])
def test_unigram_is_pruned_with_its_sentencepiece_model(tmp_path, corpus, has_tokenizer_json):
    folder = tmp_path / "in"
    model = sentencepiece_model(model_type="unigram", vocab_size=600)
    write(
        folder,
        {
            "sentencepiece.bpe.model": model,
            "tokenizer_config.json": {"tokenizer_class": "XLMRobertaTokenizer"},
        },
    )
    old = auto(folder)
    if has_tokenizer_json:
        old.save_pretrained(folder)
    save_file({"roberta.embeddings.word_embeddings.weight": table(len(old))}, folder / "model.safetensors")
    out = saved(folder, lambda editor: editor.prune(corpus))
    new = auto(out)
    kept = old.convert_tokens_to_ids(new.convert_ids_to_tokens(range(len(new))))
    assert len(new) < len(old)
    assert [kept[each] for each in new(f"{TEXT}<mask>")["input_ids"]] == old(f"{TEXT}<mask>")["input_ids"]
    np.testing.assert_array_equal(*load_file(out / "model.safetensors").values(), table(len(old))[kept])
    pieces = sentencepiece.SentencePieceProcessor(str(out / "sentencepiece.bpe.model"))
    assert [each + 1 for each in pieces.encode(TEXT)] == new(TEXT, add_special_tokens=False)["input_ids"]


def test_an_extension_keeps_every_old_id_and_starts_rows_from_their_pieces(tmp_path):
    folder = untied(tmp_path / "in")
    word = " किताब"
    text = write(tmp_path, {"hindi.txt": word * 9})

    def change(editor):
        editor.add_token("<late>")
        editor.extend(text, new_merges=30)

    out = saved(folder, change)
    old, new = auto(folder), auto(out)
    file = tokenizers.Tokenizer.from_file(str(out / "tokenizer.json"))
    assert old.get_vocab().items() | {("<late>", 320)} < new.get_vocab().items() == file.get_vocab().items()
    assert len(new(word)["input_ids"]) < len(old(word)["input_ids"])
    first = new(word)["input_ids"][0]
    pieces = old(new.decode([first]))["input_ids"]
    rows = load_file(out / "model.safetensors")[INPUT]
    np.testing.assert_allclose(rows[first], table()[pieces].mean(axis=0), atol=1e-6)
    assert len(rows) == len(new) == read(out / "config.json")["vocab_size"]
    assert problems(out) <= problems(folder)


def test_only_the_shards_with_tables_change_and_the_index_follows(tmp_path):
    folder = roberta_model(tmp_path / "in")
    save_bf16(folder / "a.safetensors", {"model.shared.weight": table(), "other": table(3)})
    save_file({"final_logits_bias": np.arange(320, dtype=np.float32)[None]}, folder / "b.safetensors")
    save_file({"layer": table(5)}, folder / "c.safetensors")
    shards = {"model.shared.weight": "a", "other": "a", "final_logits_bias": "b", "layer": "c"}
    weight_map = {name: f"{file}.safetensors" for name, file in shards.items()}
    patch(folder / "model.safetensors.index.json", metadata={"total_size": 1000}, weight_map=weight_map)
    out = saved(folder, lambda editor: editor.add_token("<new>"))
    assert contents(out)["c.safetensors"] == contents(folder)["c.safetensors"]
    assert load_file(out / "b.safetensors")["final_logits_bias"].tolist() == [[*range(320), 159.5]]
    assert safe_open(out / "a.safetensors", "np").get_slice("model.shared.weight").get_shape() == [321, 32]
    index = read(out / "model.safetensors.index.json")
    assert index == {"metadata": {"total_size": 1000 + 32 * 2 + 4}, "weight_map": weight_map}


def test_bf16_is_rounded_to_the_nearest_and_at_a_tie_to_even():
    step = 2**-7
    values = np.array([1 + step * share for share in (0.49, 0.5, 0.51, 1.5)], np.float32)
    kind = NUMBER_TYPES["BF16"]
    assert kind.decode(kind.encode(values)).tolist() == [1, 1, 1 + step, 1 + 2 * step]


@pytest.mark.parametrize("code", ["id-beyond-embedding", "untrained-token"])
def test_a_fix_mends_the_rows(tmp_path, code):
    rows = table(318 if code == "id-beyond-embedding" else 320)
    rows[2] *= code != "untrained-token"
    folder = untied(tmp_path / "in", len(rows), **{INPUT: rows})
    assert code in problems(folder)
    editor = inspector.edit(folder)
    editor.fix(code)
    assert code not in problems(editor.tokenizer)
    editor.save(tmp_path / "out")
    after = load_file(tmp_path / "out" / "model.safetensors")[INPUT]
    assert read(tmp_path / "out" / "config.json")["vocab_size"] == len(after) == 320
    assert np.abs(after).sum(axis=1).all()


def test_a_wrong_size_in_the_config_is_safely_mended(tmp_path):
    patch(untied(tmp_path) / "config.json", vocab_size=325)
    editor = inspector.edit(tmp_path)
    editor.fix()
    editor.save(tmp_path)
    assert read(tmp_path / "config.json")["vocab_size"] == 320


def test_undo_takes_the_rows_back_too(tmp_path):
    editor = inspector.edit(untied(tmp_path))
    editor.add_token("<new>")
    assert "model.safetensors, lm_head.weight, 320 rows → 321 rows, 1 of them started afresh" in map(
        str, editor.changes
    )
    assert inspector.embeddings(editor.tokenizer).shape == (321, 32)
    editor.undo()
    assert (editor.changes, inspector.embeddings(editor.tokenizer).shape) == ([], (320, 32))


def test_the_changes_of_a_pruning_are_counted_rather_than_listed(tmp_path):
    editor = inspector.edit(gpt2_model(tmp_path))
    editor.prune(vocab_size=257)
    (change,) = (each for each in editor.changes if each.file == "vocab.json")
    assert (change.old, change.new) == ("330 entries", "257 entries, with 73 differences")


def test_what_goes_stale_is_named_and_left_out(tmp_path, caplog):
    stale = {
        "pytorch_model.bin": "",
        "model.onnx": "",
        "adapter_model.safetensors": "",
        "adapter_config.json": {},
    }
    write(untied(tmp_path / "in"), stale | {"README.md": "kept"})
    out = saved(tmp_path / "in", lambda editor: editor.add_token("<new>"))
    assert not set(stale) & set(contents(out))
    assert "README.md" in contents(out)
    assert all(name in caplog.text for name in stale)
    assert "Train the embeddings" in caplog.text


def test_a_word_that_matches_inside_others_gets_a_warning(tmp_path, caplog):
    editor = inspector.edit(chat_model(tmp_path))
    editor.add_token("<marker>")
    assert not caplog.text
    editor.add_token("oken", special=False)
    assert "inside other words" in caplog.text


def test_without_weights_the_tokenizer_alone_is_changed(tmp_path, corpus, caplog):
    out = saved(chat_model(tmp_path / "in"), lambda editor: editor.prune(corpus, vocab_size=270))
    assert len(auto(out)) == 270
    assert [auto(out).decode(auto(out)(text)["input_ids"]) for text in TEXTS] == TEXTS
    assert "Only the tokenizer has changed" in caplog.text


def test_a_tensor_that_we_cannot_place_is_refused_by_name(tmp_path):
    editor = inspector.edit(untied(tmp_path, **{"medusa.weight": table().T.copy()}))
    with pytest.raises(InspectorError, match=r"medusa\.weight has a dimension"):
        editor.add_token("<new>")
    assert not editor.changes


def test_a_gguf_is_to_be_converted_again(tmp_path, corpus):
    editor = inspector.edit(gguf_model(tmp_path / "model.gguf"))
    for change in (
        lambda: editor.prune(corpus),
        lambda: editor.extend(corpus),
        lambda: editor.add_token("<a>"),
    ):
        with pytest.raises(InspectorError, match="convert it again"):
            change()


def test_new_weights_need_a_new_folder_with_room(tmp_path, monkeypatch):
    editor = inspector.edit(untied(tmp_path / "in"))
    editor.add_token("<new>")
    write(tmp_path / "full", {"a": ""})
    for target, reason in (("in", "never overwritten"), ("full", "not empty")):
        with pytest.raises(InspectorError, match=reason):
            editor.save(tmp_path / target)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(0, 0, 1000))
    with pytest.raises(InspectorError, match="Free some space"):
        editor.save(tmp_path / "out")


@pytest.mark.parametrize("is_cancelled", [True, False])
def test_a_cancel_or_a_full_disk_leaves_no_half_written_model(tmp_path, monkeypatch, is_cancelled):
    def refuse(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    begun = finish(history.begin(catalog.read(untied(tmp_path / "in"))))
    work = saving.carry_out(
        finish(saving.plan(finish(begun.edited([surgery.AddToken("<a>")])), tmp_path / "out"))
    )
    while next(work).done < 50_000:
        pass
    if is_cancelled:
        work.close()
    else:
        monkeypatch.setattr(outputs, "to_disk", refuse)
        with pytest.raises(InspectorError, match="No space"):
            finish(work)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
