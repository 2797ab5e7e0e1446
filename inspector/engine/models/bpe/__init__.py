"""Byte-pair encoding. `model` is the algorithm; the other modules make it fast."""
