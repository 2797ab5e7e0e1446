"""Turning documents into model input: chunks, padded rows and packed rows."""
