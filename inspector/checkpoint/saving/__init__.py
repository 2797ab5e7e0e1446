"""Saving a checkpoint by patching the documents that were read. `plan` works it out, and `commit` does it."""
