"""Finding and streaming the documents to train on."""
