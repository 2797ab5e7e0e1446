"""Rewrites that say the same in fewer tokens, and what each saves."""
