"""Tokenizers that are known by a name."""
