"""Jinja as `transformers` sets it up, with limits, and with tracked strings passed through."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from datetime import datetime
from functools import lru_cache, wraps
from traceback import walk_tb
from types import GeneratorType
from typing import Any, ClassVar, cast

import jinja2
from jinja2 import nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from inspector import limits
from inspector.chat import tracked
from inspector.chat.render_limits import Exceeded, RenderLimits
from inspector.chat.tracked import GENERATED, Mark, marks_of
from inspector.display import shortened
from inspector.engine.definition import ChatTemplate
from inspector.engine.text import to_bytes
from inspector.errors import InspectorError

_render_limits: ContextVar[RenderLimits] = ContextVar("render_limits")
_CUTTING = {"strip", "lstrip", "rstrip", "trim", "removeprefix", "removesuffix", "safe", "string"}
_CUTTING |= {"split", "rsplit", "splitlines", "partition", "rpartition"}


class TemplateProblem(InspectorError):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class _Refusal(Exception):
    pass


def _refuse(message: object) -> None:
    raise _Refusal(message)


def _to_json(
    value: Any,
    ensure_ascii: bool = False,
    indent: Any = None,
    separators: Any = None,
    sort_keys: bool = False,
) -> str:
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


class _Namespace(Namespace):
    def __repr__(self) -> str:
        return "<Namespace>"  # Its contents can grow after it was weighed.


class _Generation(Extension):
    tags: ClassVar[set[str]] = {"generation"}  # type: ignore[misc]

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_generated"), [], [], body).set_lineno(line)

    def _generated(self, caller: Callable[[], str]) -> str:
        text = caller()
        return tracked.marked(text, [*marks_of(text), Mark(0, len(text), GENERATED)])


def _followed(name: str, subject: Any, values: list[Any], result: Any) -> Any:
    """Carry the marks of an operation's inputs over to its result."""
    if name in _CUTTING and marks_of(subject):
        return tracked.cut_from(subject, result, name, *values[:1])
    if not isinstance(result, str):
        return result
    if name == "+" and (marks_of(subject) or marks_of(values[0])):
        return tracked.added(result, subject, values[0])
    if name == "replace" and marks_of(subject) and values and isinstance(values[0], str) and values[0]:
        return tracked.found_in(
            result, tracked.cut_from(subject, subject.split(values[0]), "split", values[0])
        )
    if name in ("tojson", "join", "format", "%", "indent"):
        return tracked.found_in(result, [subject, *values], '"' * (name == "tojson"))
    return result


def _guarded(name: str, subject: Any, values: list[Any], operation: Callable[[], Any]) -> Any:
    render_limits = _render_limits.get()
    render_limits.foresee(name, subject, values)
    return _followed(name, subject, values, render_limits.checked(operation()))


def _settled(name: str, arguments: Iterable[Any]) -> list[Any]:
    """These operations have to see all their items before they start."""
    return [
        list(each) if name in ("join", "sum") and isinstance(each, GeneratorType) else each
        for each in arguments
    ]


def _guarded_filter(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    skipped = int(hasattr(function, "jinja_pass_arg"))

    @wraps(function)
    def guarded(*given: Any, **named: Any) -> Any:
        arguments = _settled(name, given)
        subject, *values = arguments[skipped:]
        return _guarded(name, subject, [*values, *named.values()], lambda: function(*arguments, **named))

    return guarded


class _Guards(NodeTransformer):
    """Sends loops, `~` and literal containers, which Jinja has no hooks for, through filters of ours."""

    def _through(self, name: str, node: nodes.Expr) -> nodes.Expr:
        return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno, environment=node.environment)

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = self._through("<each>", cast(nodes.Expr, node.iter))
        if isinstance(node, nodes.Concat):
            return self._through(
                "<joined>", nodes.List(node.nodes, lineno=node.lineno, environment=node.environment)
            )
        if isinstance(node, nodes.List | nodes.Dict) or (
            isinstance(node, nodes.Tuple) and node.ctx == "load"
        ):
            return self._through("<checked>", node)
        return node


def _concatenated(parts: Iterable[str]) -> str:
    render_limits, kept, size = _render_limits.get(), [], 0
    for part in parts:
        kept.append(part)
        if (size := size + len(part)) > limits.RENDERED_BYTES:
            break
    render_limits.spend(size)
    return tracked.joined(kept)


def _printed(value: Any) -> Any:
    return _render_limits.get().checked(value)


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["+", "*", "**", "%"])
    concat = staticmethod(_concatenated)

    def __init__(self) -> None:
        super().__init__(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=[_Generation, loopcontrols],
            finalize=_printed,
            optimized=False,
        )
        self.filters = {
            name: _guarded_filter(name, each) for name, each in (self.filters | {"tojson": _to_json}).items()
        }
        # With the context as an argument, a filter is never run ahead of time on constants.
        self.filters["<each>"] = jinja2.pass_context(lambda _, items: _render_limits.get().each(items))
        self.filters["<checked>"] = jinja2.pass_context(lambda _, value: _printed(value))
        self.filters["<joined>"] = jinja2.pass_context(
            lambda _, parts: _concatenated(map(str, _printed(parts)))
        )
        self.globals |= {"raise_exception": _refuse, "namespace": _Namespace}
        del self.globals["lipsum"]  # random text of any length

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return _guarded(operator, left, [right], lambda: self.binop_table[operator](left, right))

    def call(self, context: Context, function: Any, /, *given: Any, **named: Any) -> Any:
        method, call = getattr(function, "__wrapped__", function), super().call
        name = str(getattr(method, "__name__", ""))
        arguments = _settled(name, given)
        values = [*arguments, *(value for key, value in named.items() if not key.startswith("_"))]
        return _guarded(
            name,
            getattr(method, "__self__", None),
            values,
            lambda: call(context, function, *arguments, **named),
        )


@lru_cache(maxsize=16)
def _compiled(text: str) -> jinja2.Template:
    environment = _Sandbox()
    return environment.from_string(_Guards().visit(environment.parse(text)))


def _line_of(error: BaseException) -> int | None:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return error.lineno
    lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == "<template>"]
    return lines[-1] if lines else None


def _explained(error: Exception) -> str:
    if isinstance(error, Exceeded):
        return f"the template was stopped: {error}. Mend it there."
    if isinstance(error, _Refusal):
        return f"the template refuses this conversation: {shortened(str(error), 400).rstrip('.')}. Change the messages."
    if isinstance(error, RecursionError):
        return "the template nests too deeply, or a macro calls itself for ever. Mend it there."
    reason = shortened(str(getattr(error, "message", None) or error), 400).rstrip(".")
    remedy = (
        "Mend it there"
        if isinstance(error, jinja2.TemplateSyntaxError)
        else "Check the template, and the fields that it expects"
    )
    return f"{reason}. {remedy}."


def render(template: ChatTemplate, variables: Mapping[str, Any], now: datetime) -> str:
    """The result has marks if the variables had, or if the template has `generation` blocks."""
    token = _render_limits.set(RenderLimits())
    try:
        text = _compiled(template.text).render(
            {"strftime_now": lambda format: now.strftime(format), **variables}
        )
        _render_limits.get().spend(len(to_bytes(text)) if len(text) > limits.RENDERED_BYTES // 4 else 0)
        return text
    except Exception as error:  # A stranger's template can fail in any way at all.
        line = _line_of(error)
        raise TemplateProblem(
            f"{template.source}{f', line {line}' if line else ''}: {_explained(error)}", line
        ) from None
    finally:
        _render_limits.reset(token)
