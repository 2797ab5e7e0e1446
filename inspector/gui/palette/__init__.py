"""Ctrl+K: one field that finds any page, command, tokenizer or token."""
