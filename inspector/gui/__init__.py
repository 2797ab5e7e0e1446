"""The window. Importing this package does not yet import Qt, so that `startup` can explain its absence."""
