"""The tensors of a GGUF, which may be split into several files."""

import re
from pathlib import Path

from inspector.errors import InspectorError
from inspector.formats.gguf.header import read_header
from inspector.weights.tensor import Tensor

_PART = re.compile(r"(.+)-\d{5}-of-(\d{5})(\.gguf)", re.IGNORECASE)
# ggml's types, in the order of their numbers. A dash is a number that is no longer used.
_TYPE_NAMES = (
    *("F32", "F16", "Q4_0", "Q4_1", "-", "-", "Q5_0", "Q5_1", "Q8_0", "Q8_1"),
    *("Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "Q8_K", "IQ2_XXS", "IQ2_XS", "IQ3_XXS", "IQ1_S"),
    *("IQ4_NL", "IQ3_S", "IQ2_S", "IQ4_XS", "I8", "I16", "I32", "I64", "F64", "IQ1_M"),
    *("BF16", "-", "-", "-", "TQ1_0", "TQ2_0", "-", "-", "-", "MXFP4", "NVFP4", "Q1_0"),
)


def type_name(number: int) -> str:
    name = _TYPE_NAMES[number] if number < len(_TYPE_NAMES) else "-"
    return f"type {number}" if name == "-" else name


def parts_of(path: Path) -> list[Path]:
    """Return all the files of the model that this is one part of, or the only one."""
    match = _PART.fullmatch(path.name)
    if match is None:
        return [path]
    stem, count, ending = match.groups()
    return [path.with_name(f"{stem}-{number:05}-of-{count}{ending}") for number in range(1, int(count) + 1)]


def tensors_in(path: Path) -> dict[str, Tensor]:
    tensors = {}
    for part in parts_of(path):
        if not part.is_file():
            raise InspectorError(f"{part.name} is missing. Put every part of the model into {part.parent}.")
        header, _ = read_header(part)
        for name, entry in header.tensors.items():
            kind = type_name(entry.type)
            tensors[name] = Tensor(
                name=name,
                path=part,
                start=header.padded(header.end) + entry.offset,
                shape=entry.shape,
                type_name=kind if header.order == "<" else f"big-endian {kind}",
            )
    return tensors
