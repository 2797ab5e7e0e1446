"""tokenizer.json, the file of the `tokenizers` library."""
