"""vocab.json + merges.txt, and the merge lists that come without a vocabulary."""
