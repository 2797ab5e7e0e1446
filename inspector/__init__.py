"""Token Inspector: a debugger for LLM tokenizers. Importing it does not import Qt."""

from inspector.analysis.trace_report import Trace
from inspector.api import Chat, Tokenizer, load, render_chat, train
from inspector.engine.encoding import Encoding
from inspector.errors import InspectorError
from inspector.findings import Finding

__all__ = [
    "Chat",
    "Encoding",
    "Finding",
    "InspectorError",
    "Tokenizer",
    "Trace",
    "load",
    "render_chat",
    "train",
]
