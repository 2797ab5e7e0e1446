"""The tokenizer file formats. `table` lists them, and each reader and writer knows only its own."""
