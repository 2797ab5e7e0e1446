"""Rows as people paste them: JSON, or what Python, numpy and PyTorch print. Nothing in them is run."""

import ast
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from inspector.analysis.id_lists import IGNORED_LABEL
from inspector.display import quoted
from inspector.errors import InspectorError

NAME = "The pasted text"
_JSON_WORDS = {"null": None, "true": True, "false": False}
_BARE_NUMBERS = re.compile(r"[-\d\s,\[\]]+")
_SPACED_NUMBERS = re.compile(r"(?<=[\d\]])\s+(?=[-\d\[])")  # numpy prints no commas
_NAMED_LINE = re.compile(r"(?m)^\s*(input_ids|labels|attention_mask)\s*[:=]")


def _value(node: ast.expr) -> Any:
    """Like `ast.literal_eval`, but a call such as `tensor([1], device='cuda:0')` stands for its first argument."""
    if isinstance(node, ast.Call) and node.args:
        return _value(node.args[0])
    if isinstance(node, ast.List | ast.Tuple):
        return [_value(item) for item in node.elts]
    if isinstance(node, ast.Dict):
        return {
            str(_value(key)): _value(item) for key, item in zip(node.keys, node.values, strict=True) if key
        }
    if isinstance(node, ast.Name) and node.id in _JSON_WORDS:
        return _JSON_WORDS[node.id]
    value = ast.literal_eval(node)
    if value is Ellipsis:
        raise InspectorError(
            f"{NAME} has ... where numbers were left out. Print all of them, with .tolist() for one."
        )
    return value


def _printed(text: str) -> list[Any]:
    """Return each of the values that were printed one after another."""
    if _BARE_NUMBERS.fullmatch(text):
        with suppress(ValueError):
            return [json.loads(line) for line in text.splitlines() if line.strip()[:1] == "["] or _listed(
                text
            )
        return _listed(text)
    return [_value(statement.value) for statement in ast.parse(text).body]  # type: ignore[attr-defined]


def _listed(text: str) -> list[Any]:
    return [_value(ast.parse(_SPACED_NUMBERS.sub(",", f"[{text}]"), mode="eval").body)]


def _named(text: str) -> list[Any]:
    """Read lines such as `labels: tensor([...])`."""
    before, *parts = _NAMED_LINE.split(text)
    if before.strip() or not parts:
        raise ValueError
    return [{name: _printed(value.strip())[0] for name, value in zip(parts[::2], parts[1::2], strict=True)}]


def _json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def _is_batch(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, list) for item in value)


def _unbatched(value: Any) -> list[Any]:
    if isinstance(value, dict):
        batch: Any = value.get("input_ids", value.get("labels"))
        if not _is_batch(batch):
            return [value]
        columns = {name: each for name, each in value.items() if _is_batch(each)}
        if any(len(each) != len(batch) for each in columns.values()):
            raise InspectorError(f"{NAME} has more rows in one field than in another. Paste one whole batch.")
        return [{name: each[index] for name, each in columns.items()} for index in range(len(batch))]
    if not isinstance(value, list) or not value:
        return [value]
    if isinstance(value[0], int):
        return [{"labels" if IGNORED_LABEL in value else "input_ids": value}]
    if isinstance(value[0], dict) and value[0].keys() & {"role", "from"}:
        return [{"messages": value}]
    return [row for item in value for row in _unbatched(item)]


def rows_in(text: str) -> list[Any]:
    """Return the rows. A batch gives several, and a bare list that has -100 is taken for labels.

    >>> rows_in("{'input_ids': tensor([[5, 6]], device='cuda:0'), 'labels': tensor([[-100, 6]])}")
    [{'input_ids': [5, 6], 'labels': [-100, 6]}]
    """
    text = text.removeprefix("\ufeff").strip()
    readers: tuple[Callable[[str], list[Any]], ...] = (
        lambda whole: [json.loads(whole)] if whole[:1] in "[{" else _listed(whole),
        _json_lines,
        _named,
        _printed,
    )
    if "..." in text and _BARE_NUMBERS.fullmatch(text.replace("...", "")):
        _value(ast.Constant(...))
    for read in readers:
        with suppress(ValueError, TypeError, SyntaxError, AttributeError, RecursionError, MemoryError):
            return [row for value in read(text) for row in _unbatched(value)]
    raise InspectorError(
        f"{NAME}, {quoted(text)}, is not JSON, nor what Python prints. "
        "Paste a row like {'input_ids': [1, 2], 'labels': [-100, 2]}."
    )
