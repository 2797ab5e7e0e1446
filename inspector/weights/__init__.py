"""A model's embedding tables: reading them from safetensors and GGUF, and what they show about its tokens."""
