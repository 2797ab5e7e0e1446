"""The text editor that never alters its text."""
