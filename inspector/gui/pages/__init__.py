"""The pages of the window. They never import each other."""
