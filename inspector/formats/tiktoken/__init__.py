"""Byte-level BPE as tiktoken runs it: rank files, Mistral's Tekken and minbpe."""
