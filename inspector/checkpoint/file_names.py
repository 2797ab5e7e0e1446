"""What each file of a checkpoint is, by its name in lower case."""

import re

from inspector.formats.source import MORE_TEMPLATES
from inspector.formats.table import USUAL_NAMES
from inspector.formats.tiktoken.writer import sidecar_of

TOKENIZER_CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS_MAP = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
TEMPLATE_FILE = "chat_template.jinja"
TEMPLATE_JSON = "chat_template.json"
MODEL_CONFIG = "config.json"
GENERATION_CONFIG = "generation_config.json"
# Our own: the pair's stages, where a tokenizer_config.json is not ours to add them to; a run; a download.
OWN_CONFIG = "token_inspector_config.json"
TRAINING_RECORD = "training.json"
DOWNLOAD_RECEIPT = "download.json"

TOKENIZER_CONFIGS = (
    TOKENIZER_CONFIG,
    SPECIAL_TOKENS_MAP,
    ADDED_TOKENS,
    TEMPLATE_FILE,
    TEMPLATE_JSON,
    OWN_CONFIG,
)
MODEL_CONFIGS = (MODEL_CONFIG, GENERATION_CONFIG)

_WEIGHTS = re.compile(
    r"\.(safetensors|bin|pt|pth|ckpt|gguf|onnx|onnx_data|h5|msgpack|ot|npz|tflite)(\.index\.json)?$"
)


def is_named_template(name: str) -> bool:
    return name.startswith(f"{MORE_TEMPLATES}/")


def is_tokenizer_config(name: str) -> bool:
    return name in TOKENIZER_CONFIGS or is_named_template(name)


def is_tokenizer_file(name: str) -> bool:
    return name in USUAL_NAMES or name in map(sidecar_of, USUAL_NAMES)


def is_weights(name: str) -> bool:
    return bool(_WEIGHTS.search(name))
