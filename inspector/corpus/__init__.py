"""Finding and streaming the documents in a user's files."""
