"""Mistral's tekken.json: ranks as tiktoken has them, after a block of special tokens."""

import binascii
from dataclasses import replace

from inspector.engine.stages.added_tokens import AddedToken
from inspector.engine.stages.post_processors import PostProcessor
from inspector.formats import regex_syntax
from inspector.formats.base import Hints, TokenizerFile
from inspector.formats.fields import Fields
from inspector.formats.source import Folder, Source
from inspector.formats.tiktoken import ranks
from inspector.formats.token_lists import check_size

# Files before version 7 list no special tokens, and mean these.
_IMPLIED = """
<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] [IMG]
<pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]
"""
_ROLES = {"unk": "<unk>", "bos": "<s>", "eos": "</s>", "pad": "<pad>"}


def looks_like(source: Source) -> bool:
    return source.is_json and isinstance(source.json.get("vocab"), list) and "config" in source.json


def read(source: Source, _folder: Folder, _hints: Hints) -> TokenizerFile:
    root = Fields(source.json, source.name)
    config = Fields.of(root.values["config"], f"{source.name}, config")
    size = config.get("default_vocab_size", int)
    specials = config.get("default_num_special_tokens", int)
    check_size(size, source.name)
    if not 0 <= specials < size:
        raise config.error(f"{specials:,} special tokens do not fit a vocabulary of {size:,}")
    tokens = {}
    for number, entry in enumerate(root.get("vocab", list)[: size - specials]):
        try:
            tokens[binascii.a2b_base64(entry["token_bytes"], strict_mode=True)] = entry["rank"] + specials
        except (TypeError, KeyError, ValueError):
            raise root.error(f'vocab[{number}] needs a "rank" and Base64 "token_bytes"') from None
    listed = {
        entry.get("rank", int): entry.get("token_str", str) for entry in root.children("special_tokens")
    }
    names = listed or dict(enumerate(_IMPLIED.split()))
    added = {names.get(token_id, f"<SPECIAL_{token_id}>"): token_id for token_id in range(specials)}
    definition = replace(
        ranks.from_ranks(tokens, source),
        added_tokens=tuple(AddedToken(text, token_id) for text, token_id in added.items()),
        pre_tokenizers=(ranks.matches_only(regex_syntax.from_tiktoken(config.get("pattern", str))),),
        post_processor=PostProcessor.around([added.get("<s>")], []),
    )
    roles = {role: text for role, text in _ROLES.items() if text in added}
    file = TokenizerFile(definition, (source,), roles=roles)
    if listed:
        return file
    return file.assuming("names", "The file names no special tokens, so Mistral's usual names are assumed.")
