"""Models turn one piece of text into tokens."""
