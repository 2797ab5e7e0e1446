"""Counting a corpus, which is the first half of every run."""
