"""The Corpus page: how well the open vocabulary fits some files."""
