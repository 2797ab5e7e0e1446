"""The tokenizer itself. It knows nothing of files or windows."""
