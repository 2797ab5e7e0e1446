"""What llama.cpp makes of tokens by their names: where generation stops, and which are control tokens."""

import tomllib
from dataclasses import replace
from functools import cache
from typing import Any

from inspector import paths
from inspector.engine.stages.added_tokens import AddedToken
from inspector.formats.fields import Fields
from inspector.formats.gguf import bpe
from inspector.formats.sentencepiece.scored_pieces import PieceType, ScoredPieces

# The roles besides EOS at which generation stops, by their words in the header's keys.
_STOPPING_ROLES = {
    "eot": "end-of-turn",
    "eom": "end-of-message",
    "fim_pad": "fill-in-the-middle padding",
    "fim_rep": "fill-in-the-middle repository",
    "fim_sep": "fill-in-the-middle separator",
}
_OLDER_KEYS = {"fim_pre": "prefix", "fim_suf": "suffix", "fim_mid": "middle"}
_USUAL_BPE_EOS = 11  # It is Falcon's, and llama.cpp takes it for any BPE file that names none.
_BY_NAME = "llama.cpp knows it by name"


@cache
def _known() -> dict[str, Any]:
    return tomllib.loads((paths.resources() / "gguf-tokens.toml").read_text("utf-8"))


class NamedTokens:
    """A vocabulary's stops and token types, after the steps that llama.cpp takes when it loads one."""

    def __init__(self, fields: Fields, pieces: ScoredPieces, eos: int | None) -> None:
        self._fields = fields
        self._pieces = pieces
        self._ids = {text: token_id for token_id, text in enumerate(pieces.texts)}
        self._types = list(pieces.types)
        self.stop_reasons: dict[int, str] = {}  # by ID
        self._take_eos(eos)
        self._take_roles()
        self._take_names()
        self._make_exceptions()

    def _ids_of(self, names: list[str]) -> list[int]:
        return [self._ids[name] for name in names if name in self._ids]

    def _id_in_header(self, role: str) -> int | None:
        ids = (self._fields.get(f"{key}_token_id", int, -1) for key in (role, _OLDER_KEYS.get(role, role)))
        return next((token_id for token_id in ids if 0 <= token_id < len(self._types)), None)

    def _take_eos(self, eos: int | None) -> None:
        if eos is not None:
            self.stop_reasons[eos] = "it is the EOS token"
        elif self._fields.get("model", str) in ("gpt2", "whitespace") and len(self._types) > _USUAL_BPE_EOS:
            self.stop_reasons[_USUAL_BPE_EOS] = "llama.cpp takes this ID as EOS where a file names none"

    def _take_roles(self) -> None:
        for role, names in _known()["roles"].items():
            token_id = self._id_in_header(role)
            if token_id is not None:
                if role in _STOPPING_ROLES:
                    self.stop_reasons.setdefault(token_id, f"it is the file's {_STOPPING_ROLES[role]} token")
            elif candidates := self._ids_of(names):
                # Of several, llama.cpp takes whichever its hash table gives first.
                self._types[candidates[0]] = PieceType.CONTROL
                if role in _STOPPING_ROLES:
                    self.stop_reasons.setdefault(candidates[0], _BY_NAME)

    def _take_names(self) -> None:
        for_split = _known()["stops_by_split"].get(bpe.split_name(self._fields), [])
        for token_id in self._ids_of([*_known()["stops"], *for_split]):
            self._types[token_id] = PieceType.CONTROL
            self.stop_reasons.setdefault(token_id, _BY_NAME)
        for token_id in self._ids_of(_known()["user_defined"]):
            self._types[token_id] = PieceType.USER_DEFINED

    def _make_exceptions(self) -> None:
        stops = {self._pieces.texts[token_id] for token_id in self.stop_reasons}
        for exception in _known()["exceptions"]:
            by_stops = any(stops.issuperset(names) for names in exception["beside_stops"])
            by_tokens = any(self._ids.keys() >= set(names) for names in exception["beside_tokens"])
            if exception["token"] in stops and (by_stops or by_tokens):
                token_id = self._ids[exception["token"]]
                self.stop_reasons.pop(token_id, None)
                self._types[token_id] = PieceType[exception["type"]]

    def added_tokens(self, model_name: str, architecture: str) -> tuple[AddedToken, ...]:
        """Return the tokens that are matched in text. The header has no flags, so they too go by names."""
        pieces = replace(self._pieces, types=self._types)
        added = (
            *pieces.added(PieceType.CONTROL, special=True),
            *pieces.added(PieceType.UNKNOWN, special=True),
            *pieces.added(PieceType.USER_DEFINED, special=False),
        )
        model_name = model_name.lower()
        if self._mask_strips_left(architecture):
            return tuple(replace(token, lstrip=token.text == "<mask>") for token in added)
        if "phi-3" in model_name or "phi3" in model_name:
            unstripped = ("<unk>", "<s>", "<|endoftext|>")
            return tuple(replace(token, rstrip=token.text not in unstripped) for token in added)
        if "modern-bert" in model_name:
            return tuple(replace(token, lstrip=token.text == "[MASK]") for token in added)
        return added

    def _mask_strips_left(self, architecture: str) -> bool:
        known = _known()["mask_strips_left"]
        split = self._fields.get("pre", str, "")
        by_split = any(name in split for name in known["splits"])
        return by_split or any(name in architecture for name in known["architectures"])
