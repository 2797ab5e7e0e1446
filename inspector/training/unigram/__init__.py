"""Learning a Unigram model."""
