"""Models turn one piece of text into tokens.

A new model is one module here, with a `ModelSettings` and a `Model`, and one row in the table of models
in `formats/tokenizer_json`. `lookup.py` is the smallest example.
"""
