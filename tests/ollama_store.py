"""Small models, laid out as Ollama keeps them."""

import hashlib
import json
import os
from pathlib import Path

from helpers import byte_vocabulary, write, write_gguf

JINJA = "{% for m in messages %}<|open|>{{ m.role }}\n{{ m.content }}<|shut|>\n{% endfor %}"
JINJA += "{% if add_generation_prompt %}<|open|>assistant\n{% endif %}"
GO = "{{ range .Messages }}<|open|>{{ .Role }}\n{{ .Content }}<|shut|>\n{{ end }}<|open|>assistant\n"
TALK = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
OPEN, SHUT, EOS, KNOWN = 257, 258, 259, 260


def gguf_bytes(folder, template=JINJA):
    tokens = [*byte_vocabulary("th"), "<|open|>", "<|shut|>", "<e>", "<|im_end|>"]
    header = {"token_merges": ["t h"], "tokenizer_pre": "gpt-2", "eos_token_id": EOS}
    if template:
        header["chat_template"] = template
    return write_gguf(folder / "model.gguf", "gpt2", tokens, [1] * 257 + [3] * 4, **header).read_bytes()


def add_model(
    name="registry.ollama.ai/library/tiny/latest", *, store=None, config=None, files=None, **layers
):
    """`layers` are by their kinds, and `files` are JSON layers by their names. Return the manifest."""
    store = store or Path(os.environ["OLLAMA_MODELS"])

    def entry(kind, content):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        data = text if isinstance(text, bytes) else text.encode()
        digest = hashlib.sha256(data).hexdigest()
        write(store, {f"blobs/sha256-{digest}": data})
        return {"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{digest}"}

    entries = [entry(kind, content) for kind, content in layers.items()]
    entries += [entry("json", content) | {"name": file} for file, content in (files or {}).items()]
    return write(store, {f"manifests/{name}": {"config": entry("", config or {}), "layers": entries}})
