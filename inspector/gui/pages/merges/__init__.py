"""The Merges page."""
