"""Setting tokenizers side by side: on a text, in their files, on a corpus, and in what they cost a model."""
