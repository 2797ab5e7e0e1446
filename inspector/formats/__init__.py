"""Readers make a Definition from files, and writers do the reverse."""
