"""The shapes that trainers take a row in, and what each gives to tokenize: one side, or a chosen and a rejected."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np

from inspector.analysis.id_lists import IGNORED_LABEL
from inspector.chat.conversations import Conversation, by_lower_key, conversation_of, unpacked
from inspector.display import listed, quoted
from inspector.engine.arrays import Indices, Mask
from inspector.errors import InspectorError

# What a column can be used as. Each is also the name under which it is found without being told.
FIELDS = (
    *("messages", "tools", "system"),
    *("instruction", "input", "output", "history"),
    *("prompt", "completion", "chosen", "rejected", "text"),
    *("input_ids", "labels", "attention_mask"),
)
_MESSAGE_KEYS = ("messages", "conversations", "conversation")
# The columns that decide a row's shape. Once the user names one, the shape goes by what is named.
_DECIDING = ("input_ids", "chosen", "rejected", *_MESSAGE_KEYS, "instruction", "prompt", "text")
_TRL_MASKS = ("completion_mask", "assistant_masks")


class Completion(NamedTuple):
    """Plain text, which goes through no template. The loss covers what follows the prompt."""

    prompt: str
    completion: str


class Tokenized(NamedTuple):
    """The user's own IDs."""

    ids: Indices
    labels: Indices | None = None
    attended: Mask | None = None
    only_labels: bool = False  # There were no IDs, so `ids` has -100 wherever the labels have.


Side = Conversation | Completion | Tokenized


class Example(NamedTuple):
    """A row as a trainer understands it."""

    shape: str  # its name, for people
    sides: tuple[Side, ...]


def check_fields(fields: Mapping[str, str]) -> None:
    for name, column in fields.items():
        if name not in FIELDS:
            raise InspectorError(
                f"A column cannot be used as {quoted(str(name))}. Put its use first and its name second, "
                f"as in prompt=question. The uses are {', '.join(FIELDS)}."
            )
        if not isinstance(column, str):
            raise InspectorError(f"Give the name of the column that holds {name}, as text.")


def example_of(row: Any, where: str, fields: Mapping[str, str]) -> Example:
    """Read a parsed row. `fields` gives the column for each use that has no column of its own name."""
    if isinstance(row, str):
        row = {"text": row}
    elif isinstance(row, np.ndarray) or (isinstance(row, list) and row and isinstance(row[0], int)):
        row = {"input_ids": row}
    elif isinstance(row, list):
        row = {"messages": row}
    elif not isinstance(row, dict):
        raise InspectorError(f"{where} is {quoted(str(row))}, which is no row. Mend or remove it.")
    # A table gives every row all the columns, with null in those that it does not use.
    columns = {name: value for name, value in by_lower_key(row).items() if value is not None}
    if fields:
        columns = _mapped(columns, row, fields, where)
    for keys, read in _READERS:
        if not columns.keys().isdisjoint(keys):
            return read(columns, where)
    raise InspectorError(
        f"{where} has {listed([quoted(str(name)) for name in row]) or 'no columns'}, which is no shape that "
        "trainers know. Say which column holds what, as in prompt=question and completion=answer."
    )


def _mapped(
    columns: dict[str, Any], row: dict[str, Any], fields: Mapping[str, str], where: str
) -> dict[str, Any]:
    named = {}
    for name, column in fields.items():
        if column not in row and column.strip().lower() not in by_lower_key(row):
            raise InspectorError(
                f"{where} has no column {quoted(column)}. Choose one of {listed([str(each) for each in row])}."
            )
        named[name] = row.get(column, columns.get(column.strip().lower()))
    dropped = {column.strip().lower() for column in fields.values()}
    if "text" in fields or "completion" in fields or "output" in fields:
        dropped |= {"chosen", "rejected", *_MESSAGE_KEYS}
    if "text" in fields or "prompt" in fields:
        dropped |= {"instruction", "prompt"}
    if "messages" in fields:
        dropped |= {"chosen", "rejected"}
    if "input_ids" not in fields and not fields.keys().isdisjoint(_DECIDING):
        dropped |= {"input_ids"}
    kept = {name: value for name, value in columns.items() if name not in dropped}
    return kept | {name: value for name, value in named.items() if value is not None}


def _text(columns: dict[str, Any], name: str, where: str) -> str:
    value = columns.get(name, "")
    if not isinstance(value, str):
        raise InspectorError(
            f'{where}: "{name}" is {quoted(str(value))}, which is not text. Make it a string.'
        )
    return value


def _messages_in(value: Any) -> list[Any] | None:
    """Return the messages that a column holds, perhaps as JSON text. Other text is not taken for any."""
    if isinstance(value, str):
        value = unpacked(value) if value.lstrip().startswith("[") else None
        if not (isinstance(value, list) and value and isinstance(value[0], dict)):
            return None
        return value if by_lower_key(value[0]).keys() & {"role", "from"} else None
    if isinstance(value, dict):
        return [value]
    return value if isinstance(value, list) else None


def _conversation(columns: dict[str, Any], entries: list[Any], where: str, context: int = 0) -> Conversation:
    """The first `context` entries are only the prompt, so the replies among them are not trained."""
    conversation = conversation_of(columns | {"messages": entries}, where)
    shift = len(conversation.messages) - len(entries)  # A system message may have been put in front.
    untrained = frozenset(
        index + shift
        for index, entry in enumerate(entries)
        if index < context or entry.get("weight") in (0, "0")
    )
    if not untrained and not conversation.add_generation_prompt:
        return conversation
    return replace(conversation, untrained=untrained, add_generation_prompt=False)


def _own_messages(columns: dict[str, Any], where: str) -> list[Any]:
    key = next(key for key in _MESSAGE_KEYS if key in columns)
    entries = unpacked(columns[key])
    if not isinstance(entries, list) or not entries:
        raise InspectorError(f'{where} has no messages in "{key}". Give a list of them, or remove the row.')
    return entries


def _messages(columns: dict[str, Any], where: str) -> Example:
    entries = _own_messages(columns, where)
    conversation = _conversation(columns, entries, where)
    is_sharegpt = "role" not in entries[0] and "from" in by_lower_key(entries[0])
    return Example("ShareGPT" if is_sharegpt else "messages", (conversation,))


def _user(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}


def _assistant(text: str) -> dict[str, str]:
    return {"role": "assistant", "content": text}


def _alpaca_prompt(columns: dict[str, Any], where: str) -> list[Any]:
    """As LLaMA-Factory builds it: the history, then the instruction and the input with a newline between."""
    history = unpacked(columns.get("history")) or []
    if not isinstance(history, list) or any(not isinstance(each, list) or len(each) != 2 for each in history):
        raise InspectorError(f'{where}: "history" must be a list of pairs, like [["question", "reply"]].')
    earlier = [turn for question, reply in history for turn in (_user(question), _assistant(reply))]
    parts = [_text(columns, "instruction", where), _text(columns, "input", where)]
    return [*earlier, _user("\n".join(filter(None, parts)))]


def _alpaca(columns: dict[str, Any], where: str) -> Example:
    if "output" not in columns:
        raise InspectorError(
            f'{where} has an instruction, but no "output". Say which column holds it, as in output=response.'
        )
    entries = [*_alpaca_prompt(columns, where), _assistant(_text(columns, "output", where))]
    return Example("Alpaca", (_conversation(columns, entries, where),))


def _reply_in(columns: dict[str, Any], name: str, where: str) -> list[Any]:
    messages = _messages_in(columns[name])
    return [_assistant(_text(columns, name, where))] if messages is None else messages


def _prompt_and_completion(columns: dict[str, Any], where: str) -> Example:
    prompt = _messages_in(columns["prompt"])
    if "completion" not in columns:
        raise InspectorError(
            f'{where} has a prompt, but no "completion". Say which column holds it, as in completion=response.'
        )
    if prompt is None and _messages_in(columns["completion"]) is None:
        side = Completion(_text(columns, "prompt", where), _text(columns, "completion", where))
        return Example("prompt and completion, as text", (side,))
    if prompt is None:
        prompt = [_user(_text(columns, "prompt", where))]
    entries = prompt + _reply_in(columns, "completion", where)
    return Example("prompt and completion", (_conversation(columns, entries, where, context=len(prompt)),))


def _pair_of_texts(columns: dict[str, Any], where: str) -> Example:
    texts = [_text(columns, "chosen", where), _text(columns, "rejected", where)]
    prompt = _text(columns, "prompt", where)
    if "prompt" not in columns:
        # As TRL finds it: what the two begin with, less a space at its end.
        prompt = commonprefix(texts).removesuffix(" ")
        texts = [text[len(prompt) :] for text in texts]
    return Example("preference pairs, as text", tuple(Completion(prompt, text) for text in texts))


def _pair(columns: dict[str, Any], where: str) -> Example:
    for name in ("chosen", "rejected"):
        if name not in columns:
            raise InspectorError(f'{where} has only one side of a pair. Give it "{name}" too.')
    replies = [_reply_in(columns, name, where) for name in ("chosen", "rejected")]
    prompt = _messages_in(columns.get("prompt"))
    shape = "preference pairs"
    if all(len(reply) > 1 and _role(reply[0]) in ("system", "user", "human") for reply in replies):
        # Each side is a whole conversation. Any other column only repeats how they begin.
        shared = _shared_beginning(*replies)
        prompt = replies[0][:shared]
        replies = [reply[shared:] for reply in replies]
    elif prompt is not None:
        pass
    elif not columns.keys().isdisjoint(_MESSAGE_KEYS):
        prompt = _own_messages(columns, where)
        shape = "ShareGPT preference pairs"
    elif "instruction" in columns:
        prompt = _alpaca_prompt(columns, where)
        shape = "Alpaca preference pairs"
    elif _messages_in(columns["chosen"]) is None:
        return _pair_of_texts(columns, where)
    else:
        prompt = [_user(_text(columns, "prompt", where))] if "prompt" in columns else []
    sides = (_conversation(columns, prompt + reply, where, context=len(prompt)) for reply in replies)
    return Example(shape, tuple(sides))


def _role(entry: Any) -> Any:
    return entry.get("role", entry.get("from")) if isinstance(entry, dict) else None


def _shared_beginning(chosen: list[Any], rejected: list[Any]) -> int:
    """Count the messages that both begin with. Each keeps at least its last one."""
    most = min(len(chosen), len(rejected)) - 1
    return next((index for index in range(most) if chosen[index] != rejected[index]), most)


def _plain_text(columns: dict[str, Any], where: str) -> Example:
    return Example("plain text", (Completion("", _text(columns, "text", where)),))


def _numbers(columns: dict[str, Any], name: str, where: str, length: int | None = None) -> Indices:
    try:
        numbers = np.asarray(unpacked(columns[name]))
    except ValueError:  # lists of unequal length
        numbers = np.asarray(None)
    if numbers.ndim == 2 and len(numbers) == 1:  # a batch of one, as `return_tensors` gives it
        numbers = numbers[0]
    if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "iub"):
        raise InspectorError(f'{where}: "{name}" must be one list of whole numbers.')
    if length is not None and len(numbers) != length:
        raise InspectorError(
            f'{where} has {length:,} IDs, but {len(numbers):,} in "{name}". Truncate and pad them alike.'
        )
    return numbers.astype(np.int64)


def _tokenized(columns: dict[str, Any], where: str) -> Example:
    ids = _numbers(columns, "input_ids" if "input_ids" in columns else "labels", where)
    labels = attended = None
    if "attention_mask" in columns:
        attended = _numbers(columns, "attention_mask", where, len(ids)) != 0
    if "labels" in columns:
        labels = _numbers(columns, "labels", where, len(ids))
    elif masks := [_numbers(columns, name, where, len(ids)) for name in _TRL_MASKS if name in columns]:
        labels = np.where(np.all(masks, axis=0), ids, IGNORED_LABEL)
    return Example("tokenized", (Tokenized(ids, labels, attended, only_labels="input_ids" not in columns),))


# The first of these that a row has a column for reads it.
_READERS: tuple[tuple[tuple[str, ...], Callable[[dict[str, Any], str], Example]], ...] = (
    (("input_ids",), _tokenized),
    (("chosen", "rejected"), _pair),
    (_MESSAGE_KEYS, _messages),
    (("instruction",), _alpaca),
    (("prompt",), _prompt_and_completion),
    (("text",), _plain_text),
    (("labels",), _tokenized),
)
