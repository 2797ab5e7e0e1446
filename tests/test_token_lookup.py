import numpy as np
import pytest
from tokenizers import AddedToken, Tokenizer, models, normalizers

import inspector
from inspector import InspectorError

from helpers import byte_vocabulary, rank_file, write, write_gguf

MODELS = {
    "bpe": lambda: models.BPE({"a": 0, "Ġ": 1, "Ġa": 2}, [("Ġ", "a")]),
    "wordpiece": lambda: models.WordPiece({"[UNK]": 0, "a": 1, "##a": 2}, unk_token="[UNK]"),
    "unigram with a repeated piece": lambda: models.Unigram(
        [("<unk>", 0), ("a", -1), ("b", -2), ("b", -3)], 0
    ),
}


@pytest.mark.parametrize("model", MODELS)
def test_both_equal_the_reference(tmp_path, model):
    reference = Tokenizer(MODELS[model]())
    reference.normalizer = normalizers.Lowercase()
    reference.add_special_tokens(["<|End|>", "a"])
    reference.add_tokens([AddedToken("two words", lstrip=True), AddedToken("é\n")])
    reference.save(str(tmp_path / "tokenizer.json"))
    reference = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    tokenizer = inspector.load(tmp_path)
    for token_id in range(12):
        assert tokenizer.id_to_token(token_id) == reference.id_to_token(token_id)
    for token in [*reference.get_vocab(), "", " a", "<|end|>", "Two Words"]:
        assert tokenizer.token_to_id(token) == reference.token_to_id(token)


def test_a_normalized_added_token_keeps_its_spelling(tmp_path):
    """The reference gives "new" here, which its own `token_to_id` does not know."""
    reference = Tokenizer(MODELS["bpe"]())
    reference.normalizer = normalizers.Lowercase()
    reference.add_tokens(["New"])
    reference.save(str(tmp_path / "tokenizer.json"))
    assert inspector.load(tmp_path).id_to_token(reference.token_to_id("New")) == "New"


def test_a_rank_files_bytes_are_spelled_as_in_gpt2(tmp_path):
    write(tmp_path, {"a.tiktoken": rank_file(b" a")})
    tokenizer = inspector.load(tmp_path / "a.tiktoken", preset="gpt2")
    assert tokenizer.id_to_token(256) == "Ġa"
    assert tokenizer.token_to_id("Ġa") == 256
    assert [tokenizer.token_to_id(tokenizer.id_to_token(each)) for each in range(257)] == list(range(257))


def test_a_gguf_gives_its_own_list(tmp_path):
    tokens = [*byte_vocabulary(), "Ġa"]
    write_gguf(tmp_path / "a.gguf", "gpt2", tokens, token_merges=["Ġ a"])
    tokenizer = inspector.load(tmp_path / "a.gguf")
    assert [tokenizer.id_to_token(each) for each in range(258)] == [*tokens, None]


def test_any_integer_is_an_id(starter):
    for token_id in (-1, np.int8(-1), 2**32, 10**30, np.uint64(2**64 - 1)):
        assert starter.id_to_token(token_id) is None
    assert starter.id_to_token(starter.encode(" the").ids[0]) == "Ġthe"
    assert type(starter.token_to_id(np.str_("Ġthe"))) is int


def test_other_types_are_refused(starter):
    with pytest.raises(InspectorError, match="must be an integer, and this one is float"):
        starter.id_to_token(1.5)
    with pytest.raises(InspectorError, match="must be str, and this one is bytes"):
        starter.token_to_id(b"the")
