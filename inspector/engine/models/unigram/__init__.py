"""The Unigram model, and the lattice that encoding and training share."""
