"""Editing a checkpoint. An edit patches its documents in memory, and they are then read again.

So what the user sees is always what a save will give, and undo is a list of earlier documents.
"""
