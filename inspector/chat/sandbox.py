"""Jinja as `transformers` sets it up, with limits, and with tracked strings passed through."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from datetime import datetime
from functools import lru_cache, wraps
from traceback import walk_tb
from types import BuiltinMethodType
from typing import Any, ClassVar, cast

import jinja2
from jinja2 import nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from inspector import limits
from inspector.chat import tracked
from inspector.chat.render_limits import Exceeded, RenderLimits, TimedOut
from inspector.chat.tracked import GENERATED, Mark, marks_of
from inspector.display import shortened
from inspector.engine.text import to_bytes
from inspector.errors import InspectorError
from inspector.formats.templates import ChatTemplate

# Compiled templates are cached and shared, so the limits of the rendering in hand are kept apart from them.
_render_limits: ContextVar[RenderLimits] = ContextVar("render_limits")

# Methods and filters whose result is their subject or a part of it,
_STRIPPING = {"strip", "lstrip", "rstrip", "trim", "removeprefix", "removesuffix", "safe", "string"}
# or several parts of it,
_SPLITTING = {"split", "rsplit", "splitlines", "partition", "rpartition"}
# or holds their inputs unchanged among other text.
_EMBEDDING = {"join", "format", "%", "indent"}
_CARRYING_MARKS = {*_STRIPPING, *_SPLITTING, *_EMBEDDING, "+", "replace", "tojson"}

# Our own filters, under names that no template can write.
_LOOP_FILTER = "<loop>"
_CONCAT_FILTER = "<concat>"
_LITERAL_FILTER = "<literal>"

_DICT_ATTRIBUTES = frozenset(dir(dict))
_LOOP_COUNTERS = frozenset(("first", "last", "index", "index0"))
# Methods of a string that only look at it or cut it, and so need no guard but that of time.
_LOOKING = frozenset(("startswith", "endswith", "strip", "lstrip", "rstrip"))
_JINJAS_KEYWORDS = frozenset(("_loop_vars", "_block_vars"))

_MAX_REASON_CHARACTERS = 400
_MAX_BYTES_PER_CHARACTER = 4


class TemplateProblem(InspectorError):
    """A template that could not be rendered, with the line at fault if that is known."""

    def __init__(
        self,
        message: str,
        line: int | None = None,
        is_past_limit: bool = False,
        wants_other_input: bool = False,
        timed_out: bool = False,
    ) -> None:
        super().__init__(message)
        self.line = line
        self.is_past_limit = is_past_limit  # of time or memory
        self.timed_out = timed_out
        self.wants_other_input = wants_other_input  # It refused, or missed a variable or a field.


def stop_if_timed_out(error: InspectorError, where: str) -> None:
    """A check goes on after a bad row, but not when each further row might cost seconds too."""
    if isinstance(error, TemplateProblem) and error.timed_out:
        raise InspectorError(f"{where}: {error} The check ends here.") from None


class _Refusal(Exception):
    """What a template raises with `raise_exception`, for a conversation that it does not accept."""


def _refuse(message: object) -> None:
    raise _Refusal(message)


def _to_json(
    value: Any,
    ensure_ascii: bool = False,
    indent: Any = None,
    separators: Any = None,
    sort_keys: bool = False,
) -> str:
    """The `tojson` of `transformers`. Jinja's own escapes HTML and sorts the keys."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


class _Namespace(Namespace):
    """A namespace that does not print its contents, since they can grow after its size was checked."""

    def __repr__(self) -> str:
        return "<Namespace>"


class _Generation(Extension):
    """The `{% generation %}` block, with which a template marks the text that the assistant writes."""

    tags: ClassVar[set[str]] = {"generation"}  # type: ignore[misc]

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_generated"), [], [], body).set_lineno(line)

    def _generated(self, caller: Callable[[], str]) -> str:
        text = caller()
        return tracked.marked(text, [*marks_of(text), Mark(0, len(text), GENERATED)])


def _with_marks(name: str, subject: Any, arguments: list[Any], result: Any) -> Any:
    """Carry the marks of an operation's inputs over to its result."""
    if name not in _CARRYING_MARKS:
        return result
    first = arguments[0] if arguments else None
    if (name in _STRIPPING or name in _SPLITTING) and marks_of(subject):
        return tracked.cut_from(subject, result, name, separator=first)
    if not isinstance(result, str):
        return result
    if name == "+" and (marks_of(subject) or marks_of(first)):
        return tracked.added(result, subject, arguments[0])
    if name == "replace" and marks_of(subject) and isinstance(first, str) and first:
        unreplaced = tracked.cut_from(subject, subject.split(first), "split", separator=first)
        return tracked.found_in(result, unreplaced)
    if name == "tojson":
        return tracked.found_in(result, [subject, *arguments], quote='"')
    if name in _EMBEDDING:
        return tracked.found_in(result, [subject, *arguments])
    return result


def _guarded(name: str, subject: Any, arguments: list[Any], operation: Callable[[], Any]) -> Any:
    """Run an operator, a filter or a call within the limits, and keep the marks.

    The subject is the operator's left side, the filter's input or the method's object.
    """
    render_limits = _render_limits.get()
    render_limits.check_operation(name, subject, arguments)
    result = render_limits.checked(operation())
    return _with_marks(name, subject, arguments, result)


def _with_iterators_listed(name: str, arguments: Iterable[Any]) -> list[Any]:
    """The size of a `join` or a `sum` can be estimated only once all its items are known."""
    if name not in ("join", "sum"):
        return list(arguments)
    return [list(each) if isinstance(each, Iterator) else each for each in arguments]


def _guarded_filter(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    # Jinja passes some filters its context or its environment ahead of their input.
    subject_index = 1 if hasattr(function, "jinja_pass_arg") else 0

    @wraps(function)
    def guarded(*given: Any, **named: Any) -> Any:
        if name == "trim" and type(given[0]) is str:  # The commonest filter, which here has no marks to keep.
            return _checked(function(*given, **named))
        positional = _with_iterators_listed(name, given)
        subject, *arguments = positional[subject_index:]
        arguments += named.values()
        return _guarded(name, subject, arguments, lambda: function(*positional, **named))

    return guarded


class _Guards(NodeTransformer):
    """A rewrite of a parsed template that sends loops, `~` and literal containers through filters of ours.

    Jinja's sandbox has no hooks for these.
    """

    def _filtered(self, node: nodes.Expr, name: str) -> nodes.Expr:
        return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno, environment=node.environment)

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = self._filtered(cast(nodes.Expr, node.iter), _LOOP_FILTER)
        if isinstance(node, nodes.Concat):
            parts = nodes.List(node.nodes, lineno=node.lineno, environment=node.environment)
            return self._filtered(parts, _CONCAT_FILTER)
        if isinstance(node, nodes.List | nodes.Dict):
            return self._filtered(node, _LITERAL_FILTER)
        if isinstance(node, nodes.Tuple) and node.ctx == "load":  # Other tuples are assigned to.
            return self._filtered(node, _LITERAL_FILTER)
        return node


def _concatenated(parts: Iterable[str]) -> str:
    """Join output and keep its marks. The parts are made on demand, so it stops asking once past the limit."""
    kept = []
    size = 0
    for part in parts:
        kept.append(part)
        size += len(part)
        if size > limits.RENDERED_BYTES:
            break
    _render_limits.get().spend(size)
    return tracked.joined(kept)


def _checked(value: Any) -> Any:
    return _render_limits.get().checked(value)


# These three take the context only because Jinja never runs such a filter ahead of time, on constants.
@jinja2.pass_context
def _loop_filter(_context: Context, items: Iterable[Any]) -> Iterable[Any]:
    return _render_limits.get().timed(items)


@jinja2.pass_context
def _concat_filter(_context: Context, parts: list[Any]) -> str:
    return _concatenated(map(str, _checked(parts)))


@jinja2.pass_context
def _literal_filter(_context: Context, value: Any) -> Any:
    return _checked(value)


class _Sandbox(ImmutableSandboxedEnvironment):
    """The environment of `transformers`, in which all that can build a large value goes through our guards."""

    intercepted_binops = frozenset(["+", "*", "**", "%"])
    concat = staticmethod(_concatenated)

    def __init__(self) -> None:
        super().__init__(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=[_Generation, loopcontrols],
            finalize=_checked,
            optimized=False,
        )
        self.filters["tojson"] = _to_json
        self.filters = {name: _guarded_filter(name, function) for name, function in self.filters.items()}
        self.filters[_LOOP_FILTER] = _loop_filter
        self.filters[_CONCAT_FILTER] = _concat_filter
        self.filters[_LITERAL_FILTER] = _literal_filter
        self.globals |= {"raise_exception": _refuse, "namespace": _Namespace}
        del self.globals["lipsum"]  # It makes random text of any length.

    def getattr(self, value: Any, attribute: str) -> Any:
        """Give what Jinja would, but sooner for the usual `message.role` and `loop.first`."""
        if type(value) is dict and attribute not in _DICT_ATTRIBUTES:
            return value[attribute] if attribute in value else self.undefined(obj=value, name=attribute)
        if type(value) is LoopContext and attribute in _LOOP_COUNTERS:
            return getattr(value, attribute)
        return super().getattr(value, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        # Most of what a template does is add plain strings, which have no marks and at most double in size.
        if type(left) is str and type(right) is str and operator == "+":
            _render_limits.get().spend(len(left) + len(right))
            return left + right
        return _guarded(operator, left, [right], lambda: self.binop_table[operator](left, right))

    def call(self, context: Context, function: Any, /, *given: Any, **named: Any) -> Any:
        is_of_plain_text = type(function) is BuiltinMethodType and type(function.__self__) is str
        if is_of_plain_text and function.__name__ in _LOOKING and named.keys() <= _JINJAS_KEYWORDS:
            return _checked(function(*given))
        sandboxed_call = super().call
        method = getattr(function, "__wrapped__", function)  # Jinja hands out `str.format` in a wrapper.
        name = str(getattr(method, "__name__", ""))
        subject = getattr(method, "__self__", None)
        positional = _with_iterators_listed(name, given)
        # Keywords such as `_loop_vars` are Jinja's own, and never reach the function.
        arguments = [*positional, *(value for key, value in named.items() if not key.startswith("_"))]
        return _guarded(
            name, subject, arguments, lambda: sandboxed_call(context, function, *positional, **named)
        )


@lru_cache(maxsize=16)
def _compiled(text: str) -> jinja2.Template:
    environment = _Sandbox()
    template = environment.from_string(_Guards().visit(environment.parse(text)))
    template.globals = dict(template.globals)  # Each rendering copies them, which is slow from a ChainMap.
    return template


def _line_of(error: BaseException) -> int | None:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return error.lineno
    lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == "<template>"]
    return lines[-1] if lines else None


def _as_reason(message: object) -> str:
    return shortened(str(message), _MAX_REASON_CHARACTERS).rstrip(".")


def _explained(error: Exception) -> str:
    """Say what went wrong, and what to do."""
    if isinstance(error, Exceeded):
        return f"the template was stopped: {error}. Mend it there."
    if isinstance(error, _Refusal):
        return f"the template refuses this conversation: {_as_reason(error)}. Change the messages."
    if isinstance(error, RecursionError):
        return "the template nests too deeply, or a macro calls itself for ever. Mend it there."
    reason = _as_reason(getattr(error, "message", None) or error)
    if isinstance(error, jinja2.TemplateSyntaxError):
        return f"{reason}. Mend it there."
    return f"{reason}. Check the template, and the fields that it expects."


def render(template: ChatTemplate, variables: Mapping[str, Any], now: datetime) -> str:
    """Render a template. The result has marks if the variables had, or if there are `generation` blocks."""

    def strftime_now(format: str) -> str:
        return now.strftime(format)

    render_limits = RenderLimits()
    previous = _render_limits.set(render_limits)
    try:
        text = _compiled(template.text).render({"strftime_now": strftime_now, **variables})
        # Only characters were counted so far, and the limit is on bytes.
        if len(text) * _MAX_BYTES_PER_CHARACTER > limits.RENDERED_BYTES:
            render_limits.spend(len(to_bytes(text)))
        return text
    except Exception as error:  # A stranger's template can fail in any way at all.
        line = _line_of(error)
        where = f"{template.source}, line {line}" if line else template.source
        raise TemplateProblem(
            f"{where}: {_explained(error)}",
            line,
            is_past_limit=isinstance(error, Exceeded),
            timed_out=isinstance(error, TimedOut),
            wants_other_input=isinstance(error, _Refusal | jinja2.UndefinedError),
        ) from None
    finally:
        _render_limits.reset(previous)
