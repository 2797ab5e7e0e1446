"""How `AutoTokenizer` of `transformers` reads a folder: it chooses a class, and the class builds its own stages."""
