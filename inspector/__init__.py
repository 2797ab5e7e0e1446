"""Token Inspector: a debugger for LLM tokenizers. Importing it does not import Qt."""

from inspector.analysis.batching.in_memory import Batch
from inspector.analysis.comparing.on_text import Comparison
from inspector.analysis.explaining.trace_report import Trace
from inspector.api import (
    Audit,
    Chat,
    DataReport,
    Editor,
    Embeddings,
    Tokenizer,
    audit,
    batch,
    check,
    check_data,
    compare,
    edit,
    embeddings,
    load,
    render_chat,
    train,
)
from inspector.engine.encoding import Encoding
from inspector.errors import InspectorError
from inspector.findings import Finding

__all__ = [
    "Audit",
    "Batch",
    "Chat",
    "Comparison",
    "DataReport",
    "Editor",
    "Embeddings",
    "Encoding",
    "Finding",
    "InspectorError",
    "Tokenizer",
    "Trace",
    "audit",
    "batch",
    "check",
    "check_data",
    "compare",
    "edit",
    "embeddings",
    "load",
    "render_chat",
    "train",
]
