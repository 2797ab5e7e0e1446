"""Finding what is wrong. `catalogue` explains every code, and `run` puts the checks to work."""
