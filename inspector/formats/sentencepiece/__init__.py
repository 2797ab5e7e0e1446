"""SentencePiece's .model file."""
