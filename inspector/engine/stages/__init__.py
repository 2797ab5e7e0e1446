"""The stages around the model: added tokens, normalizers, pre-tokenizers, post-processors and decoders."""
