"""The public classes and functions, one module a job.

A module imports what only its own function needs inside that function, so that a program that only encodes
starts quickly.
"""

from inspector.api.auditing import Audit, audit
from inspector.api.batching import batch
from inspector.api.chat import Chat, render_chat
from inspector.api.checking import check
from inspector.api.comparing import compare
from inspector.api.data import DataReport, check_data
from inspector.api.editing import Editor, edit
from inspector.api.tokenizer import Tokenizer, load
from inspector.api.training import train
from inspector.api.weights import Embeddings, embeddings

__all__ = [
    "Audit",
    "Chat",
    "DataReport",
    "Editor",
    "Embeddings",
    "Tokenizer",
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
