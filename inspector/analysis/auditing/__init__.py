"""How well a vocabulary fits a corpus: `blocks` are counted by `counting`, and `run` adds up their `counts`."""
