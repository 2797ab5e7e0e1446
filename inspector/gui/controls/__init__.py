"""Generic parts: labels, forms, tables, charts and messages."""
