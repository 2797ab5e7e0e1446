"""Random edits: undo restores the bytes, and after a save all the files agree."""

from contextlib import suppress

import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

import inspector
from inspector import InspectorError

from checkpoints import TEMPLATE, auto, chat_model, contents, read
from helpers import ids, write

TOKENS = st.sampled_from([0, 1, 2, 3, 320])
TEXTS = st.sampled_from(["<a>", "<b>", "[c]", "<é 🦉>"])
ROLES = ("bos", "eos", "pad", "unk")
EDITS = st.one_of(
    st.tuples(st.just("set_role"), st.tuples(st.sampled_from(ROLES), TOKENS | st.none()), st.just({})),
    st.tuples(st.sampled_from(["add_stop", "remove_stop", "remove_token"]), st.tuples(TOKENS), st.just({})),
    st.tuples(st.just("rename"), st.tuples(TOKENS, TEXTS), st.just({})),
    st.tuples(st.just("add_token"), st.tuples(TEXTS), st.just({})),
    st.tuples(st.just("set_padding_side"), st.tuples(st.sampled_from(["left", "right"])), st.just({})),
    st.tuples(
        st.just("set_template"), st.tuples(st.sampled_from([TEMPLATE + "x", "{{ messages }}"])), st.just({})
    ),
    st.tuples(
        st.just("set_automatic"), st.just(()), st.dictionaries(st.sampled_from(["bos", "eos"]), st.booleans())
    ),
    st.tuples(
        st.just("set_flags"),
        st.tuples(TOKENS),
        st.dictionaries(st.sampled_from(["lstrip", "rstrip", "single_word", "special"]), st.booleans()),
    ),
)


def applied(folder, edits):
    editor = inspector.edit(folder)
    for name, arguments, keywords in edits:
        with suppress(InspectorError):
            getattr(editor, name)(*arguments, **keywords)
    return editor


def model(factory):
    folder = chat_model(factory.mktemp("model"))
    write(folder, {"chat_template.jinja": TEMPLATE, "added_tokens.json": {}})
    return folder


@settings(max_examples=30)
@given(st.lists(EDITS, min_size=1, max_size=6))
def test_undo_restores_the_bytes_even_after_a_save(tmp_path_factory, edits):
    folder = model(tmp_path_factory)
    before = contents(folder)
    editor = applied(folder, edits)
    editor.save(folder)
    saved = contents(folder)
    for _ in edits:
        editor.undo()
    editor.save(folder)
    assert contents(folder) == before
    for _ in edits:
        editor.redo()
    editor.save(folder)
    assert contents(folder) == saved


@settings(max_examples=60)
@given(st.lists(EDITS, min_size=1, max_size=6), st.booleans())
def test_after_a_save_all_the_files_agree(tmp_path_factory, edits, in_place):
    folder = model(tmp_path_factory)
    editor = applied(folder, edits)
    target = folder if in_place else tmp_path_factory.mktemp("copy")
    editor.save(target)
    theirs = auto(target)
    file = tokenizers.Tokenizer.from_file(str(target / "tokenizer.json"))
    assert theirs.get_vocab() == file.get_vocab()
    assert read(target / "vocab.json") == file.get_vocab(with_added_tokens=False)
    text = " a ".join(token.content for token in file.get_added_tokens_decoder().values())
    assert theirs(text)["input_ids"] == file.encode(text).ids == ids(editor.tokenizer, text, add_special=True)
    for role in ROLES:
        named = [
            read(target / name).get(f"{role}_token")
            for name in ("tokenizer_config.json", "special_tokens_map.json")
        ]
        assert named[0] == named[1]
    for name in ("config.json", "generation_config.json"):
        config = read(target / name)
        assert (config["bos_token_id"], config["pad_token_id"]) == (theirs.bos_token_id, theirs.pad_token_id)
    assert (
        read(target / "config.json")["eos_token_id"]
        == read(target / "generation_config.json")["eos_token_id"]
    )
    assert read(target / "tokenizer_config.json")["chat_template"] == theirs.chat_template
    assert "files-disagree" not in [finding.code for finding in inspector.check(target)]
