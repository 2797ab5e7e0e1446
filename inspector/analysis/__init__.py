"""Facts about tokenizers and encoded text, for the window and the command line."""
