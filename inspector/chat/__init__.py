"""Chat templates: what a model sees of a conversation, and who wrote each token of it."""
