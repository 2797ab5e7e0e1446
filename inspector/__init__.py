"""Token Inspector: a debugger for LLM tokenizers. Importing it does not import Qt."""

from inspector.api import Tokenizer, load, train
from inspector.engine.encoding import Encoding
from inspector.errors import InspectorError

__all__ = ["Encoding", "InspectorError", "Tokenizer", "load", "train"]
