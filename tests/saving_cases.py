"""What any way of saving must do. The command, the API and the window each run these.

A case is given an empty folder and `save(source, target, format)`, which returns all that the user was told.
"""

import stat
from functools import partial

import inspector

from checkpoints import (
    MODELS,
    as_transformers_sees,
    auto,
    backed_up,
    chat_model,
    contents,
    gpt2_model,
    patch,
    read,
)
from helpers import ids, write


def transformers_sees_no_change(make, folder, save):
    save(make(folder / "in"), folder / "out", None)
    assert as_transformers_sees(folder / "out") == as_transformers_sees(folder / "in")


def every_small_file_travels_and_the_weights_do_not(folder, save):
    source = chat_model(folder / "in", padding_side="left", house_key={"kept": [1, 2]})
    write(source, {"README.md": "Mine.", "1_Pooling/config.json": {"mean": True}})
    expected = contents(source)
    write(source, {"model.safetensors": b"\0" * 9, "checkpoint-5/model.safetensors": b"\0"})
    told = save(source, folder / "out", None)
    assert contents(folder / "out") == expected
    assert "weights are not copied: model.safetensors" in told
    assert "checkpoint-5/" in told


def in_place_without_a_change_changes_nothing(folder, save):
    before = contents(chat_model(folder))
    save(folder, folder, None)
    assert contents(folder) == before
    assert not (folder / ".token-inspector").exists()


def over_another_model(format, folder, save):
    target = chat_model(folder / "chat")
    write(target, {"model.safetensors": b"\0" * 9, "chat_template.jinja": "old"})
    before = contents(target)
    source = gpt2_model(folder / "gpt2")
    told = save(source, target, format)

    text = "the keeper<|im_start|>"
    assert ids(inspector.load(target), text) == ids(inspector.load(source), text)
    assert as_transformers_sees(target) == as_transformers_sees(source)
    after = contents(target)
    own = ("config.json", "generation_config.json", "model.safetensors")
    assert [after[name] for name in own] == [before[name] for name in own]
    assert backed_up(target) == {name: data for name, data in before.items() if after.get(name) != data}
    assert "vocab_size is 320, and the tokenizer needs 330 rows" in told
    assert "backup-" in told


def what_a_format_cannot_hold_is_listed(folder, save):
    source = gpt2_model(folder / "in")
    patch(source / "tokenizer.json", truncation={"max_length": 4, "strategy": "LongestFirst", "stride": 0})
    patch(source / "tokenizer_config.json", chat_template="{{ messages }}")
    told = save(source, folder / "out", "tiktoken")
    assert "the chat template" in told
    assert "the stored truncation" in told


def modes_and_links_survive(folder, save):
    target = chat_model(folder / "chat")
    (target / "tokenizer.json").chmod(0o640)
    shared = (target / "tokenizer_config.json").rename(folder / "shared.json")
    (target / "tokenizer_config.json").symlink_to("../shared.json")
    save(gpt2_model(folder / "gpt2"), target, None)
    assert stat.S_IMODE((target / "tokenizer.json").stat().st_mode) == 0o640
    assert str((target / "tokenizer_config.json").readlink()) == "../shared.json"
    assert read(shared)["model_max_length"] == 512


def a_link_into_a_hub_cache_is_not_written_through(folder, save):
    blobs = chat_model(folder / "models--o--m" / "blobs")
    before = contents(blobs)
    target = folder / "mine"
    target.mkdir()
    for name in before:
        (target / name).symlink_to(blobs / name)
    save(gpt2_model(folder / "gpt2"), target, None)
    assert contents(blobs) == before
    assert len(auto(target)) == 330


CASES = {
    **{
        f"transformers sees no change in {name}": partial(transformers_sees_no_change, make)
        for name, make in MODELS.items()
    },
    **{
        f"over another model as {format}": partial(over_another_model, format)
        for format in (None, "tokenizer-json", "vocab-merges")
    },
    **{
        case.__name__.replace("_", " "): case
        for case in (
            every_small_file_travels_and_the_weights_do_not,
            in_place_without_a_change_changes_nothing,
            what_a_format_cannot_hold_is_listed,
            modes_and_links_survive,
            a_link_into_a_hub_cache_is_not_written_through,
        )
    },
}
